"""Getting git past a named pipe that stands where it reads its rules. It would wait there for a writer for ever."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

_RULE_FILES = {".gitignore", ".gitattributes"}
_FIRST_LOOK_SECONDS = 0.5
_PAUSE_SECONDS = 5
_PAUSE_AMONG_PIPES_SECONDS = 0.02


@contextmanager
def read_as_empty(root: Path) -> Iterator[set[str]]:
    """While this lasts, such pipes read as empty. Yields the set that their paths are added to.

    The search begins only once git has been slow, so an ordinary snapshot does not pay for it.
    """
    found: set[str] = set()
    done = Event()

    def attend() -> None:
        pause = _FIRST_LOOK_SECONDS
        while not done.wait(pause):
            with suppress(OSError, RecursionError):
                _release_readers(root, found, done)
            pause = _PAUSE_AMONG_PIPES_SECONDS if found else _PAUSE_SECONDS

    Thread(target=attend, daemon=True).start()
    try:
        yield found
    finally:
        done.set()


def _release_readers(root: Path, found: set[str], done: Event) -> None:
    for folder, _, names, descriptor in os.fwalk(root):
        if done.is_set():
            return
        for name in _RULE_FILES.intersection(names):
            with suppress(OSError):
                if stat.S_ISFIFO(os.lstat(name, dir_fd=descriptor).st_mode):
                    found.add(os.path.relpath(os.path.join(folder, name), root))
                    os.close(os.open(name, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=descriptor))
