"""The little of HTTP that the proxy speaks. Bodies and replies pass through it unread."""

from http import HTTPStatus
from typing import IO, NamedTuple
from urllib.parse import urlsplit

from argus.core.workspace import Endpoint

TUNNEL_OPEN = b"HTTP/1.1 200 Connection established\r\n\r\n"

_LONGEST_HEAD_BYTES = 64 * 1024
_REPLACED_HEADERS = {"host", "connection", "keep-alive", "proxy-connection", "proxy-authorization"}


class Request(NamedTuple):
    target: Endpoint
    to_server: bytes = b""
    """What the server is sent once it is reached."""
    to_client: bytes = b""


def read_request(stream: IO[bytes]) -> Request:
    """Raises `ValueError` for anything but a CONNECT or a request for an `http://` URL."""
    first, *headers = read_head(stream) or [""]
    method, wanted, version = first.split(" ")
    if method == "CONNECT":
        return Request(_target(wanted, usual_port=443), to_client=TUNNEL_OPEN)
    url = urlsplit(wanted)
    if url.scheme != "http":
        raise ValueError("not an http URL")
    authority = url.netloc.rpartition("@")[2]
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [header for header in headers if header.partition(":")[0].strip().lower() not in _REPLACED_HEADERS]
    # One request to a connection, since the client's next may be meant for another host.
    lines = [f"{method} {path} {version}", f"Host: {authority}", *kept, "Connection: close", "", ""]
    return Request(_target(authority, usual_port=80), to_server="\r\n".join(lines).encode("latin-1"))


def refusal(status: HTTPStatus, sentence: str) -> bytes:
    """The sentence is in the status line too, which is all that most clients show of a failed CONNECT."""
    head = f"HTTP/1.1 {status.value} {sentence}\r\nContent-Type: text/plain\r\nConnection: close\r\n"
    return f"{head}Content-Length: {len(sentence) + 1}\r\n\r\n{sentence}\n".encode("ascii", errors="replace")


def read_head(stream: IO[bytes]) -> list[str]:
    lines: list[str] = []
    room = _LONGEST_HEAD_BYTES
    while (line := stream.readline(room)).endswith(b"\n"):
        if not line.strip():
            return lines
        lines.append(line.rstrip(b"\r\n").decode("latin-1"))
        room -= len(line)
    raise ValueError("the head is too long or was cut short")


def _target(authority: str, *, usual_port: int) -> Endpoint:
    host, port = Endpoint.parse(authority)
    if host.startswith("*"):
        raise ValueError("a pattern is not a host")
    return Endpoint(host, port or usual_port)
