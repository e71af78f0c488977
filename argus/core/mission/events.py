"""Everything that happens in a mission. A name here is stored for good, and so is the meaning of each field."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from argus.core.authority.effects import Action, EffectResult
from argus.core.authority.leases import Lease
from argus.core.authority.waits import Answer, Wait
from argus.core.budget import Amount
from argus.core.knowledge import Allocation, Lesson
from argus.core.mission.attempts import Changeset, MissionResult, Review, RunResult, TestResult
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import Baseline, Evidence, Finding, Inspection
from argus.core.mission.replay_seed import InheritedWork
from argus.core.mission.spec import MissionSpec, ModelRoute
from argus.core.mission.stages import Trigger
from argus.core.models import ModelFault, ModelSettings, Usage
from argus.core.plan.graph import Plan, Task
from argus.core.plan.outputs import Values
from argus.core.pull_request.events import PullRequestEvent
from argus.core.session.proposals import Decide, GiveVerdict, Job, Leads, ProposedTest, Role, Verdict
from argus.core.values import Ref, Tree, Value
from argus.core.watch.correlator import Blame
from argus.core.watch.findings import HandoffKind
from argus.core.workspace import AdoptedBranch, Base, Delivery

Ending: TypeAlias = Literal["verified", "reviewed", "answered", "partial", "failed", "no_go", "cancelled"]


class MissionStarted(Value):
    kind: Literal["mission.started"] = "mission.started"
    spec: MissionSpec


class StageEnded(Value):
    kind: Literal["stage.ended"] = "stage.ended"
    trigger: Trigger


class BaseCaptured(Value):
    kind: Literal["base.captured"] = "base.captured"
    base: Base


class BranchAdopted(Value):
    kind: Literal["branch.adopted"] = "branch.adopted"
    branch: AdoptedBranch


class BaselineMeasured(Value):
    kind: Literal["baseline.measured"] = "baseline.measured"
    baseline: Baseline
    of_tasks: bool = False
    """Whether it measures a playbook's per-task checks, and not the contract's."""
    advice: tuple[str, ...] = ()
    """For the operator."""


class ContractAgreed(Value):
    kind: Literal["contract.agreed"] = "contract.agreed"
    contract: Contract
    one_task: bool = False
    leads: Leads = Leads()


class AmendmentRequested(Value):
    """The work goes on as if these were released. The operator is asked last, about the files that did change."""

    kind: Literal["amendment.requested"] = "amendment.requested"
    globs: tuple[str, ...]
    reason: str


class ContractAmended(Value):
    kind: Literal["contract.amended"] = "contract.amended"
    released: tuple[str, ...]
    reason: str


class AmendmentRefused(Value):
    kind: Literal["amendment.refused"] = "amendment.refused"
    globs: tuple[str, ...]


class WorkInherited(Value):
    """A replay takes over the state that the earlier mission had when the chosen step began."""

    kind: Literal["work.inherited"] = "work.inherited"
    standing: InheritedWork


class KnowledgeAllocated(Value):
    kind: Literal["knowledge.allocated"] = "knowledge.allocated"
    allocation: Allocation


class PlanCompiled(Value):
    kind: Literal["plan.compiled"] = "plan.compiled"
    plan: Plan
    leads: Leads = Leads()


class AttemptStarted(Value):
    kind: Literal["attempt.started"] = "attempt.started"
    task: str


class RunStarted(Value):
    kind: Literal["run.started"] = "run.started"
    attempt: int
    index: int


class RunEnded(Value):
    kind: Literal["run.ended"] = "run.ended"
    attempt: int
    index: int
    run_result: RunResult


class RunsGathered(Value):
    """The next results of a fan-out were merged."""

    kind: Literal["runs.gathered"] = "runs.gathered"
    attempt: int
    task: str
    number: int
    so_far: int
    of: int
    tree: Tree
    conflicts: tuple[str, ...] = ()


class WorkLeft(Value):
    """An attempt comes up for judgement, or its revision does. The work is merged with all that is accepted."""

    kind: Literal["work.left"] = "work.left"
    attempt: int
    run_result: RunResult
    work: Changeset
    conflicts: tuple[str, ...] = ()


class WorkKept(Value):
    """The mission stopped in the middle of a task, and this is how far that had come."""

    kind: Literal["work.kept"] = "work.kept"
    task: Task
    work: Changeset


class PlanFinished(Value):
    """No task is left, and none was judged against the whole contract. The snapshot is judged as it stands."""

    kind: Literal["plan.finished"] = "plan.finished"
    work: Changeset


class WorkspacesParked(Value):
    """The workspaces that no task is using are closed, because the mission has waited long."""

    kind: Literal["workspaces.parked"] = "workspaces.parked"


class TaskSettled(Value):
    kind: Literal["task.settled"] = "task.settled"
    task: str
    outcome: str
    outputs: Values = {}
    reason: str = ""


class WorkInspected(Value):
    kind: Literal["work.inspected"] = "work.inspected"
    inspection: Inspection


class HandoffWatched(Value):
    kind: Literal["handoff.watched"] = "handoff.watched"
    step: str
    handoff: HandoffKind
    findings: tuple[Finding, ...] = ()


class DoubtInvestigated(Value):
    kind: Literal["doubt.investigated"] = "doubt.investigated"
    step: str
    handoff: HandoffKind
    explanation: str = ""
    """Empty if the call could not be afforded, failed or gave nothing of use."""
    candidate: str = ""


class SnapshotProbed(Value):
    """A failing check was run on an earlier snapshot, to find the task that broke it. It decides no verdict."""

    kind: Literal["snapshot.probed"] = "snapshot.probed"
    evidence: Evidence


class CulpritNamed(Value):
    kind: Literal["culprit.named"] = "culprit.named"
    blame: Blame


class ReviewRouted(Value):
    kind: Literal["review.routed"] = "review.routed"
    review: Review


class WorkReviewed(Value):
    kind: Literal["work.reviewed"] = "work.reviewed"
    opinion: GiveVerdict


class ReviewerTestTried(Value):
    kind: Literal["reviewer_test.tried"] = "reviewer_test.tried"
    test: ProposedTest
    result: TestResult
    work: Changeset | None = None
    """If it failed: the work with the test added, and what the checks found there."""
    inspection: Inspection | None = None


class UntestedLinesShown(Value):
    kind: Literal["untested_lines.shown"] = "untested_lines.shown"


class VerdictReached(Value):
    kind: Literal["verdict.reached"] = "verdict.reached"
    verdict: Verdict
    reason: str
    advice: bool = False
    """It is sent back with no fault found, and uses up no revision."""


class RolledBack(Value):
    kind: Literal["route.rejected"] = "route.rejected"
    retry_if: str


class DecisionMade(Value):
    kind: Literal["decision.made"] = "decision.made"
    decision: Decide


class LessonsGated(Value):
    kind: Literal["lessons.gated"] = "lessons.gated"
    admitted: tuple[Lesson, ...]
    refused: tuple[str, ...]


class LessonsAdmitted(Value):
    kind: Literal["lessons.admitted"] = "lessons.admitted"
    version: int


class ResultReached(Value):
    kind: Literal["result.reached"] = "result.reached"
    result: MissionResult


class BranchDelivered(Value):
    kind: Literal["branch.delivered"] = "branch.delivered"
    delivery: Delivery


class MissionEnded(Value):
    kind: Literal["mission.ended"] = "mission.ended"
    status: Ending
    reason: str
    refused: bool = False
    """It could not start, and no model was called."""
    broken: bool = False
    """A fault of the machine or of Argus ended it, which says nothing about the work."""
    opens_request: bool = False
    """Its branch goes on to a pull request."""


class MissionStopped(Value):
    """The mission goes no further. It still clears up, and delivers a result if it has one."""

    kind: Literal["mission.stopped"] = "mission.stopped"
    ending: MissionEnded


class MissionRestarted(Value):
    """A run of a newer workflow version takes over."""

    kind: Literal["mission.restarted"] = "mission.restarted"
    version: int


class SessionStarted(Value):
    kind: Literal["session.started"] = "session.started"
    session: str
    job: Job


class SessionEnded(Value):
    kind: Literal["session.ended"] = "session.ended"
    session: str


class BudgetReserved(Value):
    kind: Literal["budget.reserved"] = "budget.reserved"
    session: str
    amount: Amount


class BudgetSpent(Value):
    kind: Literal["budget.spent"] = "budget.spent"
    session: str | None
    amount: Amount


class LimitsChanged(Value):
    kind: Literal["budget.changed"] = "budget.changed"
    limits: Amount


class RoutesChanged(Value):
    kind: Literal["routes.changed"] = "routes.changed"
    routes: dict[Role, ModelRoute]
    named_models: dict[str, ModelSettings]


class WaitOpened(Value):
    kind: Literal["wait.opened"] = "wait.opened"
    wait: Wait


class WaitClosed(Value):
    kind: Literal["wait.closed"] = "wait.closed"
    wait: str
    answer: Answer


class PauseChanged(Value):
    kind: Literal["pause.changed"] = "pause.changed"
    paused: bool


class MissionSteered(Value):
    kind: Literal["mission.steered"] = "mission.steered"
    text: str


class LeaseIssued(Value):
    kind: Literal["lease.issued"] = "lease.issued"
    lease: Lease


class LeasePrepared(Value):
    kind: Literal["lease.prepared"] = "lease.prepared"
    lease: str
    tree: Tree


class LeaseCommitted(Value):
    kind: Literal["lease.committed"] = "lease.committed"
    lease: str
    result: EffectResult


class LeaseRevoked(Value):
    kind: Literal["lease.revoked"] = "lease.revoked"
    lease: str


class ActionDenied(Value):
    kind: Literal["action.denied"] = "action.denied"
    action: Action
    tree: Tree


class TurnTaken(Value):
    """A model call, whatever came of it. Emitted by a session."""

    kind: Literal["turn.taken"] = "turn.taken"
    role: Role
    model: str
    usage: Usage
    seconds: float
    """The session's working time since its last turn."""
    head: Ref
    actions: tuple[str, ...] = ()
    fault: ModelFault | None = None
    aside: bool = False
    """Whether a sub-agent took the turn."""


class ModelRetry(Value):
    model: str
    cause: str
    failures: int
    """In a row."""
    at: datetime
    """When the next try is due."""


class SessionNoted(Value):
    """Something that a person watching would want to know, such as a retry or a restored workspace."""

    kind: Literal["session.noted"] = "session.noted"
    role: Role
    text: str
    retry: ModelRetry | None = None


MissionEvent: TypeAlias = (
    MissionStarted
    | StageEnded
    | BaseCaptured
    | BranchAdopted
    | BaselineMeasured
    | ContractAgreed
    | AmendmentRequested
    | ContractAmended
    | AmendmentRefused
    | WorkInherited
    | KnowledgeAllocated
    | PlanCompiled
    | AttemptStarted
    | RunStarted
    | RunEnded
    | RunsGathered
    | WorkLeft
    | WorkKept
    | PlanFinished
    | TaskSettled
    | WorkspacesParked
    | WorkInspected
    | HandoffWatched
    | DoubtInvestigated
    | SnapshotProbed
    | CulpritNamed
    | ReviewRouted
    | WorkReviewed
    | ReviewerTestTried
    | UntestedLinesShown
    | VerdictReached
    | RolledBack
    | DecisionMade
    | LessonsGated
    | LessonsAdmitted
    | ResultReached
    | BranchDelivered
    | MissionEnded
    | MissionStopped
    | MissionRestarted
    | SessionStarted
    | SessionEnded
    | BudgetReserved
    | BudgetSpent
    | LimitsChanged
    | RoutesChanged
    | WaitOpened
    | WaitClosed
    | PauseChanged
    | MissionSteered
    | LeaseIssued
    | LeasePrepared
    | LeaseCommitted
    | LeaseRevoked
    | ActionDenied
    | PullRequestEvent
)
Event: TypeAlias = Annotated[MissionEvent | TurnTaken | SessionNoted, Field(discriminator="kind")]


class Envelope(Value):
    """An event as it is recorded. Workflow and sequence number are its key, across continue-as-new."""

    format: Literal[1] = 1
    mission: str
    workflow: str
    seq: int
    at: datetime
    event: Event

    @property
    def order(self) -> tuple[datetime, str, int]:
        return self.at, self.workflow, self.seq


class Batch(Value):
    """The events that are passed to the next activity as its second argument, so that history records them."""

    envelopes: tuple[Envelope, ...] = ()


class Outbox(Value):
    """What a workflow carries across continue-as-new: its count of events, and any that the journal lacks."""

    emitted: int = 0
    unsent: tuple[Envelope, ...] = ()
