"""Running the operator's hooks. They run in the session's workspace, so in a mission they see its copy alone."""

import hashlib
import json
import shlex
from asyncio import to_thread
from contextlib import suppress
from posixpath import join, normpath

from argus.activities.runtime import Runtime
from argus.activities.turn.hook_conditions import Folders, Match, match
from argus.activities.turn.tools import TOOLS, Refusal, Tool, parse
from argus.activities.workspace import FileProblem
from argus.core import activities
from argus.core.authority.permissions import PermissionMode
from argus.core.extensions import Hook, HookEvent, file_variable
from argus.core.plan.outputs import Values
from argus.core.session.conversation import ToolCall
from argus.core.session.hooks import HookResult, broken, matches, read_hook_result
from argus.core.session.transcript import Transcript
from argus.core.text import printable
from argus.store.trajectories import as_lines, turns

_MODES: dict[PermissionMode, str] = {
    "locked": "default",
    "edit-only": "acceptEdits",
    "planning": "plan",
    "yolo": "bypassPermissions",
}
_THEIR_NAMES = {"path": "file_path", "old": "old_string", "new": "new_string"}
_LARGEST_BYTES = 200_000_000
"""A guard may be a compiled program."""
_NAMES_A_FILE = {"Read", "Write", "Edit"}


class Hooks:
    def __init__(self, runtime: Runtime, turn_context: activities.TurnContext, transcript: Transcript) -> None:
        self._runtime, self._turn_context, self._opening = runtime, turn_context, transcript.opening
        self._live = runtime.attach(turn_context.location).unrecorded
        self._transcript_path = f"{self._live.scratch}/{turn_context.session}.jsonl"

    async def on(self, event: HookEvent, key: str, details: Values) -> HookResult:
        await self._write_transcript(key)
        source = details.get("source")
        return await self._run(event, key, details, [str(source)] if source else None)

    async def before(self, key: str, call: ToolCall) -> HookResult:
        hook_result = await self._about("PreToolUse", key, call, {})
        if hook_result.updated_input is None:
            return hook_result
        ours = {theirs: name for name, theirs in _THEIR_NAMES.items() if name in call.arguments}
        updated = {ours.get(name, name): value for name, value in hook_result.updated_input.items()}
        if kind := TOOLS.get(call.name):  # a hook may be written for another agent's tool, which takes more
            updated = {name: value for name, value in updated.items() if name in {*kind.model_fields, *call.arguments}}
        return hook_result.but(updated_input=call.arguments | updated)

    async def after(self, key: str, call: ToolCall, result: str, *, failed: bool) -> HookResult:
        response: Values = {"stdout": result, "stderr": "", "success": not failed}
        return await self._about("PostToolUse", key, call, {"tool_response": response})

    async def _about(self, event: HookEvent, key: str, call: ToolCall, more: Values) -> HookResult:
        """A call on several files is put to the hooks once for each, as the one-file call that they expect."""
        if event not in self._opening.extensions.events:
            return HookResult()
        try:
            tool = parse(call, self._opening)
        except Refusal:
            return HookResult()
        known_as, paths = (tool.known_as, tool.paths) if isinstance(tool, Tool) else ((), ())
        given = dict(call.arguments)
        if _NAMES_A_FILE.intersection(known_as):
            given = {_THEIR_NAMES.get(name, name): value for name, value in given.items()}
        hook_result, rulings = HookResult(), set()
        for number, path in enumerate(paths or [""]):
            tool_input = given | ({"file_path": self._absolute(path)} if path else {})
            details: Values = {"tool_name": (*known_as, call.name)[0], "tool_input": tool_input, "tool_use_id": call.id}
            of_one = await self._run(event, f"{key}/{number}", details | more, [call.name, *known_as])
            hook_result = hook_result.plus(of_one)
            rulings.add(of_one.ruling)
        # Allowing one file does not allow the others.
        return hook_result.but(ruling=None) if rulings == {"allow", None} else hook_result

    def _absolute(self, path: str) -> str:
        return normpath(
            join(self._opening.sandbox_spec.user_home, path[2:]) if path[:2] == "~/" else join(self._live.root, path)
        )

    def _match(self, hook: Hook, details: Values, names: list[str] | None) -> Match:
        if names is not None and not matches(hook.matcher, names):
            return "no"
        if not hook.condition or not isinstance(given := details.get("tool_input"), dict):
            return "wholly"
        folders = Folders(self._live.root, self._live.project, self._opening.sandbox_spec.user_home)
        return match(hook.condition, names or (), given, folders)

    async def _run(self, event: HookEvent, key: str, details: Values, names: list[str] | None) -> HookResult:
        common = {
            "session_id": self._turn_context.session,
            "transcript_path": self._transcript_path,
            "cwd": self._live.root,
            "hook_event_name": event,
            "permission_mode": _MODES[self._turn_context.mode],
        }
        hook_result = HookResult()
        for number, hook in enumerate(self._opening.extensions.hooks):
            if hook.event == event and (matched := self._match(hook, details, names)) != "no":
                said = await self._one(hook, f"{key}/{event}/{number}", json.dumps(common | details))
                # Allowing one command does not allow those that are chained to it.
                hook_result = hook_result.plus(
                    said.but(ruling=None) if (matched, said.ruling) == ("partly", "allow") else said
                )
        return hook_result

    async def _one(self, hook: Hook, key: str, stdin: str) -> HookResult:
        if hook.cannot_run:
            return HookResult(ruling="deny", reason=hook.cannot_run)
        if changed := await self._changed(hook, key):
            return broken(hook, f"was not run, because {changed} has changed since the start")
        live, errors = self._live, f"{self._live.scratch}/hook-errors"
        redact = self._runtime.credentials.redactor(self._opening.sandbox_spec.mission).widened()
        # Trust and the guard on scripts take a relative path from the project's root, wherever a chat was started.
        preamble = f"exec 2>{shlex.quote(errors)}\ncd {shlex.quote(live.project)} || exit 126"
        try:
            result = await live.run(
                key,
                f"{preamble}\n{await self._command(hook, key)}",
                timeout_seconds=hook.timeout_seconds,
                env={"CLAUDE_PROJECT_DIR": live.project, "ARGUS_PROJECT_DIR": live.project},
                stdin=stdin.encode(),
            )
        except FileProblem as problem:
            return read_hook_result(hook, 126, "", str(problem))
        said = b""
        with suppress(FileProblem):
            said = await live.read(key, errors)
        return read_hook_result(hook, result.exit_code, printable(redact(result.output)), printable(redact(said)))

    async def _changed(self, hook: Hook, key: str) -> str | None:
        for path, digest in hook.digests.items():
            try:
                content = await self._live.read(
                    f"{key}/{path}", join(self._live.project, path), max_bytes=_LARGEST_BYTES
                )
            except FileProblem:
                return path
            if hashlib.sha256(content).hexdigest() != digest:
                return path
        return None

    async def _command(self, hook: Hook, key: str) -> str:
        command = await self._pinned(hook, key) if hook.files else hook.command
        if not hook.background:
            return command
        return f'input=$(cat)\n{{ printf %s "$input" | (\n{command}\n); }} >/dev/null 2>&1 &'

    async def _pinned(self, hook: Hook, key: str) -> str:
        """Each run has a new folder, so that nothing which an agent has put beside a script is loaded."""
        folder = f"{self._live.scratch}/hook-files/{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        for number, (path, ref) in enumerate(hook.files.items()):
            await self._live.write(f"{key}/{number}", folder + path, await to_thread(self._runtime.store.get, ref))
        exports = (f"export {file_variable(at)}={shlex.quote(folder + path)}" for at, path in enumerate(hook.files))
        prepare = f"""pinned={shlex.quote(folder)}; chmod -R u+x "$pinned"; trap 'rm -rf "$pinned"' EXIT"""
        return "\n".join([*exports, prepare, "(", hook.pinned_command, ")"])

    async def _write_transcript(self, key: str) -> None:
        lines = await to_thread(lambda: as_lines(turns(self._runtime.store, [self._turn_context.thread.head])))
        with suppress(FileProblem):
            await self._live.write(f"{key}/transcript", self._transcript_path, lines.encode())
