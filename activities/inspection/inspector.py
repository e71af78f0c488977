"""Measuring the base, and inspecting a snapshot against it."""

from collections.abc import Callable
from contextlib import aclosing

from argus.activities.inspection.copies import Copies
from argus.activities.workspace import Workshop
from argus.core.contract import Contract
from argus.core.errors import InputError
from argus.core.evidence import Baseline, Evidence, Inspection, Names, Trial
from argus.core.text import printable
from argus.core.values import Tree, Value
from argus.core.workspace import Workspace
from argus.store.content import Store
from argus.verifiers import CannotRun, Case, Reading, verifier_for


class Readings(Value):
    by_check: dict[str, Reading]


class Inspector:
    def __init__(
        self,
        workshop: Workshop,
        store: Store,
        contract: Contract,
        *,
        mission: str,
        name: str,
        epoch: int,
        redact: Callable[[str], str],
    ) -> None:
        self._workshop, self._store, self._contract, self._redact = workshop, store, contract, redact
        self._first = Workspace(name=name, epoch=epoch)

    async def measure(self, base: Tree) -> Baseline:
        readings = {}
        async with aclosing(Copies(self._workshop, base, self._first, self._clean)) as copies:
            for check in self._contract.all_checks:
                try:
                    readings[check.name] = await verifier_for(check).measure(copies.subject(base))
                except CannotRun as error:
                    raise InputError(f"The check `{check.name}` cannot run: {error}") from None
        evidence = tuple(self._evidence(name, base, reading) for name, reading in readings.items())
        return Baseline(evidence=evidence, details=self._store.save(Readings(by_check=readings)))

    async def inspect(self, trial: Trial) -> Inspection:
        assert trial.baseline.details
        before, evidence = self._store.load(trial.baseline.details, Readings).by_check, []
        async with aclosing(Copies(self._workshop, trial.base, self._first, self._clean)) as copies:
            for check in self._contract.all_checks if trial.final else self._contract.mid_plan_checks:
                subjects = copies.subject(trial.tree), copies.subject(trial.base)
                case = Case(*subjects, before[check.name], must_pass=self._contract.must_pass)
                evidence.append(self._evidence(check.name, trial.tree, await verifier_for(check).judge(case)))
        return Inspection(tree=trial.tree, evidence=tuple(evidence))

    def _clean(self, text: str | bytes) -> str:
        return self._redact(printable(text))

    def _evidence(self, name: str, tree: Tree, reading: Reading) -> Evidence:
        names = {key: Names.of(getattr(reading, key)) for key in ("failing", "broken", "fixed", "flaky", "tolerated")}
        output = self._store.put(reading.output.encode())
        return Evidence(check=name, tree=tree, outcome=reading.outcome, summary=reading.summary, output=output, **names)
