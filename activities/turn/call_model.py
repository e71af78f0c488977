"""The model's half of a turn: fit the transcript to the window and the budget, and make one call."""

from asyncio import to_thread
from base64 import b64encode
from itertools import count, takewhile

from temporalio import activity

from argus.activities.mission.briefs import render
from argus.activities.runtime import Runtime, implements
from argus.activities.turn.gate import as_call
from argus.activities.turn.models import Access, Completion, complete, estimate_input_tokens
from argus.activities.turn.tools.files import page
from argus.core import activities
from argus.core.activities import ModelResult
from argus.core.budget import Amount, Need, fit_reply
from argus.core.models import UNUSABLE_REPLY, ModelError, Usage
from argus.core.session import context
from argus.core.session.context import CHARS_PER_TOKEN, ContextLimits
from argus.core.session.conversation import AssistantMessage, Message, Prompt, UserMessage
from argus.core.session.ledger import FileSeen, version_of
from argus.core.session.proposals import JOBS, Reply
from argus.core.session.token_count import TokenCount, most_tokens, token_ratio
from argus.core.session.transcript import Node, Transcript
from argus.core.text import clip

_FILES_RESTORED = 4
_LEDGER_ENTRIES = 20
_MOST_IMAGES = 20
_MESSAGES_WITH_IMAGES_KEPT = 2


@implements(activities.CALL_MODEL)
async def call_model(runtime: Runtime, request: activities.ModelRequest) -> ModelResult:
    """The reply is kept under the call's name before it is reported to Temporal, so a crash in between costs
    nothing.
    """
    name = f"missions/{request.mission}/replies/{request.key}"
    lost: list[Usage] = []
    if activity.info().attempt > 1 or request.retried:
        if kept := await to_thread(runtime.store.recall, name, ModelResult):
            return kept
        lost = await to_thread(_sent_before, runtime, name)
    transcript = await to_thread(runtime.transcripts.load, request.thread.head)
    model_result, node = await _ModelCall(runtime, request, transcript, name, lost).run()

    def keep() -> ModelResult:
        return runtime.store.remember(name, model_result.but(head=runtime.transcripts.extend(node)))

    return await to_thread(keep)


def _sent_before(runtime: Runtime, name: str) -> list[Usage]:
    """The requests that earlier tries sent. They left no reply, and were billed all the same."""
    recorded = (runtime.store.recall(f"{name}.sent-{number}", Usage) for number in count())
    return [usage for usage in takewhile(lambda usage: usage is not None, recorded) if usage]


class _ModelCall:
    def __init__(
        self, runtime: Runtime, request: activities.ModelRequest, transcript: Transcript, name: str, lost: list[Usage]
    ) -> None:
        self._runtime, self._request = runtime, request
        self._record_name = f"{name}.sent-{len(lost)}"
        self._ratio = token_ratio(request.model, transcript.token_count)
        self._limits = ContextLimits.of(
            request.model, request.context, request.window_cap, request.truncations, self._ratio
        )
        self._transcript = transcript.saying(request.thread.pending)
        self._can_shrink = any(isinstance(message, AssistantMessage) for message in transcript.messages)
        self._kept = self._limits
        self._reshaped = False
        self._tokens = estimate_input_tokens(self._prompt())
        self._model_result = ModelResult(head=request.thread.head, usage=sum(lost, Usage()))

    async def run(self) -> tuple[ModelResult, Node]:
        if self._request.job == "compact":
            return await self._compact_on_request()
        if len(context.images_in(self._transcript.messages)) > _MOST_IMAGES:
            self._reshape(context.without_images(self._transcript, "they are old", keep=_MESSAGES_WITH_IMAGES_KEPT))
        if lighter := context.drop_old_output(self._transcript, self._limits, self._tokens):
            self._reshape(lighter)
        if self._crowded() and self._tokens > self._limits.prompt:
            self._reshape(context.fitted_to_window(self._transcript, self._limits))
        if self._crowded() and self._has_a_past():
            if self._transcript.compactions < self._request.context.compactions:
                return await self._compact()
            await self._replace_past(None)
        reply = await self._call_with_images()
        if reply is None:
            return self._model_result, self._node()
        calls = tuple(
            as_call(call, self._transcript.opening, show=self._request.show_calls) for call in reply.message.calls
        )
        said = reply.message.text if not calls and JOBS[self._request.job][1] is Reply else None
        node = self._node(reply.message).but(model=self._request.model.label, usage=reply.usage)
        if reply.prompt_tokens:
            counted = TokenCount(model=node.model, estimated=self._tokens, reported=reply.prompt_tokens)
            node = node.but(token_count=counted)
        return self._model_result.but(calls=calls, said=said), node

    async def _call_with_images(self) -> Completion | None:
        """Images that the server refuses are taken out for good. They would spoil every later request."""
        if not (refs := {each.ref for each in context.images_in(self._transcript.messages)}):
            return await self._call(self._prompt())
        images = await to_thread(lambda: {ref: b64encode(self._runtime.store.get(ref)).decode() for ref in refs})
        reply = await self._call(self._prompt().but(images=images))
        if not ((fault := self._model_result.fault) and (fault.kind == "fatal" or "image" in fault.message.lower())):
            return reply
        self._model_result = self._model_result.but(fault=None)
        self._reshape(context.without_images(self._transcript, "this model did not take them"))
        return await self._call(self._prompt())

    async def _compact_on_request(self) -> tuple[ModelResult, Node]:
        """A summary comes with the ledger and the files in use, which can outweigh a short conversation."""
        self._kept, tokens, unchanged = self._limits._replace(compact=0), self._tokens, self._node()
        model_result, node = await self._compact()
        if model_result.compacted and self._tokens >= tokens:
            return model_result.but(
                said="A summary would be no shorter, so the conversation stays as it is."
            ), unchanged
        return model_result, node

    async def _compact(self) -> tuple[ModelResult, Node]:
        old, _ = context.divide(self._transcript, self._kept)
        past = clip(context.as_text(old), self._limits.drop * CHARS_PER_TOKEN)
        ask = UserMessage(text=f"<record>\n{past}\n</record>\nWrite the notes now.")
        reply = await self._call(Prompt(system=render("summary"), messages=(ask,), max_output_tokens=0))
        fault = self._model_result.fault
        if reply is None and not (fault and fault.kind in (*UNUSABLE_REPLY, "overflow")):
            return self._model_result, self._node()
        await self._replace_past(reply.message.text if reply else None)
        return self._model_result.but(fault=None, compacted=True), self._node()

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
            FileSeen(path=path, version=version_of(content)) for path, content in files.items()
        )
        compactions = transcript.compactions + 1 if summary else 0
        self._reshape(context.replace_past(transcript, self._kept, account).but(ledger=ledger, compactions=compactions))

    async def _files_in_use(self, room: int) -> dict[str, bytes]:
        ledger, files = self._transcript.ledger, {}
        await self._runtime.provide(self._transcript.opening.sandbox_spec)
        snapshots = self._runtime.workspaces(self._transcript.opening.sandbox_spec).snapshots
        for path in reversed(list(ledger.files)[-_FILES_RESTORED:]):
            content = await snapshots.read(ledger.tree, path)
            if content and len(content) <= room and b"\0" not in content:
                files[path], room = content, room - len(content)
        return files

    async def _call(self, prompt: Prompt) -> Completion | None:
        """Make the call if the budget allows. `_model_result` records what it cost, or why there is no reply."""
        request, model, lost = self._request, self._request.model, self._model_result.usage
        tokens, counted = self._tokens, self._transcript.token_count
        if not prompt.tools:
            tokens, counted = estimate_input_tokens(prompt), counted and counted.but(is_prefix=False)
        room = request.room.but(amount=request.room.amount - Amount.of(lost, 0))
        longest = fit_reply(room, model.highest_price, most_tokens(model, counted, tokens), self._limits.reply)
        if isinstance(longest, Need):
            self._model_result = self._model_result.but(need=longest)
            return None
        access = Access.of(model, self._runtime.credentials.get)
        sent = model.priced(Usage(input_tokens=int(tokens * self._ratio), estimated_calls=1))
        await to_thread(self._runtime.store.remember, self._record_name, sent)
        observer = self._runtime.observer
        observer.reply_begins(aside=request.job == "assist" or not prompt.tools)
        try:
            reply = await complete(model, access, prompt.but(max_output_tokens=longest), on_text=observer.text)
        except ModelError as error:
            fault = error.fault.but(may_be_overflow=error.fault.may_be_overflow and self._can_shrink)
            self._model_result = self._model_result.but(usage=lost + fault.usage, fault=fault, estimated_tokens=tokens)
            return None
        self._model_result = self._model_result.but(usage=lost + reply.usage)
        return reply

    def _crowded(self) -> bool:
        return context.is_too_long(self._transcript, self._limits, self._tokens)

    def _has_a_past(self) -> bool:
        """Whether enough old messages could be replaced. If not, compaction would be due again at once."""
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
        counted = transcript.token_count and transcript.token_count.but(is_prefix=False)
        self._transcript, self._reshaped = transcript.but(token_count=counted), True
        self._tokens = estimate_input_tokens(self._prompt())

    def _node(self, *said: Message) -> Node:
        """This call's node. A shortening for an overflow that was only suspected is dropped if the call still
        failed.
        """
        thread, fault = self._request.thread, self._model_result.fault
        if self._reshaped and not (fault and fault.may_be_overflow):
            return Node(parent=thread.head, checkpoint=self._transcript, absorbed=thread.pending, messages=said)
        return Node(parent=thread.head, messages=thread.pending + said)
