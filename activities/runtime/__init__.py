"""What activities work with, and how a plain async function becomes one.

Every activity is wrapped in the same way: it heartbeats, the events passed with it go to the journal, errors are sorted
by who must act, and a retry joins the try that is still running in this worker.
"""

import asyncio
import errno
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Set
from datetime import timedelta
from functools import partial
from typing import Any

import structlog
from temporalio import activity
from temporalio.exceptions import ApplicationError

from argus.activities.runtime import metrics
from argus.activities.runtime.observer import Observer
from argus.activities.runtime.running import RunningActivities, activity_key
from argus.activities.turn.mcp import Servers
from argus.activities.turn.mcp.launch import on_the_copy
from argus.activities.workspace import LiveWorkspace, Workspaces
from argus.core.activities import (
    QUICK_SECONDS,
    ActivityResult,
    ActivitySpec,
    FailureKind,
    In,
    Out,
    QuickResult,
    WorkspaceLocation,
)
from argus.core.errors import ArgusError, InputError, Unavailable, WorkspaceLost
from argus.core.mission.events import Batch
from argus.core.text import clip, printable
from argus.core.values import Tree
from argus.core.workspace import SandboxSpec, Workspace
from argus.store.content import Store
from argus.store.credentials import Credentials, Redactor
from argus.store.journal import Journal
from argus.store.media import Unreachable
from argus.store.transcripts import Transcripts
from argus.system.home import Home

log = structlog.get_logger(__name__)

_HEARTBEAT_SECONDS = 1
_MOST_TRIES_ON_ERROR = 5
_LONGEST_MESSAGE = 6_000


class NotYet(Exception):
    """The activity should be tried again shortly. This is no fault."""


class Runtime:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.store = Store.of(home)
        self.transcripts = Transcripts(self.store)
        self.credentials = Credentials(home.credentials)
        self.journal = Journal(home.journal)
        self.observer = Observer()
        self.running = RunningActivities()
        self.servers = Servers(self.store, self.credentials, home, lambda at: self.attach(at).folder, on_the_copy)

    def attach(self, location: WorkspaceLocation) -> LiveWorkspace:
        return self.workspaces(location.sandbox_spec).attach(location.workspace)

    def holding(self, workspace: Workspace) -> Workspace:
        """The workspace, with whatever a workflow needs to route later activities to this worker."""
        return workspace

    async def provide(self, sandbox_spec: SandboxSpec) -> None:
        """Make sure that the mission's snapshots are on this machine."""

    async def perform(self, spec: ActivitySpec[In, Out], body: "Body[In, Out]", request: In) -> Out:
        return await body(self, request)

    async def record(self, batch: Batch) -> None:
        await asyncio.to_thread(self.journal.append, batch.envelopes)

    def redactor(self, sandbox_spec: SandboxSpec, tree: Tree, told: str = "") -> Redactor:
        """For text out of a sandbox. It spares the made-up keys of this snapshot's tests, and what the user `told`."""
        workspaces = self.workspaces(sandbox_spec)

        def samples(found: Set[bytes]) -> list[bytes]:
            return [*workspaces.snapshots.samples(tree, found), *(each for each in found if os.fsdecode(each) in told)]

        return self.credentials.redactor(sandbox_spec.mission).widened(workspaces.carried_secrets(), samples)

    def workspaces(self, sandbox_spec: SandboxSpec) -> Workspaces:
        variables, proxies = self.credentials.variables(sandbox_spec.env), sandbox_spec.registries.proxies
        folder = self.home.missions / sandbox_spec.mission
        return Workspaces(
            folder, sandbox_spec, variables, [self.home.path], lambda: self.credentials.variables(proxies)
        )


Body = Callable[[Runtime, In], Coroutine[Any, Any, Out]]

_BODIES: dict[ActivitySpec[Any, Any], Body[Any, Any]] = {}


def implements(spec: ActivitySpec[In, Out]) -> Callable[[Body[In, Out]], Body[In, Out]]:
    def register(body: Body[In, Out]) -> Body[In, Out]:
        _BODIES[spec] = body
        return body

    return register


def in_thread(body: Callable[[Runtime, In], Out]) -> Body[In, Out]:
    """For an activity whose body blocks."""

    async def run(runtime: Runtime, request: In) -> Out:
        return await asyncio.to_thread(body, runtime, request)

    return run


def registered_activities(runtime: Runtime) -> list[Callable[..., Awaitable[Any]]]:
    ordinary = [_activity(runtime, spec, body) for spec, body in _BODIES.items()]
    return ordinary + [_local_activity(runtime, spec, body) for spec, body in _BODIES.items() if spec.is_quick]


async def _timed(
    runtime: Runtime, spec: ActivitySpec[In, Out], body: Body[In, Out], request: In
) -> ActivityResult[Out]:
    started = time.monotonic()
    result = await runtime.perform(spec, body, request)
    return spec.done(result=result, seconds=round(time.monotonic() - started, 3))


def _local_activity(
    runtime: Runtime, spec: ActivitySpec[In, Out], body: Body[In, Out]
) -> Callable[..., Awaitable[Any]]:
    """It reports no error. The ordinary activity that takes over does, and has the retries."""

    async def run(request: In) -> QuickResult[In, Out]:
        done = await runtime.running.attempt(request, partial(_timed, runtime, spec, body, request), QUICK_SECONDS)
        return spec.quick_result(activity=spec.name, request=request, done=done)

    run.__annotations__ = {"request": spec.takes, "return": spec.quick_result}
    return activity.defn(name=spec.quick_name)(run)


def _activity(runtime: Runtime, spec: ActivitySpec[In, Out], body: Body[In, Out]) -> Callable[..., Awaitable[Any]]:
    # Temporal's own count of tries would not do: it includes every crash, and a crash must spend nothing.
    errors: Counter[str] = Counter()

    async def run(request: In, batch: Batch) -> ActivityResult[Out]:
        heartbeat = asyncio.create_task(_heartbeat())
        journaled = asyncio.create_task(_journal(runtime, batch))
        try:
            start = partial(_timed, runtime, spec, body, request)
            done = await (runtime.running.join(request, start) if spec.is_work else start())
            del errors[activity_key()]
            return done.but(journaled=await journaled)
        except (NotYet, Unreachable) as reason:
            raise ApplicationError(
                str(reason),
                type="internal",
                next_retry_delay=timedelta(seconds=1 if isinstance(reason, NotYet) else 10),
            ) from None
        except Exception as error:
            errors[activity_key()] += 1
            failure = _failure(spec.name, error, errors[activity_key()])
            if failure.non_retryable:
                del errors[activity_key()]
            raise failure from None
        finally:
            heartbeat.cancel()

    run.__annotations__ = {"request": spec.takes, "batch": Batch, "return": spec.done}
    return activity.defn(name=spec.name)(run)


async def _heartbeat() -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        activity.heartbeat()


async def _journal(runtime: Runtime, batch: Batch) -> bool:
    """The journal decides nothing, so trouble with it must not fail the activity."""
    try:
        if batch.envelopes:
            metrics.count(batch)
            await runtime.record(batch)
    except (sqlite3.Error, OSError, ArgusError) as error:
        log.warning("journal not written", error=str(error))
        return False
    return True


def _failure(name: str, error: Exception, errors: int) -> ApplicationError:
    kind, message = _classified(error)
    if kind == "internal":
        log.exception("step failed", step=name, workflow=activity.info().workflow_id)
    final = kind != "internal" or errors >= _MOST_TRIES_ON_ERROR
    details = [error.retry_after_seconds] if isinstance(error, Unavailable) else []
    return ApplicationError(clip(printable(message), _LONGEST_MESSAGE), *details, type=kind, non_retryable=final)


def _classified(error: Exception) -> tuple[FailureKind, str]:
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if full or "No space left on device" in str(error):
        return "disk_full", "The disk that holds ARGUS_HOME is full. Free some space; `argus gc` may help."
    if isinstance(error, WorkspaceLost):
        return "lost", str(error)
    if isinstance(error, Unavailable):
        return "unavailable", str(error)
    if isinstance(error, InputError):
        return "input", str(error)
    return "internal", f"{type(error).__name__}: {error}"
