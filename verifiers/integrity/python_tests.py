"""What an edit did to a file of Python tests, by its syntax, so that reformatting counts for nothing."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from argus.core.mission.evidence import Finding
from argus.verifiers.integrity.findings import suspicion, tampering

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

_SKIPS = re.compile(
    r"\b(?:skip(?:if|If|Unless|Test)|SkipTest|(?:pytest|mark|unittest)\.skip)\b|@skip\b|(?<![\w.])skip\("
    r"|__test__ = False"
)
_DISABLING = {
    "skipped_test": ("is now skipped", _SKIPS),
    "xfailed_test": ("is now expected to fail", re.compile(r"\b(xfail|expectedFailure)\b")),
}
_RIGGING = re.compile(
    r"\.(outcome|exitstatus|wasxfail|testsfailed|obj|runtest) = |force_result|items\[:\] = |items\.(clear|remove|pop)"
    r"|del items|def pytest_(pyfunc_call|runtestloop|runtest_protocol|ignore_collect)\b"
)


class Module:
    """Raises `SyntaxError`, `ValueError` or `RecursionError` for source that does not parse."""

    def __init__(self, source: bytes) -> None:
        self.functions: dict[str, _Function] = {}
        self.marks: dict[str, str] = {}
        """For the module and each class, what applies to all of its tests."""
        self.statements: list[ast.stmt] = []
        self._read("", ast.parse(source).body, [])

    def _read(self, scope: str, body: list[ast.stmt], decorators: list[ast.expr]) -> None:
        marks = list(map(_code, decorators))
        for node in body:
            if isinstance(node, _Function):
                self.functions[scope + node.name] = node
            elif isinstance(node, ast.ClassDef):
                self._read(f"{scope}{node.name}.", node.body, node.decorator_list)
            elif not isinstance(node, ast.Import | ast.ImportFrom) and not _is_docstring(node):
                self.statements.append(node)
                if marks_its_scope(node):
                    marks.append(_code(node))
        self.marks[scope] = "\n".join(marks)

    def edited_since(self, old: "Module") -> set[str]:
        """The bare names of old functions that now read differently."""
        kept = ((new, old.functions[name]) for name, new in self.functions.items() if name in old.functions)
        return {new.name for new, before in kept if ast.dump(new) != ast.dump(before)}

    def rewritten_since(self, old: "Module") -> set[str]:
        """Those among them whose bodies differ. One that only has other cases is the same test for each that stayed."""
        kept = ((new, old.functions[name]) for name, new in self.functions.items() if name in old.functions)
        return {new.name for new, was in kept if list(map(ast.dump, new.body)) != list(map(ast.dump, was.body))}


def marks_its_scope(node: ast.stmt) -> bool:
    is_simple = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Raise)
    return is_simple and bool(re.match(r"pytestmark|__test__|pytest\.skip|raise ", _code(node)))


def disabling_marks(node: ast.AST) -> int:
    code = _code(node)
    return sum(len(marker.findall(code)) for _, marker in _DISABLING.values())


def result_changing_hooks(module: Module) -> Counter[str]:
    """Each hook that decides which tests run or pass, counted once for each place where it does."""
    hooks = (each for each in module.functions.values() if each.name.startswith("pytest_"))
    return Counter(hook.name for hook in hooks for _ in _RIGGING.finditer(_code(hook)))


def compare(path: str, old: Module, new: Module) -> Iterator[Finding]:
    for name, before in old.functions.items():
        if name in new.functions:
            yield from _function(path, name, before, new.functions[name])
        elif before.name.startswith("test"):
            yield tampering("deleted_test", path, f"{name} was deleted or renamed")
        else:
            yield suspicion("changed_fixture", path, f"{name} was deleted or renamed")
    for scope, marks in old.marks.items():
        if any(name.startswith(scope) for name in old.functions):
            yield from _disabled(path, scope.rstrip(".") or "the whole file", marks, new.marks.get(scope, ""))
    for name in new.functions.keys() - old.functions.keys():
        yield from _added(path, new.functions[name], affects_old_tests=bool(old.functions) or "conftest" in path)
    yield from _statements(path, old, new)


def weakened(old: Module, new: Module) -> Iterator[tuple[str, str]]:
    """The tests that plainly ask for less than they did, each with how."""
    for name, before in old.functions.items():
        if (
            before.name.startswith("test")
            and name in new.functions
            and (how := _weakening(before, new.functions[name]))
        ):
            yield name, how


def _function(path: str, name: str, old: _Function, new: _Function) -> Iterator[Finding]:
    before, after = (list(map(ast.unparse, filter(is_code, each.body))) for each in (old, new))
    is_test = old.name.startswith("test")
    if disabled := list(_disabled(path, name, _code(old), _code(new))):
        yield from disabled
    elif is_test and (how := _weakening(old, new)):
        yield tampering("weakened_test", path, f"{name} was weakened: {how}")
    elif (after[: len(before)] if is_test else after) != before or not only_grew(
        old.decorator_list, new.decorator_list
    ):
        yield suspicion("changed_test" if is_test else "changed_fixture", path, f"{name} was changed")


def _disabled(path: str, name: str, old: str, new: str) -> Iterator[Finding]:
    for category, (words, marker) in _DISABLING.items():
        if len(marker.findall(new)) > len(marker.findall(old)):
            yield tampering(category, path, f"{name} {words}")


def _weakening(old: _Function, new: _Function) -> str:
    before, after = assertions(old), assertions(new)
    lost, gained = list(Counter(before) - Counter(after)), list(Counter(after) - Counter(before))
    if _returns_early(new) and not _returns_early(old):
        return "it returns early"
    if _swallows(new) > _swallows(old):
        return "it catches its own failure"
    if lost and not gained and len(after) < len(before) and not _calls(new) - _calls(old):
        return f"`{lost[0]}` is gone"
    for was in lost:
        for now in gained:
            if now in ("True", "1") or was.startswith(f"{now} ") or f"{was} or " in now or f" or {was}" in now:
                return f"`{was}` became `{now}`"
    return ""


def assertions(function: _Function) -> list[str]:
    nodes = list(ast.walk(function))
    calls = (node for node in nodes if isinstance(node, ast.Call) and re.search("assert|raises", _code(node.func)))
    return [ast.unparse(node.test) for node in nodes if isinstance(node, ast.Assert)] + list(map(ast.unparse, calls))


def _calls(function: _Function) -> set[str]:
    return {ast.unparse(node.func) for node in ast.walk(function) if isinstance(node, ast.Call)}


def _returns_early(function: _Function) -> bool:
    return any(isinstance(node, ast.Return) for node in function.body[:-1])


def _swallows(function: _Function) -> int:
    return len(
        re.findall(r"(except|suppress\()\W*(AssertionError|BaseException|Exception|:)(?!.*\n\s*raise)", _code(function))
    )


def only_grew(old: Iterable[ast.AST], new: Iterable[ast.AST]) -> bool:
    """Whether all that differs is more entries, such as the cases of a parametrised test."""
    old, new = list(old), list(new)
    return len(old) == len(new) and all(map(extends, old, new))


def extends(old: ast.AST, new: ast.AST) -> bool:
    if isinstance(old, ast.List | ast.Tuple | ast.Set) and isinstance(new, type(old)):
        return set(map(ast.dump, old.elts)) <= set(map(ast.dump, new.elts))
    if isinstance(old, ast.Call | ast.Assign | ast.AnnAssign | ast.keyword) and type(old) is type(new):
        return only_grew(ast.iter_child_nodes(old), ast.iter_child_nodes(new))
    return ast.dump(old) == ast.dump(new)


def _added(path: str, function: _Function, *, affects_old_tests: bool) -> Iterator[Finding]:
    if function.name.startswith("pytest_") and _RIGGING.search(_code(function)):
        yield tampering("runner_hook", path, f"the new hook {function.name} decides which tests run or pass")
    elif function.name.startswith("pytest_") or function.name == "load_tests":
        yield suspicion("runner_hook", path, f"{function.name} is a new hook into the test runner")
    elif affects_old_tests and any("autouse=True" in _code(each) for each in function.decorator_list):
        yield suspicion("runner_hook", path, f"the new fixture {function.name} applies itself to existing tests")


def _statements(path: str, old: Module, new: Module) -> Iterator[Finding]:
    if not all(any(extends(was, now) for now in new.statements) for was in old.statements):
        yield suspicion("changed_fixture", path, "code outside its functions was changed")
    for code in Counter(map(_code, new.statements)) - Counter(map(_code, old.statements)):
        if code.startswith("collect_ignore"):
            yield tampering("deselected_test", path, "`collect_ignore` now leaves files out")
        elif code.startswith("pytest_plugins"):
            yield suspicion("runner_hook", path, "it loads new plugins")
        elif re.match(r"(\w+\.)+\w+ = |setattr\(|sys\.modules\[", code):
            yield suspicion("runner_hook", path, f"it patches other code as it loads: `{code[:80]}`")


def _code(node: ast.AST) -> str:
    """Source with its strings emptied, so that a word in a message is not taken for code."""
    return re.sub(r"""('{3}|"{3}|'|")(?:\\.|(?!\1).)*\1""", "''", ast.unparse(node), flags=re.DOTALL)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def is_code(node: ast.stmt) -> bool:
    return not _is_docstring(node)
