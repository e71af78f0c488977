"""The list of missions, and the form that starts one."""

from typing import Literal, TypeAlias

from fastapi import APIRouter, Response

from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import Argus, PageNumber, Words
from argus.system.files import work_tree_of

Group: TypeAlias = Literal["", "needs-you", "running", "succeeded", "stopped"]

_GROUPS: dict[Group, tuple[str, tuple[str, ...]]] = {
    "": ("All", ()),
    "needs-you": ("Needs you", ("waiting", "paused")),
    "running": ("Running", ("running",)),
    "succeeded": ("Succeeded", ("verified", "reviewed", "answered")),
    "stopped": ("Stopped", ("partial", "failed", "no_go", "cancelled")),
}

router = APIRouter()


@router.get("/")
def missions(
    frame: Frame, argus: Argus, show: Group = "", project: str = "", q: Words = "", page: PageNumber = 1
) -> Response:
    overview = argus.overview
    return frame(
        "missions",
        listing=overview.missions(statuses=_GROUPS[show][1], project=project, text=q, page=page),
        recap=overview.recap(),
        troubled=overview.troubled(),
        campaigns=[each for each in argus.campaigns.all() if each.status != "ended"],
        groups=_GROUPS,
        chosen={"show": show, "project": project, "q": q},
    )


@router.get("/new")
def new_mission(frame: Frame, argus: Argus, project: str = "") -> Response:
    """The project that was asked for comes first, then the one where `argus ui` runs, then that of the last mission."""
    asked = (each.repo for each in frame.projects if each.id == project)
    latest = (each.repo for each in argus.overview.missions().missions.items)
    likely = [*asked, *map(str, filter(None, [work_tree_of(".")])), *latest, *(each.repo for each in frame.projects)]
    return frame("new", repos=list(dict.fromkeys(likely)), folders=likely, still=True)
