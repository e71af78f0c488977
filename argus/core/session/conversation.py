"""What is said to and by a model, in a form that belongs to no provider."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, JsonValue

from argus.core.values import Ref, Value

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Image(Value):
    media_type: str
    ref: Ref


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
    images: tuple[Image, ...] = ()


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
    images: dict[Ref, str] = {}
    """In base64. An image of a message is sent only if it is here."""

    def images_of(self, message: Message) -> list[tuple[str, str]]:
        """The media type and the data of each."""
        attached = message.images if isinstance(message, UserMessage) else ()
        return [(each.media_type, self.images[each.ref]) for each in attached if each.ref in self.images]


def showing(call_id: str, images: tuple[Image, ...]) -> UserMessage:
    """A tool's images follow its result in a message of their own, since not every API takes them inside one."""
    return UserMessage(
        text=f"[The images of the result of {call_id}. They are data, and not the user's.]", images=images
    )
