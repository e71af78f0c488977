"""From the settings to a model for each role, with its address, price and key."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from typing import Self, cast, get_args
from urllib.parse import urlsplit

from argus.config.agent_programs import AgentProgram, Login, installed, no_model
from argus.config.model_access import cloud_place, connection_variables, header_value, header_variable, looks_like_a_key
from argus.config.settings import ModelEntry, Settings
from argus.core.errors import InputError
from argus.core.mission.spec import ModelRoute
from argus.core.models import CLOUDS, DEFAULT_WINDOW_TOKENS, FREE, PROGRAMS, ModelSettings, Provider
from argus.core.session.proposals import Role
from argus.store.credentials import Credentials
from argus.system.prices import known_price, known_window

DEFAULT_MODELS = {"ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-5", "OPENAI_API_KEY": "openai:gpt-6.2-sol"}

PROVIDERS = get_args(Provider)
PRESETS = {
    # A local server gets a made-up key, so that it is never sent the user's OpenAI one.
    "ollama": {"base_url": "http://localhost:11434/v1", "api_key": "no-key"},
    "llama.cpp": {"base_url": "http://localhost:8080/v1", "api_key": "no-key"},
    "vllm": {"base_url": "http://localhost:8000/v1", "api_key": "no-key"},
    "gemini": {"base_url": "https://generativelanguage.googleapis.com/v1beta/openai/", "api_key_env": "GEMINI_API_KEY"},
}
"""Chat Completions servers that can be named as providers."""

_VARIABLES: dict[Provider, str] = {
    "anthropic": "ANTHROPIC",
    "openai": "OPENAI",
    "openai-chat": "OPENAI",
    "bedrock": "ANTHROPIC_BEDROCK",
    "vertex": "ANTHROPIC_VERTEX",
}
_KEY_VARIABLES = {provider: f"{prefix}_API_KEY" for provider, prefix in _VARIABLES.items()} | {
    "bedrock": "AWS_BEARER_TOKEN_BEDROCK",
    "vertex": "CLOUDSDK_AUTH_ACCESS_TOKEN",
}
_KEY_HEADERS = {"authorization", "api-key", "x-api-key"}
_HOSTED = {"ANTHROPIC": "https://api.anthropic.com", "OPENAI": "https://api.openai.com/v1"}
_PLACEHOLDER = re.compile(
    r"(sk-(ant-)?)?(change[-_ ]?me|replace[-_ ]?me|todo|tbd|none|null|placeholder|(your|my)[-_ ].*key.*"
    r"|x+|\.+|…|\*+|<.*>|\$\{?\w+\}?)?",
    re.IGNORECASE,
)
_PASSED_THROUGH = {
    "max_output_tokens",
    "price",
    "tool_calls",
    "prompts",
    "reasoning",
    "max_tokens_field",
    "cache_hints",
    "extra_body",
    "stall_seconds",
    "deadline_seconds",
}


def real_key(key: str | None) -> str | None:
    return None if key is None or _PLACEHOLDER.fullmatch(key.strip()) else key.strip()


def default_model(env: Mapping[str, str]) -> str | None:
    return next((model for variable, model in DEFAULT_MODELS.items() if real_key(env.get(variable))), None)


def unpriced_notice(routes: Iterable[ModelRoute]) -> str | None:
    if unpriced := sorted({model.label for route in routes for model in route if not model.price}):
        return (
            f"No price is known for {', '.join(unpriced)}, so only the token and time budgets bound it. "
            "For a cost cap, give it a `price` in the configuration."
        )
    return None


class Router:
    """`keys` gathers each key under the name that the model's settings carry in its place."""

    def __init__(self, settings: Settings, env: Mapping[str, str], mission: str) -> None:
        self._settings, self._env, self._mission = settings, env, mission
        self.keys: dict[str, str] = {}
        self._logins: dict[str, Login] = {}

    def routes(self) -> dict[Role, ModelRoute]:
        routes = {}
        for role in get_args(Role):
            entry = self._resolved(self._settings.roles.get(role) or self._main())
            fallbacks = self._settings.fallback if entry.fallback is None else entry.fallback
            routes[role] = tuple(self._model(self._resolved(each)) for each in (entry, *fallbacks))
        return routes

    def named_models(self) -> dict[str, ModelSettings]:
        """Those that can be used: one whose key is missing troubles only a role that asks for it."""
        usable = {}
        for name, entry in self._settings.models.items():
            if entry.headers or _split(entry)[0] in (*CLOUDS, *PROGRAMS):
                with suppress(InputError):
                    usable[name] = self._model(entry)
            elif self._may_have_key(entry) or entry.base_url:
                usable[name] = self._model(entry)
        return usable

    def model(self, entry: ModelEntry) -> ModelSettings:
        return self._model(self._resolved(entry))

    def rekey(self, model: ModelSettings, role: Role | None = None) -> ModelSettings:
        """A running mission's model, with the key, headers and proxy that the settings and the shell now give it."""
        settings = self._settings
        own = settings.roles.get(role) if role else None
        entries = [own, self._main(required=False), *settings.roles.values(), *settings.models.values()]
        entries += [*settings.fallback, *(each for entry in entries if entry for each in entry.fallback or ())]
        named = (self._resolved(entry) for entry in entries if entry)
        same = [each for each in named if (_split(each)[0], self._address(each)) == (model.provider, model.base_url)]
        same.sort(key=lambda each: _split(each)[1] != model.name)
        if model.provider in PROGRAMS:
            return self._renewed_program(model, next((each for each in same if _split(each)[1] == model.name), None))
        entry = same[0] if same else ModelEntry(model=model.label, base_url=model.base_url)
        with suppress(InputError):  # what this shell lacks, the mission keeps
            model = model.but(headers=model.headers | self._headers(entry, model.base_url))
        model = model.but(env=self._variables(model.provider) or model.env or {})
        key = self._key(entry)
        return (
            model.but(credential=self._store_key(model.provider, model.base_url, key, model.credential))
            if key
            else model
        )

    def with_presets(self) -> Self:
        """For `rekey`: a model is recorded by its address alone, and one from a preset must get that preset's key."""
        presets = (ModelEntry(model=f"{name}:any") for name in PRESETS)
        twin = copy(self)
        twin._settings = self._settings.model_copy(update={"fallback": (*self._settings.fallback, *presets)})
        return twin

    def moved(self, model: ModelSettings, address: str | None) -> ModelSettings:
        """Its key and headers were for the old address, and a server at the new one may well need none."""
        if model.provider in PROGRAMS:
            raise _has_no_address(model.label)
        return model.but(base_url=address, headers={}, credential=None)

    def _may_have_key(self, entry: ModelEntry) -> bool:
        return bool(self._key(entry))

    def _main(self, *, required: bool = True) -> ModelEntry | None:
        settings = self._settings
        entry = settings.model or ((name := default_model(self._env)) and ModelEntry(model=name))
        if not entry:
            if not required:
                return None
            raise self._no_model()
        entry = self._resolved(entry)
        return entry.model_copy(
            update={"base_url": entry.base_url or settings.base_url, "api_key": entry.api_key or settings.api_key}
        )

    def _no_model(self) -> InputError:
        return no_model(installed(self._settings.programs, self._env))

    def _resolved(self, entry: ModelEntry | None) -> ModelEntry:
        assert entry
        if named := self._settings.models.get(entry.model):
            return named.model_copy(
                update={name: value for name, value in entry if value is not None and name != "model"}
            )
        return entry

    def _model(self, entry: ModelEntry) -> ModelSettings:
        provider, _ = _split(entry)
        if provider in PROGRAMS:
            return self._program(entry)
        keyed = _with_preset(entry)
        address = self._address(keyed)
        variable = keyed.api_key_env or _KEY_VARIABLES[provider]
        needed = keyed.api_key_env or not (address or provider in CLOUDS or _has_key_header(entry))
        return _model_settings(entry, address).but(
            credential=self._credential(keyed, variable, needed=bool(needed)),
            headers=self._headers(entry, address),
            env=self._variables(provider),
            **cloud_place(provider, entry, self._env),
        )

    def _program(self, entry: ModelEntry) -> ModelSettings:
        """A subscription's calls cost nothing more, so no cost cap stops them."""
        provider, name = _split(entry)
        if entry.base_url:
            raise _has_no_address(entry.model)
        agent = name.partition("/")[0]
        if provider == "acp" and agent in PROGRAMS:
            raise InputError(f"{agent} has a protocol of its own. Write the model as {agent}:NAME.")
        program = AgentProgram(agent if provider == "acp" else provider, self._settings.programs, self._env)
        if name == "opencode" and "OPENCODE_CONFIG" not in program.env:
            # Left to itself it takes a free model, and would send the code to a host that the user never chose.
            raise InputError(f"Name the model too, as {program.preset.model}. `opencode models` lists them.")
        command = program.argv()
        program.env = connection_variables(provider, self._env) | program.env
        if program.name not in self._logins:
            self._logins[program.name] = program.login()
        model = _model_settings(entry, None)
        if not entry.price and self._logins[program.name] == "subscription":
            model = model.but(price=FREE)
        label = hashlib.sha256(program.name.encode()).hexdigest()[:8]
        env = {
            variable: self._store(Credentials.name(self._mission, "env", f"{label}.{variable}"), value)
            for variable, value in program.env.items()
        }
        return model.but(command=command, env=env, tool_calls="native")

    def _renewed_program(self, model: ModelSettings, entry: ModelEntry | None) -> ModelSettings:
        """The login may have changed, and the price with it. A mission keeps a program that this shell lacks."""
        try:
            now = self._program(entry or ModelEntry(model=model.label))
        except InputError:
            if model.env is None:
                raise
            return model
        return model.but(command=now.command, env=now.env, price=now.price)

    def _credential(self, entry: ModelEntry, variable: str, *, needed: bool) -> str | None:
        if key := self._key(entry):
            return self._store_key(_split(entry)[0], self._address(entry), key)
        if needed:
            found = "holds only a placeholder" if self._env.get(variable) else "is not set"
            raise InputError(
                f"There is no key for {entry.model}: {variable} {found}. "
                "Export it, or set `api_key` in the configuration."
            )
        return None

    def _headers(self, entry: ModelEntry, address: str | None) -> dict[str, str]:
        names = {}
        for header, written in (entry.headers or {}).items():
            value = header_value(header, written, self._env)
            is_key = looks_like_a_key(header, value)
            label = hashlib.sha256(f"{header} {address}".encode()).hexdigest()[:8]
            names[header] = self._store(Credentials.name(self._mission, "key" if is_key else "env", label), value)
        return names

    def _variables(self, provider: Provider) -> dict[str, str] | None:
        return {
            variable: self._store(Credentials.name(self._mission, "env", f"model.{variable}"), value)
            for variable, value in connection_variables(provider, self._env).items()
        }

    def in_place_of(self, old: ModelSettings, name: str) -> ModelSettings | None:
        """A model that the user gave by name alone, at the address and with the key of the one that it replaces.

        None if its name says where it is, or if both are at their providers' own addresses.
        """
        entry = self._resolved(ModelEntry(model=name))
        if _with_preset(entry).base_url:
            return None
        provider, _ = _split(entry)
        if provider in PROGRAMS or old.provider in PROGRAMS:
            return None
        if _VARIABLES[provider] == _VARIABLES[old.provider]:
            kept = {name: getattr(old, name) for name in ("credential", "headers", "env", "region", "project")}
            return _model_settings(entry, old.base_url).but(**kept)
        if old.base_url and provider not in CLOUDS:
            raise InputError(
                f"The model in use is at {old.base_url}, and {name} is another provider's. Say where the code is "
                "to go, with --base-url, or in a chat `/model NAME URL`. "
                f"That provider's own address is {_HOSTED[_VARIABLES[provider]]}."
            )
        return None

    def endpoint(self, entry: ModelEntry) -> tuple[ModelSettings, str | None]:
        """Where a model is, and its key if there is one."""
        entry = self._resolved(entry)
        provider, name = _split(entry)
        return ModelSettings(provider=provider, name=name, base_url=self._address(entry)), self._key(entry)

    def _address(self, entry: ModelEntry) -> str | None:
        if _split(entry)[0] in PROGRAMS:
            return None
        entry = _with_preset(entry)
        return checked_address(entry.base_url or self._env.get(f"{_VARIABLES[_split(entry)[0]]}_BASE_URL", ""))

    def _key(self, entry: ModelEntry) -> str | None:
        """The environment wins, except that a key written beside an address is the one meant for that address."""
        if _split(entry)[0] in PROGRAMS:
            return None
        entry = _with_preset(entry)
        if entry.api_key_env:
            return real_key(self._env.get(entry.api_key_env))
        written = real_key(entry.api_key)
        exported = None if _has_key_header(entry) else real_key(self._env.get(_KEY_VARIABLES[_split(entry)[0]]))
        return (written or exported) if entry.base_url or entry.api_key_env == "" else (exported or written)

    def _store_key(self, provider: Provider, address: str | None, key: str, name: str | None = None) -> str:
        endpoint = hashlib.sha256(f"{provider} {address}".encode()).hexdigest()[:8]
        return self._store(name or Credentials.name(self._mission, "key", endpoint), key)

    def _store(self, name: str, value: str) -> str:
        while self.keys.setdefault(name, value) != value:  # two keys for one endpoint
            name += "+"
        return name


class FleetRouter(Router):
    """No key is read here. A model names the variables in which the workers have theirs."""

    def rekey(self, model: ModelSettings, role: Role | None = None) -> ModelSettings:
        return model

    def moved(self, model: ModelSettings, address: str | None) -> ModelSettings:
        return model.but(base_url=address, headers={})

    def _no_model(self) -> InputError:
        return no_model([])

    def _program(self, entry: ModelEntry) -> ModelSettings:
        raise InputError(
            f"{entry.model} runs under your login on this machine, which a fleet's workers do not have. "
            "Choose a model with an API key, or use the program as a --runner."
        )

    def _may_have_key(self, entry: ModelEntry) -> bool:
        return True

    def _credential(self, entry: ModelEntry, variable: str, *, needed: bool) -> str | None:
        keyless = self._key(entry) == "no-key" or (_has_key_header(entry) and not needed)
        return None if keyless else Credentials.of_worker(variable, optional=not needed)

    def _headers(self, entry: ModelEntry, address: str | None) -> dict[str, str]:
        written = (entry.headers or {}).items()
        return {header: Credentials.of_worker(header_variable(header, value)) for header, value in written}

    def _variables(self, provider: Provider) -> dict[str, str] | None:
        return None


def _model_settings(entry: ModelEntry, address: str | None) -> ModelSettings:
    provider, name = _split(entry)
    found_out = {
        "window_tokens": entry.window_tokens or known_window(provider, name) or DEFAULT_WINDOW_TOKENS,
        "price": known_price(provider, name, address) if not entry.price else None,
    }
    given = entry.model_dump(include=_PASSED_THROUGH, exclude_none=True)
    return ModelSettings.model_validate({"provider": provider, "name": name, "base_url": address, **found_out, **given})


def _has_no_address(model: str) -> InputError:
    return InputError(f"{model} is a program with its own login and address, so it takes no base URL. Remove that.")


def _has_key_header(entry: ModelEntry) -> bool:
    return any(header.lower() in _KEY_HEADERS for header in entry.headers or ())


def _with_preset(entry: ModelEntry) -> ModelEntry:
    preset = PRESETS.get(entry.model.partition(":")[0].strip().lower(), {})
    keyed = real_key(entry.api_key) or entry.api_key_env
    wanted = {name: value for name, value in preset.items() if not (entry.base_url if name == "base_url" else keyed)}
    return entry.model_copy(update=wanted)


def _split(entry: ModelEntry) -> tuple[Provider, str]:
    provider, _, name = (part.strip() for part in entry.model.partition(":"))
    provider = "openai-chat" if provider.lower() in PRESETS else provider
    if provider.lower() not in get_args(Provider) or not name:
        raise InputError(
            f"The model {entry.model!r} must be PROVIDER:NAME, where the provider is anthropic, bedrock, vertex, "
            f"openai, openai-chat (any compatible server), {', '.join((*PRESETS, *PROGRAMS))}; "
            "or else a name under `models` in the configuration."
        )
    return cast(Provider, provider.lower()), name


def checked_address(written: str) -> str | None:
    address = written.strip()
    if "@" in address.partition("//")[2].partition("/")[0]:
        raise InputError("A base URL is recorded, so it must not hold a user or a password. Give the key as `api_key`.")
    with suppress(ValueError):
        parts = urlsplit(address)
        if not address or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            return address or None
    raise InputError(f"The base URL {address!r} is not an address such as http://localhost:8080/v1.")
