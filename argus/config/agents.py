"""Chat's agents. Each is data: a prompt, a set of tools and a model."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from argus.config.chat import AgentEntry
from argus.config.documents import read
from argus.config.routing import PRESETS, PROVIDERS, Router, default_model, real_key
from argus.config.settings import ModelEntry, Settings
from argus.core.errors import InputError

_BY_WIRE = {"chat": "openai-chat", "responses": "openai", "messages": "anthropic"}


class Choice(NamedTuple):
    """What flags or a command say of the model."""

    model: str = ""
    api_key: str = ""
    base_url: str = ""


@cache
def _built_in() -> dict[str, AgentEntry]:
    written = read(Path(__file__).with_name("agents.yaml"))
    assert isinstance(written, dict)
    return {name: AgentEntry(agent_name=name, **entry) for name, entry in written.items()}


def has_provider(model: str) -> bool:
    """A model's own name may hold a colon too: `qwen3:8b`."""
    return ":" in model and model.partition(":")[0].lower() in (*PROVIDERS, *PRESETS)


def names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*_built_in(), *(each.agent_name for each in settings.agents)]))


class Agent(NamedTuple):
    own: AgentEntry
    base: AgentEntry

    @classmethod
    def named(cls, name: str, settings: Settings) -> "Agent":
        name = name.strip().lower()
        own = next((each for each in settings.agents if each.agent_name == name), None)
        if own is None and name not in _built_in():
            raise InputError(f"There is no agent {name!r}. There are: {', '.join(names(settings))}.")
        own = own or AgentEntry(agent_name=name)
        if own.based_on and own.based_on not in _built_in():
            raise InputError(f"The agent {name} must be based on one of: {', '.join(_built_in())}.")
        return cls(
            own, _built_in().get(own.based_on or name) or _built_in()["argus"].model_copy(update={"description": ""})
        )

    @property
    def name(self) -> str:
        return self.own.agent_name

    @property
    def description(self) -> str:
        return self.own.description or self.base.description or "Your own."

    @property
    def prompt(self) -> str:
        """The base's prompt is about the base's tools."""
        return "\n".join(filter(None, ["" if self.own.tools else self.base.prompt, self.own.prompt]))

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(re.sub("-", "_", name.strip().lower()) for name in self.own.tools or self.base.tools)

    def model(self, choice: Choice, settings: Settings, env: Mapping[str, str]) -> ModelEntry:
        """Each field comes from a flag, the agent's entry, `<AGENT>_FIELD` or `FIELD`, and then as for missions."""
        prefix = re.sub(r"\W", "_", self.name).upper()

        def field(name: str) -> str:
            found = (
                getattr(choice, name),
                getattr(self.own, name),
                env.get(f"{prefix}_{name.upper()}"),
                env.get(name.upper()),
            )
            return next((each.strip() for each in found if each and (name != "api_key" or real_key(each))), "")

        name, endpoint = field("model"), {key: value for key in ("api_key", "base_url") if (value := field(key))}
        if not name and not self.base.model and not (self.own.provider or self.own.wire_api):
            name = settings.model.model if settings.model else default_model(env) or ""
        if not (name := name or self.base.model):
            raise InputError(
                f"The agent {self.name} has no model. Export ANTHROPIC_API_KEY or OPENAI_API_KEY, pass --model, "
                "or run `argus init` and name one in the configuration."
            )
        if name not in settings.models and not has_provider(name):
            name = f"{self._provider()}:{name}"
        entry = settings.entry_for(name)
        if "base_url" in endpoint and endpoint["base_url"] != entry.base_url:
            entry = entry.model_copy(update={"api_key": None, "headers": None})  # they were meant for another address
        return entry.model_copy(update=endpoint | ({"api_key_env": ""} if "api_key" in endpoint else {}))

    def switched(self, old: Choice, new: Choice, settings: Settings, env: Mapping[str, str]) -> Choice:
        """Another model, at the address and with the key of the old one unless the user has named another place."""
        router = Router(settings, env, "chat")
        try:
            entry = self.model(old, settings, env)
        except InputError:  # there was no model, and so no address to keep
            return new
        before, key = router.endpoint(entry)
        provider = settings.models.get(entry.model, entry).model.partition(":")[0]
        if new.model not in settings.models and not has_provider(new.model):
            new = new._replace(model=f"{provider}:{new.model}")
        if new.base_url:
            return new
        same_preset = provider in PRESETS and new.model.startswith(f"{provider}:")
        if not (same_preset or router.in_place_of(before, new.model)):
            return new
        key = key if before.base_url else old.api_key
        return Choice(new.model, new.api_key or key or "", before.base_url or "")

    def _provider(self) -> str:
        own = self.own
        if own.provider in PRESETS:
            return own.provider
        if own.provider == "anthropic" and not own.wire_api:
            return "anthropic"
        other_api = own.provider not in ("", "anthropic") and self.base.wire_api == "messages"
        return _BY_WIRE[own.wire_api or ("chat" if other_api else self.base.wire_api)]
