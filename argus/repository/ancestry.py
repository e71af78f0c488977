"""Whether a repository is the one that a mission began in, and what to build on if its base commit is gone.

Commits that the user has pruned are not put back, since they may have been rewritten to get rid of something.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from argus.core.errors import InputError
from argus.core.workspace import Base
from argus.system.git import Git

BASE_SUBJECT = "The files that the mission began from"

_MOST_COMMITS_SEARCHED = 10_000


def require_repository(user: Git) -> None:
    """Git would take an empty mount point for a part of any repository that lies above it."""
    if not os.path.isdir(user.cwd):
        raise InputError(f"The repository {user.cwd} is gone. Put the repository back.")
    if not os.path.lexists(user.cwd / ".git") or not os.path.samefile(
        user.text("rev-parse", "--show-toplevel"), user.cwd
    ):
        raise InputError(f"{user.cwd} is no longer a git repository. Put the repository back.")


def parent_for(base: Base, user: Git, snapshots: Git, history: Git) -> tuple[str | None, tuple[str, ...]]:
    """The commit that the branch builds on, with a note if that is not the base's own."""
    if base.head is None:
        paths = snapshots.entries(base.tree)
        if paths and 2 * sum(os.path.lexists(user.cwd / path) for path in paths) <= len(paths):
            raise _another_repository(user.cwd)
        return None, ()
    if not _missing(user, [base.head]):
        return base.head, ()
    gone = f"The commit that the mission began from, {base.head[:12]}, is not in the repository"
    tree = snapshots.text("rev-parse", f"{base.head}^{{tree}}")
    if same := _commit_with(user, tree):
        return same, (f"{gone}, so the branch builds on {same[:12]}, which has the same files.",)
    ancestors = (history.optional("rev-list", "--date-order", base.head, "--") or "").split()
    lost = set(_missing(user, ancestors))
    nearest = next((each for each in ancestors if each not in lost), None)
    if not nearest and not _has_most_files(user, snapshots, tree):
        raise _another_repository(user.cwd)
    objects = snapshots.text("rev-list", "--objects", tree).split("\n")
    snapshots.send(_missing(user, [line.partition(" ")[0] for line in objects]), user, loose=True)
    parent = ("-p", nearest) if nearest else ()
    commit = user.text("commit-tree", "--no-gpg-sign", *parent, "-m", BASE_SUBJECT, "-m", f"{gone}.", tree)
    where = f"on its nearest ancestor, {nearest[:12]}" if nearest else "which shares no history with yours"
    return commit, (
        f"{gone}, so the branch has that commit's files in a new one, {where}. "
        "A merge may bring back what was rewritten away, and `argus apply` takes the mission's changes alone.",
    )


def _another_repository(path: Path) -> InputError:
    return InputError(
        f"{path} looks like another repository: it has none of the commits that the mission began from, and at most "
        "half of the files. Put the repository back, or fetch its history into this one."
    )


def _missing(git: Git, objects: Sequence[str]) -> list[str]:
    rows = git.text("cat-file", "--batch-check", stdin="".join(f"{each}\n" for each in objects).encode())
    return [row.split()[0] for row in rows.splitlines() if row.endswith(" missing")]


def _commit_with(user: Git, tree: str) -> str | None:
    """Missions' branches are left out, so that a repeat does not find what the first try made."""
    for tips in (["HEAD"], ["--exclude=argus[/-]*", "--branches", "--remotes"]):
        rows = user.optional("rev-list", f"--max-count={_MOST_COMMITS_SEARCHED}", "--format=%T %H", *tips, "--") or ""
        if found := next((row.split()[1] for row in rows.splitlines() if row.startswith(tree)), None):
            return found
    return None


def _has_most_files(user: Git, snapshots: Git, tree: str) -> bool:
    if user.optional("rev-parse", "-q", "--verify", "HEAD") is None:
        return False
    then = set(snapshots.entries(tree).values())
    return 2 * len(then.intersection(user.entries("HEAD").values())) > len(then)
