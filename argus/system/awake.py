"""Keeping the machine from going to sleep for want of a keystroke, while there is work."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable, Sequence
from contextlib import suppress

_LOOK_SECONDS = 20
_INHIBITOR = (
    ("caffeinate", "-i")
    if sys.platform == "darwin"
    else ("systemd-inhibit", "--what=idle:sleep", "--who=Argus", "--why=A mission is at work", "--no-ask-password")
)


async def hold_awake(
    busy: Callable[[], bool], inhibitor: Sequence[str] = _INHIBITOR, look_seconds: float = _LOOK_SECONDS
) -> None:
    """The hold lasts as long as a pipe from this process is open, so a worker that is killed leaves none behind."""
    holder: asyncio.subprocess.Process | None = None
    while True:
        if busy() and not holder:
            with suppress(OSError):  # a machine with no such program is most often a server, which never sleeps
                holder = await asyncio.create_subprocess_exec(*inhibitor, "cat", stdin=PIPE, stderr=DEVNULL)
        elif holder and not busy():
            await holder.communicate(b"")
            holder = None
        await asyncio.sleep(look_seconds)
