"""What a stream adds up to, and whether that is a turn. An unusable reply's fault is written to the model."""

import hashlib
import json
import math
import re
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, TypeAlias

from argus.activities.turn.models.faults import UNPARSED_CALL, fault
from argus.activities.turn.models.sanitize import joined, map_strings, storable
from argus.core.models import FaultKind, Usage
from argus.core.session.conversation import AssistantMessage, Prompt, ToolCall
from argus.core.text import headline, sendable
from argus.core.values import Value

Ending: TypeAlias = Literal["finished", "output_limit", "refused", "unparsed_call", "window_full", "interrupted"]

_BAD_ENDINGS: dict[Ending | None, tuple[FaultKind, str]] = {
    None: ("transient", "The stream ended before the reply did."),
    "interrupted": ("transient", "The server stopped before the reply was finished."),
    "window_full": ("overflow", "The context window filled up in the middle of the reply."),
    "unparsed_call": ("malformed", UNPARSED_CALL),
    "refused": ("refused", "Your reply was a refusal, or the provider's filter stopped it, so nothing was run."),
    "output_limit": (
        "truncated",
        "Your reply was cut off at the output limit, so nothing was run. "
        "Send a shorter one, and split large content over several calls.",
    ),
}
_CALL_MARKUP = re.compile(
    r"<(\w+:)?(tool_call|function_calls)>|<(\w+:)?invoke name=|<function=|\[TOOL_CALLS\]|\bto=functions\."
    r"|<[|\uff5c](tool.calls?|python_tag|DSML)"
)
_ID_THAT_ALL_PROVIDERS_TAKE = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NAME_THAT_ALL_PROVIDERS_TAKE = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Completion(Value):
    message: AssistantMessage
    usage: Usage
    prompt_tokens: int = 0
    """The prompt's size, if the server counted it. An agent program's usage may be that of several requests."""


@dataclass
class RawCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


@dataclass
class StreamedReply:
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[RawCall] = field(default_factory=list)
    usage: Usage | None = None
    ending: Ending | None = None
    """Set by the terminal event alone. The SDKs raise nothing when a stream just stops."""
    progress: int = 0
    """About how many characters have come. A keep-alive adds none."""
    thinking: bool = False
    """The model is reasoning, of which the stream may show nothing for a long time."""

    def add(self, pieces: list[str], piece: str | None) -> None:
        """Append a delta to `text`, `reasoning` or a call's arguments."""
        if piece:
            self.progress += len(piece)
            pieces.append(piece)

    def turn(self, prompt: Prompt) -> AssistantMessage:
        """The reply as a message that can be stored, acted on and sent back, or else a `ModelError`."""
        if self.ending != "finished":
            raise fault(*_BAD_ENDINGS[self.ending])
        text = sendable(joined(self.text))
        if self.calls:
            return AssistantMessage(text=text, calls=tuple(map(_parsed, self.calls, _ids(self.calls, prompt))))
        if prompt.tools and _CALL_MARKUP.search(text + "".join(self.reasoning)):
            raise fault(
                "malformed",
                "You wrote a tool call in your text or reasoning, so nothing was run. Make it as a real tool call.",
            )
        if not text.strip():
            raise fault("malformed", "Your reply was empty. Go on with the work.")
        return AssistantMessage(text=text)


def _parsed(call: RawCall, call_id: str) -> ToolCall:
    if not _NAME_THAT_ALL_PROVIDERS_TAKE.fullmatch(call.name):
        raise fault("malformed", f"{headline(call.name)!r} is not the name of a tool, so nothing was run.")
    try:
        # Every provider streams nothing at all for a call that takes no arguments.
        arguments = json.loads(joined(call.arguments).strip() or "{}", parse_float=_finite, parse_constant=_finite)
        parsed = ToolCall(id=call_id, name=call.name, arguments=map_strings(storable, arguments))
        # What is nested too deeply to read back must not reach the store.
        return ToolCall.model_validate_json(parsed.model_dump_json())
    except (ValueError, RecursionError) as error:
        cause = f" ({error})" if isinstance(error, json.JSONDecodeError) else ""
        raise fault(
            "malformed",
            f"The arguments of your {call.name} call were not one whole JSON object{cause}, "
            "so nothing in that reply was run. Send it again.",
        ) from None


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


def _ids(calls: list[RawCall], prompt: Prompt) -> list[str]:
    """The provider's ids where they will do, and otherwise ids that depend on the transcript alone."""
    taken = {call.id for message in prompt.messages if isinstance(message, AssistantMessage) for call in message.calls}
    # Nine letters and digits, because Mistral takes no other form.
    spare = (hashlib.sha256(f"{len(prompt.messages)}.{n}".encode()).hexdigest()[:9] for n in count())
    ids = []
    for call in calls:
        chosen = call.id
        while chosen in taken or not _ID_THAT_ALL_PROVIDERS_TAKE.fullmatch(chosen):
            chosen = next(spare)
        taken.add(chosen)
        ids.append(chosen)
    return ids
