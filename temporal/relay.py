"""The only way to the embedded server. That has no authentication, so this lets in the owner's connections alone.

This program starts the server in a network namespace of its own, and joins it there. It was given its listening sockets
from outside, and passes a connection on only if the peer is this user and, for the UI, names a loopback host. It and
the server end together, so that its process id stands for both.

Where no namespace can be made, the server is on this machine's loopback, and its UI answers any `Host`. So the UI is
put on a port that browsers refuse to open, and on Linux at one of the millions of loopback addresses as well.

It runs under `python -I`, which hides a user's site-packages, so it imports only the standard library.
"""

import ctypes
import fcntl
import os
import random
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from http.client import HTTPException, parse_headers
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

LOOPBACK = "127.0.0.1"
_CLONE_NEWUSER, _CLONE_NEWNET = 0x1000_0000, 0x4000_0000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_PR_SET_PDEATHSIG = 1
_LONGEST_HEAD = 65_536
_HEAD_SECONDS = 30
_PORTS_CLOSED_TO_BROWSERS = (3659, 4045, 6566, 6665, 6666, 6667, 6668, 6669, 6697)
"""Some of the "bad ports" of the Fetch standard, which need no privilege and which little else uses."""
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_FORBIDDEN = b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class Peers:
    """Who owns the other end of a loopback connection, by the kernel's tables as they are outside the namespace."""

    def __init__(self) -> None:
        self._owner, self._lock = os.getuid(), threading.Lock()
        files = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
        self._tables: list[BinaryIO] = [file.open("rb", buffering=0) for file in files if file.exists()]

    def is_owner(self, connection: socket.socket) -> bool:
        if sys.platform != "linux":
            return True
        theirs, ours = (_as_listed(*end) for end in (connection.getpeername(), connection.getsockname()))
        # A socket that has been closed is listed with no inode, and as root's.
        row = re.compile(rb"%b \w*%b \w+ \S+ \S+ \w+ +(\d+) +\d+ [1-9]" % (theirs, ours))
        with self._lock:
            for table in self._tables * 3:  # a table that changes while it is read can leave a row out
                table.seek(0)
                if found := row.search(table.read()):
                    return int(found[1]) == self._owner
        return False


def _as_listed(host: str, port: int) -> bytes:
    return b"%08X:%04X" % (int.from_bytes(socket.inet_aton(host), sys.byteorder), port)


def names_loopback(head: bytes) -> bool:
    """A page that has rebound its own name to this machine still sends that name."""
    hosts = parse_headers(BytesIO(head.partition(b"\r\n")[2])).get_all("Host", [])
    return len(hosts) == 1 and bool(_OWN_HOST.fullmatch(hosts[0].strip()))


def _enter_namespace() -> None:
    uid, gid = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "unshare")
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def can_isolate() -> bool:
    """Tried in another process, since a system may allow the first step and refuse the last, with no way back."""
    return (
        sys.platform == "linux" and not subprocess.run([sys.executable, "-I", __file__], capture_output=True).returncode
    )


def _pump(source: socket.socket, sink: socket.socket) -> None:
    try:
        while chunk := source.recv(1 << 17):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        for each in (source, sink):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def _head(connection: socket.socket) -> bytes:
    head = b""
    connection.settimeout(_HEAD_SECONDS)
    while b"\r\n\r\n" not in head and len(head) < _LONGEST_HEAD and (more := connection.recv(_LONGEST_HEAD)):
        head += more
    connection.settimeout(None)
    return head


def _relay(outer: socket.socket, target: tuple[str, int], peers: Peers, *, http: bool) -> None:
    """A browser keeps a connection to one host, so only its first request needs checking."""
    with suppress(OSError, HTTPException), outer:
        if not peers.is_owner(outer):
            return
        head = _head(outer) if http else b""
        if http and not names_loopback(head):
            outer.sendall(_FORBIDDEN)
            return
        with socket.create_connection(target) as inner:
            for each in (outer, inner):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            inner.sendall(head)
            back = threading.Thread(target=_pump, args=(inner, outer), daemon=True)
            back.start()
            _pump(outer, inner)
            back.join()


def _serve(listener: socket.socket, target: tuple[str, int], peers: Peers, http: bool) -> None:
    while True:
        with suppress(OSError):
            connection, _ = listener.accept()
            threading.Thread(
                target=_relay, args=(connection, target, peers), kwargs={"http": http}, daemon=True
            ).start()


def _free_port(host: str) -> int:
    with socket.create_server((host, 0)) as listener:
        return int(listener.getsockname()[1])


def port_closed_to_browsers(host: str) -> int:
    """In a random order, so that two homes that start together seldom choose the same."""
    for port in random.sample(_PORTS_CLOSED_TO_BROWSERS, len(_PORTS_CLOSED_TO_BROWSERS)):
        with suppress(OSError), socket.create_server((host, port)):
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


def main(grpc: socket.socket, ui: socket.socket, server: Sequence[str]) -> int:
    """The current folder holds the database."""
    lock, peers, ui_host = _lock_the_database(), Peers(), LOOPBACK
    if can_isolate():
        _enter_namespace()
    elif sys.platform == "linux":
        ui_host = ".".join(map(str, [127, *random.SystemRandom().choices(range(1, 255), k=3)]))
    port, ui_port = _free_port(LOOPBACK), port_closed_to_browsers(ui_host)
    where = ["--ip", LOOPBACK, "--port", str(port), "--ui-ip", ui_host, "--ui-port", str(ui_port)]
    child = subprocess.Popen([*server, *where], pass_fds=[lock], preexec_fn=_end_with_parent)
    os.write(lock, b"%d" % child.pid)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    for listener, target in ((grpc, (LOOPBACK, port)), (ui, (ui_host, ui_port))):
        threading.Thread(target=_serve, args=(listener, target, peers, listener is ui), daemon=True).start()
    return child.wait()


if __name__ == "__main__":
    if not sys.argv[1:]:
        _enter_namespace()
    else:
        sys.exit(main(socket.socket(fileno=int(sys.argv[1])), socket.socket(fileno=int(sys.argv[2])), sys.argv[3:]))
