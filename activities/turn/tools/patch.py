"""The patch format that OpenAI's models are trained on. A patch is checked whole before any file is written."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from pydantic import AliasChoices, Field

from argus.activities.runtime.observer import Edit
from argus.activities.turn.tools.files import FileChangeTool
from argus.activities.turn.tools.splice import rewrite
from argus.activities.turn.tools.tool import Refusal, Use
from argus.core.text import headline

_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: *(\S.*?)\s*")
_MOVE = re.compile(r"\*\*\* Move to: *(\S.*?)\s*")
_COPY_SECONDS = 60
_NORMALISERS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


@dataclass
class _Hunk:
    anchors: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    at_end: bool = False


@dataclass
class _Section:
    action: str
    path: str
    moved_to: str = ""
    hunks: list[_Hunk] = field(default_factory=lambda: [_Hunk()])


class ApplyPatch(FileChangeTool):
    """Add, change, move or delete files. The patch is `*** Begin Patch`, then sections, then `*** End Patch`.

    A section is `*** Add File: PATH` with each line after a `+`; `*** Delete File: PATH`; or `*** Update File: PATH`,
    perhaps `*** Move to: PATH`, and hunks. A hunk is `@@`, perhaps with a line that comes above it, and then lines
    after a space (unchanged), `-` or `+`. Give about three unchanged lines on each side.
    """

    tool_name: ClassVar[str] = "apply_patch"
    known_as: ClassVar[tuple[str, ...]] = ("Edit", "Write")
    patch: str = Field(validation_alias=AliasChoices("patch", "input"))

    @property
    def paths(self) -> tuple[str, ...]:
        with suppress(Refusal):
            return tuple(path for each in _parse(self.patch) for path in (each.path, each.moved_to) if path)
        return ()

    @property
    def subject(self) -> str:
        return ", ".join(self.paths)

    async def edits(self, use: Use) -> Sequence[Edit]:
        sections, named = _parse(self.patch), [use.relative(path) for path in self.paths]
        if twice := next((path for path in named if named.count(path) > 1), None):
            raise Refusal(f"The patch names {twice} twice. Put all its hunks in one section.")
        edits = []
        for section in sections:
            old = await self.current(use, section.path)
            if (old is None) != (section.action == "Add"):
                raise Refusal(f"{section.path} {'does not exist' if old is None else 'exists already'}.")
            new = None if section.action == "Delete" else _patched(old or b"", section)
            if section.moved_to and await self.current(use, section.moved_to) is not None:
                raise Refusal(f"{section.moved_to} exists already.")
            moved = [Edit(section.moved_to, None, new), Edit(section.path, old, None)]
            edits += moved if section.moved_to else [Edit(section.path, old, new)]
        return edits

    async def put(self, use: Use, key: str, path: str, content: bytes) -> None:
        """A moved file begins as a copy, so that it keeps its mode."""
        if source := next((each.path for each in _parse(self.patch) if each.moved_to == path), None):
            old, new = map(_for_the_shell, (source, path))
            copy = f'mkdir -p "$(dirname {new})" && cp -p {old} {new} && chmod u+w {new}'
            await use.workspace.unrecorded.run(key, copy, timeout_seconds=_COPY_SECONDS)
        await super().put(use, key, path, content)


def _for_the_shell(path: str) -> str:
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(posixpath.join(".", path))


def _parse(patch: str) -> list[_Section]:
    lines = patch.replace("\r\n", "\n").strip().split("\n")
    if len(lines) < 3 or (lines[0].strip(), lines[-1].strip()) != ("*** Begin Patch", "*** End Patch"):
        raise Refusal("A patch begins with `*** Begin Patch`, has at least one file, and ends with `*** End Patch`.")
    sections: list[_Section] = []
    for number, line in enumerate(lines[1:-1], 2):
        if header := _HEADER.fullmatch(line):
            sections.append(_Section(header[1], header[2]))
        elif not (_extend(sections[-1], line) if sections else not line.strip()):
            raise Refusal(f"Line {number} of the patch has no place there: {headline(line)}")
    return sections


def _extend(section: _Section, line: str) -> bool:
    hunk = section.hunks[-1]
    if section.action != "Update":
        hunk.lines += [line] if line else []
        return not line or (section.action == "Add" and line[0] == "+")
    if move := _MOVE.fullmatch(line):
        section.moved_to = move[1]
    elif line.strip() == "*** End of File":
        hunk.at_end = True
    elif line.startswith("@@"):
        section.hunks += [_Hunk()] if hunk.lines else []
        section.hunks[-1].anchors += filter(None, [re.sub(r"^@@( -[\d,]+ \+[\d,]+ @@)?", "", line).strip()])
    elif line[:1] in " +-":
        hunk.lines.append(line or " ")
    else:
        return False
    return True


def _patched(content: bytes, section: _Section) -> bytes:
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Refusal(f"{section.path} is not UTF-8 text, and cannot be patched. Use a script.") from None
    lines, cursor = text.removesuffix("\n").split("\n") if text else [], 0
    for hunk in (each for each in section.hunks if each.lines):
        start = _locate(lines, hunk, cursor, section.path)
        kept, new = iter(lines[start:]), []
        for line in hunk.lines:
            own = line[1:] if line[0] == "+" else next(kept)  # an unchanged line stays as the file has it
            new += [own] * (line[0] != "-")
        lines[start:], cursor = [*new, *kept], start + len(new)
    ending = "\n" if lines and (not text or text.endswith("\n")) else ""
    return rewrite(content, "\n".join(lines) + ending)


def _locate(lines: list[str], hunk: _Hunk, cursor: int, path: str) -> int:
    """Without an anchor, a hunk must fit in one place only. A closer likeness is tried before a looser one."""
    for anchor in hunk.anchors:
        found = next((at for at in range(cursor, len(lines)) if lines[at].strip().startswith(anchor)), None)
        if found is None:
            raise Refusal(f"{path} has no line `{headline(anchor)}` after the hunks before it.")
        cursor = found
    if not (old := [line[1:] for line in hunk.lines if line[0] != "+"]):
        return cursor + 1 if hunk.anchors and not hunk.at_end else len(lines)
    last = len(lines) - len(old)
    for like in _NORMALISERS:
        have, want = list(map(like, lines)), list(map(like, old))
        places = [at for at in range(max(cursor, last * hunk.at_end), last + 1) if have[at : at + len(old)] == want]
        if len(places) > 1 and not hunk.anchors:
            raise Refusal(f"A hunk fits {path} at lines {places[0] + 1} and {places[1] + 1}. Give more context.")
        if places:
            return places[0]
    raise Refusal(f"These lines are not in {path}, so nothing was changed:\n" + "\n".join(old[:20]))
