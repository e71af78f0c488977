"""Reading tree-sitter's syntax trees, for the languages that Python cannot parse itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from argus.verifiers.integrity.outlines.parts import Part
from argus.verifiers.source import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

STRING = re.compile(r'"(?:\\.|[^"\\])*"')

_BLOCKS = {"statement_block", "block", "statement_list"}
_TABLES = {"array", "array_expression", "literal_value"}


@dataclass(eq=False, kw_only=True)
class SyntaxPart(Part):
    nodes: Sequence["Node"]

    def extends(self, old: Part) -> bool:
        if not (isinstance(old, SyntaxPart) and set(old.assertions) <= set(self.assertions)):
            return False
        return len(old.nodes) == len(self.nodes) and all(map(_extends, old.nodes, self.nodes))


def children(node: "Node | None") -> list["Node"]:
    return [child for child in node.named_children if not _is_comment(child)] if node else []


def descendants(node: "Node") -> Iterator["Node"]:
    for child in children(node):
        yield child
        yield from descendants(child)


def field(node: "Node", name: str) -> str:
    return text_of(node.child_by_field_name(name))


def written(*nodes: "Node") -> str:
    return "\n".join(" " * node.start_point[1] + text_of(node) for node in nodes)


def code_of(*nodes: "Node") -> str:
    """Without what a formatter may change: layout, comments, separators and the kind of quotes."""
    return " ".join(word for node in nodes for word in _words(node))


def count(pattern: re.Pattern[str], code: str) -> int:
    """Outside strings, so that a word in a message is not taken for code."""
    return len(pattern.findall(STRING.sub('""', code)))


def _words(node: "Node") -> Iterator[str]:
    if node.type == "string" or node.type.endswith("string_literal"):
        yield '"' + re.sub(r"""\\?(['"])""", r"\\\1", text_of(node)[1:-1]).replace("\n", r"\n") + '"'
    elif node.type == "template_string":
        yield text_of(node)
    elif node.type == "formal_parameters" and [each.type for each in children(node)] == ["identifier"]:
        yield text_of(children(node)[0])
    elif not _is_comment(node):
        for child in node.children:
            yield from _words(child)
        if not node.children and (word := text_of(node).strip()) not in ("", ";", ","):
            yield word


def _is_comment(node: "Node") -> bool:
    return node.type.endswith("comment")


def _extends(old: "Node", new: "Node") -> bool:
    if code_of(old) == code_of(new):
        return True
    before, after = children(old), children(new)
    if old.type != new.type or not before or "string" in old.type:
        return False
    if old.type in _TABLES and set(map(code_of, before)) < set(map(code_of, after)):
        return True
    fits = len(before) <= len(after) if old.type in _BLOCKS else len(before) == len(after)
    operators = [code_of(*(each for each in node.children if not each.is_named)) for node in (old, new)]
    return fits and operators[0] == operators[1] and all(map(_extends, before, after))
