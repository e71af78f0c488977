"""One connection to a server, held open by a task of its own, since the SDK's context must end where it began."""

import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from argus.core.extensions import McpLaunch
from argus.core.text import cause_of
from argus.store.mcp_logins import login_for, may_have_login

if TYPE_CHECKING:
    import mcp

NEEDS_LOGIN = "it needs a login, which `argus mcp login` gives"
_LOOK_SECONDS = 2


class ServerUnreachable(Exception):
    pass


class McpConnection:
    def __init__(self, launch: McpLaunch, folder: Path, log: Path, idle_seconds: float, credentials: Path) -> None:
        """It ends when it is closed, when it has been idle for so long, or when its folder is gone."""
        self._launch, self._folder, self._log, self._idle_seconds = launch, folder, log, idle_seconds
        self._credentials = credentials
        self._ready: asyncio.Future[mcp.Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._needed_until = 0.0
        self._task = asyncio.create_task(self._hold())

    @property
    def alive(self) -> bool:
        return not self._task.done() and not self._closing.is_set()

    async def client(self, seconds: float) -> "mcp.Client":
        self._needed_until = time.monotonic() + 2 * seconds + self._idle_seconds
        try:
            return await asyncio.wait_for(asyncio.shield(self._ready), seconds)
        except TimeoutError:
            await self.close()
            raise ServerUnreachable(f"it did not answer in {seconds:g} s") from None

    async def close(self) -> None:
        self._closing.set()
        if not self._ready.done():
            self._task.cancel()
        await asyncio.wait([self._task], timeout=10)

    async def _hold(self) -> None:
        try:
            async with AsyncExitStack() as stack:
                self._ready.set_result(await self._open(stack))
                while self.alive and self._folder.exists() and time.monotonic() < self._needed_until:
                    await asyncio.wait([waiting := asyncio.create_task(self._closing.wait())], timeout=_LOOK_SECONDS)
                    waiting.cancel()
                self._closing.set()
        except Exception as error:  # the SDK raises whatever its transport does, in groups
            if not self._ready.done():
                self._ready.set_exception(ServerUnreachable(NEEDS_LOGIN if needs_login(error) else cause_of(error)))

    async def _open(self, stack: AsyncExitStack) -> "mcp.Client":
        import httpx2
        import mcp
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        launch = self._launch
        if launch.url:
            auth = login_for(self._credentials, launch.url) if may_have_login(launch.url, launch.headers) else None
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=launch.headers, auth=auth, timeout=None))
            transport = streamable_http_client(launch.url, http_client=http)
        else:
            self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            parameters = mcp.StdioServerParameters(
                command=launch.command, args=list(launch.args), env=launch.env, cwd=self._folder
            )
            transport = stdio_client(parameters, stack.enter_context(self._log.open("a")))
        return await stack.enter_async_context(mcp.Client(transport, validate_tool_results=False))


def needs_login(error: BaseException) -> bool:
    from mcp.client.oauth import AuthorizationRequiredError

    return bool(BaseExceptionGroup("", [error]).subgroup(AuthorizationRequiredError))
