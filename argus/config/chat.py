"""The sections of the configuration that belong to chat, and those that add to any session."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue

from argus.config.documents import Argv, Listed, Number, Seconds, Section, Short, Texts, key_of
from argus.config.limits import LONGEST_AGENT_PROMPT
from argus.core.authority import allow_rules
from argus.core.authority.permissions import PermissionMode
from argus.core.values import AnyCase
from argus.core.workspace import check_host

Mode = Annotated[PermissionMode, BeforeValidator(lambda written: key_of(written).replace("_", "-"))]
_WIRES = {"chat_completions": "chat", "completions": "chat", "anthropic": "messages", "response": "responses"}


def _named(key: str) -> BeforeValidator:
    """A list of entries may also be a mapping from their names."""

    def listed(written: object) -> object:
        if isinstance(written, Mapping) and all(isinstance(each, Mapping | None) for each in written.values()):
            return [{key: name, **(entry or {})} for name, entry in written.items()]
        return written

    return BeforeValidator(listed)


class AgentEntry(Section):
    agent_name: Annotated[str, AnyCase]
    provider: Annotated[str, AnyCase] = ""
    wire_api: Annotated[
        Literal["", "chat", "responses", "messages"],
        BeforeValidator(lambda word: _WIRES.get(key_of(word), key_of(word))),
    ] = ""
    model: str = ""
    api_key: str = Field("", repr=False)
    base_url: str = ""
    based_on: Annotated[str, AnyCase] = ""
    description: str = ""
    prompt: str = Field("", max_length=LONGEST_AGENT_PROMPT)
    tools: Texts = ()


class MemoryMonitor(Section):
    """When a chat's context is summarised. The check is made before every call, and by the chat's own model."""

    maximum_capacity: Annotated[int, Number, Field(ge=2_000)] | None = None
    compact_at: Annotated[float, Field(gt=0, le=1)] | None = None
    rules: tuple[tuple[Annotated[float, Field(ge=0, le=1)], float], ...] = ()
    check_interval: JsonValue = None
    model: JsonValue = None

    @property
    def threshold(self) -> float | None:
        return self.compact_at or max((share for share, _ in self.rules), default=None) or None


class ServerEntry(Section):
    """Other programs read `.mcp.json` too, so their keys are let be."""

    model_config = ConfigDict(extra="ignore")

    name: str
    type: Annotated[Literal["", "stdio", "http", "streamable-http", "streamable_http", "sse"], AnyCase] = ""
    command: Short = ""
    args: Argv = ()
    env: dict[str, str | bool] = Field({}, repr=False)
    url: str = Field("", repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    enabled: bool = True
    disabled: bool = False
    timeout: Seconds | None = None
    include: Texts = ()
    read_only: Annotated[Texts, BeforeValidator(lambda given: ["*"] * given if isinstance(given, bool) else given)] = ()


class McpSection(Section):
    enabled: bool = True
    servers: Annotated[tuple[ServerEntry, ...], Listed, _named("name")] = ()
    isolated: JsonValue = None

    @classmethod
    def _expand(cls, written: Any) -> Any:
        if not isinstance(written, Mapping):
            return {"servers": written}
        return {re.sub(r"^mcp_?(?=servers)", "", key_of(key)): value for key, value in written.items()}


class WebEntry(Section):
    allow_private: Annotated[tuple[Annotated[str, AfterValidator(check_host)], ...], Listed] = ()
    search_url: Annotated[str, Field(pattern="^https?://")] | None = None


class BugsEntry(Section):
    repository: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")]
    api_url: Annotated[str, Field(pattern="^https?://")] = "https://api.github.com"
    short_key = "repository"


class ChatSettings(Section):
    default_agent: Annotated[str, AnyCase] = "argus"
    agents: Annotated[tuple[AgentEntry, ...], Listed, _named("agent_name")] = ()
    permission_level: Mode = "locked"
    sandbox_commands: bool = False
    max_turns: Annotated[int, Number, Field(gt=0)] | None = None
    enable_logging: bool = True
    memory_monitor: MemoryMonitor = MemoryMonitor()
    bugs: BugsEntry | None = None
    runtime: JsonValue = None

    mcp: McpSection = McpSection()
    web: WebEntry = WebEntry()
    allow: Annotated[tuple[Annotated[Short, AfterValidator(allow_rules.checked)], ...], Listed] = ()
    engineer_tools: Texts = ()
