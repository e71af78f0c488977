"""Many connections over one stream. A container's standard streams are the only way out of it that works on every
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
_OPEN, _DATA, _ACK, _END, _CLOSE = range(5)
_CHUNK_BYTES = 64 * 1024
_WINDOW_CHUNKS = 16
_MOST_CHANNELS = 1_024


class _Channel:
    def __init__(self, end: socket.socket) -> None:
        self.end = end
        self.window = threading.Semaphore(_WINDOW_CHUNKS)
        self.inbox: queue.Queue[bytes] = queue.Queue(_WINDOW_CHUNKS + 2)


class Multiplexer:
    def __init__(self, write: Callable[[bytes], object], *, odd: bool) -> None:
        """One side numbers its channels odd and the other even, so that they never clash."""
        self._write, self._writing = write, threading.Lock()
        self._numbers, self._channels = count(odd, 2), dict[int, _Channel]()

    def connect(self, end: socket.socket, to: bytes = b"") -> None:
        """Carry a connection to the other side, which is told what it is for."""
        number = next(self._numbers)
        self._channels[number] = channel = _Channel(end)
        self._send(_OPEN, number, to)
        threading.Thread(target=self._carry, args=(number, channel), daemon=True).start()

    def serve(self, read: Callable[[int], bytes], answer: Callable[[socket.socket, bytes], object]) -> None:
        """Until the stream ends, or the other side exceeds its window, so that memory stays bounded."""
        with suppress(OSError, queue.Full):
            while len(header := read(_FRAME.size)) == _FRAME.size:
                kind, number, size = _FRAME.unpack(header)
                if size > _CHUNK_BYTES or len(body := read(size)) < size:
                    return
                if kind == _OPEN:
                    self._accept(number, body, answer)
                elif channel := self._channels.get(number):
                    self._deliver(kind, channel, body)

    def _accept(self, number: int, to: bytes, answer: Callable[[socket.socket, bytes], object]) -> None:
        if len(self._channels) >= _MOST_CHANNELS or number in self._channels:
            self._send(_CLOSE, number)
            return
        ours, theirs = socket.socketpair()
        self._channels[number] = channel = _Channel(ours)
        threading.Thread(target=self._carry, args=(number, channel), daemon=True).start()
        threading.Thread(target=answer, args=(theirs, to), daemon=True).start()

    def _deliver(self, kind: int, channel: _Channel, body: bytes) -> None:
        if kind == _ACK:
            channel.window.release()
        elif kind == _CLOSE:
            channel.window.release(_WINDOW_CHUNKS)
            channel.inbox.put_nowait(b"")
            with suppress(OSError):
                channel.end.shutdown(socket.SHUT_RD)
        else:
            channel.inbox.put_nowait(body)

    def _carry(self, number: int, channel: _Channel) -> None:
        inward = threading.Thread(target=self._inward, args=(number, channel), daemon=True)
        inward.start()
        with suppress(OSError):
            while channel.window.acquire() and (chunk := channel.end.recv(_CHUNK_BYTES)):
                self._send(_DATA, number, chunk)
        self._send(_END, number)
        inward.join()
        del self._channels[number]
        channel.end.close()

    def _inward(self, number: int, channel: _Channel) -> None:
        try:
            while chunk := channel.inbox.get():
                channel.end.sendall(chunk)
                self._send(_ACK, number)
            channel.end.shutdown(socket.SHUT_WR)
        except OSError:
            self._send(_CLOSE, number)
            while channel.inbox.get():
                pass

    def _send(self, kind: int, number: int, body: bytes = b"") -> None:
        with self._writing, suppress(OSError):
            self._write(_FRAME.pack(kind, number, len(body)) + body)
