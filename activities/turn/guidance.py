"""What a project has written for agents: `AGENTS.md` and `CLAUDE.md`, with the files that they import."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from argus.core.text import printable
from argus.system.encoding import decode

GUIDANCE_BYTES = 32 * 1_024

Reader: TypeAlias = Callable[[str], bytes | None]
"""Gives a file of the repository by its relative path, and nothing that lies outside, even through a link."""

_FILE = re.compile(r"(?:(.*?)/)??(?:AGENTS\.md|(?:\.claude/)?CLAUDE\.md)")
_CODE_OR_COMMENT = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|(`+)[^\n]*?\2|<!--.*?-->", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s])+)")
_PRIVATE = re.compile(r"(^|/)(\.git/|\.env(?!\.(example|sample|template)$)[^/]*$)", re.IGNORECASE)
_DEEPEST_IMPORT = 5
_MOST_IMPORTS = 100


class Guidance:
    """`files` has the texts by path, each once. `notices` names what was left out."""

    def __init__(self, read: Reader, folders: Iterable[str], room_bytes: int = GUIDANCE_BYTES) -> None:
        self.files: dict[str, str] = {}
        self.notices: list[str] = []
        self._read, self._room, self._tried = read, room_bytes, set[str]()
        self._limit = room_bytes
        for folder in folders:
            agents, claude, in_claude_folder = (
                posixpath.join(folder, name) for name in ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
            )
            if not self._add(agents, 0):
                self._add(claude, 0)
            self._add(in_claude_folder, 0)

    def __str__(self) -> str:
        return "\n\n".join(f"From {path}:\n{text}" for path, text in self.files.items())

    def _add(self, path: str, depth: int) -> bool:
        """Whether the file has anything to say."""
        if path in self._tried:
            return path in self.files
        self._tried.add(path)
        if not (text := _readable(self._read(path) or b"")):
            return False
        if text in self.files.values():  # the same file, through a link
            return True
        if len(whole := text.encode()) > self._room:
            self.notices.append(f"{path} is cut short: guidance may take {self._limit // 1_024} KiB in all.")
        if kept := whole[: self._room]:
            self.files[path], self._room = kept.decode(errors="ignore"), self._room - len(kept)
            self._import(path, depth + 1)
        return True

    def _import(self, importer: str, depth: int) -> None:
        for name in list(_imports(self.files[importer]))[:_MOST_IMPORTS]:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
            if name.startswith("~") or path.startswith(("/", "../")):
                self.notices.append(f"{importer}: @{name} is not read, because it is outside the repository.")
            elif _PRIVATE.search(path):
                self.notices.append(f"{importer}: @{name} is not read, because it may hold secrets.")
            elif depth > _DEEPEST_IMPORT:
                self.notices.append(f"{importer}: @{name} is not read: imports go {_DEEPEST_IMPORT} levels deep.")
            elif not self._add(path, depth) and path.lower().endswith(".md"):  # others are often people or packages
                self.notices.append(f"{importer}: @{name} is not read: it is empty, or not a file in the repository.")


def _imports(text: str) -> Iterator[str]:
    for written in _IMPORT.findall(_CODE_OR_COMMENT.sub(" ", text)):
        if name := written.partition("#")[0].rstrip(".,;:!?)*").replace("\\ ", " "):
            yield name


def _readable(content: bytes) -> str:
    text = decode(content)
    return "" if "\0" in text else printable(text.replace("\r", "\n")).strip()


def folders_down_to(folder: str) -> list[str]:
    """From the repository's root, which is the empty path."""
    parts = PurePosixPath(folder).parts
    return ["/".join(parts[:count]) for count in range(len(parts) + 1)]


def folders_with_guidance(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders below the root that have guidance."""
    return tuple(dict.fromkeys(found[1] for path in paths if (found := _FILE.fullmatch(path)) and found[1]))


def folders_below(start: str, root: str, paths: Iterable[str]) -> list[str]:
    """The folders on the way to each path, less the ones down to `start`, whose guidance a session opens with."""
    known = folders_down_to(posixpath.relpath(start, root))
    inside = (posixpath.relpath(posixpath.join(start, path), root) for path in paths)
    folders = (
        each for path in inside if not path.startswith("../") for each in folders_down_to(posixpath.dirname(path))
    )
    return [folder for folder in dict.fromkeys(folders) if folder not in known]


def checkout_reader(root: Path) -> Reader:
    def read(path: str) -> bytes | None:
        with suppress(OSError, ValueError, RuntimeError):
            file = (root / path).resolve()
            if file.is_file() and not _PRIVATE.search(str(file.relative_to(root.resolve()))):
                with file.open("rb") as stream:
                    return stream.read(4 * GUIDANCE_BYTES)
        return None

    return read
