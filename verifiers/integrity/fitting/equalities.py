"""A new test of equality that does not compare, so that a result passes for whatever a test expects."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.integrity.fitting.functions import FUNCTIONS, name_of, parameters_of
from argus.verifiers.source import tokens

if TYPE_CHECKING:
    from tree_sitter import Node

_EQUALITY = {"__eq__", "==", "eql?", "equals", "Equal"}
_COMPARES = {"==", "===", "!=", "!==", "is", "in"}
_SIZE = r"len \( {0} \)|(?<!\S){0} \. (?:length|size)(?!\S)"
_TYPE = r"isinstance \( {0} ,"


def faults(change: SourceChange) -> Iterator[str]:
    for function in change.gained(lambda node: node.type in FUNCTIONS and name_of(node) in _EQUALITY):
        if any(_reads_only_the_size(function, name) for name in parameters_of(function) - {"self"}):
            yield f"`{name_of(function)}` now takes a value for equal by a bound on its size, whatever it holds"


def _reads_only_the_size(function: "Node", other: str) -> bool:
    words = tokens(body) if (body := function.child_by_field_name("body")) else []
    rest, sizes = re.subn(_SIZE.format(re.escape(other)), "", " ".join(words))
    rest = re.sub(_TYPE.format(re.escape(other)), "", rest)
    return bool(sizes) and other not in rest.split() and _COMPARES.isdisjoint(words)
