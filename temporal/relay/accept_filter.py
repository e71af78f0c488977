"""Accepting connections on behalf of a child process, so that it gets the owner's alone.

A seccomp filter holds each `accept4` of the child and tells this process, which accepts from the child's socket,
checks the peer, and hands the connection over as the call's result. See seccomp_unotify(2). It needs Linux 5.19, and
no privilege.
"""

import ctypes
import errno
import fcntl
import os
import platform
import re
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path

from argus.temporal.relay import LOOPBACK
from argus.temporal.relay.peers import Peers

_SECCOMP_AND_ACCEPT4 = {"x86_64": (317, 288), "aarch64": (277, 242)}
_PIDFD_GETFD = 438
_PR_SET_NO_NEW_PRIVS = 38
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE_RECV = 1, 1 << 3, 1 << 5
_LOAD_NUMBER, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_USER_NOTIF, _ALLOW = 0x7FC0_0000, 0x7FFF_0000
_NOTIF_RECV, _NOTIF_SEND, _NOTIF_ADDFD = 0xC050_2100, 0xC018_2101, 0x4018_2103
_AS_RESULT = 1 << 1
_NOTIFICATION = struct.Struct("QI20x4Q16x")
"""`struct seccomp_notif`: its id, the calling thread, and the call's four arguments."""


def install(peers: Peers) -> None:
    """It binds the calling thread, and every thread and process which that starts from now on."""
    notifications: Future[int] = Future()
    threading.Thread(target=lambda: _serve(notifications.result(), peers), daemon=True).start()
    seccomp, accept4 = _SECCOMP_AND_ACCEPT4[platform.machine()]
    steps = [
        (_LOAD_NUMBER, 0, 0, 0),
        (_JUMP_IF_EQUAL, 0, 1, accept4),
        (_RETURN, 0, 0, _USER_NOTIF),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    ctypes.CDLL(None).prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Without the second flag, a signal could restart a call whose connection has already been accepted.
    notifications.set_result(_syscall(seccomp, _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE_RECV, program))


def _syscall(number: int, *arguments: int | bytes) -> int:
    if (result := int(ctypes.CDLL(None, use_errno=True).syscall(number, *arguments))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _serve(notifications: int, peers: Peers) -> None:
    while True:
        with suppress(OSError):  # the caller was interrupted or killed
            call, thread, *arguments = _NOTIFICATION.unpack(fcntl.ioctl(notifications, _NOTIF_RECV, bytes(80)))
            try:
                with _accept_for(thread, arguments, peers) as connection:
                    handed = struct.pack("QIIII", call, _AS_RESULT, connection.fileno(), 0, os.O_CLOEXEC)
                    fcntl.ioctl(notifications, _NOTIF_ADDFD, handed)
            except OSError as error:
                fcntl.ioctl(notifications, _NOTIF_SEND, struct.pack("QqiI", call, 0, -(error.errno or errno.EIO), 0))


def _accept_for(thread: int, arguments: list[int], peers: Peers) -> socket.socket:
    """The server's sockets never block, so this raises EAGAIN when no connection of the owner's is left."""
    descriptor, address_at, length_at, flags = arguments
    with ExitStack() as opened:
        opened.callback(os.close, process := os.pidfd_open(_process_of(thread)))
        listener = opened.enter_context(socket.socket(fileno=_syscall(_PIDFD_GETFD, process, descriptor, 0)))
        memory = opened.enter_context(Path(f"/proc/{thread}/mem").open("r+b", buffering=0))
        connection, peer = listener.accept()
        while not peers.is_owner(connection):
            connection.close()
            connection, peer = listener.accept()
        connection.setblocking(not flags & socket.SOCK_NONBLOCK)
        address = struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", peer[1], socket.inet_aton(peer[0]))
        os.pwrite(memory.fileno(), address, address_at)
        os.pwrite(memory.fileno(), struct.pack("I", len(address)), length_at)
        return connection


def _process_of(thread: int) -> int:
    return int(re.findall(r"Tgid:\s+(\d+)", Path(f"/proc/{thread}/status").read_text())[0])


def _try_it() -> None:
    """A kernel, a container or a ptrace policy may each refuse one of the steps."""
    with socket.create_server((LOOPBACK, 0)) as listener, socket.create_connection(listener.getsockname()):
        install(Peers())
        accepts = f"import socket; socket.socket(fileno={listener.fileno()}).accept()"
        subprocess.run([sys.executable, "-I", "-c", accepts], pass_fds=[listener.fileno()], check=True, timeout=30)


if __name__ == "__main__":
    _try_it()
