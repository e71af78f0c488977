"""Projects, and what they have learned."""

from fastapi import APIRouter

from argus.client.knowledge import KnowledgeView, ProjectKnowledge
from argus.client.views.overview import ProjectView
from argus.dashboard.api.body import Body
from argus.dashboard.sources import Argus, PageNumber

router = APIRouter()


class Version(Body):
    version: int


@router.get("/projects")
def list_projects(argus: Argus) -> list[ProjectView]:
    return argus.overview.projects()


@router.get("/projects/{project}/knowledge")
def show_knowledge(argus: Argus, project: str, version: int | None = None, page: PageNumber = 1) -> KnowledgeView:
    return ProjectKnowledge.named(argus.records, project).knowledge(version, page=page)


@router.post("/projects/{project}/knowledge/rollback")
def roll_back_knowledge(argus: Argus, project: str, to: Version) -> Version:
    """Returns the new version, which has the lessons of the one named, and keeps their use counts."""
    return Version(version=ProjectKnowledge.named(argus.records, project).roll_back(to.version))


@router.post("/projects/{project}/lessons/{lesson}/retire")
def retire_lesson(argus: Argus, project: str, lesson: str) -> Version:
    return Version(version=ProjectKnowledge.named(argus.records, project).retire(lesson))
