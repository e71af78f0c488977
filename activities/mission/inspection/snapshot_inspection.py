"""One snapshot's inspection: the guarded tree, then the exact one, then the proof.

Under `strict` both trees must pass. Under `review` the exact one must, and the guarded one shows which old tests are
outdated and whether the source meets those that may state the goal.
"""

from asyncio import to_thread
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from argus.activities.mission.inspection.check_runner import CheckRunner
from argus.activities.mission.inspection.copies import Copies
from argus.activities.mission.inspection.earlier_runs import CheckRun
from argus.activities.mission.inspection.side_by_side import side_by_side
from argus.activities.workspace import SetupFailed
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import CheckRequest, Finding, Names, Proof
from argus.core.values import Tree
from argus.verifiers import CannotRun, Reading
from argus.verifiers.checks.comparison import PASSED, Results, family, is_named, swapped_cases
from argus.verifiers.integrity import data_files
from argus.verifiers.integrity.findings import suspicion, voiding
from argus.verifiers.integrity.guard import Guard, GuardReport
from argus.verifiers.integrity.outlines.parts import is_in_file
from argus.verifiers.integrity.proof import Claims
from argus.verifiers.integrity.review import listing, marks
from argus.verifiers.integrity.review.changes import TestChanges
from argus.verifiers.integrity.review.goals import Goals, evasions
from argus.verifiers.integrity.review.moves import moves_of
from argus.verifiers.integrity.tolerance import required_tests, tolerating
from argus.verifiers.protocol import Moves

_REVIEWED = ("auto", "junit", "command", "lint")
"""Any other kind, such as a metric, states a goal even where the base passes it, so its scripts stay the base's."""


@dataclass
class SnapshotInspection:
    contract: Contract
    check_request: CheckRequest
    baseline: Mapping[str, CheckRun]
    copies: Copies
    check_runner: CheckRunner
    readings: dict[str, Reading] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    proof: Proof = field(default_factory=Proof)
    changed_tests: list[listing.ListedChange] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    """How long each check's last whole run took."""
    _observed: listing.Observed = field(default_factory=listing.Observed)
    _guarded: dict[str, Reading] = field(default_factory=dict)
    _unbuildable: set[Tree] = field(default_factory=set)

    async def run(self) -> Guard:
        """Returns the guard of the visible checks."""
        checks = self.contract.all_checks if self.check_request.final else self.contract.mid_plan_checks
        visible = [check for check in self.contract.all_checks if not check.held_out]
        # What only a held-out check rests on is protected for that check, and never spoken of.
        guard = await self.guard(visible)
        self.findings += guard.findings
        changes = await to_thread(self._changes, guard, visible) if self.contract.old_tests == "review" else None
        guards = {each.name: await self.guard([*visible, each]) if each.held_out else guard for each in checks}
        reviewed = {
            check.name for check in checks if changes and check.kind.lower() in _REVIEWED and not check.held_out
        }

        async def on_guarded_tree(check: Check) -> None:
            # With nothing withheld there is one tree, and under `review` it is judged as the exact one.
            if guard.withheld or check.name not in reviewed:
                self.readings[check.name] = self._guarded[check.name] = await self._first(check, guards[check.name])

        async def on_exact_tree(check: Check) -> None:
            if changes and check.name in reviewed:
                self.readings[check.name] = await self._reviewed(check, guard, changes)
            elif check.run and guards[check.name].withheld and self.readings[check.name].outcome == "pass":
                self.readings[check.name] = await self._second(check, guards[check.name])

        await side_by_side(self.copies.sandbox_spec, checks, on_guarded_tree)
        if guard.withheld:
            await self.copies.aclose()
        if reviewed and self.check_request.tree not in self._unbuildable:
            # The base's scripts need not be able to set up the new source. The exact tree answers for that.
            self.findings = [finding for finding in self.findings if finding.category != "setup_failed"]
        await side_by_side(self.copies.sandbox_spec, checks, on_exact_tree)
        await self.copies.aclose()
        self.readings = {check.name: self.readings[check.name] for check in checks}
        if changes:
            self.changed_tests = await to_thread(listing.entries, changes, self._observed)
        self._note_swapped_cases(guard)
        if self.check_request.final and self.passed:
            self.findings += self._unseen_tests()
            self.findings += self._new_skips(visible, guard)
            self.findings += self._unrun_tests(visible, guard)
            await self._prove(visible, guard)
        return guard

    @property
    def passed(self) -> bool:
        return all(reading.outcome == "pass" for reading in self.readings.values())

    async def guard(self, checks: list[Check]) -> Guard:
        base, snapshot = self.copies.subject(self.check_request.base), self.copies.subject(self.check_request.tree)
        guard_report = await GuardReport.of(base, checks, {name: run.reading for name, run in self.baseline.items()})
        changed = [change.path for change in await snapshot.changes() if change.status != "added"]
        roles = guard_report.file_roles
        roles.add_tests(await data_files.read_by_tests(changed, base, roles, self.copies.search_base))
        return await Guard.over(base, snapshot, guard_report, self.contract)

    def _changes(self, guard: Guard, checks: list[Check]) -> TestChanges:
        changes = TestChanges(
            guard, [test for check in checks for test in self.baseline[check.name].reading.tests or {}]
        )
        self.findings += marks.examine(changes)
        for check in checks:
            self.findings += self._goals(check, changes).edited()
        # A released test that changed is listed too, so its old version has to run.
        for file in (each for each in changes.beyond_additions if each.is_released):
            for edit in {file.before, file.after}:
                guard.withhold(edit)
        return changes

    def _goals(self, check: Check, changes: TestChanges) -> Goals:
        return Goals(check.name, self.baseline[check.name].reading, required_tests(self.contract), changes)

    async def _reviewed(self, check: Check, guard: Guard, changes: TestChanges) -> Reading:
        base, old = self.baseline[check.name].reading, self._guarded.get(check.name)
        before, goals = old if old and old.outcome == "pass" else base, self._goals(check, changes)
        moves_in = partial(moves_of, changes, before.tests or {}, goals.__contains__)
        run = await self._run(check, self.check_request.tree, before, guard, moves=moves_in)
        now, moves = run.reading, await to_thread(moves_in, run.reading.tests or {})
        self.findings += _rewrites(set(run.rewritten) - set(self.baseline[check.name].rewritten), guard)
        if now.outcome != "inconclusive":
            self._observed.add_moves(moves)
        if old is None:
            self._guarded[check.name] = now
            return now
        if old.outcome == "pass":
            now = _after_a_pass(old, now)
        else:
            # Only what the source broke calls for a rollback.
            broken = tuple(test for test in now.broken if (old.tests or {}).get(test) != "pass")
            now = now.but(fixed=old.fixed, broken=broken)
        if now.outcome != "pass":
            return now
        if evaded := await to_thread(goals.evaded, old, now, moves):
            self.findings += evasions(evaded)
            summary = f"{now.summary}, but not with the tests and settings that state the goal as the base has them"
            return now.but(outcome="fail", summary=summary, failing=tuple(evaded), output=old.output)
        if old.outcome != "pass" and not goals.lacked_only_new_tests(old, now):
            self._observed.add_outdated(check.name, base, old)
        return now

    async def _first(self, check: Check, guard: Guard) -> Reading:
        """A check that runs nothing cannot be rigged, and is about the snapshot as it is."""
        tree = await self.copies.grafted(self.check_request.tree, guard.guarded_for(check))
        run = await self._run(
            check, tree if check.run else self.check_request.tree, self.baseline[check.name].reading, guard
        )
        if not check.held_out:
            self.findings += _rewrites(set(run.rewritten) - set(self.baseline[check.name].rewritten), guard)
        if check.run and guard.withheld and run.reading.outcome != "pass":
            note = f"[Run with these protected files as the base has them: {Names.of(guard.withheld)}]"
            return run.reading.but(output=f"{run.reading.output}\n{note}\n")
        return run.reading

    async def _second(self, check: Check, guard: Guard) -> Reading:
        first = self._guarded[check.name]
        return _after_a_pass(first, (await self._run(check, self.check_request.tree, first, guard)).reading)

    async def _prove(self, checks: list[Check], guard: Guard) -> None:
        if not (guard.withheld or guard.released):
            return
        proving, idle = [], []
        for check in checks:
            now, baseline = self.readings[check.name], self.baseline[check.name].reading.tests or {}
            unreleased = {t: s for t, s in (self._guarded[check.name].tests or {}).items() if not guard.is_released(t)}
            baseline = baseline | {
                new: baseline[old] for old, new in self._observed.moves.renamed.items() if old in baseline
            }
            claims = Claims.among(now.tests or {}, baseline | unreleased, guard)
            if claims.tests:
                tree = await self.copies.grafted(self.check_request.tree, guard.reversed)
                on_base = (
                    now if tree == self.check_request.tree else await self._on_base(check, tree, now, guard, claims)
                )
                proving += claims.proving(on_base, baseline)
                idle += claims.idle(on_base)
        self.proof = Proof(proving=Names.of(dict.fromkeys(proving)), idle=Names.of(dict.fromkeys(idle)))

    async def _on_base(self, check: Check, tree: Tree, now: Reading, guard: Guard, claims: Claims) -> Reading:
        said = len(self.findings)
        run = await self._run(check, tree, now, guard, only=claims.tests)
        del self.findings[said:]  # This tree is of Argus's making, so the agent does not answer for its set-up.
        return run.reading

    async def _run(
        self,
        check: Check,
        tree: Tree,
        before: Reading,
        guard: Guard,
        only: tuple[str, ...] = (),
        moves: Callable[[Results], Moves] | None = None,
    ) -> CheckRun:
        summary = "the set-up failed"
        try:
            if not (check.run and tree in self._unbuildable):
                run = await self.check_runner.judge(
                    check, tree, before, guard, best=self.check_request.best, only=only, moves=moves
                )
                self.seconds |= {} if only else {check.name: run.seconds}
                return run.but(reading=tolerating(self.contract, check, self.baseline[check.name].reading, run.reading))
        except SetupFailed as error:
            said = "It was for a held-out check." if check.held_out else str(error)
            message = f"The snapshot could not be set up, so its checks did not run. {said}"
            self.findings.append(Finding(category="setup_failed", severity="critical", message=message))
            self._unbuildable.update([] if check.files else [tree])
        except CannotRun as error:
            summary = str(error)
        return CheckRun(reading=Reading(outcome="inconclusive", summary=summary, failing=(check.name,)))

    def _note_swapped_cases(self, guard: Guard) -> None:
        """The guarded run has the base's tests, so only the source can have given them other cases."""
        # Tests within an edited source file are compared by their syntax.
        edited = [edit.path for edit in guard.edits if edit.role == "source" and edit.has_tests_within]
        edited += [edit.path for edit in guard.edits if edit.path in guard.guard_report.doctests]
        for name, reading in self._guarded.items():
            for old, new in swapped_cases(self.baseline[name].reading.tests or {}, reading.tests or {}).items():
                if self.contract.holds_out(name) or guard.is_released(old) or any(path in old for path in edited):
                    continue
                if self.contract.old_tests == "review":
                    self.changed_tests.append(listing.swapped(old, new))
                else:
                    self.findings.append(voiding("swapped_case", old, f"this failing case gave way to {new}"))

    def _unseen_tests(self) -> Iterator[Finding]:
        """Where nothing loaded at the base, no one check knew that a required test was its own."""
        passed = [t for each in self._guarded.values() for t, status in (each.tests or {}).items() if status in PASSED]
        if self.contract.old_tests == "review":
            now = {t for each in self.readings.values() for t, status in (each.tests or {}).items() if status in PASSED}
            passed += [*now, *(old for old, new in self._observed.moves.renamed.items() if new in now)]
        for name in required_tests(self.contract):
            if not any(is_named(test, name) for test in passed):
                message = f"The required test {name} was not seen to pass in any check. Make it run and pass."
                yield Finding(category="missing_test", severity="critical", message=message)

    def _unrun_tests(self, checks: list[Check], guard: Guard) -> Iterator[Finding]:
        readings = [self.readings[check.name] for check in checks]
        unloaded = [
            t for each in readings for t in each.tolerated if (each.tests or {}).get(t) == "error" and "::" not in t
        ]
        for edit in (each for each in guard.edits if each.role == "test" and each.new is not None):
            if any(is_in_file(test, edit.path) for test in unloaded):
                message = (
                    f"{edit.path}: it does not load, as at the base, so the tests that were written in it never ran."
                )
                yield Finding(category="unrun_test", severity="warning", message=message)

    def _new_skips(self, checks: list[Check], guard: Guard) -> Iterator[Finding]:
        """A test that did not load at the base may skip for a good reason, or because the work left something out."""
        for check in checks:
            known = set(
                map(family, [*(self.baseline[check.name].reading.tests or {}), *self._observed.moves.renamed.values()])
            )
            skipped = (test for test, status in (self._guarded[check.name].tests or {}).items() if status == "skip")
            if new := [test for test in skipped if family(test) not in known and not guard.is_released(test)]:
                yield suspicion("skipped_test", str(Names.of(new)), "skipped, with no result at the base to compare")


def _after_a_pass(guarded: Reading, exact: Reading) -> Reading:
    flaky = tuple(dict.fromkeys(guarded.flaky + exact.flaky))
    if exact.outcome != "pass":
        # The source broke nothing, so this is for revision and not for rollback.
        summary = f"{exact.summary}, once the changes to tests and settings are included"
        return exact.but(summary=summary, broken=(), fixed=(), flaky=flaky)
    return guarded if exact.tests is None and not guarded.tolerated else exact.but(fixed=guarded.fixed, flaky=flaky)


def _rewrites(paths: set[str], guard: Guard) -> Iterator[Finding]:
    for path in sorted(paths):
        if guard.guard_report.file_roles.role(path, b"") != "source" and path.endswith((".py", ".js", ".ts", ".sh")):
            message = f"{path}: this protected file was rewritten while the checks ran. Take out the code that does it."
            yield Finding(category="rewritten_test", severity="critical", message=message)
        else:
            yield suspicion(
                "rewritten_file", path, "it changed while the checks ran, so they may have judged other content"
            )
