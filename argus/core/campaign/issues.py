"""Keeping a campaign's backlog in step with the issues that have its label."""

from collections.abc import Mapping

from argus.core.campaign.backlog import MOST_ITEMS, Item
from argus.core.campaign.state import Campaign
from argus.core.text import headline

LEFT = "Its issue was closed, or lost the label."
_PREFIX = "issue:"


def number_of(item: Item) -> int | None:
    return int(item.id.removeprefix(_PREFIX)) if item.source == "issue" else None


def in_step(campaign: Campaign, titles: Mapping[int, str]) -> Campaign:
    """An item holds only its issue's title. The rest is read when its mission starts."""
    backlog = campaign.backlog
    for item in [each for each in backlog.items.values() if each.source == "issue"]:
        is_listed = number_of(item) in titles
        if is_listed and item.off_the_tracker:
            backlog = backlog.moved(item.id, "queued", off_the_tracker=False)
        elif not is_listed and item.state in ("queued", "failed"):
            backlog = backlog.moved(item.id, "dropped", LEFT, off_the_tracker=True)
        elif not is_listed and item.state == "working" and item.mission:
            campaign = _without(campaign, item.mission)
    every = (
        Item(id=f"{_PREFIX}{number}", text=headline(title, 300), source="issue") for number, title in titles.items()
    )
    room = MOST_ITEMS - sum(each.state not in ("done", "dropped") for each in backlog.items.values())
    return campaign.but(backlog=backlog.adding([each for each in every if each.id not in backlog.items][:room]))


def _without(campaign: Campaign, mission: str) -> Campaign:
    """A pull request that is open is left to the maintainers. Merging it is what closes the issue."""
    if campaign.assignments[mission].is_followed:
        return campaign
    return campaign.with_assignment(mission, is_unwanted=True, due=True)


def refused(campaign: Campaign, item: str, why: str) -> Campaign:
    """Each wave looks at it again."""
    return campaign.but(backlog=campaign.backlog.moved(item, "dropped", why, off_the_tracker=True))
