"""Validating every prompt. A transcript is stored, so a message that a provider refuses once it refuses each time."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import PydanticSerializationError

from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.sanitize import map_strings
from argus.activities.turn.models.schemas import with_plain_root
from argus.core.models import ModelSettings
from argus.core.session.conversation import AssistantMessage, Message, NativeBlocks, Prompt, ToolMessage
from argus.core.text import sendable
from argus.core.values import Value

NO_OUTPUT = "(no output)"


def validated(prompt: Prompt, model: ModelSettings) -> Prompt:
    """The prompt with nothing blank, no unsendable character, and no native blocks but this model's own."""
    if not _is_sendable(prompt):
        # Native blocks are ASCII JSON, escapes included, so this cannot touch what was signed.
        prompt = Prompt.model_validate(map_strings(sendable, _fields(prompt)))
    messages = tuple(_sendable_messages(prompt.messages, model.label))
    _check_pairs(messages)
    tail = prompt.tail if prompt.tail.strip() else ""
    if not tail and (not messages or isinstance(messages[-1], AssistantMessage)):
        raise fault("fatal", "The transcript does not end with anything for the model to answer.")
    return prompt.but(messages=messages, tail=tail, tools=tuple(map(with_plain_root, prompt.tools)))


def native_blocks(model: ModelSettings, blocks: Any, tail: str = "") -> NativeBlocks:
    return NativeBlocks(model=model.label, blocks_json=json.dumps(blocks, separators=(",", ":")), tail=tail)


def _is_sendable(prompt: Prompt) -> bool:
    """One pass in native code, which is many times quicker than searching each string."""
    try:
        return "\\u0000" not in prompt.model_dump_json()
    except PydanticSerializationError:
        return False


def _fields(value: Any) -> Any:
    """As `model_dump`, which cannot take a surrogate in a key."""
    if isinstance(value, tuple):
        return [_fields(item) for item in value]
    return {name: _fields(item) for name, item in value} if isinstance(value, Value) else value


def _sendable_messages(messages: Sequence[Message], label: str) -> Iterator[Message]:
    for message in messages:
        if isinstance(message, ToolMessage):
            if any(_blank(result.text) for result in message.results):
                yield message.but(
                    results=tuple(r.but(text=NO_OUTPUT) if _blank(r.text) else r for r in message.results)
                )
            elif message.results:
                yield message
        elif isinstance(message, AssistantMessage):
            if message.calls or not _blank(message.text):
                yield message.but(native=None) if message.native and message.native.model != label else message
        elif not _blank(message.text):
            yield message


def _blank(text: str) -> bool:
    return not text or text.isspace()


def _check_pairs(messages: Sequence[Message]) -> None:
    seen: set[str] = set()
    waiting: list[str] = []
    for message in messages:
        answered = sorted(result.call_id for result in message.results) if isinstance(message, ToolMessage) else []
        if answered != waiting:
            raise fault("fatal", f"The transcript answers the tool calls {waiting} with results for {answered}.")
        waiting = sorted(call.id for call in message.calls) if isinstance(message, AssistantMessage) else []
        for call_id in waiting:
            if call_id in seen:
                raise fault("fatal", f"The transcript has two tool calls with the id {call_id!r}.")
            seen.add(call_id)
    if waiting:
        raise fault("fatal", f"The transcript has no results for the tool calls {waiting}.")
