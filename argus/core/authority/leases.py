"""A lease is an approval of one exact action, with a use count and an expiry.

    issue ──> ready ──prepare──> prepared ──commit──> ready, with one use fewer

A use is spent at *prepare*, before anything runs, so no crash can spend it twice. It comes back only
when the action is known not to have happened.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Self, TypeAlias

from pydantic import Field

from argus.core.authority.effects import Action, EffectResult
from argus.core.units import LONGEST_SECONDS
from argus.core.values import Tree, Value

LeaseState: TypeAlias = Literal["ready", "prepared", "used", "expired", "revoked"]


class Grant(Value):
    """A lease given in advance."""

    action: Action
    uses: int = Field(1, ge=1)
    expires_in_seconds: float | None = Field(None, gt=0, le=LONGEST_SECONDS)


class Lease(Value):
    id: str
    action: Action
    uses: int
    expires_at: datetime | None = None
    tree: Tree | None = None
    """The snapshot that was shown. A lease given in advance is pinned by its first use."""
    runs: int = 0
    """How many times it has been prepared. With the id, this identifies each run."""
    prepared: bool = False
    revoked: bool = False
    results: tuple[EffectResult, ...] = ()

    @property
    def uses_left(self) -> int:
        return self.uses - len(self.results) - self.prepared

    def state(self, now: datetime) -> LeaseState:
        if self.prepared:
            return "prepared"
        if self.uses_left <= 0:
            return "used"
        if self.revoked:
            return "revoked"
        return "expired" if self.expires_at and now >= self.expires_at else "ready"

    def prepare(self, tree: Tree, now: datetime) -> Self:
        if self.state(now) != "ready":
            raise ValueError(f"lease {self.id} is {self.state(now)}, and cannot be prepared")
        return self.but(prepared=True, runs=self.runs + 1, tree=self.tree or tree)

    def commit(self, result: EffectResult) -> Self:
        if not self.prepared:
            raise ValueError(f"lease {self.id} is not prepared, and cannot be committed")
        spent = () if result.outcome == "did_not_happen" else (result,)
        return self.but(prepared=False, results=self.results + spent)


def standing(leases: Iterable[Lease], action: Action, now: datetime) -> Lease | EffectResult | None:
    """A lease to run the action under, else the result on record, else None and it must be approved.

    Requests for one action are serialised, so a lease that is prepared was left by a run of an older version.
    """
    same = [lease for lease in leases if lease.action.key == action.key]
    usable = next((lease for state in ("prepared", "ready") for lease in same if lease.state(now) == state), None)
    return usable or next((lease.results[-1] for lease in reversed(same) if lease.results), None)
