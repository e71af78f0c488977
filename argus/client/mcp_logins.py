"""Signing in to a remote MCP server, and out of it."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import httpx2
import mcp
from mcp.client.oauth import authorize_in_browser
from mcp.client.streamable_http import streamable_http_client

from argus.client import repository
from argus.config.extensions import mcp_file, trust
from argus.config.fleet import located
from argus.config.settings import Settings
from argus.core.errors import ArgusError, InputError
from argus.core.extensions import McpLaunch
from argus.core.text import cause_of, headline
from argus.store.mcp_logins import login_for, may_have_login

T = TypeVar("T")


def sign_in(name: str, repo: str, tell: Callable[[str], None]) -> list[str]:
    """Returns the names of its tools, which shows that the login works."""
    launch = _launch(name, repo, tell)

    async def connect() -> list[str]:
        auth = login_for(located().credentials, launch.url, authorize_in_browser)
        async with (
            httpx2.AsyncClient(headers=launch.headers, auth=auth, timeout=60) as http,
            mcp.Client(streamable_http_client(launch.url, http_client=http)) as client,
        ):
            return [tool.name for tool in (await client.list_tools()).tools]

    return _run(connect(), f"Could not sign in to {name}")


def sign_out(name: str, repo: str, tell: Callable[[str], None]) -> None:
    _run(
        login_for(located().credentials, _launch(name, repo, tell).url).delete_tokens(), f"Could not sign out of {name}"
    )


def _run(work: Coroutine[Any, Any, T], problem: str) -> T:
    try:
        return asyncio.run(work)
    except Exception as error:  # the SDK raises whatever its transport does, in groups
        raise ArgusError(f"{problem}: {cause_of(error)}") from None


def _launch(name: str, repo: str, tell: Callable[[str], None]) -> McpLaunch:
    (home := located()).create()
    root = repository.root_of(repo)
    shared = mcp_file.load(file) if (file := root / trust.MCP).exists() and trust.Trust(home, root).covers(file) else ()
    entries = {each.name: each for each in (*shared, *Settings.of_repository(home, root, tell).mcp.servers)}
    if name not in entries:
        raise InputError(f"There is no MCP server {headline(name)!r}. There are: {', '.join(entries) or 'none'}.")
    launch = mcp_file.launch(entries[name], os.environ)
    if not may_have_login(launch.url, launch.headers):
        raise InputError(f"{name} takes no login. That needs an https `url`, and no Authorization under `headers`.")
    return launch
