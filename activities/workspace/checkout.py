"""The user's own checkout as a workspace, for chat. Nothing is copied.

Snapshots go to a repository of Argus's own, as raw bytes. Each change is recorded as the snapshots on either
side of it, so it can be taken back by a merge that leaves every other change, the user's above all, as it is.
"""

import os
import stat
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable, Container, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath
from time import time_ns
from types import MappingProxyType
from typing import Literal

from filelock import FileLock

from argus.activities.sandbox import SandboxInstance
from argus.activities.sandbox.backend import PYTHON
from argus.activities.sandbox.host import Host
from argus.activities.sandbox.supervisor import files
from argus.activities.sandbox.supervisor.launch import command_line
from argus.activities.sandbox.supervisor.wire import RequestRefused, portable
from argus.activities.workspace import build_once, channel
from argus.activities.workspace.confinement import Confinement
from argus.activities.workspace.launcher import UNATTENDED
from argus.activities.workspace.live import LiveWorkspace
from argus.activities.workspace.snapshots import Snapshots
from argus.activities.workspace.workspaces import Workspaces
from argus.core.values import Tree, Value
from argus.core.workspace import CommandResult, SandboxSpec, Snapshot, Workspace
from argus.repository import merging
from argus.repository.origin import Origin
from argus.system import git, supervisors
from argus.system.files import write_whole
from argus.system.git import ABSENT, SYMLINK, Entry, Git, GitFailed
from argus.system.processes import BackgroundProcess

_CLOCK_SLACK_NS = 2_000_000_000
"""Some file systems round a file's time down by this much."""


class RecordedChange(Value):
    format: Literal[1] = 1
    at: int
    before: Tree
    after: Tree | None = None
    """None while the call runs."""
    paths: tuple[str, ...] = ()
    """The only paths that it can have changed, if that is known."""
    unseen: tuple[str, ...] = ()
    """Files and folders that `before` lacks, though they existed. If they come into view, they are not new."""
    unwatched: bool = False
    """The chat died while it ran, so the user's work since then cannot be told from it."""


class Undone(Value):
    restored: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """Files that were not restored. They may hold somebody else's changes to the same lines, or cannot be written."""


class CheckoutSnapshots:
    """Snapshots of a folder: of what git sees there, and of any other file that a tool has written."""

    def __init__(self, sandbox_spec: SandboxSpec, folder: Path) -> None:
        self._sandbox_spec, self._folder, self.root = sandbox_spec, folder, Path(sandbox_spec.repo)
        self.git = (
            Git.private(sandbox_spec, folder / "snapshots.git").working_in(self.root).using(GIT_LITERAL_PATHSPECS="1")
        )

    def take(self, also: Iterable[str] = ()) -> Tree:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            if not (self._folder / "snapshots.git/info/attributes").exists():
                git.create(self._sandbox_spec, self._folder / "snapshots.git", "sha1")
            (self._folder / "snapshots.git/index.lock").unlink(missing_ok=True)  # only a crash can have left it
            known = set(self.git.records("ls-files", "-z"))
            direct = cache(self._is_direct)
            present = {path for path in {*known, *also, *self._listed()} if self._fits(path, direct)}
            self.git.run("update-index", "--force-remove", "-z", "--stdin", stdin=git.joined(known - present))
            self.git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=git.joined(present))
            return self.git.text("write-tree")

    def begin(self, paths: tuple[str, ...] = ()) -> RecordedChange:
        at, before = time_ns(), self.take(paths)
        others = paths or self.git.records("ls-files", "-z", "--others", "--directory")
        unseen = (path.rstrip("/") for path in others if _holds_something(self.root / path))
        return RecordedChange(at=at, before=before, paths=paths, unseen=tuple(map(portable, unseen)))

    def end(self, change: RecordedChange) -> RecordedChange:
        """An old file, moved in from where no snapshot reaches, may be the only copy. So it is not new either."""
        if (after := self.take(change.paths)) == change.before:
            return change.but(after=after, unseen=())
        differences, unseen = self.git.differences(change.before, after), set(change.unseen)
        renamed = {was.id for was, _ in differences}
        found = (
            portable(now.path)
            for was, now in differences
            if was.mode == ABSENT
            and (
                _is_under(portable(now.path), unseen)
                or (now.id not in renamed and _is_older(self.root / now.path, change.at))
            )
        )
        return change.but(after=after, unseen=tuple(found))

    def undo(self, changes: Sequence[RecordedChange]) -> Undone:
        """A file goes back whole or not at all."""
        now = tree = self.take()
        kept: set[str] = set()
        for change in sorted(changes, key=lambda each: -each.at):
            after = change.after or change.before
            unseen = set(change.unseen)
            to_restore = [
                was
                for was, _ in self.git.differences(change.before, after)
                if was.path in (change.paths or [was.path]) and portable(was.path) not in unseen
            ]
            if change.unwatched:
                kept.update(was.path for was in to_restore)
                continue
            tree, conflicts = merging.merge(self.git, self._folder, after, tree, self._with(after, to_restore), "undo")
            kept.update(conflicts)
        entries = [entry for _, entry in self.git.differences(now, tree) if entry.path not in kept]
        in_snapshot = self.git.entries(now)
        for entry in sorted(entries, key=lambda each: each.mode != ABSENT):
            try:
                self._put_back(entry, in_snapshot)
            except (OSError, RequestRefused):
                kept.add(entry.path)
        return Undone(restored=tuple(sorted({each.path for each in entries} - kept)), kept=tuple(sorted(kept)))

    def _with(self, tree: Tree, entries: list[Entry]) -> Tree:
        with self.git.with_spare_index(self._folder) as spare:
            spare.run("read-tree", tree)
            spare.stage(entries)
            return spare.text("write-tree")

    def _put_back(self, entry: Entry, in_snapshot: Container[str]) -> None:
        file = self.root / entry.path
        if not self._is_direct(os.path.dirname(entry.path)) or (
            os.path.lexists(file) and entry.path not in in_snapshot
        ):
            raise FileExistsError("something that no snapshot holds is in the way")
        if entry.mode == ABSENT:
            file.unlink()
            with suppress(OSError):
                for folder in file.relative_to(self.root).parents[:-1]:
                    (self.root / folder).rmdir()
            return
        content = self.git.run("cat-file", "blob", entry.id).stdout
        file.parent.mkdir(parents=True, exist_ok=True)
        if entry.mode == SYMLINK or file.is_symlink():
            file.unlink(missing_ok=True)
        if entry.mode == SYMLINK:
            file.symlink_to(os.fsdecode(content))
            return
        files.write(portable(str(file)), content, {})
        mode = stat.S_IMODE(file.stat().st_mode)
        file.chmod(mode | (mode & 0o444) >> 2 if entry.mode == "100755" else mode & ~0o111)

    def _listed(self) -> list[str]:
        """A repository that git will not open, such as another user's, is a folder like any other."""
        if (self.root / ".git").exists():
            with suppress(GitFailed):
                return Git.of_user(self._sandbox_spec).records(
                    "ls-files", "-z", "--cached", "--others", "--exclude-standard"
                )
        return []

    def _is_direct(self, folder: str) -> bool:
        return os.path.realpath(self.root / folder) == str(self.root / folder)

    def _fits(self, path: str, is_direct: Callable[[str], bool]) -> bool:
        file = self.root / path
        with suppress(OSError):
            found = file.lstat()
            small = (
                stat.S_ISREG(found.st_mode)
                and found.st_size <= self._sandbox_spec.max_file_bytes
                and os.access(file, os.R_OK)
            )
            direct = is_direct(os.path.dirname(path))
            return (small or stat.S_ISLNK(found.st_mode)) and direct and ".git" not in path.lower().split("/")
        return False


def link_and_target(folder: str, path: str) -> tuple[Path, Path]:
    """A write changes what a link leads to, and a deletion the link itself. For any other file they are the same."""
    whole = os.path.join(folder, os.path.expanduser(path))
    parent, name = os.path.split(whole)
    return Path(os.path.normpath(os.path.join(os.path.realpath(parent), name))), Path(os.path.realpath(whole))


def _holds_something(file: Path) -> bool:
    if file.is_symlink() or not file.is_dir():
        return os.path.lexists(file)
    with suppress(OSError), os.scandir(file) as entries:
        return any(entries)
    return True


def _is_under(path: str, places: set[str]) -> bool:
    return path in places or not places.isdisjoint(map(str, PurePosixPath(path).parents))


def _is_older(file: Path, at: int) -> bool:
    with suppress(OSError):
        return file.lstat().st_mtime_ns < at - _CLOCK_SLACK_NS
    return False


class Checkout(Workspaces):
    """`folder` is the chat's own. `recorders` is shared by every chat, so only what has changed is read again."""

    def __init__(
        self,
        folder: Path,
        recorders: Path,
        sandbox_spec: SandboxSpec,
        cwd: Path,
        env: Mapping[str, str],
        confinement: Confinement,
    ) -> None:
        super().__init__(folder, sandbox_spec, {})
        self.confinement = confinement
        shared = recorders / sha256(os.fsencode(sandbox_spec.repo)).hexdigest()[:12]
        self.recorder, self.cwd, self._env = CheckoutSnapshots(sandbox_spec, shared), cwd, env
        self.snapshots = Snapshots(self.recorder.git, shared)
        self.changes = folder / "changes"
        """A folder for each prompt, with a file for each change."""

    async def open(self, workspace: Workspace, tree: Tree, *, strict: bool = False) -> LiveWorkspace:
        async def build(draft: Path) -> None:
            await to_thread(self._start, draft)
            env = {**UNATTENDED, "HOME": self.sandbox_spec.user_home, "PATH": self.sandbox_spec.path, **self._env}
            env.setdefault("PYTHONUNBUFFERED", "1")  # or its output could not be shown as it comes
            env |= {name: UNATTENDED[name] for name in ("TERM", "PAGER", "GIT_PAGER", "EDITOR", "GIT_EDITOR")}
            scratch = str(draft / "scratch")
            await channel.ask(draft, "configure", env=env, frozen={}, scratch=scratch, services=[], timeout_seconds=0)

        await to_thread(self._end, workspace.name, workspace.epoch - 1)
        await build_once.once(self._link(workspace), build, self._launcher.discard)
        await channel.ask(self._link(workspace), "ping")
        return self.attach(workspace)

    def attach(self, workspace: Workspace) -> "InPlace":
        return InPlace(self, self._launcher.at(self._link(workspace)), self._origin)

    def _start(self, draft: Path) -> None:
        instance = self._launcher.at(draft)
        instance.scratch.mkdir()
        with channel.listening(draft) as listener:
            argv = [*command_line("server", python=PYTHON), str(listener)]
            supervisor = BackgroundProcess.spawn(argv, log=instance.log, env={}, cwd=self.cwd, pass_fds=[listener])
        supervisors.record(draft, supervisor)

    def settle(self, *, unwatched: bool = False) -> None:
        """Close the record of any change that was cut off."""
        for file in self.changes.glob("*/[!.]*"):
            if (change := RecordedChange.model_validate_json(file.read_bytes())).after is None:
                write_whole(file, self.recorder.end(change).but(unwatched=unwatched).model_dump_json().encode())


class InPlace(LiveWorkspace):
    def __init__(self, checkout: Checkout, instance: SandboxInstance, origin: Origin, *, recorded: bool = True) -> None:
        super().__init__(Host(), instance, origin)
        self._checkout, self._recorded = checkout, recorded
        self._latest: Tree | None = None

    @property
    def root(self) -> str:
        return str(self._checkout.cwd)

    @property
    def project(self) -> str:
        return self._checkout.sandbox_spec.repo

    @property
    def folder(self) -> Path:
        return Path(self.project)

    @property
    def unrecorded(self) -> LiveWorkspace:
        return InPlace(self._checkout, self._instance, self._origin, recorded=False)

    def confined(self, command: str) -> str:
        return self._checkout.confinement.around(command, self._checkout.cwd)

    async def run(
        self,
        call_id: str,
        command: str,
        *,
        timeout_seconds: float,
        env: Mapping[str, str] = MappingProxyType({}),
        stdin: bytes = b"",
    ) -> CommandResult:
        async with self.changing(call_id):
            return await super().run(call_id, command, timeout_seconds=timeout_seconds, env=env, stdin=stdin)

    @asynccontextmanager
    async def changing(self, call_id: str, paths: Sequence[str] = ()) -> AsyncIterator[None]:
        recorder = self._checkout.recorder
        real = dict.fromkeys(each for path in paths for each in link_and_target(self.root, path))
        inside = tuple(str(path.relative_to(recorder.root)) for path in real if path.is_relative_to(recorder.root))
        if not self._recorded or (paths and not inside):
            yield
            return
        file = self._checkout.changes / call_id.partition("/")[0] / sha256(call_id.encode()).hexdigest()[:16]
        change = await to_thread(recorder.begin, inside)
        await to_thread(write_whole, file, change.model_dump_json().encode(), replace=False)
        change = RecordedChange.model_validate_json(await to_thread(file.read_bytes))
        yield
        if change.after is None:
            change = await to_thread(recorder.end, change)
            await to_thread(write_whole, file, change.model_dump_json().encode())
            self._latest = change.after

    async def snapshot(self, *, interim: bool = False) -> Snapshot:
        tree, self._latest = self._latest or await to_thread(self._checkout.recorder.take), None
        return Snapshot(tree=tree)
