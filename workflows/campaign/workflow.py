"""The campaign: the one writer of its backlog and budget. It takes one action at a time, as `rules` says."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import assert_never

from temporalio import workflow
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import ApplicationError

from argus.core import names
from argus.core.campaign import activities as campaign_activities
from argus.core.campaign import rules
from argus.core.campaign.orders import Order, obey
from argus.core.campaign.signals import MissionProgress, Wake
from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.core.session.state import Ask
from argus.workflows.calls import ActivityFailed, Interrupted, history_is_long
from argus.workflows.campaign.context import CampaignContext
from argus.workflows.campaign.manager import Manager
from argus.workflows.campaign.missions import Missions
from argus.workflows.campaign.waves import Waves

_DUE_AT = SearchAttributeKey.for_datetime("TemporalScheduledStartTime")
_REMINDER = timedelta(minutes=15)


@workflow.defn(name=names.CAMPAIGN)
class CampaignWorkflow:
    @workflow.init
    def __init__(self, campaign: Campaign) -> None:
        self._ctx = CampaignContext(campaign)
        self._manager = Manager(self._ctx)
        self._waves = Waves(self._ctx, self._manager)
        self._missions = Missions(self._ctx)

    @workflow.run
    async def run(self, campaign: Campaign) -> None:
        ctx = self._ctx
        background = [asyncio.create_task(each) for each in (ctx.keep_published(), ctx.announce_problems())]
        await ctx.calls.run(self._work(), on_cancel=self._end_now)
        await ctx.published()
        await workflow.wait_condition(workflow.all_handlers_finished)
        if not ctx.campaign.ending:
            workflow.continue_as_new(ctx.carried)
        for task in background:
            task.cancel()
        if ctx.campaign.deleting:
            await ctx.call(
                campaign_activities.ERASE, campaign_activities.CampaignId(campaign=campaign.id), "Delete the record"
            )

    async def _work(self) -> None:
        ctx = self._ctx
        if not ctx.campaign.founded:
            await self._initialize()
        while not ctx.campaign.ending and not history_is_long():
            try:
                if action := rules.next_action(ctx.campaign, workflow.now()):
                    await self._do(action)
                else:
                    await self._idle()
            except Interrupted:
                pass
            except Exception as error:  # left alone, it would fail the workflow task for ever, unseen
                ctx.campaign = ctx.campaign.but(problem=f"A fault in Argus paused it: {error!r}", paused=True)
                await self._idle()

    async def _initialize(self) -> None:
        """Only the server can say whether a timetable is valid, so a campaign may end before it has begun."""
        try:
            await self._schedule()
            if not self._ctx.campaign.upcoming:
                raise InputError("The schedule has no time ahead of it. Check --cron, --every and --until.")
            await self._ctx.merge(None)
        except (ActivityFailed, InputError) as failure:
            await self._close(str(failure))
        else:
            self._ctx.campaign = self._ctx.campaign.but(founded=True)

    async def _do(self, action: rules.CampaignAction) -> None:
        ctx = self._ctx
        match action.kind:
            case "schedule":
                try:
                    await self._schedule()
                except ActivityFailed as failure:
                    ctx.campaign = ctx.campaign.but(problem=f"Its Schedule was not updated: {failure}")
            case "look":
                await self._missions.look(action.subject)
            case "land":
                await self._missions.land(action.subject)
            case "start":
                await self._missions.start(action.subject)
            case "wave":
                await self._waves.begin()
            case "rest":
                ctx.campaign = rules.wave_closed(ctx.campaign, workflow.now())
            case "close":
                await self._close("It was deleted." if ctx.campaign.deleting else "Its end date has passed.")
            case _:
                assert_never(action.kind)

    async def _idle(self) -> None:
        """Wait for a change, for the end date, or until it is time to poll the open missions."""
        ctx, before, now = self._ctx, self._ctx.campaign, workflow.now()
        alarms = [_REMINDER] if before.open_assignments else []
        if before.timetable.until and not before.is_over(now):
            alarms.append(before.timetable.until - now)
        try:
            await workflow.wait_condition(
                lambda: ctx.campaign is not before or history_is_long(), timeout=min(alarms, default=None)
            )
        except TimeoutError:
            ctx.campaign = rules.on_reminder(ctx.campaign)

    async def _schedule(self) -> None:
        ctx = self._ctx
        campaign = ctx.campaign = ctx.campaign.but(schedule_due=False)
        request = campaign_activities.Scheduling(
            campaign=campaign.id, timetable=campaign.timetable, created_at=campaign.created_at, paused=campaign.paused
        )
        upcoming = await ctx.call(campaign_activities.SCHEDULE, request, "Set the Schedule")
        ctx.campaign = ctx.campaign.but(upcoming=upcoming.times)

    async def _close(self, why: str) -> None:
        ctx = self._ctx
        with suppress(ActivityFailed):  # `campaign delete` tries again
            await ctx.call(
                campaign_activities.REMOVE_SCHEDULE,
                campaign_activities.CampaignId(campaign=ctx.campaign.id),
                "Remove the Schedule and keys",
            )
        ctx.campaign = ctx.campaign.but(ending=why, upcoming=())

    def _end_now(self) -> None:
        """A campaign that is cancelled in Temporal's UI ends as it would on its end date."""
        campaign = self._ctx.campaign
        self._ctx.campaign = campaign.but(timetable=campaign.timetable.but(until=workflow.now()))

    @workflow.update
    async def order(self, order: Order) -> None:
        ctx = self._ctx
        try:
            ctx.campaign = obey(ctx.campaign, order.instruction, workflow.now())
        except InputError as refusal:
            raise ApplicationError(str(refusal), type="input") from None
        await ctx.published()

    @workflow.signal
    def wake(self, wake: Wake) -> None:
        self._ctx.campaign = rules.on_wake(self._ctx.campaign, wake.due_at)

    @workflow.signal
    def progress(self, progress: MissionProgress) -> None:
        self._ctx.campaign = rules.on_progress(self._ctx.campaign, progress, workflow.now())

    @workflow.signal
    def ask(self, ask: Ask) -> None:
        self._manager.asks.append(ask)


@workflow.defn(name=names.WAKE)
class WakeWorkflow:
    """The workflow that the Schedule starts, since a Schedule cannot signal. The campaign decides if a wave is due."""

    @workflow.run
    async def run(self, given: campaign_activities.CampaignId) -> None:
        due_at = workflow.info().typed_search_attributes.get(_DUE_AT) or workflow.now()
        await workflow.get_external_workflow_handle(given.campaign).signal("wake", Wake(due_at=due_at))
