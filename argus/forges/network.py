"""Plain HTTP, and which addresses may go through a proxy."""

import ipaddress
import ssl
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from argus.forges.replies import Reply

TIMEOUT_SECONDS = 30


class Unreachable(Exception):
    """No reply came. The request may have been carried out all the same."""


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


@cache
def certificates() -> ssl.SSLContext:
    """Loading them takes longer than most requests."""
    return httpx2.create_ssl_context()


def send(method: str, url: str, headers: dict[str, str], body: Any = None, last_bytes: int = 0) -> Reply:
    """One request, whose redirect is not followed. With `last_bytes`, only the end of the reply is held in memory."""
    content = bytearray()
    try:
        with (
            httpx2.Client(timeout=TIMEOUT_SECONDS, verify=certificates(), trust_env=not is_loopback(url)) as client,
            client.stream(method, url, headers=headers, json=body) as response,
        ):
            for chunk in response.iter_bytes():
                content += chunk
                if last_bytes:
                    del content[:-last_bytes]
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreachable(str(error) or type(error).__name__) from None
    return Reply(response.status_code, response.headers, bytes(content))
