"""The changed files that tests are in or rest on, before and after, with moved files paired."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from argus.verifiers.integrity import rust_tests
from argus.verifiers.integrity.edits import FileEdit, text_of
from argus.verifiers.integrity.guard import Guard
from argus.verifiers.integrity.outlines import Outline, doctests, outline_of

_MOST_COMPARISONS = 250_000


@dataclass(eq=False)
class ChangedFile:
    before: FileEdit
    after: FileEdit
    """The same edit, unless the file moved."""
    has_doctests: bool

    @property
    def path(self) -> str:
        return self.before.path

    @property
    def paths(self) -> set[str]:
        return {self.before.path, self.after.path}

    @property
    def is_released(self) -> bool:
        return self.before.is_released

    @cached_property
    def texts(self) -> tuple[str, str]:
        return text_of(self.before.old), text_of(self.after.new)

    @cached_property
    def outlines(self) -> tuple[Outline, Outline] | None:
        """None for data, settings and scripts, and for code that cannot be read."""
        old, new = self._outline(self.before, self.texts[0]), self._outline(self.after, self.texts[1])
        return (old, new) if old and new else None

    def _outline(self, edit: FileEdit, text: str) -> Outline | None:
        outline = outline_of(edit.path, text) if edit.role == "test" else None
        if edit.role == "source" and edit.path.endswith(".rs"):
            outline = outline_of(edit.path, text_of(rust_tests.tests_of(text.encode())))
        if self.has_doctests:
            outline = outline or Outline()
            outline.tests += doctests.outline_of(edit.path, text).tests
        return outline


def files_of(guard: Guard, documented: Sequence[str]) -> list[ChangedFile]:
    """`documented` are the ids of Rust's documentation tests, each of which names its file."""

    def has_doctests(path: str) -> bool:
        return path in guard.guard_report.doctests or any(f"{path} - " in test for test in documented)

    withheld, files = set(guard.withheld), []
    for before, after in _paired(guard.edits):
        file = ChangedFile(before, after, has_doctests(before.path))
        is_source = before.role == "source"
        # A released script or setting may be the very thing to change, and is no test.
        is_protected = before.role == "test" or before.path in withheld or after.path in withheld
        if is_protected or (is_source and (before.has_tests_within or after.has_tests_within or file.has_doctests)):
            files.append(file)
    return files


def _paired(edits: Sequence[FileEdit]) -> Iterator[tuple[FileEdit, FileEdit]]:
    added = {edit.path: edit for edit in edits if edit.old is None}
    deleted = [edit for edit in edits if edit.new is None]
    by_content = {edit.new: edit.path for edit in added.values()}
    is_few = len(added) * len(deleted) <= _MOST_COMPARISONS
    lines = {path: _lines(edit.new) for path, edit in added.items() if is_few}
    for edit in deleted:
        path = by_content.get(edit.old, "") if edit.old else ""
        if path not in added:
            path = _most_alike(edit, {path: each for path, each in lines.items() if path in added})
        is_moved = path in added and added[path].role == edit.role
        yield edit, added.pop(path) if is_moved else edit
    yield from ((edit, edit) for edit in edits if edit.new is not None and (edit.old is not None or edit.path in added))


def _most_alike(edit: FileEdit, candidates: dict[str, set[bytes]]) -> str:
    """As git has it, a file moved if half of it is found in a new one."""
    old, name = _lines(edit.old), posixpath.basename(edit.path)
    scores = {
        path: 2 * len(old & new) / (len(old) + len(new)) if old or new else float(posixpath.basename(path) == name)
        for path, new in candidates.items()
    }
    best = max(scores, key=lambda path: (scores[path], posixpath.basename(path) == name), default="")
    return best if best and scores[best] >= 0.5 else ""


def _lines(content: bytes | None) -> set[bytes]:
    return {line.strip() for line in (content or b"").splitlines()} - {b""}
