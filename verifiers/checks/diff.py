"""`diff`: which paths may change, and by how much."""

from pydantic import NonNegativeInt

from argus.core.mission.contract import Check
from argus.core.text import count
from argus.verifiers.checks.outputs import reading_from_faults
from argus.verifiers.globs import matches
from argus.verifiers.options import Options, RepoPaths, refuse_command
from argus.verifiers.protocol import CannotRun, Case, Reading, Subject


class DiffOptions(Options):
    allow: RepoPaths = ("**",)
    forbid: RepoPaths = ()
    max_lines: NonNegativeInt | None = None
    max_files: NonNegativeInt | None = None


class Diff:
    def __init__(self, check: Check) -> None:
        refuse_command(check)
        self._check, self._options = check, DiffOptions.of(check)
        if not check.options:
            raise CannotRun("it sets no limit. Give it `allow`, `forbid`, `max_lines` or `max_files`.")

    async def measure(self, base: Subject) -> Reading:
        return Reading(outcome="pass", summary="nothing changed")

    async def judge(self, case: Case) -> Reading:
        options, changes = self._options, await case.candidate.changes()
        lines = sum(change.added_lines + change.removed_lines for change in changes)
        faults = [
            f"{change.path} may not change"
            for change in changes
            if matches(change.path, options.forbid) or not matches(change.path, options.allow)
        ]
        for noun, size, limit in (("line", lines, options.max_lines), ("file", len(changes), options.max_files)):
            if limit is not None and size > limit:
                faults.append(f"{count(size, noun)} changed, and the limit is {limit:,}")
        reading = reading_from_faults(faults, f"{count(lines, 'line')} in {count(len(changes), 'file')}")
        return reading.but(failing=tuple(faults), broken=tuple(faults))
