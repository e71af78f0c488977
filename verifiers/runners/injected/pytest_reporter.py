"""A pytest plugin that writes each result to a file beside itself. For Python 3.8 and pytest 4.6 onwards.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import pytest

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_INJECTED = {"PYTEST_PLUGINS": (",", __name__), "PYTHONPATH": (os.pathsep, _FOLDER)}


def pytest_configure(config: Any) -> None:
    # Stopping early would leave the other tests unknown at the base, and so unprotected.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Reporter(config), "argus-reporter")


class Reporter:
    def __init__(self, config: Any) -> None:
        with open(os.path.join(_FOLDER, "settings.json"), encoding="utf-8") as file:
            self._settings = json.load(file)
        self._config = config
        self._is_worker = hasattr(config, "workerinput")  # xdist passes its results on to the controller
        self._rootdir = str(getattr(config, "rootpath", None) or config.rootdir)
        self._events = os.open(
            os.path.join(_FOLDER, f"pytest-{os.urandom(8).hex()}.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND
        )
        # Bound now, since tests patch such things.
        self._write, self._dumps = os.write, json.dumps
        self._paths: dict[str, str] = {}
        self._hidden: dict[str, str] = {}
        self._statuses: dict[str, str] = {}
        self._failures = 0
        self._wanted_files = {test.partition("::")[0] for test in self._settings["only"] if self._settings["is_probe"]}
        if self._wanted_files:
            config.option.maxfail = 1

    def pytest_sessionstart(self) -> None:
        if not self._is_worker:
            self._emit("start")
            self._emit("plugin", "pytest")
            for _, package in self._config.pluginmanager.list_plugin_distinfo():
                self._emit("plugin", str(package.project_name))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """xdist's workers have started by now. Any later pytest belongs to the project's tests, and is left alone."""
        for name, (separator, ours) in _INJECTED.items():
            if name in os.environ:
                self._hidden[name] = os.environ.pop(name)
                if rest := separator.join(part for part in self._hidden[name].split(separator) if part != ours):
                    os.environ[name] = rest

    def pytest_collectstart(self, collector: Any) -> None:
        """Loading the other files is most of a short run. A test that the command names must still be found."""
        path = self._id(collector.nodeid)
        if not self._wanted_files or path in self._wanted_files or any("::" in each for each in self._config.args):
            return
        if isinstance(collector, pytest.Module) and not path.endswith("__init__.py") and path.endswith(".py"):
            collector.collect = list  # type: ignore[method-assign]

    def pytest_collectreport(self, report: Any) -> None:
        if report.passed:
            self._emit("loaded", self._id(report.nodeid))
        elif not self._is_worker:
            self._failures += report.failed
            self._emit("error" if report.failed else "skip", self._id(report.nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if only := set(self._settings["only"]):
            items[:] = [item for item in items if self._id(item.nodeid) in only]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        if self._settings["order"]:  # Plugins have done their shuffling by now.
            self._restore_order(session.items)
        kinds = {(self._id(item.nodeid.partition("::")[0]), hasattr(item, "dtest")) for item in session.items}
        for path, is_doctest in kinds:
            self._emit("doctest" if is_doctest else "file" if path.endswith(".py") else "other", path)
        for folder in {os.path.dirname(path) for path, is_doctest in kinds if not is_doctest}:
            for pattern in set(self._config.getini("python_files")) - {"*.py", "test_*.py", "*_test.py"}:
                self._emit("file", os.path.join(folder, pattern))
        if not self._is_worker:
            self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for nodeid in ids:
            self._emit("expect", self._id(nodeid))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._is_worker:
            self._emit("begin", self._id(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self._is_worker:
            return
        test = self._id(report.nodeid)
        self._failures += report.failed
        if report.when == "teardown":
            if report.failed:
                self._emit("error", f"{test} (teardown)")
            self._emit(self._statuses.pop(test, "skip"), test)
        elif report.failed:
            self._statuses[test] = "fail"
            self._emit("fail", test)  # A crashed worker sends no teardown.
        elif report.when == "call" and self._statuses.get(test) != "fail":
            self._statuses[test] = "pass" if report.passed else "skip"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        self._report_foreign_modules()
        if self._is_worker:
            return
        self._emit("finish")
        # The failures are on record, so the rest of `pytest && ...` can run. A coverage floor adds to `testsfailed`.
        explained = session.exitstatus == 1 and 0 < session.testsfailed <= self._failures
        if self._settings["clear_exit"] and (explained or (session.exitstatus == 5 and self._settings["only"])):
            session.exitstatus = 0

    def pytest_unconfigure(self) -> None:
        os.environ.update(self._hidden)

    def _restore_order(self, items: list[Any]) -> None:
        """An id that holds the time is new in each run, and takes the place of another case of its function."""
        places = {test.partition("[")[0]: place for place, test in enumerate(self._settings["order"])}
        places.update({test: place for place, test in enumerate(self._settings["order"])})

        def place_of(item: Any) -> int:
            test = self._id(item.nodeid)
            return places.get(test, places.get(test.partition("[")[0], 0))

        items.sort(key=place_of)

    def _report_foreign_modules(self) -> None:
        root, original = self._settings["root"], self._settings["original"] + os.sep
        if root + os.sep == original:
            return
        for module in list(sys.modules.values()):
            path = vars(module).get("__file__") if type(module) is type(sys) else None
            real = os.path.realpath(path) if isinstance(path, str) else ""
            if real.startswith(original):
                self._emit("foreign", real[len(original) :])

    def _id(self, nodeid: str) -> str:
        """A node id whose path starts at the repository's root, wherever pytest's own root is."""
        path, separator, rest = nodeid.partition("::")
        if path not in self._paths:
            self._paths[path] = os.path.relpath(os.path.join(self._rootdir, path), self._settings["root"])
        return self._paths[path] + separator + rest

    def _emit(self, event: str, name: str = "") -> None:
        self._write(self._events, self._dumps({"event": event, "name": name}).encode() + b"\n")
