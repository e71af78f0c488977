"""`argus_config.yaml`, overridden by the environment and then by flags."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue

from argus.config.agent_programs import ProgramEntry
from argus.config.chat import ChatSettings, Mode
from argus.config.documents import Argv, Count, Listed, Number, Seconds, Section, key_of, read, validated
from argus.config.extensions import trust
from argus.config.fleet_file import FleetSettings
from argus.config.forges import ForgeEntry
from argus.config.runners import RunnerEntry
from argus.config.terms import Terms, without_trust
from argus.config.watch import WatchEntry
from argus.core.budget import DEFAULT_LIMITS, Amount
from argus.core.errors import InputError
from argus.core.mission.spec import ContextPolicy, Policy, RetrySettings
from argus.core.session.proposals import Role
from argus.core.text import headline
from argus.core.values import AnyCase
from argus.core.workspace import SandboxKind
from argus.system.home import Home

Dollars = Annotated[float, Number, Field(ge=0)]


class PriceEntry(Section):
    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class ModelEntry(Section):
    """A model, written as `provider:name`, as a name under `models`, or as a mapping."""

    model: str
    base_url: str | None = None
    api_key: str | None = Field(None, repr=False)
    api_key_env: str | None = None
    headers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], str] | None = Field(None, repr=False)
    region: Annotated[str, Field(pattern=r"^[a-z0-9-]+$")] | None = None
    project: str | None = None
    fallback: Annotated[tuple["ModelEntry", ...], Listed] | None = None
    window_tokens: Annotated[Count, Field(ge=2_000)] | None = None
    max_output_tokens: Count | None = None
    price: PriceEntry | None = None
    tool_calls: Annotated[Literal["native", "text"], AnyCase] | None = None
    prompts: Annotated[Literal["full", "compact"], AnyCase] | None = None
    reasoning: Annotated[str, AnyCase] | None = None
    max_tokens_field: Annotated[Literal["max_tokens", "max_completion_tokens"], AnyCase] | None = None
    cache_hints: bool | None = None
    extra_body: dict[str, JsonValue] | None = None
    stall_seconds: Seconds | None = None
    deadline_seconds: Seconds | None = None
    short_key = "model"


def _server_kind(model: str) -> str:
    """`openai` and `openai-chat` are two APIs of one server."""
    return model.partition(":")[0].lower().removesuffix("-chat")


class ResourcesEntry(Section):
    memory_mb: Annotated[Count, Field(ge=256)] | None = None
    cpus: Annotated[float, Number, Field(ge=0.01, le=1_024)] | None = None
    processes: Annotated[Count, Field(ge=32, le=4_000_000)] | None = None
    gpus: Annotated[Literal["all"] | Annotated[int, Field(ge=0, le=64)], AnyCase] | None = None


class Bounds(Section):
    """What a contract file may set, as well as the configuration."""

    review: Annotated[Literal["auto", "always"], AnyCase] | None = None
    old_tests: Annotated[Literal["review", "strict"], AnyCase] | None = None
    max_attempts: Annotated[Count, Field(le=100)] | None = None
    max_revisions: Annotated[int, Number, Field(ge=0, le=20)] | None = None
    max_tokens: Count | None = None
    max_cost: Annotated[Dollars, Field(gt=0)] | None = None
    max_time: Seconds | None = None


class Overrides(Bounds):
    """What a flag or an `ARGUS_*` variable may set."""

    model: str | None = None
    base_url: str | None = None
    sandbox: Annotated[SandboxKind, AnyCase] | None = None
    permission_mode: Mode | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], AnyCase] | None = None


class RetryEntry(RetrySettings, Section):
    first_delay_seconds: Seconds = RetrySettings().first_delay_seconds
    longest_delay_seconds: Seconds = RetrySettings().longest_delay_seconds


class ContextEntry(ContextPolicy, Section):
    pass


class NotifyEntry(Section):
    command: Argv = ()
    webhook: Annotated[str, Field(pattern="^https?://")] | None = Field(None, repr=False)
    urls: Annotated[tuple[Annotated[str, Field(pattern=r"^\S+$")], ...], Listed] = Field((), repr=False)


class Settings(Overrides, Terms, ChatSettings, FleetSettings):
    model: ModelEntry | None = None  # type: ignore[assignment]
    api_key: str | None = Field(None, repr=False)
    fallback: Annotated[tuple[ModelEntry, ...], Listed] = ()
    roles: dict[Annotated[Role, BeforeValidator(key_of)], ModelEntry | None] = {}
    models: dict[str, ModelEntry] = {}
    runners: dict[Annotated[str, AnyCase], RunnerEntry] = {}
    programs: dict[Annotated[str, AnyCase], ProgramEntry] = {}
    retry: RetryEntry = RetryEntry()
    context: ContextEntry = ContextEntry()
    watch: WatchEntry = WatchEntry()
    notify: NotifyEntry | None = None
    forges: Annotated[tuple[ForgeEntry, ...], Listed] = ()
    wait_expiry: Seconds | None = None
    park_after: Seconds | None = None
    lease_expiry: Seconds | None = None
    resources: ResourcesEntry = ResourcesEntry()
    max_file_mb: Count = 50
    projects: dict[str, Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]] = {}
    """By a repository's path, a project id to use in place of its own, so that clones can share knowledge."""

    _imposed: bool = False
    _untrusted: frozenset[str] = frozenset()

    @property
    def untrusted_commands(self) -> frozenset[str]:
        """Those that a repository's configuration gave, without the user's trust."""
        return self._untrusted

    @property
    def model_is_imposed(self) -> bool:
        """Whether a flag or a variable chose one model for every role, which no routing rule may then replace."""
        return self._imposed

    @classmethod
    def load(cls, home: Home, env: Mapping[str, str], *layers: Bounds, file: Path | None = None) -> Self:
        """The home's file, then the keys that another file gives, then the environment, then each layer in turn."""
        return cls._merged(home, env, layers, cls._of(read(file), file) if file else None)

    @classmethod
    def _of(cls, written: object, file: Path) -> Self:
        return validated(cls, written, str(file)).anchored_at(file.parent)

    @classmethod
    def _merged(cls, home: Home, env: Mapping[str, str], layers: Iterable[Bounds], override: Self | None) -> Self:
        settings = cls._of(read(home.config) if home.config.exists() else {}, home.config)
        if override:
            # The home's key is for the home's endpoint.
            unkeyed = {"api_key": None} if {"model", "base_url"} & override.model_fields_set else {}
            settings = settings.model_copy(
                update=unkeyed | {key: getattr(override, key) for key in override.model_fields_set}
            )
        for name in Overrides.model_fields:
            if value := env.get(variable := f"ARGUS_{name.upper()}", "").strip():
                settings = settings._overridden(validated(Overrides, {name: value}, variable, named=False))
        for layer in layers:
            settings = settings._overridden(layer)
        return settings

    @classmethod
    def of_repository(cls, home: Home, root: Path, tell: Callable[[str], None], *layers: Bounds) -> Self:
        """With the repository's own file: all of it if the user trusts it, and else the keys that need no trust."""
        trusted, file = trust.Trust(home, root), root / trust.CONFIG
        if file not in trusted.candidates():
            return cls.load(home, os.environ, *layers)
        if trusted.covers(file) or not isinstance(written := read(file), Mapping):
            return cls.load(home, os.environ, *layers, file=file)
        usable = without_trust(written)
        if rest := [headline(str(key), 40) for key in written if key not in usable]:
            tell(
                f"Not used from {trust.CONFIG}, because you have not trusted it as it now is: "
                f"{headline(', '.join(rest), 300)}. See `argus trust`."
            )
        settings = cls._merged(home, os.environ, layers, override := cls._of(usable, file))
        settings._untrusted = frozenset(override.commands)
        return settings

    def with_key(self, api_key: str) -> Self:
        """For the main model, whatever is exported."""
        if not self.model:
            raise InputError("A key is for one model. Name the model too.")
        return self.model_copy(update={"model": self.model.model_copy(update={"api_key": api_key, "api_key_env": ""})})

    def _overridden(self, layer: Bounds) -> Self:
        changes = {name: value for name, value in layer if value is not None and name in Overrides.model_fields}
        if name := changes.pop("model", None):
            changes = self._with_model(name) | changes
        settings = self.model_copy(update=changes)._with_address(changes.get("base_url"))
        settings._imposed = self._imposed or bool(name)
        return settings

    def _with_model(self, name: str) -> dict[str, Any]:
        """One model for every role. An address or a key that was meant for another provider does not carry over."""
        if self.model is None or self.model.model == name:
            return {"model": self.model or ModelEntry(model=name), "roles": {}}
        if _server_kind(self.model.model) == _server_kind(name):
            endpoint = self.model.model_dump(
                include={"base_url", "api_key", "api_key_env", "headers", "region", "project"}
            )
            return {"model": ModelEntry(model=name, **endpoint), "roles": {}}
        return {"model": ModelEntry(model=name), "roles": {}, "base_url": None, "api_key": None}

    def entry_for(self, name: str) -> ModelEntry:
        """A model that a task names. One of the main model's provider is at the same address."""
        if name in self.models:
            return ModelEntry(model=name)
        if not self.model:
            return ModelEntry(model=name, base_url=self.base_url, api_key=self.api_key)
        entry: ModelEntry = self._with_model(name)["model"]
        shared = _server_kind(entry.model) == _server_kind(self.model.model)
        usual = {"base_url": entry.base_url or self.base_url, "api_key": entry.api_key or self.api_key}
        return entry.model_copy(update=usual if shared else {})

    def _with_address(self, base_url: str | None) -> Self:
        if not (base_url and self.model):
            return self
        headers = self.model.headers if self.model.base_url in (None, base_url) else None
        moved = self.model.model_copy(update={"base_url": base_url, "headers": headers})
        return self.model_copy(update={"model": moved})

    @property
    def limits(self) -> Amount:
        return Amount(
            tokens=self.max_tokens or DEFAULT_LIMITS.tokens,
            cost_usd=self.max_cost or DEFAULT_LIMITS.cost_usd,
            seconds=self.max_time or DEFAULT_LIMITS.seconds,
        )

    @property
    def policy(self) -> Policy:
        chosen = {
            "review": self.review,
            "permission_mode": self.permission_mode,
            "allow": self.allow,
            "max_attempts": self.max_attempts,
            "max_revisions": self.max_revisions,
            "wait_expiry_seconds": self.wait_expiry,
            "lease_seconds": self.lease_expiry,
            "retry_settings": self.retry.model_dump(),
            "context": self.context.model_dump(),
        }
        return Policy.model_validate({name: value for name, value in chosen.items() if value is not None})
