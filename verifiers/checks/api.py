"""`api`: a Python package's public signatures stay as they are."""

import posixpath
from asyncio import to_thread
from typing import Annotated, Literal

from pydantic import TypeAdapter

from argus.core.mission.contract import Check
from argus.core.text import count
from argus.core.values import AnyCase
from argus.verifiers.checks.outputs import reading_from_faults
from argus.verifiers.checks.signatures import Package
from argus.verifiers.globs import matches
from argus.verifiers.options import Options, RepoPath, refuse_command
from argus.verifiers.protocol import CannotRun, Case, Reading, Subject

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class ApiOptions(Options):
    package: RepoPath
    additions: Annotated[Literal["allow", "forbid"], AnyCase] = "allow"


class Api:
    def __init__(self, check: Check) -> None:
        refuse_command(check)
        self._check, self._options = check, ApiOptions.of(check)

    async def measure(self, base: Subject) -> Reading:
        try:
            signatures = (await self._package(base)).signatures()
        except _UNPARSABLE as error:
            raise CannotRun(f"the base cannot be parsed: {error}. Mend that first, or take the check out.") from None
        if not signatures:
            raise CannotRun(f"there is no Python at {self._options.package}. Give `package` as a path, like src/name.")
        return Reading(outcome="pass", summary=count(len(signatures), "public name"), details=dict(signatures))

    async def judge(self, case: Case) -> Reading:
        before = TypeAdapter(dict[str, str]).validate_python(case.before.details)
        try:
            package = await self._package(case.candidate)
            now = package.signatures()
        except _UNPARSABLE as error:
            return reading_from_faults([f"it cannot be parsed: {error}"], "").as_a_whole(self._check.name, case.before)
        for name in before:
            if name not in now:
                now |= package.reachable(name)
        faults = [
            f"{name} was {old} and is now {now[name]}" if name in now else f"{name} is gone"
            for name, old in before.items()
            if now.get(name) != old
        ]
        faults += [f"{name} is new" for name in now if name not in before and self._options.additions == "forbid"]
        reading = reading_from_faults(faults, f"{count(len(before), 'public name')} unchanged")
        return reading.but(failing=tuple(faults), broken=tuple(faults))

    async def _package(self, subject: Subject) -> Package:
        place = self._options.package.rstrip("/")
        paths = [
            path for path in await subject.paths() if path.endswith(".py") and matches(path, [place, f"{place}.py"])
        ]
        start = len(place) - len(posixpath.basename(place))
        return await to_thread(Package, {path[start:]: await subject.read(path) or b"" for path in paths})
