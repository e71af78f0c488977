"""Passing the owner's connections on to the server."""

import re
import socket
import threading
from contextlib import suppress
from http.client import HTTPException, parse_headers
from io import BytesIO

from argus.temporal.relay.peers import Peers

_LONGEST_HEAD = 65_536
_HEAD_SECONDS = 30
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_FORBIDDEN = b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


def names_loopback(head: bytes) -> bool:
    """A page that has rebound its own name to this machine still sends that name."""
    hosts = parse_headers(BytesIO(head.partition(b"\r\n")[2])).get_all("Host", [])
    return len(hosts) == 1 and bool(_OWN_HOST.fullmatch(hosts[0].strip()))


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


def serve(listener: socket.socket, target: tuple[str, int], peers: Peers, http: bool) -> None:
    while True:
        with suppress(OSError):
            connection, _ = listener.accept()
            threading.Thread(
                target=_relay, args=(connection, target, peers), kwargs={"http": http}, daemon=True
            ).start()
