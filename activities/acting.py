"""The tools' half of a turn: run the calls that the gate let through, and keep the ledger."""

import hashlib
import json
import time
from asyncio import to_thread
from dataclasses import replace

from argus.activities.runtime import Runtime, implements
from argus.activities.tools import Outcome, Refusal, Tool, Use, parse
from argus.activities.tools.recall import UpdateInquiry
from argus.activities.workspace import FileProblem
from argus.core import steps
from argus.core.context import pointer_to
from argus.core.conversation import Message, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.ledger import Called, Fact, Moved
from argus.core.text import clip, printable, sendable
from argus.core.transcript import Node, Transcript

_WORTH_A_POINTER_CHARS = 200
_MOST_PATHS = 300
_REPEATED = "[You have run this before, and no tracked file has changed since.]"


@implements(steps.ACT)
async def act(runtime: Runtime, request: steps.Act) -> steps.Acted:
    transcript = await to_thread(runtime.transcripts.load, request.thread.head)
    turn = _Turn(runtime, request, transcript)
    calls = transcript.last_calls
    await turn.follow(request.place.tree)
    for index, call_id in enumerate(request.calls):
        await turn.run(f"{request.key}/{index}", calls[call_id])
    head = await to_thread(runtime.transcripts.extend, turn.node)
    return steps.Acted(head=head, tree=turn.transcript.ledger.tree, progressed=turn.progressed)


class _Turn:
    """Builds the node for one batch of calls. Each call sees the transcript as those before it left it."""

    def __init__(self, runtime: Runtime, request: steps.Act, transcript: Transcript) -> None:
        self._runtime, self._request = runtime, request
        self._workshop = runtime.workshop(request.place.site)
        self._workspace = self._workshop.attach(request.place.workspace)
        self._redact = runtime.credentials.redactor(request.place.site.mission)
        self._governed = request.context.ledger
        self.transcript = transcript.saying(request.thread.pending)
        self.node = Node(parent=request.thread.head, messages=request.thread.pending)
        self.progressed = False
        self._deadline = time.monotonic() + request.seconds_left

    async def follow(self, tree: str) -> None:
        """Tell the ledger that the workspace is at this snapshot."""
        if (last := self.transcript.ledger.tree) != tree:
            changes = await self._workshop.snapshots.changes(last, tree)
            self._learn(Moved(tree=tree, paths=tuple(sendable(change.path) for change in changes[:_MOST_PATHS])))

    async def run(self, use_id: str, call: ToolCall) -> None:
        ledger = self.transcript.ledger
        fingerprint = _fingerprint(call, ledger.tree)
        repeated = fingerprint in ledger.fingerprints
        tool, outcome = await self._outcome(use_id, call)
        if tool and tool.access != "read":
            snapshot = await self._workspace.snapshot()
            await self.follow(snapshot.tree)
            flagged = repeated and self._governed and tool.access == "command"
            notes = [f"[{note}]" for note in snapshot.notes if not self._already_said(note)] + [_REPEATED] * flagged
            outcome = replace(outcome, text="\n".join([outcome.text, *notes]))
        self._learn(*outcome.facts, Called(fingerprint=fingerprint))
        self.progressed |= not repeated or outcome.patient
        self._count_probe(outcome)
        text = await self._shown(call, outcome)
        if tool and tool.access == "read":
            text = self._once(call, text)
        self._say(ToolMessage(results=(ToolResult(call_id=call.id, text=text, failed=outcome.failed),)))
        if outcome.pin and (pin := UserMessage(text=outcome.pin, pinned=True)) not in self.transcript.messages:
            self._say(pin)

    async def _outcome(self, use_id: str, call: ToolCall) -> tuple[Tool | None, Outcome]:
        use = Use(
            id=use_id,
            workspace=self._workspace,
            transcript=self.transcript,
            store=self._runtime.store,
            seconds_left=self._deadline - time.monotonic(),
            output_chars=self._request.context.output_chars,
            governed=self._governed,
        )
        try:
            tool = parse(call, self.transcript.opening)
            assert isinstance(tool, Tool), "a proposal goes to the workflow, and is never run"
            inquiry = self.transcript.inquiry
            if inquiry and inquiry.overdue and not isinstance(tool, UpdateInquiry):
                raise Refusal("Not run. First call update_inquiry with what your last probes showed.")
            return tool, await tool.run(use)
        except (Refusal, FileProblem) as problem:
            return None, Outcome(sendable(str(problem)), failed=True)

    async def _shown(self, call: ToolCall, outcome: Outcome) -> str:
        raw, limit = self._redact(outcome.output), self._request.context.output_chars
        whole = await to_thread(printable, raw) if len(raw) > limit else printable(raw)
        if len(whole) > limit or whole.encode() != raw:
            ref = await to_thread(self._runtime.store.put, raw)
            self.node = self.node.but(outputs={**self.node.outputs, call.id: ref})
        more = f"[All of it: read_output with id {call.id}]" if len(whole) > limit else ""
        return "\n".join(filter(None, [clip(whole, limit).rstrip("\n"), more, self._redact(outcome.text)]))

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
