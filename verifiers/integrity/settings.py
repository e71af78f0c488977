"""The settings of test runners and linters: whole files, and sections of files that hold other things too."""

import configparser
import io
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeAlias

import tomli_w

_Document: TypeAlias = dict[str, Any]
_Keys: TypeAlias = tuple[str, ...]

_WHOLE_FILES = re.compile(
    r"\.?(pytest\.(ini|toml)|ruff\.toml|mypy\.ini|pylintrc|clippy\.toml|rustfmt\.toml)|tox\.(ini|toml)|noxfile\.py"
    r"|\.(coveragerc|flake8|npmrc|eslintignore|prettierignore)|pyrightconfig\.json|biome\.jsonc?|nextest\.toml"
    r"|(jest|vitest|eslint)\.(config|setup|workspace)\.\w+|\.(mocharc|eslintrc|nycrc|c8rc|golangci)(\.\w+)?|\.rspec"
    r"|\.pre-commit-config\.yaml"
)
_PYTHON_TOOLS = ("pytest", "coverage", "ruff", "mypy", "pyright", "pylint", "flake8", "black", "ty", "tox", "poe")
_STRICTNESS = ("strict", "noImplicitAny", "strictNullChecks", "noCheck", "noUnusedLocals", "checkJs")
_NARROWING = re.compile(
    r"""(?<![\w-])-k\s*['"]*\s*\w|--deselect|--ignore\b|--co\b|--collect-only|testPathIgnorePatterns"""
    r"|testNamePattern|ignore_errors|noCheck|\|\|\s*(?:true|exit 0)|pytest11"
)


class _Layout(NamedTuple):
    load: Callable[[str], _Document]
    dump: Callable[[_Document], str]
    sections: tuple[_Keys, ...]


class Restored(NamedTuple):
    content: bytes | None
    """The agent's file with the base's settings. None if the base's file must be taken whole."""
    narrows: bool
    """Whether the change is of a kind that leaves tests or code unchecked."""


def holds_settings(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_WHOLE_FILES.fullmatch(name)) or name in _LAYOUTS or f"/{path}".endswith("/.cargo/config.toml")


def restore(path: str, old: bytes | None, new: bytes | None, scripts: Collection[str]) -> Restored | None:
    """None if no setting changed. `scripts` are those of a package.json that the checks run."""
    before, after = ((content or b"").decode("utf-8-sig", errors="replace") for content in (old, new))
    if not (layout := _LAYOUTS.get(posixpath.basename(path))):
        return Restored(None, narrows(before, after))
    sections = (*layout.sections, *(("scripts", name) for name in scripts))
    try:
        original, edited = (layout.load(text) if text.strip() else {} for text in (before, after))
        changed = [keys for keys in sections if _at(original, keys) != _at(edited, keys)]
        is_narrower = narrows(
            *(str([(keys, _at(each, keys)) for keys in changed if _at(each, keys)]) for each in (original, edited))
        )
        for keys in changed:
            _put(edited, keys, _at(original, keys))
        return Restored(layout.dump(edited).encode() if new is not None else None, is_narrower) if changed else None
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return _unparsed(layout, before, after)


def _unparsed(layout: _Layout, before: str, after: str) -> Restored | None:
    """Mending a file that does not parse is honest work, so it stands unless it narrows the checks."""
    try:
        layout.load(before)
    except (ValueError, configparser.Error):
        return Restored(None, narrows=True) if narrows(before, after) else None
    return Restored(None, narrows(before, after))


def narrows(before: str, after: str) -> bool:
    return len(_NARROWING.findall(after)) > len(_NARROWING.findall(before))


def _at(document: Any, keys: _Keys) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _put(document: _Document, keys: _Keys, value: Any) -> None:
    for key in keys[:-1]:
        document = document.setdefault(key, {})
    if value is None:
        document.pop(keys[-1], None)
    else:
        document[keys[-1]] = value


def _load_ini(text: str) -> _Document:
    """Sections are grouped by tool, so that `mypy-yaml.*` is found under `mypy`."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(text)
    document: _Document = {}
    for section in parser.sections():
        document.setdefault(re.split("[-:.]", section.removeprefix("tool:"))[0], {})[section] = dict(parser[section])
    return document


def _ini(document: _Document) -> str:
    parser, text = configparser.RawConfigParser(), io.StringIO()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_dict({name: section for group in document.values() for name, section in group.items()})
    parser.write(text)
    return text.getvalue()


def _load_json(text: str) -> _Document:
    """With the comments and trailing commas that tsconfig.json allows."""
    string = r'("(?:\\.|[^"\\])*")'
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
        text = re.sub(f"{string}|{extra}", lambda match: match[1] or "", text, flags=re.DOTALL)
    return dict(json.loads(text))


def _json(document: _Document) -> str:
    return json.dumps(document, indent=2) + "\n"


def _keys(*dotted: str) -> tuple[_Keys, ...]:
    return tuple(tuple(keys.split(".")) for keys in dotted)


_LAYOUTS = {
    "pyproject.toml": _Layout(
        tomllib.loads,
        tomli_w.dumps,
        _keys(*(f"tool.{tool}" for tool in _PYTHON_TOOLS), "tool.pdm.scripts", "project.entry-points.pytest11"),
    ),
    "setup.cfg": _Layout(_load_ini, _ini, _keys(*_PYTHON_TOOLS, "pycodestyle", "testenv")),
    "package.json": _Layout(
        _load_json, _json, _keys("jest", "mocha", "ava", "nyc", "c8", "eslintConfig", "eslintIgnore")
    ),
    "tsconfig.json": _Layout(_load_json, _json, _keys("exclude", *(f"compilerOptions.{key}" for key in _STRICTNESS))),
    "Cargo.toml": _Layout(
        tomllib.loads,
        tomli_w.dumps,
        _keys("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "lints", "workspace.lints"),
    ),
}
