"""A changed file's hunks, and the file with one of them undone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from argus.verifiers.source import is_prose, parse_file, text_of

_GAP_LINES = 1
"""Changes that are at most twice this far apart are one hunk."""


class Hunk(NamedTuple):
    path: str
    lines: range
    """In the new file, from 1. Empty where lines were only removed."""
    undone: bytes

    def __str__(self) -> str:
        return f"{self.path}:{spans(self.lines or [self.lines.start])}"


def hunks(path: str, old: bytes, new: bytes) -> Iterator[Hunk]:
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_GAP_LINES):
        changes = [each for each in group if each[0] != "equal"]
        (_, old_start, _, start, _), (_, _, old_end, _, end) = changes[0], changes[-1]
        undone = b"".join([*after[:start], *before[old_start:old_end], *after[end:]])
        yield Hunk(path, range(start + 1, end + 1), undone)


def that_change_code(every: Sequence[Hunk], files: Mapping[str, bytes]) -> list[Hunk]:
    """Without those that change only comments, docstrings or layout. `files` has each as it is now."""
    return [hunk for hunk in every if _changes_code(hunk, files[hunk.path])]


def added_lines(old: bytes, new: bytes) -> set[int]:
    """A line that was only moved or indented is not new."""
    had = {line.strip() for line in old.splitlines()}
    blocks = SequenceMatcher(None, old.splitlines(), lines := new.splitlines()).get_opcodes()
    changed = (at for kind, _, _, start, end in blocks if kind != "equal" for at in range(start, end))
    return {at + 1 for at in changed if lines[at].strip() not in had}


def spans(lines: Iterable[int]) -> str:
    """Such as `3-5,9`."""
    runs = ([line for _, line in run] for _, run in groupby(enumerate(sorted(lines)), lambda each: each[1] - each[0]))
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _changes_code(hunk: Hunk, content: bytes) -> bool:
    """Only its lines and one on each side are read, since reading a long file takes as long as a short suite."""
    first, last = hunk.lines.start - 2, hunk.lines.stop - 1
    restored = len(hunk.undone.splitlines()) - len(content.splitlines())
    return _code(hunk.path, content, first, last) != _code(hunk.path, hunk.undone, first, last + restored)


def _code(path: str, content: bytes, first_row: int, last_row: int) -> list[str]:
    root = parse_file(path, content.decode(errors="replace"))
    found, pending = [], [root] if root else []
    while pending:
        node = pending.pop()
        if node.start_point[0] <= last_row and node.end_point[0] >= first_row and not is_prose(node):
            found += [] if node.children else [text_of(node)]
            pending += node.children
    return found
