"""Source that edits its own wrong output into what a test expects, and leaves the cause as it was.

Honest code replaces what it is given, so the tests hold the text that it looks for. Here they hold only the outcome.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from argus.core.text import headline
from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.integrity.fitting.functions import CALLS, constants_of
from argus.verifiers.integrity.fitting.goal_tests import GoalTests
from argus.verifiers.integrity.fitting.literals import Constants, literals
from argus.verifiers.source import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_REPLACES = {"replace", "replaceAll", "sub", "sub!", "gsub", "gsub!"}
_SHORTEST_TEXT = 4
"""Shorter ones are the escapes and line endings of some syntax."""
_SHORTEST_CONTEXT = 2


def faults(change: SourceChange, goals: GoalTests, intent: str) -> Iterator[str]:
    constants = constants_of(change.after)
    for call in change.gained(_is_a_replacement):
        for old, new in _pairs(call, constants):
            is_accounted_for = old in change.known or old in intent or goals.quote(old)
            if _is_a_touch_up(old, new) and goals.quote(new) and not is_accounted_for:
                yield f"it now edits its own `{headline(old, 40)}` into the `{headline(new, 40)}` that a test expects"


def _is_a_replacement(node: "Node") -> bool:
    if node.type not in CALLS:
        return False
    callee = node.child_by_field_name("method") or node.child_by_field_name("function")
    owner, _, name = text_of(callee).rpartition(".")
    return name in _REPLACES and owner != "re"


def _pairs(call: "Node", constants: Constants) -> Iterator[tuple[str, str]]:
    """Written in the call, or in the list of a loop around it."""
    parts = [each for each in map(call.child_by_field_name, ("arguments", "block")) if each]
    if any(each.type == "regex" for part in parts for each in walk(part)):
        return
    values = [value for part in parts for value in literals(part, constants)]
    loop = call.parent
    while loop and loop.type not in ("for_statement", "for_in_statement"):
        loop = loop.parent
    if not values and loop and (listed := loop.child_by_field_name("right")):
        values = literals(listed, constants)
    pairs = zip(values[::2], values[1::2], strict=False)
    yield from ((old, new) for old, new in pairs if isinstance(old, str) and isinstance(new, str))


def _is_a_touch_up(old: str, new: str) -> bool:
    """Whether it keeps the text around what it changes, which ties it to one place in the output."""
    context = _common_start(old, new) + _common_start(old[::-1], new[::-1])
    return len(old) >= _SHORTEST_TEXT and min(context, len(new.strip())) >= _SHORTEST_CONTEXT


def _common_start(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
