"""What is said to and by a model, in a form that belongs to no provider."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, JsonValue

from argus.core.values import Value


class ToolSpec(Value):
    name: str
    description: str
    parameters: dict[str, JsonValue]
    """A JSON Schema."""


class ToolCall(Value):
    id: str
    """Pairs the call with its result, and is unique in its transcript. It never keys a side effect."""
    name: str
    arguments: dict[str, JsonValue]


class ToolResult(Value):
    call_id: str
    text: str
    failed: bool = False


class NativeBlocks(Value):
    """A reply as its provider sent it, signed reasoning included. It goes back unchanged, to the same model only."""

    model: str
    """As in `ModelSettings.label`."""
    blocks_json: str
    tail: str = ""
    """The `Prompt.tail` that this reply answered, where its signatures cover that and it must go back with them."""


class UserMessage(Value):
    role: Literal["user"] = "user"
    text: str
    pinned: bool = False
    """It carries authority, so it stays word for word however the transcript is shortened."""
    typed: bool = False
    """A chat's user wrote it. The latest such message stays too."""


class AssistantMessage(Value):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: NativeBlocks | None = None


class ToolMessage(Value):
    """The results of all the calls in the message before it."""

    role: Literal["tool"] = "tool"
    results: tuple[ToolResult, ...]


Message: TypeAlias = Annotated[UserMessage | AssistantMessage | ToolMessage, Field(discriminator="role")]


class Prompt(Value):
    """One request. From turn to turn all but `tail` only grows, which keeps a provider's prompt cache warm."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    tail: str = ""
    """Said last, after the cached prefix, and in this request only."""
    cache_key: str = ""
    max_output_tokens: int
