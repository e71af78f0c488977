"""Writing a file whole or not at all."""

import os
import shutil
import subprocess
import tempfile
from io import BytesIO
from pathlib import Path
from typing import IO


def write_whole(path: Path, content: bytes | IO[bytes], *, replace: bool = True) -> None:
    """Write a private (0600) file so that a crash or a full disk leaves the old content or the new, never a part.

    Without `replace`, the first writer wins and later ones change nothing.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(BytesIO(content) if isinstance(content, bytes) else content, file)
            file.flush()
            os.fsync(descriptor)
        (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        pass
    finally:
        Path(draft).unlink(missing_ok=True)


def work_tree_of(folder: str | os.PathLike[str]) -> Path | None:
    """The top of the git working tree that a folder is in."""
    try:
        start = Path(folder).expanduser().resolve()
    except FileNotFoundError:  # the current folder has been deleted
        return None
    return next((each for each in (start, *start.parents) if (each / ".git").exists()), None)


def delete_tree(path: Path) -> None:
    """Delete whatever a command left: `rm` copes with any depth, and `chmod` with folders that were locked."""
    for argv in (["rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if os.path.lexists(path):
            subprocess.run([*argv, path], env={"PATH": os.defpath}, stdin=subprocess.DEVNULL, capture_output=True)


def open_unfollowed(path: str | Path, folder: int | None = None) -> IO[bytes]:
    """For a path that someone else controls: a link is refused, and a pipe does not block."""
    careful = os.O_NOFOLLOW | os.O_NONBLOCK
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful, dir_fd=folder))
