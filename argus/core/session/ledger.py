"""What a session has seen, changed and tried. Code derives it from finished tool calls, and no model writes it."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self, TypeAlias, TypeVar, assert_never

from pydantic import Field

from argus.core.text import count, headline
from argus.core.values import Tree, Value

T = TypeVar("T")

_MOST_FILES = 300
_MOST_COMMANDS = 60
_MOST_FINGERPRINTS = 600


def version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class FileSeen(Value):
    """The model has read this version of a file, or has written it."""

    fact: Literal["knows"] = "knows"
    path: str
    version: str


class TreeChanged(Value):
    """A call left the workspace at a new snapshot."""

    fact: Literal["moved"] = "moved"
    tree: Tree
    paths: tuple[str, ...]


class CommandRan(Value):
    fact: Literal["ran"] = "ran"
    command: str
    outcome: str


class ToolCalled(Value):
    """A hash of a tool, its arguments and the snapshot. A call whose hash is on record is no progress."""

    fact: Literal["called"] = "called"
    fingerprint: str


Fact: TypeAlias = Annotated[FileSeen | TreeChanged | CommandRan | ToolCalled, Field(discriminator="fact")]


class SeenFile(Value):
    version: str
    stale: bool = False


class TriedCommand(Value):
    outcome: str
    tree: Tree
    edits: int


class Ledger(Value):
    """Each mapping runs from the oldest entry to the newest, and forgets the oldest when it is full."""

    tree: Tree
    edits: int = 0
    files: dict[str, SeenFile] = {}
    changed: dict[str, int] = {}
    commands: dict[str, TriedCommand] = {}
    fingerprints: tuple[str, ...] = ()

    def after(self, facts: Iterable[Fact]) -> Self:
        ledger = self
        for fact in facts:
            ledger = ledger._with(fact)
        return ledger

    def _with(self, fact: Fact) -> Self:
        match fact:
            case FileSeen():
                return self.but(files=_newest(self.files, {fact.path: SeenFile(version=fact.version)}, _MOST_FILES))
            case TreeChanged():
                files = {
                    path: seen.but(stale=True) if path in fact.paths else seen for path, seen in self.files.items()
                }
                changed = _newest(self.changed, dict.fromkeys(fact.paths, self.edits + 1), _MOST_FILES)
                return self.but(tree=fact.tree, edits=self.edits + 1, files=files, changed=changed)
            case CommandRan():
                tried = TriedCommand(outcome=fact.outcome, tree=self.tree, edits=self.edits)
                return self.but(commands=_newest(self.commands, {fact.command: tried}, _MOST_COMMANDS))
            case ToolCalled():
                return self.but(fingerprints=(*self.fingerprints[1 - _MOST_FINGERPRINTS :], fact.fingerprint))
            case _:
                assert_never(fact)

    def misled(self, path: str, version: str) -> bool:
        """Whether the model last saw another version of this file. False for a file that it has never read."""
        return path in self.files and self.files[path].version != version

    def view(self, entries: int) -> str:
        """The latest few of each kind, with what has gone stale marked."""
        lists = {
            "Changed": list(self.changed),
            "Read, and changed since": [path for path, seen in self.files.items() if seen.stale],
            "Read": [path for path, seen in self.files.items() if not seen.stale and path not in self.changed],
        }
        lines = [f"{title}: {_latest(paths, 2 * entries)}" for title, paths in lists.items() if paths]
        for command, tried in list(self.commands.items())[-entries:]:
            age = "current" if tried.tree == self.tree else f"stale, {count(self.edits - tried.edits, 'edit')} ago"
            lines.append(f"Ran `{headline(command, 70)}`: {tried.outcome} ({age})")
        return "\n".join(lines)


def _newest(old: Mapping[str, T], new: Mapping[str, T], most: int) -> dict[str, T]:
    merged = {key: value for key, value in old.items() if key not in new} | dict(new)
    return dict(list(merged.items())[-most:])


def _latest(paths: list[str], most: int) -> str:
    shown = ", ".join(headline(path, 120) for path in paths[-most:])
    return shown + (f" and {len(paths) - most} more" if len(paths) > most else "")
