"""Pointing a copied virtualenv at the copy that it is now in, where that is not at the repository's own path."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_WITH_PATHS = ("bin/*", *(f"lib/*/site-packages/{name}" for name in ("*.pth", "*.egg-link", "*editable*.py")))
_LARGEST_SCRIPT_BYTES = 100_000


def relocate(venv: Path, old_roots: Iterable[str], root: str) -> None:
    """Rewrite the first lines of its scripts and the paths of its editable installs. No link is followed."""
    # The new root is among them, since it may itself begin with an old one.
    longest_first = sorted({*old_roots, root}, key=len, reverse=True)
    old = re.compile(b"(?:%b)(?![\\w.-])" % b"|".join(re.escape(os.fsencode(each)) for each in longest_first))
    for file in (file for pattern in _WITH_PATHS for file in venv.glob(pattern)):
        if file.resolve() == file and file.is_file() and file.stat().st_size < _LARGEST_SCRIPT_BYTES:
            content = file.read_bytes()
            if b"\0" not in content and (moved := old.sub(lambda _: os.fsencode(root), content)) != content:
                file.write_bytes(moved)
