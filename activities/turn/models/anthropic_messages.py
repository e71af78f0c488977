"""Anthropic's Messages API."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from argus.activities.turn.models.adapter import Json, ProviderRequest
from argus.activities.turn.models.caching import claude_breakpoint
from argus.activities.turn.models.endpoints import binds_thinking
from argus.activities.turn.models.faults import ServerError
from argus.activities.turn.models.reply import Ending, RawCall, StreamedReply
from argus.activities.turn.models.sanitize import joined
from argus.activities.turn.models.transcript import native_blocks
from argus.core.models import ModelSettings, Usage
from argus.core.session.conversation import AssistantMessage, Message, NativeBlocks, Prompt, ToolCall, ToolMessage
from argus.core.text import sendable

if TYPE_CHECKING:
    from anthropic.types.beta import BetaThinkingConfigAdaptiveParam
    from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "output_limit",
    "refusal": "refused",
    "model_context_window_exceeded": "window_full",
    "schema_enforcement_failed": "unparsed_call",
    "pause_turn": "interrupted",
    None: "interrupted",
}
_BINDING_BETA = "thinking-binding-controls-2026-08-01"


@dataclass
class _Block:
    start: Json
    pieces: list[str] = field(default_factory=list)
    signature: list[str] = field(default_factory=list)


class AnthropicMessages:
    def __init__(self, model: ModelSettings, prompt: Prompt) -> None:
        self.reply = StreamedReply()
        self._model = model
        self._prompt = prompt
        self._blocks: dict[int, _Block] = {}
        self._usage: Json = {}
        self._stop_reason: str | None = None

    def request(self) -> ProviderRequest:
        model, prompt = self._model, self._prompt
        body: MessageCreateParamsStreaming = {
            "model": model.name,
            "stream": True,
            "max_tokens": prompt.max_output_tokens,
            "messages": _messages(prompt, claude_breakpoint(model)),
        }
        if prompt.system.strip():
            body["system"] = [{"type": "text", "text": prompt.system, "cache_control": claude_breakpoint(model)}]
        if prompt.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": {**tool.parameters}}
                for tool in prompt.tools
            ]
        if model.reasoning and model.reasoning.isdecimal():  # older models take a budget of tokens, and no effort
            body["thinking"] = {"type": "enabled", "budget_tokens": int(model.reasoning)}
        elif model.reasoning:
            body["thinking"] = {"type": "adaptive"}
            body["output_config"] = {"effort": cast(Any, model.reasoning)}
        if binds_thinking(model) and any(isinstance(m, AssistantMessage) and m.native for m in prompt.messages):
            # Compaction changes what came before a block. Losing that reasoning is better than a permanent 400.
            thinking = cast("BetaThinkingConfigAdaptiveParam", body.setdefault("thinking", {"type": "adaptive"}))
            thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
            return ProviderRequest("/v1/messages", body, {"anthropic-beta": _BINDING_BETA})
        return ProviderRequest("/v1/messages", body)

    def learn(self, error: ServerError) -> bool:
        return False

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._open(event["index"], event["content_block"])
            case "content_block_delta":
                self._extend(self._blocks[event["index"]], event["delta"])
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason") or self._stop_reason
                self._count(event.get("usage"))
            case "message_stop":
                self._end()

    def _open(self, index: int, start: Json) -> None:
        block = self._blocks[index] = _Block(start)
        self.reply.progress += 1
        self.reply.thinking = start["type"] in ("thinking", "redacted_thinking")
        self._extend(block, start)

    def _extend(self, block: _Block, delta: Json) -> None:
        reply = self.reply
        reply.add(reply.text, delta.get("text"))
        reply.add(reply.reasoning, delta.get("thinking"))
        reply.add(block.pieces, delta.get("partial_json"))
        block.pieces.append(delta.get("text") or delta.get("thinking") or "")
        block.signature.append(delta.get("signature") or "")

    def _count(self, usage: Json | None) -> None:
        """Counts are running totals, and an event may leave out those that have not changed."""
        self._usage |= {name: tokens for name, tokens in (usage or {}).items() if tokens}
        read, written = (self._usage.get(f"cache_{verb}_input_tokens", 0) for verb in ("read", "creation"))
        self.reply.usage = Usage(
            input_tokens=self._usage.get("input_tokens", 0) + read + written,
            # Until the stop reason comes this is a placeholder, and the text so far is the better guide.
            output_tokens=self._usage.get("output_tokens", 0) if self._stop_reason else 0,
            cache_read_tokens=read,
            cache_write_tokens=written,
            hour_cache_write_tokens=(self._usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
        )

    def _end(self) -> None:
        self.reply.ending = _ENDINGS.get(self._stop_reason, "finished")
        for block in self._blocks.values():
            if (start := block.start)["type"] == "tool_use":
                arguments = "".join(block.pieces) or json.dumps(start.get("input", {}))
                self.reply.calls.append(RawCall(start.get("id") or "", start.get("name") or "", [arguments]))

    def native(self, message: AssistantMessage) -> NativeBlocks | None:
        blocks = list(self._finished_blocks(iter(message.calls)))
        if all(block["type"] in ("text", "tool_use") for block in blocks):
            return None
        return native_blocks(self._model, blocks, tail=self._prompt.tail if binds_thinking(self._model) else "")

    def _finished_blocks(self, calls: Iterator[ToolCall]) -> Iterator[Json]:
        for block in self._blocks.values():
            match block.start["type"]:
                case "text":
                    if (text := sendable(joined(block.pieces))).strip():
                        yield _text(text)
                case "tool_use":
                    yield _tool_use(next(calls))
                case "thinking":
                    yield block.start | {"thinking": joined(block.pieces), "signature": "".join(block.signature)}
                case _:
                    yield block.start


def _messages(prompt: Prompt, mark: object) -> list[Any]:
    turns: list[Json] = []
    cache_ends: list[Json] = []

    def say(role: str, blocks: list[Json]) -> None:
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})

    def end_request(tail: str) -> None:
        if turns and turns[-1]["role"] == "user":
            cache_ends.append(turns[-1]["content"][-1])
        say("user", [_text(tail)] if tail else [])

    for message in prompt.messages:
        if isinstance(message, AssistantMessage):
            end_request(message.native.tail if message.native else "")
        say("user", [_image(*each) for each in prompt.images_of(message)])
        say("assistant" if isinstance(message, AssistantMessage) else "user", _blocks(message))
    end_request(prompt.tail)
    # The server looks back only some twenty blocks for a cached prefix, so the last request's end is marked too.
    for block in cache_ends[-2:]:
        block["cache_control"] = mark
    return turns


def _blocks(message: Message) -> list[Json]:
    if isinstance(message, ToolMessage):
        return [
            {"type": "tool_result", "tool_use_id": result.call_id, "content": result.text}
            | ({"is_error": True} if result.failed else {})
            for result in message.results
        ]
    if not isinstance(message, AssistantMessage):
        return [_text(message.text)]
    if message.native:
        return list(json.loads(message.native.blocks_json))
    return ([_text(message.text)] if message.text.strip() else []) + [_tool_use(call) for call in message.calls]


def _image(media_type: str, data: str) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _tool_use(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
