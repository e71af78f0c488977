"""A campaign's branch and its upstream in the store, for machines that share no repository.

    campaigns/ID/commits/COMMIT   the git objects that a commit adds to the commits that it names
    campaigns/ID/branch/N         where the branch stood after N moves
    campaigns/ID/upstream/N       the same for the upstream, as clients have sent it
    campaigns/ID/settings         what else it takes to make the same commits anywhere

A name is written once, so of two that move a ref from the same place only one does. A commit is in the store before
any ref or workflow names it.
"""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn, TypeAlias

from argus.core.errors import InputError
from argus.core.values import Ref, Value
from argus.repository import ancestry, branches
from argus.store.content import Store
from argus.store.parts import open_parts, put_parts
from argus.system.git import Git

RefName: TypeAlias = Literal["branch", "upstream"]

_COPIED_SETTINGS = ("user.name", "user.email", "core.autocrlf", "core.eol")


class Position(NamedTuple):
    moves: int
    commit: str


class RepositorySettings(Value):
    """Of the user's repository, when the campaign began."""

    start: str
    roots: tuple[str, ...]
    """With `start`, the commits by which a clone is known."""
    upstream: str | None
    config: dict[str, str]
    tags: dict[str, str]
    shallow: str


class _Objects(Value):
    since: tuple[str, ...]
    parts: tuple[Ref, ...]


class _Move(Value):
    commit: str


def checkout_id(campaign: str) -> str:
    """The mission id under which the store has the files that the campaign began with, ignored ones included."""
    return f"{campaign}-checkout"


class SharedBranch:
    def __init__(self, store: Store, campaign: str, scratch: Path) -> None:
        self._store, self._campaign, self._scratch = store, campaign, scratch
        self._folder = f"campaigns/{campaign}"

    def create(self, user: Git, start: str, upstream: str | None) -> None:
        """The whole history is sent, since a later merge may need any of it."""
        rows = user.text("for-each-ref", "--format=%(refname) %(objectname)", f"--merged={start}", "refs/tags")
        shallow = user.cwd / user.text("rev-parse", "--git-path", "shallow")
        settings = RepositorySettings(
            start=start,
            roots=tuple(user.text("rev-list", "--max-parents=0", start, "--").split()),
            upstream=upstream,
            config={key: value for key in _COPIED_SETTINGS if (value := user.optional("config", key))},
            tags=dict(row.split(" ") for row in rows.split("\n") if row),
            shallow=shallow.read_text() if shallow.exists() else "",
        )
        self._put(user, start, since=(), tags=settings.tags.values())
        self._store.remember(f"{self._folder}/settings", settings)
        for ref in ("branch", "upstream"):
            self._store.remember(self._move_name(ref, 0), _Move(commit=start))

    def settings(self) -> RepositorySettings:
        return self._store.recall(f"{self._folder}/settings", RepositorySettings) or self._gone("settings")

    def require_clone(self, git: Git) -> None:
        """Another project's history must not reach the store as this one's upstream."""
        ancestry.require_repository(git)
        settings = self.settings()
        if not any(branches.commit_of(git, each) for each in (settings.start, *settings.roots)):
            raise InputError(f"{git.cwd} shares no history with the campaign. Name a clone with --repo.")

    def position(self, ref: RefName) -> Position:
        moves = self._store.listed(f"{self._folder}/{ref}") or self._gone(ref)
        last = self._store.recall(moves[-1], _Move) or self._gone(ref)
        return Position(int(moves[-1].rpartition("/")[2]), last.commit)

    def move(self, ref: RefName, old: Position, commit: str) -> bool:
        """False if somebody else has moved it from `old`."""
        return self._store.remember(self._move_name(ref, old.moves + 1), _Move(commit=commit)).commit == commit

    def has(self, commit: str) -> bool:
        return self._store.has_name(f"{self._folder}/commits/{commit}")

    def send(self, git: Git, commit: str, since: Iterable[str]) -> None:
        """`since` are commits that both the store and the repository have."""
        if not self.has(commit):
            self._put(git, commit, since=tuple(dict.fromkeys(since)))

    def receive(self, git: Git, commit: str) -> None:
        """What a commit rests on is written first, so a repository that has a commit has all of its history."""
        wanted, read, began = [commit], dict[str, _Objects](), time.time()
        while wanted:
            if branches.commit_of(git, name := wanted.pop()):
                continue
            if name in read:
                with open_parts(self._store, read[name].parts, self._scratch) as pack:
                    git.run("index-pack", "--stdin", stdin=pack)
            else:
                found = self._store.recall(f"{self._folder}/commits/{name}", _Objects)
                read[name] = found or self._gone(f"commit {name[:12]}")
                wanted += [name, *read[name].since]
        if read:
            branches.flush_objects(git, since=began)

    def forget(self) -> None:
        for prefix in (self._folder, f"missions/{checkout_id(self._campaign)}"):
            self._store.forget(prefix)

    def _put(self, git: Git, commit: str, *, since: tuple[str, ...], tags: Iterable[str] = ()) -> None:
        wanted = "".join(f"{each}\n" for each in (commit, *tags, *(f"^{known}" for known in since)))
        # A partial clone lacks old blobs. They are left out, not fetched.
        objects = git.run("rev-list", "--objects", "--missing=allow-any", "--stdin", stdin=wanted.encode()).stdout
        with tempfile.TemporaryFile(dir=self._scratch) as pack:
            git.run("pack-objects", "--stdout", "-q", stdin=objects, stdout=pack)
            stored = _Objects(since=since, parts=put_parts(self._store, pack))
        self._store.remember(f"{self._folder}/commits/{commit}", stored)

    def _move_name(self, ref: str, moves: int) -> str:
        return f"{self._folder}/{ref}/{moves:010}"

    def _gone(self, what: str) -> NoReturn:
        raise InputError(
            f"The store has no {what} of the campaign {self._campaign}. It was deleted, or this is another store."
        )
