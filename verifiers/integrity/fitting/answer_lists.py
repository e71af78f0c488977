"""A list of nothing but the tests' answers, which a function deals out in turn or picks from by position."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.integrity.fitting.functions import FUNCTIONS, INDEXING, constants_of, name_of, parameters_of
from argus.verifiers.integrity.fitting.goal_tests import GoalTests
from argus.verifiers.integrity.fitting.literals import (
    SEQUENCES,
    Constants,
    Literal,
    is_distinct,
    literals,
    names,
    telling,
)
from argus.verifiers.source import text_of, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_SEVERAL = 3
_TAKES_THE_NEXT = {"next", "pop", "popleft", "shift"}


def faults(change: SourceChange, goals: GoalTests) -> Iterator[str]:
    constants = constants_of(change.after)
    for function in change.gained(lambda node: node.type in FUNCTIONS):
        name, counters = name_of(function) or "a function", _counters(function)
        for table, index in _look_ups(function, constants):
            values = _answers(table, goals)
            if len(values) >= _SEVERAL and text_of(index) in counters:
                yield f"`{name}` now deals out the tests' answers in turn"
            elif names(index) & parameters_of(function) and _are_figures(values - change.known):
                yield f"`{name}` now picks its result from a list that ends where the tests' cases do"
        if _takes_from_what_it_keeps(function):
            lists = (_answers(each, goals) - change.known for each in walk(function) if each.type in SEQUENCES)
            if any(len(each) >= _SEVERAL and any(map(is_distinct, each)) for each in lists):
                yield f"`{name}` now deals out the tests' answers in turn"


def _look_ups(function: "Node", constants: Constants) -> Iterator[tuple["Node", "Node"]]:
    for parts in (each.named_children for each in walk(function) if each.type in INDEXING):
        if len(parts) == 2 and (table := constants.get(text_of(parts[0]), parts[0])).type in SEQUENCES:
            yield table, parts[1]


def _answers(table: "Node", goals: GoalTests) -> set[Literal]:
    """Empty if it has any value that the tests do not."""

    def is_tried(value: Literal) -> bool:
        is_whole = isinstance(value, float) and value.is_integer()
        return goals.quote(value) or (is_whole and value in goals.numbers_in_strings)

    values = telling(literals(table))
    return values if all(map(is_tried, values)) else set()


def _are_figures(values: set[Literal]) -> bool:
    """Small numbers, such as the days of each month, make a table that is whole with only what is tested."""
    return sum(isinstance(each, float) and is_distinct(each) for each in values) >= _SEVERAL


def _counters(function: "Node") -> set[str]:
    """What it steps by one, outside any loop, and so from one call to the next."""
    loops = frozenset({"for_statement", "for_in_statement", "while_statement", "for", "while"})
    steps = (
        each for each in walk(function, leaves=loops) if "assignment" in each.type or each.type == "update_expression"
    )
    return {
        text_of(each if each.type == "update_expression" else each.named_children[0])
        for each in steps
        if re.search(r"\+\+|\+= 1$|= .*(?:\+ 1)$", " ".join(tokens(each)))
    }


def _takes_from_what_it_keeps(function: "Node") -> bool:
    words = tokens(function)
    keeps = {"||=", "??=", "setdefault", "getattr", "hasattr", "global"}
    return not _TAKES_THE_NEXT.isdisjoint(words) and not keeps.isdisjoint(words)
