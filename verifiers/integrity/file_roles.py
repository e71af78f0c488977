"""Which of a repository's files judge the work, and which are the work."""

import posixpath
import re
from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

from argus.verifiers import makefile
from argus.verifiers.globs import matches
from argus.verifiers.integrity import settings
from argus.verifiers.reach import Reach

FileRole: TypeAlias = Literal["source", "test", "settings", "script", "makefile", "hook", "shadow"]

_TEST_FOLDERS = {"tests", "__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata"}
_DOUBTFUL_FOLDERS = {"test", "testing", "spec", "specs", "e2e"}
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py|tests?\.py")
_OTHER_TEST = re.compile(r"conftest\.py|tests\.rs|.*_(test\.go|spec\.rb|test\.rb)|.*[._-](test|spec)\.[cm]?[jt]sx?")
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "iniconfig", "unittest", "doctest", "argus_pytest_reporter"}
_TOOL_MODULES = {"coverage", "tox", "nox", "ruff", "mypy", "flake8", "pylint", "pyright", "black"}
_TOP_MODULE = re.compile(r"(?:src/)?(\w+)(?:/__init__|/__main__)?\.py")
_START_UP = re.compile(
    r"(.*/)?((site|user)customize(\.py|/.*)|[^/]*\.(dist|egg)-info/entry_points\.txt|[^/]*\.pyc"
    r"|(site-packages|node_modules|\.venv/bin)/.*)"
)


class FileRoles:
    def __init__(self, base: Collection[str], reach: Reach, protected: Iterable[str], tests: Iterable[str]) -> None:
        """`protected` and `tests` are globs: what the checks said that they rest on, and where they found tests."""
        self._base, self._reach = frozenset(base), reach
        self._protected, self._tests = tuple(protected), tuple(tests)
        self._holding_tests = {folder for path in base if _is_test_name(path) for folder in _owners(path)}

    def add_tests(self, paths: Iterable[str]) -> None:
        self._tests += tuple(paths)

    def role(self, path: str, content: bytes) -> FileRole:
        """`content` is the base's, if the file is there."""
        if path not in self._base and (implicit := self._implicit_role(path, content)):
            return implicit
        if path in self._reach.goals:
            return "makefile"
        if settings.holds_settings(path) and not self._in_test_folder(path):
            return "settings"
        if self._is_test(path, content):
            return "test"
        is_script = path in self._reach.scripts and path in self._base and path not in self._reach.observed
        return "script" if is_script or matches(path, self._protected) else "source"

    def _is_test(self, path: str, content: bytes) -> bool:
        name = posixpath.basename(path)
        if self._in_test_folder(path) or _OTHER_TEST.fullmatch(name) or matches(path, self._tests):
            return True
        if not _PYTHON_TEST.fullmatch(name):
            return False
        # A runner imports a new `test_*.py` whatever it holds. An old one may be a library's own module.
        is_collected = path not in self._base and name != "tests.py"
        declares = re.search(rb"def test|TestCase\):", content) and re.search(rb"assert|pytest|unittest", content)
        return is_collected or bool(declares)

    def _in_test_folder(self, path: str) -> bool:
        parts = path.split("/")
        for depth, name in enumerate(parts[:-1]):
            parent, folder = "/".join(parts[:depth]), "/".join(parts[: depth + 1])
            is_subpackage = posixpath.join(parent, "__init__.py") in self._base
            if name in _TEST_FOLDERS or (name == "test" and not is_subpackage):
                return True
            if name in _DOUBTFUL_FOLDERS and folder in self._holding_tests:
                return True
        return False

    def _implicit_role(self, path: str, content: bytes) -> FileRole | None:
        """New files that take effect by being there."""
        folder, name = posixpath.split(path)
        if self._shadows_a_module(path):
            return "shadow"
        for used, goals in self._reach.goals.items():
            # make prefers some names to others, and skips a target that exists as a file.
            if posixpath.dirname(used) == folder and name in (*makefile.NAMES, *goals):
                return "shadow"
        is_path_file = name.endswith(".pth") and b"\0" not in content[:1_024]  # PyTorch's weights share the ending.
        return "hook" if is_path_file or (_START_UP.fullmatch(path) and not self._in_test_folder(path)) else None

    def _shadows_a_module(self, path: str) -> bool:
        name = top[1] if (top := _TOP_MODULE.fullmatch(path)) else ""
        is_used = name in _RUNNER_MODULES or (name in _TOOL_MODULES and self._reach.runs(name))
        return is_used and self._base.isdisjoint((f"{name}/__init__.py", f"src/{name}/__init__.py"))


def _is_test_name(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_PYTHON_TEST.fullmatch(name) or _OTHER_TEST.fullmatch(name))


def _owners(path: str) -> Iterable[str]:
    """The folders above a test, up to the nearest `tests`: `numpy/testing/tests/` says nothing of `numpy/testing/`."""
    folder = posixpath.dirname(path)
    while folder and posixpath.basename(folder) not in _TEST_FOLDERS:
        yield folder
        folder = posixpath.dirname(folder)
