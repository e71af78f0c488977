"""A mission's checks: those that the user wrote, or else those that the repository suggests."""

import os
import posixpath
import shutil
from collections.abc import Callable
from pathlib import Path

from argus.client.repository import Repository, files_of
from argus.config.limits import LARGEST_HELD_OUT_BYTES
from argus.config.terms import CheckEntry, HeldOutEntry
from argus.core.errors import InputError
from argus.core.mission.contract import Check
from argus.core.text import sendable
from argus.projects import suites
from argus.store.content import Store

_MOST_HELD_OUT_FILES = 2_000
_MOST_SUITES = 12


class CheckBuilder:
    """Each check that it makes has a name of its own."""

    def __init__(
        self, repository: Repository, folder: Path, store: Store, path: str, tell: Callable[[str], None]
    ) -> None:
        """Paths of held-out files start from `folder`. `path` is the user's `PATH`."""
        self._repo, self._folder, self._store, self._path, self._tell = repository, folder, store, path, tell
        self._names: set[str] = set()

    def usual(self) -> tuple[Check, ...]:
        root, start = self._repo.root, self._repo.folder
        has_python = shutil.which("python", path=self._path) or any(root.glob("*/pyvenv.cfg"))
        found = suites.find(files_of(root), start, "python" if has_python else "python3")
        used = " and ".join(f"`{sendable(commands[0])}`" for commands in found[:_MOST_SUITES])
        self._tell(
            f"No check was given, so this mission uses {used}."
            if found
            else "No check was given and no test command was found, so the Manager will propose one."
        )
        if len(found) > _MOST_SUITES:
            self._tell(f"{len(found) - _MOST_SUITES} more suites are left out. Start in a package, or pass --verify.")
        return tuple(
            self.check(CheckEntry(run=sendable(first))).but(author="runtime", fallbacks=tuple(map(sendable, others)))
            for first, *others in found[:_MOST_SUITES]
        )

    def test_from_root(self, test: str) -> str:
        """The id of a test that was typed in a folder, as reports have it."""
        path = posixpath.normpath(posixpath.join(self._repo.folder, file := test.partition("::")[0]))
        return path + test[len(file) :] if self._repo.folder and os.path.exists(self._repo.root / path) else test

    def check(self, entry: CheckEntry) -> Check:
        if entry.kind == "auto" and not entry.run.strip():
            raise InputError("A check needs a command. Give `run`, or a `kind` that needs none.")
        stem = name = entry.name or entry.run.strip() or entry.kind
        while name in self._names:
            name = f"{stem} ({len(self._names) + 1})" if name == stem else f"{name}'"
        self._names.add(name)
        check = Check(name=name, kind=entry.kind, run=entry.run, options=entry.model_extra or {})
        if isinstance(entry, HeldOutEntry):
            check = check.but(
                held_out=True,
                files=self._held_out_files(self._folder / Path(entry.files).expanduser()) if entry.files else {},
            )
        return check.but(timeout_seconds=entry.timeout or check.timeout_seconds)

    def adopted(self, check: Check) -> Check:
        """An earlier mission's, as it is."""
        self._names.add(check.name)
        return check

    def _held_out_files(self, folder: Path) -> dict[str, str]:
        folder = folder.resolve()
        if folder.is_relative_to(self._repo.root):
            raise InputError(
                f"{folder} is inside the repository, where the Engineer would see it. Move held-out files out."
            )
        files = [file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
        if not 0 < len(files) <= _MOST_HELD_OUT_FILES:
            raise InputError(
                f"{folder} must be a folder of 1 to {_MOST_HELD_OUT_FILES:,} held-out files, and has {len(files):,}."
            )
        if sum(file.stat().st_size for file in files) > LARGEST_HELD_OUT_BYTES:
            raise InputError(f"{folder} holds over {LARGEST_HELD_OUT_BYTES // 1_000_000} MB, which is the limit.")
        return {
            sendable(file.relative_to(folder).as_posix()): self._store.put(file.read_bytes()) for file in sorted(files)
        }
