"""Snapshots and workspaces, in the shape that verifiers take them."""

import re
import shlex
from asyncio import to_thread
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AsyncExitStack
from itertools import count

from argus.activities.workspace import FileProblem, LiveWorkspace, Workspaces
from argus.core.values import Tree
from argus.core.workspace import FileChange, Workspace
from argus.verifiers import Ran
from argus.verifiers.globs import matches
from argus.verifiers.integrity.guard import Graft

_LARGEST_FILE_BYTES = 200_000_000
_SEARCH_SECONDS = 120


class Copies:
    """Opens a workspace for a tree when something first runs on it, and closes them all in the end."""

    def __init__(
        self, workspaces: Workspaces, base: Tree, names: Iterator[Workspace], clean: Callable[[str | bytes], str]
    ) -> None:
        self.snapshots, self.sandbox_spec, self.base = workspaces.snapshots, workspaces.sandbox_spec, base
        self._workspaces, self._names, self._clean = workspaces, names, clean
        self._open: dict[tuple[Tree, str], Copy] = {}
        self._closing = AsyncExitStack()

    def subject(self, tree: Tree, owner: str = "") -> "StoredTree":
        """Subjects with the same tree and owner share a copy."""
        return StoredTree(self, tree, owner)

    async def search_base(self, words: Collection[str]) -> list[str]:
        """The base's files that hold any of the words."""
        return await to_thread(self.snapshots.files_with, self.base, words)

    async def base_dependencies(self) -> set[str]:
        declared = await self._workspaces.environments.declared(self.base)
        return await to_thread(lambda: declared.dependencies)

    async def grafted(self, tree: Tree, graft: Graft) -> Tree:
        if not (graft.from_base or graft.written):
            return tree
        return await self.snapshots.graft(tree, take_from=self.base, paths=graft.from_base, write=graft.written)

    async def copy(self, tree: Tree, owner: str) -> "Copy":
        if (tree, owner) not in self._open:
            workspace = next(self._names)
            self._closing.push_async_callback(self._workspaces.close, workspace)
            live = await self._workspaces.open(workspace, tree, strict=True)
            self._open[tree, owner] = Copy(live, self.sandbox_spec.repo, self._clean)
        return self._open[tree, owner]

    async def rewritten(self, tree: Tree, owner: str) -> list[str]:
        """The tree's files that commands have changed. A copy with any is not used again."""
        if not (copy := self._open.get((tree, owner))):
            return []
        changes = await self.snapshots.changes(tree, (await copy.live.snapshot()).tree)
        if paths := [change.path for change in changes if change.status != "added"]:
            del self._open[tree, owner]
        return paths

    async def aclose(self) -> None:
        self._open.clear()
        await self._closing.aclose()


class StoredTree:
    def __init__(self, copies: Copies, tree: Tree, owner: str) -> None:
        self.tree, self._copies, self._owner = tree, copies, owner

    async def paths(self) -> Sequence[str]:
        return await self._copies.snapshots.paths(self.tree)

    async def read(self, path: str) -> bytes | None:
        return await self._copies.snapshots.read(self.tree, path)

    async def changes(self) -> Sequence[FileChange]:
        return await self._copies.snapshots.changes(self._copies.base, self.tree)

    async def shell(self) -> "Copy":
        return await self._copies.copy(self.tree, self._owner)

    async def rewritten(self) -> list[str]:
        return await self._copies.rewritten(self.tree, self._owner)


class Copy:
    def __init__(self, live: LiveWorkspace, original: str, clean: Callable[[str | bytes], str]) -> None:
        self.live, self.root, self.original = live, live.root, original
        self._clean = clean
        self._ids = map(str, count(1))

    def new_folder(self) -> str:
        return f"{self.live.scratch}/run-{next(self._ids)}"

    async def run(self, command: str, *, timeout_seconds: float) -> Ran:
        result = await self.live.run(next(self._ids), command, timeout_seconds=timeout_seconds)
        return Ran(result.exit_code, self._clean(result.output), result.seconds, cut=result.dropped_bytes > 0)

    async def read(self, path: str) -> bytes | None:
        try:
            return await self.live.read(next(self._ids), path, max_bytes=_LARGEST_FILE_BYTES)
        except FileProblem:
            return None

    async def write(self, path: str, content: bytes) -> None:
        await self.live.write(next(self._ids), path, content)

    async def find(self, glob: str) -> Sequence[str]:
        # The workspace's own search leaves out ignored files, which is what reports usually are.
        fixed = re.split(r"[*?\[{]", glob)[0]
        start = glob if fixed == glob else fixed.rpartition("/")[0]
        command = f"find -H {shlex.quote(start if start.startswith('/') else f'./{start}')} -type f -print0 2>/dev/null"
        if "/" not in glob[len(fixed) :] and not glob.endswith("**") and fixed != glob:
            command = command.replace(" -type f", " -maxdepth 1 -type f")
        listing = f"{self.new_folder()}.list"
        await self.run(f"{command} > {shlex.quote(listing)}", timeout_seconds=_SEARCH_SECONDS)
        found = (await self.read(listing) or b"").decode(errors="replace").split("\0")
        paths = (path.removeprefix("./") for path in found if path)
        return [path for path in paths if matches(path.lstrip("/"), [glob])]
