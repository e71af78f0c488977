"""What the client returns, and `--json` prints. These shapes are public: they may gain fields, and lose none."""

from datetime import UTC, datetime
from typing import Self

from argus.client.views.explanations import Option, declared_effect, explain
from argus.core.authority.effects import Effect
from argus.core.authority.leases import Lease
from argus.core.authority.waits import Wait
from argus.core.mission.events import Envelope
from argus.core.mission.evidence import ChangedTests, Evidence
from argus.core.mission.narration import narrate, patch_line
from argus.core.mission.replay import steps_of
from argus.core.mission.state import Mission
from argus.core.models import Usage
from argus.core.plan.graph import Plan
from argus.core.plan.mermaid import mermaid
from argus.core.pull_request.narration import standing
from argus.core.text import printable
from argus.core.units import format_seconds
from argus.core.values import Value
from argus.core.watch.findings import Note
from argus.store.chats import Chat
from argus.store.journal import MissionEntry


class UsageView(Value):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cost_usd: float | None
    """None if the price of any call is unknown."""

    @classmethod
    def of(cls, usage: Usage) -> Self:
        cost = None if usage.unpriced_calls else round(usage.cost_usd, 6)
        return cls(**usage.model_dump(include={"input_tokens", "output_tokens", "cache_read_tokens"}), cost_usd=cost)


class ResultView(Value):
    outcome: str
    summary: str

    @classmethod
    def of(cls, evidence: Evidence | None) -> Self | None:
        return cls(outcome=evidence.outcome, summary=evidence.summary) if evidence else None


class CheckView(Value):
    name: str
    base: ResultView | None
    now: ResultView | None

    @classmethod
    def each(cls, mission: Mission, evidence: tuple[Evidence, ...]) -> tuple[Self, ...]:
        base, now = ({each.check: each for each in some} for some in (mission.baseline.evidence, evidence))
        names = (check.name for check in mission.contract.all_checks)
        return tuple(
            cls(name=name, base=ResultView.of(base.get(name)), now=ResultView.of(now.get(name))) for name in names
        )


class ChangedTestView(Value):
    path: str
    test: str
    """Empty where the file changed as a whole, as a fixture or a runner's settings do."""
    change: str
    """changed, renamed or removed."""

    @classmethod
    def each(cls, changed: ChangedTests) -> tuple[Self, ...]:
        return tuple(cls(path=each.path, test=each.test, change=each.change) for each in changed.first)

    def __str__(self) -> str:
        return f"{self.path}{f'::{self.test}' if self.test else ''} ({self.change})"


class DraftView(Value):
    tree: str
    reason: str
    """Why it is no result."""


class EffectView(Value):
    name: str
    description: str
    declared: tuple[str, ...]
    """The command as the contract has it, before its placeholders are filled."""
    variables: tuple[str, ...]
    """The names of the environment variables that it is given."""

    @classmethod
    def of(cls, effect: Effect) -> Self:
        return cls(name=effect.name, description=effect.description, declared=effect.run, variables=tuple(effect.env))


class WaitView(Value):
    id: str
    mission: str
    kind: str
    question: str
    commands: tuple[str, ...]
    """What to type to answer it."""
    repo: str
    intent: str
    why: str
    options: tuple[Option, ...]
    """Each answer, with what it leads to."""
    if_unanswered: str
    opened_at: datetime
    expires_at: datetime | None
    choices: tuple[str, ...] | None = None
    """For a playbook's question: the answers that it takes. If it is empty, any text will do."""
    action: tuple[str, ...] | None = None
    """For an effect: the exact argument list."""
    effect: EffectView | None = None
    paths: tuple[str, ...] = ()
    """The files that an amendment would release."""
    tree: str | None = None
    """The snapshot that an effect would run on, or that an amendment would let through. The rest is about that."""
    change: str | None = None
    checks: tuple[CheckView, ...] = ()
    findings: tuple[str, ...] = ()
    changed_tests: tuple[ChangedTestView, ...] = ()
    opinion: str | None = None

    @classmethod
    def of(cls, mission: Mission, wait: Wait) -> Self:
        view = cls(
            **wait.model_dump(exclude={"hint", "approval_evidence"}),
            **explain(mission, wait)._asdict(),
            commands=wait.commands,
            repo=mission.spec.sandbox_spec.repo,
            intent=mission.contract.intent,
        )
        if not (approval_evidence := wait.approval_evidence):
            return view
        effect = declared_effect(mission, wait)
        return view.but(
            effect=EffectView.of(effect) if effect else None,
            action=approval_evidence.action.argv if approval_evidence.action else None,
            changed_tests=ChangedTestView.each(approval_evidence.changed_tests),
            tree=approval_evidence.tree,
            change=patch_line(approval_evidence.patch),
            checks=CheckView.each(mission, approval_evidence.evidence),
            findings=tuple(finding.message for finding in approval_evidence.findings),
            opinion=approval_evidence.opinion
            and f"{approval_evidence.opinion.verdict}: {approval_evidence.opinion.reason}",
        )


class LeaseView(Value):
    id: str
    mission: str
    effect: str
    action: tuple[str, ...]
    state: str
    uses_left: int
    expires_at: datetime | None
    outcomes: tuple[str, ...]

    @classmethod
    def of(cls, mission: Mission, lease: Lease) -> Self:
        state = lease.state(datetime.now(UTC))
        return cls(
            id=lease.id,
            mission=mission.id,
            effect=lease.action.effect,
            action=lease.action.argv,
            state="expired" if mission.is_over and state == "ready" else state,
            uses_left=lease.uses_left,
            expires_at=lease.expires_at,
            outcomes=tuple(result.outcome for result in lease.results),
        )


class RouteView(Value):
    task: str
    approach: str
    reason: str
    retry_if: str


class FindingView(Value):
    step: str
    handoff: str
    """contract, plan, submission, output or review; or inspection, for what the verifiers found."""
    layer: str
    category: str
    severity: str
    message: str
    superseded: bool
    """The step has handed over something else since."""
    explanation: str | None
    """The investigator's, if it was asked."""

    @classmethod
    def of(cls, note: Note) -> Self:
        place = {"step": note.step, "handoff": note.occasion, "superseded": note.superseded}
        return cls.model_validate({**dict(note.finding), **place, "explanation": note.explanation or None})


class CulpritView(Value):
    step: str
    reason: str
    chain: tuple[str, ...]
    """The steps from the culprit to the one that failed."""


class ReplayView(Value):
    mission: str
    step: str


class PullRequestView(Value):
    url: str
    number: int
    state: str
    """open, merged or closed."""


class LimitsView(Value):
    tokens: int
    cost_usd: float
    seconds: float


class ModelTroubleView(Value):
    """A model call that has failed and is to be tried again, or that has gone unanswered for long."""

    role: str
    cause: str | None
    """Why the last try failed. None if none has."""
    failures: int
    next_try_at: datetime | None
    unanswered_since: datetime | None
    """When the call that is under way was sent."""
    stall_seconds: float
    """How long a reply may make no progress before it is given up."""

    def __str__(self) -> str:
        model = f"The {self.role.capitalize()}'s model"
        failed = "failed" if self.failures == 1 else f"has failed {self.failures} times in a row"
        said = [f"{model} {failed}. {self.cause}"] * bool(self.cause)
        if self.next_try_at:
            said.append(f"The next try is at {self.next_try_at.astimezone():%H:%M:%S}.")
        elif self.unanswered_since:
            sent = f"{self.unanswered_since.astimezone():%H:%M:%S}"
            said.append(f"{'It' if self.cause else model} has not finished its reply to the call of {sent}.")
            said.append(f"A reply that makes no progress for {format_seconds(self.stall_seconds)} is tried again.")
        else:
            said.append("It is being tried again.")
        return " ".join(said)


class MissionView(Value):
    id: str
    status: str
    paused: bool
    """It is true of a `waiting` mission too, which an answer then does not set going."""
    on_hold: bool = False
    """It counts as running, but Argus is down."""
    model_trouble: ModelTroubleView | None = None
    discarded: bool = False
    intent: str
    objective: str
    reason: str | None
    """Why it ended as it did."""
    refused: bool
    """It could not start, and nothing was spent."""
    repo: str
    stage: str
    task: str | None
    activity: str
    branch: str | None
    commit: str | None
    tree: str | None
    holds_uncommitted_work: bool
    """Its branch begins with work that was in the working tree. `git merge` aborts for as long as that still is."""
    summary: str
    """With `assumptions` and `answer`, the Engineer's own words."""
    assumptions: tuple[str, ...]
    left_undone: tuple[str, ...]
    answer: str | None
    changed_tests: tuple[ChangedTestView, ...]
    """The first 200."""
    draft: DraftView | None
    checks: tuple[CheckView, ...]
    accepted_tasks: tuple[str, ...]
    rejected_routes: tuple[RouteView, ...]
    findings: tuple[FindingView, ...]
    """The latest 60."""
    culprit: CulpritView | None
    replay_of: ReplayView | None
    follows: str | None
    """The mission that it follows up."""
    round_of: str | None
    """The mission whose branch it builds on, to answer review, mend CI or merge the base."""
    issue: str | None
    pull_request: PullRequestView | None
    pull_request_note: str | None
    """What Argus is doing about the request, or why it has stopped."""
    awaits_request: bool
    """It has ended, and its pull request is yet to be opened."""
    rounds: tuple[str, ...]
    """The missions that worked on its pull request."""
    steps: tuple[str, ...]
    """The stages and tasks that it can be replayed from."""
    waits: tuple[WaitView, ...]
    sleeps_until: datetime | None
    """When a usage limit resets. It counts as running meanwhile, and needs no answer."""
    leases: tuple[LeaseView, ...]
    usage: UsageView
    usage_by_role: dict[str, UsageView]
    seconds: float
    limits: LimitsView
    started_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, entry: MissionEntry) -> Self:
        """From its record alone. `current.Viewer` adds what holds just now."""
        mission, tally = entry
        state = mission.pull_request
        blame, replay, account, draft = mission.culprit, mission.spec.replay, mission.account, mission.draft
        delivery = (
            mission.delivery.model_dump(exclude={"notes"})
            if mission.delivery
            else dict.fromkeys(("branch", "commit", "tree"))
        )
        delivery["commit"] = delivery["commit"] or None  # in a fleet, until a client has made the branch
        return cls(
            id=mission.id,
            status=mission.status,
            paused=mission.paused and not mission.ending,
            holds_uncommitted_work=bool(mission.delivery and mission.captured.dirty),
            intent=mission.contract.intent,
            objective=mission.contract.objective,
            reason=mission.ending and mission.ending.reason,
            refused=bool(mission.ending and mission.ending.refused),
            repo=mission.spec.sandbox_spec.repo,
            stage=mission.stage,
            task=", ".join(attempt.task.id for attempt in mission.open_attempts) or None,
            activity=mission.sleep.question if mission.sleep else tally.action,
            **delivery,
            summary=account.summary,
            assumptions=account.assumptions,
            left_undone=account.left_undone,
            answer=account.answer or None,
            changed_tests=ChangedTestView.each(account.changed_tests),
            draft=draft and DraftView(tree=draft.work.tree, reason=draft.reason),
            follows=mission.spec.predecessor and mission.spec.predecessor.mission,
            round_of=mission.spec.round and mission.spec.round.mission,
            issue=mission.spec.issue and mission.spec.issue.url,
            pull_request=PullRequestView(**dict(state.request)) if state and state.request else None,
            pull_request_note=state and standing(state),
            awaits_request=mission.awaits_request,
            rounds=state.rounds if state else (),
            checks=CheckView.each(mission, mission.latest_evidence),
            accepted_tasks=tuple(each.task.id for each in mission.accepted),
            rejected_routes=tuple(
                RouteView(task=each.task.id, approach=each.approach, reason=each.reason, retry_if=each.retry_if)
                for each in mission.rejected_routes
            ),
            findings=tuple(map(FindingView.of, mission.notes)),
            culprit=blame and CulpritView(step=blame.culprit, reason=blame.reason, chain=blame.chain),
            replay_of=replay and ReplayView(**dict(replay)),
            steps=tuple(steps_of(mission)),
            waits=tuple(WaitView.of(mission, wait) for wait in mission.questions),
            sleeps_until=mission.sleep and mission.sleep.resumes_at,
            leases=tuple(LeaseView.of(mission, lease) for lease in mission.leases.values()),
            usage=UsageView.of(tally.usage),
            usage_by_role={role: UsageView.of(usage) for role, usage in tally.by_role.items()},
            seconds=round(max(tally.seconds, mission.budget.spent.seconds), 1),
            limits=LimitsView(**mission.budget.limits.model_dump()),
            started_at=mission.started_at,
            ended_at=mission.ended_at,
        )


class TaskPair(Value):
    """What came of a task in each mission, in a few words. None where it has no such task."""

    id: str
    a: str | None
    b: str | None


class CheckPair(Value):
    name: str
    a: ResultView | None
    b: ResultView | None


class ComparisonView(Value):
    """Outcome, findings and spend are in each mission's own view."""

    a: MissionView
    b: MissionView
    tasks: tuple[TaskPair, ...]
    checks: tuple[CheckPair, ...]
    patch: str | None = None
    """From `a` to `b`, each at its result, or else its draft, its last accepted task or its base."""
    no_patch: str | None = None
    """Why there is none."""


class ChatView(Value):
    id: str
    title: str
    folder: str
    agent: str
    usage: UsageView
    updated_at: datetime

    @classmethod
    def of(cls, chat: Chat) -> Self:
        same = chat.model_dump(include={"id", "title", "folder", "agent", "updated_at"})
        return cls(**same, usage=UsageView.of(chat.usage))


class PlaybookView(Value):
    tasks: tuple[str, ...]
    """Their ids, each after all that lead to it."""
    mermaid: str

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls(tasks=tuple(task.id for task in plan.tasks), mermaid=mermaid(plan))


class LogLine(Value):
    at: datetime
    kind: str
    """The event's name, such as `verdict.reached`."""
    text: str

    @classmethod
    def of(cls, envelope: Envelope) -> list[Self]:
        return [cls(at=envelope.at, kind=envelope.event.kind, text=printable(text)) for text in narrate(envelope.event)]
