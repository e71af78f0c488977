"""The mission: it walks the stage table, and is the one writer of its contract, budget, leases and waits."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from temporalio import workflow

from argus.core import activities, names
from argus.core.authority.leases import Grant
from argus.core.authority.waits import LONGEST_GUIDANCE, Answer, Approve, Resolve, Resume, Say
from argus.core.mission import events as e
from argus.core.mission.stages import Stage, Trigger
from argus.core.mission.state import MissionInput
from argus.core.session.state import Ask
from argus.core.text import clip, sendable
from argus.workflows import children, notify
from argus.workflows.calls import ActivityCaller, history_is_long
from argus.workflows.mission import ending
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.campaign_reports import report_progress, report_to_campaign
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.requests import SessionRequests
from argus.workflows.mission.stages import Stages
from argus.workflows.mission.state import Stop
from argus.workflows.signals import ignoring_malformed, take_over


@workflow.defn(name=names.MISSION)
class MissionWorkflow:
    @workflow.init
    def __init__(self, given: MissionInput) -> None:
        ctx = self._ctx = MissionContext(given)
        checks = Checks(ctx)
        self._authority = Authority(ctx, checks)
        self._requests = SessionRequests(ctx, self._authority, checks)
        stages = Stages(ctx, self._authority, checks)
        self._scheduler = stages.scheduler
        self._stages: dict[Stage, Callable[[], Awaitable[Trigger]]] = {
            "contract": stages.contract,
            "allocation": stages.allocation,
            "dispatch": stages.dispatch,
            "execution": stages.execution,
            "inspection": stages.inspection,
            "rollback": stages.rollback,
            "gating": stages.gating,
            "admission": stages.admission,
            "delivery": stages.delivery,
        }
        self._unsent: activities.Notice | None = None

    @workflow.run
    async def run(self, given: MissionInput) -> e.MissionEnded:
        ctx = self._ctx
        take_over(self, given.restart.signals)
        reporting = asyncio.create_task(report_progress(lambda: ctx.mission))
        while True:
            await ctx.calls.run(self._run_stages(), on_cancel=self.cancel)
            if ctx.mission.ending:
                await reporting
                await report_to_campaign(ctx.mission)
                if ctx.mission.ending.opens_request:
                    await children.start_pull_request(ctx.mission, ctx.calls)
                await children.start_archive(self._unsent)
                return ctx.mission.ending
            if not ctx.state.stops:
                workflow.continue_as_new(MissionInput(start=ctx.mission, outbox=ctx.calls.outbox))

    async def _run_stages(self) -> None:
        """Each stage returns a trigger, and the table in `core.mission.stages` says which stage that leads to.

        This returns early, between two stages and with no task running, when it is time to continue as new.
        """
        ctx, scheduler = self._ctx, self._scheduler
        async with self._stopping_on_error():
            await ctx.waits.await_inherited()
            if ctx.mission.stage not in ("delivery", "end") and not ctx.state.stops:
                scheduler.resume()
        while (stage := ctx.mission.stage) != "end":
            if history_is_long() and not ctx.state.stops and not scheduler.busy:
                return
            async with self._stopping_on_error():
                if stage != "delivery":
                    await ctx.waits.unpaused()
                ctx.emit(e.StageEnded(trigger=await self._stages[stage]()))
                if ctx.mission.stage == "allocation" and ctx.replay_seed and ctx.replay_seed.standing:
                    ctx.emit(e.WorkInherited(standing=ctx.replay_seed.standing))
        if not ctx.mission.ending:
            self._unsent = await ending.end(ctx)

    @asynccontextmanager
    async def _stopping_on_error(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            await ending.wind_down(self._ctx, self._scheduler, error)

    # From sessions

    @workflow.signal
    async def ask(self, ask: Ask) -> None:
        await self._requests.answer(ask)

    # From the operator. Each is a plain signal, so Temporal's own UI and CLI can send it too.

    @workflow.signal
    @ignoring_malformed
    def approve(self, approval: str | Approve) -> None:
        given = Approve(wait=approval) if isinstance(approval, str) else approval
        self._ctx.waits.answer(
            given.wait, Answer(reply="approve", uses=given.uses, expires_in_seconds=given.expires_in_seconds)
        )

    @workflow.signal
    @ignoring_malformed
    def deny(self, wait: str) -> None:
        self._ctx.waits.answer(wait, Answer(reply="deny"))

    @workflow.signal
    @ignoring_malformed
    def resolve(self, resolution: Resolve) -> None:
        self._ctx.waits.answer(resolution.wait, Answer(reply="happened" if resolution.happened else "did_not_happen"))

    @workflow.signal
    @ignoring_malformed
    def answer(self, said: Say) -> None:
        self._ctx.waits.answer(
            said.wait, Answer(reply="answer", text=clip(sendable(said.text.strip()), LONGEST_GUIDANCE))
        )

    @workflow.signal
    @ignoring_malformed
    def pause(self) -> None:
        self._record(e.PauseChanged(paused=True))

    @workflow.signal
    @ignoring_malformed
    def resume(self, resume: Resume | None = None) -> None:
        if not self._ctx.mission.ending:
            self._ctx.waits.resume(resume or Resume())

    @workflow.signal
    @ignoring_malformed
    def steer(self, text: str) -> None:
        if text.strip():
            self._record(e.MissionSteered(text=clip(sendable(text.strip()), LONGEST_GUIDANCE)))

    @workflow.signal
    @ignoring_malformed
    def cancel(self) -> None:
        self._ctx.state.stop(Stop("cancelled", "The operator cancelled the mission."))

    @workflow.signal
    @ignoring_malformed
    def grant(self, grant: Grant) -> None:
        if not self._ctx.mission.ending and grant.action.effect in self._ctx.mission.contract.effects:
            self._authority.issue(grant)

    @workflow.signal
    @ignoring_malformed
    def revoke(self, lease: str) -> None:
        if lease in self._ctx.mission.leases:
            self._record(e.LeaseRevoked(lease=lease))

    def _record(self, event: e.MissionEvent) -> None:
        if not self._ctx.mission.ending:
            self._ctx.emit(event)


@workflow.defn(name=names.ARCHIVE)
class ArchiveWorkflow:
    """Outlives its mission, because a history can be exported whole only once it is closed."""

    @workflow.run
    async def run(self, request: activities.ArchiveRequest) -> None:
        calls = ActivityCaller(request.mission, e.Outbox())
        await calls.call(activities.ARCHIVE, request, "Export the histories to the store")
        if request.unsent:
            await notify.retry(calls, request.unsent, lambda seconds: calls.until(lambda: False, seconds))
            await calls.call(activities.ARCHIVE, request.but(unsent=None), "Forget the credentials")
