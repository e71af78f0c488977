"""Running a playbook's command or an outside runner, and reading what it left.

Each run has a folder of its own in the sandbox, and each operation a call id. So a retry attaches to the
run that is under way, and nothing that an earlier attempt left can pass for this one's result.
"""

import json
import shlex
from asyncio import to_thread
from contextlib import suppress

from argus.activities.runtime import Runtime, implements
from argus.activities.workspace import FileProblem, LiveWorkspace
from argus.core import activities
from argus.core.authority.effects import filled
from argus.core.mission.attempts import RunResult
from argus.core.plan import outputs
from argus.core.plan.graph import SUCCESS
from argus.core.runners import LONGEST_ARGUMENT_BYTES
from argus.core.session.conversation import UserMessage
from argus.core.session.proposals import Submit
from argus.core.text import clip, headline, printable, sendable
from argus.core.units import format_seconds
from argus.core.workspace import CommandResult

_ACCOUNT_CHARS = 2_000
_ARTIFACT_TEST_SECONDS = 60


class _Failed(Exception):
    pass


@implements(activities.EXECUTE)
async def execute(runtime: Runtime, request: activities.Execute) -> RunResult:
    location = request.location
    workspaces = runtime.workspaces(location.sandbox_spec)
    if request.runner:  # checks get what `setup` makes, so that runs without the runner's keys and hosts
        await workspaces.prepare(location.workspace, location.tree)
        workspaces = runtime.workspaces(request.runner.at(location.sandbox_spec))
    live = await workspaces.open(location.workspace, location.tree)
    run = _Run(runtime, request, live)
    try:
        run_result = await run.perform()
    except _Failed as failure:
        run_result = RunResult(tree=location.tree, failure=str(failure))
    if not request.runner:  # large files that the user's own command makes are intended
        await live.keep("*")
    snapshot = await live.snapshot()
    return run_result.but(
        tree=snapshot.tree,
        notes=snapshot.notes,
        workspace=runtime.holding(location.workspace),
        thread=request.thread,
        reusable=not request.runner,
    )


class _Run:
    def __init__(self, runtime: Runtime, request: activities.Execute, live: LiveWorkspace) -> None:
        self._runtime, self._request, self._live = runtime, request, live
        self._attempt, self._runner, self._key = request.attempt, request.runner, request.key
        self._folder = f"{live.scratch}/{request.key}"
        self._redact = runtime.redactor(request.location.sandbox_spec, request.location.tree)
        self._name = f"The runner {self._runner.name}" if self._runner else f"`{headline(self._attempt.task.run)}`"

    async def perform(self) -> RunResult:
        attempt = self._attempt
        given = attempt.inputs | ({"item": attempt.item[0]} if attempt.item else {})
        await self._live.write(self._key, f"{self._folder}/inputs.json", json.dumps(given).encode())
        command, stdin = await self._command()
        result = await self._live.run(
            self._key, command, timeout_seconds=self._request.seconds, env=self._variables(), stdin=stdin
        )
        await self._live.sweep(self._key)
        said = self._tail(result)
        if result.exit_code is None:
            raise _Failed(f"{self._name} was killed after {format_seconds(self._request.seconds)}.\n{said}".strip())
        if result.exit_code:
            raise _Failed(f"{self._name} exited with code {result.exit_code}.\n{said}".strip())
        await self._require_artifacts()
        outcome, values = await self._report() if attempt.reports else (SUCCESS, {})
        account = await self._file("summary", self._filled(self._runner.summary)) if self._runner else ""
        summary = clip(printable(account).strip(), 10 * _ACCOUNT_CHARS - 100) or said
        submission = Submit(summary=summary or f"{self._name} succeeded.")
        return RunResult(
            tree=self._request.location.tree, submission=submission, silent=not summary, outcome=outcome, outputs=values
        )

    async def _command(self) -> tuple[str, bytes]:
        runner, thread = self._runner, self._request.thread
        if not (runner and thread):
            return self._attempt.task.run, b""
        transcript = (await to_thread(self._runtime.transcripts.load, thread.head)).saying(thread.pending)
        prompt = "\n\n".join(each.text for each in transcript.messages if isinstance(each, UserMessage))
        await self._live.write(f"{self._key}/prompt", f"{self._folder}/prompt.md", prompt.encode())
        if len((inline := prompt).encode()) > LONGEST_ARGUMENT_BYTES // 2:
            inline = f"Your task is in the file {self._folder}/prompt.md. Read all of it first."
        takes_it = any("{prompt" in word for word in runner.run)
        return shlex.join(self._filled(word, inline) for word in runner.run), b"" if takes_it else prompt.encode()

    def _filled(self, word: str, prompt: str = "") -> str:
        return filled(word, {"prompt": prompt, "prompt_file": f"{self._folder}/prompt.md", "out": self._folder})

    def _variables(self) -> dict[str, str]:
        """Values reach a command as variables, so none of them is ever read as shell."""
        attempt = self._attempt
        values = {f"INPUT_{name.upper()}": value for name, value in attempt.inputs.items()}
        texts = {name: sendable(outputs.as_text(value)) for name, value in values.items()}
        texts |= {"ITEM": sendable(outputs.as_text(attempt.item[0]))} if attempt.item else {}
        return {
            **{name: self._filled(value) for name, value in (self._runner.settings if self._runner else {}).items()},
            **{name: text for name, text in texts.items() if len(text.encode()) <= LONGEST_ARGUMENT_BYTES},
            "ARGUS_INPUTS": f"{self._folder}/inputs.json",
            "ARGUS_OUTPUT": f"{self._folder}/outputs",
        }

    async def _require_artifacts(self) -> None:
        """An artifact that is older than the run's inputs file was there before the run, and does not count."""
        of_task = self._attempt.task.artifacts if self._attempt.reports else ()
        for number, written in enumerate((*of_task, *(self._runner.artifacts if self._runner else ()))):
            path, start = shlex.quote(self._filled(written)), shlex.quote(f"{self._folder}/inputs.json")
            test = f"[ -s {path} ] && ! [ {start} -nt {path} ]"
            if (
                await self._live.run(f"{self._key}/{number}", test, timeout_seconds=_ARTIFACT_TEST_SECONDS)
            ).exit_code != 0:
                raise _Failed(f"{self._name} exited with code 0, but did not write the artifact {written}.")

    async def _report(self) -> tuple[str, outputs.Values]:
        task = self._attempt.task
        if not (task.outputs or task.outcomes):
            return SUCCESS, {}
        try:
            values = outputs.read(await self._file("outputs", f"{self._folder}/outputs"), task.outputs)
        except ValueError as error:
            raise _Failed(f"What {self._name} wrote to $ARGUS_OUTPUT cannot be read: {error}.") from None
        outcome = outputs.as_text(values.pop("outcome", SUCCESS)).strip().lower()
        if faults := self._attempt.faults(outcome, values):
            raise _Failed(f"{self._name} did not write to $ARGUS_OUTPUT what the task declares. {faults}")
        return outcome, values

    async def _file(self, name: str, path: str) -> str:
        with suppress(FileProblem):
            if path:
                content = await self._live.read(f"{self._key}/{name}", path)
                return self._redact(content.decode("utf-8-sig", errors="replace"))
        return ""

    def _tail(self, result: CommandResult) -> str:
        return clip(printable(self._redact(result.output)).strip(), _ACCOUNT_CHARS)
