"""The client's calls to Temporal. They have a loop of their own, so they work from plain code and from any loop."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from datetime import timedelta
from threading import Thread
from typing import Any, Literal, TypeVar

from temporalio.client import (
    Client,
    WorkflowExecutionStatus,
    WorkflowHistory,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from argus.core import names
from argus.core.campaign.orders import Instruction, Order
from argus.core.campaign.state import Campaign
from argus.core.errors import ArgusError, InputError
from argus.core.mission.replay_seed import ReplaySeed
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import MissionInput
from argus.core.text import first_paragraph
from argus.store import histories
from argus.system.home import Home
from argus.temporal import cluster, schedules
from argus.temporal.connection import connect

T = TypeVar("T")

_RPC_TIMEOUT = timedelta(seconds=30)
_ORDER_SECONDS = 120
_STUCK_AFTER_TRIES = 5


class Remote:
    def __init__(self, home: Home, address: str) -> None:
        self.address, self._home = address, home
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, daemon=True).start()
        self._client: Client = self.run(connect(home, address))

    def run(self, call: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise NotRunning("The mission is not running.") from error
            raise ArgusError(f"Temporal did not answer: {error.message}. See `argus status`.") from error

    def start(self, spec: MissionSpec, replay_seed: ReplaySeed | None = None) -> None:
        if self._home.cluster and not self.run(cluster.is_searchable(self._client)):
            spec = spec.but(searchable=False)
        attributes = {names.PROJECT_ATTRIBUTE: spec.project, names.STATUS_ATTRIBUTE: "running"}
        pairs = [SearchAttributePair(SearchAttributeKey.for_keyword(name), value) for name, value in attributes.items()]
        self.run(
            self._client.start_workflow(
                names.MISSION,
                MissionInput(start=spec, replay_seed=replay_seed),
                id=spec.id,
                task_queue=self._home.task_queue,
                static_summary=first_paragraph(spec.contract.intent),
                search_attributes=TypedSearchAttributes(pairs if spec.searchable else []),
                rpc_timeout=_RPC_TIMEOUT,
            )
        )

    def start_pull_request(self, workflow: str, given: MissionInput) -> None:
        with suppress(WorkflowAlreadyStartedError):  # by the same command, typed twice
            self.run(
                self._client.start_workflow(
                    names.PULL_REQUEST,
                    given,
                    id=workflow,
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                    task_queue=self._home.task_queue,
                    static_summary=f"The pull request of {given.start.id}",
                    rpc_timeout=_RPC_TIMEOUT,
                )
            )

    def start_campaign(self, campaign: Campaign) -> None:
        self.run(
            self._client.start_workflow(
                names.CAMPAIGN,
                campaign,
                id=campaign.id,
                task_queue=self._home.task_queue,
                static_summary=first_paragraph(campaign.pattern.contract.intent),
                rpc_timeout=_RPC_TIMEOUT,
            )
        )

    def order(self, campaign: str, instruction: Instruction) -> None:
        handle = self._client.get_workflow_handle(campaign)
        try:
            self.run(asyncio.wait_for(handle.execute_update("order", Order(instruction=instruction)), _ORDER_SECONDS))
        except WorkflowUpdateFailedError as refusal:
            raise InputError(getattr(refusal.cause, "message", str(refusal))) from None
        except (TimeoutError, WorkflowUpdateRPCTimeoutOrCancelledError):
            raise ArgusError("The campaign has not answered. See `argus status` and `argus campaign show`.") from None

    def unschedule(self, campaign: str) -> None:
        self.run(schedules.remove(self._client, campaign))

    def latest_run(self, campaign: str) -> list[WorkflowHistory]:
        """With its sessions. No earlier run is ever replayed."""

        async def fetch() -> list[WorkflowHistory]:
            run = await self._client.get_workflow_handle(campaign).fetch_history()
            children = (event.child_workflow_execution_started_event_attributes for event in run.events)
            sessions = [
                each.workflow_execution.workflow_id for each in children if each.workflow_type.name == names.SESSION
            ]
            return [run, *[history for name in sessions for history in await self._histories(name)]]

        return self.run(fetch())

    def prepare(self) -> None:
        self.run(cluster.prepare(self._client))

    def survey(self) -> cluster.ClusterFeatures:
        return self.run(cluster.survey(self._client, self._home.task_queue))

    def signal(self, mission: str, name: str, *arguments: object) -> None:
        self.run(self._client.get_workflow_handle(mission).signal(name, args=arguments, rpc_timeout=_RPC_TIMEOUT))

    def condition(self, workflow: str) -> Literal["open", "stuck", "closed"]:
        """Stuck means that the workflow's code fails on its own history, again and again."""
        description = self.run(self._client.get_workflow_handle(workflow).describe(rpc_timeout=_RPC_TIMEOUT))
        if description.status != WorkflowExecutionStatus.RUNNING:
            return "closed"
        return "stuck" if description.raw_description.pending_workflow_task.attempt >= _STUCK_AFTER_TRIES else "open"

    def histories(self, mission: str) -> list[WorkflowHistory]:
        return self.run(self._histories(mission))

    async def _histories(self, workflow: str) -> list[WorkflowHistory]:
        return [history async for history in histories.fetch(self._client, workflow)]


class NotRunning(InputError):
    pass
