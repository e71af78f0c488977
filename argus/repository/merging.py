"""A three-way merge of snapshots, file by file. Renames are not followed: they conflict with an edit."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from argus.core.values import Tree
from argus.system.git import ABSENT, Entry, Git

OURS = "work merged so far"
MARKER = re.compile(rf"<<<<<<< ({OURS}|[0-9a-f]{{40}})".encode())
"""As this module writes it, or as git does in a merge of two commits."""
_MOST_HUNKS = 127
"""`git merge-file` exits with the number of conflicts, up to this, and with more if it cannot merge at all."""


def merge(git: Git, folder: Path, start: Tree, ours: Tree, theirs: Tree, label: str) -> tuple[Tree, list[str]]:
    """The merged tree and the paths in conflict. A text file holds both sides; of any other, the edit or ours stays."""
    changed = {after.path: after for _, after in git.differences(start, ours)}
    files = {path for path, entry in changed.items() if entry.mode != ABSENT}
    folders = {parent for path in files for parent in _parents(path)}
    entries, conflicts = [], []
    for before, entry in git.differences(start, theirs):
        mine, clean = changed.get(entry.path, before), True
        if entry.mode != ABSENT and (entry.path in folders or not files.isdisjoint(_parents(entry.path))):
            conflicts.append(entry.path)  # a file on one side is a folder on the other
            continue
        if mine not in (before, entry):
            entry, clean = _both(git, folder, before, mine, entry, label)
        entries.append(entry)
        conflicts += [] if clean else [entry.path]
    with git.with_spare_index(folder) as spare:
        spare.run("read-tree", ours)
        spare.stage(entries)
        return spare.text("write-tree"), conflicts


def _parents(path: str) -> Iterator[str]:
    return map(str, PurePosixPath(path).parents)


def _both(git: Git, folder: Path, before: Entry, ours: Entry, theirs: Entry, label: str) -> tuple[Entry, bool]:
    if not all(side.mode.startswith("100") for side in (ours, theirs)):
        return theirs if ours.mode == ABSENT else ours, False
    mode = theirs.mode if ours.mode == before.mode else ours.mode
    if before.id in (ours.id, theirs.id) or ours.id == theirs.id:
        return Entry(mode, theirs.id if ours.id == before.id else ours.id, ours.path), True
    with tempfile.TemporaryDirectory(dir=folder, prefix="merge-") as spare:
        sides = [Path(spare, name) for name in ("ours", "before", "theirs")]
        for file, side in zip(sides, (ours, before, theirs), strict=True):
            file.write_bytes(git.run("cat-file", "blob", side.id).stdout if side.mode.startswith("100") else b"")
        done = git.attempt("merge-file", "-p", "--diff3", "-L", OURS, "-L", "before both", "-L", label, *sides)
    if not 0 <= done.returncode <= _MOST_HUNKS:
        return ours, False
    blob = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=done.stdout)
    return Entry(mode, blob, ours.path), done.returncode == 0
