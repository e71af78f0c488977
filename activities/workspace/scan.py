"""Bringing an index up to date with a copy: what a snapshot takes, and what it leaves out."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from secrets import token_hex

from argus.activities.sandbox import SandboxInstance
from argus.activities.workspace import staged_content
from argus.core.text import printable
from argus.core.values import Tree
from argus.repository import paths, private_files
from argus.repository.origin import Origin
from argus.repository.paths import naming, within
from argus.store.credentials import Redactor
from argus.system.git import FILE, Entry, Git, GitFailed, joined
from argus.system.secret_patterns import find_secrets, holds_samples

LISTING_SECONDS = 60
_LISTING_ALLOCATION = "256m"
_MOST_NESTING = 20
_INSTALLED_PROGRAMS = re.compile(r"(?:^|/)(?:\.venv|node_modules/\.bin)(?:/|$)")
_UNREADABLE = "because they cannot be read"
_HOLDS_SECRET = "because these changes add a secret (a made-up key belongs in a test file)"


class Scan:
    def __init__(
        self, git: Git, instance: SandboxInstance, origin: Origin, base: Tree, layer: set[str], kept: set[str]
    ) -> None:
        self._git, self._root, self._base, self._layer = (
            git.using(GIT_LITERAL_PATHSPECS="1"),
            instance.copy,
            base,
            layer,
        )
        self._origin, self._kept, self._variables = origin, kept, instance.variables
        self._max_file_bytes, self._quota_bytes = (
            instance.sandbox_spec.max_file_bytes,
            instance.sandbox_spec.max_snapshot_bytes,
        )
        self._left_out: dict[str, set[str]] = {}
        self._warnings: set[str] = set()

    def run(self, places: Collection[str] = ()) -> None:
        """Look at the whole copy, or only at these files and folders."""
        self._step_into({f"{folder}/" for place in places if (folder := os.path.dirname(place))})
        rules_changed = False
        for _ in range(_MOST_NESTING):
            changed, new = self._list(places)
            nested = [path for path in new if path.endswith("/") and not within(path.rstrip("/"), self._layer)]
            new = [path for path in new if not path.endswith("/") and not within(path, self._layer)]
            removed = self._update(changed, new)
            rules_changed |= any(os.path.basename(path) == ".gitignore" for path in (*changed, *new))
            if not nested and not any(os.path.isdir(self._root / path) for path in removed):
                break
            self._step_into(nested)
        else:
            raise GitFailed(f"Repositories are nested more than {_MOST_NESTING} deep in the workspace.")
        if rules_changed:
            ignored = self._git.records("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", "--", *places)
            self._remove([path for path in ignored if path not in self._in_base])

    def notes(self) -> list[str]:
        named = [note for why, left in self._left_out.items() for note in naming(left, f"Not in the snapshot, {why}")]
        return named + naming(self._warnings, "Git could not take everything")

    @cached_property
    def _in_base(self) -> set[str]:
        return set(self._git.entries(self._base))

    @cached_property
    def _room_bytes(self) -> int:
        """What is left of the quota. It is measured only when a large file has changed."""
        return self._quota_bytes - (self._git.stored_bytes() - self._origin.stored_bytes())

    def _list(self, places: Iterable[str]) -> tuple[list[str], list[str]]:
        """The paths of the index that changed or went, and the paths that are not in it."""
        # Git reads a `.gitignore` whole, whatever its size, so its time and its memory are bounded here.
        git = replace(self._git, deadline_seconds=LISTING_SECONDS).using(GIT_ALLOC_LIMIT=_LISTING_ALLOCATION)
        done = git.run("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard", "--", *places)
        self._note_warnings(done.stderr)
        records = os.fsdecode(done.stdout).split("\0")[:-1]
        return [each[2:] for each in records if each[0] != "?"], [each[2:] for each in records if each[0] == "?"]

    def _update(self, changed: list[str], new: list[str]) -> list[str]:
        """Returns what it removed."""
        taken = {path for path in changed if self._belongs(path, new=False)}
        taken |= {path for path in new if self._belongs(path, new=True)}
        taken -= self._adding_secrets(taken)
        as_before = self._left_out.get(_UNREADABLE, set()) | self._left_out.get(_HOLDS_SECRET, set())
        removed = [path for path in changed if path not in taken and path not in as_before]
        self._remove(removed)
        if taken:
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            self._note_warnings(self._git.run("update-index", *options, stdin=joined(sorted(taken))).stderr)
            staged_content.confirm(self._git, self._root, taken)
        return removed

    def _belongs(self, path: str, *, new: bool) -> bool:
        try:
            found = paths.storable(self._root, path)
        except OSError:  # A folder above it is unreadable, or the path is longer than the system takes.
            return self._leave_out(path, _UNREADABLE)
        if found is None:
            return False
        if paths.unreadable(self._root, path, found):
            return self._leave_out(path, _UNREADABLE)
        if found.st_size > self._max_file_bytes and path not in self._in_base:
            return self._leave_out(path, f"because they are new and over {self._max_file_bytes:,} bytes")
        if _INSTALLED_PROGRAMS.search(path) and path not in self._in_base:
            return self._leave_out(path, "because they would stand in for installed programs")
        if paths.is_secret(self._root, path) and path not in self._in_base:
            return self._leave_out(path, "because they look secret")
        if new and path not in self._in_base and not self._is_kept(path) and paths.is_bulky(self._root, path, found):
            return self._leave_out(path, "because they are large and new (`keep_file` takes one that belongs)")
        if found.st_size > paths.LARGE_BINARY_BYTES and path not in self._in_base:
            if found.st_size > self._room_bytes:
                why = f"because they are large and the mission's snapshots may take only {self._quota_bytes:,} bytes"
                return self._leave_out(path, why)
            self._room_bytes -= found.st_size
        return True

    def _is_kept(self, path: str) -> bool:
        return "*" in self._kept or within(path, self._kept)

    def _adding_secrets(self, changed: Iterable[str]) -> set[str]:
        """The files with a secret that the base lacks. What the user passed in counts even in a test."""
        passed_in = Redactor.of((f"env.{name}", value) for name, value in self._variables.items())
        known, found = passed_in.widened(self._origin.secrets()), {}
        for path in changed:
            text = private_files.text_of(self._root / path)
            found[path] = known.known_in(text) | (set() if holds_samples(path) else find_secrets(text))
        old = private_files.holders(self._git, self._base, set().union(*found.values()))
        adding = {path for path, values in found.items() if values - old.keys()}
        self._left_out.setdefault(_HOLDS_SECRET, set()).update(adding)
        return adding

    def _leave_out(self, path: str, why: str) -> bool:
        self._left_out.setdefault(why, set()).add(path)
        return False

    def _remove(self, gone: Sequence[str]) -> None:
        if gone:
            self._git.run("update-index", "--force-remove", "-z", "--stdin", stdin=joined(gone))

    def _step_into(self, repositories: Iterable[str]) -> None:
        """Git treats a nested repository as a plain folder once the index has a path in it. The next pass drops it."""
        placeholder = "1" * len(self._base)
        self._git.stage(Entry(FILE, placeholder, f"{folder}.argus-{token_hex(6)}") for folder in repositories)

    def _note_warnings(self, stderr: bytes) -> None:
        self._warnings.update(printable(stderr).splitlines())
