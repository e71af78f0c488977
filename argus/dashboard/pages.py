"""The pages. Each gathers the views that the API also gives, and hands them to a template."""

from typing import Annotated, Literal, TypeAlias

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from argus.client.inbox import OpenWait
from argus.client.knowledge import ProjectKnowledge
from argus.client.views import patches
from argus.client.views.comparison import compare
from argus.client.views.paging import paged
from argus.client.views.sessions import Sessions
from argus.core.errors import InputError
from argus.dashboard.rendering import render
from argus.dashboard.sources import AnyPage, Argus, OneMission, PageNumber, Words

Group: TypeAlias = Literal["", "needs-you", "running", "succeeded", "stopped"]

_GROUPS: dict[Group, tuple[str, tuple[str, ...]]] = {
    "": ("All", ()),
    "needs-you": ("Needs you", ("waiting", "paused")),
    "running": ("Running", ("running",)),
    "succeeded": ("Succeeded", ("verified", "reviewed", "answered")),
    "stopped": ("Stopped", ("partial", "failed", "no_go", "cancelled")),
}
_SHORT_DIFF_FILES, _SHORT_DIFF_LINES = 5, 80
_ITEMS_ON_A_PAGE = 50
_ITEM_ORDER = ("working", "failed", "queued", "blocked", "done", "dropped")

router = APIRouter(include_in_schema=False)


class _Frame:
    """What surrounds every page: where it is, whether Argus is up, and how much waits."""

    def __init__(self, request: Request, argus: Argus) -> None:
        self._url, self._argus = request.url, argus

    def __call__(self, template: str, **content: object) -> Response:
        status, pending = self._argus.overview.status(), self._argus.signatures.candidates()
        to_decide = status.alive.get("waiting", 0) + len(pending)
        return render(template, url=self._url, status=status, pending=pending, to_decide=to_decide, **content)


Frame: TypeAlias = Annotated[_Frame, Depends()]


@router.get("/")
def missions(
    frame: Frame, argus: Argus, show: Group = "", project: str = "", q: Words = "", page: PageNumber = 1
) -> Response:
    overview = argus.overview
    return frame(
        "missions",
        listing=overview.missions(statuses=_GROUPS[show][1], project=project, text=q, page=page),
        recap=overview.recap(),
        projects=overview.projects(),
        groups=_GROUPS,
        chosen={"show": show, "project": project, "q": q},
    )


@router.get("/missions/{mission}")
def mission(frame: Frame, argus: Argus, details: OneMission, page: AnyPage = None) -> Response:
    waits = details.waits()
    return frame(
        "mission",
        mission=details.view,
        waits=waits,
        diffs=_short_diffs(argus, waits),
        contract=details.contract(),
        plan=details.plan(),
        attempts=details.attempts(page),
        replays=details.replays(),
    )


@router.get("/missions/{mission}/changes")
def changes(frame: Frame, argus: Argus, details: OneMission, patch: str = "", page: PageNumber = 1) -> Response:
    every = details.patches()
    shown = next((each for each in every if patch in ("", each.patch.ref)), None)
    if patch and not shown:
        raise InputError(f"Mission {details.view.id} has no such patch. If a wait showed it, that has been answered.")
    files = patches.files(patches.content(argus.records, shown.patch.ref), page) if shown else None
    return frame("changes", mission=details.view, patches=every, shown=shown, files=files)


@router.get("/missions/{mission}/sessions")
def sessions(frame: Frame, argus: Argus, details: OneMission, page: PageNumber = 1) -> Response:
    return frame("sessions", mission=details.view, sessions=Sessions(argus.records, details.view.id).all(page))


@router.get("/missions/{mission}/sessions/{session}")
def session(frame: Frame, argus: Argus, details: OneMission, session: str, page: AnyPage = None) -> Response:
    transcript = Sessions(argus.records, details.view.id).transcript(session, page)
    return frame("session", mission=details.view, **dict(transcript))


@router.get("/missions/{mission}/log")
def log(frame: Frame, details: OneMission, page: AnyPage = None) -> Response:
    return frame("log", mission=details.view, log=details.log(page))


@router.get("/missions/{mission}/compare/{other}")
def comparison(frame: Frame, argus: Argus, mission: str, other: str, page: PageNumber = 1) -> Response:
    found = compare(argus.records, mission, other)
    files = patches.files((found.patch or "").encode(), page)
    still = bool(found.a.ended_at and found.b.ended_at)
    return frame("comparison", mission=found.b, comparison=found, files=files, still=still)


@router.get("/approvals")
def approvals(frame: Frame, argus: Argus) -> Response:
    waits = argus.inbox.waits()
    return frame(
        "approvals",
        waits=waits,
        diffs=_short_diffs(argus, waits),
        approved=[each for each in argus.signatures.candidates(decided=True) if each.state in ("private", "shared")],
        project_names={each.id: each.name for each in argus.overview.projects()},
    )


@router.get("/knowledge")
def any_knowledge(frame: Frame, argus: Argus) -> Response:
    if projects := argus.overview.projects():
        return RedirectResponse(f"/knowledge/{projects[0].id}")
    return frame("knowledge", projects=[], knowledge=None)


@router.get("/knowledge/{project}")
def knowledge(frame: Frame, argus: Argus, project: str, version: int | None = None, page: PageNumber = 1) -> Response:
    found = ProjectKnowledge.named(argus.records, project).knowledge(version, page=page)
    return frame("knowledge", projects=argus.overview.projects(), knowledge=found)


@router.get("/campaigns")
def campaigns(frame: Frame, argus: Argus) -> Response:
    return frame("campaigns", campaigns=argus.campaigns.all())


@router.get("/campaigns/{campaign}")
def campaign(frame: Frame, argus: Argus, campaign: str, page: PageNumber = 1) -> Response:
    found = argus.campaigns.get(campaign)
    items = sorted(found.backlog, key=lambda item: (_ITEM_ORDER.index(item.state), item.priority))
    backlog = paged(len(items), page, _ITEMS_ON_A_PAGE, lambda span: items[span.start : span.stop])
    return frame("campaign", campaign=found, backlog=backlog)


def _short_diffs(argus: Argus, waits: list[OpenWait]) -> dict[str, tuple[patches.FileDiff, ...]]:
    """By wait, the patches that fit on their cards. A longer one is a link away."""
    return {
        wait.id: patches.files(patches.content(argus.records, patch.ref)).items
        for wait in waits
        if (patch := wait.patch)
        and patch.file_count <= _SHORT_DIFF_FILES
        and patch.added_lines + patch.removed_lines <= _SHORT_DIFF_LINES
    }
