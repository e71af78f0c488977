"""Starting commands, collecting their output and learning of their end."""

import os
import selectors
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from . import descendants
from .wire import Message

_HEAD_BYTES = 256 * 1024
_TAIL_BYTES = 768 * 1024
_PEEK_BYTES = 64 * 1024
_FULLEST_PIPE_BYTES = 1024 * 1024


class OutputBuffer:
    """The head and the tail of a stream."""

    def __init__(self) -> None:
        self.head = bytearray()
        self.tail = bytearray()
        self.dropped_bytes = 0

    def add(self, chunk: bytes) -> None:
        room = _HEAD_BYTES - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        excess = max(0, len(self.tail) - _TAIL_BYTES)
        del self.tail[:excess]
        self.dropped_bytes += excess

    @property
    def size(self) -> int:
        return len(self.head) + self.dropped_bytes + len(self.tail)

    def __bytes__(self) -> bytes:
        gap = f"\n[... {self.dropped_bytes:,} bytes left out ...]\n" if self.dropped_bytes else ""
        return bytes(self.head + gap.encode() + self.tail)


class RunningCommand:
    """A process group and what it has printed. Its end is its leader's exit: a child may hold the pipe for ever."""

    def __init__(self, pid: int, mark: str, pipe: int) -> None:
        self.pid = pid
        self.mark = mark
        self.exit_code: int | None = None
        self._began = time.monotonic()
        self._ended: float | None = None
        self._output = OutputBuffer()
        self._pipe: int | None = pipe
        self._changed = threading.Condition()
        os.set_blocking(pipe, False)
        threading.Thread(target=self._pump, args=(pipe,), daemon=True).start()

    def _pump(self, pipe: int) -> None:
        with selectors.DefaultSelector() as readable:
            readable.register(pipe, selectors.EVENT_READ)
            while self._drain():
                readable.select()
        with self._changed:
            self._pipe = None
            os.close(pipe)

    def _drain(self) -> bool:
        """Take in what the pipe holds now, and say whether more may come."""
        with self._changed, suppress(BlockingIOError):
            chunk = b"" if self._pipe is None else os.read(self._pipe, _FULLEST_PIPE_BYTES)
            self._output.add(chunk)
            self._changed.notify_all()
            return bool(chunk)
        return True

    def exited(self, status: int) -> None:
        code = os.waitstatus_to_exitcode(status)
        with self._changed:
            self._drain()
            self.exit_code = code if code >= 0 else 128 - code
            self._ended = time.monotonic()
            self._changed.notify_all()

    def wait(self, timeout_seconds: float, until: bytes | None = None) -> bool:
        """Block until it exits or its unreported output holds `until`. False if time ran out first."""
        with self._changed:
            return self._changed.wait_for(
                lambda: self.exit_code is not None or (until is not None and until in bytes(self._output)),
                min(timeout_seconds, threading.TIMEOUT_MAX),
            )

    def processes(self, among: list[descendants.Descendant]) -> set[int]:
        # Once the leader is gone its id may be another's, and the mark alone is left to go by.
        reused = self.exit_code is not None and any(member.pid == self.pid for member in among)
        return descendants.started_by(-1 if reused else self.pid, self.mark, among)

    def end(self) -> None:
        descendants.end(self.processes)
        self.wait(1)

    def peek(self, after: int) -> Message:
        """The end of what it has printed past a place. The report will hold that too."""
        with self._changed:
            new = min(self._output.size - after, _PEEK_BYTES)
            return Message({"size": self._output.size}, bytes(self._output)[-new:] if new > 0 else b"")

    def report(self) -> Message:
        """Its state, and its output since the last report."""
        with self._changed:
            output, self._output = self._output, OutputBuffer()
            seconds = (self._ended or time.monotonic()) - self._began
            fields = {"exit_code": self.exit_code, "dropped_bytes": output.dropped_bytes, "seconds": seconds}
        return Message(fields, bytes(output))


class Launcher:
    """Starts every child, and reaps every child: orphans too, which is the duty of process 1."""

    def __init__(self) -> None:
        self._running: dict[int, RunningCommand] = {}
        self._lock = threading.Lock()
        self._spawned = threading.Event()
        threading.Thread(target=self._reap, daemon=True).start()

    def start(self, argv: Sequence[str], env: Mapping[str, str], stdin: bytes = b"") -> RunningCommand:
        mark = os.urandom(8).hex()
        output, printed_to = os.pipe()
        read_from, feed = os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate((read_from, printed_to, printed_to))]
        try:
            with self._lock:
                pid = os.posix_spawn(
                    argv[0],
                    list(argv),
                    {**env, descendants.MARK: mark},
                    file_actions=streams,
                    setpgroup=0,
                    setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP),
                )
                command = self._running[pid] = RunningCommand(pid, mark, output)
        except (OSError, ValueError):
            os.close(output)
            os.close(feed)
            raise
        finally:
            os.close(read_from)
            os.close(printed_to)
        self._spawned.set()
        threading.Thread(target=_feed, args=(feed, stdin), daemon=True).start()
        return command

    def _reap(self) -> None:
        while True:
            self._spawned.clear()
            try:
                pid, status = os.wait()
            except ChildProcessError:
                self._spawned.wait()
                continue
            with self._lock:
                command = self._running.pop(pid, None)
            if command:
                command.exited(status)


def _feed(pipe: int, content: bytes) -> None:
    with suppress(BrokenPipeError), open(pipe, "wb") as stream:
        stream.write(content)
