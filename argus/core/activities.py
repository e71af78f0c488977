"""The activities, by name and type: all that workflows know of the world outside them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

from argus.core.authority.effects import Action, Effect, EffectResult
from argus.core.authority.permissions import PermissionMode
from argus.core.budget import Need, Slice
from argus.core.extensions import HookEvent, McpServer
from argus.core.knowledge import Allocation, Change, Lesson, ProposedLesson
from argus.core.mission.attempts import Attempt, Changeset, RunResult, Thread
from argus.core.mission.briefs import Brief
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import Baseline, CheckRequest, Finding, Inspection
from argus.core.mission.round import Round
from argus.core.mission.spec import ContextPolicy, Notify
from argus.core.models import ModelFault, ModelSettings, Provider, Usage
from argus.core.plan.outputs import Values
from argus.core.runners import Runner
from argus.core.session.gated_call import GatedCall
from argus.core.session.hooks import HookResult
from argus.core.session.proposals import Job, ProposedTest
from argus.core.session.state import Response
from argus.core.values import Ref, Tree, Value
from argus.core.watch.findings import HandoffKind, WatchPolicy
from argus.core.watch.handoffs import StepOutput
from argus.core.watch.signatures import ProposedSignature
from argus.core.workspace import AdoptedBranch, Base, Commit, Delivery, SandboxSpec, Snapshot, Workspace

In = TypeVar("In", bound=Value)
Out = TypeVar("Out", bound=Value)

FailureKind = Literal["input", "lost", "disk_full", "unavailable", "internal"]
"""The type of an activity's failure, which tells the workflow who must act."""

QUICK_SECONDS = 1
"""How long a local activity may take. Its workflow hears no signal meanwhile."""


class Nothing(Value):
    pass


class ActivityResult(Value, Generic[Out]):
    result: Out
    seconds: float
    """By a monotonic clock, in the try that succeeded: a crash or a sleeping laptop adds nothing."""
    journaled: bool = True
    """Whether the events that were sent with the call reached the journal. If not, they are sent again."""


class QuickResult(Value, Generic[In, Out]):
    """What history keeps of a local activity. Temporal records no input for one, so this repeats it."""

    activity: str
    request: In
    done: ActivityResult[Out] | None = None
    """None if it ran long or failed. An ordinary activity then takes over."""


@dataclass(frozen=True)
class ActivitySpec(Generic[In, Out]):
    name: str
    takes: type[In]
    gives: type[Out]
    is_work: bool = True
    """Work keeps the machine awake. A look at something that may take weeks must not."""
    is_quick: bool = False
    """It usually ends within `QUICK_SECONDS`, and is harmless to repeat before history knows of it."""

    @property
    def done(self) -> type[ActivityResult[Out]]:
        return ActivityResult[self.gives]  # type: ignore[name-defined]

    @property
    def quick_name(self) -> str:
        return f"{self.name}_quickly"

    @property
    def quick_result(self) -> type[QuickResult[In, Out]]:
        return QuickResult[self.takes, self.gives]  # type: ignore[name-defined]


class InheritBase(Value):
    sandbox_spec: SandboxSpec
    mission: str
    """The mission that is replayed or followed up."""
    base: Base
    trees: tuple[Tree, ...]


class AdoptBranch(Value):
    sandbox_spec: SandboxSpec
    round: Round


class MeasureBaseline(Value):
    sandbox_spec: SandboxSpec
    contract: Contract
    base: Tree
    provider: Provider
    """The first provider to be called. Its SDK takes seconds to import, which can pass while the checks run."""


class Inspect(Value):
    sandbox_spec: SandboxSpec
    contract: Contract
    check_request: CheckRequest
    name: str
    """Unique in the mission."""


class FindTests(Value):
    sandbox_spec: SandboxSpec
    contract: Contract
    baseline: Baseline
    names: tuple[str, ...]


class FoundTests(Value):
    unknown: tuple[str, ...]
    failing: tuple[str, ...]
    """The names that fail at the base. The rest pass there."""


class Text(Value):
    text: str


class ModelRequest(Value):
    key: str
    """Names this one call, so that a retry finds its reply and does not pay for it again."""
    mission: str
    job: Job
    thread: Thread
    model: ModelSettings
    room: Slice
    context: ContextPolicy
    window_cap: int | None = None
    truncations: int = 0
    show_calls: bool = False
    """Whether the operator may be asked about a call, and so has to see all of it."""
    retried: bool = False
    """A worker that is gone may have made this call already."""


class ModelResult(Value):
    head: Ref
    usage: Usage = Usage()
    estimated_tokens: int = 0
    calls: tuple[GatedCall, ...] = ()
    said: str | None = None
    """The text of a reply with no tool call, in a job that such a reply ends."""
    fault: ModelFault | None = None
    need: Need | None = None
    """Set if the call was not made, because it might have passed the budget."""
    compacted: bool = False
    """The call summarised the transcript, and the role has yet to take its turn."""


class WorkspaceLocation(Value):
    sandbox_spec: SandboxSpec
    workspace: Workspace
    tree: Tree


class TurnContext(Value):
    """What an activity in a session's workspace needs to know of the session."""

    key: str
    session: str
    location: WorkspaceLocation
    thread: Thread
    context: ContextPolicy
    mode: PermissionMode
    seconds_left: float
    updated: dict[str, Values] = {}
    """By call id, arguments that a hook has put in place of the model's."""
    confined: bool = False
    """In a chat: commands run in the sandbox."""


class RunTools(Value):
    turn_context: TurnContext
    calls: tuple[str, ...]


class ToolsResult(Value):
    head: Ref
    tree: Tree
    progressed: bool
    hook_result: HookResult = HookResult()


class RunHooks(Value):
    turn_context: TurnContext
    event: HookEvent
    details: Values


class ScreenCall(Value):
    turn_context: TurnContext
    call: str


class ScreenedCall(Value):
    hook_result: HookResult
    call: GatedCall


class AskUser(Value):
    turn_context: TurnContext
    call: GatedCall
    rules: tuple[str, ...]


class BriefSubAgent(Value):
    thread: Thread
    tree: Tree
    prompt: str


class CallMcpTool(Value):
    """An MCP call under a lease."""

    run: str
    location: WorkspaceLocation
    server: McpServer
    action: Action


class Installed(Value):
    """What came of installing the dependencies that a snapshot declares."""

    tree: Tree
    """The snapshot with its lock files brought up to date. A workspace that is opened on it has the dependencies."""
    report: str
    failed: bool = False


class DescribeWork(Value):
    sandbox_spec: SandboxSpec
    base: Base
    previous: Tree
    snapshot: Snapshot
    conflicts: tuple[str, ...] = ()
    with_tests: tuple[ProposedTest, ...] = ()
    """Reviewers' tests, which are put into the snapshot as they were written."""
    without_tests: tuple[ProposedTest, ...] = ()
    new_test: ProposedTest | None = None
    """A test to add, which must not replace a file."""


class Execute(Value):
    """A playbook's command, or an outside runner with its brief."""

    key: str
    location: WorkspaceLocation
    attempt: Attempt
    seconds: float
    runner: Runner | None = None
    thread: Thread | None = None


class Merge(Value):
    sandbox_spec: SandboxSpec
    start: Tree
    """The snapshot that `into` and each of `trees` were made from."""
    into: Tree
    trees: tuple[Tree, ...]
    label: str


class Merged(Value):
    tree: Tree
    conflicts: tuple[str, ...] = ()


class WatchHandoff(Value):
    sandbox_spec: SandboxSpec
    project: str
    policy: WatchPolicy
    step_output: StepOutput
    may_ask: bool
    """Whether an investigator would be called, if the layers were unsure."""


class UnsureFinding(Value):
    handoff: HandoffKind
    text: str
    thread: Thread
    """The investigator's brief."""


class HandoffFindings(Value):
    findings: dict[HandoffKind, tuple[Finding, ...]]
    doubt: UnsureFinding | None = None


class LearnSignature(Value):
    look: WatchHandoff
    proposal: ProposedSignature
    output: str
    good: tuple[str, ...]


class LearnedSignature(Value):
    candidate: str = ""
    """Empty if the proposal makes no sound signature."""


class Deliver(Value):
    sandbox_spec: SandboxSpec
    base: Base
    commits: tuple[Commit, ...]
    branch: str
    when: datetime
    onto: AdoptedBranch | None = None


class PerformEffect(Value):
    run: str
    """Names one prepared use of one lease. Whatever happens, a name is started at most once."""
    sandbox_spec: SandboxSpec
    base: Tree
    tree: Tree
    effect: Effect
    action: Action


class Notice(Value):
    key: str
    sandbox_spec: SandboxSpec
    notify: Notify
    status: str
    text: str
    only: tuple[str, ...] | None = None
    """On a retry, the channels that it still has to be sent to."""


class NoticeResult(Value):
    failed: tuple[str, ...] = ()


class RetrieveKnowledge(Value):
    project: str
    sandbox_spec: SandboxSpec
    base: Tree
    query: str
    tokens: int


class GateLessons(Value):
    sandbox_spec: SandboxSpec
    name: str
    work: Changeset
    lessons: tuple[ProposedLesson, ...]
    evidence: str


class GatedLessons(Value):
    admitted: tuple[Lesson, ...]
    refused: tuple[str, ...]


class ReviseKnowledge(Value):
    """One change to a project's knowledge."""

    project: str
    id: str
    change: Change


class KnowledgeVersion(Value):
    version: int


class MissionId(Value):
    mission: str


class ArchiveRequest(Value):
    mission: str
    """Or the workflow of its pull request."""
    unsent: Notice | None = None
    """The notification of its end, if that is still to be sent. The mission's credentials are kept until then."""


def location_of(request: Value) -> WorkspaceLocation | None:
    """The workspace that a request is about, if any."""
    found = getattr(getattr(request, "turn_context", request), "location", request)
    return found if isinstance(found, WorkspaceLocation) else None


def sandbox_spec_of(request: Value) -> SandboxSpec | None:
    found: object = location_of(request) or getattr(getattr(request, "mission", None), "spec", request)
    found = getattr(found, "sandbox_spec", found)
    return found if isinstance(found, SandboxSpec) else None


RECORD = ActivitySpec("record", Nothing, Nothing)
CAPTURE_BASE = ActivitySpec("capture_base", SandboxSpec, Base)
INHERIT_BASE = ActivitySpec("inherit_base", InheritBase, Base)
ADOPT_BRANCH = ActivitySpec("adopt_branch", AdoptBranch, AdoptedBranch)
MEASURE_BASELINE = ActivitySpec("measure_baseline", MeasureBaseline, Baseline)
FIND_TESTS = ActivitySpec("find_tests", FindTests, FoundTests)
RETRIEVE_KNOWLEDGE = ActivitySpec("retrieve_knowledge", RetrieveKnowledge, Allocation, is_quick=True)
BRIEF = ActivitySpec("brief", Brief, Thread)
REPORT_CHECKS = ActivitySpec("report_checks", Brief, Text)
CALL_MODEL = ActivitySpec("call_model", ModelRequest, ModelResult)
OPEN_WORKSPACE = ActivitySpec("open_workspace", WorkspaceLocation, Workspace)
RUN_TOOLS = ActivitySpec("run_tools", RunTools, ToolsResult, is_quick=True)
RUN_HOOKS = ActivitySpec("run_hooks", RunHooks, HookResult)
SCREEN_CALL = ActivitySpec("screen_call", ScreenCall, ScreenedCall)
ASK_USER = ActivitySpec("consult_user", AskUser, Response)
BRIEF_SUB_AGENT = ActivitySpec("brief_sub_agent", BriefSubAgent, Thread)
CALL_MCP_TOOL = ActivitySpec("call_mcp_tool", CallMcpTool, EffectResult)
INSTALL = ActivitySpec("install_dependencies", WorkspaceLocation, Installed)
FINAL_SNAPSHOT = ActivitySpec("settle_workspace", WorkspaceLocation, Snapshot)
CLOSE_WORKSPACE = ActivitySpec("close_workspace", WorkspaceLocation, Nothing)
EXECUTE = ActivitySpec("execute", Execute, RunResult)
MERGE = ActivitySpec("merge", Merge, Merged)
DESCRIBE_WORK = ActivitySpec("describe_work", DescribeWork, Changeset, is_quick=True)
INSPECT = ActivitySpec("inspect", Inspect, Inspection)
WATCH_HANDOFF = ActivitySpec("watch_handoff", WatchHandoff, HandoffFindings, is_quick=True)
LEARN_SIGNATURE = ActivitySpec("learn_signature", LearnSignature, LearnedSignature)
GATE_LESSONS = ActivitySpec("gate_lessons", GateLessons, GatedLessons)
REVISE_KNOWLEDGE = ActivitySpec("revise_knowledge", ReviseKnowledge, KnowledgeVersion)
PERFORM_EFFECT = ActivitySpec("perform_effect", PerformEffect, EffectResult)
NOTIFY = ActivitySpec("announce", Notice, NoticeResult)
DELIVER = ActivitySpec("deliver", Deliver, Delivery)
CLEAR_WORKSPACES = ActivitySpec("clear_site", SandboxSpec, Nothing)
ARCHIVE = ActivitySpec("archive", ArchiveRequest, Nothing)
