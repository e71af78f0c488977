"""The proxy's process. It runs outside the sandbox, and trusts nothing that it receives."""

import json
import os
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from io import BufferedReader
from pathlib import Path
from threading import BoundedSemaphore, Thread
from time import monotonic

import psutil

from argus.activities.sandbox.network import USER_PROXIES, ProxySettings, forwarded_ports, rules, upstream
from argus.activities.sandbox.network.messages import Request, read_request, refusal
from argus.core.workspace import Endpoint

_MOST_CONNECTIONS = 256
_HEAD_SECONDS = 60
_CONNECT_SECONDS = 10
_LINGER_SECONDS = 2
_CHUNK_BYTES = 64 * 1024
_EVERY_PORT = range(65_536)


class Proxy:
    def __init__(self, settings: ProxySettings) -> None:
        self._allowed = [Endpoint.parse(entry) for entry in settings.network]
        self._forwarded = forwarded_ports(settings.network)
        self._registries = {Endpoint.parse(entry) for entry in settings.registries} - {*self._forwarded.values()}
        self._proxies = json.loads(os.environ.get(USER_PROXIES, "{}"))
        self._homes = settings.homes
        self._slots = BoundedSemaphore(_MOST_CONNECTIONS)

    def accept_on(self, listener: socket.socket) -> None:
        target = self._forwarded.get(listener.getsockname()[:2])
        while True:
            with suppress(ConnectionError):
                client, _ = listener.accept()
                self._slots.acquire()
                Thread(target=self._serve, args=(client, target), daemon=True).start()

    def admit(self, client: socket.socket, address: tuple[str, int]) -> None:
        """Serve a connection that was accepted elsewhere."""
        self._slots.acquire()
        self._serve(client, self._forwarded.get(address))

    def _serve(self, client: socket.socket, target: Endpoint | None) -> None:
        try:
            with suppress(OSError), client, client.makefile("rb") as stream:
                client.settimeout(_HEAD_SECONDS)
                self._answer(client, stream, target)
        finally:
            self._slots.release()

    def _answer(self, client: socket.socket, stream: BufferedReader, target: Endpoint | None) -> None:
        try:
            request = Request(target) if target else read_request(stream)
        except ValueError:
            return _refuse(client, HTTPStatus.BAD_REQUEST, "The sandbox's proxy takes CONNECT and http:// URLs only.")
        try:
            server, first = self._open(request)
        except rules.Forbidden as forbidden:
            return _refuse(client, HTTPStatus.FORBIDDEN, str(forbidden))
        except OSError as error:
            return _refuse(client, HTTPStatus.BAD_GATEWAY, f"{request.target} cannot be reached: {error}.")
        with server:
            server.sendall(first)
            client.sendall(request.to_client)
            return _splice(client, stream, server)

    def _open(self, request: Request) -> tuple[socket.socket, bytes]:
        """A connection, and what to send on it first."""
        if request.target in self._registries and (proxy := upstream.proxy_for(request, self._proxies)):
            return upstream.connect(proxy, request, _CONNECT_SECONDS)
        return self._connect(request.target), request.to_server

    def _connect(self, target: Endpoint) -> socket.socket:
        """The name is looked up once, so the addresses that are judged are the ones that are used."""
        rules.require_listed(target, self._allowed)
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(*target, type=socket.SOCK_STREAM)]
        own = _own_addresses()
        is_near = any(rules.near(address, own) for address in addresses)
        rules.require_safe(target, self._allowed, is_near=is_near, reserved_ports=reserved_ports(self._homes))
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, target.port), _CONNECT_SECONDS)
        return socket.create_connection((addresses[-1], target.port), _CONNECT_SECONDS)


def _own_addresses() -> list[str]:
    everything = (each for interface in psutil.net_if_addrs().values() for each in interface)
    return [each.address for each in everything if each.family in (socket.AF_INET, socket.AF_INET6)]


def reserved_ports(homes: Iterable[Path]) -> set[int] | range:
    """Temporal's and the dashboard's, as they are now. A record that cannot be read might name any."""
    ports: set[int] = set()
    for file in (file for home in homes for file in home.glob("run/*.json")):
        try:
            record = json.loads(file.read_bytes())
            ports.update(int(record.get(key) or 0) for key in ("port", "ui_port"))
        except FileNotFoundError:
            continue
        except (OSError, ValueError, TypeError, AttributeError):
            return _EVERY_PORT
    return ports


def _refuse(client: socket.socket, status: HTTPStatus, message: str) -> None:
    client.sendall(refusal(status, message))
    client.shutdown(socket.SHUT_WR)
    # Closing on a body that is still coming would reset the connection before the reply is read.
    client.settimeout(_LINGER_SECONDS)
    deadline = monotonic() + _LINGER_SECONDS
    while client.recv(_CHUNK_BYTES) and monotonic() < deadline:
        pass


def _splice(client: socket.socket, from_client: BufferedReader, server: socket.socket) -> None:
    for end in (client, server):
        end.settimeout(None)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if end.family != socket.AF_UNIX:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    upward = Thread(target=_pump, args=(from_client, server), daemon=True)
    upward.start()
    with server.makefile("rb") as from_server:
        _pump(from_server, client)
    upward.join()


def _pump(source: BufferedReader, sink: socket.socket) -> None:
    """A clean end is passed on, since a reply may still be due. A broken one ends the other direction too."""
    how = socket.SHUT_RDWR
    with suppress(OSError):
        while chunk := source.read1(_CHUNK_BYTES):
            sink.sendall(chunk)
        how = socket.SHUT_WR
    with suppress(OSError):
        sink.shutdown(how)


def main() -> None:
    settings = ProxySettings.model_validate_json(sys.argv[1])
    proxy = Proxy(settings)
    with socket.socket(fileno=settings.control) as control:
        while listeners := socket.recv_fds(control, 1, 1)[1]:
            Thread(target=proxy.accept_on, args=(socket.socket(fileno=listeners[0]),), daemon=True).start()


if __name__ == "__main__":
    main()
