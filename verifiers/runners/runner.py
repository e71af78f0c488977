"""How a test runner is made to report each test, wherever in a command it is started."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Protocol

from argus.core.text import printable
from argus.verifiers.pre_commit import STAGE_THE_WORK
from argus.verifiers.protocol import Ran, Shell, Status
from argus.verifiers.reach import Reach
from argus.verifiers.runners.environment import Export, env_shim, restore_script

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
    order: Sequence[str] = ()
    """An earlier run's order of tests, for pytest to keep to even if a plugin shuffles them."""
    is_probe: bool = False
    """Whether all that matters is if `only` pass. Then other files need not load, and a failure may end the run."""
    preamble: list[str] = field(default_factory=list)
    exports: list[Export] = field(default_factory=list)
    flags: dict[str, list[str]] = field(default_factory=dict)
    """More arguments for `jest` and for `vitest`."""

    async def run(self, runners: Sequence["TestFramework"], seconds: float) -> tuple[Ran, "RunnerReport"]:
        report = RunnerReport()
        for runner in runners:
            await runner.prepare(self)
        if self.reach.uses_pre_commit:
            self.preamble.append(STAGE_THE_WORK)
        if self.reach.uses_tox_or_nox:
            await self._export_through_tox_and_nox()
        if self.reach.empties_environment:
            await self._export_through_env()
        ran = await self.shell.run(self.script, timeout_seconds=seconds)
        for runner in runners:
            await runner.read(self, ran, report)
        report.may_have_skipped_steps = bool(ran.exit_code and report.failures_in_exit and self.reach.has_several_steps)
        return ran, report

    @property
    def script(self) -> str:
        return "; ".join([*self.preamble, self.command])

    def export(self, name: str, value: str, *, joined_by: str | None = None) -> None:
        """Set a variable, or with `joined_by` put something in front of what it holds."""
        self.exports.append(export := Export(name, value, joined_by))
        self.preamble.append(export.statement)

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

    async def _export_through_tox_and_nox(self) -> None:
        await self.put("tox/settings.json", json.dumps(self.exports))
        await self.inject("environment_keeper.py", "tox/sitecustomize.py")
        # Last, since the other `sitecustomize` modules each load the one that they displace.
        self.preamble.append(f'export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{shlex.quote(self.folder)}/tox')

    async def _export_through_env(self) -> None:
        restore = await self.put("env/restore.sh", restore_script(self.exports))
        self.preamble.append(f"chmod +x {shlex.quote(await self.put('env/env', env_shim(restore)))}")
        self.command = re.sub(r"(?<![\w/.])(?:/usr)?/bin/env(?= +-)", "env", self.command)
        self.export("PATH", f"{self.folder}/env", joined_by=":")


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
    order: list[str] = field(default_factory=list)
    """The tests as pytest meant to run them."""
    plugins: set[str] = field(default_factory=set)
    """pytest, and the installed packages that it loaded as plugins."""
    failures_in_exit: bool = False
    """Some runner's failures could not be kept out of its exit code."""
    may_have_skipped_steps: bool = False
    """That exit code may have stopped a command that has more to it than the runner."""
    reporter_missing: bool = False
    """Tests ran and failed, but something in the command kept the reporter out."""
    output: str = ""
    """The output in a form for people, where the runner was made to print another."""
    misuse: str = ""
    """Why the command, rather than the code, is at fault."""

    @property
    def exit_is_clear(self) -> bool:
        """Failing tests were kept out of the exit code, so any that is left has another cause."""
        return self.started and not self.failures_in_exit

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
    sets |= {"foreign": report.foreign, "plugin": report.plugins}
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
            report.order.append(name)
        elif event == "begin":
            report.running.add(name)
        elif event in sets:
            sets[event].add(name)
    if sessions or expected - ended:
        report.finished = False
