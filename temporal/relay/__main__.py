"""`python -m argus.temporal.relay PROTECTION GRPC_FD UI_FD SERVER...`, in the folder that holds the database.

Outside a namespace the UI's own port is on this machine's loopback, and answers any `Host`. So it is one that browsers
refuse to open, and on Linux at one of the millions of loopback addresses as well.
"""

import ctypes
import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from argus.temporal.relay import LOOPBACK, accept_filter, connections, namespace
from argus.temporal.relay.peers import Peers

_PR_SET_PDEATHSIG = 1
_PORTS_CLOSED_TO_BROWSERS = (3659, 4045, 6566, 6665, 6666, 6667, 6668, 6669, 6697)
"""Some of the "bad ports" of the Fetch standard, which need no privilege and which little else uses."""
_PORTS_NEVER_HANDED_OUT = range(20_000, 32_000)
"""A port that the system chose could go to some connection in the seconds before the server listens on it."""


def _free_port(host: str, among: Sequence[int]) -> int | None:
    """In a random order, so that two homes that start together seldom choose the same."""
    for port in random.sample(among, len(among)):
        with suppress(OSError), socket.create_server((host, port)):
            return port
    return None


def port_closed_to_browsers(host: str) -> int:
    if port := _free_port(host, _PORTS_CLOSED_TO_BROWSERS):
        return port
    ports = ", ".join(map(str, _PORTS_CLOSED_TO_BROWSERS))
    sys.exit(
        f"The ports that keep web pages from Temporal's UI ({ports}) are all in use. Run `argus down` in another home"
    )


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _lock_the_database() -> int:
    """The server inherits the lock, whose file names it. On macOS one can outlive a relay that was killed."""
    lock = os.open("lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with suppress(ValueError, ProcessLookupError):
            os.kill(int(os.pread(lock, 20, 0)), signal.SIGTERM)
        fcntl.flock(lock, fcntl.LOCK_EX)
    os.ftruncate(lock, 0)
    return lock


def main(protection: str, grpc: socket.socket, ui: socket.socket, server: Sequence[str]) -> int:
    lock, peers, ui_host = _lock_the_database(), Peers(), LOOPBACK
    if protection == "namespace":
        namespace.enter()
    elif sys.platform == "linux":
        ui_host = ".".join(map(str, [127, *random.SystemRandom().choices(range(1, 255), k=3)]))
    port, ui_port = (
        _free_port(LOOPBACK, _PORTS_NEVER_HANDED_OUT) or sys.exit("No port is free"),
        port_closed_to_browsers(ui_host),
    )
    for listener, target in ((grpc, (LOOPBACK, port)), (ui, (ui_host, ui_port))):
        threading.Thread(target=connections.serve, args=(listener, target, peers, listener is ui), daemon=True).start()
    if protection == "accept_filter":
        accept_filter.install(peers)
    where = ["--ip", LOOPBACK, "--port", str(port), "--ui-ip", ui_host, "--ui-port", str(ui_port)]
    env = {"HOME": str(Path.cwd()), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    child = subprocess.Popen([*server, *where], env=env, pass_fds=[lock], preexec_fn=_end_with_parent)
    os.write(lock, b"%d" % child.pid)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(
        main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])), socket.socket(fileno=int(sys.argv[3])), sys.argv[4:])
    )
