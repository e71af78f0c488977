"""`file`: a file must exist, match, or be gone."""

import hashlib
import re
from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from argus.core.mission.contract import Check
from argus.core.text import count
from argus.core.values import AnyCase
from argus.system.encoding import decode
from argus.verifiers.checks.outputs import gather, reading_from_faults
from argus.verifiers.options import OneOrMore, Options, Regex, RepoPath, RepoPaths
from argus.verifiers.protocol import Case, Reading, Subject


class FileOptions(Options):
    path: RepoPath
    exists: bool = True
    contains: Annotated[tuple[str, ...], OneOrMore] = ()
    matches: Annotated[tuple[Regex, ...], OneOrMore] = ()
    equals: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$"), AnyCase] | None = None
    protect: RepoPaths = ()

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.exists and (self.contains or self.matches or self.sha256 or self.equals is not None):
            raise ValueError("a file that must not exist cannot be required to hold anything")
        return self


class File:
    def __init__(self, check: Check) -> None:
        self._check, self._options = check, FileOptions.of(check)

    async def measure(self, base: Subject) -> Reading:
        return (await self._read(base, is_base=True)).as_a_whole(self._check.name).but(protects=self._options.protect)

    async def judge(self, case: Case) -> Reading:
        return (await self._read(case.candidate, is_base=False)).as_a_whole(self._check.name, case.before)

    async def _read(self, subject: Subject, *, is_base: bool) -> Reading:
        glob = self._options.path
        files, failure = await gather(self._check, subject, (glob,), is_base=is_base)
        if failure:
            return failure
        if not self._options.exists:
            return reading_from_faults([f"{path} exists" for path in files], f"{glob} does not exist")
        faults = [f"{path} {fault}" for path, content in files.items() for fault in self._faults(content)]
        return reading_from_faults(
            faults if files else [f"{glob} does not exist"], f"{count(len(files), 'file')} as required"
        )

    def _faults(self, content: bytes) -> Iterator[str]:
        options, text = self._options, decode(content)
        yield from (f"does not contain {part!r}" for part in options.contains if part not in text)
        yield from (f"does not match `{regex}`" for regex in options.matches if not re.search(regex, text, re.M))
        if options.equals is not None and text.rstrip("\n") != options.equals.rstrip("\n"):
            yield "does not have the expected text"
        if options.sha256 and hashlib.sha256(content).hexdigest() != options.sha256:
            yield "does not have the expected SHA-256"
