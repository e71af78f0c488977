"""Argus's own branches in the user's repository. Objects and those refs are all that is written there."""

import os
from datetime import datetime
from pathlib import Path

from argus.core.errors import InputError
from argus.core.text import printable
from argus.core.workspace import SandboxSpec
from argus.system import durability
from argus.system.git import Git, GitFailed, authorship

_SETTINGS = {
    "core.sparseCheckout": "false",
    "core.ignoreCase": "false",
    "core.filesRefLockTimeout": "5000",
    "i18n.commitEncoding": "UTF-8",
}


def author(sandbox_spec: SandboxSpec, when: datetime | None = None) -> Git:
    """The user's repository, set up for writing to. Given a time, it commits as the user, the same on a repeat."""
    user = Git.of_user(sandbox_spec).configured(_SETTINGS)
    if not when:
        return user
    name, email = (user.optional("config", key) for key in ("user.name", "user.email"))
    identity = (name, email) if name and email else ()
    return user.using(**authorship(f"@{int(when.timestamp())} +0000", *identity))


def commit_of(git: Git, name: str) -> str | None:
    return git.optional("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")


def leads_to(git: Git, ancestor: str, descendant: str) -> bool:
    return git.optional("merge-base", "--is-ancestor", ancestor, descendant) is not None


def merged_tree(git: Git, ours: str, theirs: str) -> tuple[str, list[str] | None]:
    """The tree, with markers where the commits conflict, and then the paths that do. None if the merge is clean."""
    done = git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    tree, *conflicts = printable(done.stdout.replace(b"\0", b"\n")).strip().split("\n")
    if done.returncode and not (done.returncode == 1 and tree):
        too_old = " Merging needs git 2.38 or later." * (done.returncode == 129)
        raise GitFailed(f"Git could not merge: {git.error_text(done).partition(chr(10))[0]}.{too_old}")
    return tree, conflicts if done.returncode else None


def conflicts_between(git: Git, ours: str, theirs: str) -> list[str] | None:
    """None if the merge is clean. A merge that git cannot try is the user's to mend."""
    try:
        return merged_tree(git, ours, theirs)[1]
    except GitFailed as error:
        raise InputError(str(error)) from None


def create(user: Git, branch: str, tip: str) -> None:
    ref = f"refs/heads/{branch}"
    created = user.attempt("update-ref", "--no-deref", ref, tip, "")
    # A repeat finds its own commit there, perhaps with the user's next ones on top.
    if created.returncode and not leads_to(user, tip, ref):
        raise InputError(f"The branch {branch} cannot be written to {user.cwd}: {plainly(user.error_text(created))}.")
    _flush_branch(user, branch)


def advance(git: Git, branch: str, old: str, new: str) -> None:
    ref = f"refs/heads/{branch}"
    if leads_to(git, new, ref):  # a repeat
        return
    if obstacle := in_use(git, branch):
        raise InputError(obstacle)
    moved = git.attempt("update-ref", "--no-deref", ref, new, old)
    if moved.returncode and not leads_to(git, new, ref):
        raise InputError(f"{branch} could not be advanced: {git.error_text(moved)}.")
    _flush_branch(git, branch)


def delete(git: Git, branch: str, tip: str) -> None:
    """Only if it is still at `tip`, so that a commit made meanwhile is not lost."""
    deleted = git.attempt("update-ref", "--no-deref", "-d", f"refs/heads/{branch}", tip)
    if deleted.returncode:
        raise InputError(f"{branch} could not be deleted: {git.error_text(deleted)}.")


def in_use(git: Git, branch: str) -> str:
    """Moving a branch that is checked out, or is being rebased, would change the meaning of the user's files."""
    ref, common = f"refs/heads/{branch}", _common_folder(git)
    marks: list[Path] = [*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")]
    rebased = any(os.fsdecode(mark.read_bytes()).strip() == ref for mark in marks)
    if rebased or f"branch {ref}" in git.records("worktree", "list", "--porcelain", "-z"):
        return f"{branch} is checked out, so Argus leaves it alone. Switch to another branch, and it goes on."
    return ""


def plainly(cause: str) -> str:
    """Reword the system's message for a full disk, which would be taken to mean the disk of ARGUS_HOME."""
    return cause.replace(durability.NO_SPACE, "the disk is full").rstrip(".")


def flush_objects(user: Git, *, since: float) -> None:
    """Call this before any ref names the objects: a branch whose commit a crash lost would break the repository."""
    durability.flush_object_names(_common_folder(user) / "objects", since=since)


def _flush_branch(user: Git, branch: str) -> None:
    common = _common_folder(user)
    durability.flush(*(common / folder for folder in Path("refs/heads", branch).parents), common / "reftable")


def _common_folder(user: Git) -> Path:
    return (user.cwd / user.text("rev-parse", "--git-common-dir")).resolve()
