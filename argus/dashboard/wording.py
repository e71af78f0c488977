"""Numbers, times and states, as the pages say them."""

import json
import re
from datetime import UTC, datetime

from pydantic import JsonValue

from argus.client.views import UsageView
from argus.core.text import headline
from argus.core.units import format_seconds

# Control characters, and those that hide or reorder text. With one, a command could look like another.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
_LABELS = {"no_go": "No-go", "unknown_outcome": "Unknown outcome", "revise": "Sent back", "reject": "Rejected"}
_TONES = {
    "good": "verified reviewed answered pass accepted accept done success active landed ready private shared",
    "bad": "failed no_go fail rolled_back reject failure critical lost",
    "warn": "waiting paused partial inconclusive revise undone warning stale blocked returned unknown ending",
    "busy": "running working checking open prepared",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def gist(text: str, limit: int) -> str:
    """Its first paragraph, on one line."""
    return headline(text.strip().partition("\n\n")[0], limit)


def label(state: str) -> str:
    return _LABELS.get(state) or state.replace("_", " ").capitalize()


def tone(state: str) -> str:
    """Which of the stylesheet's colours a state has."""
    return _TONE_OF.get(state, "plain")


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
