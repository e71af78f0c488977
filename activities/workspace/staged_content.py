"""Making sure that what git has staged is the copy's own content.

Git looks at a path and then opens it. A background job can put a link there in between, and git would read what that
leads to, outside the sandbox. So each file is read again, by a way that follows no link.
"""

import errno
import hashlib
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, cast

from argus.system.files import open_unfollowed
from argus.system.git import ABSENT, SYMLINK, Entry, Git, format_of

_MOST_ARGUMENTS = 200
_HAS_CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL, errno.EACCES, errno.EISDIR, errno.ENXIO)


def confirm(git: Git, root: Path, paths: Collection[str]) -> None:
    """An entry that differs from its file gets that file's content. One whose file is gone is removed."""
    staged = git.staged(*(paths if len(paths) <= _MOST_ARGUMENTS else ()))
    confirmed = (_as_it_is(git, root, staged[path]) for path in paths if path in staged)
    git.stage([entry for entry in confirmed if entry != staged[entry.path]])


def _as_it_is(git: Git, root: Path, entry: Entry) -> Entry:
    *folders, name = entry.path.split("/")
    try:
        with _opened(root, folders) as folder:
            if entry.mode == SYMLINK:
                return _with_content(git, entry, os.readlink(os.fsencode(name), dir_fd=folder))
            with open_unfollowed(name, folder) as file:
                if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    return entry if _holds(file, entry.id) else _with_content(git, entry, file)
    except OSError as error:
        if error.errno not in _HAS_CHANGED:
            raise
    return entry._replace(mode=ABSENT)


@contextmanager
def _opened(root: Path, folders: list[str]) -> Iterator[int]:
    with ExitStack() as closing:
        closing.callback(os.close, folder := os.open(root, os.O_RDONLY))
        for name in folders:
            closing.callback(os.close, folder := os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder))
        yield folder


def _holds(file: IO[bytes], blob: str) -> bool:
    header = b"blob %d\0" % os.fstat(file.fileno()).st_size
    digest = hashlib.new(format_of(blob), header)
    is_same = hashlib.file_digest(cast(BytesIO, file), lambda: digest).hexdigest() == blob
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return is_same


def _with_content(git: Git, entry: Entry, content: bytes | IO[bytes]) -> Entry:
    return entry._replace(id=git.run("hash-object", "-w", "--stdin", stdin=content).stdout.decode().strip())
