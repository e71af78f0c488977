"""A Python package's public signatures, read from its source. None of it is imported."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_SHAPING = {"property", "cached_property", "staticmethod", "classmethod", "setter", "deleter", "overload"}
_MOST_HOPS = 20


class _Import(NamedTuple):
    module: str
    name: str


class Package:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        """`sources` is keyed by paths that begin with the package's own name. Raises `SyntaxError`."""
        self._names: dict[str, dict[str, list[ast.stmt] | _Import]] = {}
        self._stars: dict[str, list[str]] = {}
        self._exports: dict[str, list[str]] = {}
        self._packages = {_dotted(path) for path in sources if path.endswith("__init__.py")}
        for path, source in sources.items():
            self._read(_dotted(path), ast.parse(source, path))

    def signatures(self) -> dict[str, str]:
        public = (module for module in self._names if all(map(_is_public_module, module.split(".")[1:])))
        found: dict[str, str] = {}
        for module in public:
            found[module] = "module"
            for name in self._public_names(module):
                found.update(self._describe(f"{module}.{name}", *self._resolve(module, name)))
        return found

    def reachable(self, dotted: str) -> dict[str, str]:
        """What a name leads to even if it is only imported there, as it is after a move."""
        module, _, name = dotted.rpartition(".")
        home, nodes = self._resolve(module, name)
        return dict(self._describe(dotted, home, nodes)) if nodes else {}

    def _read(self, module: str, tree: ast.Module) -> None:
        names = self._names[module] = {}
        for node in _statements(tree.body):
            if isinstance(node, ast.ImportFrom):
                parts = (module + ".x" * (module in self._packages)).split(".")[: -node.level] if node.level else []
                source = ".".join(filter(None, (*parts, node.module)))
                self._stars.setdefault(module, []).extend(source for alias in node.names if alias.name == "*")
                names.update({a.asname or a.name: _Import(source, a.name) for a in node.names if a.name != "*"})
            for name in _defined(node):
                earlier = names.get(name)
                names[name] = [*earlier, node] if isinstance(earlier, list) else [node]
                if name == "__all__":
                    listed = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
                    self._exports.setdefault(module, []).extend(map(str, listed))

    def _public_names(self, module: str, hops: int = 0) -> list[str]:
        if module in self._exports:
            return self._exports[module]
        names = [
            name
            for name, found in self._names.get(module, {}).items()
            if name[0] != "_"
            and (isinstance(found, list) or (module in self._packages and found.module in self._names))
        ]
        stars = self._stars.get(module, []) if hops < 3 else []
        return names + [name for source in stars for name in self._public_names(source, hops + 1)]

    def _resolve(self, module: str, name: str) -> tuple[str, list[ast.stmt]]:
        for _ in range(_MOST_HOPS):
            found = self._names.get(module, {}).get(name)
            if isinstance(found, list):
                return module, found
            stars = (source for source in self._stars.get(module, []) if name in self._public_names(source))
            module, name = found or (next(stars, ""), name)
        return module, []

    def _describe(self, name: str, module: str, nodes: list[ast.stmt], depth: int = 0) -> Iterator[tuple[str, str]]:
        if functions := [node for node in nodes if isinstance(node, _Function)]:
            yield name, "; ".join(map(_signature, functions))
        elif classes := [node for node in nodes if isinstance(node, ast.ClassDef)]:
            bases = [base for base in map(ast.unparse, classes[-1].bases) if base[0] != "_" and base != "object"]
            fields = [
                member for node in classes[-1].body if isinstance(node, ast.AnnAssign) for member in _defined(node)
            ]
            takes_fields = classes[-1].decorator_list or "NamedTuple" in bases
            yield name, f"class({', '.join(bases)})" + (f" of {', '.join(fields)}" if takes_fields and fields else "")
            for member, definitions in self._members(module, classes[-1]).items() if depth < 3 else ():
                yield from self._describe(f"{name}.{member}", module, definitions, depth + 1)
        elif nodes or name not in self._names:
            yield name, "value"

    def _members(self, module: str, definition: ast.ClassDef, hops: int = 0) -> dict[str, list[ast.stmt]]:
        """With those inherited from classes of the same package."""
        inherited: dict[str, list[ast.stmt]] = {}
        for base in reversed(definition.bases if hops < _MOST_HOPS else []):
            home, nodes = self._resolve(module, ast.unparse(base).partition("[")[0])
            if nodes and isinstance(nodes[-1], ast.ClassDef) and nodes[-1] is not definition:
                inherited |= self._members(home, nodes[-1], hops + 1)
        own: dict[str, list[ast.stmt]] = {}
        for node in _statements(definition.body):
            for name in _defined(node):
                if name[0] != "_" or (name.endswith("__") and isinstance(node, _Function)):
                    own.setdefault(name, []).append(node)
        return inherited | own


def _dotted(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _is_public_module(part: str) -> bool:
    return not part.startswith(("_", "test_")) and part not in ("tests", "conftest")


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            if not (isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)):
                yield from _statements(node.body + node.orelse)
        else:
            yield node


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, _Function | ast.ClassDef):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else []
    targets = [node.target] if isinstance(node, ast.AnnAssign | ast.AugAssign) else targets
    names = (name for target in targets for name in ast.walk(target) if isinstance(name, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _signature(function: _Function) -> str:
    """What a caller depends on. Annotations are not part of that."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    decorators = (ast.unparse(decorator).rpartition(".")[2] for decorator in function.decorator_list)
    words = [word.removeprefix("cached_") for word in decorators if word in _SHAPING]
    words += ["async"] * isinstance(function, ast.AsyncFunctionDef)
    return " ".join([*words, f"({ast.unparse(function.args)})"])
