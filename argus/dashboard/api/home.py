"""The home as a whole: whether Argus is up, and the last 24 hours."""

from fastapi import APIRouter

from argus.client.views.overview import Recap, StatusView
from argus.dashboard.sources import Argus

router = APIRouter()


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
