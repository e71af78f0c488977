"""Reading and changing files."""

import re
from abc import abstractmethod
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from argus.activities.runtime.observer import Edit
from argus.activities.turn.tools.splice import rewrite, splice
from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use
from argus.activities.workspace import FileProblem
from argus.activities.workspace.checkout import link_and_target
from argus.activities.workspace.confinement import RUN_AUTOMATICALLY
from argus.core.authority.allow_rules import CallPart
from argus.core.authority.permissions import Access
from argus.core.errors import InputError
from argus.core.session.ledger import Fact, FileSeen, version_of
from argus.core.session.transcript import Opening
from argus.core.text import count, sendable
from argus.store import images
from argus.store.credentials import MASK

_LONGEST_LINE = 2_000
_PAGE_SCALE = 3
"""A page of a file is asked for on purpose, so it may be this many times as long as a command's output."""
_SUBSTANTIAL_LINES = 60
_DRASTIC_SHARE = 0.2
_MOST_FILES_AT_ONCE = 30
_RUN_AUTOMATICALLY = re.compile(rf"(^|/)({'|'.join(map(re.escape, RUN_AUTOMATICALLY))})(/|$)", re.IGNORECASE)


def page(content: bytes, first: int, most_lines: int, most_chars: int) -> str:
    """Numbered lines, and where to go on from if there are more."""
    lines = content.decode(errors="backslashreplace").removeprefix("\ufeff").removesuffix("\n").split("\n")
    if first > len(lines):
        raise Refusal(f"There are only {count(len(lines), 'line')}.")
    shown: list[str] = []
    for number, line in enumerate(lines[first - 1 : first - 1 + most_lines], first):
        cut = f"[... {len(line) - _LONGEST_LINE:,} more characters]" if len(line) > _LONGEST_LINE else ""
        text = line.removesuffix("\r")[:_LONGEST_LINE]
        shown.append(f"{number}\t{text}{cut}")
        most_chars -= len(shown[-1])
        if most_chars <= 0:
            break
    last = first + len(shown) - 1
    more = [f"[Lines {first} to {last} of {len(lines):,}. Go on with offset={last + 1}.]"] if last < len(lines) else []
    return sendable("\n".join(shown + more))


class ReadFile(Tool):
    """Read a text file or an image. Each line comes after its number and a tab, which are not part of the file."""

    tool_name: ClassVar[str] = "read_file"
    known_as: ClassVar[tuple[str, ...]] = ("Read",)
    path: str
    offset: int = Field(1, ge=0, description="The first line to show.")
    limit: int = Field(2_000, ge=1, description="The most lines to show.")

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def run(self, use: Use) -> Outcome:
        content = await use.workspace.read(use.id, self.path)
        knows = (FileSeen(path=use.relative(self.path), version=version_of(content)),)
        if images.media_type(content):
            try:
                return Outcome(
                    "An image.", facts=knows, images=(await to_thread(images.keep, use.store, content, self.path),)
                )
            except InputError as error:
                raise Refusal(str(error)) from None
        if b"\0" in content[:8_000]:
            return Outcome(f"This is a binary file of {count(len(content), 'byte')}.", facts=knows)
        if not content:
            return Outcome("The file is empty.", facts=knows)
        return Outcome(page(content, self.offset or 1, self.limit, _PAGE_SCALE * use.output_chars), facts=knows)


class ReadManyFiles(Tool):
    """Read several text files at once. A long one is cut short, and says where to go on with read_file."""

    tool_name: ClassVar[str] = "read_many_files"
    known_as: ClassVar[tuple[str, ...]] = ("Read",)
    files: tuple[str, ...] = Field(min_length=1, max_length=_MOST_FILES_AT_ONCE, description="Their paths.")

    @property
    def paths(self) -> tuple[str, ...]:
        return self.files

    @property
    def subject(self) -> str:
        return ", ".join(self.files)

    async def run(self, use: Use) -> Outcome:
        share = use.turn_context.context.but(output_chars=2 * use.output_chars // max(len(self.files), 2))
        shown, facts = [], list[Fact]()
        for number, path in enumerate(self.files):
            try:
                read = await ReadFile(path=path).run(
                    replace(use, id=f"{use.id}/{number}", turn_context=use.turn_context.but(context=share))
                )
            except (FileProblem, Refusal) as problem:
                read = Outcome(str(problem))
            shown.append(f"==> {sendable(path)} <==\n{read.text}" + " Use read_file to see it." * bool(read.images))
            facts += read.facts
        return Outcome("\n\n".join(shown), facts=tuple(facts))


class FileChangeTool(Tool):
    """Works out its edits first, so that they can be shown, and so that a faulty one changes nothing."""

    access: ClassVar[Access] = "edit"

    @abstractmethod
    async def edits(self, use: Use) -> Sequence[Edit]: ...

    @property
    def parts(self) -> tuple[CallPart, ...]:
        return (CallPart("edit"),)

    def access_in(self, opening: Opening) -> Access:
        """With no sandbox, writing outside the project, or what other programs run unasked, is as good as a command."""
        files = (file for path in self.paths for file in link_and_target(opening.in_place, path))
        root, scripts = opening.sandbox_spec.repo, {script.casefold() for script in opening.extensions.scripts}
        risky = (
            not file.is_relative_to(root)
            or _RUN_AUTOMATICALLY.search(str(file.relative_to(root)))
            or str(file).casefold() in scripts
            for file in files
        )
        return "command" if opening.in_place and ("\0" in "".join(self.paths) or any(risky)) else "edit"

    async def current(self, use: Use, path: str) -> bytes | None:
        try:
            content = await use.workspace.read(f"{use.id}/{path}", path)
        except FileProblem as problem:
            if problem.missing:
                return None
            raise
        if use.turn_context.context.ledger and use.transcript.ledger.misled(use.relative(path), version_of(content)):
            raise Refusal(f"{path} has changed since you last read or wrote it. Read it again first.")
        return content

    async def put(self, use: Use, key: str, path: str, content: bytes) -> None:
        await use.workspace.write(key, path, content)

    async def run(self, use: Use) -> Outcome:
        if use.turn_context.confined and self.access_in(use.transcript.opening) == "command":
            raise Refusal("The sandbox is on, so only the project's ordinary files can be written.")
        edits, done = await self.edits(use), list[str]()
        if any(old and len(MASK.findall(new or b"")) > len(MASK.findall(old)) for _, old, new in edits):
            raise Refusal("`[secret]` only masks a value for you, and is not in the file. Edit around it.")
        async with use.workspace.changing(use.id, self.paths):
            for path, old, new in edits:
                try:
                    key = f"{use.id}/{path}"
                    await (use.workspace.remove(key, path) if new is None else self.put(use, key, path, new))
                except FileProblem as problem:
                    return Outcome(" ".join([*done, sendable(str(problem))]), failed=True)
                verb = "Created" if old is None else "Deleted" if new is None else "Edited"
                done.append(f"{path} is unchanged: it already held exactly that." if old == new else f"{verb} {path}.")
        facts = (
            FileSeen(path=use.relative(path), version=version_of(new)) for path, _, new in edits if new is not None
        )
        return Outcome(" ".join(done), facts=tuple(facts), edits=tuple(edits))


class _OneFile(FileChangeTool):
    path: str

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)


class WriteFile(_OneFile):
    """Create a file, with its folders, or replace all of one. To change a part, use edit_file."""

    tool_name: ClassVar[str] = "write_file"
    known_as: ClassVar[tuple[str, ...]] = ("Write",)
    content: str
    shrink: bool = Field(False, description="Confirms that a long file is meant to become much shorter.")

    async def edits(self, use: Use) -> Sequence[Edit]:
        if (old := await self.current(use, self.path)) is None:
            return [Edit(self.path, None, self.content.encode())]
        had, has = len(old.splitlines()), len(self.content.splitlines())
        if had >= _SUBSTANTIAL_LINES and has < had * _DRASTIC_SHARE and not self.shrink:
            raise Refusal(
                f"This would replace {had:,} lines with {has:,}. write_file takes the whole file, with nothing "
                "left out as unchanged. Use edit_file, or set shrink if the rest is meant to go."
            )
        return [Edit(self.path, old, rewrite(old, self.content))]


class EditFile(_OneFile):
    """Replace text in a file. `old` must match exactly, and in one place only."""

    tool_name: ClassVar[str] = "edit_file"
    known_as: ClassVar[tuple[str, ...]] = ("Edit",)
    old: str
    new: str
    replace_all: bool = False

    async def edits(self, use: Use) -> Sequence[Edit]:
        if (content := await self.current(use, self.path)) is None:
            raise Refusal(f"{self.path} does not exist.")
        return [Edit(self.path, content, splice(content, self.old, self.new, everywhere=self.replace_all))]


class KeepFile(Tool):
    """Say that a large new file, or folder, belongs in the result. Otherwise it is left out as build output."""

    tool_name: ClassVar[str] = "keep_file"
    access: ClassVar[Access] = "edit"
    path: str

    async def run(self, use: Use) -> Outcome:
        await use.workspace.keep(use.relative(self.path))
        return Outcome("Noted.")
