"""Many connections over one stream. A container's standard streams are the only line out of it that works on every
engine: a socket in a shared folder does not cross the virtual machine that Docker runs in on a Mac.
"""

import queue
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count

_FRAME = struct.Struct("!BQI")
_OPEN, _DATA, _ROOM, _END, _CLOSE = range(5)
_CHUNK_BYTES = 64 * 1024
_WINDOW_CHUNKS = 16
_MOST_LINES = 1_024


class _Channel:
    def __init__(self, end: socket.socket) -> None:
        self.end = end
        self.room = threading.Semaphore(_WINDOW_CHUNKS)
        self.inbox: queue.Queue[bytes] = queue.Queue(_WINDOW_CHUNKS + 2)


class Multiplexer:
    def __init__(self, write: Callable[[bytes], object], *, odd: bool) -> None:
        """The two sides number their calls apart."""
        self._write, self._writing = write, threading.Lock()
        self._numbers, self._lines = count(odd, 2), dict[int, _Channel]()

    def connect(self, end: socket.socket, to: bytes = b"") -> None:
        """Carry a connection to the other side, which is told what it is for."""
        number = next(self._numbers)
        self._lines[number] = line = _Channel(end)
        self._send(_OPEN, number, to)
        threading.Thread(target=self._carry, args=(number, line), daemon=True).start()

    def serve(self, read: Callable[[int], bytes], answer: Callable[[socket.socket, bytes], object]) -> None:
        """Until the stream ends, or the other side breaks the rules: it cannot make this one hold without bound."""
        with suppress(OSError, queue.Full):
            while len(header := read(_FRAME.size)) == _FRAME.size:
                kind, number, size = _FRAME.unpack(header)
                if size > _CHUNK_BYTES or len(body := read(size)) < size:
                    return
                if kind == _OPEN:
                    self._accept(number, body, answer)
                elif line := self._lines.get(number):
                    self._deliver(kind, line, body)

    def _accept(self, number: int, to: bytes, answer: Callable[[socket.socket, bytes], object]) -> None:
        if len(self._lines) >= _MOST_LINES or number in self._lines:
            self._send(_CLOSE, number)
            return
        ours, theirs = socket.socketpair()
        self._lines[number] = line = _Channel(ours)
        threading.Thread(target=self._carry, args=(number, line), daemon=True).start()
        threading.Thread(target=answer, args=(theirs, to), daemon=True).start()

    def _deliver(self, kind: int, line: _Channel, body: bytes) -> None:
        if kind == _ROOM:
            line.room.release()
        elif kind == _CLOSE:
            line.room.release(_WINDOW_CHUNKS)
            line.inbox.put_nowait(b"")
            with suppress(OSError):
                line.end.shutdown(socket.SHUT_RD)
        else:
            line.inbox.put_nowait(body)

    def _carry(self, number: int, line: _Channel) -> None:
        inward = threading.Thread(target=self._inward, args=(number, line), daemon=True)
        inward.start()
        with suppress(OSError):
            while line.room.acquire() and (chunk := line.end.recv(_CHUNK_BYTES)):
                self._send(_DATA, number, chunk)
        self._send(_END, number)
        inward.join()
        del self._lines[number]
        line.end.close()

    def _inward(self, number: int, line: _Channel) -> None:
        try:
            while chunk := line.inbox.get():
                line.end.sendall(chunk)
                self._send(_ROOM, number)
            line.end.shutdown(socket.SHUT_WR)
        except OSError:
            self._send(_CLOSE, number)
            while line.inbox.get():
                pass

    def _send(self, kind: int, number: int, body: bytes = b"") -> None:
        with self._writing, suppress(OSError):
            self._write(_FRAME.pack(kind, number, len(body)) + body)
