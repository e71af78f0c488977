"""What the forms call their fields. The client's messages name flags, and a page has none."""

import re
from collections.abc import Sequence

LABELS = {
    "base_url": "Server",
    "daily_cost": "Daily cost",
    "daily_tokens": "Daily tokens",
    "expires": "Approval lasts",
    "max_cost": "Cost limit",
    "max_time": "Time limit",
    "max_tokens": "Token limit",
    "model": "Model",
    "repo": "Repository",
    "total_cost": "Total cost",
    "total_tokens": "Total tokens",
    "uses": "Uses",
    "verify": "Checks",
}
_OTHERS = {"text": "The text", "input": "`argus replay --input`"}
"""What stands for a flag that has no field of its own."""
_FLAG = re.compile(r"`[^`]*`|(?P<verb>\b(?:[Pp]ass|[Aa]dd) )?(?<![\w'\"-])--(?P<name>[a-z][a-z-]*)(?![\w=])")


def reworded(message: str) -> str:
    """A command in backquotes is there to be typed, and stays as it is."""

    def word(found: re.Match[str]) -> str:
        name, verb = (found["name"] or "").replace("-", "_"), found["verb"] or ""
        if name not in LABELS:
            return verb + _OTHERS[name] if name in _OTHERS else found[0]
        return f"{('Fill in ' if verb[0].isupper() else 'fill in ') if verb else ''}“{LABELS[name]}”"

    return _FLAG.sub(word, message)


def called(place: Sequence[str | int]) -> str:
    """A place in a request, as pydantic gives it."""
    name = ".".join(map(str, place))
    return f"“{LABELS[name]}”" if name in LABELS else name or "The body"


def named_in(message: str) -> str | None:
    """The first field that a reworded message names."""
    found = ((message.find(f"“{label}”"), name) for name, label in LABELS.items())
    return min((each for each in found if each[0] >= 0), default=(0, None))[1]
