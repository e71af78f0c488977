"""Runs of the checks on a base, kept for the next mission that has the same tree, checks and environment."""

import json
from collections.abc import Sequence

from argus.activities.workspace import Workspaces
from argus.core.mission.contract import Check
from argus.core.values import Tree, Value
from argus.store import baselines
from argus.store.content import Store, ref_of
from argus.system import release
from argus.verifiers import Reading

_WORTH_KEEPING_SECONDS = 3
_REPEATABLE = ("auto", "junit", "command", "lint")


class CheckRun(Value):
    reading: Reading
    rewritten: tuple[str, ...] = ()
    """The tree's files that were changed while the check ran."""
    seconds: float = 0


class Measured(Value):
    """What `Baseline.details` refers to."""

    runs: dict[str, CheckRun]


class EarlierRuns:
    """All the checks or none, since a later one may need what an earlier one leaves in their copy."""

    def __init__(self, workspaces: Workspaces, store: Store, base: Tree, checks: Sequence[Check]) -> None:
        self._environments, self._store, self._checks = workspaces.environments, store, checks
        identity = json.dumps([release.fingerprint(), base, *(check.model_dump_json() for check in checks)])
        self._folder = f"{baselines.current_folder()}/{ref_of(identity.encode())}"

    async def find(self) -> Measured | None:
        if self._store.listed(self._folder) and (environment := await self._environments.fingerprint()):
            return self._store.recall(f"{self._folder}/{environment}", Measured)
        return None

    async def keep(self, measured: Measured) -> None:
        runs = measured.runs.values()
        is_repeatable = all(check.kind.lower() in _REPEATABLE for check in self._checks)
        if not is_repeatable or sum(run.seconds for run in runs) < _WORTH_KEEPING_SECONDS:
            return
        if all(_can_be_confirmed(run.reading) for run in runs) and (name := await self._environments.fingerprint()):
            self._store.remember(f"{self._folder}/{name}", measured)


def _can_be_confirmed(reading: Reading) -> bool:
    """A later pass proves a fix only against a failure that still holds, so each must be a test that can run alone."""
    statuses = [(reading.tests or {}).get(name) for name in reading.failing]
    return reading.outcome != "inconclusive" and not reading.flaky and all(each == "fail" for each in statuses)
