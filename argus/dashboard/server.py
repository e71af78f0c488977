"""Serving the dashboard on loopback, with its port on record so that no sandbox is let through to it."""

import os
import signal
import socket
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from pydantic import ValidationError

from argus.client.records import Records
from argus.core.errors import InputError
from argus.core.values import Value
from argus.dashboard.app import create
from argus.dashboard.auth import TokenAuth
from argus.dashboard.rendering import compile_templates
from argus.system.files import write_whole
from argus.system.home import Home
from argus.system.processes import BackgroundProcess


class _Record(Value):
    port: int
    resident: BackgroundProcess


def serve(records: Records, *, port: int, browser: bool, announce: Callable[[str], None]) -> None:
    """Until SIGINT, SIGTERM or SIGHUP. `announce` gets the URL once it can be opened."""
    records.journal  # noqa: B018 - a lost one is rebuilt now, since that may start Temporal and a GET must not
    compile_templates()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listening(records.home, port) as listener:
        auth = TokenAuth(listener.getsockname()[1])
        config = uvicorn.Config(
            create(records.home, auth),
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        announce(auth.url)
        if browser:
            Thread(target=webbrowser.open, args=(auth.single_use_url(),), daemon=True).start()
        uvicorn.Server(config).run([listener])


@contextmanager
def _listening(home: Home, port: int) -> Iterator[socket.socket]:
    """The port is on record from before the first connection until after the last."""
    _remove_stale_records(home)
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"Port {port} cannot be used: {error.strerror}. Choose another --port.") from None
        record = _Record(port=listener.getsockname()[1], resident=BackgroundProcess.of(os.getpid()))
        file = home.run / f"dashboard-{record.resident.pid}.json"
        write_whole(file, record.model_dump_json().encode())
        try:
            listener.listen()
            yield listener
        finally:
            listener.close()
            file.unlink(missing_ok=True)


def _remove_stale_records(home: Home) -> None:
    for file in home.run.glob("dashboard-*.json"):
        with suppress(FileNotFoundError, ValidationError):
            if not _Record.model_validate_json(file.read_bytes()).resident.alive:
                file.unlink()
