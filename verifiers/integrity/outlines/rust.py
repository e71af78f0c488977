"""The outline of Rust's test code."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from argus.verifiers.integrity.outlines import syntax
from argus.verifiers.integrity.outlines.parts import Outline
from argus.verifiers.integrity.outlines.syntax import SyntaxPart, children, code_of, descendants, field
from argus.verifiers.source import parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"# \[ (?:\w+ :: )*(?:test|rstest|test_case)\b")
_SKIPS = re.compile(r"# \[ (?:ignore|should_panic|cfg_attr \([^\]]* ignore|cfg \( (?!test \)))")


def outline_of(path: str, text: str) -> Outline:
    outline = Outline()
    _read(outline, parse(text, "rust"), (), 0, is_root=posixpath.basename(path) in ("lib.rs", "main.rs"))
    return outline


def _read(outline: Outline, block: "Node", scope: tuple[str, ...], skips: int, *, is_root: bool) -> None:
    for attributes, node in _items(block):
        name, marks = field(node, "name"), skips + syntax.count(_SKIPS, code_of(*attributes))
        if node.type == "mod_item" and (body := node.child_by_field_name("body")):
            _read(outline, body, (*scope, name), marks, is_root=is_root)
        elif node.type == "use_declaration":
            for imported in _imported(node.child_by_field_name("argument")):
                source, _, alias = imported.partition(" as ")
                local = alias or (source if source.endswith("*") else source.rpartition("::")[2])
                outline.add_import(local, source, text_of(node))
        else:
            nodes = [*attributes, *(each for each in children(node) if each != node.child_by_field_name("name"))]
            whole = "::".join((*scope, name)) if name else ""
            part = SyntaxPart(
                name=whole, scope=scope, text=syntax.written(*attributes, node), code=code_of(*nodes), nodes=nodes
            )
            if node.type == "function_item" and _TEST.search(code_of(*attributes)):
                part.title, part.skips, part.assertions = name, marks, tuple(_assertions(node))
                part.patterns = (("^[^:]+::" if is_root else "::") + re.escape(whole) + "(?:::|$)",)
            (outline.tests if part.title else outline.support).append(part)


def _items(block: "Node") -> Iterator[tuple[list["Node"], "Node"]]:
    """The grammar makes an attribute the sibling of its item."""
    attributes: list[Node] = []
    for node in children(block):
        if node.type == "attribute_item":
            attributes.append(node)
        else:
            yield attributes, node
            attributes = []


def _imported(node: "Node | None") -> Iterator[str]:
    if node and node.type == "scoped_use_list":
        yield from (f"{field(node, 'path')}::{each}" for each in _imported(node.child_by_field_name("list")))
    elif node and node.type == "use_list":
        yield from (each for child in children(node) for each in _imported(child))
    else:
        yield text_of(node)


def _assertions(test: "Node") -> Iterator[str]:
    return (code_of(node) for node in descendants(test) if "assert" in field(node, "macro"))
