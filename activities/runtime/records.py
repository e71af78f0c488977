"""The activities that only keep records: the journal and the archive."""

import sqlite3
from asyncio import to_thread
from contextlib import suppress

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus

from argus.activities.runtime import NotYet, Runtime, implements
from argus.core import activities
from argus.core.activities import Nothing
from argus.core.mission.events import Envelope
from argus.store import histories, pull_requests


@implements(activities.RECORD)
async def record(runtime: Runtime, nothing: Nothing) -> Nothing:
    """Does nothing itself: the wrapper of every activity journals the events that are passed with it."""
    return nothing


@implements(activities.ARCHIVE)
async def archive(runtime: Runtime, request: activities.ArchiveRequest) -> Nothing:
    client, mission = activity.client(), request.mission
    if (await client.get_workflow_handle(mission).describe()).status == WorkflowExecutionStatus.RUNNING:
        raise NotYet("The mission has not closed yet.")
    owner = pull_requests.mission_of(mission)
    if not request.unsent and set(await to_thread(pull_requests.unarchived, runtime.store, owner)) <= {mission}:
        await to_thread(runtime.credentials.forget, owner)
    runs = [await to_thread(histories.keep, runtime.store, each) async for each in histories.fetch(client, mission)]
    kept = histories.Archive(mission=mission, runs=tuple(runs))
    await to_thread(runtime.store.remember, histories.archive_name(mission), kept)
    return Nothing()


async def recorded_events(runtime: Runtime, mission: str, *more_workflows: str) -> list[Envelope]:
    """From the histories, which a mission that was terminated has too."""
    runs = [run for each in (mission, *more_workflows) async for run in histories.fetch(activity.client(), each)]
    envelopes = await to_thread(histories.envelopes, runtime.store, mission, runs)
    with suppress(sqlite3.Error, OSError):  # the journal would not otherwise learn of a termination
        await to_thread(runtime.journal.append, envelopes)
    return envelopes
