"""The supervisor as a container's first process. Its calls come down standard input, and it ends when that does."""

import json
import os
import socket
import sys
import threading
from contextlib import suppress

from .multiplexer import Multiplexer
from .server import Memo, Operations, leave, serve, take_charge


def main() -> None:
    take_charge()
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def write(frame: bytes) -> None:
        sink.write(frame)
        sink.flush()

    board = Multiplexer(write, odd=True)
    for host, port in json.loads(sys.argv[1]):
        door = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
        threading.Thread(target=_keep, args=(door, board), daemon=True).start()
    operations, memo = Operations(inherited=dict(os.environ)), Memo()
    board.serve(source.read, lambda connection, to: serve(connection, operations, memo))
    leave()


def _keep(door: socket.socket, board: Multiplexer) -> None:
    while True:
        with suppress(OSError):
            board.connect(door.accept()[0], json.dumps(door.getsockname()[:2]).encode())
