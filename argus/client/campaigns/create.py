"""From a mission spec and the user's flags to a new campaign. All that can be refused without a server is
refused here.
"""

from collections.abc import Callable
from datetime import datetime

from argus.client.launch.spec import SpecBuilder, require_prices
from argus.config.campaign.flags import CampaignFlags
from argus.config.settings import Bounds
from argus.core.budget import DEFAULT_LIMITS, Amount
from argus.core.campaign.budget import CampaignBudget, Cap
from argus.core.campaign.orders import require_room
from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.core.mission.spec import MissionSpec
from argus.core.text import count, headline, sendable
from argus.system.git import open_repository

_OLDEST_GIT = (2, 38)
"""The first that can merge without a working tree."""
_FEWEST_SHARES = 4
_USUAL_DAY = Cap(tokens=DEFAULT_LIMITS.tokens, cost_usd=DEFAULT_LIMITS.cost_usd)


def new_campaign(
    pattern: MissionSpec, flags: CampaignFlags, chosen: Bounds, upstream: str | None, now: datetime
) -> Campaign:
    """`chosen` holds the limits that the user set for this campaign's missions, as opposed to defaults."""
    if pattern.grants:
        raise InputError("A lease is for one mission, so a campaign's contract cannot have `leases`. Take them out.")
    if flags.daily_cost or flags.total_cost:
        require_prices(pattern.routes.values())
        pattern = pattern.but(named_models={name: each for name, each in pattern.named_models.items() if each.price})
    campaign_budget = CampaignBudget(daily=flags.daily if flags.daily or flags.total else _USUAL_DAY, total=flags.total)
    campaign = Campaign(
        name=flags.name or pattern.id,
        created_at=now,
        pattern=pattern.but(limits=_allowance(pattern.limits, campaign_budget, flags.parallel, chosen)),
        timetable=flags.timetable(now),
        parallel=flags.parallel,
        wave_size=flags.wave_size,
        proposals=flags.propose,
        campaign_budget=campaign_budget,
        tip="",
    )
    return _rooted(campaign, upstream)


def on_forge(
    campaign: Campaign, label: str, base_branch: str | None, builder: SpecBuilder, tell: Callable[[str], None]
) -> Campaign:
    """Its missions start from the forge's branch, so that no request holds a commit that the user has not pushed."""
    from argus import forges
    from argus.client.forges.hosting import Hosting
    from argus.repository.remotes import RemoteGit

    if not 0 < len(label := sendable(label.strip())) <= 200:
        raise InputError("--issues takes the name of a label.")
    destination = Hosting(builder.root, builder.settings, tell).destination(builder.kept, base_branch or "")
    if base_branch not in (None, destination.base_branch):
        raise InputError(
            f"With --issues, --upstream names a branch of {destination.target.path}. It has no {base_branch}."
        )
    forge = forges.connect(destination.forge, destination.target.path, builder.secrets[destination.forge.token])
    remote = RemoteGit(campaign.pattern.sandbox_spec, destination.target, {}, forge.git_login())
    if not (tip := remote.fetch(destination.base_branch)):
        raise InputError(f"{destination.target.path} has no branch {destination.base_branch}. Push it first.")
    tell(f"{count(len(forge.labelled(label)), 'open issue')} with the label {label} so far.")
    pattern = campaign.pattern.but(destination=destination)
    return campaign.but(pattern=pattern, label=label, tip=tip, upstream=destination.base_branch)


def _allowance(limits: Amount, campaign_budget: CampaignBudget, parallel: int, chosen: Bounds) -> Amount:
    """By default a share of the budget, so that the reservation of a mission that waits leaves room for others."""
    shares = max(_FEWEST_SHARES, 2 * parallel)
    share = campaign_budget.total.share(shares, campaign_budget.daily.share(shares, limits))
    allowance = share.but(tokens=chosen.max_tokens or share.tokens, cost_usd=chosen.max_cost or share.cost_usd)
    require_room(allowance, daily=campaign_budget.daily, total=campaign_budget.total)
    return allowance


def _rooted(campaign: Campaign, upstream: str | None) -> Campaign:
    with open_repository(campaign.pattern.sandbox_spec.repo) as repo:

        def resolve(*words: str) -> str:
            *options, name = words
            return str(repo.git.rev_parse("-q", "--verify", *options, "--end-of-options", name, with_exceptions=False))

        if repo.git.version_info[:2] < _OLDEST_GIT:
            raise InputError("Campaigns need git 2.38 or later. Upgrade it.")
        if resolve(f"refs/heads/{campaign.branch}"):
            raise InputError(f"The branch {campaign.branch} exists. Choose another --name, or rename the branch.")
        if not (tip := resolve(f"{upstream or 'HEAD'}^{{commit}}")):
            raise InputError(
                f"--upstream {headline(upstream)} is no branch, tag or commit in this repository."
                if upstream
                else "A campaign starts from a commit, and this repository has none. Commit first."
            )
        # `HEAD` would follow the user from branch to branch, and a bare commit has nothing more to give.
        ref = resolve("--symbolic-full-name", upstream or "HEAD")
        return campaign.but(tip=tip, upstream=resolve("--abbrev-ref", ref) if ref.startswith("refs/") else None)
