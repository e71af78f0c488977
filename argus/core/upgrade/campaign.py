"""A campaign's new input: the last state that it published, with the action that was under way due again."""

from collections.abc import Collection, Mapping

from argus.core.campaign import activities as campaign_activities
from argus.core.campaign import rules
from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.signals import Wake
from argus.core.campaign.state import Campaign
from argus.core.upgrade.run import RecordedRun
from argus.core.upgrade.session import spent_in


def last_published(run: RecordedRun) -> Campaign:
    campaign = Campaign.model_validate_json(run.input)
    for each in run.activities:
        if each.name == campaign_activities.PUBLISH.name:
            campaign = Campaign.model_validate_json(each.request)
        elif each.name == campaign_activities.PUBLISH_CHANGES.name:
            campaign = CampaignChanges.model_validate_json(each.request).applied_to(campaign)
    return campaign


def restarted(run: RecordedRun, sessions: Mapping[str, RecordedRun], unstarted: Collection[str]) -> Campaign:
    """`unstarted` are the missions that it had assigned, and whose workflows do not exist."""
    campaign = last_published(run)
    for mission in unstarted:
        campaign = rules.unassigned(campaign, mission)
    for manager in campaign.campaign_budget.holds.keys() - campaign.assignments.keys():
        calls = sessions[manager].activities if manager in sessions else ()
        spent = spent_in({each.seq: each for activity in calls for each in activity.events}.values())
        campaign_budget = campaign.campaign_budget.charge(manager, spent, campaign.day(run.closed_at))
        campaign = campaign.but(campaign_budget=campaign_budget.release(manager)).with_wave(manager_spent=spent)
    wave = campaign.open_wave
    if wave and not wave.problems and all(each.wave != wave.number for each in campaign.assignments.values()):
        campaign = campaign.but(wave_due_at=wave.due_at)  # it was still being opened
    for signal in (each for each in run.late_signals if each.name == "wake"):
        campaign = rules.on_wake(campaign, Wake.model_validate_json(signal.inputs[0]).due_at)
    return rules.on_reminder(campaign).but(schedule_due=not campaign.ending)
