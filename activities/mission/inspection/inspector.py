"""Measuring the base, and inspecting a snapshot against it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from itertools import count

from argus.activities.mission.inspection import depth
from argus.activities.mission.inspection.check_runner import CheckRunner
from argus.activities.mission.inspection.copies import Copies
from argus.activities.mission.inspection.earlier_runs import CheckRun, EarlierRuns, Measured
from argus.activities.mission.inspection.side_by_side import side_by_side
from argus.activities.mission.inspection.snapshot_inspection import SnapshotInspection
from argus.activities.workspace import Workspaces
from argus.core.errors import InputError
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import (
    MOST_CHANGED_TESTS,
    Baseline,
    ChangedTests,
    CheckRequest,
    Evidence,
    Finding,
    Inspection,
    Names,
)
from argus.core.text import clip, headline, printable
from argus.core.values import Tree
from argus.core.workspace import Workspace
from argus.store.content import Store
from argus.verifiers import CannotRun, Reading, verifier_for
from argus.verifiers.checks.comparison import is_named, may_hide
from argus.verifiers.globs import matches
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.integrity.findings import is_about
from argus.verifiers.integrity.guard import Guard
from argus.verifiers.integrity.review import listing
from argus.verifiers.reach import Reach, reach_of

_MOST_FINDINGS = 20


class Inspector:
    def __init__(
        self,
        workspaces: Workspaces,
        store: Store,
        contract: Contract,
        *,
        mission: str,
        name: str,
        epoch: int,
        redact: Callable[[str], str],
    ) -> None:
        self._workspaces, self._store, self._contract = workspaces, store, contract
        self._mission, self._redact = mission, redact
        self._own_workspaces = (Workspace(name=f"{name}-{number}", epoch=epoch) for number in count(1))

    async def measure(self, base: Tree) -> Baseline:
        """Raises `CannotRun` for a check that cannot run."""
        checks = self._contract.all_checks
        for check in checks:  # A typo in the last must not wait for the first to run.
            with self._blaming(check):
                verifier_for(check)
        async with aclosing(self._copies(base)) as copies:
            check_runner, earlier = self._check_runner(copies), EarlierRuns(self._workspaces, self._store, base, checks)

            async def measure(check: Check) -> tuple[str, CheckRun]:
                with self._blaming(check):
                    return check.name, await check_runner.measure(check)

            is_due = not all([await check_runner.has_measured(check) for check in checks])
            if found := is_due and await earlier.find():
                await check_runner.adopt(checks, found)
            runs = dict(await side_by_side(copies.sandbox_spec, checks, measure))
        if is_due and not found:
            await earlier.keep(Measured(runs=runs))
        self._require_named_tests([run.reading for run in runs.values()])
        evidence = self._evidence(base, {name: run.reading for name, run in runs.items()})
        return Baseline(evidence=evidence, details=self._store.save(Measured(runs=runs)))

    async def reach(self, base: Tree, command: str) -> Reach:
        async with aclosing(self._copies(base)) as copies:
            return await reach_of(copies.subject(base), command)

    async def inspect(self, check_request: CheckRequest) -> Inspection:
        runs = self._store.load(check_request.baseline.details, Measured).runs if check_request.baseline.details else {}
        if any(check.name not in runs for check in self._contract.all_checks):
            runs = self._store.load((await self.measure(check_request.base)).details or "", Measured).runs
        async with aclosing(self._copies(check_request.base)) as copies:
            inspection, guard, released = await self._inspect_snapshot(check_request, runs, copies)
            is_sent_back = any(finding.severity == "critical" for finding in inspection.findings)
            adequacy = None
            if check_request.in_depth and check_request.final and inspection.passed and not is_sent_back:
                inspection.findings += await depth.false_proofs(inspection, guard)
                adequacy = await depth.adequacy(inspection, guard)
        return Inspection(
            tree=check_request.tree,
            evidence=self._evidence(
                check_request.tree,
                {name: _with_tolerated_note(name, each) for name, each in inspection.readings.items()},
            ),
            findings=self._most_severe(inspection.findings),
            proof=inspection.proof,
            adequacy=adequacy,
            changed_tests=self._changed_tests(listing.released(inspection.changed_tests, released)),
            needs_release=tuple(edit.path for edit in released),
        )

    async def _inspect_snapshot(
        self, check_request: CheckRequest, runs: Mapping[str, CheckRun], copies: Copies
    ) -> tuple[SnapshotInspection, Guard, list[FileEdit]]:
        """A provisional file is released only if the work needs it: first those that findings name, then the rest."""
        released: list[FileEdit] = []
        for is_last in (False, False, True):
            contract = self._contract.releasing(tuple(edit.path for edit in released))
            inspection = SnapshotInspection(contract, check_request, runs, copies, self._check_runner(copies))
            guard = await inspection.run()
            critical = [finding for finding in inspection.findings if finding.severity == "critical"]
            if is_last or (inspection.passed and not critical):
                break
            offered = [e for e in guard.edits if not e.is_released and matches(e.path, self._contract.provisional)]
            named = [edit for edit in offered if any(is_about(finding, edit.path) for finding in critical)]
            if not (
                more := (named if not released else [])
                or [e for e in offered if e in named or e.path in guard.withheld]
            ):
                break
            released += more
        return inspection, guard, released

    def unknown_tests(self, baseline: Baseline, names: Iterable[str]) -> tuple[str, ...]:
        """The names that stand for no check, and for no test that a check ran or may have failed to load.

        Held-out checks are left out, so that asking tells a model nothing about them.
        """
        runs = self._store.load(baseline.details, Measured).runs if baseline.details else {}
        visible = {check.name for check in self._contract.all_checks if not check.held_out}
        readings = [run.reading for name, run in runs.items() if name in visible]
        return tuple(name for name in names if name not in visible and not _may_report(readings, name))

    def failing_tests(self, baseline: Baseline, names: Iterable[str]) -> tuple[str, ...]:
        """The names that stand for a check, or a test of one, that does not pass at the base."""
        runs = self._store.load(baseline.details, Measured).runs if baseline.details else {}
        readings = {
            each.name: runs[each.name].reading for each in self._contract.visible.all_checks if each.name in runs
        }
        suites = [reading.tests for reading in readings.values() if reading.tests]
        failing = [test for tests in suites for test, status in tests.items() if status != "pass"]

        def fails(name: str) -> bool:
            if name in readings:
                return readings[name].outcome != "pass"
            return any(is_named(test, name) for test in failing) or any(may_hide(tests, name) for tests in suites)

        return tuple(filter(fails, names))

    async def restored(self, check_request: CheckRequest) -> Tree:
        """The snapshot, with the tests and all else that the checks rest on as the base has them."""
        runs = self._store.load(check_request.baseline.details or "", Measured).runs
        async with aclosing(self._copies(check_request.base)) as copies:
            inspection = SnapshotInspection(self._contract, check_request, runs, copies, self._check_runner(copies))
            guard = await inspection.guard(list(self._contract.all_checks))
            return await copies.grafted(check_request.tree, guard.guarded)

    @contextmanager
    def _blaming(self, check: Check) -> Iterator[None]:
        try:
            yield
        except CannotRun as error:
            raise CannotRun(self._clean(f"The check {_title(check)} cannot run: {error}")) from None

    def _copies(self, base: Tree) -> Copies:
        return Copies(self._workspaces, base, self._own_workspaces, self._clean)

    def _check_runner(self, copies: Copies) -> CheckRunner:
        return CheckRunner(copies, self._store, self._mission, self._clean)

    def _clean(self, text: str | bytes) -> str:
        return self._redact(printable(text))

    def _require_named_tests(self, readings: list[Reading]) -> None:
        for name in self._contract.must_pass:
            if _may_report(readings, name):
                continue
            example = next((test for reading in readings for test in reading.tests or ()), None)
            remedy = f"Write it as they do, such as `{example}`." if example else "None of them reports single tests."
            raise InputError(
                self._clean(f"The required test `{name}` is not among those that the checks run. {remedy}")
            )

    def _evidence(self, tree: Tree, readings: Mapping[str, Reading]) -> tuple[Evidence, ...]:
        return tuple(
            Evidence(
                check=name,
                tree=tree,
                outcome=reading.outcome,
                summary=headline(self._clean(reading.summary), 300),
                failing=Names.of(reading.failing),
                broken=Names.of(reading.broken),
                fixed=Names.of(reading.fixed),
                flaky=Names.of(reading.flaky),
                tolerated=Names.of(reading.tolerated),
                number=reading.number,
                output=self._store.put(self._clean(reading.output).encode()) if reading.output else None,
            )
            for name, reading in readings.items()
        )

    def _changed_tests(self, entries: list[listing.ListedChange]) -> ChangedTests:
        if not entries:
            return ChangedTests()
        ranked = sorted(entries, key=lambda entry: not entry.test.outdated)
        first = (
            entry.test.but(test=headline(self._clean(entry.test.test), 300)) for entry in ranked[:MOST_CHANGED_TESTS]
        )
        comparison = self._store.put(self._clean(listing.comparison(ranked)).encode())
        return ChangedTests(first=tuple(first), total=len(ranked), comparison=comparison)

    def _most_severe(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        """Findings enter history, so there is a limit to them."""
        ranked = sorted(
            dict.fromkeys(findings), key=lambda finding: (finding.severity != "critical", not finding.voids_proof)
        )
        return tuple(each.but(message=clip(self._clean(each.message), 2_000)) for each in ranked[:_MOST_FINDINGS])


def _may_report(readings: Iterable[Reading], name: str) -> bool:
    # A run that crashed may not have reached the test, so it counts as one that could not load anything.
    suites = [{} if each.outcome == "inconclusive" else each.tests for each in readings if each.tests is not None]
    return any(not tests or may_hide(tests, name) or any(is_named(t, name) for t in tests) for tests in suites)


def _with_tolerated_note(check: str, reading: Reading) -> Reading:
    """Or a pass would stand beside a count of failures, with nothing to explain it."""
    excused = reading.outcome == "pass" and reading.tolerated and check not in reading.tolerated
    return reading.but(summary=f"{reading.summary}; the base has the same failures") if excused else reading


def _title(check: Check) -> str:
    return f"`{headline(check.name, 200)}`"
