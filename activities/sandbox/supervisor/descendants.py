"""Finding and ending the supervisor's own descendants. No other process is ever signalled."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

MARK = "ARGUS_COMMAND"
"""A variable that every command passes down, by which a daemon that left its group and its parent is still known."""

_GRACE_SECONDS = 1
_TIMEOUT_SECONDS = 10


class Descendant(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int
    state: str


def _from_proc() -> Iterator[Descendant]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            state, parent, group, session = file.read().rpartition(b")")[2].split()[:4]
            yield Descendant(int(name), int(parent), int(group), int(session), state.decode())


def _from_ps() -> Iterator[Descendant]:
    with os.popen("/bin/ps -axo pid=,ppid=,pgid=,state=") as listing:
        rows = [line.split() for line in listing]
    for pid, parent, group, state in rows:
        with suppress(OSError):
            yield Descendant(int(pid), int(parent), int(group), os.getsid(int(pid)), state[0])


def with_descendants(roots: Iterable[int], among: list[Descendant]) -> set[int]:
    found = set(roots)
    while children := {member.pid for member in among if member.parent in found} - found:
        found |= children
    return found


def members() -> list[Descendant]:
    """Every live process that the supervisor started, directly or not."""
    everyone = list(_from_proc() if sys.platform == "linux" else _from_ps())
    me = os.getpid()
    # Linux hands orphans to the supervisor. Elsewhere they are known by its session.
    ours = with_descendants({me, *(member.pid for member in everyone if member.session == me)}, everyone) - {me}
    return [member for member in everyone if member.pid in ours and member.state != "Z"]


def _marked(pid: int, mark: str) -> bool:
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        return f"{MARK}={mark}".encode() in file.read().split(b"\0")
    return False


def started_by(leader: int, mark: str, among: list[Descendant]) -> set[int]:
    """The processes of one command."""
    return with_descendants((each.pid for each in among if each.group == leader or _marked(each.pid, mark)), among)


def end(choose: Callable[[list[Descendant]], set[int]]) -> None:
    """Ask the chosen processes to end, then insist, choosing afresh until none is left: they may be forking."""
    began = time.monotonic()
    targets: set[int] = set()
    while (waited := time.monotonic() - began) < _TIMEOUT_SECONDS:
        alive = members()
        asked = targets & {member.pid for member in alive}
        targets = with_descendants(choose(alive) | asked, alive)
        if not targets:
            return
        insist = waited > _GRACE_SECONDS
        for pid in targets if insist else targets - asked:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL if insist else signal.SIGTERM)
        time.sleep(0.005)


def await_quiet(timeout_seconds: float) -> None:
    """Wait until nothing has been busy for a moment, which is how a service that has finished starting looks."""
    deadline = time.monotonic() + timeout_seconds
    last_busy = time.monotonic()
    while (now := time.monotonic()) < min(deadline, last_busy + 0.25):
        if any(member.state in "RDU" for member in members()):
            last_busy = now
        time.sleep(0.01)
