"""Reading, writing and listing. These run in the sandbox, so a symlink leads only where a command could go."""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from .wire import RequestRefused, native, portable

_MOST_ENTRIES = 1_000


@contextmanager
def refusing_os_errors(path: str) -> Iterator[str]:
    """Yields the path as the system spells it, and turns the system's errors into sentences."""
    try:
        yield os.path.expanduser(native(path))
    except FileNotFoundError:
        raise RequestRefused(f"{path} does not exist.", missing=True) from None
    except IsADirectoryError:
        raise RequestRefused(f"{path} is a folder, not a file.") from None
    except (NotADirectoryError, FileExistsError):
        raise RequestRefused(f"{path} cannot be reached: a part of it is a file, not a folder.") from None
    except OSError as error:
        cause = "it is read-only" if error.errno in (errno.EROFS, errno.EBUSY) else str(error.strerror).lower()
        raise RequestRefused(f"{path} cannot be used: {cause}.") from None
    except ValueError:
        raise RequestRefused(f"{path!r} is not a valid path.") from None


def _regular(name: str, path: str) -> os.stat_result:
    found = os.stat(name)
    if stat.S_ISDIR(found.st_mode):
        raise IsADirectoryError
    if not stat.S_ISREG(found.st_mode):
        raise RequestRefused(f"{path} is a device, pipe or socket, not a regular file.")
    return found


def read(path: str, max_bytes: int) -> bytes:
    with refusing_os_errors(path) as name:
        size = _regular(name, path).st_size
        with open(name, "rb") as file:
            content = file.read(max_bytes + 1) if size <= max_bytes else b""
    if (size := max(size, len(content))) > max_bytes:
        raise RequestRefused(f"{path} is too large to read whole: {size:,} bytes, and the limit is {max_bytes:,}.")
    return content


def write(path: str, content: bytes, frozen: Mapping[str, str]) -> None:
    """`frozen` maps each real path that must not be written, or written under, to what it is."""
    with refusing_os_errors(path) as name:
        if name.endswith("/"):
            raise IsADirectoryError
        target = os.path.realpath(name)
        _require_unfrozen(target, path, frozen)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        old = _regular(target, path) if os.path.lexists(target) else None
        if old and not (old.st_mode & stat.S_IWUSR):
            raise RequestRefused(f"{path} is read-only. If it is meant to change, run `chmod u+w` on it first.")
        if old and old.st_nlink > 1:
            _overwrite(target, content, old.st_size)
        else:
            _replace(target, content, old)


def remove(path: str, frozen: Mapping[str, str]) -> None:
    with refusing_os_errors(path) as name:
        _require_unfrozen(os.path.realpath(name), path, frozen)
        os.unlink(name)


def _require_unfrozen(target: str, path: str, frozen: Mapping[str, str]) -> None:
    for place, what in frozen.items():
        if f"{target}/".startswith(f"{place}/"):
            raise RequestRefused(f"{path} cannot be changed: {what}.")


def _replace(target: str, content: bytes, old: os.stat_result | None) -> None:
    draft = os.path.join(os.path.dirname(target), f".argus-draft-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(content)
        if old:
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _overwrite(target: str, content: bytes, old_size: int) -> None:
    """Write in place, to keep hard links. Growing comes first: it is the step that a full disk can refuse."""
    try:
        with open(target, "ab") as file:
            file.write(content[old_size:])
    except OSError:
        os.truncate(target, old_size)
        raise
    with open(target, "r+b") as file:
        file.write(content[:old_size])
        file.truncate(len(content))


def listing(path: str) -> tuple[list[str], bool]:
    """The names in a folder, and whether there are more."""
    with refusing_os_errors(path) as name:
        if os.path.isfile(name):
            raise RequestRefused(f"{path} is a file, not a folder.")
        with os.scandir(name) as entries:
            names = sorted(entry.name + "/" * os.path.isdir(entry) for entry in entries if entry.name != ".git")
    return [portable(name) for name in names[:_MOST_ENTRIES]], len(names) > _MOST_ENTRIES
