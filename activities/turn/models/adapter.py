"""What a provider's file supplies. An adapter translates, and does no I/O.

Requests have the SDKs' own types. The SDKs' stream accumulators are not used: Anthropic's takes a tool call whose
JSON was cut off for a whole one with fewer arguments, and OpenAI's trusts indexes that compatible servers get wrong.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from argus.activities.turn.models.faults import ServerError
from argus.activities.turn.models.reply import StreamedReply
from argus.core.models import ModelSettings
from argus.core.session.conversation import AssistantMessage, NativeBlocks, Prompt

Json: TypeAlias = dict[str, Any]
"""A piece of a provider's wire format. It stays a plain dict so that fields we do not know survive the round trip."""

DONE: Json = {"type": "[DONE]"}
"""The event that stands for the last line of a Chat Completions stream."""


@dataclass(frozen=True)
class ProviderRequest:
    path: str
    body: Mapping[str, object]
    headers: dict[str, str] = field(default_factory=dict)


class Adapter(Protocol):
    """Made anew for each request, from a prompt that has been through `transcript.validated`."""

    reply: StreamedReply

    def __init__(self, model: ModelSettings, prompt: Prompt) -> None: ...

    def request(self) -> ProviderRequest: ...

    def read(self, event: Json) -> None:
        """Add one event of the stream to `reply`, or raise the `ServerError` that it reports."""

    def native(self, message: AssistantMessage) -> NativeBlocks | None:
        """The reply in the provider's form, under the call ids of `message`. None if `message` says it all."""

    def learn(self, error: ServerError) -> bool:
        """Whether the server only refused a spelling, which the next request will change."""
