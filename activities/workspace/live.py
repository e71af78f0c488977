"""An open workspace, as activities use it."""

from asyncio import to_thread
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

from argus.activities.sandbox import SandboxBackend, SandboxInstance
from argus.activities.sandbox.supervisor.wire import Message
from argus.activities.workspace.channel import ask
from argus.activities.workspace.errors import FileProblem
from argus.activities.workspace.recorder import Recorder
from argus.core.values import Value
from argus.core.workspace import CommandResult, Snapshot
from argus.repository.origin import Origin

_SEARCH_SECONDS = 30


class Listing(Value):
    lines: tuple[str, ...]
    cut: bool = False
    """Whether there was more than this."""


class LiveWorkspace:
    """Every call raises `WorkspaceLost` if the supervisor is gone, and `FileProblem` if it refuses.

    An operation runs at most once for a call id: a repeat waits for the first and gets its result.
    Different operations may share an id. A path is absolute, or relative to `root`.
    """

    def __init__(self, sandbox: SandboxBackend, instance: SandboxInstance, origin: Origin) -> None:
        self._sandbox, self._instance, self._origin = sandbox, instance, origin

    @property
    def root(self) -> str:
        """The copy, as commands see it."""
        return self._sandbox.inside(self._instance).root

    @property
    def scratch(self) -> str:
        """A writable folder outside the tree, as commands see it."""
        return self._sandbox.inside(self._instance).scratch

    @property
    def project(self) -> str:
        """The top of the repository, which in a chat may lie above `root`."""
        return self.root

    @property
    def folder(self) -> Path:
        """The copy, as it lies outside the sandbox."""
        return self._instance.copy.resolve()

    @property
    def unrecorded(self) -> "LiveWorkspace":
        """The same workspace, for changes that are not the agent's and are never undone, such as a hook's."""
        return self

    @asynccontextmanager
    async def changing(self, call_id: str, paths: Sequence[str] = ()) -> AsyncIterator[None]:
        """Marks one change, for a workspace whose changes can be undone one by one."""
        yield

    async def run(
        self,
        call_id: str,
        command: str,
        *,
        timeout_seconds: float,
        env: Mapping[str, str] = MappingProxyType({}),
        stdin: bytes = b"",
    ) -> CommandResult:
        """Run a shell command in `root`. Cancelling the call does not stop the command; `sweep` does."""
        reply = await self._ask(
            "run", call_id, body=stdin, command=command, timeout_seconds=timeout_seconds, env={**env}
        )
        return _result(reply)

    async def peek(self, after: int) -> tuple[bytes, int]:
        """The end of what the running command has printed past a place, and the place to go on from."""
        reply = await self._ask("peek", None, after=after)
        return reply.body, reply.fields["size"]

    def confined(self, command: str) -> str:
        """The command, made to run in a sandbox. This workspace is in one already."""
        return command

    async def interrupt(self) -> None:
        """End the commands that are being waited for, and leave the jobs alone."""
        await self._ask("interrupt", None)

    async def start_job(self, job_id: str, command: str) -> None:
        await self._ask("start_job", job_id, job_id=job_id, command=command)

    async def wait_job(
        self, call_id: str, job_id: str, *, timeout_seconds: float, until: str | None = None
    ) -> CommandResult:
        """Wait for the job to exit or to print `until`. The result has its output since the last wait."""
        return _result(
            await self._ask("wait_job", call_id, job_id=job_id, timeout_seconds=timeout_seconds, until=until)
        )

    async def stop_job(self, call_id: str, job_id: str) -> CommandResult:
        return _result(await self._ask("stop_job", call_id, job_id=job_id))

    async def has_jobs(self) -> bool:
        """Whether anything runs that an agent started, as a job or with `&`."""
        try:
            return bool((await self._ask("strays", None)).fields["count"])
        except FileProblem:  # the supervisor outlived an upgrade, and lacks this operation
            return False

    async def sweep(self, call_id: str | None = None) -> None:
        """End every process but the supervisor and the services."""
        await self._ask("sweep", call_id)

    async def read(self, call_id: str, path: str, *, max_bytes: int = 20_000_000) -> bytes:
        return (await self._ask("read", call_id, path=path, max_bytes=max_bytes)).body

    async def write(self, call_id: str, path: str, content: bytes) -> None:
        """Write a file whole, making its folders and keeping its mode and its links."""
        await self._ask("write", call_id, body=content, path=path)

    async def remove(self, call_id: str, path: str) -> None:
        await self._ask("remove", call_id, path=path)

    async def list(self, call_id: str, path: str = ".") -> Listing:
        """The names in a folder. Those of folders end in a slash."""
        return Listing(**(await self._ask("listing", call_id, path=path)).fields)

    async def glob(
        self, call_id: str, pattern: str, path: str = ".", *, timeout_seconds: float = _SEARCH_SECONDS
    ) -> Listing:
        """The files under `path` that match, relative to `root`. A pattern may use `*`, `**`, `?`, `[]` and `{,}`."""
        reply = await self._ask("glob", call_id, pattern=pattern, path=path, timeout_seconds=timeout_seconds)
        return Listing(**reply.fields)

    async def grep(
        self,
        call_id: str,
        regex: str,
        path: str = ".",
        *,
        glob: str | None = None,
        ignore_case: bool = False,
        context_lines: int = 0,
        timeout_seconds: float = _SEARCH_SECONDS,
    ) -> Listing:
        """Matches are `path:number:text`, and context `path-number-text`. A `glob` with no slash matches file names."""
        query = {"regex": regex, "path": path, "glob": glob, "ignore_case": ignore_case, "context_lines": context_lines}
        return Listing(**(await self._ask("grep", call_id, timeout_seconds=timeout_seconds, **query)).fields)

    async def keep(self, path: str) -> None:
        """Let snapshots take this new file, or all in this folder, though it is large. `*` stands for every file."""
        await to_thread(Recorder(self._instance, self._origin).keep, path)

    async def snapshot(self, *, interim: bool = False) -> Snapshot:
        """An `interim` one is taken between an agent's calls."""
        recorder = Recorder(self._instance, self._origin)
        try:
            return await to_thread(recorder.interim_snapshot if interim else recorder.snapshot)
        finally:
            # A copy is deleted only after its supervisor has ended, so an answer now means that git saw it whole.
            await self._ask("ping", None)

    async def _ask(self, operation: str, call_id: str | None, **fields: Any) -> Message:
        return await ask(self._instance.folder, operation, call_id, **fields)


def _result(reply: Message) -> CommandResult:
    return CommandResult(output=reply.body, **reply.fields)
