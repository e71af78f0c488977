"""Putting accepted work on a branch. Objects and that one ref are all that is written to the user's repository."""

import tempfile
import time
from itertools import chain, count
from pathlib import Path
from typing import IO

from argus.core.activities import Deliver
from argus.core.errors import InputError
from argus.core.text import sendable
from argus.core.workspace import Base, Delivery, SandboxSpec
from argus.repository import ancestry, branches, conversion
from argus.repository.history import UNCOMMITTED
from argus.repository.origin import Origin
from argus.system.git import ABSENT, SUBMODULE, SYMLINK, Entry, Git, GitFailed

_UNCOMMITTED_MESSAGE = (
    f"{UNCOMMITTED}\n\nThese changes were in the working tree when it began. Argus did not write them."
)
_CHUNK_BYTES = 1 << 16


def deliver(sandbox_spec: SandboxSpec, origin: Origin, order: Deliver) -> Delivery:
    """An `InputError` says what is in the way. Once that is mended, the same call delivers."""
    try:
        return _deliver(sandbox_spec, origin, order)
    except (GitFailed, OSError) as error:
        cause = branches.plainly(str(error))
        raise InputError(f"The branch cannot be written to {sandbox_spec.repo}: {cause}.") from error


def _deliver(sandbox_spec: SandboxSpec, origin: Origin, order: Deliver) -> Delivery:
    ancestry.require_repository(Git.of_user(sandbox_spec))
    snapshots, user = Git.private(sandbox_spec, origin.snapshots), branches.author(sandbox_spec, order.when)
    began, base, commits, notes = time.time(), order.base, order.commits, tuple[str, ...]()
    if order.onto:
        base, parents = Base(head=order.onto.start, tree=order.onto.tree, dirty=False), order.onto.parents
    else:
        if commits and (earlier := commits[0].existing) and user.optional("cat-file", "-e", earlier) is not None:
            base, commits = Base(head=earlier, tree=commits[0].tree, dirty=False), commits[1:]
        parent, notes = ancestry.parent_for(base, user, snapshots, Git.private(sandbox_spec, origin.history))
        parents = (parent,) if parent else ()
    with user.with_spare_index(origin.folder) as staging:
        start = order.onto.start if order.onto else next(iter(parents), "--empty")
        commit_chain = _CommitChain(snapshots, staging, start, parents, origin.folder)
        if base.dirty:
            uncommitted = origin.uncommitted()
            changes = snapshots.differences(base.head or snapshots.empty_tree(), base.tree)
            commit_chain.extend([(old, new) for old, new in changes if new.path in uncommitted], _UNCOMMITTED_MESSAGE)
        previous = base.tree
        for commit in commits:
            commit_chain.extend(snapshots.differences(previous, commit.tree), commit.message)
            previous = commit.tree
        tip = commit_chain.parents[0] if commit_chain.parents else commit_chain.commit("Start the repository")
    branches.flush_objects(user, since=began)
    name, renamed = _branch_at(user, tip, order)
    return Delivery(branch=name, commit=tip, tree=commit_chain.tree, notes=notes + renamed)


def _branch_at(user: Git, tip: str, order: Deliver) -> tuple[str, tuple[str, ...]]:
    """A round advances the branch that it built on, if that is safe. Returns the name, and a note if it is unusual."""
    if order.onto and (old := branches.commit_of(user, f"refs/heads/{order.onto.name}")):
        is_behind = branches.leads_to(user, old, tip) and not branches.in_use(user, order.onto.name)
        if is_behind or branches.leads_to(user, tip, old):
            branches.advance(user, order.onto.name, old, tip)
            return order.onto.name, ()
    name = _name_for(user, order.branch, tip)
    branches.create(user, name, tip)
    if order.onto:
        return name, (f"{order.onto.name} is checked out, has other commits or is gone, so the branch is {name}.",)
    in_the_way = f"Another branch is in the way of the name {order.branch}, so the branch is {name}."
    return name, (in_the_way,) * (name != order.branch)


def _name_for(user: Git, wanted: str, tip: str) -> str:
    """The name that an earlier try gave to this commit, or else the first that is free."""

    def listed(*conditions: str) -> list[str]:
        return user.text("for-each-ref", "--format=%(refname:lstrip=2)", *conditions, "refs/heads").splitlines()

    flat = wanted.replace("/", "-")
    for name in listed("--contains", tip):
        if name in (wanted, flat) or (name.startswith(f"{flat}-") and name.removeprefix(f"{flat}-").isdigit()):
            return name
    # A ref is a file, so it can be neither above nor below another, and the file system may ignore case.
    taken = [f"{name.casefold()}/" for name in listed()]

    def is_free(name: str) -> bool:
        prefix = f"{name.casefold()}/"
        return not any(prefix.startswith(other) or other.startswith(prefix) for other in taken)

    return next(filter(is_free, chain([wanted, flat], (f"{flat}-{number}" for number in count(2)))))


class _CommitChain:
    """A chain of commits, built from changes so that a file that nobody touched keeps its blob."""

    def __init__(self, snapshots: Git, user: Git, start: str, parents: tuple[str, ...], scratch: Path) -> None:
        self._snapshots, self._user, self._scratch = snapshots, user, scratch
        self.parents = parents
        """Of the next commit."""
        user.run("read-tree", start)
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
        if self.tree != before or len(self.parents) > 1:
            self.parents = (self.commit(message),)

    def commit(self, message: str) -> str:
        parents = (word for parent in self.parents for word in ("-p", parent))
        text = sendable(message).strip() + "\n"
        return self._user.text("commit-tree", "--no-gpg-sign", *parents, self.tree, stdin=text.encode())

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
