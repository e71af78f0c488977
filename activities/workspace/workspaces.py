"""One mission's base, layers and workspaces. All state is on disk, so any worker can take over at any moment.

origin -> origin~x/                 the base, the snapshot repository, the user's ignored files
layers/KEY -> KEY~x/                what was installed for one set of manifests
workspaces/NAME/EPOCH -> EPOCH~x/   a copy and its supervisor's socket
workspaces/NAME/ended-EPOCH         this epoch and all before it are over
"""

from asyncio import to_thread
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from argus.activities.workspace import build_once, channel, launcher
from argus.activities.workspace.environments import Environments
from argus.activities.workspace.live import LiveWorkspace
from argus.activities.workspace.snapshots import Snapshots
from argus.core.activities import Deliver
from argus.core.errors import InputError, WorkspaceLost
from argus.core.values import Tree
from argus.core.workspace import Base, Delivery, SandboxSpec, Workspace
from argus.repository import committed, delivery
from argus.repository.capture import capture
from argus.repository.origin import Origin
from argus.repository.snapshot_pack import SnapshotPack
from argus.system import durability, supervisors
from argus.system.files import delete_tree
from argus.system.git import ABSENT, SUBMODULE, Git


class Workspaces:
    def __init__(
        self,
        folder: Path,
        sandbox_spec: SandboxSpec,
        variables: Mapping[str, str],
        hidden: Sequence[Path] = (),
        proxies: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """`variables` has the values for the spec's `env`, and `proxies` gives those for its registries' `proxies`.

        No sandbox ever sees `folder` or a path in `hidden`.
        """
        self._folder = folder.resolve()
        self.sandbox_spec = sandbox_spec
        places = {self._folder, *(path.resolve() for path in hidden)}
        self._hidden = tuple(place for place in places if places.isdisjoint(place.parents))
        self._origin = Origin(self._folder / "origin")
        self._git = Git.private(sandbox_spec, self._origin.snapshots)
        self._launcher = launcher.SandboxLauncher(sandbox_spec, self._origin, variables, self._hidden, proxies)
        self.environments = Environments(self._folder, sandbox_spec, self._origin, self._git, self._launcher)
        self.snapshots = Snapshots(self._git, self._folder)

    async def capture(self, snapshot_pack: SnapshotPack | None = None) -> Base:
        """Take the user's working tree as the base, or else an earlier mission's. A repeat returns the first one."""

        async def build(draft: Path) -> None:
            if problem := await to_thread(self._launcher.sandbox.diagnose):
                raise InputError(problem)
            await to_thread(capture, self.sandbox_spec, Origin(draft), self._hidden, snapshot_pack)
            await to_thread(durability.flush_tree, draft)

        await build_once.once(self._origin.folder, build, self._launcher.discard)
        await to_thread(durability.flush, self._folder, *self._folder.parents[:2])
        return await to_thread(self._origin.base)

    async def adopt(self, commit: str) -> Tree:
        """Another of the user's commits or trees, as a snapshot to compare with the base."""
        return await to_thread(self._adopt, commit)

    async def open(self, workspace: Workspace, tree: Tree, *, strict: bool = False) -> LiveWorkspace:
        """A fresh copy of `tree` with its supervisor and services running. A repeat returns the same workspace.

        If the tree's dependencies cannot be installed it gets the base's, so that the manifest can be mended.
        A `strict` one raises `SetupFailed` instead.
        """

        async def build(draft: Path) -> None:
            await self._launcher.start(draft, tree, await self.environments.layer_for(tree, strict=strict))

        await self._require_current(workspace)
        await to_thread(self._end, workspace.name, workspace.epoch - 1)
        try:
            await build_once.once(self._link(workspace), build, self._launcher.discard)
        finally:
            await self._require_current(workspace)
        await channel.ask(self._link(workspace), "ping")
        return self.attach(workspace)

    async def prepare(self, workspace: Workspace, tree: Tree) -> None:
        """Run `setup` now if opening the workspace would. What it makes serves every workspace of the mission."""
        await self._require_current(workspace)
        await self.environments.layer_for(tree, strict=False)

    def attach(self, workspace: Workspace) -> LiveWorkspace:
        return LiveWorkspace(self._launcher.sandbox, self._launcher.at(self._link(workspace)), self._origin)

    async def close(self, workspace: Workspace) -> None:
        """End its processes and delete its copy, for good."""
        await to_thread(self._end, workspace.name, workspace.epoch)

    async def close_all(self) -> None:
        """The mission is over. Its snapshots stay, and can still be read, exported and delivered."""
        await to_thread(self._end_all)

    async def deliver(self, order: Deliver) -> Delivery:
        """Create the branch in the user's repository. A repeat changes nothing."""
        return await to_thread(delivery.deliver, self.sandbox_spec, self._origin, order)

    def carried_secrets(self) -> list[bytes]:
        return self._origin.secrets()

    async def export(self, tree: Tree, into: Path) -> None:
        """Write a snapshot's files, and nothing else, into a folder."""
        await self.snapshots.export(tree, into)

    def _adopt(self, commit: str) -> Tree:
        user = Git.of_user(self.sandbox_spec)
        changes = user.differences(self._origin.base().head or user.empty_tree(), commit)
        user.send({new.id for _, new in changes if new.mode not in (ABSENT, SUBMODULE)}, self._git)
        return committed.snapshot_of(commit, user, self._git, self._folder)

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
                self._launcher.discard(entry)

    def _end_all(self) -> None:
        _mark(self._folder / "ended")
        for folder in supervisors.instance_folders(self._folder):
            self._launcher.stop(folder)
        self._launcher.sandbox.clear(self._folder)
        for folder in (self._folder / "workspaces", self._folder / "layers", self._origin.store, self._origin.history):
            delete_tree(folder)


def _mark(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch()
