"""This home's own processes: the embedded server, a background worker, and a keeper that restarts the two.

Each is recorded in a file under `run/`. Whoever starts or stops one holds a lock, so two first runs at
the same moment start one server. The server's ports are chosen once and kept, so that a worker finds a
restarted server where it was.
"""

import asyncio
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import ValidationError

from argus.core import names
from argus.core.errors import ArgusError
from argus.core.text import printable
from argus.core.values import Value
from argus.core.version import WORKFLOW_VERSION
from argus.system import disk, programs
from argus.system.files import write_whole
from argus.system.home import Home
from argus.system.processes import BackgroundProcess
from argus.system.release import fingerprint
from argus.temporal import relay
from argus.temporal.relay import protection

_START_SECONDS = 90
_PORT_SECONDS = 3
_RETENTION = timedelta(days=3_650)  # a new server forgets closed workflows after a day
_LARGEST_LOG_BYTES = 20_000_000
_SERVER_SETTINGS = (
    # Together these two take an activity from about 96 ms to about 16.
    "history.transferProcessorMaxPollRPS=1000",
    "system.enableActivityEagerExecution=true",
    "frontend.enableServerVersionCheck=false",
    # Nothing of Argus's uses the HTTP API, which a web page could reach where there is no namespace.
    'frontend.httpAllowedHosts=["none.invalid"]',
)
CLUSTER_VARIABLE = "ARGUS_KEPT_CLUSTER"
"""How the keeper, which reads no configuration, learns that there is no server of this home's to keep."""
_OF_A_CLUSTER = ("TEMPORAL_", "ARGUS_TASK_QUEUE")
# A background process serves every later shell, so it inherits how to reach the network and little else.
_INHERITED = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "TZ", "PYTHONPATH", "XDG_", "SSL_", "ARGUS_LOG_LEVEL")


class Process(Value):
    format: Literal[1] = 1
    resident: BackgroundProcess
    code: str = ""
    version: int = 1
    background: bool = True
    ready: bool = True
    port: int = 0
    ui_port: int = 0
    relayed: bool = False
    """Whether the server is behind the relay. One that is not lets in any local user, so it is replaced."""

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def ui(self) -> str:
        return f"http://127.0.0.1:{self.ui_port}"


class Local:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._server = home.run / "server.json"
        self._keeper = home.run / "keeper.json"
        self._workers = home.run / "workers"

    @property
    def _code(self) -> str:
        """A worker that listens elsewhere is as little use as one that runs other code."""
        return f"{fingerprint()} {self.address()} {self._home.task_queue}" if self._home.cluster else fingerprint()

    def server(self) -> Process | None:
        return _alive(self._server)

    def keeper(self) -> Process | None:
        return _alive(self._keeper)

    def workers(self) -> list[Process]:
        return [worker for file in sorted(self._workers.glob("*.json")) if (worker := _alive(file))]

    def address(self) -> str:
        if self._home.cluster:
            from argus.temporal.cluster import options

            return options(self._home.cluster)["target_host"]
        if recorded := _read(self._server):
            return recorded.address
        raise ArgusError("The embedded server has never been started. Run `argus up`.")

    def up(self, *, log_level: str = "info", on_progress: Callable[[str], None] = lambda text: None) -> None:
        """Start whatever is not running, and replace what runs other code than this."""
        if self._home.bucket:
            return  # a fleet's workers are its operator's to start
        if disk.is_full(self._home):
            disk.release_reserve(self._home)
        with self._lock():
            self._ensure_server(on_progress)
            self.stop_older_workers()
            for file in (self._keeper, *self._workers.glob("*.json")):
                process = _alive(file)
                if process and process.background and process.code != self._code:
                    process.resident.stop()
                if not _alive(file):
                    file.unlink(missing_ok=True)
            self._ensure_worker(log_level)
            if not _alive(self._keeper):
                keeper = self._spawn_python("keeper", "argus.temporal.keeper", log_level)
                _write(self._keeper, Process(resident=keeper, code=self._code))

    def stop_older_workers(self) -> None:
        """Those in the foreground too, since their runs are about to be taken from them."""
        for worker in self.workers():
            if worker.version < WORKFLOW_VERSION and worker.resident.pid != os.getpid():
                worker.resident.stop()

    def restart_dead(self, log_level: str) -> None:
        """Start what has died, and leave the rest alone."""
        with self._lock():
            self._ensure_server(lambda text: None)
            self._ensure_worker(log_level)

    def start_server(self) -> None:
        with self._lock():
            self._ensure_server(lambda text: None)

    def down(self) -> None:
        """Commands that are running go on under their supervisors, and missions take them up again after `up`."""
        with self._lock():
            for file in (self._keeper, *self._workers.glob("*.json"), self._server):
                if process := _alive(file):
                    process.resident.stop(grace_seconds=8)

    def register_worker(self, pid: int) -> None:
        file = self._workers / f"{pid}.json"
        background = (spawned := _alive(file)) is not None and spawned.background
        _write(file, self._worker(BackgroundProcess.of(pid)).but(background=background))

    def _worker(self, resident: BackgroundProcess) -> Process:
        return Process(resident=resident, code=self._code, version=WORKFLOW_VERSION)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self._home.create()
        self._home.run.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self._home.run / "lock"):
            yield

    def _ensure_server(self, on_progress: Callable[[str], None]) -> None:
        if (server := self.server()) and not server.relayed:
            server.resident.stop()
            server = None
        if self._home.cluster or (server and server.ready):
            return
        if not server:
            if not programs.find("temporal"):
                on_progress("Fetching Temporal from conda-forge. This happens once.")
            server = self._spawn_server(programs.ensure("temporal"))
        self._await("server", server.resident, lambda: _ui_responds(server.ui_port))
        with ThreadPoolExecutor(1) as own_loop:
            own_loop.submit(asyncio.run, self._prepare(server.address)).result()
        _write(self._server, server.but(ready=True))

    def _spawn_server(self, program: Path) -> Process:
        last = _read(self._server)
        self._home.temporal.mkdir(mode=0o700, exist_ok=True)
        argv = [str(program), "server", "start-dev"]
        argv += ["--db-filename", str(self._home.temporal / "temporal.sqlite"), "--sqlite-pragma", "journal_mode=WAL"]
        argv += ["--disable-config-env", "--disable-config-file", "--log-level", "error"]
        argv += [word for setting in _SERVER_SETTINGS for word in ("--dynamic-config-value", setting)]
        for attribute in (names.PROJECT_ATTRIBUTE, names.STATUS_ATTRIBUTE):
            argv += ["--search-attribute", f"{attribute}=Keyword"]
        relay_argv = [sys.executable, "-P", "-m", relay.__name__, protection.required(self._home)]
        with _listen(last.port if last else 0) as grpc, _listen(last.ui_port if last else 0) as ui:
            port, ui_port, sockets = grpc.getsockname()[1], ui.getsockname()[1], (grpc.fileno(), ui.fileno())
            if last and port != last.port:
                for worker in self.workers():  # they would go on calling the old port
                    worker.resident.stop(grace_seconds=1)
            argv = [*relay_argv, *map(str, sockets), *argv]
            resident = BackgroundProcess.spawn(
                argv, log=self._log("server"), env=inherited(), cwd=self._home.temporal, pass_fds=sockets
            )
        server = Process(resident=resident, ready=False, port=port, ui_port=ui_port, relayed=True)
        _write(self._server, server)
        return server

    async def _prepare(self, address: str) -> None:
        from argus.temporal.cluster import set_retention
        from argus.temporal.connection import connect

        await set_retention(await connect(self._home, address), _RETENTION, retry=True)

    def _ensure_worker(self, log_level: str) -> None:
        """The workers are listed once, because one may die between two listings."""
        workers = self.workers()
        if any(worker.ready for worker in workers):
            return
        if workers:
            resident = workers[0].resident
        else:
            resident = self._spawn_python("worker", "argus.worker", log_level)
            _write(self._workers / f"{resident.pid}.json", self._worker(resident).but(ready=False))

        def is_ready() -> bool:
            self._ensure_server(lambda text: None)  # the worker waits for it, and the lock keeps out all other help
            return any(worker.ready for worker in self.workers())

        self._await("worker", resident, is_ready)

    def _spawn_python(self, name: str, module: str, log_level: str) -> BackgroundProcess:
        env = inherited() | {key: value for key, value in os.environ.items() if key.startswith(_OF_A_CLUSTER)}
        env |= {CLUSTER_VARIABLE: self._home.cluster.model_dump_json()} if self._home.cluster else {}
        env |= {"ARGUS_HOME": str(self._home.path), "ARGUS_LOG_LEVEL": log_level}
        return BackgroundProcess.spawn(
            [sys.executable, "-P", "-m", module, "--background"], log=self._log(name), env=env, cwd=self._home.path
        )

    def _log(self, name: str) -> Path:
        log = self._home.logs / f"{name}.log"
        with suppress(FileNotFoundError):
            if log.stat().st_size > _LARGEST_LOG_BYTES:
                log.replace(log.with_suffix(".old.log"))
        return log

    def _await(self, name: str, resident: BackgroundProcess, ready: Callable[[], bool]) -> None:
        """A worker that has many runs to upgrade logs each, so its time counts from its last line."""
        began, log = time.time(), self._home.logs / f"{name}.log"
        while not ready():
            moved = max(began, log.stat().st_mtime) if name == "worker" else began
            if not resident.alive or time.time() > moved + _START_SECONDS:
                resident.stop(grace_seconds=1)
                last = printable(log.read_bytes()[-600:]).strip().rpartition("\n")[2]
                raise ArgusError(f"The {name} did not start: {last or 'it said nothing'}. Its log is {log}.")
            time.sleep(0.02)


def inherited() -> dict[str, str]:
    """What a background process takes from this one's environment."""
    return {
        key: value for key, value in os.environ.items() if key.startswith(_INHERITED) or key.lower().endswith("_proxy")
    }


def _read(file: Path) -> Process | None:
    try:
        return Process.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _alive(file: Path) -> Process | None:
    process = _read(file)
    return process if process and process.resident.alive else None


def _write(file: Path, process: Process) -> None:
    write_whole(file, process.model_dump_json().encode())


def _listen(port: int) -> socket.socket:
    """A killed server looks dead a moment before its last thread lets go of its ports."""
    deadline = time.monotonic() + _PORT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
        time.sleep(0.02)
    return socket.create_server(("127.0.0.1", 0))


def _ui_responds(port: int) -> bool:
    """The relay takes connections before the server does, so only a page shows that this has started."""
    with suppress(OSError), socket.create_connection((relay.LOOPBACK, port), timeout=5) as connection:
        connection.sendall(b"HEAD / HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return bool(connection.recv(1))
    return False
