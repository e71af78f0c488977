"""Campaigns in plain text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from argus.cli.text.columns import table
from argus.core.text import headline
from argus.core.units import format_seconds

if TYPE_CHECKING:
    from argus.client.campaigns.views import CampaignView, ItemView, WaveView
    from argus.client.views import LimitsView
    from argus.core.campaign.budget import Cap

_ITEMS_SHOWN = 30
_WAVES_SHOWN = 10
_STATES = ("working", "failed", "partial", "queued", "blocked", "done", "dropped")


def listing(views: Sequence[CampaignView]) -> str:
    if not views:
        return "There is no campaign yet. Start one with `argus campaign create`."
    rows = [(each.name, _status(each), _tally(each), _next_wave(each), headline(each.intent, 40)) for each in views]
    return table([("NAME", "STATUS", "BACKLOG", "NEXT WAVE", "INTENT"), *rows])


def summary(view: CampaignView) -> str:
    return f"Campaign {view.name}: {_status(view)}. Backlog: {_tally(view)}. Next wave: {_next_wave(view)}."


def account(view: CampaignView, *, everything: bool) -> str:
    items = sorted(view.backlog, key=lambda item: (_STATES.index(item.state), item.priority))
    waves = view.waves if everything else view.waves[-_WAVES_SHOWN:]
    shown = items if everything else items[:_ITEMS_SHOWN]
    parts = [
        table(_facts(view)),
        _items(shown) if items else f"The backlog is empty. Add to it with `argus campaign add {view.name} TEXT`.",
        _waves(waves) if waves else f"No wave has run yet. `argus campaign trigger {view.name}` begins one now.",
        "\n".join(_remarks(waves, view.problems)),
        "--all shows the rest." if len(shown) < len(items) or len(waves) < len(view.waves) else "",
        "\n".join(f"Problem: {problem}" for problem in view.problems),
    ]
    return "\n\n".join(filter(None, parts))


def _facts(view: CampaignView) -> Iterator[tuple[str, str]]:
    schedule, budget = view.schedule, view.budget
    times = schedule.cron or f"every {format_seconds(schedule.every_seconds or 0)}"
    yield "Campaign", f"{view.name}: {_status(view)}"
    yield "Intent", headline(view.intent, 300)
    yield "Repository", view.repo
    if view.issues:
        followed = [each.id for wave in view.waves for each in wave.missions if each.is_followed]
        yield "Issues", f"Those labelled {view.issues}, each with a pull request to {view.upstream}"
        yield "Open requests", ", ".join(followed) or "none"
    else:
        yield "Branch", f"{view.branch} at {view.commit[:10]}" + (f", merging {view.upstream}" if view.upstream else "")
    yield "Schedule", f"{times} ({schedule.time_zone})" + (f", until {_when(schedule.until)}" if schedule.until else "")
    yield "Next wave", _next_wave(view)
    yield "Today", _spending(budget.spent_today, budget.daily)
    yield "In all", _spending(budget.spent, budget.total)
    yield "Each mission", f"up to {_amount(budget.per_mission)}"
    if budget.reserved.tokens:
        yield "Reserved", _amount(budget.reserved)
    for daemon in view.daemons:
        yield "Daemon", headline(daemon.command) + (f": red, item {daemon.item}" if daemon.red else "")


def _items(items: Sequence[ItemView]) -> str:
    rows = [(each.id, each.state, str(each.priority), each.mission or "-", headline(each.text, 70)) for each in items]
    lines = table([("ITEM", "STATE", "PRIORITY", "MISSION", "TEXT"), *rows]).split("\n")
    notes = ["", *(f"needs {', '.join(each.blocked_by)}" if each.blocked_by else each.note for each in items)]
    return "\n".join(
        f"{line}\n    {headline(note, 400)}" if note else line for line, note in zip(lines, notes, strict=True)
    )


def _waves(waves: Sequence[WaveView]) -> str:
    rows = [
        (
            str(wave.number),
            _when(wave.began_at),
            f"{wave.solved}/{len(wave.missions)}",
            "-" if wave.tokens_per_solved is None else f"{wave.tokens_per_solved:,}",
            "-" if wave.seconds_per_solved is None else format_seconds(wave.seconds_per_solved),
            str(wave.review_rescues),
            "" if wave.ended_at else "under way",
        )
        for wave in waves
    ]
    return table([("WAVE", "BEGAN", "SOLVED", "TOKENS/SOLVED", "TIME/SOLVED", "RESCUES", ""), *rows])


def _remarks(waves: Sequence[WaveView], current: Sequence[str]) -> Iterator[str]:
    if waves:
        yield from (f"Wave {waves[-1].number}: at the base, {line}" for line in waves[-1].baseline)
    for wave in waves:
        returned = [f"{each.item} was queued again. {each.note}" for each in wave.missions if each.fate == "returned"]
        texts = (*wave.notes, *returned, *wave.problems)
        yield from (f"Wave {wave.number}: {text}" for text in texts if text not in current)


def _status(view: CampaignView) -> str:
    return "on hold until `argus up`" if view.on_hold else view.status


def _tally(view: CampaignView) -> str:
    states = Counter(item.state for item in view.backlog)
    return ", ".join(f"{states[state]:,} {state}" for state in _STATES if states[state]) or "empty"


def _next_wave(view: CampaignView) -> str:
    if not view.next_wave_at:
        return "none"
    return ("due since " if view.next_wave_at < datetime.now(UTC) else "") + _when(view.next_wave_at)


def _when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def _amount(amount: LimitsView) -> str:
    return f"{amount.tokens:,} tokens, ${amount.cost_usd:.2f}"


def _spending(spent: LimitsView, cap: Cap) -> str:
    tokens, cost = f" of {cap.tokens:,}" if cap.tokens else "", f" of ${cap.cost_usd:.2f}" if cap.cost_usd else ""
    return f"{spent.tokens:,}{tokens} tokens, ${spent.cost_usd:.2f}{cost}"
