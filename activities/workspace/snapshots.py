"""Reading and combining the trees in a mission's snapshot repository."""

import os
import time
from asyncio import to_thread
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from types import MappingProxyType
from typing import IO, Literal

from argus.activities.sandbox.supervisor.wire import native, portable
from argus.core.values import Tree
from argus.core.workspace import FileChange
from argus.repository import merging, private_files
from argus.system import durability
from argus.system.git import ABSENT, FILE, SUBMODULE, SYMLINK, Entry, Git
from argus.system.secret_patterns import holds_samples

_PATCH = ("diff-tree", "-r", "--patch", "--no-renames")
_WHOLE_FUNCTIONS = ("--function-context", "--unified=8")
_DIFF_DRIVERS = Path(__file__).with_name("diff_drivers.txt")
_LARGEST_TEXT_BYTES = 500_000
_MOST_TEXT_BYTES = 16_000_000
_MOST_TEXTS = 5_000


class Snapshots:
    """Paths are relative to the repository. Bytes of a name that are not UTF-8 come and go as `portable` has them."""

    def __init__(self, git: Git, folder: Path) -> None:
        self._git = git.using(GIT_LITERAL_PATHSPECS="1")
        self._folder = folder

    async def changes(self, old: Tree, new: Tree) -> tuple[FileChange, ...]:
        return await to_thread(self._changes, old, new)

    async def changed_paths(self, old: Tree, new: Tree) -> tuple[str, ...]:
        return tuple(portable(entry.path) for _, entry in await to_thread(self._git.differences, old, new))

    async def diff(self, old: Tree, new: Tree, paths: Iterable[str] = (), *, whole_functions: bool = False) -> bytes:
        """A patch to read: a binary file is named and no more."""
        git = self._git.configured({"core.attributesFile": _DIFF_DRIVERS}) if whole_functions else self._git
        options = _WHOLE_FUNCTIONS if whole_functions else ()
        return (await to_thread(git.run, *_PATCH, *options, old, new, "--", *map(native, paths))).stdout

    async def write_patch(self, old: Tree, new: Tree, into: IO[bytes], *, binary: bool) -> None:
        """With `binary`, a patch to apply. It may be too large to hold in memory."""
        options = ("--binary", "--full-index") if binary else ()
        await to_thread(self._git.run, *_PATCH, *options, old, new, stdout=into)

    def samples(self, tree: Tree, values: Iterable[bytes]) -> list[bytes]:
        """A blocking call. Of these values, those that the tree's tests or examples hold."""
        found = private_files.holders(self._git, tree, values)
        return [value for value, paths in found.items() if any(map(holds_samples, paths))]

    def files_with(self, tree: Tree, words: Iterable[str]) -> list[str]:
        """A blocking call."""
        found = private_files.holders(self._git, tree, (word.encode() for word in words if word))
        return sorted({portable(path) for paths in found.values() for path in paths})

    def texts(self, tree: Tree, order: Callable[[str], int]) -> Iterator[tuple[str, bytes]]:
        """A blocking call. The text files of ordinary size, in that order, as far as a bound on them all allows."""
        rows = (record.split(None, 4) for record in self._git.records("ls-tree", "-z", "-r", "-l", "--full-tree", tree))
        blobs = ((portable(path), blob, int(size)) for mode, _, blob, size, path in rows if mode.startswith("100"))
        small = sorted((each for each in blobs if each[2] <= _LARGEST_TEXT_BYTES), key=lambda each: order(each[0]))
        totals = accumulate(size for _, _, size in small[:_MOST_TEXTS])
        chosen = [each for each, total in zip(small, totals, strict=False) if total <= _MOST_TEXT_BYTES]
        names = "".join(f"{blob}\n" for _, blob, _ in chosen).encode()
        contents = BytesIO(self._git.run("cat-file", "--batch", stdin=names).stdout)
        for path, _, size in chosen:
            contents.readline()
            if b"\0" not in (content := contents.read(size + 1)[:size]):
                yield path, content

    async def paths(self, tree: Tree) -> tuple[str, ...]:
        return tuple(map(portable, await to_thread(self._git.entries, tree)))

    async def links(self, tree: Tree) -> dict[str, str]:
        """The symlinks, each with its target."""
        return await to_thread(self._links, tree)

    async def read(self, tree: Tree, path: str) -> bytes | None:
        """A file's content or a symlink's target. None if the tree has no such file."""
        return await to_thread(self._read, tree, native(path))

    def read_through_links(self, tree: Tree, path: str) -> bytes | None:
        """A blocking call. None for a link that leads out of the tree."""
        query = os.fsencode(f"{tree}:{native(path)}\n")
        header, _, rest = self._git.run("cat-file", "--batch", "--follow-symlinks", stdin=query).stdout.partition(b"\n")
        return rest[:-1] if header.split()[1:2] == [b"blob"] and not header.endswith(b" missing") else None

    async def graft(
        self,
        tree: Tree,
        *,
        take_from: Tree | None = None,
        paths: Iterable[str] = (),
        write: Mapping[str, bytes] = MappingProxyType({}),
    ) -> Tree:
        """`tree` with the files at `paths` as `take_from` has them, or gone if it has not, and then `write` applied."""
        files = {native(path): content for path, content in write.items()}
        return await to_thread(self._graft, tree, take_from, [native(path) for path in paths], files)

    async def merge(self, start: Tree, ours: Tree, theirs: Tree, label: str) -> tuple[Tree, tuple[str, ...]]:
        """Both sides' changes from `start`, and the paths where they conflict. `label` marks their side."""
        began = time.time()
        tree, conflicts = await to_thread(merging.merge, self._git, self._folder, start, ours, theirs, label)
        await to_thread(durability.flush_object_names, Path(self._git.env["GIT_DIR"], "objects"), since=began)
        return tree, tuple(map(portable, conflicts))

    async def unresolved(self, tree: Tree, conflicts: Iterable[str]) -> tuple[str, ...]:
        return tuple([path for path in conflicts if merging.MARKER.search(await self.read(tree, path) or b"")])

    async def export(self, tree: Tree, into: Path) -> None:
        await to_thread(self._export, tree, into)

    def _changes(self, old: Tree, new: Tree) -> tuple[FileChange, ...]:
        records = self._git.records("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new)
        lines = {path: (added, removed) for added, removed, path in (record.split("\t", 2) for record in records)}
        changes = []
        for before, after in self._git.differences(old, new):
            added, removed = (int(number.replace("-", "0")) for number in lines[after.path])
            path, status = portable(after.path), _status(before, after)
            changes.append(FileChange(path=path, status=status, added_lines=added, removed_lines=removed))
        return tuple(changes)

    def _links(self, tree: Tree) -> dict[str, str]:
        paths = [path for path, entry in self._git.entries(tree).items() if entry.mode == SYMLINK]
        return {portable(path): portable(os.fsdecode(self._read(tree, path) or b"")) for path in paths}

    def _read(self, tree: Tree, path: str) -> bytes | None:
        found = self._git.attempt("cat-file", "blob", f"{tree}:{os.path.normpath(path)}")
        if found.returncode:
            self._git.run("cat-file", "-e", tree)  # A missing tree must not pass for a missing file.
            return None
        return found.stdout

    def _graft(self, tree: Tree, take_from: Tree | None, paths: list[str], write: Mapping[str, bytes]) -> Tree:
        began = time.time()
        donor = self._git.entries(take_from) if take_from and paths else {}
        grafts = {path: donor.get(path) or Entry(ABSENT, "0" * len(tree), path) for path in paths}
        present = self._git.entries(tree) | grafts if write else {}
        with self._git.with_spare_index(self._folder) as git:
            git.run("read-tree", tree)
            git.stage(grafts.values())
            written = []
            for path, content in write.items():
                mode = present[path].mode if path in present else FILE
                blob = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
                written.append(Entry(FILE if mode in (ABSENT, SYMLINK, SUBMODULE) else mode, blob, path))
            git.stage(written)
            grafted = git.text("write-tree")
        durability.flush_object_names(Path(self._git.env["GIT_DIR"], "objects"), since=began)
        return grafted

    def _export(self, tree: Tree, into: Path) -> None:
        into.mkdir(parents=True, exist_ok=True)
        with self._git.working_in(into.absolute()).with_spare_index(self._folder) as git:
            git.run("read-tree", "--reset", "-u", tree)


def _status(before: Entry, after: Entry) -> Literal["added", "modified", "deleted"]:
    return "added" if before.mode == ABSENT else "deleted" if after.mode == ABSENT else "modified"
