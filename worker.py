"""Wires the workflows and the activities together. `python worker.py` runs a worker, as `argus worker` does."""

import asyncio
import os
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog
from temporalio.client import Client
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from argus.activities.campaign import branch, lifecycle  # noqa: F401 - each registers its activities
from argus.activities.forges import following, publishing  # noqa: F401 - each registers its activities
from argus.activities.mission import briefs, checks, commands, effects, knowledge, notify, snapshots, watch  # noqa: F401 - each registers its activities
from argus.activities.runtime import Runtime, metrics, records, registered_activities  # noqa: F401 - each registers its activities
from argus.activities.runtime.fleet import FleetRuntime
from argus.activities.turn import call_model, gate, run_tools  # noqa: F401 - each registers its activities
from argus.config import fleet_file
from argus.config.documents import from_flags
from argus.config.fleet import located
from argus.config.fleet_file import WorkerEntry
from argus.core.errors import ArgusError, InputError
from argus.core.version import versioned
from argus.system import logs
from argus.system.awake import hold_awake
from argus.system.home import Home
from argus.system.memory import collect_seldom
from argus.system.preload import preload
from argus.temporal.connection import connect
from argus.temporal.local import Local
from argus.temporal.upgrade import Upgrade
from argus.workflows.campaign.workflow import CampaignWorkflow, WakeWorkflow
from argus.workflows.mission.workflow import ArchiveWorkflow, MissionWorkflow
from argus.workflows.pull_request.workflow import PullRequestWorkflow
from argus.workflows.session.workflow import SessionWorkflow

log = structlog.get_logger("argus.worker")

WORKFLOWS = [MissionWorkflow, SessionWorkflow, ArchiveWorkflow, PullRequestWorkflow, CampaignWorkflow, WakeWorkflow]

_OWN_SLOTS = 10_000
_CACHED_WORKFLOWS = 300
_DRAIN_SECONDS = 25
_THREADS = 64
_AWAKE_SECONDS = 600
"""How long the machine is kept awake after the last activity: longer than any pause between tries at a model."""
_LONGEST_SLEEP_KEPT_AWAKE = timedelta(hours=12)


def workflow_runner() -> SandboxedWorkflowRunner:
    """The sandbox would read the workflows from disk again for every run, and after an install find other code."""
    loaded_once = ("argus.core", "argus.workflows", "pydantic_core")
    return SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules(*loaded_once))


def build(
    client: Client,
    runtime: Runtime,
    queue: str,
    *,
    slots: int = WorkerEntry().slots,
    grace_seconds: float,
    own: bool = False,
) -> Worker:
    """A worker's `own` queue is for the activities in the workspaces that it holds."""
    return Worker(
        client,
        task_queue=queue,
        workflows=[] if own else WORKFLOWS,
        activities=registered_activities(runtime),
        workflow_runner=workflow_runner(),
        max_concurrent_activities=slots,
        # A workflow task stays open while its local activity runs.
        max_concurrent_workflow_tasks=_CACHED_WORKFLOWS,
        max_concurrent_local_activities=_CACHED_WORKFLOWS,
        max_cached_workflows=_CACHED_WORKFLOWS,
        # These two decide how soon the work of a dead worker moves to a live one.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        max_heartbeat_throttle_interval=timedelta(seconds=1),
        graceful_shutdown_timeout=timedelta(seconds=grace_seconds),
    )


def _has_work(runtime: Runtime) -> bool:
    """A machine that slept along with a mission would not wake with it."""
    if runtime.running.idle_seconds < _AWAKE_SECONDS:
        return True
    with suppress(sqlite3.Error, OSError):
        return runtime.journal.has_sleeper(waking_before=datetime.now(UTC) + _LONGEST_SLEEP_KEPT_AWAKE)
    return False


async def serve(home: Home, settings: WorkerEntry) -> None:
    """On a signal it takes no new activity, and gives those under way until `drain` to finish."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    local, grace = Local(home), settings.drain or (_DRAIN_SECONDS if home.bucket else 2)
    client = await connect(home, local.address(), metrics.tracing())
    runtime = FleetRuntime(home, home.queue_name, settings.absence) if home.bucket else Runtime(home)
    await asyncio.to_thread(local.stop_older_workers)
    await Upgrade(client, home, runtime.record).everything()
    workers = [build(client, runtime, home.task_queue, slots=settings.slots, grace_seconds=grace)]
    tasks: list[asyncio.Future[Any]] = [asyncio.ensure_future(stop.wait())]
    if isinstance(runtime, FleetRuntime):
        # An activity that waited for a slot there would look like a worker that is gone.
        workers.append(
            build(client, runtime, versioned(runtime.queue), slots=_OWN_SLOTS, grace_seconds=grace, own=True)
        )
        tasks.append(asyncio.ensure_future(runtime.clear_ended_missions()))
    else:
        tasks.append(asyncio.ensure_future(hold_awake(lambda: _has_work(runtime))))
    running = [asyncio.ensure_future(worker.run()) for worker in workers]
    local.register_worker(os.getpid())
    log.info("worker started", home=str(home.path), pid=os.getpid(), queue=home.task_queue)
    done, _ = await asyncio.wait([*running, *tasks], return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()
    await asyncio.gather(*(worker.shutdown() for worker in workers))
    log.info("worker stopped")


def main(*, background: bool = False, **flags: object) -> None:
    """In the background the server is somebody else's to start."""
    preload()
    collect_seldom()
    home, given = located(), {name: value for name, value in flags.items() if value is not None}
    home.create()
    logs.configure(os.environ.get("ARGUS_LOG_LEVEL", "info"))
    try:
        settings = fleet_file.settings(home.config).worker
    except InputError:
        if not background:  # a typo must not keep missions from going on
            raise
        settings = WorkerEntry()
    chosen = from_flags(WorkerEntry, **given)
    settings = settings.model_copy(update={name: getattr(chosen, name) for name in given})
    if settings.metrics:
        metrics.expose(settings.metrics)
    if not background:
        Local(home).start_server()
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(home, settings))


if __name__ == "__main__":
    try:
        main(background="--background" in sys.argv)
    except ArgusError as error:
        sys.exit(f"argus: {error}")
