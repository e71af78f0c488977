"""The kinds of check: Argus's own, and those that installed packages add."""

from collections.abc import Callable
from importlib.metadata import entry_points

from argus.core.mission.contract import Check
from argus.verifiers.checks.api import Api
from argus.verifiers.checks.command import Command
from argus.verifiers.checks.data import Data
from argus.verifiers.checks.diff import Diff
from argus.verifiers.checks.file import File
from argus.verifiers.checks.lint import Lint
from argus.verifiers.checks.metric import Metric
from argus.verifiers.checks.suite import Suite
from argus.verifiers.protocol import CannotRun, Verifier

ENTRY_POINT_GROUP = "argus.verifiers"

_BUILT_IN: dict[str, Callable[[Check], Verifier]] = {
    "api": Api,
    "auto": Suite,
    "command": Command,
    "data": Data,
    "diff": Diff,
    "file": File,
    "junit": Suite,
    "lint": Lint,
    "metric": Metric,
}


def verifier_for(check: Check) -> Verifier:
    """Raises `CannotRun` for an unknown kind or bad options. A plugin cannot replace a built-in kind."""
    kind = check.kind.lower()
    return (_BUILT_IN.get(kind) or _plugin(kind))(check)


def _plugin(kind: str) -> Callable[[Check], Verifier]:
    plugins = {point.name.lower(): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if kind not in plugins:
        known = ", ".join(sorted({*_BUILT_IN, *plugins}))
        raise CannotRun(f"there is no kind `{kind}`. Choose one of {known}, or install the plugin that adds it.")
    try:
        factory: Callable[[Check], Verifier] = plugins[kind].load()
    except Exception as error:
        raise CannotRun(f"the plugin {plugins[kind].value} did not load: {error!r}. Reinstall it.") from error
    return factory
