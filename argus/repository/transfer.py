"""Carrying a mission's base and snapshots through the store, between machines that share no disk.

    missions/ID/base          the origin folder, as an archive in parts
    missions/ID/packs/TREE    the git objects that a snapshot adds to those before it
    missions/ID/delivery      what the branch is to be, for the client to make

A snapshot is in the store before any workflow hears of it, so whoever is asked for one can get it.
"""

import os
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from argus.core.errors import InputError
from argus.core.values import Ref, Tree, Value
from argus.core.workspace import SandboxSpec
from argus.repository import layers
from argus.repository.capture import capture
from argus.repository.origin import Origin, load, save
from argus.repository.paths import naming
from argus.repository.snapshot_pack import SnapshotPack
from argus.store.content import Store
from argus.store.parts import open_parts, put_parts
from argus.system.files import delete_tree
from argus.system.git import Git


class StoredPack(Value):
    sandbox_spec: SandboxSpec | None = None
    parts: tuple[Ref, ...]


def base_name(mission: str) -> str:
    return f"missions/{mission}/base"


def delivery_name(mission: str) -> str:
    return f"missions/{mission}/delivery"


class SnapshotTransfer:
    def __init__(self, store: Store, folder: Path, sandbox_spec: SandboxSpec) -> None:
        self._store, self._folder, self._sandbox_spec = store, folder, sandbox_spec
        self._origin, self._packs = Origin(folder / "origin"), f"missions/{sandbox_spec.mission}/packs"
        self._git, self._had = Git.private(sandbox_spec, self._origin.snapshots), folder / "carried"

    def send_base(self, hidden: Sequence[Path], snapshot_pack: SnapshotPack | None = None) -> None:
        """Large ignored files are only mounted from the checkout, and installed packages are this machine's."""
        draft = self._new_origin()
        capture(self._sandbox_spec, draft, hidden, snapshot_pack)
        self._origin.folder.symlink_to(draft.folder.name)
        origin, facts = self._origin, load(self._origin.folder / "base.json")
        stay = [each for each in origin.pieces() if layers.is_environment(each) or not self._is_stored(each)]
        note = naming([each.path for each in stay], "Not sent to the workers, so `setup` must make any that are needed")
        for piece in stay:
            delete_tree(origin.store / piece.path)
        facts["base"]["notes"] += tuple(note)
        save(origin.folder / "base.json", **facts | {"pieces": [each for each in origin.pieces() if each not in stay]})
        with tempfile.TemporaryFile(dir=self._folder) as file:
            with tarfile.open(fileobj=file, mode="w") as archive:
                archive.add(origin.folder.resolve(), ".")
            pack = StoredPack(sandbox_spec=self._sandbox_spec, parts=put_parts(self._store, file))
        self._store.remember(base_name(self._sandbox_spec.mission), pack)

    def send(self, tree: Tree, made_from: Iterable[Tree]) -> None:
        if (self._had / tree).exists() or tree == (base := self._origin.base().tree):
            return
        objects = self._git.run("rev-list", "--objects", tree, *(f"^{each}" for each in (base, *made_from))).stdout
        with tempfile.TemporaryFile(dir=self._folder) as file:
            self._git.run("pack-objects", "--stdout", "-q", stdin=objects, stdout=file)
            self._store.remember(f"{self._packs}/{tree}", StoredPack(parts=put_parts(self._store, file)))
        self._note(tree)

    def receive(self) -> None:
        """The base, and every snapshot that has been sent."""
        if not self._origin.folder.is_symlink():
            self._receive_base()
        for name in self._store.listed(self._packs):
            if not (self._had / (tree := name.rpartition("/")[2])).exists():
                with self._opened(name) as file:
                    self._git.run("unpack-objects", "-q", stdin=file)
                self._note(tree)

    def _receive_base(self) -> None:
        draft = self._new_origin()
        with self._opened(base_name(self._sandbox_spec.mission)) as file, tarfile.open(fileobj=file) as archive:
            archive.extractall(draft.folder, filter=_as_our_own)
        pieces = [replace(each, sources=(str(draft.store / each.path),)) for each in draft.pieces()]
        save(draft.folder / "base.json", **load(draft.folder / "base.json") | {"pieces": pieces})
        try:
            self._origin.folder.symlink_to(draft.folder.name)
        except FileExistsError:
            delete_tree(draft.folder)

    def _new_origin(self) -> Origin:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Origin(Path(tempfile.mkdtemp(dir=self._folder, prefix="origin~")))

    def _is_stored(self, piece: layers.Piece) -> bool:
        return Path(piece.sources[0]).is_relative_to(os.path.realpath(self._origin.store))

    def _opened(self, name: str) -> IO[bytes]:
        if (pack := self._store.recall(name, StoredPack)) is None:
            raise InputError(
                f"The store has no {name}. It was collected, or this is not the store that the mission uses."
            )
        return open_parts(self._store, pack.parts, self._folder)

    def _note(self, tree: Tree) -> None:
        self._had.mkdir(exist_ok=True)
        (self._had / tree).touch()


def _as_our_own(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    """An ignored file may be a link to anywhere, which the strictest filter would refuse."""
    return tarfile.tar_filter(member, folder).replace(uid=os.getuid(), gid=os.getgid(), uname="", gname="", deep=False)
