"""Campaigns: a backlog worked in scheduled waves."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from argus.cli.options import BaseUrl, Json, MaxTime, MayChange, Model, Network, OldTests, Repo, Sandbox
from argus.cli.output import answer, say
from argus.cli.text import campaigns as campaign_text
from argus.core.errors import InputError

if TYPE_CHECKING:
    from argus.client.campaigns import Campaigns
    from argus.client.campaigns.views import CampaignView

campaigns = typer.Typer(
    name="campaign", help="Work through a backlog in scheduled waves, for days.", no_args_is_help=True
)


def _option(metavar: str, description: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=description)


Name = Annotated[str, typer.Argument(metavar="CAMPAIGN", help="Its name, a unique prefix of its id, or `last`.")]
Daemons = Annotated[list[str] | None, _option("CMD", "A check for each wave, which adds an item when it turns red.")]
EachTokens = Annotated[str | None, _option("N", "The token budget of each mission.")]
EachCost = Annotated[str | None, _option("USD", "The cost budget of each mission.")]
DailyTokens = Annotated[str | None, _option("N", "The token budget of a day, such as 20M.")]
DailyCost = Annotated[str | None, _option("USD", "The cost budget of a day.")]
TotalTokens = Annotated[str | None, _option("N", "The token budget of the whole campaign.")]
TotalCost = Annotated[str | None, _option("USD", "The cost budget of the whole campaign.")]


def _campaigns() -> "Campaigns":
    from argus.client.campaigns import Campaigns

    return Campaigns(on_notice=say)


def _confirm(view: "CampaignView", json: bool) -> None:
    answer(view, json, campaign_text.summary)


@campaigns.command()
def create(
    intent: Annotated[str | None, typer.Argument(metavar="INTENT", help="What the campaign is for.")] = None,
    name: Annotated[
        str | None, _option("NAME", "For commands, and for the branch argus/campaign-NAME.", "--name")
    ] = None,
    every: Annotated[str | None, _option("TIME", "The time between waves, such as 6h.")] = None,
    cron: Annotated[str | None, _option("SPEC", "Or their times, such as '0 2 * * MON-FRI'.")] = None,
    time_zone: Annotated[str | None, _option("ZONE", "Such as Europe/Berlin. By default, this machine's.")] = None,
    until: Annotated[str | None, _option("DATE", "The last day, a time, or a duration such as 14d.")] = None,
    backlog: Annotated[str | None, _option("FILE", "The first items: Markdown, CSV or JSON lines.")] = None,
    issues: Annotated[
        str | None, _option("LABEL", "Work on the issues with this label, and open a pull request for each.")
    ] = None,
    daemon: Daemons = None,
    propose: Annotated[str | None, _option("N", "Let the Manager add up to N items when none is ready.")] = None,
    upstream: Annotated[str | None, _option("REF", "Merged before each wave. By default, the current branch.")] = None,
    parallel: Annotated[str | None, _option("N", "Missions at once. By default 1.")] = None,
    wave_size: Annotated[str | None, _option("N", "The most missions in a wave. By default 5.")] = None,
    daily_tokens: DailyTokens = None,
    daily_cost: DailyCost = None,
    total_tokens: TotalTokens = None,
    total_cost: TotalCost = None,
    max_tokens: EachTokens = None,
    max_cost: EachCost = None,
    max_time: MaxTime = None,
    repo: Repo = ".",
    verify: Annotated[list[str] | None, _option("CMD", "A command that every result must pass.")] = None,
    may_change: MayChange = None,
    old_tests: OldTests = None,
    network: Network = None,
    contract: Annotated[str | None, _option("FILE", "The contract of every mission. Flags override it.")] = None,
    runner: Annotated[str | None, _option("NAME", "An outside coding CLI as the Engineer.")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    sandbox: Sandbox = None,
    review: Annotated[str | None, _option("auto|always", "When the Reviewer gets a session with tools.")] = None,
    max_attempts: Annotated[str | None, _option("N", "Failed attempts in a row before a mission gives up.")] = None,
    json: Json = False,
) -> None:
    """Start a campaign. Its first wave runs when the schedule says, or on `trigger`."""
    flags = {flag: value for flag, value in locals().items() if value is not None and flag != "json"}
    view = _campaigns().create(daemons=flags.pop("daemon", ()), **flags)
    say(f"It starts from commit {view.commit[:10]}. Uncommitted work is no part of it.")
    show(view.id, json=json)


@campaigns.command()
def add(
    campaign: Name,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="One mission's goal.")] = None,
    name: Annotated[str | None, _option("ID", "An id for other items to name.", "--id")] = None,
    priority: Annotated[str | None, _option("N", "0 goes first, and 2 is usual. Or high, normal or low.")] = None,
    needs: Annotated[list[str] | None, _option("ID", "An item that must be done first. May be repeated.")] = None,
    verify: Annotated[list[str] | None, _option("CMD", "A further check, for this item alone.")] = None,
    file: Annotated[str | None, _option("FILE", "Many items: Markdown, CSV or JSON lines.", "--file")] = None,
    daemon: Daemons = None,
    json: Json = False,
) -> None:
    """Add items to the backlog, or a daemon."""
    terms: dict[str, Any] = {"name": name, "priority": priority, "needs": needs or (), "verify": verify or ()}
    _confirm(_campaigns().add(campaign, text, file=file, daemons=daemon or (), **terms), json)


@campaigns.command("list")
def list_campaigns(json: Json = False) -> None:
    """List campaigns, the newest first."""
    answer(_campaigns().all(), json, campaign_text.listing)


@campaigns.command()
def show(
    campaign: Name,
    everything: Annotated[bool, typer.Option("--all", help="Every item and wave, and not only the latest.")] = False,
    json: Json = False,
) -> None:
    """Show the backlog, the budget and each wave's results."""
    view = _campaigns().get(campaign, fetch=True)
    answer(view, json, lambda view: campaign_text.account(view, everything=everything))


@campaigns.command()
def pause(campaign: Name, json: Json = False) -> None:
    """Start nothing more. Missions that are under way go on."""
    _confirm(_campaigns().pause(campaign), json)


@campaigns.command()
def resume(
    campaign: Name,
    daily_tokens: DailyTokens = None,
    daily_cost: DailyCost = None,
    total_tokens: TotalTokens = None,
    total_cost: TotalCost = None,
    max_tokens: EachTokens = None,
    max_cost: EachCost = None,
    json: Json = False,
) -> None:
    """Let a campaign go on, or change its budgets."""
    view = _campaigns().resume(
        campaign,
        daily_tokens=daily_tokens,
        daily_cost=daily_cost,
        total_tokens=total_tokens,
        total_cost=total_cost,
        max_tokens=max_tokens,
        max_cost=max_cost,
    )
    _confirm(view, json)


@campaigns.command()
def trigger(campaign: Name, json: Json = False) -> None:
    """Begin a wave now."""
    view = _campaigns().trigger(campaign)
    answer(view, json, f"A wave is beginning. See `argus campaign show {view.name}`.")


@campaigns.command()
def sync(
    campaign: Name,
    repo: Annotated[str | None, _option("DIR", "A clone for this client to use from now on.")] = None,
    json: Json = False,
) -> None:
    """Send a fleet the upstream and your own commits on the branch, and fetch the branch."""
    view = _campaigns().sync(campaign, repo=repo)
    answer(view, json, f"{view.branch} is up to date, here and for the workers.")


@campaigns.command()
def drop(
    campaign: Name,
    item: Annotated[str | None, typer.Argument(metavar="[ITEM]", help="Its id, or a unique prefix.")] = None,
    daemon: Annotated[str | None, _option("CMD", "A daemon to remove.")] = None,
    json: Json = False,
) -> None:
    """Take an item off the backlog, or remove a daemon."""
    if bool(item) == bool(daemon):
        raise InputError("Give either an item's id or --daemon CMD.")
    _confirm(_campaigns().drop(campaign, item) if item else _campaigns().drop_daemon(campaign, daemon or ""), json)


@campaigns.command()
def retry(campaign: Name, item: Annotated[str, typer.Argument(metavar="ITEM")], json: Json = False) -> None:
    """Queue a failed or dropped item again."""
    _confirm(_campaigns().retry(campaign, item), json)


@campaigns.command()
def delete(
    campaign: Name,
    force: Annotated[bool, typer.Option("--force", help="Cancel its unfinished missions.")] = False,
    json: Json = False,
) -> None:
    """Remove a campaign, with its backlog, Schedule and keys. Its branch stays."""
    view = _campaigns().delete(campaign, force=force)
    answer(view, json, f"Deleted the campaign {view.name}. Its work is on {view.branch}.")
