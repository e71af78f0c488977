"""What capture leaves on disk: all that a mission's workspaces and its delivery are made from."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from argus.core.workspace import Base
from argus.repository.layers import Piece
from argus.system.files import write_whole

_FORMAT = 1


def save(file: Path, **fields: Any) -> None:
    # Plain JSON, since its escapes can hold a file name that is not UTF-8, and pydantic's cannot.
    write_whole(file, json.dumps({"format": _FORMAT, **fields}, default=asdict).encode())


def load(file: Path) -> Any:
    def restored(fields: dict[str, Any]) -> Any:
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        return Piece(**fields) if "sources" in fields else fields

    return json.loads(file.read_bytes(), object_hook=restored)


@dataclass(frozen=True)
class Origin:
    folder: Path

    @property
    def snapshots(self) -> Path:
        return self.folder / "snapshots.git"

    @property
    def history(self) -> Path:
        """The template for each copy's own `.git`."""
        return self.folder / "history.git"

    @property
    def store(self) -> Path:
        """The content of the base layer's small pieces."""
        return self.folder / "pieces"

    @property
    def excludes(self) -> Path:
        """The ignore rules that are in no `.gitignore`."""
        return self.folder / "excludes"

    @property
    def _carried_secrets(self) -> Path:
        return self.store / ".git"  # the one name that no piece has, in the folder that goes when the mission ends

    def record_secrets(self, values: Iterable[bytes]) -> None:
        write_whole(self._carried_secrets, b"\0".join(values))

    def secrets(self) -> list[bytes]:
        """Those in the files that the user has listed under `carry`."""
        with suppress(FileNotFoundError):
            return list(filter(None, self._carried_secrets.read_bytes().split(b"\0")))
        return []

    def record(self, base: Base, pieces: list[Piece], uncommitted: list[str], stored_bytes: int) -> None:
        facts = {"pieces": pieces, "uncommitted": uncommitted, "stored_bytes": stored_bytes}
        save(self.folder / "base.json", base=base.model_dump(), **facts)

    def stored_bytes(self) -> int:
        """The size of the snapshot repository when it held only the base."""
        return int(load(self.folder / "base.json").get("stored_bytes", 0))

    def base(self) -> Base:
        return Base.model_validate(load(self.folder / "base.json")["base"])

    def pieces(self) -> tuple[Piece, ...]:
        return tuple(load(self.folder / "base.json")["pieces"])

    def uncommitted(self) -> set[str]:
        """The paths in which the base differs from HEAD, as the user's git sees it."""
        return set(load(self.folder / "base.json")["uncommitted"])
