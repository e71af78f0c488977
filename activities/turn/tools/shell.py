"""Commands, in the foreground and the background."""

import asyncio
import hashlib
import os
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import ClassVar

from pydantic import Field, field_validator

from argus.activities.turn.tools import pipelines
from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use
from argus.activities.workspace import FileProblem
from argus.core.authority.allow_rules import CallPart
from argus.core.authority.permissions import Access
from argus.core.authority.read_only import reading_programs
from argus.core.authority.shell import command_parts
from argus.core.errors import WorkspaceLost
from argus.core.session.ledger import CommandRan
from argus.core.session.transcript import Opening
from argus.core.text import clip, printable
from argus.core.units import format_seconds
from argus.core.workspace import CommandResult, SandboxSpec

_SHORTEST_DEADLINE_SECONDS = 5
_PEEK_SECONDS = 0.2
_LONGEST_UNFINISHED_LINE = 10_000
_ONLY_READING = {"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_PARAMETERS": "'safe.bareRepository=explicit'"}
"""Git would refresh its index, and would obey a `config` that an agent wrote beside a `HEAD` in the working folder."""
_CONFINED = "; in a sandbox, with no network, where only the project can be written, and not its .git"


def _deadline(use: Use, wanted_seconds: float) -> float:
    if use.turn_context.seconds_left < 0:
        raise Refusal("Not run, because the time budget is spent. Call it again if the mission goes on.")
    return min(wanted_seconds, max(use.turn_context.seconds_left, _SHORTEST_DEADLINE_SECONDS))


def _status(result: CommandResult, status: str) -> str:
    lost = f"; {result.dropped_bytes:,} bytes from the middle were not kept" if result.dropped_bytes else ""
    return f"[{status}{lost}]"


def _is_outside_the_project(program: str, sandbox_spec: SandboxSpec) -> bool:
    """A program that `PATH` finds in the project may be one that the agent has edited."""
    for folder in map(Path, sandbox_spec.path.split(os.pathsep)):
        if not folder.is_absolute():
            return False
        if os.access(folder / program, os.X_OK):
            return not (folder / program).resolve().is_relative_to(sandbox_spec.repo)
    return True


@asynccontextmanager
async def _output_shown(use: Use) -> AsyncIterator[None]:
    async def follow() -> None:
        place, unfinished = 0, b""
        with suppress(FileProblem, WorkspaceLost):  # the command's own call reports these
            while use.runtime.observer.shows_output:
                await asyncio.sleep(_PEEK_SECONDS)
                more, place = await use.workspace.peek(place)
                # Whole lines only, since half of a secret cannot be masked.
                pending = unfinished[-_LONGEST_UNFINISHED_LINE:] + more
                end = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1
                lines, unfinished = pending[:end], pending[end:]
                if lines:
                    use.runtime.observer.output(
                        printable(use.redact(lines).replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
                    )

    following = asyncio.create_task(follow())
    try:
        yield
    finally:
        following.cancel()


def _as_run(use: Use, command: str) -> str:
    return use.workspace.confined(command) if use.turn_context.confined else command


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

    def access_in(self, opening: Opening) -> Access:
        programs = reading_programs(self.command, opening.in_place) if opening.in_place else ()
        reads = programs and all(_is_outside_the_project(each, opening.sandbox_spec) for each in programs)
        return "read" if reads else "command"

    async def run(self, use: Use) -> Outcome:
        seconds, reads = _deadline(use, self.timeout_seconds), self.access_in(use.transcript.opening) == "read"
        workspace, env = (use.workspace.unrecorded, _ONLY_READING) if reads else (use.workspace, {})
        async with _output_shown(use):
            command = _as_run(use, pipelines.reporting(self.command))
            result = await workspace.run(use.id, command, timeout_seconds=seconds, env=env)
        output, codes = pipelines.separated(result.output)
        outcome = f"its pipeline's commands exited {codes}" if codes else f"exit {result.exit_code}"
        if result.exit_code is None:
            why = "" if seconds == self.timeout_seconds else ", which was all that the time budget had left"
            outcome = f"killed after {format_seconds(seconds)}{why}"
        ran = CommandRan(command=clip(self.command, 300), outcome=outcome)
        status = _status(result, outcome + _CONFINED * bool(use.turn_context.confined and result.exit_code))
        return Outcome(status, output=output, failed=result.exit_code != 0, facts=(ran,))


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
        await use.workspace.start_job(job, _as_run(use, self.command))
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
