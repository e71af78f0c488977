"""One mission's base, layers and workspaces. All state is on disk, so any worker can take over at any moment.

    origin -> origin~x/                 the base, the snapshot repository, the user's ignored files
    layers/KEY -> KEY~x/                what `setup` made of one set of manifests
    workspaces/NAME/EPOCH -> EPOCH~x/   a copy and its supervisor's socket
    workspaces/NAME/ended-EPOCH         this epoch and all before it are over

There are no locks, since a worker may be frozen while it holds one. Whoever needs a thing builds it
in a draft folder of its own and then tries to make the link. The first link wins.
"""

import os
import tempfile
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from argus.activities.workspace import cells, channel, committed, delivery, disk, layers
from argus.activities.workspace.capture import capture
from argus.activities.workspace.git import ABSENT, SUBMODULE, Git
from argus.activities.workspace.heirloom import Heirloom
from argus.activities.workspace.layers import Layer
from argus.activities.workspace.live import LiveWorkspace
from argus.activities.workspace.origin import Origin, load, save
from argus.activities.workspace.recorder import Recorder
from argus.activities.workspace.snapshots import Snapshots
from argus.core.errors import InputError, WorkspaceLost
from argus.core.units import format_seconds
from argus.core.values import Tree
from argus.core.workspace import Base, Commit, Delivery, Site, Workspace
from argus.system import supervisors

_SETUP_SECONDS = 3_600
_NO_NETWORK = " If it downloads anything, list the hosts under `network`."


class Workshop:
    def __init__(self, folder: Path, site: Site, variables: Mapping[str, str], hidden: Sequence[Path] = ()) -> None:
        """`variables` has the values for `site.env`. No sandbox ever sees `folder` or a path in `hidden`."""
        self._folder = folder.resolve()
        self.site = site
        places = {self._folder, *(path.resolve() for path in hidden)}
        self._hidden = tuple(place for place in places if places.isdisjoint(place.parents))
        self._origin = Origin(self._folder / "origin")
        self._git = Git.private(site, self._origin.snapshots)
        self._cells = cells.Cells(site, self._origin, variables, self._hidden)
        self.snapshots = Snapshots(self._git, self._folder)

    async def capture(self, heirloom: Heirloom | None = None) -> Base:
        """Take the user's working tree as the base, or else an earlier mission's. A repeat returns the first one."""

        async def build(draft: Path) -> None:
            if problem := await to_thread(self._cells.sandbox.diagnose):
                raise InputError(problem)
            await to_thread(capture, self.site, Origin(draft), self._hidden, heirloom)
            await to_thread(disk.flush_tree, draft)

        await self._once(self._origin.folder, build)
        await to_thread(disk.flush, self._folder, *self._folder.parents[:2])
        return await to_thread(self._origin.base)

    async def adopt(self, commit: str) -> Tree:
        """Another of the user's commits, as a snapshot to compare with the base."""
        return await to_thread(self._adopt, commit)

    async def open(self, workspace: Workspace, tree: Tree) -> LiveWorkspace:
        """A fresh copy of `tree` with its supervisor and services running. A repeat returns the same workspace."""

        async def build(draft: Path) -> None:
            await self._cells.start(draft, tree, await self._layer_for(tree))

        await self._require_current(workspace)
        await to_thread(self._end, workspace.name, workspace.epoch - 1)
        try:
            await self._once(self._link(workspace), build)
        finally:
            await self._require_current(workspace)
        await channel.ask(self._link(workspace), "ping")
        return self.attach(workspace)

    async def prepare(self, workspace: Workspace, tree: Tree) -> None:
        """Run `setup` now if opening the workspace would. What it makes serves every workshop of the mission."""
        await self._require_current(workspace)
        await self._layer_for(tree)

    def attach(self, workspace: Workspace) -> LiveWorkspace:
        return LiveWorkspace(self._cells.sandbox, self._cells.at(self._link(workspace)), self._origin)

    async def close(self, workspace: Workspace) -> None:
        """End its processes and delete its copy, for good."""
        await to_thread(self._end, workspace.name, workspace.epoch)

    async def close_all(self) -> None:
        """The mission is over. Its snapshots stay, and can still be read, exported and delivered."""
        await to_thread(self._end_all)

    async def deliver(self, base: Base, commits: Sequence[Commit], *, branch: str, when: datetime) -> Delivery:
        """Create the branch in the user's repository. A repeat with the same arguments changes nothing."""
        return await to_thread(delivery.deliver, self.site, self._origin, base, commits, branch, when)

    async def patch_for_user(self, base: Base, tree: Tree) -> bytes:
        """A patch that `git apply` takes in the user's working tree."""
        return await self.snapshots.patch(base.tree, tree)

    async def export(self, tree: Tree, into: Path) -> None:
        """Write a snapshot's files, and nothing else, into a folder."""
        await self.snapshots.export(tree, into)

    def _adopt(self, commit: str) -> Tree:
        user = Git.of_user(self.site)
        changes = user.differences(self._origin.base().head or user.empty_tree(), commit)
        user.send({new.id for _, new in changes if new.mode not in (ABSENT, SUBMODULE)}, self._git)
        return committed.snapshot_of(commit, user, self._git, self._folder)

    async def _layer_for(self, tree: Tree) -> Layer:
        pieces, foreign = await to_thread(self._origin.pieces), self._cells.sandbox.own_system
        given = Layer(tuple(piece for piece in pieces if not (foreign and layers.is_environment(piece))))
        if not self.site.setup:
            return given
        link = self._folder / "layers" / await to_thread(layers.manifests_key, self._git, tree)
        await self._once(link, lambda draft: self._set_up(draft, tree, given))
        made = await to_thread(load, link / "layer.json")
        return Layer(made["pieces"], made.get("image", ""))

    async def _set_up(self, draft: Path, tree: Tree, given: Layer) -> None:
        cell = await self._cells.start(draft, tree, given, setting_up=True)
        live = LiveWorkspace(self._cells.sandbox, cell, self._origin)
        hint = "" if self.site.network or self.site.sandbox == "host" else _NO_NETWORK
        for number, command in enumerate(self.site.setup):
            result = await live.run(str(number), command, timeout_seconds=_SETUP_SECONDS)
            if result.exit_code is None:
                raise cells.failure("setup", command, f"took over {format_seconds(_SETUP_SECONDS)}", result.output)
            if result.exit_code:
                raise cells.failure("setup", command, f"exited with code {result.exit_code}", result.output, hint)
        image = await to_thread(self._cells.sandbox.keep, cell)
        await to_thread(self._cells.stop, draft)
        made = await to_thread(layers.after_setup, cell, Recorder(cell, self._origin).git, given.pieces)
        await to_thread(save, draft / "layer.json", pieces=made, image=image)
        await to_thread(disk.flush_tree, draft)

    async def _once(self, link: Path, build: Callable[[Path], Awaitable[None]]) -> None:
        """See to it that `link` leads to a finished folder."""
        if await to_thread(link.is_symlink):
            return
        draft = await to_thread(_draft_for, link)
        try:
            await build(draft)
            await to_thread(link.symlink_to, draft.name)
        except Exception:
            # Losing is no failure, and the winner may well have cleared this draft away in mid-build.
            if not await to_thread(link.is_symlink):
                raise
        finally:
            await to_thread(self._discard_losers, link, draft)

    def _discard_losers(self, link: Path, own: Path) -> None:
        winner = os.readlink(link) if link.is_symlink() else None
        for draft in link.parent.glob(f"{link.name}~*") if winner else [own]:
            if draft.name != winner:
                self._cells.discard(draft)

    def _epochs(self, name: str) -> Path:
        return self._folder / "workspaces" / quote(name, safe="").replace(".", "%2E")

    def _link(self, workspace: Workspace) -> Path:
        return self._epochs(workspace.name) / str(workspace.epoch)

    async def _require_current(self, workspace: Workspace) -> None:
        if await to_thread(self._is_over, workspace):
            await self.close(workspace)  # It may have been ended while it was being built.
            raise WorkspaceLost(f"Epoch {workspace.epoch} of the workspace {workspace.name} is over.")

    def _is_over(self, workspace: Workspace) -> bool:
        ended = (int(mark.name.removeprefix("ended-")) for mark in self._epochs(workspace.name).glob("ended-*"))
        return (self._folder / "ended").exists() or any(epoch >= workspace.epoch for epoch in ended)

    def _end(self, name: str, last_epoch: int) -> None:
        epochs = self._epochs(name)
        _mark(epochs / f"ended-{last_epoch}")
        for entry in sorted(epochs.glob("[0-9]*"), reverse=True):
            if int(entry.name.partition("~")[0]) <= last_epoch:
                self._cells.discard(entry)

    def _end_all(self) -> None:
        _mark(self._folder / "ended")
        for folder in supervisors.cells_in(self._folder):
            self._cells.stop(folder)
        self._cells.sandbox.clear(self._folder)
        for folder in (self._folder / "workspaces", self._folder / "layers", self._origin.store, self._origin.history):
            cells.delete(folder)


def _draft_for(link: Path) -> Path:
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=link.parent, prefix=f"{link.name}~"))


def _mark(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch()
