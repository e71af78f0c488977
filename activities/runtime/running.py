"""The steps that are running in this worker.

While the server is away, a healthy step times out and is tried again. The first try is left to run and
the second waits for it, so an hour of tests or a half-streamed reply is not thrown away.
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
        flight = self._running.get(key) or self._running.setdefault(key, _Running(asyncio.create_task(start())))
        if flight.expiry:
            flight.expiry.cancel()
        flight.waiters += 1
        try:
            await asyncio.wait([flight.task])
        except asyncio.CancelledError:
            if flight.waiters == 1:
                flight.expiry = asyncio.get_running_loop().call_later(_grace_seconds(), self._abandon, key, flight)
            raise
        finally:
            flight.waiters -= 1
        self._forget(key, flight)
        result: T = flight.task.result()
        return result

    def abandon_all(self) -> None:
        """For a worker that knows that their workflow has stopped, sooner than a heartbeat would say so."""
        for key, flight in list(self._running.items()):
            self._abandon(key, flight)

    def _abandon(self, key: str, flight: _Running) -> None:
        self._forget(key, flight)
        flight.task.cancel()

    def _forget(self, key: str, flight: _Running) -> None:
        if self._running.get(key) is flight:  # a later try may have started another
            del self._running[key]
            self._last_ended = time.monotonic()


def activity_key() -> str:
    """Names the running step. All its tries have the same name, and no other step has it."""
    return f"{activity.info().workflow_run_id}-{activity.info().activity_id}"


def _grace_seconds() -> float:
    """How long a step runs on with nobody waiting for it."""
    why = activity.cancellation_details()
    if why is None or why.cancel_requested or why.worker_shutdown:
        return 0
    return _NOT_FOUND_SECONDS if why.not_found else _TIMED_OUT_SECONDS
