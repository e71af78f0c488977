"""The tabs of one mission."""

from fastapi import APIRouter, Response

from argus.client.views import patches
from argus.client.views.comparison import compare
from argus.client.views.sessions import TURNS_ON_A_PAGE, Sessions
from argus.core.errors import InputError
from argus.core.text import clip
from argus.dashboard.pages.approvals import short_diffs
from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import AnyPage, Argus, OneMission, PageNumber, Words

_OUTPUT_CHARS = 12_000

router = APIRouter(prefix="/missions/{mission}")


@router.get("")
def overview(frame: Frame, argus: Argus, details: OneMission, page: AnyPage = None) -> Response:
    waits, attempts = details.waits(), details.attempts(page)
    return frame(
        "mission/overview",
        mission=details.view,
        waits=waits,
        diffs=short_diffs(argus, waits),
        contract=details.contract(),
        plan=details.plan(),
        earlier_plans=details.earlier_plans(),
        attempts=attempts,
        held_page=attempts.page,
        replays=details.replays(),
    )


@router.get("/review")
def review(frame: Frame, details: OneMission, page: PageNumber = 1) -> Response:
    return frame("mission/review", mission=details.view, review=details.review(page), waits=details.waits())


@router.get("/changes")
def changes(frame: Frame, argus: Argus, details: OneMission, of: str = "", page: PageNumber = 1) -> Response:
    every = details.patches()
    if not (shown := next((each for each in every if of in ("", each.key)), None)):
        if of:
            raise InputError(f"Mission {details.view.id} has no such patch. If a wait showed it, that is answered.")
        return frame("mission/changes", mission=details.view, shown=None)
    unmet = [each for each in shown.submission.evidence if each.outcome != "pass"] if shown.submission else []
    outputs = {each.check: patches.content(argus.records, each.output) for each in unmet if each.output}
    return frame(
        "mission/changes",
        mission=details.view,
        patches=every,
        shown=shown,
        files=patches.files(patches.content(argus.records, shown.patch.ref), page),
        outputs={check: clip(text.decode(errors="backslashreplace"), _OUTPUT_CHARS) for check, text in outputs.items()},
    )


@router.get("/sessions")
def sessions(frame: Frame, argus: Argus, details: OneMission, page: PageNumber = 1) -> Response:
    return frame("mission/sessions", mission=details.view, sessions=Sessions(argus.records, details.view.id).all(page))


@router.get("/sessions/{session}")
def session(
    frame: Frame,
    argus: Argus,
    details: OneMission,
    session: str,
    page: AnyPage = None,
    q: Words = "",
    failures: bool = False,
) -> Response:
    transcript = Sessions(argus.records, details.view.id).transcript(session, page, text=q, failures=failures)
    return frame(
        "mission/session",
        mission=details.view,
        q=q,
        failures=failures,
        page_size=TURNS_ON_A_PAGE,
        held_page=transcript.turns.page,
        **dict(transcript),
    )


@router.get("/log")
def log(frame: Frame, details: OneMission, page: AnyPage = None) -> Response:
    found = details.log(page)
    return frame("mission/log", mission=details.view, log=found, held_page=found.page)


@router.get("/report")
def report(frame: Frame, details: OneMission) -> Response:
    return frame("mission/report", mission=details.view, report=details.report_without_diff())


@router.get("/compare/{other}")
def comparison(frame: Frame, argus: Argus, mission: str, other: str, page: PageNumber = 1) -> Response:
    found = compare(argus.records, mission, other)
    files = patches.files((found.patch or "").encode(), page)
    still = bool(found.a.ended_at and found.b.ended_at)
    return frame("mission/comparison", mission=found.b, comparison=found, files=files, still=still)
