"""MCP servers, from the configuration or a repository's `.mcp.json`."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from argus.config.chat import McpSection, ServerEntry
from argus.config.documents import key_of, read, validated
from argus.core.errors import InputError
from argus.core.extensions import McpLaunch

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


def load(file: Path) -> tuple[ServerEntry, ...]:
    written = read(file)
    if isinstance(written, dict):
        written = {key: value for key, value in written.items() if key_of(key).endswith("servers")} or written
    return validated(McpSection, written, str(file)).servers


def launch(entry: ServerEntry, env: Mapping[str, str]) -> McpLaunch:
    """Raises `InputError` if the server cannot be used as it is written."""

    def value(found: re.Match[str]) -> str:
        if found[2] is None and found[1] not in env:
            raise InputError(f"it needs {found[1]}, which is not set")
        return env.get(found[1]) or found[2] or ""

    def expanded(text: str | bool) -> str:
        return _VARIABLE.sub(value, text) if isinstance(text, str) else str(text).lower()

    if entry.type == "sse":
        raise InputError("the SSE transport is not supported; use its streamable HTTP address")
    if bool(entry.command) == bool(entry.url):
        raise InputError("it needs either a `command` or a `url`")
    command = expanded(entry.command)
    words = [command] if entry.args or not command or os.path.exists(command) else shlex.split(command)
    return McpLaunch(
        command=words[0],
        args=(*words[1:], *map(expanded, entry.args)),
        env={name: expanded(text) for name, text in entry.env.items()},
        url=expanded(entry.url),
        headers={name: expanded(text) for name, text in entry.headers.items()},
    )
