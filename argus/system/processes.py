"""Processes that outlive their parent. Each is known by its id and start time, so a reused id is never signalled."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from time import monotonic, sleep
from typing import Self

import psutil

from argus.core.values import Value


def _started(process: psutil.Process) -> float:
    # Linux counts from boot, and the time of boot moves whenever the wall clock is set.
    return process.create_time() - psutil.boot_time() if sys.platform == "linux" else process.create_time()


def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip() if sys.platform == "linux" else ""


class BackgroundProcess(Value):
    pid: int
    started: float
    boot: str
    identity: int | None = None
    """psutil's hash of the id and the kernel's own start time. On macOS it moves `started` when the clock is set."""

    @classmethod
    def of(cls, pid: int) -> Self:
        process = psutil.Process(pid)
        return cls(pid=pid, started=_started(process), boot=_boot(), identity=hash(process))

    @classmethod
    def spawn(
        cls, argv: Sequence[str], *, log: Path, env: Mapping[str, str], cwd: Path, pass_fds: Sequence[int] = ()
    ) -> Self:
        """Start a program in a session of its own, with no terminal and its output appended to `log`."""
        log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with log.open("ab") as output:
            child = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        resident = cls.of(child.pid)
        Thread(target=child.wait, daemon=True).start()
        return resident

    def process(self) -> psutil.Process | None:
        """The process, if it is still alive."""
        with suppress(psutil.Error):
            found = psutil.Process(self.pid)
            same = self.boot == _boot() and (hash(found) == self.identity or abs(_started(found) - self.started) < 0.5)
            if same and found.status() != psutil.STATUS_ZOMBIE:
                return found
        return None

    @property
    def alive(self) -> bool:
        return self.process() is not None

    def stop(self, grace_seconds: float = 10) -> None:
        """Ask it to end, insist after the grace period, and wait until it is gone."""
        for end, patience in ((psutil.Process.terminate, grace_seconds), (psutil.Process.kill, 10)):
            if process := self.process():
                with suppress(psutil.NoSuchProcess):
                    end(process)
            deadline = monotonic() + patience
            while self.alive and monotonic() < deadline:
                sleep(0.005)
