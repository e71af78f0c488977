"""The tools' half of a turn: run the calls that the gate let through, and keep the ledger."""

import hashlib
import json
import time
from asyncio import to_thread
from dataclasses import replace
from functools import partial
from pathlib import Path

from argus.activities.runtime import Runtime, implements
from argus.activities.turn.gate import as_call
from argus.activities.turn.guidance import Guidance, checkout_reader, folders_below
from argus.activities.turn.hooks import Hooks
from argus.activities.turn.tools import Outcome, Refusal, Tool, Use, parse
from argus.activities.turn.tools.plugins import plugins
from argus.activities.turn.tools.recall import UpdateInquiry
from argus.activities.workspace import FileProblem
from argus.core import activities
from argus.core.errors import WorkspaceLost
from argus.core.session.context import pointer_to
from argus.core.session.conversation import Message, ToolCall, ToolMessage, ToolResult, UserMessage, showing
from argus.core.session.hooks import HookResult
from argus.core.session.ledger import Fact, ToolCalled, TreeChanged
from argus.core.session.transcript import Node, Transcript
from argus.core.text import clip, printable, sendable
from argus.store.credentials import Redactor

_WORTH_A_POINTER_CHARS = 200
_MOST_PATHS = 300
_A_REAL_WAIT_SECONDS = 10
_MOST_QUICK_LOOKS = 50
_REPEATED = "[You have run this before, and no tracked file has changed since.]"


@implements(activities.RUN_TOOLS)
async def run_tools(runtime: Runtime, request: activities.RunTools) -> activities.ToolsResult:
    turn_context = request.turn_context
    transcript = await to_thread(runtime.transcripts.load, turn_context.thread.head)
    if (most := transcript.opening.most_output_chars) and most < turn_context.context.output_chars:
        turn_context = turn_context.but(context=turn_context.context.but(output_chars=most))
    turn = _Turn(runtime, turn_context, transcript)
    calls = transcript.last_calls
    await turn.follow(turn_context.location.tree)
    for index, call in enumerate(calls[call_id] for call_id in request.calls):
        await turn.run(
            f"{turn_context.key}/{index}", call.but(arguments=turn_context.updated.get(call.id, call.arguments))
        )
    head = await to_thread(runtime.transcripts.extend, turn.node)
    return activities.ToolsResult(
        head=head, tree=turn.transcript.ledger.tree, progressed=turn.progressed, hook_result=turn.hook_result
    )


class _Turn:
    """Builds the node for one batch of calls. Each call sees the transcript as those before it left it."""

    def __init__(self, runtime: Runtime, turn_context: activities.TurnContext, transcript: Transcript) -> None:
        self._runtime, self._turn_context = runtime, turn_context
        self._workspaces = runtime.workspaces(turn_context.location.sandbox_spec)
        self._workspace = self._workspaces.attach(turn_context.location.workspace)
        self._governed = turn_context.context.ledger
        self.transcript = transcript.saying(turn_context.thread.pending)
        self.node = Node(parent=turn_context.thread.head, messages=turn_context.thread.pending)
        self.progressed = False
        self.hook_result = HookResult()
        self._hooks = Hooks(runtime, turn_context, transcript)
        self._deadline = time.monotonic() + turn_context.seconds_left

    @property
    def _redact(self) -> Redactor:
        return self._runtime.redactor(self._turn_context.location.sandbox_spec, self.transcript.ledger.tree)

    async def follow(self, tree: str) -> None:
        """Tell the ledger that the workspace is at this snapshot."""
        if (last := self.transcript.ledger.tree) != tree:
            paths = await self._workspaces.snapshots.changed_paths(last, tree)
            self._learn(TreeChanged(tree=tree, paths=tuple(map(sendable, paths[:_MOST_PATHS]))))

    async def run(self, use_id: str, call: ToolCall) -> None:
        ledger = self.transcript.ledger
        fingerprint = _fingerprint(call, ledger.tree)
        repeated = fingerprint in ledger.fingerprints
        observer, shown = self._runtime.observer, as_call(call, self.transcript.opening, show=False)
        observer.call_begins(shown)
        began = time.monotonic()
        tool, outcome = await self._outcome(use_id, call)
        if repeated and not outcome.patient:
            outcome = replace(outcome, patient=await self._is_polling(fingerprint, time.monotonic() - began))
        feedback = await self._after(use_id, call, outcome) if tool else ""
        if tool and (tool.access in ("edit", "command") or "PostToolUse" in self.transcript.opening.extensions.events):
            snapshot = await self._workspace.snapshot(interim=True)
            await self.follow(snapshot.tree)
            flagged = repeated and not outcome.patient and self._governed and tool.access == "command"
            notes = [f"[{note}]" for note in snapshot.notes if not self._already_said(note)] + [_REPEATED] * flagged
            outcome = replace(outcome, text="\n".join([outcome.text, *notes]))
        self._learn(*outcome.facts, ToolCalled(fingerprint=fingerprint))
        self.progressed |= not repeated or outcome.patient
        self._count_probe(outcome)
        text = await self._shown(call, outcome)
        observer.call_ends(shown, text, failed=outcome.failed, edits=outcome.edits)
        if tool and tool.access == "read":
            text = self._once(call, text)
        text = "\n".join(filter(None, [text, feedback]))
        if outcome.checklist is not None:
            self.node = self.node.but(checklist=outcome.checklist)
        self._say(ToolMessage(results=(ToolResult(call_id=call.id, text=text, failed=outcome.failed),)))
        if outcome.images:
            self._say(showing(call.id, outcome.images))
        if outcome.pin and (pin := UserMessage(text=outcome.pin, pinned=True)) not in self.transcript.messages:
            self._say(pin)
        for folder in folders_below(self._workspace.root, self._workspace.project, tool.paths if tool else ()):
            await self._show_guidance(folder)

    async def _show_guidance(self, folder: str) -> None:
        """Once, and again after a summary has replaced it."""
        opening, heading = self.transcript.opening, sendable(f"The project's guidance for files in {folder}/:\n")
        if any(isinstance(each, UserMessage) and each.text.startswith(heading) for each in self.transcript.messages):
            return
        if opening.in_place:
            found = await to_thread(Guidance, checkout_reader(Path(opening.sandbox_spec.repo)), [folder])
        elif opening.guidance and folder in opening.guidance.folders:
            read = partial(self._workspaces.snapshots.read_through_links, opening.guidance.base)
            found = await to_thread(Guidance, read, [folder], opening.guidance.room_bytes)
        else:
            return
        if found.files:
            self._say(UserMessage(text=self._redact(sendable(f"{heading}<guidance>\n{found}\n</guidance>"))))
        self.hook_result = self.hook_result.plus(HookResult(warnings=tuple(map(sendable, found.notices))))

    async def _is_polling(self, fingerprint: str, seconds: float) -> bool:
        """Whether a repeated call polls a running job. Quick polls are limited, or a server would excuse any loop."""
        waited = seconds >= _A_REAL_WAIT_SECONDS
        within_limit = self.transcript.ledger.fingerprints.count(fingerprint) < _MOST_QUICK_LOOKS
        return (waited or within_limit) and await self._workspace.has_jobs()

    async def _after(self, use_id: str, call: ToolCall, outcome: Outcome) -> str:
        """What the PostToolUse hooks have to tell the model."""
        if "PostToolUse" not in self.transcript.opening.extensions.events:
            return ""
        result = self._redact("\n".join(filter(None, [printable(outcome.output), outcome.text])))
        hook_result = await self._hooks.after(use_id, call, result, failed=outcome.failed)
        self.hook_result = self.hook_result.plus(hook_result.but(ruling=None, context=(), updated_input=None))
        return "\n".join(
            f"[From the user's hook] {text}" for text in (hook_result.reason, *hook_result.context) if text
        )

    async def _outcome(self, use_id: str, call: ToolCall) -> tuple[Tool | None, Outcome]:
        turn_context = self._turn_context.but(seconds_left=self._deadline - time.monotonic())
        use = Use(use_id, self._runtime, turn_context, self.transcript, self._workspace)
        try:
            tool = parse(call, self.transcript.opening)
            assert isinstance(tool, Tool), "a proposal goes to the workflow, and is never run"
            inquiry = self.transcript.inquiry
            if inquiry and inquiry.overdue and not isinstance(tool, UpdateInquiry):
                raise Refusal("Not run. First call update_inquiry with what your last probes showed.")
            return tool, await tool.run(use)
        except (Refusal, FileProblem) as problem:
            return None, Outcome(sendable(str(problem)), failed=True)
        except Exception as error:
            if call.name not in plugins().tools or isinstance(error, WorkspaceLost):
                raise
            return None, Outcome(sendable(f"The tool failed: {error!r}"), failed=True)

    async def _shown(self, call: ToolCall, outcome: Outcome) -> str:
        redact, limit = self._redact, self._turn_context.context.output_chars
        raw, said = await to_thread(lambda: (redact(outcome.output), redact(outcome.text)))
        whole = await to_thread(printable, raw) if len(raw) > limit else printable(raw)
        if len(whole) > limit or whole.encode() != raw:
            ref = await to_thread(self._runtime.store.put, raw)
            self.node = self.node.but(outputs={**self.node.outputs, call.id: ref})
        more = f"[All of it: read_output with id {call.id}]" if len(whole) > limit else ""
        return "\n".join(filter(None, [clip(whole, limit).rstrip("\n"), more, said]))

    def _once(self, call: ToolCall, text: str) -> str:
        """Replace a result that is already in context with a pointer to it. The read was made, so the text is
        the same.
        """
        holder = self._governed and len(text) > _WORTH_A_POINTER_CHARS and self.transcript.holder_of(text)
        if not holder:
            return text
        self.node = self.node.but(pointers={**self.node.pointers, call.id: holder})
        return pointer_to(holder)

    def _already_said(self, note: str) -> bool:
        said = (
            result.text for each in self.transcript.messages if isinstance(each, ToolMessage) for result in each.results
        )
        return any(note in text for text in said)

    def _count_probe(self, outcome: Outcome) -> None:
        if inquiry := self.transcript.inquiry:
            inquiry = outcome.inquiry or inquiry.but(probes=inquiry.probes + 1)
            self.node, self.transcript = self.node.but(inquiry=inquiry), self.transcript.but(inquiry=inquiry)

    def _learn(self, *facts: Fact) -> None:
        self.node = self.node.but(facts=self.node.facts + facts)
        self.transcript = self.transcript.but(ledger=self.transcript.ledger.after(facts))

    def _say(self, message: Message) -> None:
        self.node = self.node.but(messages=(*self.node.messages, message))
        self.transcript = self.transcript.saying([message])


def _fingerprint(call: ToolCall, tree: str) -> str:
    return hashlib.sha256(json.dumps([call.name, call.arguments, tree], sort_keys=True).encode()).hexdigest()[:12]
