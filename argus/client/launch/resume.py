"""What `resume` changes in a mission that is under way: its limits, its models and their keys."""

from collections.abc import Mapping

from argus.client.launch.model_keys import ModelResolver
from argus.client.launch.spec import require_prices
from argus.config.settings import Overrides, Settings
from argus.core.authority.waits import Resume
from argus.core.budget import DEFAULT_LIMITS
from argus.core.errors import InputError
from argus.core.mission.narration import amount_line
from argus.core.mission.state import Mission


def renewal(
    mission: Mission, settings: Settings, flags: Overrides, env: Mapping[str, str], *, fleet: bool = False
) -> tuple[Resume, dict[str, str]]:
    """What `resume` sends to a mission, and the keys to leave for it."""
    spec, router = mission.spec, ModelResolver(settings, env, mission.id, fleet=fleet)
    routes = router.resumed(spec.routes, flags)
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
    return resume, router.keys
