"""Choosing the project's own lint, format and type checks that a contract lacks."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from argus.core.mission.contract import Check, Contract
from argus.core.text import sendable
from argus.projects import linters
from argus.projects.linters import Purpose
from argus.projects.standards import Candidate
from argus.projects.suites import run_in
from argus.verifiers.pre_commit import PROGRAMS
from argus.verifiers.reach import Reach

_MOST_CHECKS = 8
_TIMEOUT_SECONDS = 600


async def choose(
    contract: Contract, candidates: Sequence[Candidate], reach_of: Callable[[str], Awaitable[Reach]]
) -> list[Check]:
    if not candidates:
        return []
    choice = _Choice()
    for check in contract.visible.all_checks:
        choice.note_existing(check, await reach_of(check.run))
    checks = {}
    for candidate in candidates:
        for check in choice.take(candidate, await reach_of(run_in(candidate.folder, candidate.command))):
            checks[check.name] = check
    taken = {check.name for check in contract.all_checks}
    return [check for name, check in checks.items() if name not in taken][:_MOST_CHECKS]


@dataclass
class _Choice:
    named: set[Purpose] = field(default_factory=set)
    """What the user has a check of their own for."""
    tools: set[tuple[str, str]] = field(default_factory=set)
    """The known tools that some check runs, each with its folder."""
    steps: list[list[str]] = field(default_factory=list)
    """All that the checks run, known or not."""

    def note_existing(self, check: Check, reach: Reach) -> None:
        known = [each[0] for argv in reach.steps if (each := linters.recognise(argv))]
        self._note(reach)
        if check.author == "operator":
            self.named.update(linter.purpose for linter in known)
            if check.kind.lower() == "lint" and not known:
                self.named.add("lint")

    def take(self, candidate: Candidate, reach: Reach) -> Iterator[Check]:
        """Each known tool gets a check of its own, since a recipe stops at the first that has old findings."""
        if candidate.is_hook:
            if "lint" not in self.named and not any(argv[0] in PROGRAMS for argv in self.steps):
                yield _check(candidate, candidate.command)
            return
        if self._must_run_whole(candidate, reach):
            self._note(reach)
            yield _check(candidate, candidate.command)
            return
        for argv in reach.steps if reach.folders == {candidate.folder} else ():
            if _is_literal(argv) and (known := linters.recognise(argv)):
                linter, arguments = known
                if linter.purpose not in self.named and not self._runs(linter.name, candidate.folder):
                    self.tools.add((linter.name, candidate.folder))
                    yield _check(candidate, linter.command(arguments), linter.pattern)

    def _must_run_whole(self, candidate: Candidate, reach: Reach) -> bool:
        """For an entry point that cannot be taken apart into known tools, if it only checks and repeats nothing."""
        known = [each[0] for argv in reach.steps if (each := linters.recognise(argv))]
        is_known = len(known) == len(reach.steps) and all(map(_is_literal, reach.steps))
        if not candidate.purpose or not reach.steps or (is_known and reach.folders == {candidate.folder}):
            return False
        if candidate.purpose == "format" and "check" not in candidate.command:
            return False
        repeats = any(self._runs(each.name, folder) for each in known for folder in reach.folders)
        repeats |= any(argv in self.steps for argv in reach.steps)
        is_named = not self.named.isdisjoint([candidate.purpose, *(each.purpose for each in known)])
        return not (repeats or is_named or any(map(linters.writes, reach.steps)))

    def _runs(self, tool: str, folder: str) -> bool:
        """A run at the root covers the folders below."""
        return not self.tools.isdisjoint({(tool, folder), (tool, "")})

    def _note(self, reach: Reach) -> None:
        self.steps += reach.steps
        known = [each[0] for argv in reach.steps if (each := linters.recognise(argv))]
        self.tools.update((linter.name, folder) for linter in known for folder in reach.folders)


def _is_literal(argv: list[str]) -> bool:
    return not re.search(r"[$`<>]", " ".join(argv))


def _check(candidate: Candidate, command: str, pattern: str | None = None) -> Check:
    given = {"pattern": pattern, "files": candidate.files, "exclude": candidate.exclude}
    options: dict[str, JsonValue] = {key: sendable(value) for key, value in given.items() if value}
    run = sendable(run_in(candidate.folder, command))
    return Check(name=run, kind="lint", run=run, options=options, author="runtime", timeout_seconds=_TIMEOUT_SECONDS)
