"""The settings that an evaluation works with: the home's, a file's, an agent's model, and flags."""

import os
from pathlib import Path
from typing import NamedTuple

from argus.config.agents import Agent, Choice
from argus.config.routing import Router
from argus.config.settings import Bounds, Overrides, Settings
from argus.system.home import Home


class EvaluationSettings(NamedTuple):
    home: Home
    flags: Overrides
    config: str | None = None
    agent: str | None = None

    def settings(self, *terms: Bounds) -> Settings:
        """`terms` are a task's own bounds, which flags override."""
        file, flags = Path(self.config).expanduser() if self.config else None, self.flags
        if not self.agent:
            return Settings.load(self.home, os.environ, *terms, flags, file=file)
        rest = flags.model_copy(update={"model": None, "base_url": None})
        settings = Settings.load(self.home, os.environ, *terms, rest, file=file)
        choice = Choice(model=flags.model or "", base_url=flags.base_url or "")
        model = Agent.named(self.agent, settings).model(choice, settings, os.environ)
        return settings.model_copy(update={"model": model, "roles": {}, "base_url": None, "api_key": None})

    def recorded(self) -> dict[str, object]:
        """All that the missions' results depend on, and no key."""
        settings = self.settings()
        routes = Router(settings, os.environ, "eval").routes()
        models = {
            f"{role} {place}": model.model_dump(
                exclude={"credential", "headers", "env", "price"}, exclude_defaults=True
            )
            for role, route in routes.items()
            for place, model in zip(["model", *(f"fallback {at}" for at in range(1, len(route)))], route, strict=True)
        }
        return {
            "model": routes["engineer"][0].label,
            **models,
            **settings.model_dump(include={*Bounds.model_fields, "sandbox", "permission_mode"}),
            "context": settings.context.model_dump(exclude_defaults=True),
        }
