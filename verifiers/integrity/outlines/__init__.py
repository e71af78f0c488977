"""A file of tests taken apart into its tests and their supporting code, so that layout counts for nothing."""

import re

from argus.verifiers.integrity.outlines import go, javascript, python, rust
from argus.verifiers.integrity.outlines.parts import Outline, Part

__all__ = ["Outline", "Part", "outline_of"]

_READERS = {
    r"\.py$": python.outline_of,
    r"\.go$": go.outline_of,
    r"\.rs$": rust.outline_of,
    r"\.[cm]?[jt]sx?$": javascript.outline_of,
}


def outline_of(path: str, text: str) -> Outline | None:
    """None for a file that does not parse, or whose language is not known."""
    reader = next((reader for ending, reader in _READERS.items() if re.search(ending, path)), None)
    try:
        return reader(path, text) if reader else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
