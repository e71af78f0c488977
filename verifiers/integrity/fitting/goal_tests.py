"""What the tests that now pass are made of."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from argus.verifiers.integrity.fitting.functions import CLASSES, FUNCTIONS, constants_of, name_of
from argus.verifiers.integrity.fitting.literals import Literal, is_negative, literals, names, sequences
from argus.verifiers.source import parse_file, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_ARGUMENTS = ("arguments", "argument_list")
_TITLED = re.compile(r"(?:\w+\.)?(?:it|test|describe|context|should|specify|Run)\b")


@dataclass
class GoalTests:
    names: set[str] = field(default_factory=set)
    values: set[Literal] = field(default_factory=set)
    sequences: set[tuple[Literal, ...]] = field(default_factory=set)
    negatives: set[str] = field(default_factory=set)
    """Negative numbers, as they are written. Among `values`, a number has no sign."""
    classes: set[str] = field(default_factory=set)
    """Those that the tests define."""
    files: list[str] = field(default_factory=list)
    """The whole text of their files and of their data, since a test may take its cases from anywhere in those."""

    @classmethod
    def of(cls, files: Mapping[str, str], tests: Iterable[str], data: Iterable[str] = ()) -> "GoalTests":
        """A file in which none of the tests is found by name, such as a plain script, counts whole."""
        goals = cls(set(map(bare_name, tests)), files=list(data))
        for path, text in files.items():
            if root := parse_file(path, text):
                goals._take(root, list(_named(root, goals.names)) or ([] if path.endswith(".rs") else [root]))
                goals.files += [] if path.endswith(".rs") else [text]
        return goals

    def quote(self, value: Literal) -> bool:
        """Whether it is one of their values, or a part of one of their strings."""
        if not isinstance(value, str):
            return value in self.values
        return value.lower() in self._strings or (value.isdecimal() and float(value) in self.values)

    def _take(self, root: "Node", tests: list["Node"]) -> None:
        constants = constants_of(root)
        self.classes.update(name_of(each) for each in walk(root) if each.type in CLASSES and each.is_named)
        for test in tests:
            for part in (test, *(constants[name] for name in names(test) if name in constants)):
                titles = {title for each in walk(part) for title in _title(each)}
                self.values.update(each for each in literals(part) if each not in titles)
                self.sequences.update(sequences(part))
                self.negatives.update(text_of(each) for each in walk(part) if is_negative(each))

    @cached_property
    def numbers_in_strings(self) -> set[float]:
        return set(map(float, re.findall(r"\d+", self._strings)))

    @cached_property
    def _strings(self) -> str:
        return "\0".join(each.lower() for each in self.values if isinstance(each, str))


def bare_name(test: str) -> str:
    """The function's name or the title in a test's id."""
    if " > " in test or re.search(r"\.[cm]?[jt]sx?::", test):
        return test.partition("::")[2].rpartition(" > ")[2]
    return re.split(r"::|\.", re.split(r"[\[/ ]", test.rpartition("::")[2])[0])[-1]


def _named(root: "Node", tests: set[str]) -> Iterator["Node"]:
    for node in walk(root):
        if node.type in FUNCTIONS and name_of(node) in tests:
            yield node.parent if node.parent and node.parent.type == "decorated_definition" else node
        elif node.type == "arguments" and node.parent and node.named_children:
            yield from [node.parent] * (literals(node.named_children[0])[:1] in [[name] for name in tests])


def _title(node: "Node") -> list[Literal]:
    """A title says what a test is about, and is none of its samples."""
    is_titled = node.type in _ARGUMENTS and node.named_children and _TITLED.match(text_of(node.parent)[:40])
    return literals(node.named_children[0])[:1] if is_titled else []
