"""`auto` and `junit`: a command judged test by test, or by its exit code if no known runner turns up in it."""

from asyncio import to_thread
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from argus.core.mission.contract import Check
from argus.core.units import parse_seconds
from argus.verifiers.checks.command import by_exit_code, require_ran, was_cut_short
from argus.verifiers.checks.comparison import FAILED, PASSED, Comparison, Results
from argus.verifiers.checks.reruns import Reruns
from argus.verifiers.options import Options, RepoPaths, require_command
from argus.verifiers.protocol import CannotRun, Case, Ran, Reading, Subject
from argus.verifiers.reach import Reach, reach_of
from argus.verifiers.runners import KNOWN, JUnit, Pytest, RunnerReport, TestFramework

_COUNTED = {"fail": "failed", "error": "in error", "pass": "passed", "flaky": "flaky", "skip": "skipped"}
_SKIPPED_STEPS = "the runner exited with a failure, so any step after it may not have run"


class SuiteOptions(Options):
    reruns: Annotated[int, Field(ge=0, le=10)] = 2
    protect: RepoPaths = ()
    evidence_time: Annotated[float, BeforeValidator(parse_seconds)] | None = None
    """Seconds for coverage and for undoing hunks, in place of the time of one run."""


class JUnitOptions(SuiteOptions):
    report: Annotated[RepoPaths, Field(min_length=1)]


class Suite:
    def __init__(self, check: Check) -> None:
        require_command(check)
        self._check = check
        self._options = (JUnitOptions if check.kind.lower() == "junit" else SuiteOptions).of(check)

    async def measure(self, base: Subject) -> Reading:
        ran, report, expected = await self._run(base, base)
        await self._require_usable(base, ran, report, expected=expected)
        if not (report.started or expected) or report.reporter_missing:
            return by_exit_code(self._check, ran).as_a_whole(self._check.name).but(protects=self._options.protect)
        # What a crash kept from running did not pass.
        report.tests.update(dict.fromkeys(report.running, "fail"))
        reading = self._reading(ran, report, Comparison(report.tests, report.tests))
        return reading.but(protects=self._options.protect, test_files=tuple(sorted(report.test_files)))

    async def judge(self, case: Case) -> Reading:
        before = case.before.tests or {}
        known_failures = {test for test, status in before.items() if status in FAILED}
        ran, report, _ = await self._run(case.candidate, case.base, known_failures, case.only)
        if case.before.tests is None and not report.started:
            return by_exit_code(self._check, ran).as_a_whole(self._check.name, case.before)
        if foreign := await _foreign_source(case.candidate, report):
            summary = f"the tests imported {foreign} from the user's checkout, not from the copy"
            return Reading(outcome="inconclusive", summary=summary, output=ran.output, failing=(self._check.name,))
        moves = await to_thread(case.moves, report.tests)
        comparison = Comparison(
            before, report.tests, case.must_pass, case.is_released, report.loaded, case.tolerant, moves
        )
        return self._against(case.before, self._reading(ran, report, comparison))

    async def _run(
        self, subject: Subject, base: Subject, failures: Collection[str] = (), only: tuple[str, ...] = ()
    ) -> tuple[Ran, RunnerReport, bool]:
        """The last value says whether the command is known to start a runner, so that silence is a fault."""
        reach = await reach_of(subject, self._check.run)
        if not self._runners_in(reach):  # The work may change the runner, but a script that drops it is not believed.
            reach = await reach_of(base, self._check.run)
        named = self._runners_in(reach)
        trials = Reruns(self._check, await subject.shell(), reach, named or [Pytest()], self._options.reruns, only)
        ran, report = await trials.run_suite(failures)
        # A script may name a runner on a branch that it does not take.
        is_direct = not (reach.goals or any(not path.endswith(".py") for path in reach.scripts))
        is_certain = bool(named and (is_direct or ran.exit_code)) and not reach.uses_tox_or_nox
        return ran, report, isinstance(self._options, JUnitOptions) or is_certain

    def _runners_in(self, reach: Reach) -> Sequence[TestFramework]:
        if isinstance(self._options, JUnitOptions):
            return [JUnit(self._options.report)]
        return [runner for runner in KNOWN if runner.is_in(reach)]

    async def _require_usable(self, base: Subject, ran: Ran, report: RunnerReport, *, expected: bool) -> None:
        if ran.exit_code in (None, 126, 127) or not report.tests:
            require_ran(self._check, ran)
        if report.misuse:
            raise CannotRun(report.misuse)
        if foreign := await _foreign_source(base, report):
            raise CannotRun(
                f"its tests import {foreign} from your checkout, not from the mission's copy, so they would never see "
                "a change. Use a sandbox other than `host`, or put the copy first, as in `PYTHONPATH=src pytest`."
            )
        if (
            report.started
            and report.finished
            and not report.tests
            and (ran.exit_code in (0, 5) or report.exit_is_clear)
        ):
            raise CannotRun(f"it selects no tests. Correct its paths or filters. {ran.quoted}")
        if expected and not report.started and ran.exit_code == 0:
            raise CannotRun(
                "it exited with 0 and reported no tests. Correct the command, or give the check `kind: command` to "
                f"go by its exit code alone. {ran.quoted}"
            )

    def _reading(self, ran: Ran, report: RunnerReport, comparison: Comparison) -> Reading:
        crash, problem = self._crash(ran, report), _shortfall(ran, report)
        caveat = _SKIPPED_STEPS if comparison.tolerated and report.may_have_skipped_steps else ""
        reading = Reading(
            outcome="inconclusive" if crash else "fail" if comparison.failing or problem else "pass",
            summary="; ".join(filter(None, (_tally(report.tests, comparison), crash or problem, caveat))),
            output=ran.output,
            flaky=tuple(test for test, status in report.tests.items() if status == "flaky"),
            tests=report.tests,
            doctests=tuple(sorted(report.doctest_files)),
            plugins=tuple(sorted(report.plugins)),
            details=crash or problem,
        )
        if crash:
            return reading.but(failing=tuple(sorted(report.running)) or (self._check.name,))
        return reading.but(
            failing=tuple(comparison.failing) or (self._check.name,) * bool(problem),
            broken=tuple(comparison.broken),
            fixed=tuple(comparison.fixed),
            tolerated=tuple(comparison.tolerated),
        )

    def _against(self, before: Reading, now: Reading) -> Reading:
        """What is not a test, such as a coverage floor, can be broken or fixed too."""
        whole = (self._check.name,)
        if now.failing == whole and (before.outcome, now.outcome) == ("pass", "fail"):
            return now.but(broken=whole)
        if before.outcome == "pass":
            return now.but(fixed=())
        if now.outcome == "pass" and not now.fixed and before.details:
            return now.but(fixed=whole)
        return now

    def _crash(self, ran: Ran, report: RunnerReport) -> str:
        if was_cut_short(ran):
            return by_exit_code(self._check, ran).summary
        if not report.finished:
            return f"the runner stopped before it had reported every test (exit {ran.exit_code})"
        return "exit 0, but the runner reported nothing" if ran.exit_code == 0 and not report.started else ""


def _shortfall(ran: Ran, report: RunnerReport) -> str:
    statuses = set(report.tests.values())
    if ran.exit_code and (report.exit_is_clear or statuses.isdisjoint(FAILED)):
        return f"exit {ran.exit_code}, which no test's result explains" if statuses else f"exit {ran.exit_code}"
    return "no test ran" if statuses.isdisjoint((*PASSED, *FAILED)) else ""


def _tally(tests: Results, comparison: Comparison) -> str:
    counts = Counter(tests.values())
    parts = [(number, word) for status, word in _COUNTED.items() for key, number in counts.items() if key == status]
    parts.append((sum(test not in tests for test in comparison.failing), "missing"))
    return ", ".join(f"{number:,} {word}" for number, word in parts if number)


async def _foreign_source(subject: Subject, report: RunnerReport) -> str | None:
    """A file of the snapshot that was imported from elsewhere. Ignored ones are the same in both places."""
    return min(report.foreign.intersection(await subject.paths()), default=None) if report.foreign else None
