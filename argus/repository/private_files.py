"""The secrets in files that the user has not committed."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from argus.repository.paths import is_settings
from argus.store.credentials import Redactor
from argus.system.files import open_unfollowed
from argus.system.git import Git
from argus.system.secret_patterns import find_secrets, is_binary

_SEARCHED_BYTES = 50_000_000
_INSTALLED_PACKAGES = {"site-packages", "node_modules"}
_SHORTEST_LINE = 32


def text_of(file: Path) -> bytes:
    """Empty for what is no regular text file. A link is not followed."""
    with suppress(OSError), open_unfollowed(file) as opened:
        if stat.S_ISREG(os.fstat(opened.fileno()).st_mode) and not is_binary(start := opened.read(8_000)):
            return start + opened.read(_SEARCHED_BYTES)
    return b""


def secrets_under(place: Path, *, all_settings: bool = False) -> Iterator[tuple[Path, set[bytes]]]:
    """Each file at or under a place that holds secrets. Installed packages hold only samples, which they need."""
    files = [place]
    for folder, folders, names in os.walk(place) if not place.is_symlink() else ():
        folders[:] = [name for name in folders if name not in _INSTALLED_PACKAGES]
        files += [Path(folder, name) for name in names if place.name not in _INSTALLED_PACKAGES]
    for file in files:
        if found := find_secrets(text_of(file), in_settings=all_settings or is_settings(str(file))):
            yield file, found


def mask_in_place(file: Path, secrets: Iterable[bytes]) -> None:
    """For Argus's own copy of a file. It keeps its mode and its time, by which builds judge what is stale."""
    before, masked = file.stat(), Redactor(dict.fromkeys(map(os.fsdecode, secrets), "masked-by-argus"))
    content = masked(file.read_bytes())
    file.unlink()
    file.write_bytes(content)
    file.chmod(stat.S_IMODE(before.st_mode))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def holders(git: Git, tree: str | None, values: Iterable[bytes]) -> dict[bytes, list[str]]:
    """For each of these values that a tree has, the files that hold it."""
    lines = {value: _searchable(value) for value in values}
    if not (tree and lines):
        return {}
    found = git.attempt("grep", "-z", "-I", "-o", "-F", "-f", "-", tree, "--", stdin=b"\n".join(lines.values()))
    rows = [row.removeprefix(f"{tree}:".encode()).partition(b"\0") for row in found.stdout.splitlines()]
    paths = {value: [os.fsdecode(path) for path, _, match in rows if line in match] for value, line in lines.items()}
    return {value: holding for value, holding in paths.items() if holding}


def _searchable(value: bytes) -> bytes:
    """Git searches line by line, so a private key is known by a line of its body, less a diff's mark before it."""
    if b"\n" not in value:
        return value
    return max(value.split(), key=len)[-_SHORTEST_LINE:]
