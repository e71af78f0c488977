"""Running a suite, and running parts of it again to tell flaky from broken."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from argus.core.mission.contract import Check
from argus.verifiers.protocol import Ran, Shell
from argus.verifiers.reach import Reach
from argus.verifiers.runners import Launch, Pytest, PytestByJUnit, RunnerReport, TestFramework

_MOST_SUSPECTS = 50
"""More failures than this at once are not chance."""
_SHORT_SUITE_SECONDS = 120
"""A slower suite is run again whole only for tests that have passed on their own."""
_LONE_TEST_SECONDS = 300


@dataclass
class Reruns:
    check: Check
    shell: Shell
    reach: Reach
    runners: Sequence[TestFramework]
    reruns: int
    scope: tuple[str, ...] = ()
    """The tests that matter. Empty for all."""
    _order: Sequence[str] = ()

    async def run_suite(self, known_failures: Collection[str] = ()) -> tuple[Ran, RunnerReport]:
        """Run the suite. Tests that fail and then pass come back as `flaky`."""
        ran, report = await self._run()
        if Pytest.plugin_failed_to_load(ran):
            self.runners = [PytestByJUnit() if isinstance(each, Pytest) else each for each in self.runners]
            ran, report = await self._run()
        self._order = report.order
        if ran.exit_code is None and report.running and self.reruns:
            ran, report = await self._after_hang(ran, report)
        suspects = {test for test, status in report.tests.items() if status == "fail" and test not in known_failures}
        if report.finished and ran.exit_code is not None and len(suspects) <= _MOST_SUSPECTS:
            ran = await self._mark_flaky(suspects, ran, report)
        return ran._replace(output=report.output or ran.output), report

    async def _mark_flaky(self, suspects: set[str], ran: Ran, report: RunnerReport) -> Ran:
        can_select, is_short = all(each.can_select for each in self.runners), ran.seconds < _SHORT_SUITE_SECONDS
        last = None
        if can_select:
            suspects, last = await self._passing_again(suspects, alone=True)
        # A test that passes only on its own is broken by the others, and would fail for the user every time.
        if can_select or is_short:
            suspects, last = await self._passing_again(suspects, alone=False)
        if not (last and suspects):
            return ran
        report.tests.update(dict.fromkeys(suspects, "flaky"))
        # The first exit code was the flaky test's doing, and kept the rest of `runner && ...` from running.
        return ran if report.exit_is_clear else ran._replace(exit_code=last.exit_code)

    async def _passing_again(self, tests: set[str], *, alone: bool) -> tuple[set[str], Ran | None]:
        failing, ran = set(tests), None
        for _ in range(self.reruns):
            if failing:
                ran, report = await self._run(tuple(sorted(failing)) if alone else ())
                failing = {test for test in failing if report.tests.get(test) != "pass"}
        return tests - failing, ran

    async def _after_hang(self, ran: Ran, report: RunnerReport) -> tuple[Ran, RunnerReport]:
        """Only if the test that hung can pass on its own is the whole suite worth a second deadline."""
        hung = tuple(sorted(report.running))
        _, alone = await self._run(hung, seconds=_LONE_TEST_SECONDS)
        if any(alone.tests.get(test) != "pass" for test in hung):
            return ran, report
        ran, report = await self._run()
        report.tests.update({test: "flaky" for test in hung if report.tests.get(test) == "pass"})
        return ran, report

    async def _run(self, only: tuple[str, ...] = (), seconds: float = float("inf")) -> tuple[Ran, RunnerReport]:
        launch = Launch(
            self.shell, self.check.run, self.reach, self.shell.new_folder(), only or self.scope, self._order
        )
        return await launch.run(self.runners, min(seconds, self.check.timeout_seconds))
