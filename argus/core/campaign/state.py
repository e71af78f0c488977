"""A campaign's state. The rules that change it are in `rules`, and its workflow is its one writer."""

from datetime import date, datetime
from typing import Any, Literal, Self, TypeAlias
from zoneinfo import ZoneInfo

from argus.core.budget import Amount
from argus.core.campaign.backlog import Backlog, Item
from argus.core.campaign.budget import CampaignBudget
from argus.core.mission.contract import Check, Contract
from argus.core.mission.events import Ending
from argus.core.mission.evidence import Evidence
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Status
from argus.core.pull_request.activities import IssueText
from argus.core.pull_request.forge import PullRequest
from argus.core.values import Value

Fate: TypeAlias = Literal["landed", "returned", "lost"]
"""What became of a mission's work: it is on the branch, its item is queued again, or there is none to keep."""


class CampaignSchedule(Value):
    cron: str | None = None
    every_seconds: float | None = None
    time_zone: str = "UTC"
    """For `cron`, and for where one day's budget ends."""
    until: datetime | None = None


class Daemon(Value):
    command: str
    red: bool = False
    item: str | None = None
    """The latest item that it added."""


class MissionOutcome(Value):
    """How a mission ended, by its histories."""

    status: Ending
    reason: str
    spent: Amount = Amount()
    vetoes: int = 0
    """How often the Reviewer turned down work that passed its checks."""
    commit: str | None = None
    contract: Contract | None = None
    """The contract that the result met, amendments included."""
    pull_request: PullRequest | None = None


class Assignment(Value):
    """One mission at one item."""

    mission: str
    item: str
    wave: int
    status: Status = "running"
    spent: Amount = Amount()
    outcome: MissionOutcome | None = None
    due: bool = False
    """Whether it is time to look for its outcome or, once there is one, to land it."""
    stumbles: int = 0
    fate: Fate | None = None
    note: str = ""
    is_followed: bool = False
    """Its pull request is. Rounds may still spend what is left of its reservation."""
    is_unwanted: bool = False
    """Its issue has left the backlog."""

    @property
    def has_ended(self) -> bool:
        return self.status not in ("running", "waiting", "paused") and not self.is_followed


class Wave(Value):
    number: int
    due_at: datetime
    began_at: datetime
    ended_at: datetime | None = None
    commit: str | None = None
    """Where the branch stood once the upstream was merged. None until its baseline is taken."""
    baseline: tuple[Evidence, ...] = ()
    manager_spent: Amount = Amount()
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


class Campaign(Value):
    """A campaign's whole state: the workflow's input, what it carries across continue-as-new, and what `show` reads."""

    format: Literal[1] = 1
    name: str
    created_at: datetime
    pattern: MissionSpec
    """The template for each mission's spec. It has the campaign's id and standing intent."""
    timetable: CampaignSchedule
    upstream: str | None = None
    label: str = ""
    """If set, the issues that have it are in the backlog, and each result becomes a pull request."""
    parallel: int = 1
    wave_size: int = 5
    proposals: int = 0
    """The most items that the Manager may add in one wave."""

    tip: str
    campaign_budget: CampaignBudget = CampaignBudget()
    backlog: Backlog = Backlog()
    daemons: tuple[Daemon, ...] = ()
    alarms: int = 0
    waves: tuple[Wave, ...] = ()
    assignments: dict[str, Assignment] = {}
    solved: int = 0
    proposed_at: str | None = None
    """The commit at which the Manager was last asked for items. It is not asked about the same one twice."""

    wave_due_at: datetime | None = None
    schedule_due: bool = True
    """Whether the Schedule has yet to be told of a change, or asked for its next times."""
    upcoming: tuple[datetime, ...] = ()
    problem: str = ""
    """A problem that belongs to no wave or mission. `resume` clears it."""
    branch_copies: int = 0
    founded: bool = False
    paused: bool = False
    deleting: bool = False
    ending: str | None = None
    """Why its workflow has closed."""
    revision: int = 0

    @property
    def id(self) -> str:
        return self.pattern.id

    @property
    def branch(self) -> str:
        return f"argus/campaign-{self.name}"

    @property
    def open_assignments(self) -> list[Assignment]:
        return [each for each in self.assignments.values() if not each.fate]

    @property
    def running(self) -> int:
        """A mission that waits or is paused takes up no slot."""
        return sum(each.status == "running" for each in self.open_assignments)

    @property
    def open_wave(self) -> Wave | None:
        return self.waves[-1] if self.waves and not self.waves[-1].ended_at else None

    def day(self, now: datetime) -> date:
        return now.astimezone(ZoneInfo(self.timetable.time_zone)).date()

    def is_over(self, now: datetime) -> bool:
        """Nothing more starts, though what is under way is seen to its end."""
        return bool(self.deleting or self.ending or (self.timetable.until and now >= self.timetable.until))

    def budget_refusal(self, now: datetime) -> str | None:
        return self.campaign_budget.refusal(self.pattern.limits, self.day(now))

    def with_wave(self, **changes: Any) -> Self:
        return self.but(waves=(*self.waves[:-1], self.waves[-1].but(**changes)))

    def with_assignment(self, mission: str, **changes: Any) -> Self:
        return self.but(assignments={**self.assignments, mission: self.assignments[mission].but(**changes)})

    def noting(self, note: str) -> Self:
        return self.with_wave(notes=(*self.waves[-1].notes, note))

    def reporting(self, problem: str) -> Self:
        return self.with_wave(problems=(*self.waves[-1].problems, problem))

    def spec_for(self, item: Item, mission: str, issue: IssueText | None = None) -> MissionSpec:
        pattern = self.pattern
        taken = {check.name for check in pattern.contract.all_checks}
        commands = tuple(command for command in dict.fromkeys(item.verify) if command not in taken)
        checks = (*pattern.contract.checks, *(Check(name=command, run=command) for command in commands))
        return pattern.but(
            id=mission,
            campaign=self.id,
            issue=issue.link if issue else None,
            contract=pattern.contract.but(
                intent=self._intent_for(item.but(text=issue.intent) if issue else item), checks=checks
            ),
            sandbox_spec=pattern.sandbox_spec.but(
                mission=mission, start=self.tip, commands=(*pattern.sandbox_spec.commands, *commands)
            ),
        )

    def _intent_for(self, item: Item) -> str:
        origin = "The Manager proposed this as one item" if item.source == "manager" else "This is one item"
        again = f"\n\nAn earlier result for this item was not kept. {item.note}" if item.returns else ""
        return (
            f"{item.text}\n\n{origin} of a campaign. Other missions see to the rest of its standing intent, which is:\n"
            f"{self.pattern.contract.intent}{again}"
        )
