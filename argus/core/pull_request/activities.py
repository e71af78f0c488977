"""The activities that reach a forge."""

from argus.core.activities import ActivitySpec, MissionId, Nothing
from argus.core.mission.state import Mission
from argus.core.pull_request.destination import Destination, IssueLink
from argus.core.pull_request.forge import Job, PullRequest
from argus.core.pull_request.state import Observation, Reply, RoundOutcome
from argus.core.values import Value
from argus.core.workspace import SandboxSpec


class OnForge(Value):
    sandbox_spec: SandboxSpec
    destination: Destination


class Push(OnForge):
    branch: str
    commit: str
    base: str | None
    """The user's commit that the mission began from."""
    is_first: bool
    """A later push does not bring back a branch that was deleted."""


class Concerns(Value):
    concerns: tuple[str, ...]


class PushResult(Value):
    overtaken: bool = False
    """Someone else pushed first, and so nothing was."""


class OpenRequest(OnForge):
    mission: Mission


class Observe(OnForge):
    branch: str
    number: int
    handled: tuple[str, ...]
    known: str
    """The digest of the last observation."""


class Change(Value):
    digest: str
    observation: Observation | None = None


class PrepareRound(OnForge):
    branch: str
    base_branch: str
    merge: bool = False
    jobs: tuple[Job, ...] = ()


class PreparedRound(Value):
    head: str
    base: str
    is_behind: bool = False
    conflicts: tuple[str, ...] | None = None
    """None if the merge is clean."""
    by_others: tuple[str, ...] = ()
    logs: dict[str, str] = {}


class FoundRound(Value):
    started: bool
    outcome: RoundOutcome | None = None


class PostReply(OnForge):
    number: int
    reply: Reply


class ListIssues(OnForge):
    label: str


class ListedIssues(Value):
    titles: dict[int, str]
    base_tip: str


class ReadIssue(OnForge):
    number: int
    label: str


class IssueText(Value):
    link: IssueLink
    intent: str
    objection: str = ""
    """Why it may not be worked on."""


REGISTER = ActivitySpec("register_pull_request", MissionId, Nothing)
INSPECT_PUSH = ActivitySpec("inspect_push", Push, Concerns)
PUSH = ActivitySpec("push", Push, PushResult)
OPEN_REQUEST = ActivitySpec("open_pull_request", OpenRequest, PullRequest)
OBSERVE = ActivitySpec("observe_pull_request", Observe, Change, is_work=False)
PREPARE_ROUND = ActivitySpec("prepare_round", PrepareRound, PreparedRound)
FIND_ROUND = ActivitySpec("find_round", MissionId, FoundRound, is_work=False)
POST_REPLY = ActivitySpec("post_reply", PostReply, Nothing)
LIST_ISSUES = ActivitySpec("list_issues", ListIssues, ListedIssues)
READ_ISSUE = ActivitySpec("read_issue", ReadIssue, IssueText)
