"""Whose connection this is."""

import os
import re
import socket
import sys
import threading
from pathlib import Path
from typing import BinaryIO


class Peers:
    """Who owns the other end of a loopback connection, by the kernel's tables as they are outside the namespace."""

    def __init__(self) -> None:
        self._owner, self._lock = os.getuid(), threading.Lock()
        files = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
        self._tables: list[BinaryIO] = [file.open("rb", buffering=0) for file in files if file.exists()]

    def is_owner(self, connection: socket.socket) -> bool:
        if sys.platform != "linux":
            return True
        theirs, ours = (_as_listed(*end) for end in (connection.getpeername(), connection.getsockname()))
        # A socket that has been closed is listed with no inode, and as root's.
        row = re.compile(rb"%b \w*%b \w+ \S+ \S+ \w+ +(\d+) +\d+ [1-9]" % (theirs, ours))
        with self._lock:
            for table in self._tables * 3:  # a table that changes while it is read can leave a row out
                table.seek(0)
                if found := row.search(table.read()):
                    return int(found[1]) == self._owner
        return False


def _as_listed(host: str, port: int) -> bytes:
    return b"%08X:%04X" % (int.from_bytes(socket.inet_aton(host), sys.byteorder), port)
