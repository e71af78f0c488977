"""A session's state, what it asks of its mission, and the rules that bound its loop."""

from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field

from argus.core.budget import Amount, Need, Slice
from argus.core.extensions import HookEvent
from argus.core.mission.attempts import Attempt, Thread
from argus.core.mission.events import Envelope, Outbox
from argus.core.mission.spec import ModelRoute, Policy
from argus.core.models import ModelFault, ModelSettings, Usage
from argus.core.session.conversation import Image
from argus.core.session.gated_call import GatedCall
from argus.core.session.proposals import (
    JOBS,
    Closing,
    Job,
    Reply,
    RequestAmendment,
    RequestCall,
    RequestEffect,
    Role,
    RunChecks,
    tool_name,
)
from argus.core.values import Tree, Value
from argus.core.workspace import SandboxSpec, Workspace

MOST_MISSTEPS = 5
"""The most replies in a row that are malformed or call no tool."""
MOST_OVERFLOWS = 4
MOST_RESTORES = 3
"""How often the workspace is restored for one batch of calls."""
WARN_AFTER_IDLE_TURNS = 3
END_AFTER_IDLE_TURNS = 7
MOST_ADVISORY_TURNS = 60
"""An Engineer is bounded by budget and progress. The other roles have this bound too."""
MOST_INQUIRY_TURNS = 150
MOST_STOPS_REFUSED = 8
"""How often Stop hooks may send one session back."""
_MOST_SUB_AGENT_TURNS = 40
_TURNS_TO_WRAP_UP = 5


class TaskAssignment(NamedTuple):
    """Where an Engineer works, and on what."""

    attempt: Attempt
    workspace: Workspace
    allowance: Amount | None


class Session(Value):
    """A session's whole state: the workflow's input, and what it carries across continue-as-new."""

    format: Literal[1] = 1
    id: str
    mission: str
    job: Job
    sandbox_spec: SandboxSpec
    policy: Policy
    route: ModelRoute
    thread: Thread
    workspace: Workspace
    tree: Tree
    """The latest snapshot, and what a lost workspace is restored to."""
    most_turns: int | None = None
    attended: bool = False
    """It is a chat's: it has no mission, a person is there to ask, and its workspace is their checkout."""
    hooked: tuple[HookEvent, ...] = ()
    source: str = ""
    """Why it starts. Cleared once the SessionStart hooks have run."""
    prompt: str = ""
    """The user's prompt. Cleared once the hooks have seen it."""
    prompt_images: tuple[Image, ...] = ()
    confined: bool = False
    """A chat's commands all run in the sandbox."""
    stops_refused: int = 0
    opened: bool = False
    restored: bool = False
    """The workspace was restored, and the model has yet to be told."""
    usage: Usage = Usage()
    room: Slice = Slice()
    allowance: Amount | None = None
    """What is left of a limit of the session's own, within its mission's budget."""
    exhausted: bool = False
    unsettled: Amount = Amount()
    """Spent since the mission was last told."""
    unreported_seconds: float = 0
    outbox: Outbox = Outbox()
    parent_delivers: bool = False
    """Its last events go back in its result, which saves an activity."""
    calls: int = 0
    """How many model and tool activities it has called. With the id, this makes each one's key."""
    turns: int = 0
    asks: int = 0
    model_index: int = 0
    failures: int = 0
    missteps: int = 0
    overflows: int = 0
    window_cap: int | None = None
    """Set, and then lowered, each time that the provider says a request is too long."""
    window_tokens: int | None = None
    """The window that the server has named, where that is smaller than the configured one."""
    truncations: int = 0
    """How often the output limit has been raised."""
    refused: bool = False
    """The last reply was a refusal."""
    rate_limited: dict[int, float] = {}
    """By its place in the route, when each model that was left over a long `Retry-After` may be called again."""
    returns: int = 0
    """How often it has gone back to such a model since the last good reply."""
    idle_turns: int = 0
    last_run_on: dict[str, Tree] = {}
    """The snapshot at the last `run_checks` and the last `install`. Either is no progress on the same one again."""
    paused: bool = False
    guidance: tuple[str, ...] = ()
    """From the operator, and not yet passed to the model."""
    open_turn: "OpenTurn | None" = None
    """Set when the session takes over from a run of an older version."""

    @property
    def role(self) -> Role:
        return JOBS[self.job][0]

    @property
    def model(self) -> ModelSettings:
        model = self.route[self.model_index]
        return model.but(window_tokens=self.window_tokens) if self.window_tokens else model

    @property
    def has_fallback(self) -> bool:
        return self.model_index + 1 < len(self.route)

    def using(self, model_index: int) -> "Session":
        """Switch to a model of the route, and forget what was learned about the previous one."""
        fresh = self.but(failures=0, overflows=0, missteps=0, truncations=0, refused=False)
        return fresh.but(model_index=model_index, window_cap=None, window_tokens=None)

    def routed(self, route: ModelRoute) -> "Session":
        return self.using(0).but(route=route, rate_limited={}, returns=0)

    @property
    def how_to_finish(self) -> str:
        closing = JOBS[self.job][1]
        return "answer with no tool call" if closing is Reply else f"call {tool_name(closing)}"

    def delegating(self, thread: Thread) -> "Session":
        """The state for a sub-agent, which gets half of what there is to spend."""
        most = self.spendable.amount
        share = most.but(tokens=most.tokens // 2, cost_usd=most.cost_usd / 2)
        return self.but(
            job="assist", thread=thread, allowance=share, most_turns=_MOST_SUB_AGENT_TURNS, turns=0, idle_turns=0
        )

    def back_in(self, outer: "Session", began: "Session") -> "Session":
        """The parent's state again after a sub-agent, less what the sub-agent spent."""
        assert began.allowance
        assert self.allowance
        per_agent = ("job", "thread", "most_turns", "turns", "idle_turns", "missteps", "exhausted")
        allowance = outer.allowance and outer.allowance - (began.allowance - self.allowance)
        return self.but(**{name: getattr(outer, name) for name in per_agent}, allowance=allowance)

    def result(self, proposal: Closing | None, reason: str) -> "SessionResult":
        kept = ("thread", "workspace", "tree", "allowance", "unsettled", "usage", "turns")
        return SessionResult(proposal=proposal, reason=reason, **{name: getattr(self, name) for name in kept})

    @property
    def spendable(self) -> Slice:
        if self.allowance is None:
            return self.room
        least = {name: min(amount, getattr(self.allowance, name)) for name, amount in self.room.amount}
        binds = self.allowance.tokens == least["tokens"] or self.allowance.cost_usd == least["cost_usd"]
        return Slice(amount=Amount.model_validate(least), last=self.room.last or binds)

    def spending(self, amount: Amount) -> "Session":
        return self.but(
            room=self.room.but(amount=self.room.amount - amount),
            allowance=self.allowance and self.allowance - amount,
            unsettled=self.unsettled + amount,
            unreported_seconds=self.unreported_seconds + amount.seconds,
        )

    @property
    def stall(self) -> str | None:
        """Why the session must end without a proposal, if it must."""
        role = "sub-agent" if self.job == "assist" else "agent" if self.attended else self.role.capitalize()
        if self.exhausted:
            whose = "task" if self.job == "work" else role
            return f"The {whose}'s own {'budget' if self.allowance and self.allowance.seconds else 'time'} ran out."
        if self.missteps >= MOST_MISSTEPS:
            may_lack_a_parser = self.model.provider == "openai-chat" and self.model.tool_calls != "text"
            hint = (
                " If its server leaves calls in the text, turn on the server's tool parser or set `tool_calls: text`."
            )
            return (
                f"The {role} gave {self.missteps} replies in a row with no usable tool call.{hint * may_lack_a_parser}"
            )
        if self.idle_turns >= END_AFTER_IDLE_TURNS:
            return f"The {role} made no progress: {self.idle_turns} turns in a row repeated earlier calls."
        if self.most_turns and self.turns >= self.most_turns:
            return f"The {role} did not finish in {self.turns} turns, which is the limit."
        return None

    @property
    def warning(self) -> str | None:
        """What to tell a model that is heading for a stall."""
        if self.idle_turns == WARN_AFTER_IDLE_TURNS:
            return (
                f"Your last {self.idle_turns} turns repeated earlier calls on the same files, and learned nothing new. "
                f"Change your approach, or {self.how_to_finish} and say what blocks you. "
                "More repetition will end this session."
            )
        if self.most_turns and self.most_turns - self.turns == _TURNS_TO_WRAP_UP:
            finish = f"{self.how_to_finish}, and say what you know"
            return f"You have {_TURNS_TO_WRAP_UP} turns left. Before they are gone, {finish}."
        return None


class SessionResult(Value):
    proposal: Annotated[Closing, Field(discriminator="tool")] | None
    reason: str = ""
    """Why there is no proposal."""
    broken: bool = False
    """The cause lies with the machine or with Argus, so another attempt would fare no better."""
    thread: Thread
    workspace: Workspace
    tree: Tree
    notes: tuple[str, ...] = ()
    allowance: Amount | None = None
    unsettled: Amount
    usage: Usage = Usage()
    turns: int = 0
    unsent: tuple[Envelope, ...] = ()


class MoreBudget(Value):
    tool: Literal["budget"] = "budget"
    need: Need


class WorkingModel(Value):
    tool: Literal["provider"] = "provider"
    fault: ModelFault
    sleep_seconds: float | None = None
    """Set if the model will work again after this long."""


class Permission(Value):
    tool: Literal["permission"] = "permission"
    call: str


class Attention(Value):
    """Something on the machine needs a person, such as a full disk."""

    tool: Literal["attention"] = "attention"
    problem: str


Request: TypeAlias = (
    MoreBudget | WorkingModel | Permission | Attention | RequestEffect | RequestAmendment | RequestCall | RunChecks
)


class Ask(Value):
    """From a session to its mission, by signal. The session gives up its slice, and the response brings a new one."""

    session: str
    number: int
    spent: Amount
    tree: Tree
    workspace: Workspace
    request: Annotated[Request, Field(discriminator="tool")]


class Response(Value):
    """From the mission, to the ask of the same number."""

    number: int = 0
    granted: bool = True
    news: bool = True
    """False if it only repeats an earlier answer, which is no progress."""
    always: bool = False
    confined: bool = False
    text: str = ""
    advice: str = ""
    """What an Engineer should do about it. A playbook's task has no use for this."""
    images: tuple[Image, ...] = ()
    room: Slice = Slice()
    route: ModelRoute = ()


class Exchange(Value):
    request: Annotated[Request, Field(discriminator="tool")]
    response: Response


class OpenTurn(Value):
    """How far an earlier run had come with the turn that the session begins with."""

    called: bool = False
    """The model may have been called, and its reply is then in the store."""
    calls: tuple[GatedCall, ...] = ()
    """The calls in the model's reply that have no result yet."""
    said: str | None = None
    exchanges: tuple[Exchange, ...] = ()
    """What the mission has answered already, for those calls."""
    sub_agents: tuple["SubAgent", ...] = ()
    """The sub-agents that these calls have started, in order."""


class SubAgent(Value):
    thread: Thread
    next_key: int
    turn: OpenTurn


class Directive(Value):
    """The operator's instructions to a session, relayed by the mission."""

    paused: bool | None = None
    guidance: str | None = None
    route: ModelRoute | None = None
    stop: bool = False
