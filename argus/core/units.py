"""Durations as people write them."""

import math
import re

from argus.core.text import headline

_UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)\s*")
_MOST_CHARACTERS = 80
LONGEST_SECONDS = 3_650 * 86_400


def parse_seconds(written: object) -> float:
    """Read `90`, `45s`, `30m`, `1h30m` or `2 days`."""
    text = str(written).strip().lower()
    if len(text) > _MOST_CHARACTERS:
        seconds = math.nan
    elif re.fullmatch(r"\d+(\.\d+)?", text):
        seconds = float(text)
    elif _PART.sub("", text):
        seconds = math.nan
    else:
        seconds = sum(float(amount) * _UNIT_SECONDS[unit[0]] for amount, unit in _PART.findall(text))
    if not 0 < seconds <= LONGEST_SECONDS:
        shown = headline(repr(written), _MOST_CHARACTERS)
        raise ValueError(f"{shown} is not a duration between 0 and ten years; write one such as 90s, 30m or 8h")
    return seconds


def format_seconds(seconds: float) -> str:
    """The two largest units: `45s`, `3m 20s`, `8h`."""
    rest = round(seconds)
    parts: list[str] = []
    for unit, size in _UNIT_SECONDS.items():
        amount, rest = divmod(rest, size)
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(parts[:2]).strip() or "0s"
