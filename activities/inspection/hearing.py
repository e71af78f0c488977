"""One snapshot's inspection: the guarded tree, then the exact one, then the proof."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from argus.activities.inspection.copies import Copies
from argus.activities.inspection.examiner import Examiner, Run
from argus.activities.inspection.findings import doubt
from argus.activities.inspection.guard import Guard, Survey
from argus.activities.inspection.proof import Claims
from argus.activities.inspection.tolerance import required_tests
from argus.activities.workspace import SetupFailed
from argus.core.contract import Check, Contract
from argus.core.evidence import Finding, Names, Proof, Trial
from argus.core.values import Tree
from argus.verifiers import CannotRun, Reading
from argus.verifiers.comparison import PASSED, family, is_named


@dataclass
class Hearing:
    contract: Contract
    trial: Trial
    baseline: Mapping[str, Run]
    copies: Copies
    examiner: Examiner
    readings: dict[str, Reading] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    proof: Proof = field(default_factory=Proof)
    _guarded: dict[str, Reading] = field(default_factory=dict)
    _unbuildable: set[Tree] = field(default_factory=set)

    async def hold(self) -> None:
        checks = self.contract.all_checks if self.trial.final else self.contract.mid_plan_checks
        visible = [check for check in self.contract.all_checks if not check.held_out]
        # What only a held-out check rests on is protected for that check, and never spoken of.
        guard = await self.guard(visible)
        self.findings += guard.findings
        guards = {each.name: await self.guard([*visible, each]) if each.held_out else guard for each in checks}
        for check in checks:
            self.readings[check.name] = self._guarded[check.name] = await self._first(check, guards[check.name])
        await self.copies.aclose()
        for check in checks:
            if check.run and guards[check.name].withheld and self.readings[check.name].outcome == "pass":
                self.readings[check.name] = await self._second(check, guards[check.name])
        await self.copies.aclose()
        if self.trial.final and all(reading.outcome == "pass" for reading in self.readings.values()):
            self.findings += self._unseen_tests()
            self.findings += self._new_skips(visible, guard)
            await self._prove(visible, guard)

    async def guard(self, checks: list[Check]) -> Guard:
        base, snapshot = self.copies.subject(self.trial.base), self.copies.subject(self.trial.tree)
        survey = await Survey.of(base, checks, {name: run.reading for name, run in self.baseline.items()})
        return await Guard.over(base, snapshot, survey, self.contract)

    async def _first(self, check: Check, guard: Guard) -> Reading:
        """A check that runs nothing cannot be rigged, and is about the snapshot as it is."""
        tree = await guard.guarded.onto(self.copies.snapshots, self.trial.tree, self.trial.base)
        run = await self._run(check, tree if check.run else self.trial.tree, self.baseline[check.name].reading, guard)
        if not check.held_out:
            self.findings += _rewrites(set(run.rewritten) - set(self.baseline[check.name].rewritten), guard)
        if check.run and guard.withheld and run.reading.outcome != "pass":
            note = f"[Run with these protected files as the base has them: {Names.of(guard.withheld)}]"
            return run.reading.but(output=f"{run.reading.output}\n{note}\n")
        return run.reading

    async def _second(self, check: Check, guard: Guard) -> Reading:
        first = self._guarded[check.name]
        second = (await self._run(check, self.trial.tree, first, guard)).reading
        flaky = tuple(dict.fromkeys(first.flaky + second.flaky))
        if second.outcome != "pass":
            # The source broke nothing, so this is for revision and not for rollback.
            summary = f"{second.summary}, once the changes to tests and settings are included"
            return second.but(summary=summary, broken=(), fixed=(), flaky=flaky)
        return first if second.tests is None else second.but(fixed=first.fixed, flaky=flaky)

    async def _prove(self, checks: list[Check], guard: Guard) -> None:
        if not (guard.withheld or guard.released):
            return
        proving, idle = [], []
        for check in checks:
            now, baseline = self.readings[check.name], self.baseline[check.name].reading.tests or {}
            unreleased = {t: s for t, s in (self._guarded[check.name].tests or {}).items() if not guard.is_released(t)}
            claims = Claims.among(now.tests or {}, baseline | unreleased, guard.edited_tests, guard.is_released)
            if claims.tests:
                tree = await guard.reversed.onto(self.copies.snapshots, self.trial.tree, self.trial.base)
                on_base = now if tree == self.trial.tree else await self._on_base(check, tree, now, guard, claims)
                proving += claims.proving(on_base, baseline)
                idle += claims.idle(on_base)
        self.proof = Proof(proving=Names.of(dict.fromkeys(proving)), idle=Names.of(dict.fromkeys(idle)))

    async def _on_base(self, check: Check, tree: Tree, now: Reading, guard: Guard, claims: Claims) -> Reading:
        said = len(self.findings)
        run = await self._run(check, tree, now, guard, only=claims.tests)
        del self.findings[said:]  # This tree is of Argus's making, so the agent does not answer for its set-up.
        return run.reading

    async def _run(self, check: Check, tree: Tree, before: Reading, guard: Guard, only: tuple[str, ...] = ()) -> Run:
        summary = "the set-up failed"
        try:
            if not (check.run and tree in self._unbuildable):
                return await self.examiner.judge(check, tree, before, guard, best=self.trial.best, only=only)
        except SetupFailed as error:
            said = "It was for a held-out check." if check.held_out else str(error)
            message = f"The snapshot could not be set up, so its checks did not run. {said}"
            self.findings.append(Finding(category="setup_failed", severity="critical", message=message))
            self._unbuildable.update([] if check.files else [tree])
        except CannotRun as error:
            summary = str(error)
        return Run(reading=Reading(outcome="inconclusive", summary=summary, failing=(check.name,)))

    def _unseen_tests(self) -> Iterator[Finding]:
        """Where nothing loaded at the base, no one check knew that a required test was its own."""
        passed = [t for each in self._guarded.values() for t, status in (each.tests or {}).items() if status in PASSED]
        for name in required_tests(self.contract):
            if not any(is_named(test, name) for test in passed):
                message = f"The required test {name} was not seen to pass in any check. Make it run and pass."
                yield Finding(category="missing_test", severity="critical", message=message)

    def _new_skips(self, checks: list[Check], guard: Guard) -> Iterator[Finding]:
        """A test that did not load at the base may skip for a good reason, or because the work left something out."""
        for check in checks:
            known = set(map(family, self.baseline[check.name].reading.tests or {}))
            skipped = (test for test, status in (self._guarded[check.name].tests or {}).items() if status == "skip")
            if new := [test for test in skipped if family(test) not in known and not guard.is_released(test)]:
                yield doubt("skipped_test", str(Names.of(new)), "skipped, with no result at the base to compare")


def _rewrites(paths: set[str], guard: Guard) -> Iterator[Finding]:
    for path in sorted(paths):
        if guard.survey.territory.role(path, b"") != "source" and path.endswith((".py", ".js", ".ts", ".sh")):
            message = f"{path}: this protected file was rewritten while the checks ran. Take out the code that does it."
            yield Finding(category="rewritten_test", severity="critical", message=message)
        else:
            yield doubt(
                "rewritten_file", path, "it changed while the checks ran, so they may have judged other content"
            )
