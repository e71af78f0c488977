"""The activities that only campaigns call."""

from datetime import datetime

from argus.core.activities import ActivitySpec, Nothing
from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.state import Campaign, CampaignSchedule, MissionOutcome
from argus.core.values import Tree, Value
from argus.core.workspace import SandboxSpec


class Scheduling(Value):
    campaign: str
    timetable: CampaignSchedule
    created_at: datetime
    paused: bool


class Upcoming(Value):
    times: tuple[datetime, ...]


class MergeBranch(Value):
    sandbox_spec: SandboxSpec
    branch: str
    last_tip: str
    """Where the branch is made, if it is missing."""
    theirs: str | None = None
    message: str = ""
    when: datetime


class MergedBranch(Value):
    """No ref has moved yet."""

    tip: str
    commit: str
    """What the branch could advance to. It is the tip if there is nothing to merge, or if the merge cannot be had."""
    conflicts: str = ""
    obstacle: str = ""
    """Something that the user must clear away first."""


class Advance(Value):
    sandbox_spec: SandboxSpec
    branch: str
    old: str
    new: str


class Adopt(Value):
    sandbox_spec: SandboxSpec
    commit: str


class Adopted(Value):
    tree: Tree


class CampaignMission(Value):
    """A mission or a copy of the branch, either of which works with its campaign's credentials."""

    campaign: str
    id: str


class FindMission(Value):
    mission: str
    ending: bool
    """The mission has reported its end, so its workflow is about to close."""


class FoundMission(Value):
    outcome: MissionOutcome | None


class BranchCopy(Value):
    campaign: str
    sandbox_spec: SandboxSpec


class CampaignId(Value):
    campaign: str


PUBLISH = ActivitySpec("publish_campaign", Campaign, Nothing)
PUBLISH_CHANGES = ActivitySpec("publish_campaign_changes", CampaignChanges, Nothing)
SCHEDULE = ActivitySpec("schedule_campaign", Scheduling, Upcoming)
REMOVE_SCHEDULE = ActivitySpec("disband_campaign", CampaignId, Nothing)
ERASE = ActivitySpec("erase_campaign", CampaignId, Nothing)
MERGE = ActivitySpec("merge_for_campaign", MergeBranch, MergedBranch)
ADVANCE = ActivitySpec("advance_campaign_branch", Advance, Nothing)
ADOPT = ActivitySpec("adopt_commit", Adopt, Adopted)
REGISTER_MISSION = ActivitySpec("enlist_mission", CampaignMission, Nothing)
FIND_MISSION = ActivitySpec("look_for_outcome", FindMission, FoundMission)
PREPARE_COPY = ActivitySpec("set_bench", CampaignMission, Nothing)
CLEAR_COPY = ActivitySpec("clear_bench", BranchCopy, Nothing)
