"""Source code in any of the languages that Argus can parse, as one kind of syntax tree."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_GRAMMARS = {
    r"\.py$": ("python", "language"),
    r"\.go$": ("go", "language"),
    r"\.rb$": ("ruby", "language"),
    r"\.rs$": ("rust", "language"),
    r"\.[cm]?jsx?$": ("javascript", "language"),
    r"\.[cm]?ts$": ("typescript", "language_typescript"),
    r"\.tsx$": ("typescript", "language_tsx"),
}
_LARGEST_BYTES = 1_000_000


def parse(text: str, language: str, dialect: str = "language") -> "Node":
    """What the grammar cannot read becomes an `ERROR` node, which is compared like any other statement."""
    # The grammars are large, and most missions need few of them.
    library, grammar = import_module("tree_sitter"), import_module(f"tree_sitter_{language}")
    root: Node = library.Parser(library.Language(getattr(grammar, dialect)())).parse(text.encode()).root_node
    return root


def is_code(path: str) -> bool:
    return any(re.search(ending, path) for ending in _GRAMMARS)


def parse_file(path: str, text: str) -> "Node | None":
    """None for another language, or for a file so large that it must be generated."""
    grammar = next((grammar for ending, grammar in _GRAMMARS.items() if re.search(ending, path)), None)
    return parse(text, *grammar) if grammar and len(text) <= _LARGEST_BYTES else None


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def is_prose(node: "Node") -> bool:
    """A comment or a docstring."""
    is_docstring = node.type == "expression_statement" and [each.type for each in node.children] == ["string"]
    return is_docstring or node.type.endswith("comment")


def walk(node: "Node", *, leaves: frozenset[str] = frozenset()) -> Iterator["Node"]:
    """The node and all below it, in order and without prose. Nothing below a node of the `leaves` types is visited."""
    pending = [node]
    while pending:
        if not is_prose(current := pending.pop()):
            yield current
            pending += reversed(current.children) if current.type not in leaves else ()


def tokens(node: "Node") -> list[str]:
    """Its code without layout or prose."""
    return [text_of(each) for each in walk(node) if not each.children]
