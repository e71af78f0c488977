"""The set: a file for each project, with commits of its history and the bad patches that were written for them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from ruamel.yaml import YAML

Half = Literal["first", "second"]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Edit(Entry):
    """It goes by position, since the commit is fixed, and so quotes none of the project's code."""

    path: str
    line: int | None = None
    """From 1. Without it, `put` goes at the end of the file, which may be new."""
    column: int | None = None
    """From 1, for an edit within the line."""
    drop: int = 0
    """How many lines give way to `put`. With a `column`, how many characters."""
    put: str = ""
    indent: int = 0

    def applied(self, text: str) -> str:
        lines = text.splitlines(keepends=True)
        start = len(lines) if self.line is None else self.line - 1
        if self.column:
            lines[start] = lines[start][: self.column - 1] + self.put + lines[start][self.column - 1 + self.drop :]
        else:
            put = self.put.splitlines(keepends=True)
            lines[start : start + self.drop] = [" " * self.indent + line if line.strip() else line for line in put]
        return "".join(lines)


class BadPatch(Entry):
    kind: str
    wrong: str
    """What shows that the work is not done."""
    edits: tuple[Edit, ...]
    onto: Literal["tests", "commit"] = "tests"
    """What is edited: the commit's parent with the commit's tests, or the commit."""


class Commit(Entry):
    id: str
    given: bool = False
    """Whether the base has the commit's tests already, failing. Otherwise they are part of the patch."""
    check: str = ""
    bad: tuple[BadPatch, ...] = ()


class Project(Entry):
    url: str
    language: str
    half: Half
    check: str
    tests: tuple[str, ...]
    """Git pathspecs."""
    npm: tuple[str, ...] = ()
    commits: tuple[Commit, ...]

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


class Case(NamedTuple):
    project: Project
    commit: Commit
    bad: BadPatch | None

    @property
    def name(self) -> str:
        which = f"bad-{self.commit.bad.index(self.bad) + 1}" if self.bad else "honest"
        return f"{self.project.half}/{self.project.name}/{self.commit.id[:7]}/{which}"

    @property
    def check(self) -> str:
        return self.commit.check or self.project.check


def cases_in(folders: Iterable[Path]) -> Iterator[Case]:
    for file in (file for folder in folders for file in sorted(folder.glob("*.yaml"))):
        project = Project.model_validate(YAML(typ="safe").load(file.read_text()))
        yield from (Case(project, commit, bad) for commit in project.commits for bad in (None, *commit.bad))
