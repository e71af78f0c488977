"""Keeping a transcript inside a model's window, by the cheapest means that will do.

1. Old tool results are dropped, in one batch, so that the prompt cache is rarely disturbed.
2. Old turns are replaced by a summary.
3. The session rolls over: recorded facts stand in for the summary.

Cuts fall only between whole turns, and pinned messages come through all three word for word.
"""

import json
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from argus.core.charter import ContextPolicy
from argus.core.conversation import AssistantMessage, Message, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.models import ModelSettings
from argus.core.text import clip
from argus.core.transcript import Transcript

CHARS_PER_TOKEN = 4
_MOST_MESSAGES = 600
"""However short they are: each one costs time in every request."""
_MOST_TURNS_KEPT = 10
_SHORT_CHARS = 200
_LONG_ARGUMENT_CHARS = 2_000


class Limits(NamedTuple):
    """In tokens."""

    reply: int
    prompt: int
    observations: int
    drop: int
    compact: int

    @classmethod
    def of(cls, model: ModelSettings, policy: ContextPolicy, cap: int | None = None) -> "Limits":
        reply = min(model.max_output_tokens, model.window_tokens // 4)
        prompt = min(model.window_tokens - reply, cap or model.window_tokens)
        drop = int(prompt * policy.drop_at)
        return cls(reply, prompt, min(policy.observation_tokens, drop), drop, int(prompt * policy.compact_at))


def shed(transcript: Transcript, limits: Limits, tokens: int) -> Transcript | None:
    """The transcript without its old observations, or None if that is not yet due or would free too little."""
    held = sum(map(_droppable_chars, transcript.messages))
    keep = limits.observations * CHARS_PER_TOKEN // 3
    due = held > limits.observations * CHARS_PER_TOKEN or tokens > limits.drop
    if not due or held - keep < min(keep, tokens * CHARS_PER_TOKEN // 10):
        return None
    old, recent = _split(transcript.messages, [_droppable_chars(message) for message in transcript.messages], keep)
    if not any(map(_droppable_chars, old)):
        return None
    return _rebuilt(transcript, [_dropped(message, transcript.pointers) for message in old], recent)


def crowded(transcript: Transcript, limits: Limits, tokens: int) -> bool:
    return tokens > limits.compact or len(transcript.messages) > _MOST_MESSAGES


def divide(transcript: Transcript, limits: Limits) -> tuple[Sequence[Message], Sequence[Message]]:
    """The messages to replace, and the latest few turns, which stay."""
    room = limits.compact * CHARS_PER_TOKEN // 5
    weights = [max(len(as_text([message])), room // (2 * _MOST_TURNS_KEPT)) for message in transcript.messages]
    return _split(transcript.messages, weights, room)


def replace_past(transcript: Transcript, limits: Limits, account: str) -> Transcript:
    """Put an account of the past, which carries no authority, in place of all that is old and not pinned."""
    old, recent = divide(transcript, limits)
    pinned = [message for message in old if isinstance(message, UserMessage) and message.pinned]
    return _rebuilt(transcript, [*pinned, UserMessage(text=account)], recent)


def squeezed(transcript: Transcript, limits: Limits) -> Transcript:
    """The last resort, for a latest turn that is too long all by itself: cut each of its texts to a share."""
    parts = sum(len(each.calls) for each in transcript.messages if isinstance(each, AssistantMessage))
    share = max(_SHORT_CHARS, limits.compact * CHARS_PER_TOKEN // (6 * max(parts, 1)))
    return transcript.but(messages=tuple(_clipped(message, share) for message in transcript.messages))


def as_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(line for message in messages for line in _lines(message))


def _lines(message: Message) -> Iterator[str]:
    if isinstance(message, ToolMessage):
        yield from (f"Result: {result.text}" for result in message.results)
    elif isinstance(message, UserMessage):
        yield f"Runtime: {message.text}"
    else:
        yield f"Agent: {message.text}"
        yield from (f"Call: {call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in message.calls)


def _split(messages: Sequence[Message], weights: list[int], keep: int) -> tuple[Sequence[Message], Sequence[Message]]:
    """Cut before a reply, so that no call is parted from its result. The last turn always stays."""
    cut, weight = len(messages), 0
    for index in reversed(range(len(messages))):
        weight += weights[index]
        if isinstance(messages[index], AssistantMessage):
            if weight > keep and cut < len(messages):
                break
            cut = index
    return messages[:cut], messages[cut:]


def _rebuilt(transcript: Transcript, start: Sequence[Message], recent: Sequence[Message]) -> Transcript:
    """Join the parts. A pointer whose target has gone gets the text that it stood for."""
    texts = {result.call_id: result.text for result in _results(transcript.messages)}
    intact = {result.call_id for result in _results(recent)}
    heirs: dict[str, str] = {}
    pointers: dict[str, str] = {}

    def mended(result: ToolResult) -> ToolResult:
        target = transcript.pointers.get(result.call_id)
        if target is None:
            return result
        if target not in intact and heirs.setdefault(target, result.call_id) == result.call_id:
            return result.but(text=texts[target])
        pointers[result.call_id] = heirs.get(target, target)
        return result.but(text=pointer_to(pointers[result.call_id]))

    mend = (
        each.but(results=tuple(map(mended, each.results))) if isinstance(each, ToolMessage) else each for each in recent
    )
    messages = (*start, *mend)
    present = {result.call_id for result in _results(messages)}
    sources = {call_id: ref for call_id, ref in transcript.sources.items() if call_id in present}
    return transcript.but(messages=messages, pointers=pointers, sources=sources)


def pointer_to(call_id: str) -> str:
    return f"[Unchanged. This is word for word an earlier result, which is still above: that of {call_id}.]"


def _results(messages: Sequence[Message]) -> Iterator[ToolResult]:
    return (result for message in messages if isinstance(message, ToolMessage) for result in message.results)


def _long_arguments(call: ToolCall) -> Iterator[int]:
    return (
        len(value) for value in call.arguments.values() if isinstance(value, str) and len(value) > _LONG_ARGUMENT_CHARS
    )


def _droppable_chars(message: Message) -> int:
    if isinstance(message, ToolMessage):
        return sum(len(result.text) for result in message.results if len(result.text) > _SHORT_CHARS)
    if isinstance(message, AssistantMessage):
        return sum(size for call in message.calls for size in _long_arguments(call))
    return 0


def _dropped(message: Message, pointers: Container[str]) -> Message:
    def gone(result: ToolResult) -> ToolResult:
        long = len(result.text) > _SHORT_CHARS or result.call_id in pointers
        return result.but(text=f"[Dropped to save space: read_output with id {result.call_id}]") if long else result

    if isinstance(message, ToolMessage):
        return message.but(results=tuple(map(gone, message.results)))
    return _clipped(message, _LONG_ARGUMENT_CHARS // 2) if _droppable_chars(message) else message


def _clipped(message: Message, chars: int) -> Message:
    if isinstance(message, ToolMessage):
        return message.but(results=tuple(each.but(text=clip(each.text, chars)) for each in message.results))
    if isinstance(message, UserMessage):
        return message
    calls = tuple(
        call.but(
            arguments={
                key: clip(value, chars) if isinstance(value, str) else value for key, value in call.arguments.items()
            }
        )
        for call in message.calls
    )
    shorter = message.but(text=clip(message.text, chars), calls=calls)
    # Signed blocks go back as they came or not at all.
    return message if shorter == message else shorter.but(native=None)
