"""The local end of a container: it holds the workspace's socket, and is the container's proxy.

It outlives the worker. If it ends, the container's input closes and that ends too; if the container ends, so
does this. Usage: python -m ...bridge HOST CONTAINER SETTINGS
"""

import io
import json
import os
import socket
import struct
import sys
import threading
from contextlib import suppress
from typing import Any

from argus.activities.sandbox.network import ProxySettings
from argus.activities.sandbox.network.proxy import Proxy
from argus.activities.sandbox.supervisor.multiplexer import Multiplexer
from argus.system.sandboxes import docker_api

_FRAME = struct.Struct("!BxxxI")
_STDERR = 2
_MOST_LOGGED_BYTES = 100_000


class _Output(io.RawIOBase):
    """The container's standard output. Its errors come in the same stream, and go to the log."""

    def __init__(self, line: socket.socket) -> None:
        self._frames, self._left, self._logged = line.makefile("rb"), 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._left:
            if len(header := self._frames.read(_FRAME.size)) < _FRAME.size:
                return 0
            stream, self._left = _FRAME.unpack(header)
            if stream == _STDERR:
                said, self._left = self._frames.read(self._left), 0
                self._logged += os.write(2, said[: max(_MOST_LOGGED_BYTES - self._logged, 0)])
        chunk = self._frames.read(min(self._left, len(buffer)))
        buffer[: len(chunk)] = chunk
        self._left -= len(chunk)
        return len(chunk)


def main(host: str, container: str, settings: ProxySettings) -> None:
    api, proxy = docker_api(host), Proxy(settings)
    attached = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
    line: socket.socket = getattr(attached, "_sock", attached)
    line.settimeout(None)
    api.start(container)
    multiplexer = Multiplexer(line.sendall, odd=False)
    threading.Thread(target=_listen, args=(socket.socket(fileno=settings.control), multiplexer), daemon=True).start()
    multiplexer.serve(
        io.BufferedReader(_Output(line)).read, lambda client, address: proxy.admit(client, tuple(json.loads(address)))
    )


def _listen(listener: socket.socket, multiplexer: Multiplexer) -> None:
    listener.settimeout(1)
    while os.fstat(1).st_nlink:  # the log is in the workspace's folder, and nobody can call once that is deleted
        with suppress(OSError):
            multiplexer.connect(listener.accept()[0])
    os._exit(0)


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], ProxySettings.model_validate_json(sys.argv[3]))
    except OSError as error:
        sys.exit(str(getattr(error, "explanation", None) or error))
