"""Discarding a mission's work. Its record and its patch stay, and nothing of the user's is ever deleted."""

from collections.abc import Callable
from pathlib import Path

from argus.client.records import DISCARDED, Records
from argus.core.activities import MissionId
from argus.core.errors import InputError
from argus.core.mission.state import Mission
from argus.repository import branches
from argus.store.campaigns import CampaignRecords
from argus.system.git import Git


def discard(records: Records, mission: Mission, tell: Callable[[str], None]) -> None:
    if obstacle := _obstacle(records, mission):
        raise InputError(f"{obstacle} Nothing was discarded.")
    _delete_branch(mission, tell)
    records.store.remember(f"{DISCARDED}/{mission.id}", MissionId(mission=mission.id))
    records.home.last_listing.unlink(missing_ok=True)


def _obstacle(records: Records, mission: Mission) -> str | None:
    name, request = f"Mission {mission.id}", mission.pull_request and mission.pull_request.request
    if not mission.ending:
        return f"{name} has not ended. Cancel it first."
    if not (mission.work and mission.work.whole.file_count):
        return f"{name} changed nothing."
    if request and request.state == "merged":
        return f"The pull request of mission {mission.id} has been merged."
    if mission.is_followed or (request and request.state == "open"):
        return f"{name} has a pull request. Close that first."
    if mission.spec.round and mission.delivery:
        return f"{name} added to the branch of mission {mission.spec.round.mission}, which holds other work too."
    campaign = CampaignRecords(records.store).get(mission.spec.campaign) if mission.spec.campaign else None
    if campaign and (assignment := campaign.assignments.get(mission.id)) and assignment.fate in (None, "landed"):
        return f"The work of mission {mission.id} belongs to the campaign {campaign.name}, which puts it on its branch."
    return None


def _delete_branch(mission: Mission, tell: Callable[[str], None]) -> None:
    delivery, root = mission.delivery, Path(mission.spec.sandbox_spec.repo)
    if not (delivery and delivery.commit and root.is_dir()):
        return
    git, branch = Git.of_operator(root), delivery.branch
    tip = branches.commit_of(git, f"refs/heads/{branch}")
    if tip and branches.in_use(git, branch):
        raise InputError(f"{branch} is checked out. Switch to another branch first. Nothing was discarded.")
    if tip and tip != delivery.commit:
        raise InputError(f"{branch} has changed since the mission made it, so it is yours. Nothing was discarded.")
    if branches.leads_to(git, delivery.commit, "HEAD"):
        raise InputError(f"You have merged {branch}, and only `git revert` takes that back. Nothing was discarded.")
    if tip and mission.captured.dirty:
        tell(f"{branch} is kept: it may be the only copy of work that you had not committed when the mission began.")
    elif tip:
        branches.delete(git, branch, tip)
        tell(f"{branch} is deleted. `git branch {branch} {tip[:12]}` brings it back.")
