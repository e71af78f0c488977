"""The activities that are running in this worker.

While the server is away, a healthy activity times out and is tried again. The first try is left to run and the second
waits for it, so an hour of tests or a half-streamed reply is not thrown away.
"""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from temporalio import activity

T = TypeVar("T")

# "Not found" is either a try that has lapsed or a workflow that has closed. Only the first brings a retry, and soon.
_NOT_FOUND_SECONDS = 15
_TIMED_OUT_SECONDS = 86_400


@dataclass
class _Running:
    task: asyncio.Task[Any]
    waiters: int = 0
    expiry: asyncio.TimerHandle | None = None


class RunningActivities:
    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}
        self._last_ended = -math.inf

    @property
    def idle_seconds(self) -> float:
        return 0 if self._running else time.monotonic() - self._last_ended

    async def join(self, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        key = activity_key()
        running = self._running.get(key) or self._running.setdefault(key, _Running(asyncio.create_task(start())))
        if running.expiry:
            running.expiry.cancel()
        running.waiters += 1
        try:
            await asyncio.wait([running.task])
        except asyncio.CancelledError:
            if running.waiters == 1:
                running.expiry = asyncio.get_running_loop().call_later(_grace_seconds(), self._abandon, key, running)
            raise
        finally:
            running.waiters -= 1
        self._forget(key, running)
        result: T = running.task.result()
        return result

    def abandon_all(self) -> None:
        """Cancel them all, when the worker knows that their workflow has stopped before a heartbeat would say so."""
        for key, running in list(self._running.items()):
            self._abandon(key, running)

    def _abandon(self, key: str, running: _Running) -> None:
        self._forget(key, running)
        running.task.cancel()

    def _forget(self, key: str, running: _Running) -> None:
        if self._running.get(key) is running:  # a later try may have started another
            del self._running[key]
            self._last_ended = time.monotonic()


def activity_key() -> str:
    """Identifies the running activity. All its tries have the same key, and no other activity has it."""
    return f"{activity.info().workflow_run_id}-{activity.info().activity_id}"


def _grace_seconds() -> float:
    """How long an activity runs on with nobody waiting for it."""
    why = activity.cancellation_details()
    if why is None or why.cancel_requested or why.worker_shutdown:
        return 0
    return _NOT_FOUND_SECONDS if why.not_found else _TIMED_OUT_SECONDS
