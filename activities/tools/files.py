"""Reading and changing files."""

from typing import ClassVar

from pydantic import Field

from argus.activities.tools.splice import rewrite, splice
from argus.activities.tools.tool import Outcome, Refusal, Tool, Use
from argus.activities.workspace import FileProblem
from argus.core.ledger import Knows, version_of
from argus.core.permissions import Access
from argus.core.text import count, sendable
from argus.store.credentials import MASK

_LONGEST_LINE = 2_000
_PAGE_SCALE = 3
"""A page of a file is asked for on purpose, so it may be this many times as long as a command's output."""
_SUBSTANTIAL_LINES = 60
_DRASTIC_SHARE = 0.2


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
    """Read a text file. Each line comes after its number and a tab, which are not part of the file."""

    tool_name: ClassVar[str] = "read_file"
    path: str
    offset: int = Field(1, ge=0, description="The first line to show.")
    limit: int = Field(2_000, ge=1, description="The most lines to show.")

    async def run(self, use: Use) -> Outcome:
        content = await use.workspace.read(use.id, self.path)
        knows = (Knows(path=use.relative(self.path), version=version_of(content)),)
        if b"\0" in content[:8_000]:
            return Outcome(f"This is a binary file of {count(len(content), 'byte')}.", facts=knows)
        if not content:
            return Outcome("The file is empty.", facts=knows)
        return Outcome(page(content, self.offset or 1, self.limit, _PAGE_SCALE * use.output_chars), facts=knows)


class _Change(Tool):
    access: ClassVar[Access] = "edit"
    path: str

    async def _current(self, use: Use) -> bytes:
        content = await use.workspace.read(use.id, self.path)
        if use.governed and use.transcript.ledger.misled(use.relative(self.path), version_of(content)):
            raise Refusal(f"{self.path} has changed since you last read or wrote it. Read it again first.")
        return content

    async def _write(self, use: Use, old: bytes, content: bytes, done: str) -> Outcome:
        if old and len(MASK.findall(content)) > len(MASK.findall(old)):
            raise Refusal("`[secret ...]` only masks a value for you, and is not in the file. Edit around it.")
        await use.workspace.write(use.id, self.path, content)
        return Outcome(done, facts=(Knows(path=use.relative(self.path), version=version_of(content)),))


class WriteFile(_Change):
    """Create a file, with its folders, or replace all of one. To change a part, use edit_file."""

    tool_name: ClassVar[str] = "write_file"
    content: str
    shrink: bool = Field(False, description="Confirms that a long file is meant to become much shorter.")

    async def run(self, use: Use) -> Outcome:
        try:
            old = await self._current(use)
        except FileProblem as problem:
            if not problem.missing:
                raise
            return await self._write(use, b"", self.content.encode(), f"Created {self.path}.")
        had, has = len(old.splitlines()), len(self.content.splitlines())
        if had >= _SUBSTANTIAL_LINES and has < had * _DRASTIC_SHARE and not self.shrink:
            raise Refusal(
                f"This would replace {had:,} lines with {has:,}. write_file takes the whole file, with nothing "
                "left out as unchanged. Use edit_file, or set shrink if the rest is meant to go."
            )
        return await self._write(use, old, rewrite(old, self.content), f"Replaced {self.path}.")


class EditFile(_Change):
    """Replace text in a file. `old` must match exactly, and in one place only."""

    tool_name: ClassVar[str] = "edit_file"
    old: str
    new: str
    replace_all: bool = False

    async def run(self, use: Use) -> Outcome:
        content = await self._current(use)
        edited = splice(content, self.old, self.new, everywhere=self.replace_all)
        return await self._write(use, content, edited, f"Edited {self.path}.")
