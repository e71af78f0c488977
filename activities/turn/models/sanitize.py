"""Taking out of text and JSON what cannot be stored or sent."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from argus.core.text import sendable

_SURROGATE = re.compile("[\ud800-\udfff]")


def joined(pieces: Iterable[str]) -> str:
    """Join a stream's deltas, which may split a character between the halves of a surrogate pair."""
    text = "".join(pieces)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def storable(text: str) -> str:
    """Spell out lone surrogates. Unlike `sendable` this keeps NUL, which a tool's argument may well mean."""
    return _SURROGATE.sub(lambda match: sendable(match[0]), text)


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """Apply `change` to every string in a JSON value, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(change, item) for item in value]
    return value
