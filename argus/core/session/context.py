"""Keeping a transcript inside a model's window, by the cheapest means that will do.

1. Old tool results are dropped, in one batch, so that the prompt cache is rarely disturbed.
2. Old turns are replaced by a summary.
3. The session rolls over: recorded facts stand in for the summary.

Cuts fall only between whole turns, and pinned messages come through all three word for word.
"""

import json
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from argus.core.mission.spec import ContextPolicy
from argus.core.model_names import is_claude, output_limit, usual_token_ratio
from argus.core.models import PROGRAMS, ModelSettings
from argus.core.session.conversation import (
    AssistantMessage,
    Image,
    Message,
    ToolCall,
    ToolMessage,
    ToolResult,
    UserMessage,
)
from argus.core.session.transcript import Transcript
from argus.core.text import clip

CHARS_PER_TOKEN = 4
_MOST_MESSAGES = 600
"""A limit however short the messages are, since each one costs time in every request."""
_MOST_TURNS_KEPT = 10
_SHORT_CHARS = 200
_LONG_ARGUMENT_CHARS = 2_000
_OBSERVATION_TOKENS = 24_000
_COSTLY_DROP_OBSERVATION_TOKENS = 120_000
"""A drop restarts an agent program, and voids Claude's thinking blocks and its cache, which is costly to write."""
_FIRST_REPLY_TOKENS = 64_000
"""The whole limit is reserved from the budget, and providers count it against their rate limits."""
_UNKNOWN_MODEL_REPLY_TOKENS = 16_000
_LEAST_CAPPED_REPLY_TOKENS = 2_048


class ContextLimits(NamedTuple):
    """`reply` is in real tokens, and the others in estimated ones."""

    reply: int
    prompt: int
    observations: int
    drop: int
    compact: int

    @classmethod
    def of(
        cls,
        model: ModelSettings,
        policy: ContextPolicy,
        cap: int | None = None,
        truncations: int = 0,
        token_ratio: float | None = None,
    ) -> "ContextLimits":
        reply = _reply_limit(model, cap, truncations)
        room = int((model.window_tokens - reply) / (token_ratio or usual_token_ratio(model.name)))
        prompt = min(room, cap or room)
        drop = int(prompt * policy.drop_at)
        drop_is_costly = is_claude(model.name) or model.provider in PROGRAMS
        usual = _COSTLY_DROP_OBSERVATION_TOKENS if drop_is_costly else _OBSERVATION_TOKENS
        return cls(reply, prompt, min(policy.observation_tokens or usual, drop), drop, int(prompt * policy.compact_at))


def _reply_limit(model: ModelSettings, cap: int | None, truncations: int) -> int:
    """It doubles with each reply that was cut, up to the model's own limit or half of the window."""
    highest = model.max_output_tokens or output_limit(model.name)
    first = model.max_output_tokens or min(highest or _UNKNOWN_MODEL_REPLY_TOKENS, _FIRST_REPLY_TOKENS)
    first = min(first, model.window_tokens // 4)
    if cap:  # servers count the limit as part of the request that they found too long
        first = min(first, max(cap // 2, _LEAST_CAPPED_REPLY_TOKENS))
    return min(first << truncations, highest or model.window_tokens, model.window_tokens // 2)


def drop_old_output(transcript: Transcript, limits: ContextLimits, tokens: int) -> Transcript | None:
    """The transcript without its old observations, or None if that is not yet due or would free too little.

    A command's output is soon out of date, and a file would only be read again, so files stay while there is room.
    """
    messages, pressed = transcript.messages, tokens > limits.drop
    calls = (call for message in messages if isinstance(message, AssistantMessage) for call in message.calls)
    spared = set() if pressed else {call.id for call in calls if call.name in ("read_file", "read_many_files")}
    weights = [_droppable_chars(message, spared) for message in messages]
    room = (limits.drop if pressed else limits.observations) * CHARS_PER_TOKEN
    if not pressed and sum(weights) <= room:
        return None
    cut = _cut(messages, weights, room // 3)
    if sum(weights[:cut]) < min(room // 3, tokens * CHARS_PER_TOKEN // 10):
        return None
    old = (_dropped(message, spared, transcript.pointers) for message in messages[:cut])
    return _rebuilt(transcript, [*old, *messages[cut:]])


def is_too_long(transcript: Transcript, limits: ContextLimits, tokens: int) -> bool:
    return tokens > limits.compact or len(transcript.messages) > _MOST_MESSAGES


def divide(transcript: Transcript, limits: ContextLimits) -> tuple[Sequence[Message], Sequence[Message]]:
    """The messages to replace, and the latest few turns, which stay."""
    room = limits.compact * CHARS_PER_TOKEN // 5
    weights = [max(len(as_text([message])), room // (2 * _MOST_TURNS_KEPT)) for message in transcript.messages]
    cut = _cut(transcript.messages, weights, room)
    return transcript.messages[:cut], transcript.messages[cut:]


def replace_past(transcript: Transcript, limits: ContextLimits, account: str) -> Transcript:
    """Put an account of the past, which carries no authority, in place of all that is old and not pinned."""
    old, recent = divide(transcript, limits)
    pinned = [message for message in old if isinstance(message, UserMessage) and message.pinned]
    typed = [message for message in transcript.messages if isinstance(message, UserMessage) and message.typed]
    pinned += [message for message in typed[-1:] if message not in recent]
    return _rebuilt(transcript, [*pinned, UserMessage(text=account), *recent])


def fitted_to_window(transcript: Transcript, limits: ContextLimits) -> Transcript:
    """The last resort, for a latest turn that is too long all by itself: cut each of its texts to a share."""
    parts = sum(len(each.calls) for each in transcript.messages if isinstance(each, AssistantMessage))
    share = max(_SHORT_CHARS, limits.compact * CHARS_PER_TOKEN // (6 * max(parts, 1)))
    return transcript.but(messages=tuple(_clipped(message, share) for message in transcript.messages))


def images_in(messages: Sequence[Message]) -> list[Image]:
    return [image for each in messages if isinstance(each, UserMessage) for image in each.images]


def without_images(transcript: Transcript, why: str, *, keep: int = 0) -> Transcript:
    """Only the last `keep` messages that have images keep them."""
    places = [at for at, each in enumerate(transcript.messages) if isinstance(each, UserMessage) and each.images]
    dropped = set(places[: len(places) - keep])
    messages = (
        each.but(images=(), text=f"{each.text}\n[Not shown: {why}.]")
        if isinstance(each, UserMessage) and at in dropped
        else each
        for at, each in enumerate(transcript.messages)
    )
    return transcript.but(messages=tuple(messages))


def as_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(line for message in messages for line in _lines(message))


def _lines(message: Message) -> Iterator[str]:
    if isinstance(message, ToolMessage):
        yield from (f"Result: {result.text}" for result in message.results)
    elif isinstance(message, UserMessage):
        yield f"{'User' if message.typed else 'Runtime'}: {message.text}"
    else:
        yield f"Agent: {message.text}"
        yield from (f"Call: {call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in message.calls)


def _cut(messages: Sequence[Message], weights: list[int], keep: int) -> int:
    """Cut before a reply, so that no call is parted from its result. The last turn always stays."""
    cut, weight = len(messages), 0
    for index in reversed(range(len(messages))):
        weight += weights[index]
        if isinstance(messages[index], AssistantMessage):
            if weight > keep and cut < len(messages):
                break
            cut = index
    return cut


def _rebuilt(transcript: Transcript, messages: Sequence[Message]) -> Transcript:
    """The transcript with these messages. If a pointer's target is gone, the first such pointer gets its text."""
    texts = {result.call_id: result.text for result in _results(transcript.messages)}
    intact = {result.call_id for result in _results(messages) if result.text == texts[result.call_id]}
    new_targets: dict[str, str] = {}
    pointers: dict[str, str] = {}

    def mended(result: ToolResult) -> ToolResult:
        target = transcript.pointers.get(result.call_id)
        if target is None or result.call_id not in intact:
            return result
        if target not in intact and new_targets.setdefault(target, result.call_id) == result.call_id:
            return result.but(text=texts[target])
        pointers[result.call_id] = new_targets.get(target, target)
        return result.but(text=pointer_to(pointers[result.call_id]))

    whole = tuple(_with_results(message, mended) for message in messages)
    present = {result.call_id for result in _results(whole)}
    sources = {call_id: ref for call_id, ref in transcript.sources.items() if call_id in present}
    return transcript.but(messages=whole, pointers=pointers, sources=sources)


def _with_results(message: Message, change: Callable[[ToolResult], ToolResult]) -> Message:
    return message.but(results=tuple(map(change, message.results))) if isinstance(message, ToolMessage) else message


def pointer_to(call_id: str) -> str:
    return f"[Unchanged. This is word for word an earlier result, which is still above: that of {call_id}.]"


def _results(messages: Sequence[Message]) -> Iterator[ToolResult]:
    return (result for message in messages if isinstance(message, ToolMessage) for result in message.results)


def _long_arguments(call: ToolCall) -> Iterator[int]:
    return (
        len(value) for value in call.arguments.values() if isinstance(value, str) and len(value) > _LONG_ARGUMENT_CHARS
    )


def _droppable_chars(message: Message, spared: Container[str]) -> int:
    if isinstance(message, ToolMessage):
        sizes = (len(result.text) for result in message.results if result.call_id not in spared)
        return sum(size for size in sizes if size > _SHORT_CHARS)
    if isinstance(message, AssistantMessage):
        return sum(size for call in message.calls for size in _long_arguments(call))
    return 0


def _dropped(message: Message, spared: Container[str], pointers: Container[str]) -> Message:
    def gone(result: ToolResult) -> ToolResult:
        if result.call_id in spared or (len(result.text) <= _SHORT_CHARS and result.call_id not in pointers):
            return result
        return result.but(text=f"[Dropped to save space: read_output with id {result.call_id}]")

    if isinstance(message, AssistantMessage) and _droppable_chars(message, spared):
        return _clipped(message, _LONG_ARGUMENT_CHARS // 2)
    return _with_results(message, gone)


def _clipped(message: Message, chars: int) -> Message:
    if not isinstance(message, AssistantMessage):
        return _with_results(message, lambda result: result.but(text=clip(result.text, chars)))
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
