"""The activities that only keep records: the journal and the archive."""

from asyncio import to_thread

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus

from argus.activities.runtime import NotYet, Runtime, implements
from argus.core import activities
from argus.core.activities import Nothing
from argus.store import histories


@implements(activities.RECORD)
async def record(runtime: Runtime, nothing: Nothing) -> Nothing:
    """Does nothing itself: the wrapper of every activity journals the events that are passed with it."""
    return nothing


@implements(activities.ARCHIVE)
async def archive(runtime: Runtime, request: activities.ArchiveRequest) -> Nothing:
    client, mission = activity.client(), request.mission
    if (await client.get_workflow_handle(mission).describe()).status == WorkflowExecutionStatus.RUNNING:
        raise NotYet("The mission has not closed yet.")
    if not request.unsent:
        await to_thread(runtime.credentials.forget, mission)
    runs = [await to_thread(histories.keep, runtime.store, each) async for each in histories.fetch(client, mission)]
    kept = histories.Archive(mission=mission, runs=tuple(runs))
    await to_thread(runtime.store.remember, histories.archive_name(mission), kept)
    return Nothing()
