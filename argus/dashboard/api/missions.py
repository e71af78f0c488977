"""Starting, reading and steering missions."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse
from pydantic import Field

from argus.client.inbox import Renewal
from argus.client.views import ComparisonView, LogLine, MissionView
from argus.client.views.attempts import AttemptView
from argus.client.views.comparison import compare
from argus.client.views.details import ContractView
from argus.client.views.overview import MissionListing
from argus.client.views.paging import Page
from argus.client.views.plans import PlanView
from argus.client.views.sessions import Sessions, SessionView, TranscriptView
from argus.core.mission.state import Status
from argus.dashboard.api.body import Body
from argus.dashboard.sources import Argus, OneMission, PageNumber, Words

router = APIRouter()


class Start(Body):
    """It names no model and no server, so code and keys go only where the configuration sends them."""

    intent: str
    repo: str = Field(min_length=1)
    verify: tuple[str, ...] = ()
    pr: bool = False
    max_tokens: str | None = None
    max_cost: str | None = None
    max_time: str | None = None


class Guidance(Body):
    text: str


class Replay(Renewal):
    step: str
    """One of the mission's `steps`. `NAME@2` is the second time that it began."""
    text: str | None = None
    inputs: dict[str, str] = {}


@router.post("/missions")
def start_mission(argus: Argus, start: Start) -> MissionView:
    """As `argus run --detach` in the repository. Its own configuration counts only as far as you have trusted it."""
    return argus.client.start(**dict(start))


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
def show_session(
    argus: Argus, mission: str, session: str, page: PageNumber = 1, q: Words = "", failures: bool = False
) -> TranscriptView:
    return Sessions(argus.records, mission).transcript(session, page, text=q, failures=failures)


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
