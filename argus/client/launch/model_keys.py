"""A mission's models once more: to resume it, replay it or follow it up. No address changes unless the user says."""

from collections.abc import Callable, Mapping

from argus.config.routing import PRESETS, Router, checked_address
from argus.config.settings import ModelEntry, Overrides, Settings
from argus.core.errors import InputError
from argus.core.mission.spec import ModelRoute
from argus.core.models import ModelSettings
from argus.core.session.proposals import Role

Routes = Mapping[Role, ModelRoute]


class ModelResolver(Router):
    def __init__(self, settings: Settings, env: Mapping[str, str], mission: str, *, fleet: bool = False) -> None:
        super().__init__(settings, env, mission, fleet=fleet)
        # A model is recorded by its address alone, and one that came from a preset must get that preset's key.
        presets = (ModelEntry(model=f"{name}:any") for name in PRESETS)
        with_presets = settings.model_copy(update={"fallback": (*settings.fallback, *presets)})
        self._finder = Router(with_presets, env, mission, fleet=fleet)
        self._finder.keys = self.keys

    def resumed(self, routes: Routes, flags: Overrides) -> dict[Role, ModelRoute]:
        """A model for which no key is found now keeps the one that it has."""
        return self._changed(routes, flags, self._finder.rekey)

    def renewed(self, routes: Routes, flags: Overrides) -> dict[Role, ModelRoute]:
        return self._changed(routes, flags, self.afresh)

    def afresh(self, model: ModelSettings, role: Role | None = None) -> ModelSettings:
        if self._fleet:  # its names are the workers' variables, and belong to no mission
            return model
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
                chosen = None if flags.base_url else self.in_place_of(first, flags.model)
            elif flags.base_url and (address := checked_address(flags.base_url)) != first.base_url:
                chosen = self._moved(first, address)
            changed[role] = tuple(keyed(each, role) for each in (chosen, *fallbacks)) if chosen else self.routes()[role]
        return changed

    def _moved(self, model: ModelSettings, address: str | None) -> ModelSettings:
        """Its key and headers were for the old address, and a server at the new one may well need none."""
        return model.but(base_url=address, headers={}, credential=model.credential if self._fleet else None)
