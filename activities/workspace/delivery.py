"""Putting accepted work on a branch. Objects and that one ref are all that is written to the user's repository."""

import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from argus.activities.workspace import conversion, disk
from argus.activities.workspace.git import ABSENT, SUBMODULE, SYMLINK, Entry, Git, authorship
from argus.activities.workspace.history import UNCOMMITTED
from argus.activities.workspace.origin import Origin
from argus.core.errors import InputError
from argus.core.text import sendable
from argus.core.workspace import Base, Commit, Delivery, Site

_UNCOMMITTED_MESSAGE = (
    f"{UNCOMMITTED}\n\nThese changes were in the working tree when it began. Argus did not write them."
)
_SETTINGS = {
    "core.sparseCheckout": "false",
    "core.ignoreCase": "false",
    "core.filesRefLockTimeout": "5000",
    "i18n.commitEncoding": "UTF-8",
}


def deliver(site: Site, origin: Origin, base: Base, commits: Sequence[Commit], branch: str, when: datetime) -> Delivery:
    snapshots = Git.private(site, origin.snapshots)
    user = author(site, when)
    if commits and (earlier := commits[0].existing) and user.optional("cat-file", "-e", earlier) is not None:
        base, commits = Base(head=earlier, tree=commits[0].tree, dirty=False), commits[1:]
    if base.head and user.optional("cat-file", "-e", base.head) is None:
        raise InputError(
            f"The commit that the mission began from, {base.head[:12]}, is no longer in {site.repo}. "
            f"Fetch it again, or take the work as a patch with `argus diff {site.mission}`."
        )
    began = time.time()
    with user.with_spare_index(origin.folder) as staging:
        line = _Line(snapshots, staging, base.head)
        if base.dirty:
            own = origin.uncommitted()
            changes = snapshots.differences(base.head or snapshots.empty_tree(), base.tree)
            line.extend([(old, new) for old, new in changes if new.path in own], _UNCOMMITTED_MESSAGE)
        previous = base.tree
        for commit in commits:
            line.extend(snapshots.differences(previous, commit.tree), commit.message)
            previous = commit.tree
        tip = line.tip or line.commit("Start the repository")
    flush_objects(user, since=began)
    create_branch(user, branch, tip)
    return Delivery(branch=branch, commit=tip, tree=line.tree)


def author(site: Site, when: datetime | None = None) -> Git:
    """The user's repository, set up for writing to. Given a time, a repeat makes the same commits."""
    user = Git.of_user(site).configured(_SETTINGS)
    return user.using(**authorship(f"@{int(when.timestamp())} +0000")) if when else user


def common_folder(user: Git) -> Path:
    return (user.cwd / user.text("rev-parse", "--git-common-dir")).resolve()


def flush_objects(user: Git, *, since: float) -> None:
    """Before any ref names them: a branch that outlived its commit would break the user's repository."""
    disk.flush_object_names(common_folder(user) / "objects", since=since)


def flush_branch(user: Git, branch: str) -> None:
    common = common_folder(user)
    disk.flush(*(common / folder for folder in Path("refs/heads", branch).parents), common / "reftable")


class _Line:
    """A line of commits, built from changes so that a file that nobody touched keeps its blob."""

    def __init__(self, snapshots: Git, user: Git, head: str | None) -> None:
        self._snapshots, self._user = snapshots, user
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
        content = self._snapshots.run("cat-file", "blob", entry.id).stdout
        how = "--no-filters" if self._keeps_crlf(stored) else f"--path={entry.path}"
        return entry._replace(id=self._user.text("hash-object", "-w", "--stdin", how, stdin=content))

    def _keeps_crlf(self, stored: Entry | None) -> bool:
        """Automatic conversion leaves a file alone once it has been committed with CRLF."""
        if stored is None or b"\r\n" not in self._user.attempt("cat-file", "blob", stored.id).stdout:
            return False
        found = conversion.attributes(self._user, [stored.path], "text", "filter", "working-tree-encoding")
        return found.get(stored.path, {}) in ({}, {"text": "auto"})


def create_branch(user: Git, branch: str, tip: str) -> None:
    ref = f"refs/heads/{branch}"
    created = user.attempt("update-ref", "--no-deref", ref, tip, "")
    # A repeat finds its own commit there, perhaps with the user's next ones on top.
    if created.returncode and user.optional("merge-base", "--is-ancestor", tip, ref) is None:
        raise InputError(
            f"The branch {branch} could not be created in {user.cwd}: {user.complaint(created)}. "
            f"The work is in commit {tip}; keep it with `git branch NAME {tip[:12]}`."
        )
    flush_branch(user, branch)
