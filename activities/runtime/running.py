"""The activities that are running in this worker.

While the server is away, a healthy activity times out and is tried again. The first try is left to run and the second
waits for it, so an hour of tests or a half-streamed reply is not thrown away. An ordinary activity takes over from a
local one in the same way.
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
    request: object
    task: asyncio.Task[Any]
    waiters: int = 0
    expiry: asyncio.TimerHandle | None = None


class RunningActivities:
    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}
        self._last_ended = -math.inf

    @property
    def idle_seconds(self) -> float:
        is_busy = any(not each.task.done() for each in self._running.values())
        return 0 if is_busy else time.monotonic() - self._last_ended

    async def join(self, request: object, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        key, running = activity_key(), await self._wait(request, start, None)
        self._forget(key, running)
        result: T = running.task.result()
        return result

    async def attempt(self, request: object, start: Callable[[], Coroutine[Any, Any, T]], seconds: float) -> T | None:
        """None if it has not succeeded in that time. It is then kept, running or failed, for `join`."""
        key, running = activity_key(), await self._wait(request, start, seconds)
        if not running.task.done() or running.task.cancelled() or running.task.exception():
            self._keep_for(_TIMED_OUT_SECONDS, key, running)
            return None
        self._forget(key, running)
        result: T = running.task.result()
        return result

    async def _wait(
        self, request: object, start: Callable[[], Coroutine[Any, Any, Any]], seconds: float | None
    ) -> _Running:
        key = activity_key()
        if (running := self._running.get(key)) and running.request != request:
            self._abandon(key, running)  # of a workflow task that was lost, and went another way the second time
        running = self._running.get(key) or self._running.setdefault(
            key, _Running(request, asyncio.create_task(start()))
        )
        if running.expiry:
            running.expiry.cancel()
        running.waiters += 1
        try:
            await asyncio.wait([running.task], timeout=seconds)
        except asyncio.CancelledError:
            running.waiters -= 1
            self._keep_for(_grace_seconds(), key, running)
            raise
        running.waiters -= 1
        return running

    def _keep_for(self, seconds: float, key: str, running: _Running) -> None:
        if not running.waiters:
            running.expiry = asyncio.get_running_loop().call_later(seconds, self._abandon, key, running)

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
