"""Who may write to a repository on Gitea, which answers that directly only to the repository's administrators."""

from typing import Any
from urllib.parse import quote

from argus.forges.api import Api
from argus.forges.gitea import wire
from argus.forges.replies import Refused

_WRITE = ("write", "admin", "owner")
_HIDDEN = (403, 404)


def can_write(api: Api, root: str, user: str) -> bool:
    what = f"say whether {user} has write access"
    owner = api.get(root, what)["owner"]["login"]
    if user.lower() == owner.lower():
        return True
    if not api.site.token:
        return False
    direct = api.find(f"{root}/collaborators/{quote(user, safe='')}/permission", what, _HIDDEN)
    if direct and direct["permission"] in _WRITE:
        return True
    # Every writer can be assigned. So can an organization's teams that only read.
    if user.lower() not in {each["login"].lower() for each in api.get(f"{root}/assignees", what)}:
        return False
    try:
        teams = api.get(f"{root}/teams", what)
    except Refused as refusal:
        if refusal.status not in (*_HIDDEN, 405):
            raise
        return refusal.status == 405  # the owner is a person
    return _writes_by_teams(api, teams, user, what)


def _writes_by_teams(api: Api, teams: list[Any], user: str, what: str) -> bool:
    """For a user who can be assigned. One who is in no team can be only as a collaborator who writes."""
    in_no_team = True
    for team in teams:
        try:
            members = {each["login"].lower() for each in wire.pages(api, f"/teams/{team['id']}/members", what)}
        except Refused as refusal:
            if refusal.status not in _HIDDEN:
                raise
            members = None
        writes = team["permission"] in ("admin", "owner") or (team.get("units_map") or {}).get("repo.code") in _WRITE
        if writes and members and user.lower() in members:
            return True
        if not writes and (members is None or user.lower() in members):
            in_no_team = False
    return in_no_team
