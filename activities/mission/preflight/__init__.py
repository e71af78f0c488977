"""Before any model call: trying the runtime's choice of checks, and naming a check that cannot run in the sandbox."""

from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from argus.activities.mission.inspection import Inspector
from argus.activities.mission.inspection.earlier_runs import Measured
from argus.activities.mission.inspection.side_by_side import side_by_side
from argus.activities.mission.preflight import standards
from argus.activities.mission.preflight.diagnosis import CheckDiagnosis, Situation, diagnose, has_passes
from argus.activities.workspace import SetupFailed, Workspaces
from argus.core.errors import InputError
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Baseline
from argus.core.text import headline, sendable
from argus.core.values import Tree
from argus.core.workspace import SandboxSpec
from argus.projects.standards import Candidate, candidates, hooks_not_run
from argus.store.content import Store
from argus.verifiers import CannotRun, Reading

_FINDS_NO_TESTS = ("selects no tests", "reported no tests")
_QUOTED_CHARACTERS = 600
_BUILDS_FIRST = ("cargo test", "go test")


async def measure(
    contract: Contract,
    base: Tree,
    workspaces: Workspaces,
    store: Store,
    inspector_for: Callable[[Contract], Inspector],
    redact: Callable[[str], str],
) -> Baseline:
    """Raises `InputError` for a check of the user's that cannot run, and if none of the runtime's can."""
    declared = await workspaces.environments.declared(base)
    failures = await workspaces.environments.base_failures() if contract.all_checks else {}
    dependencies = await to_thread(lambda: declared.dependencies)
    failures = {project: redact(failure) for project, failure in failures.items()}
    situation = Situation(contract.intent, declared.files.paths, dependencies, failures)
    folders = [project.folder for project in declared.in_use]
    linters = await to_thread(candidates, declared.files, folders) if contract.standards else []
    baseline = await _Preflight(contract, base, situation, linters, store, inspector_for).measure(
        workspaces.sandbox_spec
    )
    if contract.standards and (hooks := await to_thread(hooks_not_run, declared.files)):
        note = f"Argus knows no tool for these hooks of pre-commit, and does not run them: {', '.join(hooks)}."
        return baseline.but(notes=(*baseline.notes, headline(redact(sendable(note)), 400)))
    return baseline


@dataclass
class _Preflight:
    contract: Contract
    base: Tree
    situation: Situation
    linters: list[Candidate]
    store: Store
    inspector_for: Callable[[Contract], Inspector]

    async def measure(self, sandbox_spec: SandboxSpec) -> Baseline:
        checks, notes, obstacles = list[Check](), [], []
        for chosen, trouble in await side_by_side(sandbox_spec, self.contract.checks, self._choose):
            if chosen and chosen.name not in (each.name for each in checks):
                checks.append(chosen)
            if trouble:
                outcome = f"`{chosen.run}` is used in its place" if chosen else "It is left out"
                notes.append(f"{headline(trouble.text, 400)} {outcome}.")
                obstacles += [trouble.text] * (not chosen and trouble.blocks)
        if obstacles and not any(check.author == "runtime" for check in checks):
            raise InputError(f"{obstacles[0]}\nArgus chose this check itself. To use another, pass --verify.")
        reach_of = partial(self.inspector_for(self.contract).reach, self.base)
        for check in await standards.choose(self.contract.but(checks=tuple(checks)), self.linters, reach_of):
            if obstacle := await self._obstacle_to(check):
                notes.append(f"{headline(obstacle, 400)} It is one of the project's own checks, and is left out.")
            else:
                checks.append(check)
        contract = self.contract.but(checks=tuple(checks))
        try:
            baseline = await self.inspector_for(contract).measure(self.base)
        except CannotRun as error:
            raise InputError("\n".join([str(error), *self.situation.install_failures.values()])) from None
        notes += self._doubts(contract, baseline)
        failures = self.situation.install_failures.values()
        notes += [f"{_in_short(each)} The checks run on what was there." for each in failures]
        return baseline.but(checks=None if contract == self.contract else contract.checks, notes=tuple(notes))

    def _doubts(self, contract: Contract, baseline: Baseline) -> list[str]:
        notes, readings = [], self._readings(baseline)
        for check in contract.all_checks:
            if found := diagnose(check, readings[check.name], self.situation):
                if found.blocks:
                    raise InputError(found.text)
                notes += [found.text] * (not check.held_out)
        return notes

    async def _choose(self, check: Check) -> tuple[Check | None, CheckDiagnosis | None]:
        """The check to use, if any, and what was wrong with the first choice if it is not that."""
        if check.author != "runtime" or check.is_standard:
            return check, None
        reading, trouble = await self._try(check)
        if not trouble or (reading and has_passes(reading)):
            return check, None
        finds_none = any(words in trouble.text for words in _FINDS_NO_TESTS)
        others = [check.but(name=run, run=run, fallbacks=()) for run in check.fallbacks]
        if finds_none and any(words in check.run for words in _BUILDS_FIRST):  # That it builds is still worth checking.
            others.append(check.but(kind="command", fallbacks=()))
        for other in others if "did not finish" not in trouble.text else ():
            if (second := (await self._try(other))[0]) and has_passes(second):
                return other, trouble
        if reading and not trouble.blocks:
            return check, None
        return None, trouble._replace(blocks=not finds_none)

    async def _obstacle_to(self, linter: Check) -> str:
        """Empty if it can be held to no new findings."""
        try:
            baseline = await self.inspector_for(self.contract.only((linter,))).measure(self.base)
        except (CannotRun, SetupFailed) as error:
            return str(error)
        run = self.store.load(baseline.details or "", Measured).runs[linter.name]
        if run.rewritten:
            return f"The check `{linter.name}` rewrites files, such as {run.rewritten[0]}."
        return "" if run.reading.outcome == "pass" else f"The check `{linter.name}` cannot run: {run.reading.summary}."

    async def _try(self, check: Check) -> tuple[Reading | None, CheckDiagnosis | None]:
        """A run is kept in the store, so the one that is chosen does not run twice."""
        alone = self.contract.only((check,))
        try:
            reading = self._readings(await self.inspector_for(alone).measure(self.base))[check.name]
        except CannotRun as error:
            return None, CheckDiagnosis("\n".join([str(error), *self.situation.failures_for(check)]), blocks=True)
        return reading, diagnose(check, reading, self.situation)

    def _readings(self, baseline: Baseline) -> dict[str, Reading]:
        runs = self.store.load(baseline.details or "", Measured).runs
        return {name: run.reading for name, run in runs.items()}


def _in_short(failure: str) -> str:
    """An installer's reason comes last, after its progress."""
    sentence, _, printed = failure.partition("\n")
    words = " ".join(printed.split())
    return f"{sentence} {'…' * (len(words) > _QUOTED_CHARACTERS)}{words[-_QUOTED_CHARACTERS:]}"


def as_tried(contract: Contract, baseline: Baseline) -> Contract:
    """With the runtime's checks as the baseline left them, for a caller that keeps no state of its own."""
    if baseline.checks is None or all(each in baseline.checks for each in contract.checks if each.author == "runtime"):
        return contract
    chosen = (each for each in baseline.checks if each.author == "runtime")
    return contract.but(checks=(*chosen, *(each for each in contract.checks if each.author != "runtime")))
