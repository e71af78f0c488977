"""A call gives a whole turn or a typed fault."""

import asyncio
import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from argus.activities.turn.models import completion
from argus.core.models import Price, Usage
from argus.core.session.conversation import UserMessage
from support.provider_server import KEY, LS, PROMPT, Status, Stream, only
from support.provider_wire import Turn, chunk

pytestmark = pytest.mark.anyio


def error(message, **fields):
    return {"error": {"message": message, **fields}}


MALFORMED = {
    "empty": Turn(),
    "only reasoning": Turn(" \n", thought="Hmm."),
    "cut arguments": Turn(calls=(LS, ("b", "bash", '{"command": "rm -r bui'))),
    "array": Turn(calls=(("a", "bash", "[1]"),)),
    "null": Turn(calls=(("a", "bash", "null"),)),
    "not a number": Turn(calls=(("a", "bash", '{"n": NaN}'),)),
    "too large a number": Turn(calls=(("a", "bash", '{"n": 1e999}'),)),
    "too deep": Turn(calls=(("a", "bash", '{"n":' + "[" * 230 + "]" * 230 + "}"),)),
    "no name": Turn(calls=(("a", "", "{}"),)),
    "markup in text": Turn('<tool_call>{"name": "bash"}</tool_call>'),
    "markup in reasoning": Turn("Done.", thought="<function=bash>ls</function>"),
}

ERRORS = [
    (
        "transient",
        429,
        error("Rate limit reached. Add a payment method at /account/billing.", code="rate_limit_exceeded"),
    ),
    ("transient", 429, error("Too many tokens, please wait before trying again.")),
    ("transient", 529, error("Overloaded", type="overloaded_error")),
    ("transient", 502, "<html>Bad gateway</html>"),
    ("transient", 408, ""),
    ("transient", 200, ""),
    ("quota", 429, error("You exceeded your current quota.", code="insufficient_quota")),
    ("quota", 400, error("Your credit balance is too low to access the Anthropic API.")),
    ("quota", 400, error("You have reached your specified API usage limits.")),
    ("quota", 400, [error("API key not valid. Please pass a valid API key.", code=400)]),
    ("quota", 401, error("No.")),
    ("quota", 402, error("Insufficient Balance")),
    ("overflow", 400, error("prompt is too long: 213462 tokens > 200000 maximum")),
    ("overflow", 400, error("input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000")),
    ("overflow", 400, error("Your input exceeds the context window of this model.", code="context_length_exceeded")),
    ("overflow", 400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
    ("overflow", 400, [error("The input token count (1196265) exceeds the maximum number of tokens allowed.")]),
    ("overflow", 400, {"error": "This model's maximum prompt length is 131072 but the request contains 537812."}),
    ("overflow", 500, error("the request exceeds the available context size", type="exceed_context_size_error")),
    ("overflow", 429, error("Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.")),
    ("overflow", 413, "<html>Request Entity Too Large</html>"),
    ("malformed", 400, error("Failed to call a function.", code="tool_use_failed")),
    ("fatal", 400, error("temperature is too large: 9.")),
    ("fatal", 404, error("The model does not exist.")),
]


@pytest.mark.parametrize("turn", MALFORMED.values(), ids=MALFORMED)
async def test_a_malformed_reply_is_a_fault_that_still_costs(server, turn):
    fault = await server.fault(turn, price=Price(input=1, output=1))
    assert fault.kind == "malformed"
    assert fault.usage.output_tokens == 20
    assert fault.usage.cost_usd > 0


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        (Turn(calls=(("a", "bash", ""),), ending="limit"), "truncated"),
        (Turn("First I", ending="limit"), "truncated"),
        (Turn("No.", ending="refused"), "refused"),
    ],
)
async def test_a_cut_reply_and_a_refusal_are_told_apart(server, turn, kind):
    fault = await server.fault(turn)
    assert (fault.kind, fault.usage.output_tokens) == (kind, 20)


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022",
        "max_tokens is too large: 16000. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    ],
)
async def test_an_output_limit_that_the_server_refuses_is_lowered_and_remembered(server, message):
    options = {"prompt": PROMPT.but(max_output_tokens=16_000), "name": f"limited-{len(message)}"}
    await server.ask(Status(400, error(message)), **options)
    await server.ask(**options)
    limits = [seen.body.get("max_tokens") or seen.body["max_output_tokens"] for seen in server.seen]
    assert limits == [16_000, 8_192, 8_192]


@only("openai-chat")
@pytest.mark.parametrize(
    ("status", "message", "guess", "window"),
    [
        (400, "Eingabe zu lang.", True, None),
        (500, "KV cache has no room for 9000 tokens", True, None),
        (500, "Internal error", False, None),
        (404, "No such model.", False, None),
        (400, "ResponsibleAIPolicyViolation", False, None),
        (400, "'max_tokens' is too large: 16000. This model's maximum context length is 8192 tokens", False, 8_192),
        (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length", False, 32_768),
    ],
)
async def test_an_error_tells_whether_to_shrink_and_to_what(server, status, message, guess, window):
    fault = await server.fault(Status(status, error(message)))
    assert (fault.may_be_overflow, fault.window_tokens) == (guess, window)


@only("openai-chat")
async def test_usage_and_done_together_stand_for_a_finish_reason(server):
    text, done = chunk(content="Done."), "data: [DONE]\n\n"
    short, full = ({"choices": [], "usage": {"prompt_tokens": 99, "completion_tokens": n}} for n in (2, 2_000))
    assert (await server.ask([text, short, done])).message.text == "Done."
    faults = [await server.fault(events) for events in ([text, short], [text, done], [text, full, done])]
    assert [fault.kind for fault in faults] == ["transient", "transient", "truncated"]


HIDDEN_THINKING = {
    "anthropic": {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
    "openai": {"type": "response.output_item.added", "item": {"type": "reasoning"}},
    "openai-chat": chunk(role="assistant"),
}


async def test_hidden_thinking_is_no_stall_and_is_paid_for_when_cut_off(server, provider):
    await server.ask()
    thinking = Stream([HIDDEN_THINKING[provider]], "keep-alive")
    fault = await server.fault(thinking, reasoning="high", stall_seconds=0.5, deadline_seconds=1)
    assert "deadline_seconds" in fault.message
    assert 1_000 < fault.usage.output_tokens <= PROMPT.max_output_tokens


async def test_markup_is_only_text_where_no_tool_is_offered(server):
    await server.ask(Turn("It wrote <tool_call> twice."), prompt=PROMPT.but(tools=()))


@only("anthropic", "openai-chat")
@pytest.mark.parametrize(("kind", "status", "body"), ERRORS)
async def test_an_error_is_classified_and_not_retried(server, kind, status, body):
    fault = await server.fault(Status(status, body))
    assert (fault.kind, fault.usage, len(server.seen)) == (kind, Usage(), 1)


@pytest.mark.parametrize(
    ("provider", "event", "kind"),
    [
        ("anthropic", {"type": "error", **error("Overloaded", type="overloaded_error")}, "transient"),
        ("anthropic", {"type": "content_block_delta", "index": 7, "delta": {}}, "transient"),
        ("openai", {"type": "response.failed", "response": error("Oops", code="server_error")}, "transient"),
        ("openai", {"type": "response.failed", "response": error("Long", code="context_length_exceeded")}, "overflow"),
        ("openai", {"type": "response.failed", "response": error("No", code="invalid_prompt")}, "fatal"),
        ("openai", {"type": "error", "code": "insufficient_quota", "message": "Spent"}, "quota"),
        ("openai-chat", error("Pay up", code=402), "quota"),
        ("openai-chat", chunk("error"), "transient"),
        ("openai-chat", "data: {not json\n\n", "transient"),
    ],
)
async def test_an_error_inside_a_stream_is_classified(server, event, kind):
    assert (await server.fault([event])).kind == kind


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": format_datetime(datetime.now(UTC) + timedelta(days=30), usegmt=True)}, 8 * 86_400),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
    ],
)
async def test_retry_after_is_passed_on(server, headers, seconds):
    assert (await server.fault(Status(429, error("Slow down."), headers))).retry_after_seconds == seconds


@pytest.mark.parametrize("then", ["end", "drop"])
async def test_a_stream_without_its_terminal_event_is_not_a_turn(server, then):
    fault = await server.fault(Stream(Turn("Looking.", (LS,), ending=None), then))
    assert (fault.kind, fault.usage.estimated_calls) == ("transient", 1)


@pytest.mark.parametrize("then", ["drop", "keep-alive"])
async def test_a_finished_reply_outlives_its_connection(server, then, monkeypatch):
    monkeypatch.setattr(completion, "LINGER_SECONDS", 0.05)
    assert (await server.ask(Stream(Turn("Done."), then))).message.text == "Done."


async def test_keep_alives_are_not_progress(server):
    fault = await server.fault(Stream(Turn("Look", ending=None), "keep-alive"), stall_seconds=0.2)
    assert fault.kind == "transient"
    assert "stall_seconds" in fault.message


@only("openai-chat")
async def test_an_endless_reply_meets_the_deadline_or_the_size_cap(server, monkeypatch):
    endless = Stream([], then=chunk(content="and so on, " * 10))
    assert "deadline_seconds" in (await server.fault(endless, deadline_seconds=0.2)).message
    monkeypatch.setattr(completion, "MOST_REPLY_CHARACTERS", 200)
    assert (await server.fault(endless)).kind == "malformed"


async def test_cancelling_is_not_a_fault(server):
    started = asyncio.Event()
    slow = Stream(Turn("Look", ending=None), "keep-alive")
    call = asyncio.create_task(server.ask(slow, on_text=lambda _: started.set()))
    await started.wait()
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call


async def test_a_server_that_is_down_is_transient(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert (await server.fault(base_url=url, stall_seconds=1)).kind == "transient"


async def test_an_unusable_address_or_key_is_named(server):
    assert "base_url" in (await server.fault(base_url=server.model.base_url.removeprefix("http://"))).message
    assert (await server.fault(key="sk-one\nsk-two")).kind == "quota"
    assert not server.seen


async def test_a_message_is_short_and_never_holds_the_key(server):
    fault = await server.fault(Status(401, error(f"Incorrect key {KEY} \ud800" * 100_000)))
    assert len(fault.model_dump_json()) < 1_500
    assert KEY[:8] not in fault.message


async def test_a_server_that_cut_the_prompt_is_noticed(server):
    prompt = PROMPT.but(messages=(UserMessage(text="some line of output\n" * 4_000),))
    fault = await server.fault(Turn("Done.", input_tokens=4_096), prompt=prompt)
    assert fault.kind == "fatal"
    assert "window_tokens" in fault.message


async def test_text_that_tokenizes_well_is_not_taken_for_a_cut(server):
    prompt = PROMPT.but(messages=(UserMessage(text=("=" * 79 + "\n") * 1_000),))
    await server.ask(Turn("Done.", input_tokens=2_000), prompt=prompt)
