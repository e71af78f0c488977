"""Reading and steering campaigns."""

from fastapi import APIRouter

from argus.client.campaigns.views import CampaignView
from argus.dashboard.api.body import Body
from argus.dashboard.sources import Argus

router = APIRouter()


class Budgets(Body):
    daily_tokens: str | None = None
    daily_cost: str | None = None
    total_tokens: str | None = None
    total_cost: str | None = None


class Daemon(Body):
    command: str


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
def resume_campaign(argus: Argus, campaign: str, budgets: Budgets | None = None) -> CampaignView:
    return argus.campaigns.resume(campaign, **dict(budgets or Budgets()))


@router.post("/campaigns/{campaign}/trigger")
def trigger_campaign(argus: Argus, campaign: str) -> CampaignView:
    return argus.campaigns.trigger(campaign)


@router.post("/campaigns/{campaign}/items/{item}/retry")
def retry_item(argus: Argus, campaign: str, item: str) -> CampaignView:
    return argus.campaigns.retry(campaign, item)


@router.post("/campaigns/{campaign}/items/{item}/drop")
def drop_item(argus: Argus, campaign: str, item: str) -> CampaignView:
    return argus.campaigns.drop(campaign, item)


@router.post("/campaigns/{campaign}/daemons/drop")
def drop_daemon(argus: Argus, campaign: str, daemon: Daemon) -> CampaignView:
    return argus.campaigns.drop_daemon(campaign, daemon.command)
