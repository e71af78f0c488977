"""The tools' half of a turn: run the calls that the gate let through, and keep the ledger."""

import hashlib
import json
import time
from asyncio import to_thread
from dataclasses import replace
from functools import partial
from pathlib import Path

from argus.activities.gating import as_call
from argus.activities.guidance import Guidance, checkout_reader, folders_below
from argus.activities.hooks import Hooks
from argus.activities.runtime import Runtime, implements
from argus.activities.tools import Outcome, Refusal, Tool, Use, parse
from argus.activities.tools.plugins import plugins
from argus.activities.tools.recall import UpdateInquiry
from argus.activities.workspace import FileProblem
from argus.core import steps
from argus.core.context import pointer_to
from argus.core.conversation import Message, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.errors import WorkspaceLost
from argus.core.hooks import Heard
from argus.core.ledger import Called, Fact, Moved
from argus.core.text import clip, printable, sendable
from argus.core.transcript import Node, Transcript
from argus.store.credentials import Redactor

_WORTH_A_POINTER_CHARS = 200
_MOST_PATHS = 300
_A_REAL_WAIT_SECONDS = 10
_MOST_QUICK_LOOKS = 50
_REPEATED = "[You have run this before, and no tracked file has changed since.]"


@implements(steps.ACT)
async def act(runtime: Runtime, request: steps.Act) -> steps.Acted:
    scene = request.scene
    transcript = await to_thread(runtime.transcripts.load, scene.thread.head)
    turn = _Turn(runtime, scene, transcript)
    calls = transcript.last_calls
    await turn.follow(scene.place.tree)
    for index, call in enumerate(calls[call_id] for call_id in request.calls):
        await turn.run(f"{scene.key}/{index}", call.but(arguments=scene.updated.get(call.id, call.arguments)))
    head = await to_thread(runtime.transcripts.extend, turn.node)
    return steps.Acted(head=head, tree=turn.transcript.ledger.tree, progressed=turn.progressed, heard=turn.heard)


class _Turn:
    """Builds the node for one batch of calls. Each call sees the transcript as those before it left it."""

    def __init__(self, runtime: Runtime, scene: steps.Scene, transcript: Transcript) -> None:
        self._runtime, self._scene = runtime, scene
        self._workshop = runtime.workshop(scene.place.site)
        self._workspace = self._workshop.attach(scene.place.workspace)
        self._governed = scene.context.ledger
        self.transcript = transcript.saying(scene.thread.pending)
        self.node = Node(parent=scene.thread.head, messages=scene.thread.pending)
        self.progressed = False
        self.heard = Heard()
        self._hooks = Hooks(runtime, scene, transcript)
        self._deadline = time.monotonic() + scene.seconds_left

    @property
    def _redact(self) -> Redactor:
        return self._runtime.redactor(self._scene.place.site, self.transcript.ledger.tree)

    async def follow(self, tree: str) -> None:
        """Tell the ledger that the workspace is at this snapshot."""
        if (last := self.transcript.ledger.tree) != tree:
            changes = await self._workshop.snapshots.changes(last, tree)
            self._learn(Moved(tree=tree, paths=tuple(sendable(change.path) for change in changes[:_MOST_PATHS])))

    async def run(self, use_id: str, call: ToolCall) -> None:
        ledger = self.transcript.ledger
        fingerprint = _fingerprint(call, ledger.tree)
        repeated = fingerprint in ledger.fingerprints
        audience, shown = self._runtime.audience, as_call(call, self.transcript.opening, show=False)
        audience.call_begins(shown)
        began = time.monotonic()
        tool, outcome = await self._outcome(use_id, call)
        if repeated and not outcome.patient:
            outcome = replace(outcome, patient=await self._is_polling(fingerprint, time.monotonic() - began))
        feedback = await self._after(use_id, call, outcome) if tool else ""
        if tool and (tool.access in ("edit", "command") or "PostToolUse" in self.transcript.opening.kit.events):
            snapshot = await self._workspace.snapshot(interim=True)
            await self.follow(snapshot.tree)
            flagged = repeated and not outcome.patient and self._governed and tool.access == "command"
            notes = [f"[{note}]" for note in snapshot.notes if not self._already_said(note)] + [_REPEATED] * flagged
            outcome = replace(outcome, text="\n".join([outcome.text, *notes]))
        self._learn(*outcome.facts, Called(fingerprint=fingerprint))
        self.progressed |= not repeated or outcome.patient
        self._count_probe(outcome)
        text = await self._shown(call, outcome)
        audience.call_ends(shown, text, failed=outcome.failed, edits=outcome.edits)
        if tool and tool.access == "read":
            text = self._once(call, text)
        text = "\n".join(filter(None, [text, feedback]))
        if outcome.checklist is not None:
            self.node = self.node.but(checklist=outcome.checklist)
        self._say(ToolMessage(results=(ToolResult(call_id=call.id, text=text, failed=outcome.failed),)))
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
            found = await to_thread(Guidance, checkout_reader(Path(opening.site.repo)), [folder])
        elif opening.guidance and folder in opening.guidance.folders:
            read = partial(self._workshop.snapshots.read_through_links, opening.guidance.base)
            found = await to_thread(Guidance, read, [folder], opening.guidance.room_bytes)
        else:
            return
        if found.files:
            self._say(UserMessage(text=self._redact(sendable(f"{heading}<guidance>\n{found}\n</guidance>"))))
        self.heard = self.heard.plus(Heard(warnings=tuple(map(sendable, found.notices))))

    async def _is_polling(self, fingerprint: str, seconds: float) -> bool:
        """A look at a job of its own that still runs. Quick looks have a limit, or a server would excuse any loop."""
        waited = seconds >= _A_REAL_WAIT_SECONDS
        within_limit = self.transcript.ledger.fingerprints.count(fingerprint) < _MOST_QUICK_LOOKS
        return (waited or within_limit) and await self._workspace.has_jobs()

    async def _after(self, use_id: str, call: ToolCall, outcome: Outcome) -> str:
        """What the PostToolUse hooks have to tell the model."""
        if "PostToolUse" not in self.transcript.opening.kit.events:
            return ""
        result = self._redact("\n".join(filter(None, [printable(outcome.output), outcome.text])))
        heard = await self._hooks.after(use_id, call, result, failed=outcome.failed)
        self.heard = self.heard.plus(heard.but(ruling=None, context=(), updated_input=None))
        return "\n".join(f"[From the user's hook] {text}" for text in (heard.reason, *heard.context) if text)

    async def _outcome(self, use_id: str, call: ToolCall) -> tuple[Tool | None, Outcome]:
        scene = self._scene.but(seconds_left=self._deadline - time.monotonic())
        use = Use(use_id, self._runtime, scene, self.transcript, self._workspace)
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
        redact, limit = self._redact, self._scene.context.output_chars
        raw, said = await to_thread(lambda: (redact(outcome.output), redact(outcome.text)))
        whole = await to_thread(printable, raw) if len(raw) > limit else printable(raw)
        if len(whole) > limit or whole.encode() != raw:
            ref = await to_thread(self._runtime.store.put, raw)
            self.node = self.node.but(outputs={**self.node.outputs, call.id: ref})
        more = f"[All of it: read_output with id {call.id}]" if len(whole) > limit else ""
        return "\n".join(filter(None, [clip(whole, limit).rstrip("\n"), more, said]))

    def _once(self, call: ToolCall, text: str) -> str:
        """The read has really been made, so a pointer can only ever stand for the very same text."""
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
