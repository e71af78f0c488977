"""What a store is kept on. Keys are paths with `/` between their parts."""

import os
import shutil
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from argus.core.errors import ArgusError
from argus.system.files import write_whole


class Unreachable(ArgusError):
    """The medium does not answer. The same request may work later."""


class ObjectInfo(NamedTuple):
    size: int
    written_at: float


class Medium(Protocol):
    def read(self, key: str) -> bytes | None: ...

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        """Write content that is fixed for its key. If the key exists already, it still counts as newly written."""

    def write_once(self, key: str, content: bytes) -> None:
        """The first writer wins, and later ones change nothing."""

    def replace(self, key: str, content: bytes) -> None:
        """The last writer wins, and a reader gets the old content or the new."""

    def facts(self, key: str) -> ObjectInfo | None: ...

    def keys(self, folder: str, after: str = "") -> list[str]:
        """In order, at any depth."""

    def delete(self, key: str) -> None: ...

    def delete_all(self, folder: str) -> None: ...


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, key: str) -> bytes | None:
        try:
            return (self._path / key).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        try:
            os.utime(self._path / key)
        except FileNotFoundError:
            write_whole(self._path / key, content)

    def write_once(self, key: str, content: bytes) -> None:
        write_whole(self._path / key, content, replace=False)

    def replace(self, key: str, content: bytes) -> None:
        write_whole(self._path / key, content)

    def facts(self, key: str) -> ObjectInfo | None:
        try:
            found = (self._path / key).stat()
        except FileNotFoundError:
            return None
        return ObjectInfo(found.st_size, found.st_mtime)

    def keys(self, folder: str, after: str = "") -> list[str]:
        files = (file for file in (self._path / folder).rglob("[!.]*") if file.is_file())
        return sorted(key for file in files if (key := file.relative_to(self._path).as_posix()) > after)

    def delete(self, key: str) -> None:
        (self._path / key).unlink(missing_ok=True)

    def delete_all(self, folder: str) -> None:
        shutil.rmtree(self._path / folder, ignore_errors=True)
