"""Files that a check looks at: the snapshot's own, or what its command makes of them."""

from typing import NamedTuple

from argus.core.mission.contract import Check
from argus.verifiers.checks.command import by_exit_code, require_ran, run
from argus.verifiers.globs import matches
from argus.verifiers.protocol import Reading, Subject

_MOST_FAULTS_SHOWN = 200


class CheckedFiles(NamedTuple):
    files: dict[str, bytes]
    failure: Reading | None = None
    """If the command that makes them failed."""


async def gather(check: Check, subject: Subject, globs: tuple[str, ...], *, is_base: bool) -> CheckedFiles:
    if not check.run:
        paths = [path for path in await subject.paths() if matches(path, globs)]
        return CheckedFiles({path: await subject.read(path) or b"" for path in paths})
    ran, shell = await run(check, subject), await subject.shell()
    if is_base:
        require_ran(check, ran)
    if ran.exit_code != 0:
        return CheckedFiles({}, by_exit_code(check, ran))
    paths = sorted({path for glob in globs for path in await shell.find(glob)})
    return CheckedFiles({path: await shell.read(path) or b"" for path in paths})


def reading_from_faults(faults: list[str], summary: str) -> Reading:
    """A pass with `summary`, or a failure that leads with the first fault."""
    if not faults:
        return Reading(outcome="pass", summary=summary)
    more = f", and {len(faults) - 1:,} more" if faults[1:] else ""
    return Reading(outcome="fail", summary=faults[0] + more, output="\n".join(faults[:_MOST_FAULTS_SHOWN]))
