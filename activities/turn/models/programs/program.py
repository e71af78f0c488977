"""What each program's file supplies, and the faults that they share."""

import json
import time
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from argus.activities.turn.models.faults import ServerError, fault, to_fault
from argus.activities.turn.models.programs.process import Json, Process
from argus.activities.turn.models.reply import RawCall, StreamedReply
from argus.core.models import ModelError, ModelFault, ModelSettings, Usage
from argus.core.session.conversation import Prompt, ToolResult

Images: TypeAlias = list[tuple[str, str]]
"""Media types, and data in base64."""

IDLE_SECONDS = 3_600
"""How long a process is kept waiting. By then the provider has dropped its cache, so a new one costs no more."""
TOOL_TIMEOUT_MS = 24 * IDLE_SECONDS * 1_000
LONGEST_RESULT_CHARS = 500_000
"""Argus has already cut each result to size, and a program would put the rest in a file that the model cannot read."""

_UNSTATED_RESET_SECONDS = 1_800
_MARGIN_SECONDS = 2


@dataclass
class ProgramReply(StreamedReply):
    """All that a program has done since it was last spoken to. That can be several requests to its model, or none."""

    requests: list[Usage] = field(default_factory=list)
    streaming: bool = False
    """A request is under way. Its calls may be here already, but not yet its usage."""
    strays: int = 0
    """Calls that the program refused by itself, where it does not report each request."""

    def call(self, handle: str, name: str, arguments: object) -> None:
        self.calls.append(call := RawCall(id=handle, name=name))
        self.add(call.arguments, json.dumps({} if arguments is None else arguments))


class Program(Protocol):
    def __init__(self, process: Process, model: ModelSettings, prompt: Prompt) -> None: ...

    async def start(self) -> None:
        """Start the process with the prompt's system text and tools, and nothing of its own."""

    def say(self, text: str, images: Images) -> None:
        """Begin a turn."""

    def answer(self, handle: str, result: ToolResult, images: Images) -> None:
        """Give a parked call its result."""

    def read(self, message: Json, reply: ProgramReply) -> None:
        """Add a message from the process to the reply, or raise `ModelError`."""


def usage_limit(said: str, resets_at: float | None) -> ModelError:
    """`resets_at` is a timestamp."""
    seconds = max(resets_at - time.time(), 0) + _MARGIN_SECONDS if resets_at else _UNSTATED_RESET_SECONDS
    return ModelError(
        ModelFault(kind="transient", message=f"A usage limit is reached: {said}", retry_after_seconds=seconds)
    )


def signed_out(remedy: str, said: str) -> ModelError:
    return fault("quota", f"It is not signed in. {remedy}, and then resume. It said: {said}")


def failure(said: str, status: int | None = None) -> ModelError:
    """A program passes on its provider's words, so they are read like a server's."""
    cause = to_fault(ServerError(said, status))
    return ModelError(cause if cause.kind == "malformed" else cause.but(message=f"It failed: {said}"))


def own_tool(name: str) -> ModelError:
    return fault(
        "fatal",
        f"It has a tool of its own ({name}), which works outside the sandbox, so it was stopped. "
        "Switch its tools off, or use it as a runner.",
    )
