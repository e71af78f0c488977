"""The heads of the proxy's requests. Bodies and replies pass through it unread."""

from http import HTTPStatus
from typing import IO, NamedTuple
from urllib.parse import urlsplit

import h11

from argus.core.workspace import Endpoint

TUNNEL_OPEN = b"HTTP/1.1 200 Connection established\r\n\r\n"
_LONGEST_HEAD_BYTES = 64 * 1024
_REPLACED_HEADERS = {b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"}


class Request(NamedTuple):
    target: Endpoint
    to_server: bytes = b""
    """What the server is sent once it is reached."""
    to_client: bytes = b""


def read_request(stream: IO[bytes]) -> Request:
    """Raises `ValueError` for anything but a CONNECT or a request for an `http://` URL."""
    request = read_head(h11.Connection(h11.SERVER, _LONGEST_HEAD_BYTES), stream)
    if not isinstance(request, h11.Request):
        raise ValueError("no request came")
    if request.method == b"CONNECT":
        return Request(_target(request.target.decode(), usual_port=443), to_client=TUNNEL_OPEN)
    url = urlsplit(request.target)
    if url.scheme != b"http":
        raise ValueError("not an http URL")
    authority = url.netloc.rpartition(b"@")[2]
    path = (url.path or b"/") + (b"?" + url.query if url.query else b"")
    kept = [header for header in request.headers.raw_items() if header[0].lower() not in _REPLACED_HEADERS]
    # One request to a connection, since the client's next may be meant for another host.
    headers = [(b"Host", authority), *kept, (b"Connection", b"close")]
    # h11 writes only HTTP/1.1, and the reply must be in a version that the client speaks.
    lines = [b"%b %b HTTP/%b" % (request.method, path, request.http_version), *map(b": ".join, headers), b"", b""]
    return Request(_target(authority.decode(), usual_port=80), to_server=b"\r\n".join(lines))


def read_head(connection: h11.Connection, stream: IO[bytes]) -> object:
    """The next event. It is read by lines, so that whatever follows the head stays in the stream."""
    try:
        while (event := connection.next_event()) is h11.NEED_DATA:
            connection.receive_data(stream.readline(_LONGEST_HEAD_BYTES))
    except h11.RemoteProtocolError as error:
        raise ValueError(error) from None
    return event


def refusal(status: HTTPStatus, sentence: str) -> bytes:
    """The sentence is in the status line too, which is all that most clients show of a failed CONNECT."""
    head = f"HTTP/1.1 {status.value} {sentence}\r\nContent-Type: text/plain\r\nConnection: close\r\n"
    return f"{head}Content-Length: {len(sentence) + 1}\r\n\r\n{sentence}\n".encode("ascii", errors="replace")


def _target(authority: str, *, usual_port: int) -> Endpoint:
    host, port = Endpoint.parse(authority)
    if host.startswith("*"):
        raise ValueError("a pattern is not a host")
    return Endpoint(host, port or usual_port)
