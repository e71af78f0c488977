"""Loaded as `sitecustomize`, this makes tox and nox pass the reporters' variables on. For Python 3.8 onwards.

Their own options would not do: a project's `set_env` or `env=` replaces whatever is passed in.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import subprocess
import sys
from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_plain_init = subprocess.Popen.__init__


def _init(self: Any, *arguments: Any, **options: Any) -> None:
    if options.get("env") is not None and ("tox" in sys.modules or "nox" in sys.modules):
        options["env"] = _restored(dict(options["env"]))
    _plain_init(self, *arguments, **options)


def _restored(env: dict[str, str]) -> dict[str, str]:
    with open(os.path.join(_FOLDER, "settings.json"), encoding="utf-8") as file:
        exports = json.load(file)
    for name, value, separator in exports:
        if value not in env.get(name, ""):
            env[name] = value + separator + env[name] if separator and env.get(name) else value
    if "PYTHONPATH" in env:  # Any tox that the project's tests start is left alone.
        env["PYTHONPATH"] = os.pathsep.join(part for part in env["PYTHONPATH"].split(os.pathsep) if part != _FOLDER)
    return env


def _load_the_displaced_sitecustomize() -> None:
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(_FOLDER) + 1 :])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    subprocess.Popen.__init__ = _init  # type: ignore[method-assign]
    _load_the_displaced_sitecustomize()
