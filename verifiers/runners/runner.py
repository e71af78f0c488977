"""How a test runner is made to report each test, wherever in a command it is started."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Protocol

from argus.core.text import printable
from argus.verifiers.protocol import Ran, Shell, Status
from argus.verifiers.reach import Reach

_WORST_FIRST: tuple[Status, ...] = ("error", "fail", "flaky", "pass", "skip")
# Read now, so that an upgrade of the installed files cannot change what a running worker injects.
_INJECTED = {
    file.name: file.read_text(encoding="utf-8")
    for file in (resources.files(__package__) / "injected").iterdir()
    if file.name.endswith((".py", ".mjs"))
}


@dataclass
class Launch:
    """One run of a check's command, which runners adjust before it starts."""

    shell: Shell
    command: str
    reach: Reach
    folder: str
    """This run's own, outside the tree."""
    only: tuple[str, ...] = ()
    """The tests to run again. Empty for all."""
    preamble: list[str] = field(default_factory=list)
    flags: dict[str, list[str]] = field(default_factory=dict)
    """More arguments for `jest` and for `vitest`."""

    async def run(self, runners: Sequence["TestFramework"], seconds: float) -> tuple[Ran, "RunnerReport"]:
        report = RunnerReport()
        for runner in runners:
            await runner.prepare(self)
        ran = await self.shell.run(self.script, timeout_seconds=seconds)
        for runner in runners:
            await runner.read(self, ran, report)
        report.exit_is_clear &= len(runners) == 1
        return ran, report

    @property
    def script(self) -> str:
        return "; ".join([*self.preamble, self.command])

    def export(self, name: str, value: str, *, joined_by: str | None = None) -> None:
        """Set a variable, or with `joined_by` put something in front of what it holds."""
        rest = f'"${{{name}:+{joined_by}${name}}}"' if joined_by else ""
        self.preamble.append(f"export {name}={shlex.quote(value)}{rest}")

    async def put(self, name: str, content: str) -> str:
        await self.shell.write(f"{self.folder}/{name}", content.encode())
        return f"{self.folder}/{name}"

    async def inject(self, source: str, name: str) -> str:
        """Copy in one of the files in `injected/`."""
        return await self.put(name, _INJECTED[source])

    async def collect(self, glob: str) -> list[str]:
        """What the run wrote into its folder."""
        paths = sorted(await self.shell.find(f"{self.folder}/{glob}"))
        return [(await self.shell.read(path) or b"").decode(errors="replace") for path in paths]

    def relative(self, text: str) -> str:
        return text.replace(f"{self.shell.root}/", "")


@dataclass
class RunnerReport:
    """What the runners said in one run."""

    started: bool = False
    finished: bool = True
    tests: dict[str, Status] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
    """Tests that began and never ended."""
    loaded: set[str] = field(default_factory=set)
    test_files: set[str] = field(default_factory=set)
    """Globs."""
    doctest_files: set[str] = field(default_factory=set)
    foreign: set[str] = field(default_factory=set)
    """Files imported from the user's checkout instead of the copy."""
    exit_is_clear: bool = False
    """Failing tests were kept out of the exit code, so any that is left has another cause."""
    reporter_missing: bool = False
    """Tests ran and failed, but something in the command kept the reporter out."""
    output: str = ""
    """The output in a form for people, where the runner was made to print another."""
    misuse: str = ""
    """Why the command, rather than the code, is at fault."""

    def add(self, test: str, status: Status) -> None:
        """A test that ran more than once has its worst result."""
        test = printable(test)
        self.tests[test] = min(status, self.tests.get(test, status), key=_WORST_FIRST.index)


class TestFramework(Protocol):
    can_select: bool
    """Whether it honours `Launch.only`."""

    def is_in(self, reach: Reach) -> bool: ...

    async def prepare(self, launch: Launch) -> None: ...

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None: ...


def records(lines: str) -> Iterator[dict[str, Any]]:
    """JSON lines, less one that a crash cut off."""
    for line in lines.split("\n"):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def read_events(launch: Launch, lines: str, report: RunnerReport) -> None:
    """Take in one process's events, as the reporters in `injected/` write them."""
    sessions, expected, ended = 0, set(), set()
    sets = {"loaded": report.loaded, "file": report.test_files, "doctest": report.doctest_files}
    for record in records(lines):
        event, name = record.get("event"), launch.relative(str(record.get("name")))
        if event in ("start", "finish"):
            report.started = True
            sessions += 1 if event == "start" else -1
        elif event in _WORST_FIRST:
            ended.add(name)
            report.running.discard(name)
            report.add(name, event)
        elif event == "expect":
            expected.add(name)
        elif event == "begin":
            report.running.add(name)
        elif event == "foreign":
            report.foreign.add(name)
        elif event in sets:
            sets[event].add(name)
    if sessions or expected - ended:
        report.finished = False
