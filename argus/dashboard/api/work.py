"""A mission's work: reading it, asking for changes, and taking or discarding it."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from argus.client.launch.comments import LineComment
from argus.client.views import MissionView, patches
from argus.client.views.details import NamedPatch
from argus.client.views.paging import Page
from argus.client.views.review import ReviewView
from argus.core.values import Value
from argus.dashboard.api.body import Body
from argus.dashboard.sources import Argus, OneMission, PageNumber

router = APIRouter()


class Comments(Body):
    comments: tuple[LineComment, ...] = ()
    text: str = ""
    """About the work as a whole."""


class Choice(Body):
    draft: bool = False
    partial: bool = False


class Applied(Value):
    applied: bool
    """False if the working tree had the patch already."""
    message: str


@router.get("/missions/{mission}/review")
def show_review(details: OneMission, page: PageNumber = 1) -> ReviewView:
    return details.review(page)


@router.get("/missions/{mission}/patches")
def list_patches(details: OneMission) -> list[NamedPatch]:
    return details.patches()


@router.post("/missions/{mission}/follow-up")
def request_changes(argus: Argus, mission: str, comments: Comments) -> MissionView:
    """Returns the new mission, which uses the models of this one."""
    return argus.client.request_changes(mission, comments.comments, comments.text)


@router.post("/missions/{mission}/apply")
def apply_work(argus: Argus, details: OneMission, choice: Choice | None = None) -> Applied:
    applied = argus.client.apply(details.view.id, **dict(choice or Choice()))
    return Applied(applied=applied, message=f"{'Applied to' if applied else 'Already in'} {details.view.repo}.")


@router.post("/missions/{mission}/pull-request")
def open_pull_request(argus: Argus, mission: str) -> MissionView:
    """Returns once the request is open, or the mission waits for an answer."""
    return argus.client.pull_request(mission)


@router.post("/missions/{mission}/discard")
def discard_work(argus: Argus, mission: str) -> MissionView:
    return argus.client.discard(mission)


@router.get("/content/{ref}", response_class=PlainTextResponse)
def show_content(argus: Argus, ref: str) -> PlainTextResponse:
    """A patch or an output, byte for byte."""
    return PlainTextResponse(patches.content(argus.records, ref))


@router.get("/patches/{ref}")
def show_patch(argus: Argus, ref: str, page: PageNumber = 1) -> Page[patches.FileDiff]:
    return patches.files(patches.content(argus.records, ref), page)
