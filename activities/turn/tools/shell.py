"""Commands, in the foreground and the background."""

import hashlib
import shlex
from typing import ClassVar

from pydantic import Field, field_validator

from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use
from argus.core.authority.allow_rules import CallPart, command_parts
from argus.core.authority.permissions import Access
from argus.core.session.ledger import CommandRan
from argus.core.text import clip
from argus.core.units import format_seconds
from argus.core.workspace import CommandResult

_SHORTEST_DEADLINE_SECONDS = 5


def _deadline(use: Use, wanted_seconds: float) -> float:
    if use.turn_context.seconds_left < 0:
        raise Refusal("Not run, because the time budget is spent. Call it again if the mission goes on.")
    return min(wanted_seconds, max(use.turn_context.seconds_left, _SHORTEST_DEADLINE_SECONDS))


def _status(result: CommandResult, status: str) -> str:
    lost = f"; {result.dropped_bytes:,} bytes from the middle were not kept" if result.dropped_bytes else ""
    return f"[{status}{lost}]"


class _Command(Tool):
    access: ClassVar[Access] = "command"
    known_as: ClassVar[tuple[str, ...]] = ("Bash",)
    command: str

    @property
    def in_full(self) -> str:
        return f"{self.tool_name}\n{self.command}"

    @property
    def parts(self) -> tuple[CallPart, ...]:
        return command_parts(self.command)


class Bash(_Command):
    """Run a shell command in the working folder and wait for it. Each call is a new shell, with no terminal."""

    tool_name: ClassVar[str] = "bash"
    timeout_seconds: float = Field(600, gt=0, description="Raise it for long work; hours are fine.")

    async def run(self, use: Use) -> Outcome:
        seconds = _deadline(use, self.timeout_seconds)
        result = await use.workspace.run(use.id, self.command, timeout_seconds=seconds)
        outcome = f"exit {result.exit_code}"
        if result.exit_code is None:
            why = "" if seconds == self.timeout_seconds else ", which was all that the time budget had left"
            outcome = f"killed after {format_seconds(seconds)}{why}"
        ran = CommandRan(command=clip(self.command, 300), outcome=outcome)
        return Outcome(_status(result, outcome), output=result.output, failed=result.exit_code != 0, facts=(ran,))


class ShellTool(Bash):
    """Run a shell command in the working folder and wait for it. Each call is a new shell, with no terminal."""

    tool_name: ClassVar[str] = "shell"

    @field_validator("command", mode="before")
    @classmethod
    def _joined(cls, command: object) -> object:
        """Some models are trained to give an argument list."""
        if not isinstance(command, list):
            return command
        words = list(map(str, command))
        return (
            words[2]
            if len(words) == 3 and words[0] in ("bash", "sh") and words[1] in ("-c", "-lc")
            else shlex.join(words)
        )


class StartJob(_Command):
    """Start a command in the background, such as a server. It is ended with your session."""

    tool_name: ClassVar[str] = "start_job"

    async def run(self, use: Use) -> Outcome:
        job = f"job-{hashlib.sha256(use.id.encode()).hexdigest()[:6]}"
        await use.workspace.start_job(job, self.command)
        return Outcome(f"Started {job}.")


class WaitJob(Tool):
    """Wait until a job exits or prints a given text, and show its new output. There is no need to poll."""

    tool_name: ClassVar[str] = "wait_job"
    job: str
    until: str = ""
    timeout_seconds: float = Field(600, gt=0)

    async def run(self, use: Use) -> Outcome:
        seconds = _deadline(use, self.timeout_seconds)
        result = await use.workspace.wait_job(use.id, self.job, timeout_seconds=seconds, until=self.until or None)
        alive = result.exit_code is None
        status = _status(result, "still running" if alive else f"exit {result.exit_code}")
        return Outcome(status, output=result.output, patient=alive)


class StopJob(Tool):
    """End a job."""

    tool_name: ClassVar[str] = "stop_job"
    job: str

    async def run(self, use: Use) -> Outcome:
        result = await use.workspace.stop_job(use.id, self.job)
        return Outcome(_status(result, "stopped"), output=result.output)
