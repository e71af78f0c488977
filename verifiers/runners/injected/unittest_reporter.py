"""Loaded as `sitecustomize`, this makes unittest write each result to a file beside it. For Python 3.8 onwards."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import unittest
from collections.abc import Iterator
from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_STATUSES = {
    "startTest": "begin",
    "addSuccess": "pass",
    "addFailure": "fail",
    "addError": "fail",
    "addUnexpectedSuccess": "fail",
    "addSkip": "skip",
    "addExpectedFailure": "skip",
}
_plain_run = unittest.TextTestRunner.run


class Reporter:
    def __init__(self) -> None:
        with open(os.path.join(_FOLDER, "settings.json"), encoding="utf-8") as file:
            self._settings = json.load(file)
        path = os.path.join(_FOLDER, f"unittest-{os.urandom(8).hex()}.jsonl")
        self._events = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        # Bound now, since tests patch such things.
        self._write, self._dumps = os.write, json.dumps

    def run(self, runner: Any, suite: Any) -> Any:
        self._emit("start")
        if only := self._settings["only"]:
            suite = unittest.TestSuite(test for test in _flattened(suite) if test.id() in only)
        for module in {type(test).__module__ for test in _flattened(suite)}:
            self._emit("file", getattr(sys.modules.get(module), "__file__", ""))
        result = runner._makeResult()
        runner._makeResult, runner.failfast = lambda: result, False
        for method in (*_STATUSES, "addSubTest"):
            self._watch(result, method)
        _plain_run(runner, suite)
        self._report_foreign_modules()
        self._emit("finish")
        # The failures are printed and on record, so the rest of `python -m unittest && ...` can run.
        result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    def _watch(self, result: Any, method: str) -> None:
        plain = getattr(result, method)

        def watched(test: Any, *details: Any) -> Any:
            if method != "addSubTest" or details[-1] is not None:
                self._record(_STATUSES.get(method, "fail"), getattr(test, "test_case", test))
            return plain(test, *details)

        setattr(result, method, watched)

    def _record(self, status: str, test: Any) -> None:
        name, outside_a_test = test.id(), "error" if status == "fail" else status
        if name.startswith("unittest.loader."):
            status, name = outside_a_test, _in_full(name.split(".", 3)[3])
        elif fixture := re.fullmatch(r"(setUp|tearDown)(?:Class|Module) \((.*)\)", name):
            status, name = outside_a_test, fixture[2] + (" (teardown)" if fixture[1] == "tearDown" else "")
        self._emit(status, name)

    def _report_foreign_modules(self) -> None:
        root, original = self._settings["root"] + os.sep, self._settings["original"] + os.sep
        for module in list(sys.modules.values()) if root != original else ():
            path = vars(module).get("__file__") if type(module) is type(sys) else None
            if isinstance(path, str) and os.path.realpath(path).startswith(original):
                self._emit("foreign", os.path.realpath(path)[len(original) :])

    def _emit(self, event: str, name: str = "") -> None:
        self._write(self._events, self._dumps({"event": event, "name": name}).encode() + b"\n")


def _in_full(module: str) -> str:
    """Of a module that was named on the command line and does not import, unittest keeps only the last part."""
    for argument in () if "discover" in sys.argv else sys.argv[1:]:
        parts = re.split(r"[./]", os.path.relpath(argument or "."))
        if module in parts:
            return ".".join(parts[: parts.index(module) + 1])
    return module


def _flattened(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from _flattened(member)
    else:
        yield suite


def _reporting_run(runner: Any, suite: Any) -> Any:
    """Any unittest that the tests start themselves, here or in a child process, is left alone."""
    search_path = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = os.pathsep.join(part for part in search_path.split(os.pathsep) if part != _FOLDER)
    _install(_plain_run)
    try:
        return Reporter().run(runner, suite)
    finally:
        _install(_reporting_run)
        os.environ["PYTHONPATH"] = search_path


def _install(run: Any) -> None:
    unittest.TextTestRunner.run = run  # type: ignore[method-assign]


def _load_the_displaced_sitecustomize() -> None:
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != _FOLDER])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _install(_reporting_run)
    _load_the_displaced_sitecustomize()
