"""The activities, by name and type: all that workflows know of the world outside them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

from argus.core.briefs import Brief
from argus.core.budget import Need, Slice
from argus.core.calls import Call
from argus.core.charter import ContextPolicy, Notify
from argus.core.contract import Contract
from argus.core.effects import Action, Effect, EffectResult
from argus.core.evidence import Baseline, Finding, Inspection, Trial
from argus.core.hooks import Heard
from argus.core.kit import HookEvent, McpServer
from argus.core.knowledge import Allocation, Change, Lesson, ProposedLesson
from argus.core.models import ModelFault, ModelSettings, Provider, Usage
from argus.core.outputs import Values
from argus.core.permissions import PermissionMode
from argus.core.proposals import Job
from argus.core.runners import Runner
from argus.core.session import Response
from argus.core.values import Ref, Tree, Value
from argus.core.watch import HandoffKind, WatchPolicy
from argus.core.watch_handoffs import Handover
from argus.core.watch_signatures import Proposal as ProposedSignature
from argus.core.work import Attempt, Product, Thread, Work
from argus.core.workspace import Base, Commit, Delivery, Site, Snapshot, Workspace

In = TypeVar("In", bound=Value)
Out = TypeVar("Out", bound=Value)

Trouble = Literal["input", "lost", "disk_full", "internal"]
"""The type of a step's failure, which tells the workflow who must act."""


class Nothing(Value):
    pass


class Done(Value, Generic[Out]):
    result: Out
    seconds: float
    """By a monotonic clock, in the try that succeeded: a crash or a sleeping laptop adds nothing."""
    journaled: bool = True
    """Whether the events that rode along reached the journal. If not, they are sent again."""


@dataclass(frozen=True)
class Step(Generic[In, Out]):
    name: str
    takes: type[In]
    gives: type[Out]

    @property
    def done(self) -> type[Done[Out]]:
        return Done[self.gives]  # type: ignore[name-defined]


class Inherit(Value):
    site: Site
    mission: str
    """The one that is replayed or followed up."""
    base: Base
    trees: tuple[Tree, ...]


class Measure(Value):
    site: Site
    contract: Contract
    base: Tree
    provider: Provider
    """The first to be called. Its SDK takes seconds to import, which can pass while the checks run."""


class Inspect(Value):
    site: Site
    contract: Contract
    trial: Trial
    name: str
    """Unique in the mission."""


class FindTests(Value):
    site: Site
    contract: Contract
    baseline: Baseline
    names: tuple[str, ...]


class FoundTests(Value):
    unknown: tuple[str, ...]
    failing: tuple[str, ...]
    """At the base. The rest of the names pass there."""


class Text(Value):
    text: str


class Think(Value):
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


class Thought(Value):
    head: Ref
    usage: Usage = Usage()
    estimated_tokens: int = 0
    calls: tuple[Call, ...] = ()
    said: str | None = None
    """A reply with no tool call, in a job that ends so."""
    fault: ModelFault | None = None
    need: Need | None = None
    """Set if the call was not made, because it might have passed the budget."""
    compacted: bool = False
    """The call summarised the transcript, and the role has yet to take its turn."""


class Place(Value):
    site: Site
    workspace: Workspace
    tree: Tree


class Scene(Value):
    """Where a session stands, for a step in its workspace."""

    key: str
    session: str
    place: Place
    thread: Thread
    context: ContextPolicy
    mode: PermissionMode
    seconds_left: float
    updated: dict[str, Values] = {}
    """By call id, arguments that a hook has put in place of the model's."""


class Act(Value):
    scene: Scene
    calls: tuple[str, ...]


class Acted(Value):
    head: Ref
    tree: Tree
    progressed: bool
    heard: Heard = Heard()


class Occasion(Value):
    scene: Scene
    event: HookEvent
    details: Values


class Screen(Value):
    scene: Scene
    call: str


class Screened(Value):
    heard: Heard
    call: Call


class Consult(Value):
    scene: Scene
    call: Call
    rules: tuple[str, ...]


class Fork(Value):
    thread: Thread
    tree: Tree
    prompt: str


class CallOut(Value):
    """An MCP call under a lease."""

    run: str
    place: Place
    server: McpServer
    action: Action


class Installed(Value):
    """What came of installing the dependencies that a snapshot declares."""

    tree: Tree
    """The snapshot with its lock files brought up to date. A workspace that is opened on it has the dependencies."""
    report: str
    failed: bool = False


class Describe(Value):
    site: Site
    base: Base
    previous: Tree
    snapshot: Snapshot
    conflicts: tuple[str, ...] = ()


class Execute(Value):
    """A playbook's command, or an outside runner with its brief."""

    key: str
    place: Place
    attempt: Attempt
    seconds: float
    runner: Runner | None = None
    thread: Thread | None = None


class Merge(Value):
    site: Site
    start: Tree
    """What all of the others were made from."""
    into: Tree
    trees: tuple[Tree, ...]
    label: str


class Merged(Value):
    tree: Tree
    conflicts: tuple[str, ...] = ()


class Look(Value):
    site: Site
    project: str
    policy: WatchPolicy
    handover: Handover
    may_ask: bool
    """Whether an investigator would be called, if the layers were unsure."""


class Doubt(Value):
    handoff: HandoffKind
    text: str
    thread: Thread
    """The investigator's brief."""


class Seen(Value):
    findings: dict[HandoffKind, tuple[Finding, ...]]
    doubt: Doubt | None = None


class Learn(Value):
    look: Look
    proposal: ProposedSignature
    output: str
    good: tuple[str, ...]


class Learned(Value):
    candidate: str = ""
    """Empty if the proposal makes no sound signature."""


class Deliver(Value):
    site: Site
    base: Base
    commits: tuple[Commit, ...]
    branch: str
    when: datetime


class Perform(Value):
    run: str
    """Names one prepared use of one lease. Whatever happens, a name is started at most once."""
    site: Site
    base: Tree
    tree: Tree
    effect: Effect
    action: Action


class Announce(Value):
    key: str
    site: Site
    notify: Notify
    status: str
    text: str
    only: tuple[str, ...] | None = None
    """The channels that have yet to take it, on a later try."""


class Announced(Value):
    failed: tuple[str, ...] = ()


class Retrieve(Value):
    project: str
    site: Site
    base: Tree
    query: str
    tokens: int


class Gate(Value):
    site: Site
    name: str
    work: Work
    lessons: tuple[ProposedLesson, ...]
    evidence: str


class Gated(Value):
    admitted: tuple[Lesson, ...]
    refused: tuple[str, ...]


class Revise(Value):
    """One change to a project's knowledge."""

    project: str
    id: str
    change: Change


class Revised(Value):
    version: int


class MissionId(Value):
    mission: str


class Archiving(Value):
    mission: str
    unsent: Announce | None = None
    """The notice of its end, if a channel has yet to take that. The mission's credentials are kept for it."""


def place_of(request: Value) -> Place | None:
    """The workspace that a request is about, if any."""
    found = getattr(getattr(request, "scene", request), "place", request)
    return found if isinstance(found, Place) else None


def site_of(request: Value) -> Site | None:
    found: object = place_of(request) or getattr(getattr(request, "mission", None), "charter", request)
    found = getattr(found, "site", found)
    return found if isinstance(found, Site) else None


RECORD = Step("record", Nothing, Nothing)
CAPTURE = Step("capture_base", Site, Base)
INHERIT = Step("inherit_base", Inherit, Base)
MEASURE = Step("measure_baseline", Measure, Baseline)
FIND_TESTS = Step("find_tests", FindTests, FoundTests)
RETRIEVE = Step("retrieve_knowledge", Retrieve, Allocation)
BRIEF = Step("brief", Brief, Thread)
REPORT_CHECKS = Step("report_checks", Brief, Text)
THINK = Step("call_model", Think, Thought)
OPEN = Step("open_workspace", Place, Workspace)
ACT = Step("run_tools", Act, Acted)
HOOK = Step("run_hooks", Occasion, Heard)
SCREEN = Step("screen_call", Screen, Screened)
CONSULT = Step("consult_user", Consult, Response)
FORK = Step("brief_sub_agent", Fork, Thread)
CALL_OUT = Step("call_mcp_tool", CallOut, EffectResult)
INSTALL = Step("install_dependencies", Place, Installed)
SETTLE = Step("settle_workspace", Place, Snapshot)
CLOSE = Step("close_workspace", Place, Nothing)
EXECUTE = Step("execute", Execute, Product)
MERGE = Step("merge", Merge, Merged)
DESCRIBE = Step("describe_work", Describe, Work)
INSPECT = Step("inspect", Inspect, Inspection)
LOOK = Step("watch_handoff", Look, Seen)
LEARN = Step("learn_signature", Learn, Learned)
GATE = Step("gate_lessons", Gate, Gated)
REVISE = Step("revise_knowledge", Revise, Revised)
PERFORM = Step("perform_effect", Perform, EffectResult)
ANNOUNCE = Step("announce", Announce, Announced)
DELIVER = Step("deliver", Deliver, Delivery)
CLEAR = Step("clear_site", Site, Nothing)
ARCHIVE = Step("archive", Archiving, Nothing)
