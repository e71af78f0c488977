"""Campaigns, and one campaign's backlog and waves."""

from fastapi import APIRouter, Response

from argus.client.views.paging import paged
from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import Argus, PageNumber

_ITEMS_ON_A_PAGE = 50
_PLACES = {"working": 0, "done": 2}
"""All other states share one place, so that Drop and Retry never move a row from under the pointer."""

router = APIRouter(prefix="/campaigns")


@router.get("")
def campaigns(frame: Frame, argus: Argus) -> Response:
    found = argus.campaigns.all()
    return frame("campaigns", campaigns=found, folders=[each.repo for each in found])


@router.get("/{campaign}")
def campaign(frame: Frame, argus: Argus, campaign: str, page: PageNumber = 1) -> Response:
    found = argus.campaigns.get(campaign)
    items = sorted(found.backlog, key=lambda item: (_PLACES.get(item.state, 1), item.priority))
    backlog = paged(len(items), page, _ITEMS_ON_A_PAGE, lambda span: items[span.start : span.stop])
    return frame("campaign", campaign=found, backlog=backlog)
