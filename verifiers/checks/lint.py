"""`lint`: a linter or type checker, which must find nothing new, or nothing at all."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal, TypeAlias

from pydantic import TypeAdapter

from argus.core.mission.contract import Check
from argus.core.text import count
from argus.core.values import AnyCase
from argus.verifiers import pre_commit
from argus.verifiers.checks.command import by_exit_code, require_ran, run, was_cut_short
from argus.verifiers.options import Options, Regex, RepoPaths, require_command
from argus.verifiers.protocol import CannotRun, Case, Ran, Reading, Subject

_Finding: TypeAlias = tuple[str, str]
"""A path and a message. The line number is left out, since any edit above it moves it."""

_FORMS = tuple(
    re.compile(form, re.MULTILINE)
    for form in (
        r"^(?P<message>\S.*)\n *--> (?P<path>.+?)(?::\w+ \d+)?:\d+:\d+$",  # ruff, rustc, clippy
        r"^ *(?!-->)(?P<path>[^\s:|][^:|\n]*\.\w+):\d+(?::\d+)?(?::| -) (?!note:)(?P<message>.+)$",  # most tools
        r"^(?P<path>[^\s(][^(\n]*)\(\d+,\d+\): (?P<message>.+)$",  # tsc
        r"^(?P<message>[Ww]ould reformat):? (?P<path>.+)$",  # ruff format, black
    )
)
_UNDER_A_PATH = re.compile(r"^(\S.*\.\w+)\n((?: +\d+:\d+ +.+\n?)+)", re.MULTILINE)  # eslint
_POSITION = re.compile(r"(?<=line )\d+|(?<=:)\d+\b|(?<=\()\d+(?= ?[>/] ?\d+)")


class LintOptions(Options):
    allow: Annotated[Literal["existing", "none"], AnyCase] = "existing"
    pattern: Regex | None = None
    files: Regex | None = None
    exclude: Regex | None = None
    protect: RepoPaths = ()


class Lint:
    def __init__(self, check: Check) -> None:
        require_command(check)
        self._check, self._options = check, LintOptions.of(check)
        if self._options.pattern and "message" not in re.compile(self._options.pattern).groupindex:
            raise CannotRun("`pattern` needs a group named `message`, as in `(?P<path>\\S+) (?P<message>.+)`.")

    async def measure(self, base: Subject) -> Reading:
        ran, found = await self._run(base)
        require_ran(self._check, ran)
        if self._options.allow == "existing" and (ran.cut or (ran.exit_code and not found)):
            raise CannotRun(
                f"it exited with {ran.exit_code}, and its findings could not all be read. Have it print one to a line, "
                f"as `path:line: message`, or give a `pattern`. {ran.quoted}"
            )
        return self._reading(ran, found, new=[]).but(protects=self._options.protect)

    async def judge(self, case: Case) -> Reading:
        ran, found = await self._run(case.candidate)
        before = TypeAdapter(list[_Finding]).validate_python(case.before.details or [])
        deleted = {change.path for change in await case.candidate.changes() if change.status == "deleted"}
        reading = self._reading(ran, found, _new(before, found, deleted))
        if reading.outcome != "pass" and not reading.failing:
            return reading.as_a_whole(self._check.name, case.before)
        if (case.before.outcome, reading.outcome) == ("fail", "pass"):
            return reading.but(fixed=_named(before) or (self._check.name,))
        return reading

    async def _run(self, subject: Subject) -> tuple[Ran, list[_Finding]]:
        ran = await run(self._check, subject)
        output = ran.output.replace(f"{(await subject.shell()).root}/", "")
        found = [(path.removeprefix("./"), " ".join(text.split())) for path, text in self._read(output)]
        kept = [(path, _POSITION.sub("N", message)) for path, message in found if self._covers(path or message)]
        if found and not kept and not was_cut_short(ran):  # The findings that do not count explain the exit code.
            ran = ran._replace(exit_code=0)
        return ran, kept

    def _covers(self, path: str) -> bool:
        files, exclude = self._options.files, self._options.exclude
        return bool(re.search(files or "", path)) and not (exclude and re.search(exclude, path))

    def _read(self, output: str) -> Iterator[_Finding]:
        """A hook may print in any form, so where none is known each of its lines is a finding."""
        if self._options.pattern or not (hooks := pre_commit.failed_hooks(output)):
            yield from self._parse(output)
            return
        for hook, printed in hooks:
            lines = (re.sub(r"\b\d+\b", "N", line) for line in printed.splitlines() if line.strip())
            yield from list(self._parse(printed)) or (("", f"{hook}: {line}") for line in lines)

    def _parse(self, output: str) -> Iterator[_Finding]:
        for form in (re.compile(self._options.pattern, re.MULTILINE),) if self._options.pattern else _FORMS:
            yield from (
                (match.groupdict().get("path") or "", match["message"] or "") for match in form.finditer(output)
            )
        for path, lines in () if self._options.pattern else _UNDER_A_PATH.findall(output):
            yield from ((path, line.split(maxsplit=1)[-1]) for line in lines.splitlines())

    def _reading(self, ran: Ran, found: list[_Finding], new: list[_Finding]) -> Reading:
        if was_cut_short(ran) or (ran.exit_code and not found):
            return by_exit_code(self._check, ran)
        if ran.cut:
            return Reading(outcome="fail", summary="more findings than could be read", output=ran.output)
        old = list((Counter(found) - Counter(new)).elements())
        failing, tolerated = (found, []) if self._options.allow == "none" else (new, old)
        return Reading(
            outcome="fail" if failing else "pass",
            summary=count(len(found), "finding") + (f", {len(new):,} new" if new else ""),
            output=ran.output,
            failing=_named(failing),
            broken=_named(new),
            tolerated=_named(tolerated),
            details=[list(finding) for finding in found],
        )


def _new(before: list[_Finding], now: list[_Finding], deleted: set[str]) -> list[_Finding]:
    """A finding that moved out of a deleted file, as in a rename, is not new."""
    moved = Counter(message for path, message in before if path in deleted)
    new = []
    for path, message in (Counter(now) - Counter(before)).elements():
        moved[message] -= 1
        if moved[message] < 0:
            new.append((path, message))
    return new


def _named(findings: list[_Finding]) -> tuple[str, ...]:
    return tuple(f"{path}: {message}" if path else message for path, message in findings)
