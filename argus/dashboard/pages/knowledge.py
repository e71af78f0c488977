"""What each project has learned."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from argus.client.knowledge import ProjectKnowledge
from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import Argus, PageNumber

router = APIRouter(prefix="/knowledge")


@router.get("")
def any_knowledge(frame: Frame) -> Response:
    if frame.projects:
        return RedirectResponse(f"/knowledge/{frame.projects[0].id}")
    return frame("knowledge", knowledge=None)


@router.get("/{project}")
def knowledge(frame: Frame, argus: Argus, project: str, version: int | None = None, page: PageNumber = 1) -> Response:
    return frame("knowledge", knowledge=ProjectKnowledge.named(argus.records, project).knowledge(version, page=page))
