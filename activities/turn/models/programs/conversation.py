"""One live process, and how much of the transcript it has seen."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.programs.process import Json, Process, Refusal
from argus.activities.turn.models.programs.program import Images, Program, ProgramReply, failure
from argus.activities.turn.models.programs.telling import offered, opening, paragraphs, short_name
from argus.activities.turn.models.reply import Completion
from argus.activities.turn.models.tokens import estimate_input_tokens
from argus.core.model_names import usual_token_ratio
from argus.core.models import ModelError, ModelSettings, Usage
from argus.core.session.conversation import Message, Prompt, ToolMessage, UserMessage
from argus.core.session.token_count import BYTES_PER_TOKEN
from argus.core.text import sendable

MOST_REQUESTS = 3
"""In one reply. A program answers a call to an unknown tool by itself and asks again, unseen by the budget."""
_SIBLING_SECONDS = 0.05
"""How long to wait for calls that were made together with the first."""
_BROKEN_STREAM_SECONDS = 120
"""A program whose stream breaks after a call may say nothing more until that call is answered."""
_UNKNOWN_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class Conversation:
    def __init__(self, kind: type[Program], model: ModelSettings, env: Mapping[str, str], prompt: Prompt) -> None:
        self._model = model
        self._process = Process(model.command, env, self._read, self._fail)
        self._program = kind(self._process, model, offered(prompt))
        self._reply = ProgramReply()
        self._seen: tuple[Message, ...] = ()
        self._tail = ""
        self._handles: dict[str, str] = {}
        """For each parked call's id, the program's own name for it."""
        self._changed = asyncio.Event()
        self._error: ModelError | None = None
        self._waiting = False
        self._reports_usage = False

    def can_take(self, prompt: Prompt) -> bool:
        """In a tool's result a user's words would have no authority, so those take a new process."""
        new = prompt.messages[len(self._seen) :]
        if self._error or prompt.messages[: len(self._seen)] != self._seen:
            return False
        said = new[1:] if self._handles else new
        return all(
            isinstance(each, UserMessage) and not (self._handles and (each.pinned or each.typed)) for each in said
        )

    async def ask(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Completion:
        self._waiting = False
        try:
            async with asyncio.timeout(self._model.deadline_seconds):
                await (self._go_on(prompt) if self._seen else self._begin(prompt))
                await self._listen(on_text)
            reply, names = self._reply, {short_name(tool.name): tool.name for tool in prompt.tools}
            for call in reply.calls:
                call.name = names.get(call.name, call.name)
            reply.ending = reply.ending or "finished"
            message = reply.turn(prompt)
        except TimeoutError:
            error = fault(
                "transient",
                f"The reply took more than {self._model.deadline_seconds:g} s, the model's deadline_seconds.",
            )
        except ModelError as raised:
            error = raised
        else:
            usage = self._usage(prompt)
            self._seen, self._tail = (*prompt.messages, message), prompt.tail
            self._handles = {call.id: raw.id for call, raw in zip(message.calls, reply.calls, strict=True)}
            self._reply, self._waiting = ProgramReply(), True
            last = reply.requests[-1].input_tokens if reply.requests else 0
            return Completion(message=message, usage=usage, prompt_tokens=last)
        raise ModelError(error.fault.but(usage=self._usage(prompt)))

    def end(self) -> None:
        self._fail(fault("transient", "It was ended."))

    async def _begin(self, prompt: Prompt) -> None:
        try:
            async with asyncio.timeout(self._model.stall_seconds):
                await self._program.start()
        except TimeoutError:
            raise fault(
                "transient", f"It did not start in {self._model.stall_seconds:g} s, the model's stall_seconds."
            ) from None
        except Refusal as refusal:
            raise failure(str(refusal), 400) from None
        except OSError as error:
            raise fault("transient", f"It could not be started: {error}") from None
        except _UNKNOWN_SHAPE as error:
            raise _not_understood(error) from None
        self._program.say(paragraphs(opening(prompt.messages), prompt.tail), _images(prompt, prompt.messages))

    async def _go_on(self, prompt: Prompt) -> None:
        """A program forgets nothing, so a tail is sent only when it has changed."""
        new: Sequence[Message] = prompt.messages[len(self._seen) :]
        said = [each.text for each in new if isinstance(each, UserMessage)]
        results = [result for each in new if isinstance(each, ToolMessage) for result in each.results]
        if not results:
            return self._program.say(paragraphs(*said, prompt.tail), _images(prompt, new))
        *others, last = results
        last = last.but(text=paragraphs(last.text, *said, "" if prompt.tail == self._tail else prompt.tail))
        for result in others:
            self._program.answer(self._handles[result.call_id], result, [])
        return self._program.answer(self._handles[last.call_id], last, _images(prompt, new))

    async def _listen(self, on_text: Callable[[str], None] | None) -> None:
        reply, shown = self._reply, 0
        while True:
            self._changed.clear()
            if reply.calls and not reply.streaming:
                await asyncio.sleep(_SIBLING_SECONDS)
            if on_text:
                for piece in reply.text[shown:]:
                    on_text(sendable(piece))
                shown = len(reply.text)
            if reply.ending or (reply.calls and not reply.streaming and not self._error):
                return
            if self._error:
                raise self._error
            try:
                await asyncio.wait_for(self._changed.wait(), _BROKEN_STREAM_SECONDS if reply.calls else None)
            except TimeoutError:
                return

    def _read(self, message: Json) -> None:
        if self._error:
            return
        reply = self._reply
        try:
            self._program.read(message, reply)
        except ModelError as error:
            self._fail(error)
        except _UNKNOWN_SHAPE as error:
            self._fail(_not_understood(error))
        if self._waiting and (reply.streaming or reply.requests or reply.ending):
            self._fail(fault("transient", "It went on without being asked."))
        elif len(reply.requests) + reply.strays > MOST_REQUESTS and not (reply.calls or reply.ending):
            self._fail(
                fault("malformed", "You keep calling tools that you do not have. Use only those that are listed.")
            )
        self._changed.set()

    def _fail(self, error: ModelError) -> None:
        self._error = self._error or error
        self._process.end()
        self._changed.set()

    def _usage(self, prompt: Prompt) -> Usage:
        """A program hands over one request's calls one at a time, and those after the first cost nothing more."""
        reply, priced = self._reply, self._model.priced
        self._reports_usage |= bool(reply.requests)
        usage = sum(map(priced, reply.requests), Usage())
        if not (reply.streaming or reply.strays or (reply.progress and not self._reports_usage)):
            return usage
        ratio, requests = usual_token_ratio(self._model.name), 1 + reply.strays
        read, written = estimate_input_tokens(prompt) * requests, reply.progress // BYTES_PER_TOKEN + 1
        return usage + priced(
            Usage(input_tokens=int(read * ratio), output_tokens=int(written * ratio), estimated_calls=1)
        )


def _images(prompt: Prompt, messages: Sequence[Message]) -> Images:
    return [image for message in messages for image in prompt.images_of(message)]


def _not_understood(error: Exception) -> ModelError:
    return fault("fatal", f"It sent a message of an unknown shape ({error!r}). Argus may not know this version of it.")
