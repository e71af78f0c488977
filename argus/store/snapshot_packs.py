"""Where a mission's snapshots are to be found: in its folder, and once `gc` has cleared that, as a pack."""

from pathlib import Path

from argus.core.errors import InputError
from argus.core.values import Ref, Value
from argus.store.content import Store
from argus.system.home import Home

MOST_PACK_BYTES = 50_000_000


class _Kept(Value):
    pack: Ref
    """The git objects of its snapshots, less those of the commit that it began from."""


class SnapshotPacks:
    def __init__(self, home: Home) -> None:
        self._home, self._store = home, Store.of(home)

    def repository(self, mission: str) -> Path | None:
        folder = self._home.missions / mission / "origin" / "snapshots.git"
        return folder if folder.is_dir() else None

    def keep(self, mission: str, pack: bytes) -> bool:
        if fits := len(pack) <= MOST_PACK_BYTES:
            self._store.remember(f"snapshots/{mission}", _Kept(pack=self._store.put(pack)))
        return fits

    def pack(self, mission: str) -> bytes:
        return self._store.get(self._kept(mission).pack)

    def has_pack(self, mission: str) -> bool:
        return self._store.has_name(f"snapshots/{mission}")

    def require(self, mission: str) -> None:
        if not self.repository(mission):
            self._kept(mission)

    def _kept(self, mission: str) -> _Kept:
        if kept := self._store.recall(f"snapshots/{mission}", _Kept):
            return kept
        raise InputError(
            f"The snapshots of mission {mission} are gone. `argus gc` keeps them only if they are within "
            f"{MOST_PACK_BYTES // 1_000_000} MB of their commit, and the disk has room. "
            f"`argus diff {mission} --masked` still prints its patch."
        )
