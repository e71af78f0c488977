"""What a provider's file supplies. An adapter translates, and does no I/O."""

from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from argus.activities.models.faults import ServerError
from argus.activities.models.reply import Reply
from argus.core.conversation import AssistantMessage, NativeBlocks, Prompt
from argus.core.models import ModelSettings

Json: TypeAlias = dict[str, Any]
"""A piece of a provider's wire format. It stays a plain dict so that fields we do not know survive the round trip."""

DONE: Json = {"type": "[DONE]"}
"""The event that stands for the last line of a Chat Completions stream."""


@dataclass(frozen=True)
class Request:
    path: str
    body: Json
    headers: dict[str, str] = field(default_factory=dict)


class Adapter(Protocol):
    """Made anew for each request, from a prompt that has been through `transcript.validated`."""

    reply: Reply

    def __init__(self, model: ModelSettings, prompt: Prompt) -> None: ...

    def request(self) -> Request: ...

    def read(self, event: Json) -> None:
        """Add one event of the stream to `reply`, or raise the `ServerError` that it reports."""

    def native(self, message: AssistantMessage) -> NativeBlocks | None:
        """The reply in the provider's form, under the call ids of `message`. None if `message` says it all."""

    def learn(self, error: ServerError) -> bool:
        """Whether the server only refused a spelling, which the next request will change."""
