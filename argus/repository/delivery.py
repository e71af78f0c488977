"""Putting accepted work on a branch. Objects and that one ref are all that is written to the user's repository."""

import tempfile
import time
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import IO

from argus.core.errors import InputError
from argus.core.text import sendable
from argus.core.workspace import Base, Commit, Delivery, SandboxSpec
from argus.repository import ancestry, conversion
from argus.repository.history import UNCOMMITTED
from argus.repository.origin import Origin
from argus.system import durability
from argus.system.git import ABSENT, SUBMODULE, SYMLINK, Entry, Git, GitFailed, authorship

_UNCOMMITTED_MESSAGE = (
    f"{UNCOMMITTED}\n\nThese changes were in the working tree when it began. Argus did not write them."
)
_CHUNK_BYTES = 1 << 16
_SETTINGS = {
    "core.sparseCheckout": "false",
    "core.ignoreCase": "false",
    "core.filesRefLockTimeout": "5000",
    "i18n.commitEncoding": "UTF-8",
}


def deliver(
    sandbox_spec: SandboxSpec, origin: Origin, base: Base, commits: Sequence[Commit], branch: str, when: datetime
) -> Delivery:
    """An `InputError` says what is in the way. Once that is mended, the same call delivers."""
    try:
        return _deliver(sandbox_spec, origin, base, commits, branch, when)
    except (GitFailed, OSError) as error:
        raise InputError(f"The branch cannot be written to {sandbox_spec.repo}: {_plainly(str(error))}.") from error


def _plainly(cause: str) -> str:
    """Reword the system's message for a full disk, which would be taken to mean the disk of ARGUS_HOME."""
    return cause.replace(durability.NO_SPACE, "the disk is full").rstrip(".")


def _deliver(
    sandbox_spec: SandboxSpec, origin: Origin, base: Base, commits: Sequence[Commit], branch: str, when: datetime
) -> Delivery:
    snapshots, user, began = Git.private(sandbox_spec, origin.snapshots), author(sandbox_spec, when), time.time()
    ancestry.require_repository(user)
    if commits and (earlier := commits[0].existing) and user.optional("cat-file", "-e", earlier) is not None:
        base, commits = Base(head=earlier, tree=commits[0].tree, dirty=False), commits[1:]
    parent, notes = ancestry.parent_for(base, user, snapshots, Git.private(sandbox_spec, origin.history))
    with user.with_spare_index(origin.folder) as staging:
        commit_chain = _CommitChain(snapshots, staging, parent, origin.folder)
        if base.dirty:
            uncommitted = origin.uncommitted()
            changes = snapshots.differences(base.head or snapshots.empty_tree(), base.tree)
            commit_chain.extend([(old, new) for old, new in changes if new.path in uncommitted], _UNCOMMITTED_MESSAGE)
        previous = base.tree
        for commit in commits:
            commit_chain.extend(snapshots.differences(previous, commit.tree), commit.message)
            previous = commit.tree
        tip = commit_chain.tip or commit_chain.commit("Start the repository")
    flush_objects(user, since=began)
    if (name := _name_for(user, branch, tip)) != branch:
        notes += (f"Another branch is in the way of the name {branch}, so the branch is {name}.",)
    create_branch(user, name, tip)
    return Delivery(branch=name, commit=tip, tree=commit_chain.tree, notes=notes)


def _name_for(user: Git, wanted: str, tip: str) -> str:
    """The name that an earlier try gave to this commit, or else the first that is free."""

    def branches(*conditions: str) -> list[str]:
        return user.text("for-each-ref", "--format=%(refname:lstrip=2)", *conditions, "refs/heads").splitlines()

    flat = wanted.replace("/", "-")
    for name in branches("--contains", tip):
        if name in (wanted, flat) or (name.startswith(f"{flat}-") and name.removeprefix(f"{flat}-").isdigit()):
            return name
    # A ref is a file, so it can be neither above nor below another, and the file system may ignore case.
    taken = [f"{name.casefold()}/" for name in branches()]

    def is_free(name: str) -> bool:
        prefix = f"{name.casefold()}/"
        return not any(prefix.startswith(other) or other.startswith(prefix) for other in taken)

    return next(filter(is_free, chain([wanted, flat], (f"{flat}-{number}" for number in count(2)))))


def author(sandbox_spec: SandboxSpec, when: datetime | None = None) -> Git:
    """The user's repository, set up for writing to. Given a time, a repeat makes the same commits."""
    user = Git.of_user(sandbox_spec).configured(_SETTINGS)
    return user.using(**authorship(f"@{int(when.timestamp())} +0000")) if when else user


def common_folder(user: Git) -> Path:
    return (user.cwd / user.text("rev-parse", "--git-common-dir")).resolve()


def flush_objects(user: Git, *, since: float) -> None:
    """Call this before any ref names the objects: a branch whose commit a crash lost would break the repository."""
    durability.flush_object_names(common_folder(user) / "objects", since=since)


def flush_branch(user: Git, branch: str) -> None:
    common = common_folder(user)
    durability.flush(*(common / folder for folder in Path("refs/heads", branch).parents), common / "reftable")


class _CommitChain:
    """A chain of commits, built from changes so that a file that nobody touched keeps its blob."""

    def __init__(self, snapshots: Git, user: Git, head: str | None, scratch: Path) -> None:
        self._snapshots, self._user, self._scratch = snapshots, user, scratch
        self.tip = head
        user.run("read-tree", head or "--empty")
        self.tree = user.text("write-tree", "--missing-ok")

    def extend(self, changes: list[tuple[Entry, Entry]], message: str) -> None:
        blobs = [new for _, new in changes if new.mode not in (ABSENT, SUBMODULE)]
        convertible = conversion.converted(self._user, [each.path for each in blobs if each.mode != SYMLINK])
        stored = self._user.entries(self.tree) if convertible else {}
        self._snapshots.send({each.id for each in blobs if each.path not in convertible}, self._user, loose=True)
        self._user.stage(
            self._converted(new, stored.get(new.path)) if new.path in convertible else new for _, new in changes
        )
        before, self.tree = self.tree, self._user.text("write-tree", "--missing-ok")
        if self.tree != before:
            self.tip = self.commit(message)

    def commit(self, message: str) -> str:
        parent = ("-p", self.tip) if self.tip else ()
        text = sendable(message).strip() + "\n"
        return self._user.text("commit-tree", "--no-gpg-sign", *parent, self.tree, stdin=text.encode())

    def _converted(self, entry: Entry, stored: Entry | None) -> Entry:
        """As `git add` would store it, under the attributes in the user's checkout and never the agent's."""
        how = "--no-filters" if self._keeps_crlf(stored) else f"--path={entry.path}"
        # Given a file's name, git streams what it can. Its standard input it reads whole.
        with tempfile.NamedTemporaryFile(dir=self._scratch) as content:
            self._snapshots.run("cat-file", "blob", entry.id, stdout=content.file)
            return entry._replace(id=self._user.text("hash-object", "-w", how, "--", content.name))

    def _keeps_crlf(self, stored: Entry | None) -> bool:
        """Automatic conversion leaves a file alone once it has been committed with CRLF."""
        if stored is None:
            return False
        found = conversion.attributes(self._user, [stored.path], "text", "filter", "working-tree-encoding")
        if found.get(stored.path, {}) not in ({}, {"text": "auto"}):
            return False
        with tempfile.TemporaryFile(dir=self._scratch) as content:
            if stored.mode != SUBMODULE:
                self._user.run("cat-file", "blob", stored.id, stdout=content)
            return _has_crlf(content)


def _has_crlf(file: IO[bytes]) -> bool:
    file.seek(0)
    last = b""
    while chunk := file.read(_CHUNK_BYTES):
        if b"\r\n" in last + chunk:
            return True
        last = chunk[-1:]
    return False


def create_branch(user: Git, branch: str, tip: str) -> None:
    ref = f"refs/heads/{branch}"
    created = user.attempt("update-ref", "--no-deref", ref, tip, "")
    # A repeat finds its own commit there, perhaps with the user's next ones on top.
    if created.returncode and user.optional("merge-base", "--is-ancestor", tip, ref) is None:
        raise InputError(f"The branch {branch} cannot be written to {user.cwd}: {_plainly(user.error_text(created))}.")
    flush_branch(user, branch)
