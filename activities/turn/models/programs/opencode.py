"""opencode, over ACP, configured so that its model is offered none of its own tools."""

import asyncio
import json
import secrets
import socket
from contextlib import suppress

from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.programs.acp import AcpAgent
from argus.activities.turn.models.programs.process import Json, Refusal
from argus.activities.turn.models.programs.program import (
    LONGEST_RESULT_CHARS,
    TOOL_TIMEOUT_MS,
    ProgramReply,
    usage_limit,
)
from argus.activities.turn.models.programs.tool_server import SERVER
from argus.core.models import ModelError

_SWITCHES = (
    *("PURE", "DISABLE_PROJECT_CONFIG", "DISABLE_CLAUDE_CODE", "DISABLE_EXTERNAL_SKILLS"),
    *("DISABLE_AUTOUPDATE", "DISABLE_LSP_DOWNLOAD", "DISABLE_AUTOCOMPACT", "DISABLE_PRUNE"),
)
_VARIABLES = {f"OPENCODE_{name}": "1" for name in _SWITCHES} | {"OPENCODE_DB": ":memory:"}
_AGENT = {
    "mode": "primary",
    # Argus's system text must not go here, where `{file:PATH}` in a repository's guidance would read that file.
    "prompt": "The first message begins with your instructions.",
    "permission": {"*": "deny", f"{SERVER}_*": "allow"},
}
_CONFIGURATION = {
    "default_agent": "argus-role",
    "agent": {"argus-role": _AGENT, "title": {"disable": True}},
    "share": "disabled",
    "snapshot": False,
    "experimental": {"mcp_timeout": TOOL_TIMEOUT_MS},
    "tool_output": {"max_lines": LONGEST_RESULT_CHARS, "max_bytes": LONGEST_RESULT_CHARS},
}
_LOOK_SECONDS = 1
_LONGEST_BACK_OFF_SECONDS = 60


class OpenCode(AcpAgent):
    ran = ("completed",)
    """It reports even a call to a tool that does not exist as in progress."""

    @property
    def sign_in(self) -> str:
        return "Run `opencode auth login`"

    async def start(self) -> None:
        """It always serves HTTP on loopback as well, with no password unless it is given one."""
        port, password = _free_port(), secrets.token_hex(16)
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(_CONFIGURATION), "OPENCODE_SERVER_PASSWORD": password}
        await self._open(
            ("acp", "--hostname=127.0.0.1", f"--port={port}", "--mdns=false"), _VARIABLES | self._no_settings() | env
        )
        self._process.beside(self._watch_retries(port, password))

    def _no_settings(self) -> dict[str, str]:
        """Even with PURE it runs the plugins in the user's folders, so it gets empty ones. The login is elsewhere."""
        settings = self._process.private / "settings"
        # In a folder that it can write to, it installs packages.
        settings.mkdir()
        (settings / "opencode").mkdir(mode=0o500)
        return {"XDG_CONFIG_HOME": str(settings), "OPENCODE_TEST_HOME": str(settings)}

    def _fault(self, refusal: Refusal) -> ModelError:
        """What is worth another try never gets here, and a refused key comes with no status."""
        error = super()._fault(refusal)
        if error.fault.kind != "transient" or error.fault.retry_after_seconds:
            return error
        return fault("fatal", f"{error} If its login has lapsed: {self.sign_in}.")

    def read(self, message: Json, reply: ProgramReply) -> None:
        match message:
            case {"status": {"type": "retry", "message": said, "next": at_ms}}:
                raise _pause(said, at_ms / 1_000)
        super().read(message, reply)

    async def _watch_retries(self, port: int, password: str) -> None:
        """It sleeps through a rate limit by itself, for days if it is told to, and says nothing of that over ACP."""
        import httpx2

        address, folder = f"http://127.0.0.1:{port}/session/status", {"directory": str(self._process.folder)}
        async with httpx2.AsyncClient(auth=("opencode", password), trust_env=False) as client:
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                with suppress(httpx2.HTTPError, ValueError):
                    statuses = (await client.get(address, params=folder)).raise_for_status().json()
                    self._process.deliver({"status": statuses.get(self._session)})


def _pause(said: str, until: float) -> ModelError:
    limit = usage_limit(said, until)
    if (limit.fault.retry_after_seconds or 0) > _LONGEST_BACK_OFF_SECONDS:
        return limit
    return ModelError(limit.fault.but(message=f"It failed: {said}"))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
