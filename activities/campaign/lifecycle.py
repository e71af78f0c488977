"""The activities that keep a campaign's record, Schedule, branch copies and missions."""

from asyncio import to_thread, wait_for
from collections.abc import Sequence
from contextlib import suppress

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError

from argus.activities.runtime import Runtime, implements
from argus.activities.runtime.records import recorded_events
from argus.activities.workspace import Workspaces
from argus.core.activities import MissionId, Nothing
from argus.core.campaign import activities as campaign_activities
from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.state import Campaign, MissionOutcome
from argus.core.mission import events as e
from argus.core.mission.fold import folded
from argus.core.mission.spend import Spend
from argus.store import pull_requests
from argus.store.campaigns import CampaignRecords
from argus.store.content import STARTED
from argus.system.files import delete_tree
from argus.temporal import schedules

_CLOSING_SECONDS = 60


@implements(campaign_activities.PUBLISH)
async def publish(runtime: Runtime, campaign: Campaign) -> Nothing:
    await to_thread(CampaignRecords(runtime.store).put, campaign)
    return Nothing()


@implements(campaign_activities.PUBLISH_CHANGES)
async def publish_changes(runtime: Runtime, changes: CampaignChanges) -> Nothing:
    await to_thread(CampaignRecords(runtime.store).change, changes)
    return Nothing()


@implements(campaign_activities.ERASE)
async def erase(runtime: Runtime, request: campaign_activities.CampaignId) -> Nothing:
    await to_thread(CampaignRecords(runtime.store).erase, request.campaign)
    return Nothing()


@implements(campaign_activities.SCHEDULE)
async def schedule(runtime: Runtime, request: campaign_activities.Scheduling) -> campaign_activities.Upcoming:
    return campaign_activities.Upcoming(
        times=await schedules.ensure(activity.client(), request, runtime.home.task_queue)
    )


@implements(campaign_activities.REMOVE_SCHEDULE)
async def remove_schedule(runtime: Runtime, request: campaign_activities.CampaignId) -> Nothing:
    await to_thread(runtime.credentials.forget, request.campaign)
    await schedules.remove(activity.client(), request.campaign)
    return Nothing()


@implements(campaign_activities.PREPARE_COPY)
async def prepare_copy(runtime: Runtime, copy: campaign_activities.CampaignMission) -> Nothing:
    await to_thread(runtime.credentials.lend, copy.campaign, copy.id)
    return Nothing()


@implements(campaign_activities.CLEAR_COPY)
async def clear_copy(runtime: Runtime, copy: campaign_activities.BranchCopy) -> Nothing:
    name = copy.sandbox_spec.mission
    await Workspaces(runtime.home.missions / name, copy.sandbox_spec, {}).close_all()
    await to_thread(delete_tree, runtime.home.missions / name)
    await to_thread(runtime.credentials.forget, name)
    for owner in (name, copy.campaign):  # what only retries needed
        await to_thread(runtime.store.forget, f"missions/{owner}")
    return Nothing()


@implements(campaign_activities.REGISTER_MISSION)
async def register_mission(runtime: Runtime, mission: campaign_activities.CampaignMission) -> Nothing:
    await to_thread(runtime.credentials.lend, mission.campaign, mission.id)
    await to_thread(runtime.store.remember, f"{STARTED}/{mission.id}", MissionId(mission=mission.id))
    return Nothing()


@implements(campaign_activities.FIND_MISSION)
async def find_mission(runtime: Runtime, request: campaign_activities.FindMission) -> campaign_activities.FoundMission:
    """A mission with a pull request has its outcome once that is followed no further."""
    if not await _has_closed(request.mission, wait=request.ending):
        return campaign_activities.FoundMission(outcome=None)
    workflows = await to_thread(pull_requests.workflows, runtime.store, request.mission)
    if workflows and not await _has_closed(workflows[-1], wait=request.ending):
        return campaign_activities.FoundMission(outcome=None)
    envelopes = await recorded_events(runtime, request.mission, *workflows)
    return campaign_activities.FoundMission(outcome=await to_thread(_outcome, envelopes))


async def _has_closed(workflow: str, *, wait: bool) -> bool:
    handle = activity.client().get_workflow_handle(workflow)
    if wait:
        with suppress(WorkflowFailureError, TimeoutError):
            await wait_for(handle.result(), _CLOSING_SECONDS)
    return (await handle.describe()).status != WorkflowExecutionStatus.RUNNING


def _outcome(envelopes: Sequence[e.Envelope]) -> MissionOutcome:
    mission = folded(envelopes)
    opinions = (each.event.opinion for each in envelopes if isinstance(each.event, e.WorkReviewed))
    vetoes = sum(opinion.verdict != "accept" for opinion in opinions)
    spent = Spend.of(envelopes).amount
    if not (mission and mission.ending):
        return MissionOutcome(
            status="failed", reason="Its workflow closed without an ending.", spent=spent, vetoes=vetoes
        )
    outcome = MissionOutcome(status=mission.ending.status, reason=mission.ending.reason, spent=spent, vetoes=vetoes)
    if state := mission.pull_request:
        reason = state.ending or "The workflow of its pull request closed without an ending."
        return outcome.but(spent=spent + state.spent, reason=reason, pull_request=state.request)
    return outcome.but(commit=mission.delivery.commit, contract=mission.contract) if mission.delivery else outcome
