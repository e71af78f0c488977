"""MCP servers, from the configuration or a repository's `.mcp.json`."""

from collections.abc import Mapping
from pathlib import Path

from argus.config.chat import McpSection, ServerEntry
from argus.config.documents import key_of, read, validated
from argus.core.errors import InputError
from argus.core.extensions import McpLaunch
from argus.system.mcp_launch import filled_in


def load(file: Path) -> tuple[ServerEntry, ...]:
    written = read(file)
    if isinstance(written, dict):
        written = {key: value for key, value in written.items() if key_of(key).endswith("servers")} or written
    return validated(McpSection, written, str(file)).servers


def launch(entry: ServerEntry, env: Mapping[str, str]) -> McpLaunch:
    return filled_in(as_written(entry), env)


def as_written(entry: ServerEntry) -> McpLaunch:
    """With its variables unexpanded. Raises `InputError` if the server cannot be used."""
    if entry.type == "sse":
        raise InputError("the SSE transport is not supported; use its streamable HTTP address")
    if bool(entry.command) == bool(entry.url):
        raise InputError("it needs either a `command` or a `url`")
    env = {name: text if isinstance(text, str) else str(text).lower() for name, text in entry.env.items()}
    return McpLaunch(command=entry.command, args=entry.args, env=env, url=entry.url, headers=entry.headers)
