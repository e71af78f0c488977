"""Turning a tree into a copy, and the copy back into a tree.

Git runs outside the sandbox here, on files that an agent controls. So it gets Argus's repository
and index, never the copy's `.git`, and only commands that do not look into a nested repository.

The index is a cache, and any version of it leads to the right tree. Each snapshot works on its own
hard link to it and then puts that in its place, so two workers need no lock.
"""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from secrets import token_hex
from typing import Any

from argus.activities.sandbox import SandboxInstance
from argus.activities.workspace import change_tracker, pipes
from argus.activities.workspace.scan import LISTING_SECONDS, Scan
from argus.core.errors import WorkspaceLost
from argus.core.values import Tree
from argus.core.workspace import Snapshot
from argus.repository import grafting, history, layers, paths
from argus.repository.layers import Piece
from argus.repository.origin import Origin, load, save
from argus.repository.paths import naming, within
from argus.system import durability
from argus.system.git import Git, GitFailed, joined

_TRIES = 3
_MOST_GRAFTED_FOLDERS = 20


class Recorder:
    def __init__(self, instance: SandboxInstance, origin: Origin) -> None:
        self._instance, self._origin = instance, origin
        self._index = instance.folder / "index"
        self._excludes = instance.folder / "excludes"
        self._facts_file = instance.folder / "copy.json"
        self._kept_file = instance.folder / "kept"
        snapshots = Git.private(instance.sandbox_spec, origin.snapshots).configured(
            {"core.excludesFile": self._excludes}
        )
        self.git = snapshots.working_in(instance.copy).using(GIT_INDEX_FILE=self._index)

    def check_out(self, tree: Tree, pieces: Sequence[Piece], history_at: str) -> None:
        """Make the copy, with a `.git` whose HEAD and index are the base."""
        base = self._origin.base().tree
        rules = os.fsencode("".join(f"{paths.exclusion(piece.path)}\n" for piece in pieces))
        self._excludes.write_bytes(self._origin.excludes.read_bytes() + rules)
        self._instance.copy.mkdir()
        self._switch_to(base, pieces)
        history.install(
            self._origin.history, self._instance.copy, objects_at=history_at, index=self._index, excludes=self._excludes
        )
        if tree != base:
            self._switch_to(tree, pieces)

    def remember(self, pieces: Sequence[Piece]) -> None:
        """Record the copy's base and layer, once its mounts are known."""
        mounted = {mount.path for mount in self._instance.mounts}
        watched = [piece for piece in pieces if piece.frozen and piece.path not in mounted]
        save(self._facts_file, base=self._origin.base().tree, layer=[piece.path for piece in pieces], watched=watched)

    def keep(self, path: str) -> None:
        with self._kept_file.open("ab") as file:
            file.write(joined([path]))
        change_tracker.forget(self._instance.copy)

    def _kept(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set(os.fsdecode(self._kept_file.read_bytes()).split("\0"))
        return set()

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return dict(load(self._facts_file))

    def snapshot(self, since: change_tracker.Since | None = None) -> Snapshot:
        """Raises `WorkspaceLost` if the copy is in a state that git cannot take: only a restore would mend that."""
        try:
            with pipes.read_as_empty(self._instance.copy) as found:
                taken = (since and self._amend(since)) or self._snapshot_with_retries()
        except (GitFailed, OSError) as error:
            if durability.says_full(error):
                raise
            raise WorkspaceLost(f"The workspace is in a state that cannot be saved. {error}") from error
        return taken.but(notes=(*taken.notes, *naming(found.copy(), "Not in the snapshot, because they are pipes")))

    def interim_snapshot(self) -> Snapshot:
        large = False
        with suppress(OSError):
            large = self._index.stat().st_size > change_tracker.LARGE_INDEX_BYTES
        return change_tracker.snapshot(self._instance.copy, self.snapshot) if large else self.snapshot()

    def _snapshot_with_retries(self) -> Snapshot:
        """A background job may be changing files while git reads them, so a quick failure is worth another try."""
        deadline = time.monotonic() + LISTING_SECONDS
        for _ in range(_TRIES - 1):
            try:
                return self._snapshot()
            except GitFailed as error:
                if durability.says_full(error) or time.monotonic() > deadline:
                    raise
        return self._snapshot()

    def _switch_to(self, tree: Tree, pieces: Sequence[Piece]) -> None:
        self.git.run("read-tree", "--reset", "-u", tree)
        if frozen := {piece.path for piece in pieces if piece.frozen}:
            present = frozen.intersection(self.git.records("ls-files", "-z"))
            self.git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=joined(present))

    def _snapshot(self) -> Snapshot:
        began = time.time()
        with self._own_index() as index:
            notes = self._scan(self.git.using(GIT_INDEX_FILE=index))
            return Snapshot(tree=self._tree_of(index, began), notes=notes)

    def _amend(self, since: change_tracker.Since) -> Snapshot | None:
        """Scan only the paths that changed, with an index of those places alone. None if that will not do."""
        began, places = time.time(), since.places
        if any(within(path, places) for path in self._facts["layer"]):
            return None
        with suppress(GitFailed, OSError), self.git.with_spare_index(self._instance.folder) as git:
            git.stage((before := git.entries(since.tree, *places)).values())
            notes = self._scan(git, places)
            after = git.staged(*places)
            changes = grafting.changes(before, after)
            # A file with a second name has changed under that too, and the kernel reports only one.
            linked = any(os.lstat(self._instance.copy / path).st_nlink > 1 for path in after)
            if not linked and len({os.path.dirname(each.path) for each in changes}) <= _MOST_GRAFTED_FOLDERS:
                if (tree := grafting.graft(git, since.tree, changes)) != since.tree:
                    durability.flush_object_names(self._origin.snapshots / "objects", since=began)
                return Snapshot(tree=tree, notes=notes)
        return None

    def _scan(self, git: Git, places: Collection[str] = ()) -> tuple[str, ...]:
        """Returns the snapshot's notes."""
        scan = Scan(git, self._instance, self._origin, self._facts["base"], set(self._facts["layer"]), self._kept())
        scan.run(places)
        edited = [piece.path for piece in self._facts["watched"] if layers.edited(piece, self._instance.copy)]
        return *scan.notes(), *naming(edited, "Changes to submodules and LFS files are not kept")

    @contextmanager
    def _own_index(self) -> Iterator[Path]:
        private_index = self._index.with_name(f"index-{token_hex(6)}")
        try:
            os.link(self._index, private_index)
        except FileNotFoundError as error:  # Another snapshot replaced it in that very instant.
            raise GitFailed(f"The index of {self._instance.copy} is missing.") from error
        try:
            yield private_index
            os.replace(private_index, self._index)
        finally:
            private_index.unlink(missing_ok=True)

    def _tree_of(self, index: Path, began: float) -> Tree:
        """The last answer is kept under the index's own checksum, so an unchanged copy needs no git and no flush."""
        memo = self._instance.folder / "last-tree"
        with suppress(FileNotFoundError):
            checksum, _, tree = os.readlink(memo).partition(" ")
            if checksum == _checksum(index):
                return tree
        tree = self.git.using(GIT_INDEX_FILE=index).text("write-tree")
        durability.flush_object_names(self._origin.snapshots / "objects", since=began)
        draft = index.with_suffix(".tree")
        draft.symlink_to(f"{_checksum(index)} {tree}")
        draft.replace(memo)
        return tree


def _checksum(index: Path) -> str:
    with index.open("rb") as file:
        file.seek(-20, os.SEEK_END)
        return file.read().hex()
