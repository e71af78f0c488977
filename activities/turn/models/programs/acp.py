"""Any agent that speaks the Agent Client Protocol.

The protocol has no way to switch an agent's own tools off. So its requests for permission, files and terminals are
refused, and it is stopped if it reports running a tool that is not Argus's.

Messages go over the same `Process` as the other programs', which keeps a turn open across activities. The tests hold
them to the schema in `agent-client-protocol`.
"""

from collections.abc import Mapping

from argus.activities.turn.models.programs import tool_socket
from argus.activities.turn.models.programs.process import Json, Process, Refusal
from argus.activities.turn.models.programs.program import (
    Images,
    ProgramReply,
    failure,
    own_tool,
    signed_out,
    usage_limit,
)
from argus.activities.turn.models.programs.telling import paragraphs
from argus.activities.turn.models.programs.tool_server import METHOD_NOT_FOUND, SERVER, ToolServer, content_blocks
from argus.activities.turn.models.reply import Ending
from argus.core.models import ModelError, ModelSettings, Usage
from argus.core.session.conversation import Prompt, ToolResult

_AUTHENTICATION_REQUIRED = -32000
_TITLES = (
    "{server}_{tool}",
    "mcp__{server}__{tool}",
    "mcp.{server}.{tool}",
    "{server}/{tool}",
    "{tool} ({server} MCP Server)",
)
"""How agents name an MCP tool. The match is exact, since a command's title is the model's own text."""
_ENDINGS: dict[str, Ending] = {"end_turn": "finished", "max_tokens": "output_limit", "refusal": "refused"}


class AcpAgent:
    ran: tuple[str, ...] = ("in_progress", "completed")
    """The statuses which show that a tool was run."""

    def __init__(self, process: Process, model: ModelSettings, prompt: Prompt) -> None:
        self._process, self._model = process, model
        self._tools = ToolServer(prompt.tools)
        self._ours = {title.format(server=SERVER, tool=tool.name) for title in _TITLES for tool in prompt.tools}
        self._titles: dict[str, str] = {}
        self._unsaid = prompt.system
        self._session = ""
        self._sees_images = self._has_called = False

    @property
    def sign_in(self) -> str:
        return f"Sign in with `{self._model.command[0]}` itself"

    async def start(self) -> None:
        await self._open((), {})

    async def _open(self, args: tuple[str, ...], env: Mapping[str, str]) -> None:
        process, (_, _, model) = self._process, self._model.name.partition("/")
        servers = [await tool_socket.serve(process)] if self._ours else []
        await process.start(*args, env=env)
        try:
            agent = await process.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
            session = await process.request("session/new", {"cwd": str(process.folder), "mcpServers": servers})
        except Refusal as refusal:
            raise self._fault(refusal) from None
        self._session = session["sessionId"]
        self._sees_images = agent.get("agentCapabilities", {}).get("promptCapabilities", {}).get("image", False)
        await self._choose(session, "model", model)
        await self._choose(session, "thought_level", self._model.reasoning)

    async def _choose(self, session: Json, category: str, value: str | None) -> None:
        if value:
            options = (each["id"] for each in session.get("configOptions") or () if each.get("category") == category)
            if not (option := next(options, None)):
                raise failure(f"It has no setting for its {category}, so {value!r} cannot be chosen.", 404)
            choice = {"sessionId": self._session, "configId": option, "value": value}
            session |= await self._process.request("session/set_config_option", choice)

    def say(self, text: str, images: Images) -> None:
        """The protocol has no system prompt, and takes a leading slash for a command."""
        text, self._unsaid, self._has_called = paragraphs(self._unsaid, text), "", False
        said = content_blocks(
            f"User: {text}" if text.lstrip().startswith("/") else text, images if self._sees_images else []
        )
        self._send(id="turn", method="session/prompt", params={"sessionId": self._session, "prompt": said})

    def answer(self, handle: str, result: ToolResult, images: Images) -> None:
        self._has_called = True
        self._tools.answer(handle, result, images)

    def read(self, message: Json, reply: ProgramReply) -> None:
        match message:
            case {"mcp": request, "respond": respond}:
                self._tools.read(request, respond, reply)
            case {"method": "session/update", "params": {"update": update}}:
                self._read_update(update, reply)
            case {"id": number, "method": "session/request_permission", "params": request}:
                self._send(id=number, result={"outcome": self._ruling(request)})
            case {"id": number, "method": _}:
                self._send(id=number, error=METHOD_NOT_FOUND)
            case {"id": "turn", "error": error}:
                raise self._fault(Refusal(error))
            case {"id": "turn", "result": result}:
                reply.ending = _ENDINGS.get(result["stopReason"], "interrupted")
                # After calls, agents differ on whether this counts the last request or all of them.
                if result.get("usage") and not (self._has_called or reply.strays):
                    reply.requests.append(_usage(result["usage"]))

    def _read_update(self, update: Json, reply: ProgramReply) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}:
                reply.add(reply.text, text)
            case {"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": text}}:
                reply.add(reply.reasoning, text)
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": call}:
                title = self._titles.setdefault(call, update.get("title") or "")
                if title not in self._ours and update.get("status") in self.ran:
                    raise own_tool(title)
                reply.strays += title not in self._ours and update.get("status") == "failed"

    def _ruling(self, request: Json) -> Json:
        """Argus's own tools are allowed here, because each call of one then meets the gate."""
        call = request["toolCall"]
        title = call.get("title") or self._titles.get(call["toolCallId"], "")
        wanted = (
            "allow_once"
            if self._titles.setdefault(call["toolCallId"], title) in self._ours and title in self._ours
            else "reject_once"
        )
        chosen = next((option["optionId"] for option in request["options"] if option["kind"] == wanted), None)
        return {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}

    def _fault(self, refusal: Refusal) -> ModelError:
        said = str(refusal)
        if refusal.code == _AUTHENTICATION_REQUIRED:
            return signed_out(self.sign_in, said)
        return usage_limit(said, None) if "usage limit" in said.lower() else failure(said)

    def _send(self, **message: object) -> None:
        self._process.send({"jsonrpc": "2.0", **message})


def _usage(counts: Json) -> Usage:
    """Agents differ on whether input includes what was cached, but not on the total."""
    written = (counts.get("outputTokens") or 0) + (counts.get("thoughtTokens") or 0)
    return Usage(
        input_tokens=max(0, counts["totalTokens"] - written),
        output_tokens=written,
        cache_read_tokens=counts.get("cachedReadTokens") or 0,
        cache_write_tokens=counts.get("cachedWriteTokens") or 0,
    )
