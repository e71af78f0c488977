"""Waits, leases, and the signatures that the watch proposes."""

from fastapi import APIRouter

from argus.client.inbox import Decision, OpenWait
from argus.client.signatures import CandidateView
from argus.client.views import MissionView
from argus.dashboard.api.body import Body
from argus.dashboard.sources import Argus

router = APIRouter()


class Sharing(Body):
    shared: bool = False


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
