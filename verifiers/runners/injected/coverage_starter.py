"""Loaded as `sitecustomize`, this has coverage.py measure some files in each process. For Python 3.8 onwards."""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import json
import os
import sys
import warnings
from contextlib import suppress
from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def _start() -> None:
    with open(os.path.join(_FOLDER, "settings.json"), encoding="utf-8") as file:
        settings = json.load(file)
    if importlib.util.find_spec("pytest_cov") and not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        # Its own measurement would suspend this one.
        os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "") + " --no-cov"
    if not importlib.util.find_spec("coverage"):
        _load_the_copy_of_argus()
    import coverage

    files = {os.path.join(settings["root"], path): path for path in settings["files"]}
    measurement = coverage.Coverage(data_file=None, config_file=False, include=list(files))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        measurement.start()
    atexit.register(_report, measurement, files)


def _load_the_copy_of_argus() -> None:
    sys.path.append(os.path.join(_FOLDER, "coverage.zip"))
    spec = importlib.util.find_spec("coverage")
    if spec and spec.loader:
        package = sys.modules["coverage"] = importlib.util.module_from_spec(spec)
        package.__path__.append(_FOLDER)  # for its C tracer, which cannot be imported from an archive
        spec.loader.exec_module(package)


def _report(measurement: Any, files: dict[str, str]) -> None:
    warnings.simplefilter("ignore")
    measurement.stop()
    with open(os.path.join(_FOLDER, f"{os.urandom(8).hex()}.jsonl"), "w", encoding="utf-8") as out:
        for file, path in files.items():
            with suppress(Exception):  # a test may have moved the file, or left it in a state that does not parse
                _, statements, _, missing, _ = measurement.analysis2(file)
                out.write(json.dumps({"path": path, "statements": statements, "missing": missing}) + "\n")


def _load_the_displaced_sitecustomize() -> None:
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(_FOLDER) + 1 :])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _load_the_displaced_sitecustomize()
    with suppress(Exception):  # on a Python that this coverage.py does not support, nothing is measured
        _start()
