"""What `Campaigns` returns, and `--json` prints. These shapes are public: they may gain fields, and lose none."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, Self

from argus.client.views import LimitsView
from argus.core.budget import Amount
from argus.core.campaign.backlog import Backlog, Item
from argus.core.campaign.budget import Cap
from argus.core.campaign.state import Assignment, Campaign, CampaignSchedule, Fate, Wave
from argus.core.mission.narration import evidence_line
from argus.core.text import headline
from argus.core.values import Value


def _amount(amount: Amount) -> LimitsView:
    return LimitsView(tokens=amount.tokens, cost_usd=round(amount.cost_usd, 6), seconds=round(amount.seconds, 1))


class ItemView(Value):
    id: str
    text: str
    state: str
    """`queued`, `blocked` (its needs are not done), `working`, `done`, `partial`, `failed` or `dropped`."""
    priority: int
    needs: tuple[str, ...]
    blocked_by: tuple[str, ...]
    verify: tuple[str, ...]
    source: str
    mission: str | None
    note: str

    @classmethod
    def of(cls, item: Item, backlog: Backlog) -> Self:
        unmet = backlog.unmet(item) if item.state == "queued" else ()
        fields = item.model_dump(exclude={"state", "returns"})
        return cls(**fields, state="blocked" if unmet else item.state, blocked_by=unmet)


class WaveMissionView(Value):
    id: str
    item: str
    status: str
    fate: Fate | None
    """None until its work is on the branch or given up."""
    note: str
    spent: LimitsView
    """While it runs, as of its last change of status."""
    is_followed: bool
    """Its pull request is open, or about to be."""
    rescued: bool
    """It landed after the Reviewer had turned down work of its that passed the checks."""

    @classmethod
    def of(cls, each: Assignment) -> Self:
        return cls(
            **each.model_dump(include={"item", "status", "fate", "note", "is_followed"}),
            id=each.mission,
            spent=_amount(each.spent),
            rescued=bool(each.fate == "landed" and each.outcome and each.outcome.vetoes),
        )


class WaveView(Value):
    number: int
    due_at: datetime
    began_at: datetime
    ended_at: datetime | None
    commit: str | None
    baseline: tuple[str, ...]
    missions: tuple[WaveMissionView, ...]
    solved: int
    """Of the missions that it started, those whose work is on the campaign's branch."""
    spent: LimitsView
    tokens_per_solved: int | None
    """All that the wave spent, on failures and on the Manager's proposals too."""
    seconds_per_solved: float | None
    review_rescues: int
    notes: tuple[str, ...]
    problems: tuple[str, ...]

    @classmethod
    def of(cls, wave: Wave, campaign: Campaign) -> Self:
        started = [each for each in campaign.assignments.values() if each.wave == wave.number]
        missions, spent = tuple(map(WaveMissionView.of, started)), sum((e.spent for e in started), wave.manager_spent)
        solved = sum(each.fate == "landed" for each in started)
        return cls(
            **wave.model_dump(exclude={"baseline", "manager_spent"}),
            baseline=tuple(map(evidence_line, wave.baseline)),
            missions=missions,
            solved=solved,
            spent=_amount(spent),
            tokens_per_solved=round(spent.tokens / solved) if solved else None,
            seconds_per_solved=round(spent.seconds / solved, 1) if solved else None,
            review_rescues=sum(each.rescued for each in missions),
        )


class DaemonView(Value):
    command: str
    red: bool
    item: str | None


class BudgetView(Value):
    daily: Cap
    total: Cap
    per_mission: LimitsView
    spent: LimitsView
    spent_today: LimitsView
    reserved: LimitsView


class ProblemView(Value):
    text: str
    remedy: Literal["mission", "landing", "budget", "daemon", "resume", "wave"]
    """Answer the mission; clear what keeps its work off the branch; raise the budget; mend or drop the daemon; resume
    the campaign; or mend the cause and begin a wave.
    """
    subject: str = ""
    """The mission's id, or the daemon's command."""


class CampaignView(Value):
    id: str
    name: str
    status: Literal["active", "paused", "ending", "ended"]
    on_hold: bool
    """It is not paused and has not ended, but Argus is down."""
    intent: str
    repo: str
    branch: str
    commit: str
    upstream: str | None
    issues: str | None
    """The label of the issues that it works on."""
    created_at: datetime
    schedule: CampaignSchedule
    next_wave_at: datetime | None
    """In the past if it is overdue, as when Argus is down."""
    budget: BudgetView
    solved: int
    backlog: tuple[ItemView, ...]
    daemons: tuple[DaemonView, ...]
    waves: tuple[WaveView, ...]
    """The oldest first."""
    problems: tuple[str, ...]
    """Whatever is in its way now."""
    remedies: tuple[ProblemView, ...]
    """The same problems, each with what would solve it."""

    @classmethod
    def of(cls, campaign: Campaign, now: datetime, *, is_down: bool) -> Self:
        campaign_budget, status = campaign.campaign_budget, _status(campaign, now)
        problems = tuple(_problems(campaign, now))
        return cls(
            **campaign.model_dump(include={"name", "upstream", "created_at", "solved"}),
            id=campaign.id,
            issues=campaign.label or None,
            status=status,
            on_hold=is_down and status in ("active", "ending"),
            intent=campaign.pattern.contract.intent,
            repo=campaign.pattern.sandbox_spec.repo,
            branch=campaign.branch,
            commit=campaign.tip,
            schedule=campaign.timetable,
            next_wave_at=(campaign.wave_due_at or min(campaign.upcoming, default=None)) if status == "active" else None,
            budget=BudgetView(
                daily=campaign_budget.daily,
                total=campaign_budget.total,
                per_mission=_amount(campaign.pattern.limits),
                spent=_amount(campaign_budget.spent),
                spent_today=_amount(campaign_budget.spent_on(campaign.day(now))),
                reserved=_amount(campaign_budget.reserved),
            ),
            backlog=tuple(ItemView.of(item, campaign.backlog) for item in campaign.backlog.items.values()),
            daemons=tuple(DaemonView(**each.model_dump()) for each in campaign.daemons),
            waves=tuple(WaveView.of(wave, campaign) for wave in campaign.waves),
            problems=tuple(each.text for each in problems),
            remedies=problems,
        )


def _status(campaign: Campaign, now: datetime) -> Literal["active", "paused", "ending", "ended"]:
    if campaign.is_over(now):
        return "ended" if campaign.ending else "ending"
    return "paused" if campaign.paused else "active"


def _problems(campaign: Campaign, now: datetime) -> Iterator[ProblemView]:
    if campaign.problem:
        yield ProblemView(text=campaign.problem, remedy="resume")
    for text in campaign.waves[-1].problems if campaign.waves else ():
        named = (each.command for each in campaign.daemons if f"The daemon `{headline(each.command)}`" in text)
        daemon = next(named, "")
        yield ProblemView(text=text, remedy="daemon" if daemon else "wave", subject=daemon)
    for each in campaign.open_assignments:
        if each.note:
            text = f"Mission {each.mission} has not landed. {each.note}"
            yield ProblemView(text=text, remedy="landing", subject=each.mission)
        elif each.status in ("waiting", "paused"):
            text = f"Mission {each.mission} is {each.status}. See `argus show {each.mission}`."
            yield ProblemView(text=text, remedy="mission", subject=each.mission)
    if overrun := campaign.campaign_budget.overrun(campaign.day(now)):
        yield ProblemView(text=overrun, remedy="budget")
    elif campaign.backlog.next and not campaign.is_over(now) and (refusal := campaign.budget_refusal(now)):
        yield ProblemView(text=refusal, remedy="budget")
