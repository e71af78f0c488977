"""A layer is all that a workspace holds besides its tree: ignored files, carried files, submodules, LFS content.

It comes from the user's checkout and from `setup`, never from another workspace. Small pieces are
copied into each workspace. Large ones stay where they are and are mounted, if the sandbox can.
"""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from argus.core.values import Tree
from argus.projects import virtualenvs
from argus.repository.paths import obstructed, within
from argus.system.secret_files import looks_secret

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"})

_INSTALLED_PACKAGES = {"site-packages", "node_modules"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_SMALL_FILES = 200
_SMALL_FOLDER_BYTES = 20_000_000
_SMALL_FILE_BYTES = 100_000_000
COPYABLE_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Piece:
    """A file or a folder of a layer."""

    path: str
    sources: tuple[str, ...]
    """Where its content is. More than one are the layers of an overlay, the lowest first."""
    large: bool = False
    size_bytes: int = 0
    masked: tuple[str, ...] = ()
    """Paths within a large piece that no workspace may see. A small one was stored without them."""
    frozen: str | None = None
    """What it is, if it stands in for an entry of the tree and so cannot be changed."""


@dataclass(frozen=True)
class Layer:
    pieces: tuple[Piece, ...]
    image: str = ""
    caches: tuple[Piece, ...] = ()
    """What installs added to the toolchains' caches, by their paths in the sandbox."""
    made_in: tuple[str, ...] = ()
    """The copies in which installs ran, as those saw them."""
    env: dict[str, str] = field(default_factory=dict)
    toolchains: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    """The folders of the copy that come first on `PATH`."""
    failures: dict[str, str] = field(default_factory=dict)
    """By project, why it could not be installed."""
    report: str = ""
    tree: Tree = ""
    """The copy as the install left it."""
    updated: tuple[str, ...] = ()
    """The lock files that the install changed there."""


def is_environment(piece: Piece) -> bool:
    """Whether it is packages that were installed for the user's own system."""
    installed = os.path.basename(piece.path) in _INSTALLED_PACKAGES
    return not piece.frozen and (installed or any(Path(piece.sources[0], mark).exists() for mark in _ENVIRONMENT_MARKS))


def program_folders(pieces: Sequence[Piece], folders: Iterable[str]) -> tuple[str, ...]:
    """What goes on `PATH`: the programs that are installed for the projects in these folders."""

    def has(path: str) -> bool:
        around = [piece for piece in pieces if within(path, {piece.path})]
        return any(os.path.lexists(source + path[len(piece.path) :]) for piece in around for source in piece.sources)

    found = []
    for folder in folders:
        venvs = [os.path.join(folder, name) for name in virtualenvs.NAMES]
        found += [f"{venv}/bin" for venv in venvs if has(f"{venv}/pyvenv.cfg")][:1]
        found += filter(has, [os.path.join(folder, "node_modules/.bin")])
    return tuple(found)


def is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/")) or path.endswith((".pyc", ".pyo"))


def _contents(source: Path) -> Iterator[tuple[str, os.stat_result]]:
    """A file itself, or every file in a folder, by relative path. Symlinks are not followed."""
    if not stat.S_ISDIR((found := source.lstat()).st_mode):
        yield "", found
        return
    for folder, folders, names in os.walk(source):
        folders[:] = [name for name in folders if name not in CACHES]
        for path in (os.path.join(folder, name) for name in names):
            if os.path.lexists(path):
                yield path[len(str(source)) + 1 :], os.lstat(path)


def measured(path: str, source: Path) -> Piece:
    """The piece for something that stays where it is. Counting stops once more would change nothing."""
    files = size = 0
    for _, found in _contents(source):
        files, size = files + 1, size + found.st_size
        if size > COPYABLE_BYTES:
            break
    limit = _SMALL_FOLDER_BYTES if source.is_dir() else _SMALL_FILE_BYTES
    return Piece(path, (str(source),), large=files > _SMALL_FILES or size > limit, size_bytes=size)


def fingerprint(piece: Piece) -> str:
    """By each file's size and time, which a small piece's copy keeps."""
    files = ((name, found) for source in piece.sources for name, found in _contents(Path(source)))
    facts = sorted((name, found.st_size, found.st_mtime_ns) for name, found in files)
    return sha256(repr((piece.path, facts)).encode()).hexdigest()


def private_parts(source: Path, hidden: Collection[Path], carried: Callable[[Path], bool]) -> tuple[str, ...]:
    """What a folder holds that no workspace may see: secrets, other repositories' histories, hidden paths."""
    if source.is_symlink():
        return ()
    found = [place for place in hidden if place.is_relative_to(source)]
    # Installed packages are full of sample keys and certificates, which they need and which are nobody's secret.
    for folder, folders, names in os.walk(source) if source.name not in _INSTALLED_PACKAGES else ():
        private = [Path(folder, name) for name in (*folders, *names) if name == ".git" or looks_secret(folder, name)]
        found += [path for path in private if not carried(path)]
        skipped = {*_INSTALLED_PACKAGES, *CACHES, *(path.name for path in found if str(path.parent) == folder)}
        folders[:] = [name for name in folders if name not in skipped]
    return tuple(str(path.relative_to(source)) for path in found)


def stored(piece: Piece, store: Path) -> Piece:
    """The piece with a copy of its own, so that what the user does next does not reach the mission."""
    target = store / piece.path
    copy_piece(piece, target)
    return replace(piece, sources=(str(target),), masked=())


def copy_piece(piece: Piece, target: Path) -> None:
    def copy(source: str, to: str, relative: str) -> None:
        # What has just gone, or is closed to the user (a database's volume, say), no check can have needed.
        with suppress(FileNotFoundError, PermissionError):
            mode = os.lstat(source).st_mode
            if stat.S_ISDIR(mode):
                os.makedirs(to, exist_ok=True)
                for name in os.listdir(source):
                    if name not in CACHES and (inner := os.path.join(relative, name)) not in piece.masked:
                        copy(os.path.join(source, name), os.path.join(to, name), inner)
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                shutil.copy2(source, to, follow_symlinks=False)

    target.parent.mkdir(parents=True, exist_ok=True)
    copy(piece.sources[0], str(target), "")


def edited(piece: Piece, copy: Path) -> bool:
    """Whether a piece that was copied is no longer as it came."""

    def fingerprint(top: Path) -> set[tuple[str, int, int]]:
        files = _contents(top) if os.path.lexists(top) else ()
        return {(name, found.st_size, found.st_mtime_ns) for name, found in files if not within(name, piece.masked)}

    return obstructed(copy, piece.path) or fingerprint(copy / piece.path) != fingerprint(Path(piece.sources[0]))
