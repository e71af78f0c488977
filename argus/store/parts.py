"""A file of any size in the store, as parts that each fit in memory."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from argus.core.values import Ref
from argus.store.content import Store

_PART_BYTES = 16 * 1024 * 1024


def put_parts(store: Store, file: IO[bytes]) -> tuple[Ref, ...]:
    file.seek(0)
    return tuple(store.put(part) for part in iter(lambda: file.read(_PART_BYTES), b""))


def open_parts(store: Store, parts: Iterable[Ref], scratch: Path) -> IO[bytes]:
    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - the caller closes it
    file.writelines(map(store.get, parts))
    file.seek(0)
    return file
