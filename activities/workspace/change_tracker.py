"""Knowing where a large copy has changed, without looking at each of its files. Linux only.

The kernel reports every write as it is made, except one through a memory map that is still open, and it names only the
link that was written to. So this serves between an agent's calls alone, and whatever is submitted is read in full.
"""

import os
import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple, TypeAlias

from argus.core.values import Tree
from argus.core.workspace import Snapshot
from argus.repository.paths import within

LARGE_INDEX_BYTES = 200_000
"""About 2,000 files. Git lists fewer in a moment."""
_MOST_TRACKERS = 8
_MOST_PLACES = 200
_RULE_FILE = ".gitignore"
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")

_trackers: OrderedDict[Path, "_Tracker"] = OrderedDict()
_lock = Lock()


class Since(NamedTuple):
    """The copy differs from this tree only at or under these paths."""

    tree: Tree
    places: frozenset[str]


Take: TypeAlias = Callable[[Since | None], Snapshot]


def snapshot(copy: Path, take: Take) -> Snapshot:
    """A new snapshot, or the last one if nothing in the copy has changed since that was begun."""
    if sys.platform != "linux":
        return take(None)
    with _lock:
        tracker = _trackers.setdefault(copy, _Tracker(copy))
        _trackers.move_to_end(copy)
        if len(_trackers) > _MOST_TRACKERS:
            _trackers.popitem(last=False)  # its watches go with it
    return tracker.snapshot(take)


def forget(copy: Path) -> None:
    """The next snapshot looks at the whole copy."""
    with _lock:
        _trackers.pop(copy, None)


class _Tracker:
    def __init__(self, copy: Path) -> None:
        self._copy, self._lock = copy, Lock()
        self._watch: _Watch | None = None
        self._blind = False
        self._last: Snapshot | None = None

    def snapshot(self, take: Take) -> Snapshot:
        with self._lock:
            last, self._last = self._last, None
            places = self._changed_places()
            if last is None or places is None or len(places) > _MOST_PLACES:
                self._last = take(None)
            else:
                self._last = take(Since(last.tree, places)) if places else last
            return self._last

    def _changed_places(self) -> frozenset[str] | None:
        """None means that anything may have changed."""
        if self._blind:
            return None
        try:
            if self._watch and (touched := self._watch.touched()) is not None:
                return _places(touched)
            self._watch = None
            self._watch = _Watch(self._copy)
        except OSError:
            self._watch, self._blind = None, True
        return None


def _places(touched: set[str]) -> frozenset[str] | None:
    """The changed paths, less those inside another. A changed `.gitignore` counts as its whole folder."""
    places = {os.path.dirname(path) if os.path.basename(path) == _RULE_FILE else path for path in touched}
    return None if "" in places else frozenset(path for path in places if not within(os.path.dirname(path), places))


class _Watch:
    def __init__(self, copy: Path) -> None:
        from inotify_simple import INotify, flags

        self._flags, self._copy = flags, copy
        self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.DONT_FOLLOW | flags.ONLYDIR
        # The limit is the user's, and their editor needs watches too.
        self._room = int(_WATCH_LIMIT.read_text()) // (2 * _MOST_TRACKERS)
        self._kernel = INotify()
        self._folders: dict[int, str] = {}
        self._cover("")

    def touched(self) -> set[str] | None:
        """The paths that have changed since the last call. None if it has lost track."""
        flags, touched = self._flags, set()
        for event in self._kernel.read(timeout=0):
            if event.mask & flags.Q_OVERFLOW or (event.mask & flags.ISDIR and event.mask & flags.MOVED_TO):
                return None
            if event.mask & flags.IGNORED:
                self._folders.pop(event.wd, None)
                continue
            touched.add(path := os.path.join(self._folders[event.wd], event.name).rstrip("/"))
            if event.mask & flags.ISDIR and event.mask & flags.CREATE:
                self._cover(path)
        return touched

    def _cover(self, top: str) -> None:
        """A folder is watched before it is listed, so nothing can arrive in it unseen."""
        folders = [top]
        while folders:
            if (folder := folders.pop()) == ".git":
                continue
            if len(self._folders) >= self._room:
                raise OSError("too many folders to watch")
            with suppress(FileNotFoundError, NotADirectoryError):  # its parent has reported that
                self._folders[self._kernel.add_watch(self._copy / folder, self._mask)] = folder
                with os.scandir(self._copy / folder) as entries:
                    folders += [os.path.join(folder, e.name) for e in entries if e.is_dir(follow_symlinks=False)]
