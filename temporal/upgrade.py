"""Moving the runs of an older workflow version to this one.

A run is terminated first, so that its history can no longer change, and a run of this version is then started from
that history under the same workflow id. The termination names the upgrade, so after a crash between the two the next
worker finds the run and does the rest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.common import TypedSearchAttributes, WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from argus.core import names
from argus.core.activities import ArchiveRequest
from argus.core.mission.events import Batch
from argus.core.session.state import Session
from argus.core.upgrade import campaign as campaigns
from argus.core.upgrade import mission as missions
from argus.core.upgrade.run import ChildSession, RecordedRun
from argus.core.upgrade.session import at_last_turn
from argus.core.values import Value
from argus.core.version import WORKFLOW_VERSION, version_of
from argus.store import histories, pull_requests
from argus.store.campaigns import CampaignRecords
from argus.store.content import STARTED, Store
from argus.system.home import Home
from argus.temporal import schedules
from argus.temporal.errors import suppress_not_found
from argus.temporal.runs import read_run

log = structlog.get_logger(__name__)


class Upgrade:
    def __init__(self, client: Client, home: Home, record: Callable[[Batch], Awaitable[None]]) -> None:
        """`record` gives events to the journal."""
        self._client, self._home, self._store, self._record = client, home, Store.of(home), record

    async def everything(self) -> None:
        """Campaigns go first, since each of their missions reports to them as it starts."""
        started, archived = (
            {name.rpartition("/")[2] for name in self._store.listed(each)} for each in (STARTED, "archives")
        )
        work = [(self._campaign, name) for name in CampaignRecords(self._store).ids()]
        unfinished = [*sorted(started - archived), *pull_requests.unarchived(self._store)]
        for upgrade, workflow in work + [(self._mission, name) for name in unfinished]:
            try:
                await upgrade(workflow)
            except Exception:  # the others must go on, and the next worker tries this one again
                log.exception("not upgraded", workflow=workflow)

    async def chat_session(self, session: str, queue: str) -> None:
        if old := await self._stop(session):
            await self._start(old, at_last_turn(await self._last_run(session)), queue)

    async def _mission(self, workflow: str) -> None:
        """Or its pull request, which has the mission's state and carries on its events."""
        if not (old := await self._stop(workflow)):
            await self._archive(workflow)
            return
        run, mission = await self._last_run(workflow), pull_requests.mission_of(workflow)
        sessions = await self._stop_sessions(run)
        later = pull_requests.workflows(self._store, mission) if workflow != mission else []
        runs = [each for name in (mission, *later) async for each in histories.fetch(self._client, name)]
        recorded = await asyncio.to_thread(histories.envelopes, self._store, mission, runs)
        if recorded:
            await self._record(Batch(envelopes=tuple(recorded)))
        await self._start(old, missions.restarted(run, sessions, recorded), self._home.task_queue)

    async def _archive(self, mission: str) -> None:
        old = await self._describe(f"{mission}-archive")
        if old and _is_older(old) and old.status == WorkflowExecutionStatus.RUNNING:
            await self._client.start_workflow(
                names.ARCHIVE,
                ArchiveRequest(mission=mission),
                id=old.id,
                task_queue=self._home.task_queue,
                id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
            )

    async def _campaign(self, campaign: str) -> None:
        if not (old := await self._stop(campaign)):
            return
        await schedules.redirect(self._client, campaign, self._home.task_queue)
        run = await self._last_run(campaign)
        assigned = (each.mission for each in campaigns.last_published(run).open_assignments if not each.outcome)
        unstarted = [mission for mission in assigned if not await self._describe(mission)]
        await self._start(
            old, campaigns.restarted(run, await self._stop_sessions(run), unstarted), self._home.task_queue
        )

    async def _stop(self, workflow: str) -> WorkflowExecutionDescription | None:
        """The workflow's last run, if it is of an older version and has been terminated for an upgrade."""
        old = await self._describe(workflow)
        if not (old and _is_older(old)):
            return None
        if old.status == WorkflowExecutionStatus.RUNNING:
            with suppress_not_found():  # an old worker has just closed it, or continued it as new
                await self._client.get_workflow_handle(workflow, run_id=old.run_id).terminate(reason=histories.UPGRADED)
            return await self._stop(workflow)
        if old.status != WorkflowExecutionStatus.TERMINATED:
            return None
        last = (await self._client.get_workflow_handle(workflow, run_id=old.run_id).fetch_history()).events[-1]
        return old if last.workflow_execution_terminated_event_attributes.reason == histories.UPGRADED else None

    async def _stop_sessions(self, parent: RecordedRun) -> dict[str, RecordedRun]:
        """Temporal ends them with their parent, but in its own time."""
        runs = {}
        for child in (each for each in parent.entries if isinstance(each, ChildSession)):
            name = Session.model_validate_json(child.input).id
            await self._stop(name)
            if await self._describe(name):
                runs[name] = await self._last_run(name)
        return runs

    async def _start(self, old: WorkflowExecutionDescription, given: Value, queue: str) -> None:
        with suppress(WorkflowAlreadyStartedError):  # another worker was quicker
            await self._client.start_workflow(
                old.workflow_type,
                given,
                id=old.id,
                task_queue=queue,
                id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
                memo={histories.EARLIER_RUNS: await histories.first_runs(old)},
                search_attributes=_own_attributes(old),
                static_summary=await old.static_summary(),
            )
        log.info("upgraded", workflow=old.id, version=version_of(old.task_queue))

    async def _describe(self, workflow: str) -> WorkflowExecutionDescription | None:
        with suppress_not_found():
            return await self._client.get_workflow_handle(workflow).describe()
        return None

    async def _last_run(self, workflow: str) -> RecordedRun:
        history = await self._client.get_workflow_handle(workflow).fetch_history()
        return await asyncio.to_thread(read_run, self._store, history)


def _is_older(run: WorkflowExecutionDescription) -> bool:
    return version_of(run.task_queue) < WORKFLOW_VERSION


def _own_attributes(run: WorkflowExecutionDescription) -> TypedSearchAttributes:
    """The server sets others, which a client may not."""
    own = (names.PROJECT_ATTRIBUTE, names.STATUS_ATTRIBUTE)
    return TypedSearchAttributes([each for each in run.typed_search_attributes if each.key.name in own])
