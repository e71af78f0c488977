"""The activities that only campaigns call."""

from datetime import datetime

from argus.core.campaign import Campaign, Outcome, Timetable
from argus.core.campaign_changes import Changes
from argus.core.steps import Nothing, Step
from argus.core.values import Tree, Value
from argus.core.workspace import Site


class Scheduling(Value):
    campaign: str
    timetable: Timetable
    created_at: datetime
    paused: bool


class Upcoming(Value):
    times: tuple[datetime, ...]


class Merge(Value):
    site: Site
    branch: str
    last_tip: str
    """Where the branch is made, if it is missing."""
    theirs: str | None = None
    message: str = ""
    when: datetime


class Merged(Value):
    """No ref has moved yet."""

    tip: str
    commit: str
    """What the branch could advance to. It is the tip if there is nothing to merge, or if the merge cannot be had."""
    conflicts: str = ""
    obstacle: str = ""
    """Something that the user must clear away first."""


class Advance(Value):
    site: Site
    branch: str
    old: str
    new: str


class Adopt(Value):
    site: Site
    commit: str


class Adopted(Value):
    tree: Tree


class Member(Value):
    """A mission or a bench, either of which works with its campaign's credentials."""

    campaign: str
    id: str


class Sought(Value):
    mission: str
    ending: bool
    """It has said that it ended, so its workflow is about to close."""


class Sighting(Value):
    outcome: Outcome | None


class Bench(Value):
    campaign: str
    site: Site


class CampaignId(Value):
    campaign: str


PUBLISH = Step("publish_campaign", Campaign, Nothing)
PUBLISH_CHANGES = Step("publish_campaign_changes", Changes, Nothing)
SCHEDULE = Step("schedule_campaign", Scheduling, Upcoming)
DISBAND = Step("disband_campaign", CampaignId, Nothing)
ERASE = Step("erase_campaign", CampaignId, Nothing)
MERGE = Step("merge_for_campaign", Merge, Merged)
ADVANCE = Step("advance_campaign_branch", Advance, Nothing)
ADOPT = Step("adopt_commit", Adopt, Adopted)
ENLIST = Step("enlist_mission", Member, Nothing)
LOOK = Step("look_for_outcome", Sought, Sighting)
SET_BENCH = Step("set_bench", Member, Nothing)
CLEAR_BENCH = Step("clear_bench", Bench, Nothing)
