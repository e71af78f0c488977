"""Counting tokens without a tokenizer."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from argus.core.session.conversation import AssistantMessage, Prompt, ToolMessage, UserMessage
from argus.core.session.token_count import BYTES_PER_TOKEN

# The JSON around each part of a request, in the wordiest of the three wire formats.
_REQUEST_BYTES = 300
_MESSAGE_BYTES = 45
_CALL_BYTES = 70
_RESULT_BYTES = 60
_TOOL_BYTES = 65
_IMAGE_TOKENS = 3_000
"""Providers scale an image down, to about this much at most."""

_MOST_CHARACTERS_PER_TOKEN = 9
_TOKENS_TOO_FEW_TO_JUDGE = 1_000
_RUN = re.compile(r"([\W_])\1{3,}")


def encoded(value: Any) -> bytes:
    """Compact JSON, as it goes on the wire."""
    try:
        return to_json(value)
    except (PydanticSerializationError, UnicodeError):  # a lone surrogate, which only an escape can carry
        return json.dumps(value, separators=(",", ":")).encode()


def estimate_input_tokens(prompt: Prompt) -> int:
    """About a quarter of the request's bytes, erring high."""
    parts: list[Any] = [prompt.system, prompt.tail]
    parts += [(tool.name, tool.description, tool.parameters) for tool in prompt.tools]
    size = _REQUEST_BYTES + _TOOL_BYTES * len(prompt.tools)
    for message in prompt.messages:
        if isinstance(message, ToolMessage):
            parts += [(result.call_id, result.text) for result in message.results]
            size += _RESULT_BYTES * len(message.results)
        elif isinstance(message, AssistantMessage) and message.native:
            parts.append(message.native.tail)
            size += _MESSAGE_BYTES + len(message.native.blocks_json)
        else:
            calls = message.calls if isinstance(message, AssistantMessage) else ()
            # OpenAI's formats carry arguments as JSON inside a JSON string, so they are escaped twice.
            parts += [message.text, *((call.id, call.name, encoded(call.arguments).decode()) for call in calls)]
            size += _MESSAGE_BYTES + _CALL_BYTES * len(calls)
    images = sum(len(each.images) for each in prompt.messages if isinstance(each, UserMessage))
    return (size + len(encoded(parts))) // BYTES_PER_TOKEN + images * _IMAGE_TOKENS


def was_cut(prompt: Prompt, reported_tokens: int) -> bool:
    """Whether a server counted fewer tokens than any tokenizer would, and so did not read the whole prompt.

    A false alarm ends a mission, so this leaves out what servers may rightly drop (old reasoning, tool
    descriptions) and what tokenizes very well (indentation, rules of dashes).
    """
    room = max(reported_tokens, _TOKENS_TOO_FEW_TO_JUDGE) * _MOST_CHARACTERS_PER_TOKEN
    texts = list(_texts(prompt))
    return sum(map(len, texts)) > room and sum(len(_RUN.sub(r"\1", text)) for text in texts) > room


def _texts(prompt: Prompt) -> Iterator[str]:
    yield prompt.system
    yield prompt.tail
    for message in prompt.messages:
        if isinstance(message, ToolMessage):
            yield from (result.text for result in message.results)
        else:
            yield message.text
        if isinstance(message, AssistantMessage):
            yield from (value for call in message.calls for value in call.arguments.values() if isinstance(value, str))
