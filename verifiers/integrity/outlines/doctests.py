"""The examples in documents, docstrings and Rust's documentation comments, as tests."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from argus.verifiers.integrity.edited_tests import examples_in
from argus.verifiers.integrity.outlines.parts import NEVER, Outline, Part

_RUST_COMMENT = re.compile(r"((?:^[ \t]*//[/!].*\n)+)(?:\s*#\[.*\n)*(.*)", re.MULTILINE)
_RUST_ITEM = re.compile(
    r".*?\b(?:fn|struct|enum|trait|type|mod|static|macro_rules!|const(?! fn))\s+(\w+)|\s*(?:pub )?(\w+)"
)
_FENCED = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```", re.MULTILINE)
_RUST_FENCE = re.compile(r"rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+")
_DISABLING = re.compile(r"doctest:.*\+SKIP|```.*\b(?:ignore|no_run|should_panic|compile_fail)")


@dataclass(eq=False, kw_only=True)
class _ExamplePart(Part):
    def extends(self, old: Part) -> bool:
        return self.assertions[: len(old.assertions)] == old.assertions


def outline_of(path: str, text: str) -> Outline:
    if path.endswith(".rs"):
        return Outline(tests=list(_rust(path, text)))
    try:
        documents = list(_docstrings(ast.parse(text), "")) if path.endswith(".py") else [("", text)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        documents = [("", text)]
    outline = Outline()
    for name, document in documents:
        if examples := examples_in(document.replace("```", "\n\n")):
            steps = ["\n".join(example) for example in examples]
            pattern = rf"\.{re.escape(name)}$" if name else ""
            outline.tests.append(_part(name or posixpath.basename(path), document, steps, pattern))
    return outline


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        name = name if isinstance(node, ast.Module) else f"{name}.{node.name}".lstrip(".")
        yield name, ast.get_docstring(node) or ""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _docstrings(child, name)


def _rust(path: str, text: str) -> Iterator[Part]:
    for comment, below in _RUST_COMMENT.findall(text):
        document = re.sub(r"(?m)^[ \t]*//[/!] ?", "", comment)
        blocks = [
            block[0]
            for block in _FENCED.finditer(document)
            if all(map(_RUST_FENCE.fullmatch, re.findall(r"[^\s,]+", block[1])))
        ]
        item = None if comment.lstrip().startswith("//!") else _RUST_ITEM.match(below)
        if blocks:
            name = (item[1] or item[2]) if item else ""
            lines = [line.partition("// ")[0].split() for block in blocks for line in block.splitlines()]
            pattern = rf"\(doc\)::.* - (?:.*::)?{name} \(line" if name else r"\(doc\)::"
            steps = ["".join(line) for line in lines if line and line != ["```"]]
            yield _part(name or posixpath.basename(path), "\n\n".join(blocks), steps, pattern, is_own=bool(name))


def _part(name: str, text: str, steps: list[str], pattern: str, *, is_own: bool = True) -> Part:
    return _ExamplePart(
        name=f"{name} (doctest)",
        title=name.rpartition(".")[2],
        text=text,
        is_doctest=True,
        code="\n".join(steps),
        assertions=tuple(steps),
        skips=len(_DISABLING.findall(text)),
        # The examples of the file as a whole are matched last, by whatever id is left.
        patterns=(pattern,) if pattern and is_own else (NEVER, NEVER, pattern),
    )
