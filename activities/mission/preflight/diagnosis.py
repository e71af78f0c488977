"""Telling a base that is red from a check that fails for want of something in the sandbox."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from argus.core.mission.contract import Check
from argus.core.text import headline
from argus.verifiers import Reading
from argus.verifiers.checks.comparison import PASSED

_MISSING = re.compile(r"No module named '([\w.]+)'|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)")
_PROGRAMS = {"python": "python3?|pytest|uv|poetry", "node": "node|npm|npx|pnpm|yarn", "cargo": "cargo", "go": "go"}
_DENIED = {
    "it needs the network. List the hosts with --network": re.compile(
        r"Temporary failure in name resolution|Could not resolve host|EAI_AGAIN|Network is unreachable"
        r"|The sandbox may not reach|network connectivity is disabled|dial tcp: lookup|dial udp|"
        r"--offline was specified",
        re.IGNORECASE,
    ),
    "it writes outside the repository, its home and /tmp": re.compile(r"Read-only file system|EROFS", re.IGNORECASE),
}
_REMEDY = (
    "Declare it in the project's manifest, activate the environment that has it, or add a `setup` to the contract."
)


class Situation(NamedTuple):
    intent: str
    paths: Collection[str]
    dependencies: Collection[str]
    """The names that the manifests declare, in lower case with hyphens."""
    install_failures: Mapping[str, str]
    """By the project's id, which begins with its ecosystem."""

    def failures_for(self, check: Check) -> list[str]:
        """All of them for a command such as `make test`, which may need any."""
        kinds = tuple(
            f"{kind}:" for kind, programs in _PROGRAMS.items() if re.search(rf"\b(?:{programs})\b", check.run)
        )
        return [failure for project, failure in self.install_failures.items() if project.startswith(kinds or "")]


class CheckDiagnosis(NamedTuple):
    text: str
    blocks: bool = False
    """Whether no change to the code could make the check pass."""


def has_passes(reading: Reading) -> bool:
    return reading.outcome == "pass" or any(status in PASSED for status in (reading.tests or {}).values())


def diagnose(check: Check, reading: Reading, situation: Situation) -> CheckDiagnosis | None:
    """A check of a kind that the user chose, such as `command`, is doubted but never refused."""
    if reading.outcome == "pass":
        return None
    nothing_ran = not has_passes(reading) and "fail" not in (reading.tests or {}).values()
    may_block = check.kind.lower() in ("auto", "junit") and not has_passes(reading)
    title = f"The check `{headline(check.name, 200)}`"
    modules = list(dict.fromkeys(python or node for python, node in _MISSING.findall(reading.output)))
    denials = [
        (why, line) for why, sign in _DENIED.items() for line in reading.output.splitlines() if sign.search(line)
    ]
    is_the_goal = modules and all(_is_named(module, situation.intent) for module in modules)
    lacks_something = modules or denials or (nothing_ran and reading.tests is not None)
    if may_block and lacks_something and not is_the_goal and (failures := situation.failures_for(check)):
        return CheckDiagnosis("\n".join([f"{title} cannot run.", *failures]), blocks=True)
    for module in modules:
        if found := _of_missing(module, check, reading.output, situation):
            verb = "cannot run" if may_block and found.blocks else "fails, at least in part"
            return CheckDiagnosis(f"{title} {verb}: {found.text}", may_block and found.blocks)
    for why, line in denials:
        verb = "cannot run" if may_block and nothing_ran else "fails, at least in part,"
        text = f"{title} {verb} in the sandbox: {why}. It printed: {headline(line.strip(), 200)}"
        return CheckDiagnosis(text, may_block and nothing_ran)
    if nothing_ran and (reading.tests is not None or modules):
        cause = f": `{modules[0]}` cannot be imported" if modules else ""
        return CheckDiagnosis(f"{title} loads no test at the base{cause}.")
    return (
        CheckDiagnosis(f"{title} cannot find a module of the project's.")
        if nothing_ran and "Cannot find module" in reading.output
        else None
    )


def _is_named(module: str, intent: str) -> bool:
    return bool(re.search(rf"\b{re.escape(module)}\b", intent, re.IGNORECASE))


def _of_missing(module: str, check: Check, output: str, situation: Situation) -> CheckDiagnosis | None:
    """None for a module that the work may be meant to write or to add."""
    if re.sub(r"[_.]", "-", module.lower()) in situation.dependencies:
        return CheckDiagnosis(
            f"the dependency `{module}` is not installed. Install it, or add a `setup` to the contract.", True
        )
    if "." in module or _is_named(module, situation.intent):
        return None
    is_chosen = check.author == "runtime"
    endings = (f"/{module}.py", f"/{module}/__init__.py")
    if own := next((path for path in sorted(situation.paths) if path.endswith(endings)), None):
        return CheckDiagnosis(f"the project's own {own} is not on Python's path.", is_chosen)
    # A test may import what has yet to be written. The project's source would not.
    importers = re.findall(rf"([\w./-]+\.py)\W[^\n]*\n\s*(?:import|from) {re.escape(module)}\b", output)
    if any("test" not in path.rpartition("/")[2] for path in importers):
        return CheckDiagnosis(f"`{module}` is not installed. {_REMEDY}", is_chosen)
    return None
