"""The worker's connections. A broken one is replaced for the next call, and the call that broke is not made again."""

import asyncio
import base64
import hashlib
import importlib
import json
import os
import re
import socket
from asyncio import to_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from argus.activities.turn.mcp.connection import McpConnection, ServerUnreachable
from argus.core import activities
from argus.core.authority.effects import EffectResult
from argus.core.errors import InputError
from argus.core.extensions import McpLaunch, McpServer, RemoteTool
from argus.core.session.conversation import IMAGE_TYPES, Image, ToolSpec
from argus.core.text import cause_of, clip, headline, sendable
from argus.core.values import Value
from argus.core.workspace import SandboxSpec
from argus.store.content import Store
from argus.store.credentials import Credentials, Redactor
from argus.store.images import LARGEST_BYTES
from argus.system.home import Home
from argus.system.mcp_launch import filled_in

if TYPE_CHECKING:
    import mcp.types

_LONGEST_ALIAS = 64
_MOST_TOOLS = 100
_START_SECONDS = 60
_LONGEST_RESULT = 1_000_000
_MOST_IMAGES = 4
_CUT_OFF = "The call may or may not have taken effect, and was not made again."

Stage = Callable[[McpLaunch, SandboxSpec, Path], McpLaunch]


class Catalogue(Value):
    specs: tuple[ToolSpec, ...] = ()
    remote: dict[str, RemoteTool] = {}
    notices: tuple[str, ...] = ()


class _Claim(Value):
    by: str


class Servers:
    def __init__(
        self,
        store: Store,
        credentials: Credentials,
        home: Home,
        folder_of: Callable[[activities.WorkspaceLocation], Path],
        stage: Stage | None,
    ) -> None:
        """With no `stage`, servers run as they are written, and stay up however long they are idle."""
        self._store, self._credentials, self._home, self._folder_of, self._stage = (
            store,
            credentials,
            home,
            folder_of,
            stage,
        )
        self._connections: dict[tuple[Path, str], McpConnection] = {}

    async def catalogue(self, sandbox_spec: SandboxSpec, folder: Path, servers: Sequence[McpServer]) -> Catalogue:
        """A server that cannot be reached, or a tool that no model would take, is named and left out."""
        listings = await asyncio.gather(
            *(self._list(sandbox_spec, folder, each) for each in servers), return_exceptions=True
        )
        specs, remote, notices = list[ToolSpec](), dict[str, RemoteTool](), list[str]()
        for server, tools in zip(servers, listings, strict=True):
            if isinstance(tools, BaseException):
                notices.append(f"The MCP server {server.name} is left out: {cause_of(tools)}. See {self._log(server)}.")
                continue
            for tool in (each for each in tools if _among(each.name, server.include or ("*",))):
                if tool.input_schema.get("type", "object") != "object" or len(specs) >= _MOST_TOOLS:
                    why = "its arguments are no object" if len(specs) < _MOST_TOOLS else f"{_MOST_TOOLS} is the limit"
                    notices.append(f"The tool {headline(tool.name)} of {server.name} is left out: {why}.")
                    continue
                name = alias(server.name, tool.name)
                remote[name] = RemoteTool(
                    server=server.name, name=tool.name, read_only=_among(tool.name, server.read_only)
                )
                schema = {"type": "object", "properties": {}, **tool.input_schema}
                specs.append(
                    ToolSpec(name=name, description=clip(sendable(tool.description or ""), 2_000), parameters=schema)
                )
        redact = self._redactor(sandbox_spec.mission, servers)
        return Catalogue(
            specs=tuple({each.name: each for each in specs}.values()),
            remote=remote,
            notices=tuple(map(redact, notices)),
        )

    async def call(
        self, key: str, location: activities.WorkspaceLocation, server: McpServer, tool: str, arguments: dict[str, Any]
    ) -> EffectResult:
        """The claim on `key` is on disk before the call is sent, and its result before it is reported."""
        name, store = f"missions/{location.sandbox_spec.mission}/mcp/{key}", self._store
        if kept := await to_thread(store.recall, f"{name}.result", EffectResult):
            return kept
        if await to_thread(store.recall, f"{name}.claim", _Claim):
            return EffectResult(outcome="unknown", detail=f"Argus was cut off. {_CUT_OFF}")
        redact = self._redactor(location.sandbox_spec.mission, [server])
        try:
            connection = await self._working(location.sandbox_spec, self._folder_of(location), server)
        except ServerUnreachable as error:
            return EffectResult(outcome="did_not_happen", detail=redact(f"{server.name} cannot be reached: {error}."))
        claim = _Claim(by=token_hex(8))
        if await to_thread(store.remember, f"{name}.claim", claim) != claim:
            return EffectResult(outcome="unknown", detail=f"Another worker made it. {_CUT_OFF}")
        result = await self._send(connection, server, tool, arguments)
        result = result.but(detail=clip(sendable(redact(result.detail)), _LONGEST_RESULT))
        return await to_thread(store.remember, f"{name}.result", result)

    async def close(self, folder: Path | None = None) -> None:
        ending = [key for key in self._connections if folder in (None, key[0])]
        await asyncio.gather(*(self._connections.pop(key).close() for key in ending))

    async def _send(
        self, connection: McpConnection, server: McpServer, tool: str, arguments: dict[str, Any]
    ) -> EffectResult:
        import mcp

        try:
            async with asyncio.timeout(server.timeout_seconds):
                result = await (await connection.client(server.timeout_seconds)).call_tool(tool, arguments)
        except Exception as error:
            if isinstance(error, mcp.MCPError) and error.code in (mcp.types.INVALID_PARAMS, mcp.types.METHOD_NOT_FOUND):
                return EffectResult(outcome="failure", detail=f"{server.name} refused the call: {cause_of(error)}")
            await connection.close()
            why = f"no answer in {server.timeout_seconds:g} s" if isinstance(error, TimeoutError) else cause_of(error)
            return EffectResult(outcome="unknown", detail=f"{server.name} failed: {why}. {_CUT_OFF}")
        text = "\n".join(map(_as_text, result.content)) or json.dumps(result.structured_content or {})
        images = await to_thread(lambda: tuple(islice(filter(None, map(self._kept, result.content)), _MOST_IMAGES)))
        return EffectResult(outcome="failure" if result.is_error else "success", detail=text, images=images)

    def _kept(self, block: Any) -> Image | None:
        content = _picture(block)
        return Image(media_type=block.mime_type, ref=self._store.put(content)) if content else None

    async def _list(self, sandbox_spec: SandboxSpec, folder: Path, server: McpServer) -> list["mcp.types.Tool"]:
        seconds = min(server.timeout_seconds, _START_SECONDS)
        client = await (await self._working(sandbox_spec, folder, server)).client(seconds)
        async with asyncio.timeout(seconds):
            pages = [await client.list_tools()]
            while pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        return [tool for page in pages for tool in page.tools]

    async def _working(self, sandbox_spec: SandboxSpec, folder: Path, server: McpServer) -> McpConnection:
        """A server that went away between two calls is found out by a harmless question, and started again."""
        await to_thread(importlib.import_module, "mcp")  # slow enough to miss a heartbeat
        key, seconds = (folder, server.name), min(server.timeout_seconds, _START_SECONDS)
        self._connections = {name: each for name, each in self._connections.items() if each.alive}
        if connection := self._connections.get(key):
            try:
                async with asyncio.timeout(seconds):
                    await (await connection.client(seconds)).list_tools(cache_mode="bypass")
            except Exception:
                await connection.close()
            else:
                return connection
        launch = self._launch(server)
        if self._stage and launch.command:
            launch = await to_thread(self._stage, launch, sandbox_spec, folder)
        idle_seconds = 900 if self._stage else float("inf")
        connection = McpConnection(launch, folder, self._log(server), idle_seconds, self._home.credentials)
        self._connections[key] = connection
        await connection.client(seconds)
        return connection

    def _launch(self, server: McpServer) -> McpLaunch:
        if not server.written:
            return McpLaunch.model_validate_json(self._credentials.get(server.credential))
        try:
            return filled_in(server.written, os.environ)
        except (InputError, ValueError) as error:
            raise ServerUnreachable(f"on the worker {socket.gethostname()}, {error}") from None

    def _redactor(self, mission: str, servers: Sequence[McpServer]) -> Redactor:
        """A worker's variable may have a plain name, and be a secret by the name that a server is given it under."""
        values = list[tuple[str, str]]()
        for server in (each for each in servers if each.written):
            with suppress(ServerUnreachable):
                values += self._launch(server).named_values.items()
        return self._credentials.redactor(mission, values)

    def _log(self, server: McpServer) -> Path:
        return self._home.logs / f"{alias(server.name, 'errors')}.log"


def alias(server: str, tool: str) -> str:
    """A name that every provider takes. One that had to be changed carries a hash, so no two are the same."""
    wanted = f"mcp__{server}__{tool}"
    if re.fullmatch(rf"[\w-]{{1,{_LONGEST_ALIAS}}}", wanted, re.ASCII) and "__" not in server:
        return wanted
    mark = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', wanted)[: _LONGEST_ALIAS - 7]}_{mark}"


def _among(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _picture(block: Any) -> bytes | None:
    """Only what every provider takes."""
    if block.type == "image" and block.mime_type in IMAGE_TYPES and len(block.data) * 3 <= LARGEST_BYTES * 4:
        with suppress(ValueError):
            return base64.b64decode(block.data)
    return None


def _as_text(block: Any) -> str:
    if _picture(block):
        return "[image]"
    text = getattr(block, "text", None) or getattr(getattr(block, "resource", None), "text", None)
    return str(text or getattr(block, "uri", "") or ("" if block.type == "text" else f"[{block.type}, not shown]"))
