"""OpenAI's Responses API, used without state: the server keeps nothing, and reasoning travels encrypted."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from argus.activities.turn.models.adapter import Json, ProviderRequest
from argus.activities.turn.models.caching import OPENAI_BREAKPOINT, cache_fields, mark_breakpoints, with_tail
from argus.activities.turn.models.endpoints import needs_cache_breakpoints
from argus.activities.turn.models.faults import ServerError
from argus.activities.turn.models.reply import Ending, RawCall, StreamedReply
from argus.activities.turn.models.sanitize import map_strings
from argus.activities.turn.models.tokens import encoded
from argus.activities.turn.models.transcript import native_blocks
from argus.core.models import ModelSettings, Usage
from argus.core.session.conversation import AssistantMessage, Message, NativeBlocks, Prompt, ToolCall, ToolMessage
from argus.core.text import sendable

if TYPE_CHECKING:
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

_INCOMPLETE: dict[str, Ending] = {"max_output_tokens": "output_limit", "content_filter": "refused"}


class OpenAIResponses:
    def __init__(self, model: ModelSettings, prompt: Prompt) -> None:
        self.reply = StreamedReply()
        self._model = model
        self._prompt = prompt
        self._items: list[Json] = []

    def request(self) -> ProviderRequest:
        model, prompt = self._model, self._prompt
        items = [{"role": "system", "content": prompt.system}] if prompt.system else []
        items += [item for message in prompt.messages for item in _rendered(message, prompt)]
        if needs_cache_breakpoints(model):
            mark_breakpoints(items, "input_text", OPENAI_BREAKPOINT)
        body: ResponseCreateParamsStreaming = {
            "model": model.name,
            "stream": True,
            "store": False,
            "input": cast(Any, with_tail(items, prompt.tail, "input_text")),
            "max_output_tokens": prompt.max_output_tokens,
        }
        if not model.name.startswith("gpt-4"):  # which does not reason, and refuses to be asked
            body["include"] = ["reasoning.encrypted_content"]
        if prompt.tools:
            # Strict mode would make every optional parameter required.
            body["tools"] = [
                {
                    "type": "function",
                    "strict": False,
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": {**tool.parameters},
                }
                for tool in prompt.tools
            ]
        if model.reasoning:
            body["reasoning"] = {"effort": cast(Any, model.reasoning)}
        return ProviderRequest("/responses", {**body, **cache_fields(model, prompt)})

    def learn(self, error: ServerError) -> bool:
        return False

    def read(self, event: Json) -> None:
        match event.get("type", ""):
            case "response.output_text.delta":
                self.reply.add(self.reply.text, event["delta"])
            case "response.reasoning_text.delta" | "response.reasoning_summary_text.delta":
                self.reply.add(self.reply.reasoning, event["delta"])
            case "response.function_call_arguments.delta" | "response.refusal.delta":
                self.reply.progress += len(event["delta"])
            case "response.output_item.added":
                self.reply.progress += 1
                self.reply.thinking = event["item"]["type"] == "reasoning"
            case "response.output_item.done":
                self.reply.progress += 1
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event["type"], event["response"])
            case "error":
                raise ServerError(event)

    def _end(self, kind: str, response: Json) -> None:
        reply = self.reply
        if response.get("usage"):
            reply.usage = _usage(response["usage"])
        if kind == "response.failed":
            raise ServerError(response.get("error") or "no cause was given")
        # Finished items are the reply. Deltas only show it coming, and not every server sends them.
        self._items = self._items or response.get("output") or []
        parts = [part for item in self._items if item["type"] == "message" for part in item["content"]]
        reply.text = [part["text"] for part in parts if part["type"] == "output_text"]
        reply.calls = [
            RawCall(item.get("call_id") or "", item.get("name") or "", [item.get("arguments") or ""])
            for item in self._items
            if item["type"] == "function_call"
        ]
        if "incomplete" in (kind.removeprefix("response."), response.get("status")):
            reply.ending = _INCOMPLETE.get((response.get("incomplete_details") or {}).get("reason", ""), "interrupted")
        else:
            reply.ending = "refused" if any(part["type"] == "refusal" for part in parts) else "finished"

    def native(self, message: AssistantMessage) -> NativeBlocks | None:
        calls = iter(message.calls)
        items: list[Json] = []
        for item in self._items:
            if item["type"] == "function_call":
                items.append(item | _call(next(calls)))
            elif item["type"] == "message":
                items.append(map_strings(sendable, item))
            elif item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content"):
                items.append(item)
        if len(items) < len(self._items):
            # Reasoning that came without its content cannot go back, nor can the ids that tie other items to it.
            items = [item if item["type"] == "reasoning" else _without_id(item) for item in items]
        while items[-1]["type"] == "reasoning":  # refused unless something follows it
            items.pop()
        if any(item["type"] not in ("message", "function_call") or item.get("phase") for item in items):
            return native_blocks(self._model, items)
        return None


def _rendered(message: Message, prompt: Prompt) -> Iterator[Json]:
    if urls := [f"data:{media_type};base64,{data}" for media_type, data in prompt.images_of(message)]:
        yield {"role": "user", "content": [{"type": "input_image", "image_url": url, "detail": "auto"} for url in urls]}
    if isinstance(message, ToolMessage):
        yield from ({"type": "function_call_output", "call_id": r.call_id, "output": r.text} for r in message.results)
    elif not isinstance(message, AssistantMessage):
        yield {"role": "user", "content": message.text}
    elif message.native:
        yield from json.loads(message.native.blocks_json)
    else:
        if message.text:
            yield {"role": "assistant", "content": message.text}
        yield from map(_call, message.calls)


def _call(call: ToolCall) -> Json:
    arguments = encoded(call.arguments).decode()
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _without_id(item: Json) -> Json:
    return {key: value for key, value in item.items() if key != "id"}


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
    )
