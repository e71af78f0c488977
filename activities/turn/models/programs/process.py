"""A program's process, which reads and writes lines of JSON, in an empty folder of its own."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from argus.activities.turn.models.faults import fault
from argus.core.models import ModelError
from argus.system.git import Git

Json: TypeAlias = dict[str, Any]

LONGEST_LINE_BYTES = 64_000_000
_STDERR_BYTES = 600
_WITH_A_GUARD = """
(trap '' TERM; read -r _; kill -TERM 0; sleep 2; rm -rf -- "$2"; kill -KILL 0) <"/dev/fd/$1" >/dev/null 2>&1 &
shift 2
exec "$@"
"""
"""The guard waits for the end of a pipe that only the worker holds, so it acts even if the worker is killed. It is in
the process group that it ends, which keeps that group's id from being used again."""


class Refusal(Exception):
    """A JSON-RPC error."""

    def __init__(self, error: Json) -> None:
        super().__init__(" ".join(str(error[key]) for key in ("message", "data") if error.get(key)))
        self.code = error.get("code")


class Process:
    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        on_message: Callable[[Json], None],
        on_exit: Callable[[ModelError], None],
    ) -> None:
        self._command, self.env = command, env
        self.deliver, self._on_exit = on_message, on_exit
        self.at_end = ExitStack()
        self.private = Path(tempfile.mkdtemp(prefix="argus-program-"))
        """For files that the program needs. Only this user can enter it."""
        self.folder = self.private / "empty"
        self.folder.mkdir()
        self._lifeline, held = os.pipe()
        self.at_end.callback(os.close, self._lifeline)
        self.at_end.callback(os.close, held)
        self._guarded = False
        self._stdin: asyncio.WriteTransport | None = None
        self._ids = count(1)
        self._responses: dict[int, asyncio.Future[Json]] = {}

    async def start(self, *args: str, env: Mapping[str, str] = {}) -> None:
        """It inherits both ends of its input. At the end of that, it would fail its calls and ask its model again."""
        reading, writing = os.pipe()
        self.at_end.callback(os.close, reading)
        pipe = os.fdopen(writing, "wb", buffering=0)
        self._stdin, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, pipe)
        self.at_end.callback(self._stdin.abort)
        child = await self._spawn(args, env, reading, writing)
        task = asyncio.create_task(self._follow(child))
        _following.add(task)
        task.add_done_callback(_following.discard)
        # asyncio has no public way to close the pipes, and complains of any that outlive its loop.
        task.add_done_callback(lambda _: child._transport.close())  # type: ignore[attr-defined]

    async def output(self, *args: str, env: Mapping[str, str] = {}) -> Any:
        """The JSON that another of the program's commands prints."""
        child = await self._spawn(args, env, asyncio.subprocess.DEVNULL)
        printed, complaint = await child.communicate()
        try:
            return json.loads(printed)
        except ValueError:
            raise self._stopped(child.returncode, complaint) from None

    def send(self, message: Json) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(json.dumps(message).encode() + b"\n")

    async def request(self, method: str, params: Json) -> Json:
        number = next(self._ids)
        self._responses[number] = asyncio.get_running_loop().create_future()
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        response = await self._responses[number]
        if "error" in response:
            raise Refusal(response["error"])
        return response.get("result") or {}

    def beside(self, work: Coroutine[Any, Any, None]) -> None:
        """Run this for as long as the process lives."""
        task = asyncio.create_task(work)
        self.at_end.callback(task.cancel)

    def end(self) -> None:
        self.at_end.close()
        if not self._guarded:
            shutil.rmtree(self.private, ignore_errors=True)

    async def _spawn(
        self, args: Sequence[str], env: Mapping[str, str], stdin: int, *inherited: int
    ) -> asyncio.subprocess.Process:
        name, *given = self._command
        if not (program := shutil.which(name, path=self.env.get("PATH", os.defpath))):
            raise fault(
                "quota", f"`{name}` is not on PATH. Install it, check that `{name} --version` runs, and resume."
            )
        # A program looks for settings and plugins up to a repository's root, and anybody can write to /tmp.
        await asyncio.to_thread(Git.unconfigured(self.private).text, "init", "--template=")
        child = await asyncio.create_subprocess_exec(
            *(
                "/bin/sh",
                "-c",
                _WITH_A_GUARD,
                "argus-guard",
                str(self._lifeline),
                str(self.private),
                program,
                *given,
                *args,
            ),
            stdin=stdin,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            cwd=self.folder,
            env={**self.env, **env},
            pass_fds=[self._lifeline, *inherited],
            start_new_session=True,
            limit=LONGEST_LINE_BYTES,
        )
        self._guarded = True
        return child

    async def _follow(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdout
        assert child.stderr
        complaint = asyncio.create_task(_last_bytes(child.stderr))
        with suppress(ValueError):  # a line that is too long
            async for line in child.stdout:
                self._read(line)
        await asyncio.wait([complaint, asyncio.create_task(child.wait())], timeout=2)
        stopped = self._stopped(child.returncode, complaint.result() if complaint.done() else b"")
        self._on_exit(stopped)
        for response in self._responses.values():
            if not response.done():
                response.set_exception(stopped)

    def _read(self, line: bytes) -> None:
        if not (message := parsed(line)):
            return
        number = None if "method" in message else message.get("id")
        if not (isinstance(number, int) and (response := self._responses.pop(number, None))):
            self.deliver(message)
        elif not response.done():
            response.set_result(message)

    def _stopped(self, code: int | None, complaint: bytes) -> ModelError:
        said = " ".join(complaint[-_STDERR_BYTES:].decode(errors="replace").split())
        return fault("transient", f"`{self._command[0]}` stopped with exit code {code}. {said}".strip())


_following: set[asyncio.Task[None]] = set()
"""The event loop holds a task only weakly, and these outlast their conversations."""


def parsed(line: bytes) -> Json | None:
    """Programs print banners and warnings among their messages."""
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(line), dict):
            return message
    return None


async def _last_bytes(stream: asyncio.StreamReader) -> bytes:
    last = b""
    while chunk := await stream.read(65_536):
        last = (last + chunk)[-_STDERR_BYTES:]
    return last
