"""Measuring coverage and undoing hunks, with the tests that are nearest to a change and within a time limit."""

import posixpath
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from argus.core.mission.contract import Check
from argus.core.mission.evidence import Adequacy, Names
from argus.core.text import count
from argus.verifiers.adequacy.hunks import Hunk, added_lines, hunks, spans
from argus.verifiers.adequacy.line_coverage import V8, CoveragePy, CoverageTool, GoCover, Istanbul, Lines, merged
from argus.verifiers.checks.comparison import PASSED, Results
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.protocol import Shell
from argus.verifiers.reach import Reach
from argus.verifiers.runners import KNOWN, Launch, RunnerReport
from argus.verifiers.runners.jest import Jest

LEAST_SECONDS = 3
"""The limit for a suite so short that starting its runner is most of a run."""
_SUITE_SHARE = 0.8
"""The rest of one run of the suite is left for setting up the last run and reading its report."""
_TRACING_FACTOR = 1.5
"""For a long suite that can only be run whole, which could never be traced in the time of a plain run."""
_WHOLE_SUITE_SECONDS = 2
_NEAREST_SHARE = 0.3


@dataclass
class Probe:
    check: Check
    shell: Shell
    reach: Reach
    results: Results
    """Of the run that the work passed."""
    goals: Collection[str]
    """The tests that the work made pass, wrote or changed."""
    edits: Sequence[FileEdit]
    """The source files that changed."""
    suite_seconds: float

    def __post_init__(self) -> None:
        self._runners = [runner for runner in KNOWN if runner.is_in(self.reach)]
        self._limit = max(self.suite_seconds * _SUITE_SHARE, LEAST_SECONDS)
        can_select = all(each.can_select for each in self._runners) and self.suite_seconds > _WHOLE_SUITE_SECONDS
        self._only = nearest(self.results, self.goals, [edit.path for edit in self.edits]) if can_select else ()

    async def run(self) -> Adequacy:
        deadline = time.monotonic() + self._limit
        lines = await self._coverage()
        missed = {
            edit.path: {
                line
                for line in added_lines(edit.old or b"", edit.new or b"")
                if lines.get(edit.path, {}).get(line) is False
            }
            for edit in self.edits
        }
        every = [each for edit in self.edits if edit.old and edit.new for each in hunks(edit.path, edit.old, edit.new)]
        # With one hunk in all, undoing it gives the base, on which the tests have been run.
        untried = every if len(every) > 1 or any(not edit.old for edit in self.edits) or not self.goals else []
        unnoticed, lap = [], 0.0 if self._only else self.suite_seconds
        while untried and (began := time.monotonic()) + lap < deadline:
            if not await self._is_noticed(hunk := untried.pop(0), deadline - began):
                unnoticed.append(str(hunk))
            lap = time.monotonic() - began
        return Adequacy(
            tests=f"the {count(len(self._only), 'test')} nearest to the change" if self._only else "any test",
            untested=Names.of(f"{path}:{spans(each)}" for path, each in missed.items() if each),
            unnoticed=Names.of(unnoticed),
            unmeasured=Names.of(edit.path for edit in self.edits if edit.path not in lines),
            hunks_untried=len(untried),
        )

    async def _coverage(self) -> dict[str, Lines]:
        """Empty unless the run ended and some changed file ran, since the tests may use a built copy of the source."""
        is_jest = any(isinstance(runner, Jest) for runner in self._runners)
        tools: list[CoverageTool] = [CoveragePy(), GoCover(), Istanbul() if is_jest else V8()]
        texts = {edit.path: edit.new.decode(errors="replace") for edit in self.edits if edit.new}
        jobs = [
            (tool, files) for tool in tools if (files := {p: t for p, t in texts.items() if re.search(tool.ending, p)})
        ]
        if not jobs:
            return {}
        launch = self._launch()
        for tool, files in jobs:
            await tool.prepare(launch, files)
        seconds = self._limit if self._only else max(self._limit, self.suite_seconds * _TRACING_FACTOR)
        ran, report = await launch.run(self._runners, seconds)
        if ran.exit_code is None or not self._all_pass(report):
            return {}
        try:
            measured = [merged(await tool.read(launch, files)) for tool, files in jobs]
        except (KeyError, TypeError, AttributeError):  # the report was written in the sandbox, and may hold anything
            return {}
        return {
            path: lines
            for files in measured
            if any(any(lines.values()) for lines in files.values())
            for path, lines in files.items()
        }

    async def _is_noticed(self, hunk: Hunk, seconds: float) -> bool:
        """A run that does not end in time counts as noticed, so that nothing is claimed without evidence."""
        content = next(edit.new for edit in self.edits if edit.path == hunk.path) or b""
        await self.shell.write(hunk.path, hunk.undone)
        try:
            ran, report = await self._launch().run(self._runners, seconds)
        finally:
            await self.shell.write(hunk.path, content)
        return ran.exit_code is None or not self._all_pass(report)

    def _all_pass(self, report: RunnerReport) -> bool:
        wanted = self._only or [test for test, status in self.results.items() if status == "pass"]
        return report.finished and all(report.tests.get(test) in PASSED for test in wanted)

    def _launch(self) -> Launch:
        return Launch(self.shell, self.check.run, self.reach, self.shell.new_folder(), self._only)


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
    chosen = tuple(dict.fromkeys(ranked))[: max(len(goals), int(len(passing) * _NEAREST_SHARE))]
    return chosen if len(chosen) < len(passing) else ()


def _group(test: str) -> str:
    """Its file, its package or its class."""
    return test.partition("::")[0] if "::" in test else test.rpartition(".")[0]
