"""Making writes last through a power cut, and telling when a disk is full."""

import ctypes
import errno
import os
import shutil
import stat
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

NO_SPACE = os.strerror(errno.ENOSPC)

_MOST_SINGLE_FLUSHES = 500
_WRITEBACK_SECONDS = 35


def flush(*paths: str | Path) -> None:
    """Flush files' content or folders' names. Links, pipes and what is gone or closed to the user are passed over."""
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):
            if stat.S_IFMT(os.lstat(path).st_mode) in (stat.S_IFREG, stat.S_IFDIR):
                _fsync(path)


def _fsync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some shared file systems cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


def flush_tree(top: Path) -> None:
    everything = (os.path.join(at, name) for at, folders, files in os.walk(top) for name in (*folders, *files))
    if len(few := list(islice(everything, _MOST_SINGLE_FLUSHES))) < _MOST_SINGLE_FLUSHES:
        flush(*few, top)
    else:
        _flush_file_system(top)


def _flush_file_system(folder: Path) -> None:
    if sys.platform != "linux":
        os.sync()
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)


def flush_object_names(objects: Path, *, since: float) -> None:
    """Git flushes an object's content, but not the folder that it then moves it to.

    Folders changed a little earlier count too: git does not write again what an interrupted try left there.
    """
    with os.scandir(objects) as entries:
        folders = [entry for entry in entries if len(entry.name) == 2 or entry.name == "pack"]
    for folder in folders:
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime > since - _WRITEBACK_SECONDS:
                flush(folder.path)
    flush(objects.resolve())


def has_less_free(place: str | Path, *, than_bytes: int) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(place).free < than_bytes
    return False


def says_full(error: Exception) -> bool:
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))
