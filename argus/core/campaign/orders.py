"""All that the operator can tell a campaign. An order is obeyed whole, or refused with an `InputError`."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias, assert_never

from pydantic import Field

from argus.core.budget import Amount
from argus.core.campaign.backlog import Item
from argus.core.campaign.budget import Cap
from argus.core.campaign.rules import on_reminder
from argus.core.campaign.state import Campaign, Daemon
from argus.core.errors import InputError
from argus.core.text import count, headline
from argus.core.values import Value

MOST_DAEMONS = 20


class Add(Value):
    kind: Literal["add"] = "add"
    items: tuple[Item, ...] = ()
    daemons: tuple[str, ...] = ()


class Drop(Value):
    kind: Literal["drop"] = "drop"
    item: str


class Dismiss(Value):
    kind: Literal["dismiss"] = "dismiss"
    daemon: str


class Retry(Value):
    kind: Literal["retry"] = "retry"
    item: str


class Pause(Value):
    kind: Literal["pause"] = "pause"


class Unpause(Value):
    kind: Literal["resume"] = "resume"
    daily: Cap = Cap()
    total: Cap = Cap()
    each: Cap = Cap()
    """The limits for each mission that has yet to start."""


class Trigger(Value):
    kind: Literal["trigger"] = "trigger"


class Delete(Value):
    kind: Literal["delete"] = "delete"
    force: bool = False


Instruction: TypeAlias = Add | Drop | Dismiss | Retry | Pause | Unpause | Trigger | Delete


class Order(Value):
    instruction: Annotated[Instruction, Field(discriminator="kind")]


def obey(campaign: Campaign, order: Instruction, now: datetime) -> Campaign:  # noqa: C901 - a table, in effect
    if campaign.is_over(now) and not isinstance(order, Delete):
        raise InputError(f"The campaign {campaign.name} has ended, and starts nothing more.")
    match order:
        case Add():
            return campaign.but(backlog=campaign.backlog.adding(order.items), daemons=_joined(campaign, order.daemons))
        case Drop():
            return campaign.but(
                backlog=campaign.backlog.moved(
                    _idle(campaign, order.item), "dropped", "By the user.", off_the_tracker=False
                )
            )
        case Retry():
            return campaign.but(
                backlog=campaign.backlog.moved(_idle(campaign, order.item), "queued", returns=0, off_the_tracker=False)
            )
        case Dismiss():
            return _without_daemon(campaign, order.daemon)
        case Pause():
            return campaign.but(paused=True, wave_due_at=None, schedule_due=True)
        case Unpause():
            return _funded(campaign, order).but(paused=False, schedule_due=True, problem="")
        case Trigger():
            if campaign.paused:
                raise InputError(f"The campaign is paused. Run `argus campaign resume {campaign.name}` first.")
            return on_reminder(campaign).but(wave_due_at=campaign.wave_due_at or now)
        case Delete():
            if campaign.open_assignments and not order.force:
                missions = count(len(campaign.open_assignments), "unfinished mission")
                raise InputError(f"The campaign {campaign.name} has {missions}. Add --force to cancel them.")
            return on_reminder(campaign).but(deleting=True)
        case _:
            assert_never(order)


def _idle(campaign: Campaign, name: str) -> str:
    item = campaign.backlog.item(name)
    if item.state == "working":
        raise InputError(f"Mission {item.mission} has the item {item.id}. `argus cancel {item.mission}` drops it.")
    return item.id


def _joined(campaign: Campaign, commands: tuple[str, ...]) -> tuple[Daemon, ...]:
    daemons = {each.command: each for each in campaign.daemons}
    for command in commands:
        daemons.setdefault(command, Daemon(command=command))
    if len(daemons) > MOST_DAEMONS:
        raise InputError(f"A campaign has at most {MOST_DAEMONS} daemons.")
    return tuple(daemons.values())


def _without_daemon(campaign: Campaign, command: str) -> Campaign:
    others = tuple(each for each in campaign.daemons if each.command != command)
    if others == campaign.daemons:
        raise InputError(f"No daemon runs {headline(command)!r}. See `argus campaign show {campaign.name}`.")
    return campaign.but(daemons=others)


def _funded(campaign: Campaign, order: Unpause) -> Campaign:
    campaign_budget = campaign.campaign_budget
    campaign_budget = campaign_budget.but(
        daily=campaign_budget.daily.overridden(order.daily), total=campaign_budget.total.overridden(order.total)
    )
    limits = campaign.pattern.limits.but(**order.each.model_dump(exclude_none=True))
    require_room(limits, daily=campaign_budget.daily, total=campaign_budget.total)
    return campaign.but(campaign_budget=campaign_budget, pattern=campaign.pattern.but(limits=limits))


def require_room(limits: Amount, **caps: Cap) -> None:
    for name, cap in caps.items():
        if unit := cap.exceeded_by(limits):
            raise InputError(
                f"One mission may spend more than the {name} budget, so none could start. "
                f"Lower --max-{unit}, or raise --{name}-{unit}."
            )
