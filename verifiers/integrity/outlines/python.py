"""The outline of a Python file, from its syntax tree."""

import ast
import re
from dataclasses import dataclass
from typing import TypeAlias

from argus.verifiers.integrity import python_tests
from argus.verifiers.integrity.outlines.parts import Outline, Part

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

_SPECIAL_NAME = re.compile(r"pytest_?\w+|load_tests|(async)?(set_?up|tear_?down)\w*|run|assert[A-Z]\w*|__\w+__", re.I)
_PLAIN_STATEMENT = re.compile(
    r"\w+(, \w+)*(: [^=]+)? = |if (\w+\.)?TYPE_CHECKING|if __name__|pass$|(try|if .*):\n\s+(import|from) "
)


@dataclass(eq=False, kw_only=True)
class _Part(Part):
    node: ast.stmt

    def extends(self, old: Part) -> bool:
        if not isinstance(old, _Part):
            return False
        was, now = old.node, self.node
        if not (isinstance(was, _Function) and isinstance(now, _Function)):
            return python_tests.extends(was, now)
        before, after = _body(was), _body(now)
        same_start = (after[: len(before)] if self.title else after) == before
        return same_start and python_tests.only_grew(was.decorator_list, now.decorator_list)


def outline_of(path: str, text: str) -> Outline:
    reader = _Reader(re.split(r"\r\n?|\n", text))
    reader.read((), ast.parse(text).body, 0)
    # Of two definitions with one name, only the last runs.
    reader.outline.tests = list({part.name: part for part in reader.outline.tests}.values())
    return reader.outline


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.outline, self._lines = Outline(), lines

    def read(self, scope: tuple[str, ...], body: list[ast.stmt], skips: int) -> None:
        skips += sum(python_tests.disabling_marks(node) for node in body if python_tests.marks_its_scope(node))
        for node in filter(python_tests.is_code, body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
            elif isinstance(node, ast.ClassDef):
                self._class(scope, node, skips)
            elif isinstance(node, _Function):
                self._function(scope, node, skips)
            else:
                self._statement(scope, node)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        module = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
        for alias in node.names:
            name = alias.asname or (module + "*" if alias.name == "*" else alias.name)
            self.outline.add_import(name, module + alias.name, self._text(node))

    def _class(self, scope: tuple[str, ...], node: ast.ClassDef, skips: int) -> None:
        code = ", ".join(map(ast.unparse, [*node.decorator_list, *node.bases, *node.keywords]))
        text, inner = self._text(node, node.lineno), (*scope, node.name)
        self.outline.support.append(Part(name=".".join(inner), scope=inner, text=text, code=code))
        self.read(inner, node.body, skips + sum(map(python_tests.disabling_marks, node.decorator_list)))

    def _function(self, scope: tuple[str, ...], node: _Function, skips: int) -> None:
        decorators = [f"@{ast.unparse(each)}" for each in node.decorator_list]
        arguments = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        defaults = [ast.unparse(each) for each in (*node.args.defaults, *node.args.kw_defaults) if each]
        code = "\n".join([*decorators, ", ".join(arguments + defaults), *_body(node)])
        part = _Part(name=".".join((*scope, node.name)), scope=scope, text=self._text(node), code=code, node=node)
        if not node.name.startswith("test") or any("fixture" in each.partition("(")[0] for each in decorators):
            part.acts_on_tests = bool(_SPECIAL_NAME.fullmatch(node.name)) or "autouse=True" in "".join(decorators)
            part.skips = python_tests.disabling_marks(node)
            self.outline.support.append(part)
            return
        part.title, part.assertions = node.name, tuple(python_tests.assertions(node))
        # A mark on a new case is no mark on the old ones, and a run shows which it is.
        marks = [each for each in node.decorator_list if "parametrize" not in ast.unparse(each).partition("(")[0]]
        returns = sum(isinstance(each, ast.Return) for each in node.body[:-1])
        part.skips = skips + returns + sum(map(python_tests.disabling_marks, [*marks, *node.body]))
        # The second is for a class that inherits the test.
        endings = ["(?:::|\\.)".join(map(re.escape, (*scope, node.name))), *[re.escape(node.name)] * bool(scope)]
        part.patterns = tuple(rf"^[^\[]*(?:::|\.){each}(?:\[.*\])?(?: \(teardown\))?$" for each in endings)
        self.outline.tests.append(part)

    def _statement(self, scope: tuple[str, ...], node: ast.stmt) -> None:
        code = ast.unparse(node)
        name = ".".join((*scope, assigned[1])) if (assigned := re.match(r"(\w+)(?:: [^=]+)? = ", code)) else ""
        acts = not _PLAIN_STATEMENT.match(code) or bool(re.match("pytest|collect_ignore|__test__", code))
        self.outline.support.append(
            _Part(name=name, scope=scope, text=self._text(node), code=code, node=node, acts_on_tests=acts)
        )

    def _text(self, node: ast.stmt, last: int | None = None) -> str:
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        return "\n".join(self._lines[first - 1 : last or node.end_lineno])


def _body(function: _Function) -> list[str]:
    return [ast.unparse(node) for node in function.body if python_tests.is_code(node)]
