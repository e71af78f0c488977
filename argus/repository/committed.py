"""A commit of the user's repository as a snapshot: its files with the bytes that a checkout would give them."""

import os
import tempfile
from pathlib import Path

from argus.core.values import Tree
from argus.repository import conversion
from argus.system.git import SUBMODULE, SYMLINK, Git, joined


def snapshot_of(commit: str, user: Git, snapshots: Git, beside: Path) -> Tree:
    """`snapshots` must have the commit's blobs."""
    entries = user.entries(commit)
    # With no `.gitattributes` in the spare index, git goes by those in the user's checkout and never an agent's.
    files = [
        path
        for path, entry in entries.items()
        if entry.mode not in (SYMLINK, SUBMODULE) and os.path.basename(path) != ".gitattributes"
    ]
    filters = conversion.attributes(user, files, "filter")
    converted = {path for path in conversion.converted(user, files) if filters.get(path) != {"filter": "lfs"}}
    with tempfile.TemporaryDirectory(dir=beside, prefix="checkout-") as folder:
        with user.configured({"core.sparseCheckout": "false"}).with_spare_index(beside) as git:
            git.stage(entries[path] for path in converted)
            git.run("checkout-index", "--all", f"--prefix={folder}/")
        with snapshots.working_in(Path(folder)).with_spare_index(beside) as git:
            git.stage(entries.values())
            git.run("update-index", "-z", "--stdin", stdin=joined(converted))
            return git.text("write-tree")
