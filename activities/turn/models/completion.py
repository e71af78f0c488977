"""One call to a model: the request, the stream, and the usage."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from argus.activities.turn.models import programs, text_calls
from argus.activities.turn.models.access import Access
from argus.activities.turn.models.adapter import Adapter, ProviderRequest
from argus.activities.turn.models.anthropic_messages import AnthropicMessages
from argus.activities.turn.models.endpoints import base_url, is_first_party
from argus.activities.turn.models.faults import ServerError, fault, lower_output_limit, to_fault
from argus.activities.turn.models.openai_chat import OpenAIChat
from argus.activities.turn.models.openai_responses import OpenAIResponses
from argus.activities.turn.models.reply import Completion, StreamedReply
from argus.activities.turn.models.tokens import estimate_input_tokens, was_cut
from argus.activities.turn.models.transcript import validated
from argus.activities.turn.models.transport import Connection, connect
from argus.core.model_names import usual_token_ratio
from argus.core.models import PROGRAMS, ModelError, ModelFault, ModelSettings, Provider, Usage
from argus.core.session.conversation import Prompt
from argus.core.session.token_count import BYTES_PER_TOKEN
from argus.core.text import headline, sendable

ADAPTERS: dict[Provider, type[Adapter]] = {
    "anthropic": AnthropicMessages,
    "bedrock": AnthropicMessages,
    "vertex": AnthropicMessages,
    "openai": OpenAIResponses,
    "openai-chat": OpenAIChat,
}
MOST_REPLY_CHARACTERS = 32_000_000
MOST_FAULT_CHARACTERS = 1_000
LINGER_SECONDS = 5
"""After the terminal event, how long to wait for the usage and for the end that frees the connection."""
_THINKING_TOKENS_PER_SECOND = 100
_LEAST_THINKING_TOKENS = 1_024

_output_limits: dict[tuple[str, str], int] = {}
"""By address and model, the limit that a server took after it had refused a higher one."""


async def complete(
    model: ModelSettings, access: Access, prompt: Prompt, *, on_text: Callable[[str], None] | None = None
) -> Completion:
    """Ask for the next turn, or raise `ModelError`. `on_text` sees text as it comes, even if the call then fails."""
    call = _Call(model, prompt, on_text)
    try:
        if model.provider in PROGRAMS:
            return await programs.complete(model, access, prompt, on_text)
        return await call.run(access)
    except ModelError as error:
        cause = error.fault
    except ServerError as error:
        cause = to_fault(error)
    # Raised out here so that the server's own words, which may quote the key, are not chained to it.
    raise ModelError(_redacted(cause, access).but(usage=cause.usage + call.usage()))


class _Call:
    def __init__(self, model: ModelSettings, prompt: Prompt, on_text: Callable[[str], None] | None) -> None:
        self._model = model
        self._prompt = prompt
        self._on_text = on_text
        self._reply = StreamedReply()
        self._began = time.monotonic()
        self._was_thinking = False

    async def run(self, access: Access) -> Completion:
        model = self._model
        asked, in_text = validated(self._prompt, model), model.tool_calls == "text"
        if in_text:
            self._prompt = text_calls.as_text(asked)
        else:
            self._prompt = text_calls.with_reminder(asked) if model.is_compact else asked
        connection = await connect(model, access)
        try:
            async with asyncio.timeout(model.deadline_seconds):
                adapter = await self._ask(connection)
        except TimeoutError:
            self._was_thinking |= self._reply.thinking
            problem = f"The reply took more than {model.deadline_seconds:g} s, the model's deadline_seconds."
            raise fault("transient", problem) from None
        self._check_prompt_was_read()
        if in_text:
            text_calls.find_calls(self._reply, asked)
        is_rewritten = in_text or (model.is_compact and text_calls.add_forgotten_calls(self._reply, asked))
        message = self._reply.turn(asked)
        message, usage = message.but(native=None if is_rewritten else adapter.native(message)), self.usage()
        return Completion(
            message=message, usage=usage, prompt_tokens=0 if usage.estimated_calls else usage.input_tokens
        )

    async def _ask(self, connection: Connection) -> Adapter:
        refused: list[tuple[ProviderRequest, ServerError]] = []
        endpoint = (base_url(self._model), self._model.name)
        asked = limit = min(
            self._prompt.max_output_tokens, _output_limits.get(endpoint, self._prompt.max_output_tokens)
        )
        while True:
            self._prompt = self._prompt.but(max_output_tokens=limit)
            adapter = ADAPTERS[self._model.provider](self._model, self._prompt)
            self._reply = adapter.reply
            request = adapter.request()
            request = replace(request, body={**request.body, **self._model.extra_body})
            if any(request == earlier for earlier, _ in refused):
                raise refused[-1][1]
            try:
                await self._read_stream(connection, request, adapter)
            except ServerError as error:
                lower = lower_output_limit(error, limit)
                if self._reply.progress or not (lower or adapter.learn(error)):
                    raise
                limit = lower or limit
                refused.append((request, error))
            else:
                if limit < asked:
                    _output_limits[endpoint] = limit
                return adapter

    async def _read_stream(self, connection: Connection, request: ProviderRequest, adapter: Adapter) -> None:
        reply, stall_seconds = self._reply, self._model.stall_seconds
        try:
            async with asyncio.timeout_at(self._stalls_at()) as stall, aclosing(connection.events(request)) as events:
                async for event in events:
                    if self._read(adapter, event):
                        stall.reschedule(self._stalls_at())
            return
        except TimeoutError:
            problem = f"The reply made no progress for {stall_seconds:g} s, the model's stall_seconds."
        except ConnectionError as error:
            problem = f"The connection to the server failed: {error}"
            if "CERTIFICATE_VERIFY_FAILED" in problem:
                problem += " To trust your company's certificate, export SSL_CERT_FILE and resume."
        except (json.JSONDecodeError, UnicodeDecodeError):
            problem = "The server sent an event that is not JSON."
        if reply.ending is None:
            raise fault("transient", problem)

    def _stalls_at(self) -> float | None:
        """Thinking may be silent for any length of time, so only the deadline bounds it."""
        now, seconds = asyncio.get_running_loop().time(), self._model.stall_seconds
        if self._reply.ending:
            return now + min(LINGER_SECONDS, seconds)
        return None if self._reply.thinking else now + seconds

    def _read(self, adapter: Adapter, event: object) -> bool:
        """Whether the event moved the reply on."""
        reply = self._reply
        before, shown = (reply.progress, reply.ending), len(reply.text)
        try:
            if isinstance(event, dict):
                adapter.read(event)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise fault("transient", f"The server sent an event of an unknown shape ({error!r}).") from None
        self._was_thinking |= reply.thinking
        if reply.progress > MOST_REPLY_CHARACTERS:
            raise fault("malformed", "Your reply went on without end, so nothing was run. Send a shorter one.")
        if self._on_text:
            for piece in reply.text[shown:]:
                self._on_text(sendable(piece))
        return (reply.progress, reply.ending) != before

    def _check_prompt_was_read(self) -> None:
        counted = self._reply.usage.input_tokens if self._reply.usage else 0
        if counted and not is_first_party(self._model) and was_cut(self._prompt, counted):
            raise fault(
                "fatal",
                f"The server read only {counted:,} of about {estimate_input_tokens(self._prompt):,} prompt tokens, "
                "and answered anyway. Raise its context size (OLLAMA_CONTEXT_LENGTH, or llama.cpp's --ctx-size), "
                f"or lower the model's window_tokens from {self._model.window_tokens:,} to match it.",
            )

    def usage(self) -> Usage:
        """What the server reported, with an estimate for what it left out. A call that it never took up is free."""
        reply, ratio = self._reply, usual_token_ratio(self._model.name)
        if not (reply.usage or reply.progress or reply.ending or self._was_thinking):
            return Usage()
        usage = reply.usage or Usage()
        if not usage.input_tokens:
            usage = usage.but(input_tokens=int(estimate_input_tokens(self._prompt) * ratio), estimated_calls=1)
        if not usage.output_tokens and (reply.progress or self._was_thinking):
            seen = int(reply.progress * ratio) // BYTES_PER_TOKEN + 1
            usage = usage.but(output_tokens=max(seen, self._unseen_tokens()), estimated_calls=1)
        return self._model.priced(usage)

    def _unseen_tokens(self) -> int:
        """Thinking is billed whether or not it is shown, and the time that it took is all there is to go by."""
        limit = self._prompt.max_output_tokens
        if self._reply.ending == "output_limit":
            return limit
        by_time = int((time.monotonic() - self._began) * _THINKING_TOKENS_PER_SECOND)
        return min(limit, max(by_time, _LEAST_THINKING_TOKENS)) if self._was_thinking else 0


def _redacted(cause: ModelFault, access: Access) -> ModelFault:
    message = cause.message
    # Of a header such as `Bearer TOKEN`, a server may quote the last word alone.
    for key in filter(None, [access.key, *(value.rpartition(" ")[2] for value in access.headers.values())]):
        # A placeholder key such as "x" must not eat the letters of other words.
        message = re.sub(re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key)}\b", "[key]", message)
    return cause.but(message=headline(message, MOST_FAULT_CHARACTERS))
