"""The supervisor's requests, each answered on a thread of its own and at most once for its call id."""

import ctypes
import json
import math
import os
import random
import resource
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from . import descendants, files, proxy_sockets
from .commands import Launcher, RunningCommand
from .launch import command_line
from .wire import LENGTHS, Message, RequestRefused

_KEPT_BYTES = 64 * 1024 * 1024
_LONGEST_ARGUMENT_BYTES = 100_000
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36

_shutting_down = threading.Event()


class ReplyCache:
    """Replies by call id. The oldest are dropped to bound memory, but their ids are not: nothing runs twice."""

    def __init__(self, kept_bytes: int = _KEPT_BYTES) -> None:
        self._room = kept_bytes
        self._seen: set[str] = set()
        self._running: set[str] = set()
        self._replies: dict[str, bytes] = {}
        self._changed = threading.Condition()

    def once(self, key: str, work: Callable[[], bytes]) -> bytes:
        with self._changed:
            if key in self._seen:
                self._changed.wait_for(lambda: key not in self._running)
                forgotten = RequestRefused("This call has already run, and its result is no longer kept.")
                return self._replies.get(key) or forgotten.reply().encode()
            self._seen.add(key)
            self._running.add(key)
        reply = work()
        with self._changed:
            self._room -= len(reply)
            while self._room < 0 and self._replies:
                self._room += len(self._replies.pop(next(iter(self._replies))))
            self._replies[key] = reply
            self._running.remove(key)
            self._changed.notify_all()
        return reply


class Operations:
    """Each public method is a request of the same name."""

    def __init__(self, inherited: dict[str, str]) -> None:
        self._launcher = Launcher()
        self._env = inherited
        self._frozen: dict[str, str] = {}
        self._scratch = self._shell = ""
        self._jobs: dict[str, RunningCommand] = {}
        self._foreground: set[RunningCommand] = set()
        self._services: list[RunningCommand] = []
        self._service_pids: set[int] = set()

    def configure(
        self,
        env: dict[str, str],
        frozen: dict[str, str],
        scratch: str,
        services: list[str],
        timeout_seconds: float,
        limits: dict[str, Any] | None = None,
        path_first: Sequence[str] = (),
    ) -> Message:
        _apply_limits(**limits or {})
        env = self._env = self._env | env
        env["PATH"] = os.pathsep.join([*path_first, env["PATH"]])
        self._frozen, self._scratch = frozen, scratch
        os.environ["HOME"] = env["HOME"]
        shells = (os.path.join(folder, "bash") for folder in ("/bin", *env["PATH"].split(os.pathsep)))
        self._shell = next((s for s in shells if os.path.isabs(s) and os.access(s, os.X_OK)), "/bin/sh")
        for service in services:
            self._services.append(started := self._start(service))
            descendants.await_quiet(timeout_seconds / len(services))
            if started.exit_code:
                fields, output = started.report()
                return Message({**fields, "failed_service": service}, output)
            self._service_pids = {member.pid for member in descendants.members()}
        return Message({})

    def ping(self) -> Message:
        return Message({})

    def run(self, command: str, timeout_seconds: float, env: dict[str, str], body: bytes = b"") -> Message:
        started = self._start(command, env, body)
        self._foreground.add(started)
        in_time = started.wait(timeout_seconds)
        self._foreground.remove(started)
        if in_time:
            return started.report()
        started.end()
        fields, output = started.report()
        return Message({**fields, "exit_code": None}, output)

    def peek(self, after: int) -> Message:
        """For a workspace that runs one command at a time."""
        running = list(self._foreground)
        return running[0].peek(after) if running else Message({"size": after})

    def interrupt(self) -> Message:
        for command in self._foreground.copy():
            command.end()
        return Message({})

    def start_job(self, job_id: str, command: str) -> Message:
        # Or a job's first lines would sit in a buffer while someone waits for them.
        self._jobs[job_id] = self._start(command, {"PYTHONUNBUFFERED": "1"})
        return Message({})

    def wait_job(self, job_id: str, timeout_seconds: float, until: str | None) -> Message:
        job = self._job(job_id)
        job.wait(timeout_seconds, until.encode(errors="replace") if until else None)
        return job.report()

    def stop_job(self, job_id: str) -> Message:
        job = self._job(job_id)
        job.end()
        return job.report()

    def strays(self) -> Message:
        return Message({"count": len(self._strays(descendants.members()))})

    def sweep(self) -> Message:
        descendants.end(self._strays)
        return Message({})

    def _strays(self, alive: list[descendants.Descendant]) -> set[int]:
        """Every process that belongs to no service."""
        pids = {member.pid for member in alive}
        self._service_pids &= pids
        spared = self._service_pids.union(*(service.processes(alive) for service in self._services))
        return pids - descendants.with_descendants(spared, alive)

    def read(self, path: str, max_bytes: int) -> Message:
        return Message({}, files.read(path, max_bytes))

    def write(self, path: str, body: bytes = b"") -> Message:
        files.write(path, body, self._frozen)
        return Message({})

    def remove(self, path: str) -> Message:
        files.remove(path, self._frozen)
        return Message({})

    def _search(self, timeout_seconds: float, **query: Any) -> Message:
        searcher = self._launcher.start(command_line("search"), self._env, json.dumps(query).encode())
        if not searcher.wait(timeout_seconds):
            searcher.end()
            raise RequestRefused(
                f"The search was stopped after {timeout_seconds:g} s. Simplify the pattern or narrow the path."
            )
        try:
            return Message(json.loads(searcher.report().body))
        except ValueError:
            raise RequestRefused("The search was cut short. Narrow the path and try again.") from None

    glob = grep = _search

    def listing(self, path: str) -> Message:
        lines, cut = files.listing(path)
        return Message({"lines": lines, "cut": cut})

    def _job(self, job_id: str) -> RunningCommand:
        if job_id not in self._jobs:
            raise RequestRefused(
                f"There is no job {job_id!r}. The jobs are: {', '.join(self._jobs) or 'none'}.", missing=True
            )
        return self._jobs[job_id]

    def _start(self, command: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> RunningCommand:
        env = {**self._env, **(env or {})}
        try:
            if len(text := os.fsencode(command)) > _LONGEST_ARGUMENT_BYTES:
                script = os.path.join(self._scratch, f"command-{os.urandom(6).hex()}.sh")
                files.write(script, text, {})
                return self._launcher.start([self._shell, script], env, stdin)
            return self._launcher.start([self._shell, "-c", command], env, stdin)
        except (OSError, ValueError) as error:
            raise RequestRefused(f"The command could not be started: {error}.") from None


def _apply_limits(memory_mb: int | None = None, cpus: float | None = None, processes: int | None = None) -> None:
    """Such limits as need no privilege. Every command inherits them."""
    for kind, most in (
        (resource.RLIMIT_DATA, memory_mb and memory_mb * 1024 * 1024),
        (resource.RLIMIT_NPROC, processes),
    ):
        if most:
            with suppress(ValueError):  # the system's own is lower
                resource.setrlimit(kind, (most, most))
    if memory_mb:
        threading.stack_size(512 * 1024)  # stacks count as data
    if cpus and sys.platform == "linux":
        allowed = sorted(os.sched_getaffinity(0))
        chosen = random.sample(allowed, min(math.ceil(cpus), len(allowed)))
        for thread in os.listdir("/proc/self/task"):
            with suppress(OSError):
                os.sched_setaffinity(int(thread), chosen)


def _answer(operations: Operations, name: str, arguments: dict[str, Any]) -> bytes:
    try:
        reply: Message = getattr(operations, name)(**arguments)
    except RequestRefused as refusal:
        reply = refusal.reply()
    except Exception as error:  # Whoever waits on this call id must get an answer.
        reply = RequestRefused(f"The workspace could not do that: {error!r}.").reply()
    return reply.encode()


def serve(connection: socket.socket, operations: Operations, replies: ReplyCache) -> None:
    with suppress(OSError), connection, connection.makefile("rb") as stream:

        def exactly(size: int) -> bytes:
            if len(content := stream.read(size)) < size:
                raise ConnectionError("half a request is no request")
            return content

        header_size, body_size = LENGTHS.unpack(exactly(LENGTHS.size))
        arguments = json.loads(exactly(header_size))
        if body_size:
            arguments["body"] = exactly(body_size)
        name, call_id = arguments.pop("operation"), arguments.pop("call_id")
        if call_id is None:
            reply = _answer(operations, name, arguments)
        else:
            reply = replies.once(f"{name} {call_id}", lambda: _answer(operations, name, arguments))
        # A command that was ended along with its workspace has no result.
        if not _shutting_down.is_set():
            connection.sendall(reply)


def shut_down(*_: object) -> NoReturn:
    _shutting_down.set()
    descendants.end(lambda alive: {member.pid for member in alive})
    os._exit(0)


def init_process() -> None:
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # From inside its namespace, process 1 gets only the signals that it handles. So there it handles none.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getpid() != 1:
        signal.signal(signal.SIGTERM, shut_down)


def main() -> None:
    init_process()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    listener.settimeout(1)
    if len(sys.argv) > 2:
        # Without its proxy every download would fail, so the supervisor exits and the worker starts both again.
        proxy_sockets.send_listeners(int(sys.argv[2]), json.loads(sys.argv[3]), on_loss=shut_down)
    operations, replies = Operations({}), ReplyCache()
    # Standard output is a log in the workspace's folder. Once that is deleted, nobody can call again.
    while os.fstat(1).st_nlink:
        with suppress(TimeoutError):
            connection, _ = listener.accept()
            threading.Thread(target=serve, args=(connection, operations, replies), daemon=True).start()
    shut_down()
