"""Which code this is, so that a worker left over from before an upgrade can be told from a current one."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

RELEASE = "0.2.0"
PACKAGE = Path(__file__).parent.parent


def source_files(package: Path = PACKAGE) -> Iterator[Path]:
    """The installed source and prompts, in a fixed order."""
    for folder, children, files in os.walk(package, followlinks=True):
        children[:] = sorted(child for child in children if child != "__pycache__")
        yield from (Path(folder, name) for name in sorted(files) if name.endswith((".py", ".jinja")))


@cache
def fingerprint() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in source_files())).hexdigest()[:16]
