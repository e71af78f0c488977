"""Finding a mission's models and keys again, to resume, replay or follow it up. No address changes unless the user
says.
"""

from collections.abc import Callable, Mapping

from argus.config.routing import Router, checked_address
from argus.config.settings import Overrides
from argus.core.errors import InputError
from argus.core.mission.spec import ModelRoute
from argus.core.models import ModelSettings
from argus.core.session.proposals import Role

Routes = Mapping[Role, ModelRoute]


class ModelResolver:
    def __init__(self, router: Router) -> None:
        self._router, self._finder = router, router.with_presets()

    def resumed(self, routes: Routes, flags: Overrides) -> dict[Role, ModelRoute]:
        """A model for which no key is found now keeps the one that it has."""
        return self._changed(routes, flags, self._finder.rekey)

    def renewed(self, routes: Routes, flags: Overrides) -> dict[Role, ModelRoute]:
        return self._changed(routes, flags, self.afresh)

    def afresh(self, model: ModelSettings, role: Role | None = None) -> ModelSettings:
        keyed = self._finder.rekey(model.but(credential=None, headers={}, env=None), role)
        if (model.credential and not keyed.credential) or model.headers.keys() - keyed.headers.keys():
            raise InputError(
                f"There is no key for {model.label}, and a new mission does not use the earlier one's. "
                "Export it, or choose a model with --model."
            )
        return keyed

    def _changed(
        self, routes: Routes, flags: Overrides, keyed: Callable[[ModelSettings, Role], ModelSettings]
    ) -> dict[Role, ModelRoute]:
        changed = {}
        for role, (first, *fallbacks) in routes.items():
            chosen: ModelSettings | None = first
            if flags.model:
                chosen = None if flags.base_url else self._router.in_place_of(first, flags.model)
            elif flags.base_url and (address := checked_address(flags.base_url)) != first.base_url:
                chosen = self._router.moved(first, address)
            changed[role] = (
                tuple(keyed(each, role) for each in (chosen, *fallbacks)) if chosen else self._router.routes()[role]
            )
        return changed
