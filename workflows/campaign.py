"""The campaign: the one writer of its backlog and budget. It does one chore at a time, as `campaign_rules` says."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import assert_never

from temporalio import workflow
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import ApplicationError

from argus.core import campaign_rules as rules
from argus.core import campaign_steps as own
from argus.core import names
from argus.core.campaign import Campaign
from argus.core.campaign_orders import Order, obey
from argus.core.campaign_signals import Progress, Wake
from argus.core.errors import InputError
from argus.core.session import Ask
from argus.workflows.campaign_manager import Manager
from argus.workflows.campaign_missions import Missions
from argus.workflows.campaign_office import Office
from argus.workflows.campaign_waves import Waves
from argus.workflows.link import Interrupted, StepFailed, history_is_long

_DUE_AT = SearchAttributeKey.for_datetime("TemporalScheduledStartTime")
_REMINDER = timedelta(minutes=15)


@workflow.defn(name=names.CAMPAIGN)
class CampaignWorkflow:
    @workflow.init
    def __init__(self, campaign: Campaign) -> None:
        self._office = Office(campaign)
        self._manager = Manager(self._office)
        self._waves = Waves(self._office, self._manager)
        self._missions = Missions(self._office)
        self._office.link.interrupted = campaign.deleting

    @workflow.run
    async def run(self, campaign: Campaign) -> None:
        office = self._office
        beside = [asyncio.create_task(each) for each in (office.keep_published(), office.keep_operator_told())]
        await office.link.run(self._work(), on_cancel=self._end_now)
        await office.published()
        await workflow.wait_condition(workflow.all_handlers_finished)
        if not office.campaign.ending:
            workflow.continue_as_new(office.carried)
        for task in beside:
            task.cancel()
        if office.campaign.deleting:
            await office.call(own.ERASE, own.CampaignId(campaign=campaign.id), "Delete the record")

    async def _work(self) -> None:
        office = self._office
        if not office.campaign.founded:
            await self._found()
        while not office.campaign.ending and not history_is_long():
            try:
                if chore := rules.next_chore(office.campaign, workflow.now()):
                    await self._do(chore)
                else:
                    await self._idle()
            except Interrupted:
                pass
            except Exception as error:  # left alone, it would fail the workflow task for ever, unseen
                office.campaign = office.campaign.but(problem=f"A fault in Argus paused it: {error!r}", paused=True)
                await self._idle()

    async def _found(self) -> None:
        """Only the server can say whether a timetable is valid, so a campaign may end before it has begun."""
        try:
            await self._schedule()
            if not self._office.campaign.upcoming:
                raise InputError("The schedule has no time ahead of it. Check --cron, --every and --until.")
            await self._office.merge(None)
        except (StepFailed, InputError) as failure:
            await self._close(str(failure))
        else:
            self._office.campaign = self._office.campaign.but(founded=True)

    async def _do(self, chore: rules.Chore) -> None:
        office = self._office
        match chore.kind:
            case "schedule":
                try:
                    await self._schedule()
                except StepFailed as failure:
                    office.campaign = office.campaign.but(problem=f"Its Schedule was not updated: {failure}")
            case "look":
                await self._missions.look(chore.subject)
            case "land":
                await self._missions.land(chore.subject)
            case "start":
                await self._missions.start(chore.subject)
            case "wave":
                await self._waves.begin()
            case "rest":
                office.campaign = rules.rested(office.campaign, workflow.now())
            case "close":
                await self._close("It was deleted." if office.campaign.deleting else "Its end date has passed.")
            case _:
                assert_never(chore.kind)

    async def _idle(self) -> None:
        """Until something changes, the end date comes, or it is time to look at the open missions unasked."""
        office, before, now = self._office, self._office.campaign, workflow.now()
        alarms = [_REMINDER] if before.open_assignments else []
        if before.timetable.until and not before.is_over(now):
            alarms.append(before.timetable.until - now)
        try:
            await workflow.wait_condition(
                lambda: office.campaign is not before or history_is_long(), timeout=min(alarms, default=None)
            )
        except TimeoutError:
            office.campaign = rules.reminded(office.campaign)

    async def _schedule(self) -> None:
        office = self._office
        campaign = office.campaign = office.campaign.but(schedule_due=False)
        request = own.Scheduling(
            campaign=campaign.id, timetable=campaign.timetable, created_at=campaign.created_at, paused=campaign.paused
        )
        upcoming = await office.call(own.SCHEDULE, request, "Set the Schedule")
        office.campaign = office.campaign.but(upcoming=upcoming.times)

    async def _close(self, why: str) -> None:
        office = self._office
        with suppress(StepFailed):  # `campaign delete` tries again
            await office.call(own.DISBAND, own.CampaignId(campaign=office.campaign.id), "Remove the Schedule and keys")
        office.campaign = office.campaign.but(ending=why, upcoming=())

    def _end_now(self) -> None:
        """Cancelled in Temporal's UI, it ends as it would on its end date."""
        campaign = self._office.campaign
        self._office.campaign = campaign.but(timetable=campaign.timetable.but(until=workflow.now()))

    @workflow.update
    async def order(self, order: Order) -> None:
        office = self._office
        try:
            office.campaign = obey(office.campaign, order.instruction, workflow.now())
        except InputError as refusal:
            raise ApplicationError(str(refusal), type="input") from None
        office.link.interrupted = office.campaign.deleting
        await office.published()

    @workflow.signal
    def wake(self, wake: Wake) -> None:
        self._office.campaign = rules.woken(self._office.campaign, wake.due_at)

    @workflow.signal
    def progress(self, progress: Progress) -> None:
        self._office.campaign = rules.heard(self._office.campaign, progress, workflow.now())

    @workflow.signal
    def ask(self, ask: Ask) -> None:
        self._manager.asks.append(ask)


@workflow.defn(name=names.WAKE)
class WakeWorkflow:
    """All that the Schedule starts. A Schedule cannot signal, and the campaign decides whether a wave is due."""

    @workflow.run
    async def run(self, given: own.CampaignId) -> None:
        due_at = workflow.info().typed_search_attributes.get(_DUE_AT) or workflow.now()
        await workflow.get_external_workflow_handle(given.campaign).signal("wake", Wake(due_at=due_at))
