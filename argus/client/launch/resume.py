"""What `resume` changes in a mission that is under way: its limits, its models and their keys."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from argus.client.control import Control
from argus.client.launch.model_keys import ModelResolver
from argus.client.launch.spec import require_prices
from argus.client.records import Records
from argus.client.views import MissionView
from argus.config.routing import Router, unpriced_notice
from argus.config.settings import Overrides, Settings
from argus.core.authority.waits import Resume
from argus.core.budget import DEFAULT_LIMITS, Amount
from argus.core.errors import InputError
from argus.core.mission.narration import amount_line
from argus.core.mission.state import Mission
from argus.store.campaigns import CampaignRecords


def resume(
    records: Records, control: Control, state: Mission, flags: Overrides, tell: Callable[[str], None]
) -> MissionView:
    settings = Settings.of_repository(records.home, Path(state.spec.sandbox_spec.repo), tell, flags)
    router = records.deployment.router(settings, os.environ, state.id)
    signal = _renewal(state, router, flags)
    control.keep(router.keys | (_forge_credentials(state, settings, tell) if state.is_followed else {}))
    if flags.model and (notice := unpriced_notice((signal.routes or {}).values())):
        tell(notice)
    answered = {name for name, wait in state.waits.items() if "resume" in wait.replies}

    def done(now: Mission) -> bool:
        routed, raised = (
            signal.routes in (None, now.spec.routes),
            signal.applied_to(now.budget.limits) == now.budget.limits,
        )
        return routed and raised and not now.paused and answered.isdisjoint(now.waits)

    view = control.signal(state, "resume", signal, done=done)
    if (limits := signal.applied_to(state.budget.limits)) != state.budget.limits:
        _tell_of_an_overrun(records, state, limits, tell)
    return view


def _forge_credentials(mission: Mission, settings: Settings, tell: Callable[[str], None]) -> dict[str, str]:
    """Those that are found now take the place of the old ones."""
    from argus.client.forges.hosting import Hosting

    destination = mission.spec.destination
    assert destination
    found = {name: os.environ[variable] for variable, name in destination.git_env.items() if variable in os.environ}
    hosting = Hosting(Path(mission.spec.sandbox_spec.repo), settings, tell)
    try:
        return found | {destination.forge.token: hosting.required_token(destination.forge.url)}
    except InputError as error:
        tell(f"{error} The earlier token stays in use.")
        return found


def _tell_of_an_overrun(records: Records, mission: Mission, limits: Amount, tell: Callable[[str], None]) -> None:
    """Warn if the raised limits take the mission's campaign over its budget. The operator is allowed to do that."""
    campaign = CampaignRecords(records.store).get(mission.spec.campaign) if mission.spec.campaign else None
    if campaign and mission.id in campaign.campaign_budget.holds:
        day = campaign.day(datetime.now(UTC))
        if overrun := campaign.campaign_budget.charge(mission.id, mission.budget.spent, day, limits).overrun(day):
            tell(f"Mission {mission.id} goes on, and belongs to the campaign {campaign.name}. {overrun}")


def _renewal(mission: Mission, router: Router, flags: Overrides) -> Resume:
    """What `resume` sends to a mission. The keys to store for it are collected in `router`."""
    spec = mission.spec
    routes = ModelResolver(router).resumed(spec.routes, flags)
    named = {} if flags.model else {name: router.rekey(model) for name, model in spec.named_models.items()}
    if flags.max_cost or (flags.model and mission.budget.limits.cost_usd != DEFAULT_LIMITS.cost_usd):
        require_prices(routes.values())
    resume = Resume(max_tokens=flags.max_tokens, max_cost_usd=flags.max_cost, max_seconds=flags.max_time)
    if (routes, named) != (spec.routes, spec.named_models):
        resume = resume.but(routes=routes, named_models=named)
    old, new = mission.budget.limits, resume.applied_to(mission.budget.limits)
    if any(amount < getattr(old, name) for name, amount in new):
        raise InputError(f"A budget can only be raised. This mission's is {amount_line(old)}.")
    if (
        new == old
        and not mission.paused
        and mission.waits
        and all(each.kind == "budget" or "resume" not in each.replies for each in mission.waits.values())
    ):
        wait = next(iter(mission.waits.values()))
        raise InputError(f"That would not help. Mission {mission.id} waits for: {' or '.join(wait.commands)}")
    return resume
