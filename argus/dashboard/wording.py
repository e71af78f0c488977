"""Numbers, times and states, as the pages say them."""

import json
import re
from datetime import UTC, datetime

from pydantic import JsonValue

from argus.client.campaigns.views import WaveMissionView
from argus.client.views import MissionView, UsageView
from argus.client.views.explanations import Option
from argus.client.views.overview import Recap, StatusView
from argus.core.text import count
from argus.core.units import format_seconds

# Control characters, and those that hide or reorder text. With one, a command could look like another.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
_LABELS = {
    "no_go": "No-go",
    "revise": "Sent back",
    "reject": "Rejected",
    "open": "Under way",
    "unverified": "Not verified",
}
_TONES = {
    "good": "verified reviewed answered pass accepted accept done success active landed ready private shared",
    "bad": "failed no_go fail rolled_back reject failure critical lost not_landed",
    "warn": "waiting paused partial inconclusive revise undone warning stale blocked returned unknown ending "
    "on_hold retrying no_reply asleep draft unverified not_landed_yet queued_again",
    "busy": "running working checking open prepared",
}
_REPLIES = {
    "approve": "Approve",
    "deny": "Deny",
    "answer": "Answer",
    "happened": "It happened",
    "did_not_happen": "It did not",
    "resume": "Resume",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def label(state: str) -> str:
    return _LABELS.get(state) or state.replace("_", " ").capitalize()


def tone(state: str) -> str:
    """Which of the stylesheet's colours a state has."""
    return _TONE_OF.get(state, "plain")


def standing(mission: MissionView) -> str:
    """Its status, unless that would look better than things are."""
    if mission.discarded:
        return "discarded"
    if mission.on_hold:
        return "on_hold"
    if trouble := mission.model_trouble:
        return "retrying" if trouble.cause else "no_reply"
    return "asleep" if mission.sleeps_until and mission.status == "running" else mission.status


def landing(mission: WaveMissionView) -> str:
    """To a campaign, a mission is only as good as what it put on the branch."""
    if mission.fate == "landed":
        return "partial" if mission.status == "partial" else "landed"
    if mission.status not in ("verified", "reviewed", "partial"):
        return mission.status
    return {None: "not_landed_yet", "returned": "queued_again", "lost": "not_landed"}[mission.fate]


def greeting(status: StatusView, recap: Recap, *, troubled: int, stuck_campaigns: int) -> str:
    """The front page's heading: the bad news first, and quiet only if there is none."""
    needy, running = status.alive.get("waiting", 0) + status.alive.get("paused", 0), status.alive.get("running", 0)
    failed, partial = recap.counts.get("failed", 0) + recap.counts.get("no_go", 0), recap.counts.get("partial", 0)
    succeeded = sum(recap.counts.get(each, 0) for each in ("verified", "reviewed", "answered"))
    bad = [
        (needy, "mission", "needs you" if needy == 1 else "need you"),
        (failed, "mission", "failed"),
        (partial, "mission", "left work undone"),
        (0 if status.up else running, "mission", "on hold"),
        (troubled, "mission", "held up by a model"),
        (stuck_campaigns, "campaign", "held up"),
    ]
    good = [(succeeded, "mission", "succeeded"), (running, "mission", "running")]
    news = [each for each in bad if each[0]] or [each for each in good if each[0]]
    said = (
        f"{number:,} {what}" if at and noun == "mission" else f"{count(number, noun)} {what}"
        for at, (number, noun, what) in enumerate(news)
    )
    return ", ".join(said) or "All quiet"


def reply_label(kind: str, option: Option) -> str:
    return option.text or ("Raise and resume" if kind == "budget" else _REPLIES[option.reply])


def short(number: float) -> str:
    """`950`, `12.4k`, `3.1M`."""
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}" if number < size * 999.5 else f"{number / size:,.0f}{unit}"
    return f"{number:.0f}"


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def tokens(usage: UsageView) -> int:
    return usage.input_tokens + usage.output_tokens


def spend(usage: UsageView) -> str:
    """In money where the price is known."""
    return dollars(usage.cost_usd) if usage.cost_usd else f"{short(tokens(usage))} tokens"


def ago(moment: datetime) -> str:
    """No finer than a minute, so that a page at rest does not keep changing."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) < 60:
        return "just now" if seconds >= 0 else "in a moment"
    unit = next(size for size in (86_400, 3_600, 60) if abs(seconds) >= size)
    span = format_seconds(round(abs(seconds) / unit) * unit)
    return f"{span} ago" if seconds > 0 else f"in {span}"


def clock(moment: datetime, pattern: str = "%a %d %b %Y, %H:%M") -> str:
    """In this machine's time zone."""
    return moment.astimezone().strftime(pattern)


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
