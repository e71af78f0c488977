"""Running one check on one tree, once: what was found before is found in the store."""

import json
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from argus.activities.mission.inspection.copies import Copies, StoredTree
from argus.activities.mission.inspection.earlier_runs import CheckRun, Measured
from argus.activities.mission.inspection.side_by_side import copy_name
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Adequacy
from argus.core.values import Tree, Value
from argus.store.content import Store, ref_of
from argus.verifiers import Case, Reading, verifier_for
from argus.verifiers.checks.comparison import Results
from argus.verifiers.integrity.guard import Guard
from argus.verifiers.integrity.tolerance import required_tests, tolerates_tests
from argus.verifiers.protocol import Moves


class ProbeRun(Value):
    adequacy: Adequacy
    seconds: float
    suite_seconds: float = 0


class CheckRunner:
    def __init__(self, copies: Copies, store: Store, mission: str, clean: Callable[[str], str]) -> None:
        self._copies, self._store, self._mission, self._clean = copies, store, mission, clean

    async def measure(self, check: Check) -> CheckRun:
        base = await self._subject(check, self._copies.base)
        return await self._once(check, base, partial(verifier_for(check).measure, base), None)

    async def has_measured(self, check: Check) -> bool:
        return self._store.has_name(self._name(check, await self._subject(check, self._copies.base), None))

    async def adopt(self, checks: Sequence[Check], earlier: Measured) -> None:
        """Take another mission's runs on the base as this one's, if each test that failed there fails again."""
        bases = {check.name: await self._subject(check, self._copies.base) for check in checks}
        for check in checks:
            base, before = bases[check.name], earlier.runs[check.name].reading
            if before.failing:
                now = await verifier_for(check).judge(Case(base, base, before, only=before.failing))
                if any((now.tests or {}).get(test) != "fail" for test in before.failing):
                    return await self._copies.aclose()
        for check in checks:
            self._store.remember(self._name(check, bases[check.name], None), earlier.runs[check.name])
        return None

    async def judge(
        self,
        check: Check,
        tree: Tree,
        before: Reading,
        guard: Guard,
        *,
        best: Tree | None,
        only: tuple[str, ...],
        moves: Callable[[Results], Moves] | None,
    ) -> CheckRun:
        """`moves` must follow from the other arguments, since a stored run is found by those."""
        candidate, best = (
            await self._subject(check, tree),
            best if check.options.get("keep_improving") is True else None,
        )
        case = Case(
            candidate=candidate,
            base=await self._subject(check, self._copies.base),
            before=before,
            best=await self._subject(check, best) if best else None,
            must_pass=required_tests(guard.contract),
            tolerant=tolerates_tests(guard.contract, check),
            only=only,
            is_released=lambda test: test.partition("::")[0] not in check.files and guard.is_released(test),
            moves=moves or (lambda results: Moves()),
        )
        terms = [
            before.model_dump_json(),
            best,
            case.must_pass,
            case.tolerant,
            only,
            moves is not None,
            guard.contract.may_change,
            sorted(guard.released),
        ]
        return await self._once(check, candidate, partial(verifier_for(check).judge, case), terms)

    async def adequacy(self, check: Check, tree: Tree, probe: Callable[[], Awaitable[ProbeRun]]) -> Adequacy:
        name = f"missions/{self._mission}/probes/{ref_of(f'{check.name} {tree}'.encode())}"
        if known := self._store.recall(name, ProbeRun):
            return known.adequacy
        return self._store.remember(name, await probe()).adequacy

    async def _subject(self, check: Check, tree: Tree) -> StoredTree:
        if check.files:
            files = {path: self._store.get(ref) for path, ref in check.files.items()}
            tree = await self._copies.snapshots.graft(tree, write=files)
        return self._copies.subject(tree, copy_name(check))

    async def _once(
        self, check: Check, subject: StoredTree, read: Callable[[], Awaitable[Reading]], key: object
    ) -> CheckRun:
        name = self._name(check, subject, key)
        if known := self._store.recall(name, CheckRun):
            return known
        if check.run:
            await subject.shell()  # so that making the copy is not timed
        began = time.monotonic()
        reading = Reading.model_validate(self._cleaned((await read()).model_dump()))
        run = CheckRun(
            reading=reading, seconds=time.monotonic() - began, rewritten=self._cleaned(await subject.rewritten())
        )
        return run if reading.outcome == "inconclusive" else self._store.remember(name, run)

    def _name(self, check: Check, subject: StoredTree, key: object) -> str:
        identity = json.dumps([check.model_dump_json(), self._copies.base, subject.tree, key])
        return f"missions/{self._mission}/evidence/{ref_of(identity.encode())}"

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(key): self._cleaned(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._cleaned(each) for each in value]
        return self._clean(value) if isinstance(value, str) else value
