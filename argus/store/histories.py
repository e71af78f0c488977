"""A mission's Temporal histories: fetching them, keeping them in the store, and reading the events out of them."""

import gzip
from collections.abc import AsyncIterator, Sequence
from datetime import UTC

from temporalio.api.history.v1 import History
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowHistory

from argus.core import names
from argus.core.mission.events import Batch, Envelope, MissionEnded
from argus.core.values import Ref, Value
from argus.core.version import version_of
from argus.store.content import Store
from argus.store.payloads import unpacked

TERMINATED = "Its workflow was terminated from outside Argus."
UPGRADED = "A newer version of Argus takes over."
"""The reason with which an upgrade terminates a run. Histories hold it, so it never changes."""
EARLIER_RUNS = "argus_earlier_runs"
"""The memo of a run that took over in an upgrade."""


class StoredRun(Value):
    workflow: str
    history: Ref
    """Gzipped protobuf, as the server sent it."""


class Archive(Value):
    """Every run of a mission that has ended, and of its sessions."""

    mission: str
    runs: tuple[StoredRun, ...]


async def fetch(client: Client, workflow: str) -> AsyncIterator[WorkflowHistory]:
    """Each run of a workflow from its first, followed by those of the sessions that it started."""
    for run_id in await first_runs(await client.get_workflow_handle(workflow).describe()):
        async for history in _runs_from(client, workflow, run_id):
            yield history


async def first_runs(last: WorkflowExecutionDescription) -> list[str]:
    """The run that began the workflow, and each that took over in an upgrade. All others continue one of these."""
    return [*await last.memo_value(EARLIER_RUNS, []), last.raw_info.first_run_id or last.run_id]


async def _runs_from(client: Client, workflow: str, run_id: str) -> AsyncIterator[WorkflowHistory]:
    while run_id:
        history = await client.get_workflow_handle(workflow, run_id=run_id).fetch_history()
        yield history
        for event in history.events:
            child = event.child_workflow_execution_started_event_attributes
            if child.workflow_type.name == names.SESSION:
                started = child.workflow_execution
                async for session in _runs_from(client, started.workflow_id, started.run_id):
                    yield session
        run_id = history.events[-1].workflow_execution_continued_as_new_event_attributes.new_execution_run_id


def version(history: WorkflowHistory) -> int:
    return version_of(history.events[0].workflow_execution_started_event_attributes.task_queue.name)


def keep(store: Store, history: WorkflowHistory) -> StoredRun:
    packed = gzip.compress(History(events=history.events).SerializeToString(), compresslevel=3, mtime=0)
    return StoredRun(workflow=history.workflow_id, history=store.put(packed))


def load(store: Store, run: StoredRun) -> WorkflowHistory:
    return WorkflowHistory(run.workflow, History.FromString(gzip.decompress(store.get(run.history))).events)


def archive_name(mission: str) -> str:
    return f"archives/{mission}"


def envelopes(store: Store, mission: str, histories: Sequence[WorkflowHistory]) -> list[Envelope]:
    """The domain events that a mission's histories record, each once, in order of time."""
    found: dict[tuple[str, int], Envelope] = {}
    for event in (event for history in histories for event in history.events):
        if arguments := event.activity_task_scheduled_event_attributes.input.payloads:
            batch = Batch.model_validate_json(unpacked(store, arguments[1]).data)
            found |= {(each.workflow, each.seq): each for each in batch.envelopes}
    recorded = sorted(found.values(), key=lambda each: each.order)
    return recorded + _ending_from_outside(mission, histories, recorded)


def _ending_from_outside(
    mission: str, histories: Sequence[WorkflowHistory], recorded: list[Envelope]
) -> list[Envelope]:
    """A workflow that is terminated in Temporal's UI has no chance to say so itself."""
    if not (own := [history for history in histories if history.workflow_id == mission]):
        return []
    last = own[-1].events[-1]
    mission_events = [each.event for each in recorded if each.workflow == mission]
    terminated = last.HasField("workflow_execution_terminated_event_attributes")
    upgraded = last.workflow_execution_terminated_event_attributes.reason == UPGRADED
    if not terminated or upgraded or any(isinstance(each, MissionEnded) for each in mission_events):
        return []
    ending = MissionEnded(status="cancelled", reason=TERMINATED)
    return [
        Envelope(
            mission=mission,
            workflow=mission,
            seq=len(mission_events) + 1,
            at=last.event_time.ToDatetime(UTC),
            event=ending,
        )
    ]
