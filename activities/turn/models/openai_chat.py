"""Chat Completions, as OpenAI and the many servers that imitate it speak it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from argus.activities.turn.models import chat_dialects
from argus.activities.turn.models.adapter import DONE, Json, ProviderRequest
from argus.activities.turn.models.caching import (
    OPENAI_BREAKPOINT,
    cache_fields,
    claude_breakpoint,
    mark_breakpoints,
    with_tail,
)
from argus.activities.turn.models.endpoints import needs_cache_breakpoints
from argus.activities.turn.models.faults import ServerError
from argus.activities.turn.models.reply import Ending, RawCall, StreamedReply
from argus.activities.turn.models.sanitize import joined
from argus.activities.turn.models.tokens import encoded
from argus.activities.turn.models.transcript import native_blocks
from argus.core.model_names import reasons_by_default
from argus.core.models import ModelSettings, Usage
from argus.core.session.conversation import AssistantMessage, Message, NativeBlocks, Prompt, ToolMessage
from argus.core.text import sendable

if TYPE_CHECKING:
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

# Servers have many words for a normal end, so it is the others that are listed.
_ENDINGS: dict[str, Ending] = {
    "length": "output_limit",
    "max_tokens": "output_limit",
    "model_length": "window_full",
    "model_context_window_exceeded": "window_full",
    "content_filter": "refused",
    "refusal": "refused",
    "error": "interrupted",
    "abort": "interrupted",
    "network_error": "interrupted",
    "insufficient_system_resource": "interrupted",
}


@dataclass
class _PartialCall(RawCall):
    index: int | None = None
    extras: Json = field(default_factory=dict)


class OpenAIChat:
    def __init__(self, model: ModelSettings, prompt: Prompt) -> None:
        # This API has no event for the start of reasoning, so any silence before the first output may be that.
        self.reply = StreamedReply(
            thinking=model.reasoning != "none" and bool(model.reasoning or reasons_by_default(model.name))
        )
        self._model = model
        self._prompt = prompt
        self._calls: list[_PartialCall] = []
        self._reasoning: dict[str, list[str]] = {}
        self._extras: Json = {}
        self._refused = False
        self._dialect = chat_dialects.dialect_of(model)

    def request(self) -> ProviderRequest:
        model, prompt = self._model, self._prompt
        body: CompletionCreateParamsStreaming = {"model": model.name, "stream": True, "messages": self._messages()}
        if self._dialect.takes_stream_options:
            body["stream_options"] = {"include_usage": True}
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": cast(Any, dict(tool))} for tool in prompt.tools]
        if model.reasoning:
            body["reasoning_effort"] = cast(Any, model.reasoning)
        limit = {model.max_tokens_field or self._dialect.max_tokens_field: prompt.max_output_tokens}
        return ProviderRequest("/chat/completions", {**body, **limit, **cache_fields(model, prompt)})

    def _messages(self) -> list[Any]:
        prompt = self._prompt
        messages = [{"role": "system", "content": prompt.system}] if prompt.system else []
        messages += [item for message in prompt.messages for item in _rendered(message, prompt)]
        messages = self._dialect.adapted(messages)
        if self._dialect.takes_cache_control:
            mark_breakpoints(messages, "text", {"cache_control": claude_breakpoint(self._model)})
            # A gateway moves the mark to the end of the tool result, so the tail must stay out of that.
            return messages + ([{"role": "user", "content": prompt.tail}] if prompt.tail else [])
        if needs_cache_breakpoints(self._model):
            mark_breakpoints(messages, "text", OPENAI_BREAKPOINT)
            return with_tail(messages, prompt.tail, "text")
        return _alternating(with_tail(messages, prompt.tail, "text"))

    def learn(self, error: ServerError) -> bool:
        return chat_dialects.learn(self._model, self._dialect, error)

    def read(self, event: Json) -> None:
        if event is DONE:
            self._end_without_a_reason()
        if event.get("object") == "error":
            raise ServerError(event)
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self.reply.usage = _usage(usage, self._dialect.takes_cache_control and self._model.caches_for_an_hour)
        for choice in (event.get("choices") or [])[:1]:
            if choice.get("error"):
                raise ServerError(choice["error"])
            self._read_delta(choice.get("delta") or {})
            if reason := choice.get("finish_reason"):
                self.reply.ending = "refused" if self._refused else _ENDINGS.get(reason, "finished")
                if "MALFORMED_FUNCTION_CALL" in f"{reason} {choice.get('native_finish_reason')}".upper():
                    self.reply.ending = "unparsed_call"

    def _end_without_a_reason(self) -> None:
        """A gateway may send `[DONE]` after its upstream broke off, but it has no usage to report then."""
        reply = self.reply
        if reply.ending is None and reply.usage and reply.usage.output_tokens:
            is_cut = reply.usage.output_tokens >= self._prompt.max_output_tokens
            reply.ending = "refused" if self._refused else "output_limit" if is_cut else "finished"

    def _read_delta(self, delta: Json) -> None:
        reply = self.reply
        if isinstance(content := delta.get("content"), list):
            reply.progress += len(content)
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        reply.add(reply.text, content)
        reply.add(reply.reasoning, delta.get("reasoning_content") or delta.get("reasoning"))
        if refusal := delta.get("refusal"):
            reply.progress += len(refusal)
            self._refused = True
        for name in ("reasoning_content", "reasoning"):
            # An empty one is kept too: DeepSeek wants the field back whenever it sent it.
            if isinstance(delta.get(name), str):
                self._reasoning.setdefault(name, []).append(delta[name])
        for detail in delta.get("reasoning_details") or []:
            reply.progress += 1
            _merge_detail(self._extras.setdefault("reasoning_details", []), detail)
        if delta.get("extra_content"):
            self._extras["extra_content"] = delta["extra_content"]
        for piece in delta.get("tool_calls") or []:
            self._read_call(piece)
        reply.thinking &= not (reply.text or reply.calls or reply.reasoning)

    def _read_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        arguments = function.get("arguments")
        if arguments is not None and not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        index, call_id, name = piece.get("index"), str(piece.get("id") or ""), str(function.get("name") or "")
        call = self._continued(index, call_id, name, arguments or "")
        if call is None:
            call = _PartialCall(index=index)
            self._calls.append(call)
            self.reply.calls.append(call)
            self.reply.progress += 1
        call.id, call.name = call.id or call_id, call.name or name
        call.extras |= {key: piece[key] for key in piece.keys() - {"index", "id", "type", "function"} if piece[key]}
        self.reply.add(call.arguments, arguments)

    def _continued(self, index: int | None, call_id: str, name: str, arguments: str) -> _PartialCall | None:
        """The call that a delta belongs to, or None if it opens one. Neither indexes nor ids can be trusted alone."""
        candidates = [call for call in self._calls if index is None or call.index == index]
        if not candidates:
            return None
        call = next((call for call in reversed(candidates) if call_id and call.id == call_id), candidates[-1])
        if not name or not call.name:
            return call
        if name != call.name:
            return None
        # Some servers repeat the name in every delta, and some send whole calls that differ in nothing else.
        if not call.arguments:
            return call if call_id in ("", call.id) else None
        opens = arguments.lstrip().startswith("{") or (not arguments and (not call_id or call_id != call.id))
        is_other = bool(call_id and call.id and call_id != call.id)
        return None if opens and (is_other or _is_whole(call)) else call

    def native(self, message: AssistantMessage) -> NativeBlocks | None:
        extras: Json = {name: sendable(joined(pieces)) for name, pieces in self._reasoning.items()} | self._extras
        if not extras and not any(call.extras for call in self._calls):
            return None
        rendered: Json = _assistant(message) | extras
        for rendered_call, call in zip(rendered.get("tool_calls", []), self._calls, strict=True):
            rendered_call.update(call.extras)
        return native_blocks(self._model, rendered)


def _rendered(message: Message, prompt: Prompt) -> Iterator[Json]:
    if urls := [f"data:{media_type};base64,{data}" for media_type, data in prompt.images_of(message)]:
        yield {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}} for url in urls]}
    if isinstance(message, ToolMessage):
        yield from ({"role": "tool", "tool_call_id": r.call_id, "content": r.text} for r in message.results)
    elif isinstance(message, AssistantMessage):
        yield json.loads(message.native.blocks_json) if message.native else _assistant(message)
    else:
        yield {"role": "user", "content": message.text}


def _assistant(message: AssistantMessage) -> Json:
    rendered: Json = {"role": "assistant", "content": message.text or None}
    if message.calls:
        rendered["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": encoded(c.arguments).decode()}}
            for c in message.calls
        ]
    return rendered


def _alternating(messages: list[Json]) -> list[Json]:
    """Join neighbouring user messages, which the chat templates of many open models refuse."""
    merged: list[Json] = []
    for message in messages:
        if not merged or not merged[-1]["role"] == message["role"] == "user":
            merged.append(message)
        elif isinstance(merged[-1]["content"], str) and isinstance(message["content"], str):
            merged[-1]["content"] += f"\n\n{message['content']}"
        else:
            merged[-1]["content"] = _parts(merged[-1]["content"]) + _parts(message["content"])
    return merged


def _parts(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _is_whole(call: RawCall) -> bool:
    try:
        json.loads("".join(call.arguments))
    except (ValueError, RecursionError):
        return False
    return True


def _merge_detail(details: list[Json], piece: Json) -> None:
    """Put a streamed `reasoning_details` entry back together: its signature covers the whole text."""
    last = details[-1] if details else {}
    name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    if name and not last.get("signature") and all(last.get(key) == piece.get(key) for key in ("type", "index")):
        text = (last.get(name) or "") + (piece.get(name) or "")
        last.update({key: value for key, value in piece.items() if value}, **{name: text})
    else:
        details.append(piece)


def _usage(usage: Json, for_an_hour: bool) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    input_tokens = usage.get("prompt_tokens") or 0
    written = details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=input_tokens,
        # Gemini and xAI count reasoning in the total alone.
        output_tokens=max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input_tokens),
        cache_read_tokens=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        cache_write_tokens=written,
        hour_cache_write_tokens=written if for_an_hour else 0,
    )
