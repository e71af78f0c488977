"""Claude Code, over its `stream-json` protocol. MCP travels inside that, so there is no socket."""

import json

from argus.activities.turn.models.programs.process import Json, Process
from argus.activities.turn.models.programs.program import (
    LONGEST_RESULT_CHARS,
    TOOL_TIMEOUT_MS,
    Images,
    ProgramReply,
    failure,
    own_tool,
    signed_out,
    usage_limit,
)
from argus.activities.turn.models.programs.tool_server import SERVER, ToolServer
from argus.activities.turn.models.reply import Ending
from argus.core.models import FREE, ModelError, ModelSettings, Usage
from argus.core.session.conversation import Prompt, ToolResult

_PREFIX = f"mcp__{SERVER}__"
_ARGUMENTS = (
    *("--print", "--verbose", "--include-partial-messages", "--no-session-persistence"),
    *("--input-format=stream-json", "--output-format=stream-json"),
    *("--tools=", "--setting-sources=", "--safe-mode", "--disable-slash-commands", "--strict-mcp-config"),
    *("--permission-mode=dontAsk", f"--allowedTools=mcp__{SERVER}"),
    f"--mcp-config={json.dumps({'mcpServers': {SERVER: {'type': 'sdk', 'name': SERVER}}})}",
)
_VARIABLES = {
    # Even with no tools, it would read any file that a message names as `@path`.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    # Retries and compaction are the workflow's.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "DISABLE_COMPACT": "1",
    "MCP_TOOL_TIMEOUT": str(TOOL_TIMEOUT_MS),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": str(TOOL_TIMEOUT_MS),
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "MAX_MCP_OUTPUT_TOKENS": str(LONGEST_RESULT_CHARS),
    "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": str(LONGEST_RESULT_CHARS),
}
_BAD_ENDINGS: dict[str, Ending] = {
    "max_tokens": "output_limit",
    "refusal": "refused",
    "model_context_window_exceeded": "window_full",
}


class ClaudeCode:
    def __init__(self, process: Process, model: ModelSettings, prompt: Prompt) -> None:
        self._process, self._model, self._prompt = process, model, prompt
        self._tools = ToolServer(prompt.tools)
        self._counts: Json = {}
        self._limit: Json = {}
        self._error = ""

    async def start(self) -> None:
        model = self._model
        chosen = [f"--model={model.name}", *([f"--effort={model.reasoning}"] if model.reasoning else [])]
        limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(self._prompt.max_output_tokens)}
        await self._process.start(*_ARGUMENTS, *chosen, env=_VARIABLES | limit)
        request = {"subtype": "initialize", "systemPrompt": [self._prompt.system]}
        self._process.send({"type": "control_request", "request_id": "start", "request": request})

    def say(self, text: str, images: Images) -> None:
        sources = ({"type": "base64", "media_type": kind, "data": data} for kind, data in images)
        content = [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": text}]
        self._process.send({"type": "user", "message": {"role": "user", "content": content}, "client_composed": True})

    def answer(self, handle: str, result: ToolResult, images: Images) -> None:
        self._tools.answer(handle, result, images)

    def read(self, message: Json, reply: ProgramReply) -> None:
        match message:
            case {"type": "stream_event", "event": event}:
                self._read_event(event, reply)
            case {"type": "control_request", "request_id": number, "request": request}:
                self._serve(number, request, reply)
            case {"type": "control_response", "response": {"subtype": "error", "error": said}}:
                raise failure(said, 400)
            case {"type": "system", "subtype": "init"}:
                if own := [name for name in message["tools"] if not name.startswith(_PREFIX)]:
                    raise own_tool(own[0])
            case {"type": "rate_limit_event", "rate_limit_info": limit}:
                self._read_limit(limit)
            case {"type": "assistant"}:
                self._error = message.get("error") or ""
            case {"type": "result", "is_error": True}:
                raise self._fault(message)
            case {"type": "result"}:
                reply.ending = reply.ending or "finished"

    def _read_limit(self, limit: Json) -> None:
        """Beyond its limit a plan may go on for money, which a budget that takes it to be free would not see."""
        self._limit = limit
        if limit.get("isUsingOverage") and self._model.price == FREE:
            raise usage_limit("To pay for extra usage, give the model a `price`.", limit.get("resetsAt"))

    def _read_event(self, event: Json, reply: ProgramReply) -> None:
        match event:
            case {"type": "message_start"}:
                reply.streaming, self._counts = True, event["message"].get("usage") or {}
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                reply.add(reply.text, text)
            case {"type": "message_delta"}:
                counts = self._counts | {name: count for name, count in (event.get("usage") or {}).items() if count}
                reply.streaming = False
                reply.requests += [_usage(counts)] if counts else []
                reply.ending = reply.ending or _BAD_ENDINGS.get(event["delta"].get("stop_reason"))

    def _serve(self, number: str, request: Json, reply: ProgramReply) -> None:
        def respond(**outcome: object) -> None:
            self._process.send({"type": "control_response", "response": {"request_id": number, **outcome}})

        def pass_on(response: Json) -> None:
            respond(subtype="success", response={"mcp_response": response})

        if request["subtype"] != "mcp_message":
            return respond(subtype="error", error="Argus does not offer this.")
        self._tools.read(request["message"], pass_on, reply)
        # A notification has no response, but the request that carried it needs one.
        return None if "id" in request["message"] else pass_on({"jsonrpc": "2.0", "result": {}})

    def _fault(self, result: Json) -> ModelError:
        said = result.get("result") or " ".join(result.get("errors") or [result["subtype"]])
        if self._error == "rate_limit" and self._limit.get("status") == "rejected":
            return usage_limit(said, self._limit.get("resetsAt"))
        if self._error == "authentication_failed":
            return signed_out("Run `claude auth login`", said)
        return failure(said, 402 if self._error == "billing_error" else result.get("api_error_status"))


def _usage(counts: Json) -> Usage:
    read, written = (counts.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    return Usage(
        input_tokens=(counts.get("input_tokens") or 0) + read + written,
        output_tokens=counts.get("output_tokens") or 0,
        cache_read_tokens=read,
        cache_write_tokens=written,
        hour_cache_write_tokens=(counts.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
    )
