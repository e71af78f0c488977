"""What the operator has added to a session: hooks, MCP servers, skills and the web. It is fixed when it starts."""

import re
import shlex
from typing import Any, Literal, TypeAlias

from pydantic import model_validator

from argus.core.values import Ref, Value

HookEvent: TypeAlias = Literal["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]


def file_variable(number: int) -> str:
    """The variable that holds the path to which one of a hook's `files` is written."""
    return f"ARGUS_HOOK_FILE_{number}"


class Hook(Value):
    event: HookEvent
    matcher: str = ""
    command: str
    timeout_seconds: float = 600
    condition: str = ""
    """Its `if`: a permission rule that a call must match."""
    background: bool = False
    cannot_run: str = ""
    """Why not. Only a guard is kept in that state, so that it blocks."""
    files: dict[str, Ref] = {}
    """In a mission: its scripts and what they load, by absolute path, as they were at the start."""
    pinned_command: str = ""
    """The command, with those in place of the files that it names."""
    digests: dict[str, str] = {}
    """The SHA-256 that each of the project's files must still have, for those that it runs where they lie."""

    @model_validator(mode="before")
    @classmethod
    def _from_0_1(cls, stored: Any) -> Any:
        """Release 0.1 stored `scripts`, by the words that name them."""
        if not isinstance(stored, dict) or not (scripts := stored.get("scripts")):
            return stored
        order = sorted(scripts, key=len, reverse=True)
        files = {f"/{at}/{shlex.split(word)[0].rpartition('/')[2]}": scripts[word] for at, word in enumerate(order)}
        words = re.compile("|".join(map(re.escape, order)))
        command = words.sub(lambda word: f'"${file_variable(order.index(word[0]))}"', stored["command"])
        return stored | {"files": files, "pinned_command": command}


class McpLaunch(Value):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}

    @property
    def named_values(self) -> dict[str, str]:
        """Its variables and its headers' tokens, each under a name that says whether it is to be masked."""
        tokens = {f"TOKEN{at}": text.rpartition(" ")[2] for at, text in enumerate(self.headers.values())}
        return self.env | tokens


class McpServer(Value):
    name: str
    credential: str = ""
    """Holds its `McpLaunch`, whose variables, headers and address may be secret."""
    written: McpLaunch | None = None
    """In place of that: the launch with each `${VARIABLE}` still in it, for a worker to fill in from its own."""
    timeout_seconds: float = 120
    include: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    """Patterns of the tools that the operator says change nothing. A server's own word for that does not count."""


class RemoteTool(Value):
    server: str
    name: str
    read_only: bool


class Web(Value):
    allow_private: tuple[str, ...] = ()
    search_url: str = "https://google.serper.dev/search"
    search_credential: str | None = None


class StoredSkill(Value):
    name: str
    description: str
    body: Ref


class Extensions(Value):
    hooks: tuple[Hook, ...] = ()
    servers: tuple[McpServer, ...] = ()
    skills: tuple[StoredSkill, ...] = ()
    web: Web = Web()
    tools: tuple[str, ...] = ()
    """For a mission's Engineer, besides its own."""
    memory: str = ""
    """The file in which a chat keeps notes."""
    scripts: tuple[str, ...] = ()
    """In a chat: the files that its hooks and servers run, as they stand, with nobody asked."""

    @property
    def events(self) -> tuple[HookEvent, ...]:
        return tuple(dict.fromkeys(hook.event for hook in self.hooks))

    def server(self, name: str) -> McpServer:
        return next(server for server in self.servers if server.name == name)
