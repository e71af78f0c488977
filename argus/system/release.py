"""Which code this is, so that a worker left over from before an upgrade can be told from a current one."""

import hashlib
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def fingerprint() -> str:
    """A hash of the installed source and prompts."""
    digest = hashlib.sha256()
    for folder, children, files in os.walk(_PACKAGE, followlinks=True):
        children[:] = sorted(child for child in children if child != "__pycache__")
        for name in sorted(files):
            if name.endswith((".py", ".jinja")):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()[:16]
