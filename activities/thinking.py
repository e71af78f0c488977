"""The model's half of a turn: fit the transcript to the window and the budget, and make one call."""

from asyncio import to_thread

from temporalio import activity

from argus.activities.briefing import render
from argus.activities.gating import as_call
from argus.activities.models import Completion, complete, estimate_input_tokens
from argus.activities.runtime import Runtime, implements
from argus.activities.tools.files import page
from argus.core import context, steps
from argus.core.budget import Need, fit_reply
from argus.core.context import CHARS_PER_TOKEN, Limits
from argus.core.conversation import Message, Prompt, UserMessage
from argus.core.ledger import Knows, version_of
from argus.core.models import ModelError, Usage
from argus.core.proposals import JOBS, Reply
from argus.core.steps import Thought
from argus.core.text import clip
from argus.core.transcript import Node, Transcript

_FILES_RESTORED = 4
_LEDGER_ENTRIES = 20


@implements(steps.THINK)
async def think(runtime: Runtime, request: steps.Think) -> Thought:
    """The reply is kept under the call's name before Temporal hears of it, so a crash in between costs nothing."""
    name = f"missions/{request.mission}/replies/{request.key}"
    if (activity.info().attempt > 1 or request.retried) and (
        kept := await to_thread(runtime.store.recall, name, Thought)
    ):
        return kept
    transcript = await to_thread(runtime.transcripts.load, request.thread.head)
    thought, node = await _Thinking(runtime, request, transcript).think()

    def keep() -> Thought:
        return runtime.store.remember(name, thought.but(head=runtime.transcripts.extend(node)))

    return await to_thread(keep)


class _Thinking:
    def __init__(self, runtime: Runtime, request: steps.Think, transcript: Transcript) -> None:
        self._runtime, self._request = runtime, request
        self._limits = Limits.of(request.model, request.context, request.window_cap)
        self._transcript = transcript.saying(request.thread.pending)
        self._kept = self._limits
        self._reshaped = False
        self._tokens = estimate_input_tokens(self._prompt())
        self._thought = Thought(head=request.thread.head)

    async def think(self) -> tuple[Thought, Node]:
        if self._request.job == "compact":
            return await self._compact_on_request()
        if lighter := context.shed(self._transcript, self._limits, self._tokens):
            self._reshape(lighter)
        if self._crowded() and self._tokens > self._limits.prompt:
            self._reshape(context.squeezed(self._transcript, self._limits))
        if self._crowded() and self._has_a_past():
            if self._transcript.compactions < self._request.context.compactions:
                return await self._compact()
            await self._replace_past(None)
        reply = await self._call(self._prompt())
        if reply is None:
            return self._thought, self._node()
        calls = tuple(
            as_call(call, self._transcript.opening, show=self._request.show_calls) for call in reply.message.calls
        )
        said = reply.message.text if not calls and JOBS[self._request.job][1] is Reply else None
        node = self._node(reply.message).but(model=self._request.model.label, usage=reply.usage)
        return self._thought.but(calls=calls, said=said), node

    async def _compact_on_request(self) -> tuple[Thought, Node]:
        """A summary comes with the ledger and the files in use, which can outweigh a short conversation."""
        self._kept, tokens, unchanged = self._limits._replace(compact=0), self._tokens, self._node()
        thought, node = await self._compact()
        if thought.compacted and self._tokens >= tokens:
            return thought.but(said="A summary would be no shorter, so the conversation stays as it is."), unchanged
        return thought, node

    async def _compact(self) -> tuple[Thought, Node]:
        old, _ = context.divide(self._transcript, self._kept)
        past = clip(context.as_text(old), self._limits.drop * CHARS_PER_TOKEN)
        ask = UserMessage(text=f"<record>\n{past}\n</record>\nWrite the notes now.")
        reply = await self._call(Prompt(system=render("summary"), messages=(ask,), max_output_tokens=0))
        fault = self._thought.fault
        if reply is None and not (fault and fault.kind in ("malformed", "overflow")):
            return self._thought, self._node()
        await self._replace_past(reply.message.text if reply else None)
        return self._thought.but(fault=None, compacted=True), self._node()

    async def _replace_past(self, summary: str | None) -> None:
        """With no summary this is a rollover: the account is then recorded facts alone."""
        transcript, room = self._transcript, self._limits.compact * CHARS_PER_TOKEN // 8
        files = await self._files_in_use(room)
        account = render(
            "handover",
            summary=summary and clip(summary, room),
            ledger=transcript.ledger.view(_LEDGER_ENTRIES),
            files={path: page(content, 1, 2_000, room) for path, content in files.items()},
        )
        account = self._runtime.credentials.redactor(self._request.mission)(account)
        ledger = transcript.ledger.after(
            Knows(path=path, version=version_of(content)) for path, content in files.items()
        )
        compactions = transcript.compactions + 1 if summary else 0
        self._reshape(context.replace_past(transcript, self._kept, account).but(ledger=ledger, compactions=compactions))

    async def _files_in_use(self, room: int) -> dict[str, bytes]:
        ledger, files = self._transcript.ledger, {}
        await self._runtime.provide(self._transcript.opening.site)
        snapshots = self._runtime.workshop(self._transcript.opening.site).snapshots
        for path in reversed(list(ledger.files)[-_FILES_RESTORED:]):
            content = await snapshots.read(ledger.tree, path)
            if content and len(content) <= room and b"\0" not in content:
                files[path], room = content, room - len(content)
        return files

    async def _call(self, prompt: Prompt) -> Completion | None:
        """Make the call if the budget allows. The thought records what it cost, or why there is no reply."""
        request, model = self._request, self._request.model
        tokens = estimate_input_tokens(prompt) if not prompt.tools else self._tokens
        longest = fit_reply(request.room, model.price, tokens, self._limits.reply)
        if isinstance(longest, Need):
            self._thought = self._thought.but(need=longest)
            return None
        key = self._runtime.credentials.get(model.credential) if model.credential else None
        lost = self._lost_to_crashes(tokens)
        audience = self._runtime.audience
        audience.reply_begins(aside=request.job == "assist" or not prompt.tools)
        try:
            reply = await complete(model, key, prompt.but(max_output_tokens=longest), on_text=audience.text)
        except ModelError as error:
            self._thought = self._thought.but(
                usage=lost + error.fault.usage, fault=error.fault, estimated_tokens=tokens
            )
            return None
        self._thought = self._thought.but(usage=lost + reply.usage)
        return reply

    def _lost_to_crashes(self, input_tokens: int) -> Usage:
        """An earlier try that left no reply may have been billed all the same, and unknown usage is not zero."""
        tries, price = activity.info().attempt - 1 + self._request.retried, self._request.model.price
        usage = Usage(input_tokens=input_tokens * tries, estimated_calls=tries)
        return usage.but(cost_usd=tries * price.cost(Usage(input_tokens=input_tokens))) if price else usage

    def _crowded(self) -> bool:
        return context.crowded(self._transcript, self._limits, self._tokens)

    def _has_a_past(self) -> bool:
        """Whether enough could go to be worth it. If not, compacting would only come round again at once."""
        old, _ = context.divide(self._transcript, self._limits)
        loose = [each for each in old if not (isinstance(each, UserMessage) and each.pinned)]
        return len(loose) > 2

    @property
    def _cache_key(self) -> str:
        """A chat has a session for each prompt, and they share one conversation."""
        return self._request.mission if self._transcript.opening.in_place else self._request.key.partition("/")[0]

    def _prompt(self) -> Prompt:
        return self._transcript.prompt(ledger=self._request.context.ledger, cache_key=self._cache_key)

    def _reshape(self, transcript: Transcript) -> None:
        self._transcript, self._reshaped = transcript, True
        self._tokens = estimate_input_tokens(self._prompt())

    def _node(self, *said: Message) -> Node:
        thread = self._request.thread
        if self._reshaped:
            return Node(parent=thread.head, checkpoint=self._transcript, absorbed=thread.pending, messages=said)
        return Node(parent=thread.head, messages=thread.pending + said)
