"""Send the token from the dashboard's URL as `Authorization: Bearer TOKEN`.

A GET changes nothing, and works with Temporal down. A POST starts the server and a worker if need be, and returns once
its change can be read. A mission is named by its id, a unique prefix or `last`. Shapes may gain keys, and lose none.
"""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPBearer
from pydantic import ConfigDict

from argus.client.campaigns.views import CampaignView
from argus.client.inbox import Decision, OpenWait, Renewal
from argus.client.knowledge import KnowledgeView, ProjectKnowledge
from argus.client.signatures import CandidateView
from argus.client.views import ComparisonView, LogLine, MissionView, patches
from argus.client.views.attempts import AttemptView
from argus.client.views.comparison import compare
from argus.client.views.details import ContractView, NamedPatch
from argus.client.views.overview import MissionListing, ProjectView, Recap, StatusView
from argus.client.views.paging import Page
from argus.client.views.plans import PlanView
from argus.client.views.sessions import Sessions, SessionView, TranscriptView
from argus.core.mission.state import Status
from argus.core.values import Value
from argus.dashboard.sources import Argus, OneMission, PageNumber, Words


class Problem(Value):
    error: str


class Body(Value):
    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a body that is built late


class Guidance(Body):
    text: str


class Replay(Renewal):
    step: str
    """One of the mission's `steps`. `NAME@2` is the second time that it began."""
    text: str | None = None
    inputs: dict[str, str] = {}


class Sharing(Body):
    shared: bool = False


class Version(Body):
    version: int


router = APIRouter(
    prefix="/api",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the description: `TokenAuth` does the checking
    responses={"4XX": {"model": Problem}, "503": {"model": Problem}},
)


@router.get("/status")
def status(argus: Argus) -> StatusView:
    return argus.overview.status()


@router.post("/up")
def up(argus: Argus) -> StatusView:
    argus.client.up()
    return argus.overview.status()


@router.get("/recap")
def recap(argus: Argus) -> Recap:
    return argus.overview.recap()


# Missions


@router.get("/missions")
def list_missions(
    argus: Argus,
    status: Annotated[tuple[Status, ...], Query()] = (),
    project: str = "",
    q: Words = "",
    page: PageNumber = 1,
) -> MissionListing:
    return argus.overview.missions(statuses=status, project=project, text=q, page=page)


@router.get("/missions/{mission}")
def show_mission(details: OneMission) -> MissionView:
    return details.view


@router.get("/missions/{mission}/contract")
def show_contract(details: OneMission) -> ContractView:
    return details.contract()


@router.get("/missions/{mission}/plan")
def show_plan(details: OneMission) -> PlanView | None:
    return details.plan()


@router.get("/missions/{mission}/attempts")
def list_attempts(details: OneMission, page: PageNumber = 1) -> Page[AttemptView]:
    return details.attempts(page)


@router.get("/missions/{mission}/patches")
def list_patches(details: OneMission) -> list[NamedPatch]:
    return details.patches()


@router.get("/missions/{mission}/log")
def show_log(details: OneMission, page: PageNumber = 1) -> Page[LogLine]:
    """`total` counts events, of which some make several lines and some none."""
    return details.log(page)


@router.get("/missions/{mission}/report", response_class=PlainTextResponse)
def show_report(argus: Argus, details: OneMission) -> str:
    """In Markdown."""
    return argus.client.report(details.view.id)


@router.get("/missions/{mission}/sessions")
def list_sessions(argus: Argus, mission: str, page: PageNumber = 1) -> Page[SessionView]:
    return Sessions(argus.records, mission).all(page)


@router.get("/missions/{mission}/sessions/{session}")
def show_session(argus: Argus, mission: str, session: str, page: PageNumber = 1) -> TranscriptView:
    return Sessions(argus.records, mission).transcript(session, page)


@router.post("/missions/{mission}/pause")
def pause_mission(argus: Argus, mission: str) -> MissionView:
    return argus.client.pause(mission)


@router.post("/missions/{mission}/resume")
def resume_mission(argus: Argus, mission: str, renewal: Renewal | None = None) -> MissionView:
    return argus.client.resume(mission, **dict(renewal or Renewal()))


@router.post("/missions/{mission}/steer")
def steer_mission(argus: Argus, mission: str, guidance: Guidance) -> MissionView:
    return argus.client.steer(mission, guidance.text)


@router.post("/missions/{mission}/cancel")
def cancel_mission(argus: Argus, mission: str) -> MissionView:
    return argus.client.cancel(mission)


@router.post("/missions/{mission}/replay")
def replay_mission(argus: Argus, mission: str, replay: Replay) -> MissionView:
    """Returns the new mission."""
    return argus.client.replay(mission, **dict(replay))


@router.get("/missions/{mission}/replays")
def list_replays(details: OneMission) -> list[MissionView]:
    return details.replays()


@router.get("/missions/{mission}/compare/{other}")
def compare_missions(argus: Argus, mission: str, other: str) -> ComparisonView:
    return compare(argus.records, mission, other)


# Stored content


@router.get("/content/{ref}", response_class=PlainTextResponse)
def show_content(argus: Argus, ref: str) -> PlainTextResponse:
    """A patch or an output, byte for byte."""
    return PlainTextResponse(patches.content(argus.records, ref))


@router.get("/patches/{ref}")
def show_patch(argus: Argus, ref: str, page: PageNumber = 1) -> Page[patches.FileDiff]:
    return patches.files(patches.content(argus.records, ref), page)


# Approvals


@router.get("/waits")
def list_waits(argus: Argus) -> list[OpenWait]:
    return argus.inbox.waits()


@router.post("/waits/{wait}/answer")
def answer_wait(argus: Argus, wait: str, decision: Decision) -> MissionView:
    """409 if the wait is closed, or `digest` is not its own."""
    return argus.inbox.decide(wait, decision)


@router.post("/leases/{lease}/revoke")
def revoke_lease(argus: Argus, lease: str) -> MissionView:
    return argus.client.revoke(lease)


@router.get("/candidates")
def list_candidates(argus: Argus, decided: bool = False) -> list[CandidateView]:
    return argus.signatures.candidates(decided=decided)


@router.post("/candidates/{candidate}/approve")
def approve_candidate(argus: Argus, candidate: str, sharing: Sharing | None = None) -> CandidateView:
    return argus.signatures.approve(candidate, shared=bool(sharing and sharing.shared))


@router.post("/candidates/{candidate}/reject")
def reject_candidate(argus: Argus, candidate: str) -> CandidateView:
    return argus.signatures.reject(candidate)


@router.post("/candidates/{candidate}/retire")
def retire_candidate(argus: Argus, candidate: str) -> CandidateView:
    return argus.signatures.retire(candidate)


# Knowledge


@router.get("/projects")
def list_projects(argus: Argus) -> list[ProjectView]:
    return argus.overview.projects()


@router.get("/projects/{project}/knowledge")
def show_knowledge(argus: Argus, project: str, version: int | None = None, page: PageNumber = 1) -> KnowledgeView:
    return ProjectKnowledge.named(argus.records, project).knowledge(version, page=page)


@router.post("/projects/{project}/knowledge/rollback")
def roll_back_knowledge(argus: Argus, project: str, to: Version) -> Version:
    """Returns the new version, which is the same as the one named."""
    return Version(version=ProjectKnowledge.named(argus.records, project).roll_back(to.version))


@router.post("/projects/{project}/lessons/{lesson}/retire")
def retire_lesson(argus: Argus, project: str, lesson: str) -> Version:
    return Version(version=ProjectKnowledge.named(argus.records, project).retire(lesson))


# Campaigns


@router.get("/campaigns")
def list_campaigns(argus: Argus) -> list[CampaignView]:
    return argus.campaigns.all()


@router.get("/campaigns/{campaign}")
def show_campaign(argus: Argus, campaign: str) -> CampaignView:
    return argus.campaigns.get(campaign)


@router.post("/campaigns/{campaign}/pause")
def pause_campaign(argus: Argus, campaign: str) -> CampaignView:
    return argus.campaigns.pause(campaign)


@router.post("/campaigns/{campaign}/resume")
def resume_campaign(argus: Argus, campaign: str) -> CampaignView:
    return argus.campaigns.resume(campaign)


@router.post("/campaigns/{campaign}/trigger")
def trigger_campaign(argus: Argus, campaign: str) -> CampaignView:
    return argus.campaigns.trigger(campaign)


@router.post("/campaigns/{campaign}/items/{item}/retry")
def retry_item(argus: Argus, campaign: str, item: str) -> CampaignView:
    return argus.campaigns.retry(campaign, item)


@router.post("/campaigns/{campaign}/items/{item}/drop")
def drop_item(argus: Argus, campaign: str, item: str) -> CampaignView:
    return argus.campaigns.drop(campaign, item)
