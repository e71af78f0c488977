"""What a replay takes over from an earlier mission. Leases and budget are never inherited."""

from argus.core.knowledge import Allocation
from argus.core.mission.attempts import AcceptedTask, Attempt, MissionResult, RejectedRoute
from argus.core.mission.stages import Stage
from argus.core.plan.progress import PlanProgress
from argus.core.session.proposals import Decide, ProposeContract
from argus.core.values import Tree, Value
from argus.core.watch.findings import Note
from argus.core.workspace import Base


class Replay(Value):
    mission: str
    step: str


class InheritedWork(Value):
    """How far the earlier mission had come when the step began. Each field is the `Mission`'s of the same name."""

    stage: Stage
    guidance: tuple[str, ...] = ()
    allocation: Allocation = Allocation()
    progress: PlanProgress | None = None
    plans_made: int = 0
    attempt: Attempt | None = None
    attempts_made: int = 0
    accepted: tuple[AcceptedTask, ...] = ()
    rejected_routes: tuple[RejectedRoute, ...] = ()
    decision: Decide | None = None
    seed: Tree | None = None
    notes: tuple[Note, ...] = ()
    result: MissionResult | None = None

    @property
    def trees(self) -> tuple[Tree, ...]:
        """The snapshots that work may go on from."""
        works = [each.work for each in self.accepted] + [self.attempt.work if self.attempt else None]
        return tuple(dict.fromkeys(filter(None, [*(work.tree for work in works if work), self.seed])))


class ReplaySeed(Value):
    base: Base
    proposal: ProposeContract | None = None
    """The Manager's part of the contract. None if the replay begins with the contract."""
    released: tuple[str, ...] = ()
    """Protected files that were released or asked for. The operator is asked again, if they change."""
    standing: InheritedWork | None = None
