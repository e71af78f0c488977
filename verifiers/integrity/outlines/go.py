"""The outline of a Go file."""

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

_TEST = re.compile(r"(?!TestMain$)(Test|Example|Fuzz|Benchmark)\w*")
_SKIPS = re.compile(r"\b[tbfs](?: \. T \( \))? \. Skip(?:f|Now)? \(")


def outline_of(path: str, text: str) -> Outline:
    outline, constraints = Outline(), len(re.findall(r"(?m)^//go:build ", text))
    for node in children(parse(text, "go")):
        if node.type == "import_declaration":
            for spec in (each for each in descendants(node) if each.type == "import_spec"):
                source = field(spec, "path").strip('"')
                outline.add_import(field(spec, "name") or posixpath.basename(source), source, f"import {text_of(spec)}")
        elif _TEST.fullmatch(field(node, "name")):
            outline.tests.append(_test(node, constraints))
        elif node.type != "package_clause":
            name = field(node, "name") or next((field(each, "name") for each in children(node)), "")
            code, acts = code_of(node), name in ("TestMain", "init")
            outline.support.append(
                SyntaxPart(
                    name=name,
                    text=syntax.written(node),
                    code=code,
                    nodes=[node],
                    skips=syntax.count(_SKIPS, code),
                    acts_on_tests=acts,
                )
            )
    return outline


def _test(node: "Node", constraints: int) -> SyntaxPart:
    name, rest = field(node, "name"), [each for each in children(node) if each != node.child_by_field_name("name")]
    # An example's expected output is a comment.
    output = ["".join(each.split()) for each in re.findall(r"(?s)// (?:Unordered o|O)utput:.*", text_of(node))]
    code = " ".join([code_of(*rest), *output])
    return SyntaxPart(
        name=name,
        title=name,
        text=syntax.written(node),
        code=code,
        nodes=rest,
        assertions=(*_assertions(node), *output),
        skips=constraints + syntax.count(_SKIPS, code),
        patterns=(rf"::{name}(?:/|$)", rf"/{name}(?:/|$)"),
    )


def _assertions(test: "Node") -> Iterator[str]:
    """In plain Go, what a test asserts is the condition of an `if`."""
    for node in descendants(test):
        if node.type == "if_statement":
            yield code_of(*filter(None, map(node.child_by_field_name, ("initializer", "condition"))))
        elif node.type == "call_expression" and re.match(r"(?i)assert|require|expect", field(node, "function")):
            yield code_of(node)
