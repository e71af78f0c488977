"""How a workflow calls activities, and how its events reach the journal.

Events are passed as the next activity's second argument, so history has them before the journal does, and a turn needs
no extra activity to report itself. When no call is due, an empty one is made.

A quick activity is first tried as a local one, which costs no trip to the server. If it runs long or fails, an ordinary
one with the same id takes over where it is. A local activity carries no events, since history gets it only afterwards.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from itertools import count
from typing import TypeVar

from temporalio import exceptions, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, FailureError

from argus.core.activities import RECORD, ActivityResult, ActivitySpec, In, Nothing, Out, QuickResult, location_of
from argus.core.mission.events import Batch, Envelope, Event, Outbox
from argus.core.text import headline
from argus.core.version import versioned
from argus.core.workspace import Workspace

T = TypeVar("T")

# An activity's own errors are bounded where they are raised. These tries are for workers that die.
_RETRY = RetryPolicy(
    initial_interval=timedelta(seconds=0.2), maximum_interval=timedelta(seconds=2), maximum_attempts=100
)
_HEARTBEAT = timedelta(seconds=5)
_LONGEST_ACTIVITY = timedelta(days=30)
_LONGEST_LOCAL_ACTIVITY = timedelta(minutes=1)
_EVENTS_PER_RUN = 2_000


class Interrupted(Exception):
    """The workflow was told to stop while it waited."""


class Scope:
    """A part of a workflow that can be told to stop while the rest goes on."""

    stopped = False

    @staticmethod
    def current() -> "Scope":
        return _SCOPE.get(None) or Scope()

    @contextmanager
    def entered(self) -> Iterator[None]:
        outer = _SCOPE.get(None)
        _SCOPE.set(self)
        try:
            yield
        finally:
            _SCOPE.set(outer)  # not `reset`, which fails when an evicted workflow's coroutines are collected


_SCOPE: ContextVar[Scope | None] = ContextVar("scope")


class ActivityFailed(Exception):
    def __init__(self, activity: str, error: ActivityError) -> None:
        cause = error.cause
        self.kind = cause.type if isinstance(cause, ApplicationError) else "internal"
        message = cause.message if isinstance(cause, ApplicationError) else str(cause)
        details = cause.details if isinstance(cause, ApplicationError) else ()
        self.retry_after_seconds = float(details[0]) if self.kind == "unavailable" and details else 0
        if isinstance(cause, exceptions.TimeoutError) and cause.type == exceptions.TimeoutType.SCHEDULE_TO_START:
            self.kind, message = "lost", "The worker that holds the workspace is gone."
        super().__init__(f"The activity {activity} failed: {message}" if self.kind == "internal" else message)


class ActivityCaller:
    def __init__(
        self,
        mission: str,
        outbox: Outbox,
        must_stop: Callable[[], bool] = lambda: False,
        sequence: str = "",
        *,
        tries_locally: bool = True,
    ) -> None:
        """`sequence` is the workflow whose events this one's carry on, if they are not its own."""
        self._mission, self._must_stop, self._sequence = mission, must_stop, sequence
        self._tries_locally = tries_locally
        self._emitted, self._unsent = outbox.emitted, list(outbox.unsent)
        self._calls_with_events = self._local_calls = 0
        self._local_ids = (f"quick-{number}" for number in count(1))

    @property
    def outbox(self) -> Outbox:
        return Outbox(emitted=self._emitted, unsent=tuple(self._unsent))

    def stopping(self) -> Callable[[], bool]:
        """Tells whether the caller must stop. It is a function because conditions are tested outside their scope."""
        scope = Scope.current()
        return lambda: self._must_stop() or scope.stopped

    def emit(self, event: Event) -> None:
        self._emitted += 1
        self._unsent.append(
            Envelope(
                mission=self._mission,
                workflow=self._sequence or workflow.info().workflow_id,
                seq=self._emitted,
                at=workflow.now(),
                event=event,
            )
        )

    def carry(self, envelopes: Iterable[Envelope]) -> None:
        """Send a child's last events along with this workflow's."""
        self._unsent += envelopes

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for a condition. False if the time ran out first."""
        if condition():
            return True  # without yielding, or the unsent events would get an activity of their own
        stopped = self.stopping()
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: stopped() or bool(condition()), timeout=seconds)
        if stopped() and not condition():
            raise Interrupted
        return bool(condition())

    async def call(
        self,
        activity: ActivitySpec[In, Out],
        request: In,
        summary: str,
        *,
        near: Workspace | None = None,
        uncancellable: bool = False,
    ) -> ActivityResult[Out]:
        """Run an activity. An `uncancellable` one runs to its end even if the workflow is told to stop.

        An activity in a workspace goes to the worker that holds the workspace. So does one that names it as `near`.
        """
        workspace = near or (location.workspace if (location := location_of(request)) else None)
        absence = workspace and workspace.absence_seconds
        stopped = self.stopping()
        if stopped() and not uncancellable:
            raise Interrupted
        activity_id = None
        if activity.is_quick and self._tries_locally and not (workspace and workspace.task_queue):
            activity_id = next(self._local_ids)
            if quick := await self._call_locally(activity, request, summary, activity_id):
                return quick
        batch, self._unsent = self._unsent, []
        self._calls_with_events += bool(batch)
        handle: workflow.ActivityHandle[ActivityResult[Out]] = workflow.start_activity(
            activity.name,
            args=[request, Batch(envelopes=tuple(batch))],
            result_type=activity.done,
            activity_id=activity_id,
            task_queue=versioned(workspace.task_queue) if workspace and workspace.task_queue else None,
            schedule_to_start_timeout=timedelta(seconds=absence) if absence else None,
            summary=headline(summary, 120),
            start_to_close_timeout=_LONGEST_ACTIVITY,
            heartbeat_timeout=_HEARTBEAT,
            retry_policy=_RETRY,
        )
        journaled = False
        try:
            await workflow.wait_condition(lambda: handle.done() or (stopped() and not uncancellable))
            if not handle.done():
                handle.cancel()
                with suppress(ActivityError, asyncio.CancelledError):
                    await handle
                raise Interrupted
            done = await handle
            journaled = done.journaled
            return done
        except ActivityError as error:
            raise ActivityFailed(activity.name, error) from error
        finally:
            self._calls_with_events -= bool(batch)
            if not journaled:
                self._unsent = batch + self._unsent

    async def _call_locally(
        self, activity: ActivitySpec[In, Out], request: In, summary: str, activity_id: str
    ) -> ActivityResult[Out] | None:
        handle: workflow.ActivityHandle[QuickResult[In, Out]] = workflow.start_local_activity(
            activity.quick_name,
            request,
            result_type=activity.quick_result,
            activity_id=activity_id,
            summary=headline(summary, 120),
            start_to_close_timeout=_LONGEST_LOCAL_ACTIVITY,
            retry_policy=RetryPolicy(maximum_attempts=1),
        )
        self._local_calls += 1
        try:
            # These timers reach history only if the activity outlasts its workflow task. Replay merges tasks that have
            # no event between them, and the clock would then read the later one's time.
            while not handle.done():
                await workflow.wait([handle], timeout=1)
            return handle.result().done
        except FailureError:  # its worker is shutting down, or has frozen
            return None
        finally:
            self._local_calls -= 1

    async def run(
        self,
        body: Awaitable[T],
        on_cancel: Callable[[], None],
        *,
        parent_delivers: Callable[[T], bool] = lambda _: False,
    ) -> T:
        """Run a workflow's body, with its events delivered as it goes and all of them before this returns.

        If the `parent_delivers` after such a result, the last ones are left in the outbox.
        """
        task = asyncio.ensure_future(body)
        pause_seconds = 1
        while True:
            try:
                await workflow.wait_condition(lambda: task.done() or self._is_due)
                await workflow.wait_condition(lambda: True)  # whatever woke at the same time may have a call to make
                if task.done():
                    await self._drain(deliver=bool(task.exception()) or not parent_delivers(task.result()))
                    return task.result()
                if self._is_due and not await self._deliver():
                    with suppress(TimeoutError):
                        await workflow.wait_condition(task.done, timeout=pause_seconds)
                    pause_seconds = min(2 * pause_seconds, 600)
            except asyncio.CancelledError:
                if workflow.cancellation_reason() is None:
                    raise
                on_cancel()

    @property
    def _is_due(self) -> bool:
        """Events wait for the end of a local activity, since an ordinary one will probably follow."""
        return bool(self._unsent) and not self._local_calls

    async def flush(self) -> None:
        """Return once the journal has every event so far, or cannot be written."""
        await workflow.wait_condition(lambda: not self._calls_with_events)
        if self._unsent:
            await self._deliver()

    async def _deliver(self) -> bool:
        try:
            return (await self.call(RECORD, Nothing(), "Record events", uncancellable=True)).journaled
        except ActivityFailed:
            return False

    async def _drain(self, *, deliver: bool) -> None:
        while True:
            await workflow.wait_condition(lambda: workflow.all_handlers_finished() and not self._calls_with_events)
            # If the journal cannot be written, history holds the events all the same, and it catches up from there.
            if not (deliver and self._unsent and await self._deliver()):
                return


def history_is_long() -> bool:
    """Replay after a crash takes time in proportion to the history, so runs are kept well short of the limit."""
    info = workflow.info()
    return info.is_continue_as_new_suggested() or info.get_current_history_length() > _EVENTS_PER_RUN
