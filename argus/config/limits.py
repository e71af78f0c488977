"""How large and how deep a user's input may be. `docs/operations.md` has the table."""

from itertools import chain

from argus.core.errors import InputError

LARGEST_FILE_BYTES = 2_000_000
LARGEST_SKILL_BYTES = 200_000
LARGEST_HELD_OUT_BYTES = 100_000_000
LONGEST_INTENT = 4_000_000
LONGEST_CHAT_PROMPT = 2_000_000
LONGEST_AGENT_PROMPT = 200_000
LONGEST_PASTE = 200_000
LONGEST_COMMAND = 20_000
LONGEST_KEY = 1_000
MOST_VALUES = 100_000
DEEPEST = 64
TOO_DEEP = f"is nested over {DEEPEST} levels deep, which is the limit"


def require_fit_for_an_intent(text: str | None, name: str) -> None:
    """The limit is high because a role is shown part of a long intent, and pages through the rest."""
    if text and len(text) > LONGEST_INTENT:
        raise InputError(
            f"{name} has {len(text):,} characters, and the limit is {LONGEST_INTENT:,}. "
            "Put the rest in a file in the repository, and name that."
        )


def is_too_deep(value: object) -> bool:
    """For JSON that may hold any number of values."""
    level = [value]
    for _ in range(DEEPEST + 1):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := list(chain.from_iterable(holders))):
            return False
    return True


def require_shallow(value: object, place: str) -> None:
    if is_too_deep(value):
        raise InputError(f"{place} {TOO_DEEP}.")
