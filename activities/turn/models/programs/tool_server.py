"""The prompt's tools as an MCP server, with no transport. A call is not run here: it is parked until it is answered."""

from collections.abc import Callable, Sequence
from itertools import count

from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.programs.process import Json
from argus.activities.turn.models.programs.program import LONGEST_RESULT_CHARS, Images, ProgramReply
from argus.core.session.conversation import ToolResult, ToolSpec

SERVER = "argus"
_VERSION = "2025-06-18"
METHOD_NOT_FOUND = {"code": -32601, "message": "Argus does not offer this."}


class ToolServer:
    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._tools = tools
        self._parked: dict[str, tuple[object, Callable[[Json], None]]] = {}
        self._numbers = count(1)

    def read(self, message: Json, respond: Callable[[Json], None], reply: ProgramReply) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled":
            if any(number == params.get("requestId") for number, _ in self._parked.values()):
                raise fault("transient", "It gave up waiting for a tool's result.")
        elif method == "tools/call":
            # With a colon it is no call's id, so the transcript's ids never depend on which process made them.
            handle = f"mcp:{next(self._numbers)}"
            self._parked[handle] = message["id"], respond
            reply.call(handle, params["name"], params.get("arguments"))
        elif method and "id" in message:
            result = self._result(method)
            outcome = {"error": METHOD_NOT_FOUND} if result is None else {"result": result}
            respond({"jsonrpc": "2.0", "id": message["id"], **outcome})

    def answer(self, handle: str, result: ToolResult, images: Images) -> None:
        number, respond = self._parked.pop(handle)
        content = content_blocks(result.text, images)
        respond({"jsonrpc": "2.0", "id": number, "result": {"content": content, "isError": result.failed}})

    def _result(self, method: str) -> Json | None:
        match method:
            case "initialize":
                about = {"name": SERVER, "version": "1"}
                return {"protocolVersion": _VERSION, "capabilities": {"tools": {}}, "serverInfo": about}
            case "tools/list":
                return {"tools": [_listed(tool) for tool in self._tools]}
        return {} if method == "ping" else None


def content_blocks(text: str, images: Images) -> list[Json]:
    return [
        {"type": "text", "text": text},
        *({"type": "image", "mimeType": kind, "data": data} for kind, data in images),
    ]


def _listed(tool: ToolSpec) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": {"type": "object", **tool.parameters},
        "_meta": {"anthropic/maxResultSizeChars": LONGEST_RESULT_CHARS},
    }
