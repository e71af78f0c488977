"""Looking at paths in a tree that someone else controls, without following its symlinks."""

import os
import re
import stat
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from argus.core.text import printable
from argus.system.files import open_unfollowed
from argus.system.secret_files import looks_secret
from argus.system.secret_patterns import is_binary

LARGE_BINARY_BYTES = 1_000_000
_LARGE_TEXT_BYTES = 10_000_000
_SETTINGS = re.compile(
    r"(?i)\.(tfvars|ini|cfg|conf|properties)$|(local.?settings|settings.local|\.local|override)\.\w+$"
    r"|(^|/)(config|settings|secrets?|tokens?|auth)\.(json|ya?ml|toml)$"
)
_MOST_NAMED = 10


def lineage(path: str) -> Iterator[str]:
    """`a`, `a/b`, `a/b/c`."""
    yield from (path[: slash.start()] for slash in re.finditer("/", path))
    yield path


def within(path: str, places: Container[str]) -> bool:
    return any(step in places for step in lineage(path))


def obstructed(root: Path, path: str) -> bool:
    """Whether a symlink or a file stands where the path needs a folder."""
    above = (os.path.join(root, step) for step in lineage(path) if step != path)
    return any(os.path.lexists(step) and not stat.S_ISDIR(os.lstat(step).st_mode) for step in above)


def storable(root: Path, path: str) -> os.stat_result | None:
    """The details of a regular file or a symlink. None for anything else, which git cannot hold."""
    try:
        found = os.lstat(os.path.join(root, path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    is_storable = stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)
    return found if is_storable and not obstructed(root, path) else None


def unreadable(root: Path, path: str, found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and not os.access(os.path.join(root, path), os.R_OK)


def is_secret(root: Path, path: str) -> bool:
    return any(looks_secret(*os.path.split(os.path.join(root, step))) for step in lineage(path))


def is_settings(path: str) -> bool:
    return bool(_SETTINGS.search(path))


def exclusion(path: str) -> str:
    """The ignore rule for exactly this path."""
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?").replace("\r", "?")


def naming(paths: Iterable[str], sentence: str) -> list[str]:
    """A note that ends with these paths; no note if there are none."""
    names = [printable(os.fsencode(path)).replace("\n", "\\n") for path in sorted(paths)]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return [f"{sentence}: {', '.join(names[:_MOST_NAMED])}{more}."] if names else []


def is_bulky(root: Path, path: str, found: os.stat_result) -> bool:
    """Whether a new file is more likely build output or data than work."""
    if found.st_size <= LARGE_BINARY_BYTES or found.st_size > _LARGE_TEXT_BYTES:
        return found.st_size > _LARGE_TEXT_BYTES
    with suppress(OSError), open_unfollowed(root / path) as file:  # a background job may have just removed it
        return is_binary(file.read(8_000))
    return False
