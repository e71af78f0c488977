"""The images that go with a prompt."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from argus.core.errors import InputError
from argus.core.session.conversation import Image
from argus.store import images
from argus.store.content import Store

_MOST_IMAGES = 10
_EXTENSION = r"\.(?:png|jpe?g|gif|webp)"
_MENTION = re.compile(
    rf"""(?<!\S)(?:(['"])(?P<quoted>[/~][^'"\n]{{1,500}}{_EXTENSION})\1"""
    rf"""|(?:@|(?=[/~]))(?P<bare>(?:\\.|[^\s\\]){{1,500}}{_EXTENSION})\b)""",
    re.IGNORECASE,
)


def mentioned(prompt: str, folder: Path) -> list[Path]:
    """Images that are named after an `@`, or by the whole path that a terminal types for a dropped file."""
    names = (found["quoted"] or re.sub(r"\\(.)", r"\1", found["bare"]) for found in _MENTION.finditer(prompt))
    files = (folder / os.path.expanduser(name) for name in names if "\0" not in name)
    return [file for file in files if os.path.isfile(file)]


def kept(store: Store, files: Iterable[Path]) -> tuple[Image, ...]:
    if len(files := list(dict.fromkeys(files))) > _MOST_IMAGES:
        raise InputError(f"A prompt can have {_MOST_IMAGES} images, and this one has {len(files)}.")
    return tuple(images.keep(store, _start_of(file), str(file)) for file in files)


def _start_of(file: Path) -> bytes:
    if not os.path.isfile(file):
        raise InputError(f"There is no image {file}.")
    with file.open("rb") as stream:
        return stream.read(images.LARGEST_BYTES + 1)
