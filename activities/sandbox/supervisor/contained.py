"""The supervisor as a container's first process. Its calls come down standard input, and it ends when that does."""

import json
import os
import socket
import sys
import threading
from contextlib import suppress

from .multiplexer import Multiplexer
from .server import Operations, ReplyCache, init_process, serve, shut_down


def main() -> None:
    init_process()
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def write(frame: bytes) -> None:
        sink.write(frame)
        sink.flush()

    multiplexer = Multiplexer(write, odd=True)
    for host, port in json.loads(sys.argv[1]):
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
        threading.Thread(target=_accept_on, args=(listener, multiplexer), daemon=True).start()
    operations, replies = Operations(inherited=dict(os.environ)), ReplyCache()
    multiplexer.serve(source.read, lambda connection, to: serve(connection, operations, replies))
    shut_down()


def _accept_on(listener: socket.socket, multiplexer: Multiplexer) -> None:
    while True:
        with suppress(OSError):
            multiplexer.connect(listener.accept()[0], json.dumps(listener.getsockname()[:2]).encode())
