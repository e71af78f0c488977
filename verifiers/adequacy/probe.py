"""Measuring coverage and undoing hunks, with the tests nearest to a change, in the time of one run of them all.

One deadline covers everything. What is known when it passes is reported, and so is what is not.
"""

import asyncio
import posixpath
import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from argus.core.mission.contract import Check
from argus.core.mission.evidence import Adequacy, Names
from argus.core.text import count
from argus.verifiers.adequacy.hunks import Hunk, added_lines, hunks, spans, that_change_code
from argus.verifiers.adequacy.line_coverage import V8, CoveragePy, CoverageTool, GoCover, Istanbul, Lines, merged
from argus.verifiers.checks.comparison import PASSED, Results
from argus.verifiers.checks.suite import SuiteOptions
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.protocol import Shell
from argus.verifiers.reach import Reach
from argus.verifiers.runners import KNOWN, Launch
from argus.verifiers.runners.jest import Jest
from argus.verifiers.runners.node import NodeTest

LEAST_SECONDS = 3
"""A shorter run is mostly start-up, so a small project would get neither measure in the time of one."""
_STOPPING_SHARE = 0.05
"""Of the time, what is kept back for stopping, since a busy machine is late in noticing a deadline."""
_TRACING_FACTOR = 2
"""About how many times as long a run takes with coverage."""
_NEAREST_SHARE = 0.3


@dataclass
class Probe:
    check: Check
    shell: Shell
    """A copy that nothing uses afterwards, since a hunk may be left undone in it."""
    reach: Reach
    results: Results
    """Of the run that the work passed."""
    goals: Collection[str]
    """The tests that the work made pass, wrote or changed."""
    edits: Sequence[FileEdit]
    """The source files that changed."""
    suite_seconds: float
    """How long that run took."""

    def __post_init__(self) -> None:
        self._limit = SuiteOptions.of(self.check).evidence_time or max(self.suite_seconds, LEAST_SECONDS)
        self._deadline = time.monotonic() + self._limit * (1 - _STOPPING_SHARE)
        self._runners = [runner for runner in KNOWN if runner.is_in(self.reach)]
        self._lines: dict[str, Lines] = {}
        self._untried = [
            each for edit in self.edits if edit.old and edit.new for each in hunks(edit.path, edit.old, edit.new)
        ]
        self._drop_a_lone_hunk()
        self._only = self._selection()
        self._unnoticed: list[Hunk] = []
        self._is_tracing_over = False

    async def run(self) -> Adequacy:
        added = {edit.path: added_lines(edit.old or b"", edit.new or b"") for edit in self.edits}
        # The whole suite would take all the time that there is, so such a run is not started.
        if self._only or self.suite_seconds < self._seconds_left:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._seconds_left):
                    await self._measure()
        missed = {path: [at for at in added[path] if lines.get(at) is False] for path, lines in self._lines.items()}
        return Adequacy(
            tests=f"the {count(len(self._only), 'test')} nearest to the change" if self._only else "any test",
            untested=Names.of(f"{path}:{spans(each)}" for path, each in missed.items() if each),
            unnoticed=Names.of(map(str, self._unnoticed)),
            unmeasured=Names.of(edit.path for edit in self.edits if edit.path not in self._lines),
            is_out_of_time=not self._is_tracing_over,
            hunks_untried=len(self._untried),
        )

    def _selection(self) -> tuple[str, ...]:
        """Empty for all the tests, which are used if there is time for that."""
        by_file = any(isinstance(each, NodeTest) for each in self._runners)
        can_select = all(each.can_select or isinstance(each, NodeTest) for each in self._runners)
        if not can_select or self.suite_seconds * (_TRACING_FACTOR + len(self._untried)) <= self._limit:
            return ()
        chosen = nearest(self.results, self.goals, [edit.path for edit in self.edits])
        if not by_file:
            return chosen
        files, passing = set(map(_file, chosen)), self._passing
        whole = tuple(test for test in passing if _file(test) in files)
        return whole if len(whole) < len(passing) else ()

    async def _measure(self) -> None:
        began = time.monotonic()
        do_pass = await self._trace()
        self._is_tracing_over = True
        lap = (time.monotonic() - began) / _TRACING_FACTOR
        if self._untried:
            self._untried = await asyncio.to_thread(that_change_code, self._untried, self._contents)
            self._drop_a_lone_hunk()
        # If the selected tests fail as the work stands, their failing says nothing of a hunk.
        while do_pass and self._untried and lap < self._seconds_left:
            began, hunk = time.monotonic(), self._untried[0]
            await self.shell.write(hunk.path, hunk.undone)
            if await self._passes(self._launch()):
                self._unnoticed.append(hunk)
            self._untried.pop(0)
            await self.shell.write(hunk.path, self._contents[hunk.path])
            lap = time.monotonic() - began

    def _drop_a_lone_hunk(self) -> None:
        """Undoing it gives the base, on which the goals have been run."""
        if len(self._untried) == 1 and self.goals and all(edit.old for edit in self.edits):
            self._untried = []

    async def _trace(self) -> bool:
        """False if the tests fail. A tool counts only if a changed file ran, since tests may use a built copy."""
        is_jest = any(isinstance(runner, Jest) for runner in self._runners)
        tools: list[CoverageTool] = [CoveragePy(), GoCover(), Istanbul() if is_jest else V8()]
        texts = {path: content.decode(errors="replace") for path, content in self._contents.items()}
        jobs = [
            (tool, files) for tool in tools if (files := {p: t for p, t in texts.items() if re.search(tool.ending, p)})
        ]
        if not jobs:
            return True
        launch = self._launch()
        for tool, files in jobs:
            await tool.prepare(launch, files)
        if not await self._passes(launch):
            # It may be the tool that failed, as Vitest's does where it is not installed.
            self._is_tracing_over = True
            return bool(self._untried) and (not self._only or await self._passes(self._launch()))
        with suppress(
            KeyError, TypeError, AttributeError
        ):  # the report was written in the sandbox, and may be anything
            for tool, files in jobs:
                measured = merged(await tool.read(launch, files))
                if any(any(lines.values()) for lines in measured.values()):
                    self._lines |= {path: lines for path, lines in measured.items() if path in files}
        return True

    async def _passes(self, launch: Launch) -> bool:
        ran, report = await launch.run(self._runners, max(self._seconds_left, 0.01))
        if ran.exit_code is None:
            raise TimeoutError
        return report.finished and all(report.tests.get(test) in PASSED for test in self._only or self._passing)

    def _launch(self) -> Launch:
        return Launch(self.shell, self.check.run, self.reach, self.shell.new_folder(), self._only, is_probe=True)

    @property
    def _passing(self) -> list[str]:
        return [test for test, status in self.results.items() if status == "pass"]

    @property
    def _contents(self) -> dict[str, bytes]:
        return {edit.path: edit.new for edit in self.edits if edit.new}

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()


def nearest(results: Results, goals: Collection[str], paths: Collection[str]) -> tuple[str, ...]:
    """The goals, the tests beside them, and those named after a changed file. Empty if that is none or all."""
    passing = [test for test, status in results.items() if status == "pass"]
    stems = {posixpath.basename(re.sub(r"(/(__init__|index|mod|lib))?\.\w+$", "", path)).strip("_") for path in paths}
    groups = {_group(test) for test in goals}
    ranked = [
        *(test for test in passing if test in goals),
        *(test for test in passing if _group(test) in groups),
        *(test for test in passing if any(stem and stem in posixpath.basename(_group(test)) for stem in stems)),
    ]
    chosen = tuple(dict.fromkeys(ranked))[: max(len(goals), int(len(passing) * _NEAREST_SHARE), 1)]
    return chosen if len(chosen) < len(passing) else ()


def _group(test: str) -> str:
    """Its file, its package or its class."""
    return test.partition("::")[0] if "::" in test else test.rpartition(".")[0]


def _file(test: str) -> str:
    return test.partition("::")[0]
