"""Codex, over its app server's protocol. The tools are that protocol's `dynamicTools`, which have no time limit."""

import json

from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.programs.process import Json, Process
from argus.activities.turn.models.programs.program import (
    LONGEST_RESULT_CHARS,
    Images,
    ProgramReply,
    failure,
    own_tool,
    signed_out,
    usage_limit,
)
from argus.activities.turn.models.programs.tool_server import METHOD_NOT_FOUND
from argus.core.models import ModelError, ModelSettings, Usage
from argus.core.session.conversation import Prompt, ToolResult, ToolSpec

_SIGN_IN = "Run `codex login`"
_PREFIX = "argus_"
"""So that no tool has the name of one of Codex's own."""
_PRUNED_SCHEMA_CHARS = 4_000
"""Codex takes the descriptions out of a large schema."""
_FEATURES_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "goals"),
    *("browser_use", "computer_use", "code_mode", "code_mode_only", "multi_agent", "multi_agent_v2"),
    *("apps", "plugins", "hooks", "memories", "tool_suggest", "unbounded_connection_retries"),
)
_CONFIGURATION: Json = {
    **{f"features.{name}": False for name in _FEATURES_OFF},
    "web_search": "disabled",
    "agents.enabled": False,
    "tools.update_plan.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "notify": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "include_collaboration_mode_instructions": False,
    "check_for_update_on_startup": False,
    "tool_output_token_limit": LONGEST_RESULT_CHARS,
}
_PLAIN_MODEL: Json = {
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "apply_patch_tool_type": None,
    "supports_search_tool": False,
    "shell_type": "disabled",
}
"""A model's entry in the catalogue brings tools whatever the features say: a script runner, and sub-agents."""
_HARMLESS_ITEMS = {"userMessage", "agentMessage", "reasoning", "dynamicToolCall", "contextCompaction"}
_STATUSES = {"contextWindowExceeded": 413, "badRequest": 400, "modelNotFound": 404}


class Codex:
    def __init__(self, process: Process, model: ModelSettings, prompt: Prompt) -> None:
        self._process, self._model, self._prompt = process, model, prompt
        self._thread = ""
        self._parked: dict[str, object] = {}
        self._streamed: set[str] = set()
        self._limits: Json = {}

    async def start(self) -> None:
        process = self._process
        catalogue, listed = process.private / "models.json", await process.output("debug", "models")
        catalogue.write_text(json.dumps({"models": [each | _PLAIN_MODEL for each in listed["models"]]}))
        configuration = _CONFIGURATION | {"model_catalog_json": str(catalogue)}
        await process.start(
            "app-server", *(f"--config={key}={json.dumps(value)}" for key, value in configuration.items())
        )
        client = {"clientInfo": {"name": "argus", "version": "1"}, "capabilities": {"experimentalApi": True}}
        await process.request("initialize", client)
        process.send({"method": "initialized"})
        login = await process.request("account/read", {})
        if login["requiresOpenaiAuth"] and not login.get("account"):
            raise signed_out(_SIGN_IN, "There is no account.")
        self._thread = (await process.request("thread/start", await self._thread_settings()))["thread"]["id"]

    async def _thread_settings(self) -> Json:
        """The user's servers and skills can be switched off only one by one. `$name` in any text would load a skill."""
        folder = str(self._process.folder)
        servers = (await self._process.request("config/read", {"cwd": folder}))["config"].get("mcp_servers") or {}
        found = (await self._process.request("skills/list", {"cwds": [folder]}))["data"]
        skills = [{"path": skill["path"], "enabled": False} for each in found for skill in each["skills"]]
        return {
            "model": None if self._model.name == "default" else self._model.name,
            "cwd": folder,
            "ephemeral": True,
            "environments": [],
            "approvalPolicy": "never",
            "sandbox": "read-only",
            "baseInstructions": self._prompt.system,
            "developerInstructions": "",
            # Its ordinary count of tokens comes only after a request's calls have been answered.
            "experimentalRawEvents": True,
            "config": {"mcp_servers": {name: {"enabled": False} for name in servers}, "skills.config": skills},
            "dynamicTools": [_listed(tool) for tool in self._prompt.tools],
        }

    def say(self, text: str, images: Images) -> None:
        said = [{"type": "text", "text": text}, *({"type": "image", "url": url} for url in _urls(images))]
        turn = {"threadId": self._thread, "input": said, "effort": self._model.reasoning}
        self._process.send({"id": "turn", "method": "turn/start", "params": turn})

    def answer(self, handle: str, result: ToolResult, images: Images) -> None:
        shown = ({"type": "inputImage", "imageUrl": url} for url in _urls(images))
        outcome = {"success": not result.failed, "contentItems": [{"type": "inputText", "text": result.text}, *shown]}
        self._process.send({"id": self._parked.pop(handle), "result": outcome})

    def read(self, message: Json, reply: ProgramReply) -> None:
        match message:
            case {"id": number, "method": "item/tool/call", "params": call}:
                self._parked[call["callId"]] = number
                reply.call(call["callId"], call["tool"].removeprefix(_PREFIX), call["arguments"])
            case {"id": number, "method": _}:
                self._process.send({"id": number, "error": METHOD_NOT_FOUND})
            case {"id": "turn", "error": error}:
                raise failure(error["message"], 400)
            case {"method": method, "params": params}:
                self._read_notice(method, params, reply)

    def _read_notice(self, method: str, params: Json, reply: ProgramReply) -> None:
        match method, params:
            case "item/started", {"item": {"type": kind}} if kind not in _HARMLESS_ITEMS:
                raise own_tool(kind)
            case "item/agentMessage/delta", _:
                self._streamed.add(params["itemId"])
                reply.add(reply.text, params["delta"])
            case "item/completed", {"item": {"type": "agentMessage"} as item} if item["id"] not in self._streamed:
                reply.add(reply.text, item["text"])
            case "rawResponseItem/completed", {"item": {"type": "function_call" | "reasoning"}}:
                reply.streaming = True
            case "rawResponse/completed", _:
                reply.streaming = False
                reply.requests += [_usage(params["usage"])] if params.get("usage") else []
            case "account/rateLimits/updated", _:
                self._limits = params["rateLimits"]
            case "turn/completed", {"turn": {"status": "completed"}}:
                reply.ending = "finished"
            case "turn/completed", _:
                raise self._fault(params["turn"].get("error") or {"message": "The turn was interrupted."})

    def _fault(self, error: Json) -> ModelError:
        said, kind = error["message"], error.get("codexErrorInfo") or ""
        status = _STATUSES.get(kind) if isinstance(kind, str) else next(iter(kind.values())).get("httpStatusCode")
        windows = filter(None, (self._limits.get("primary"), self._limits.get("secondary")))
        resets = [window.get("resetsAt") or 0 for window in windows if window["usedPercent"] >= 100]
        if kind == "usageLimitExceeded" and (resets or "usage limit" in said):
            return usage_limit(said, max(resets, default=None))
        if kind == "unauthorized" or status == 401:
            return signed_out(_SIGN_IN, said)
        if str(kind).endswith(("usageLimitExceeded", "SpendLimitExceeded")):
            return fault("quota", said)
        return fault("refused", said) if str(kind).endswith(("Policy", "PolicyViolation")) else failure(said, status)


def _listed(tool: ToolSpec) -> Json:
    schema = json.dumps(tool.parameters)
    in_full = f"\nIts arguments, in full: {schema}" if len(schema) > _PRUNED_SCHEMA_CHARS else ""
    return {
        "type": "function",
        "name": _PREFIX + tool.name,
        "description": tool.description + in_full,
        "inputSchema": tool.parameters,
    }


def _urls(images: Images) -> list[str]:
    return [f"data:{kind};base64,{data}" for kind, data in images]


def _usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=counts["inputTokens"],
        output_tokens=counts["outputTokens"],
        cache_read_tokens=counts.get("cachedInputTokens") or 0,
        cache_write_tokens=counts.get("cacheWriteInputTokens") or 0,
    )
