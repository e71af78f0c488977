"""Reaching a package registry through the user's own proxy."""

import socket
from base64 import b64encode
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import h11

from argus.activities.sandbox.network.messages import Request, read_head
from argus.core.text import headline, printable
from argus.core.workspace import Endpoint


def proxy_for(request: Request, env: Mapping[str, str]) -> SplitResult | None:
    def variable(name: str) -> str:
        return env.get(name) or env.get(name.upper(), "")

    url = variable("http_proxy" if request.to_server else "https_proxy")
    if not url or proxy_bypass_environment(str(request.target), {"no": variable("no_proxy")}):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def connect(proxy: SplitResult, request: Request, timeout_seconds: float) -> tuple[socket.socket, bytes]:
    """A connection that leads to the request's target, and what to send on it first. Raises `OSError`."""
    try:
        address = Endpoint(proxy.hostname or "", proxy.port or 80)
    except ValueError:
        raise OSError("the address of your proxy has no valid port") from None
    if proxy.scheme != "http":
        raise OSError(f"your proxy is {proxy.scheme}://, and only an http:// one can be used")
    login = b64encode(f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}".encode())
    headers = [(b"Proxy-Authorization", b"Basic " + login)] if proxy.username else []
    server, target = socket.create_connection(address, timeout_seconds), str(request.target).encode()
    if request.to_server:
        first, _, rest = request.to_server.partition(b"\r\n")
        return server, b"\r\n".join([first.replace(b" ", b" http://" + target, 1), *map(b": ".join, headers), rest])
    client = h11.Connection(h11.CLIENT)
    try:
        server.sendall(client.send(h11.Request(method="CONNECT", target=target, headers=[(b"Host", target), *headers])))
        with server.makefile("rb", buffering=0) as stream:  # unbuffered, so that it takes nothing of the tunnel's
            reply = read_head(client, stream)  # type: ignore[arg-type]
        if not isinstance(reply, h11.Response):
            raise OSError(f"your proxy at {address} gave no answer")
        if reply.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            raise OSError(f"your proxy at {address} answered {reply.status_code} {headline(printable(reply.reason))}")
    except (OSError, ValueError) as error:
        server.close()
        raise OSError(str(error)) from None
    return server, b""
