"""A full disk under the home, on which Temporal can record nothing, not even a wait."""

import os
import shutil
from contextlib import suppress

from argus.system.durability import has_less_free
from argus.system.home import Home

_FULL_BYTES = 1_000_000
_RESERVE_BYTES = 64_000_000
_SHARE_OF_FREE = 6


def is_full(home: Home) -> bool:
    return has_less_free(home.path, than_bytes=_FULL_BYTES)


def keep_reserve(home: Home) -> None:
    """Space to give back when the disk fills, so that missions can go on, or wait and say so, or be cancelled."""
    size = min(_RESERVE_BYTES, shutil.disk_usage(home.path).total // (2 * _SHARE_OF_FREE))
    if not home.reserve.exists() and shutil.disk_usage(home.path).free > _SHARE_OF_FREE * size:
        with suppress(OSError), home.reserve.open("xb") as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            else:
                file.write(os.urandom(size))


def release_reserve(home: Home) -> None:
    home.reserve.unlink(missing_ok=True)
