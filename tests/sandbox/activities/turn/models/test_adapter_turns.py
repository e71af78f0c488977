"""What every adapter does alike, each through its real SDK."""

import json
import subprocess
import sys

import pytest

from argus.activities.turn.models import estimate_input_tokens, warm_up
from argus.core.models import Price
from argus.core.session.conversation import (
    AssistantMessage,
    Image,
    ToolCall,
    ToolMessage,
    ToolResult,
    UserMessage,
    showing,
)
from support.provider_server import KEY, LS, PROMPT, after
from support.provider_wire import WIRES, Turn

pytestmark = pytest.mark.anyio

CALL = ToolCall(id="a", name="bash", arguments={"command": "ls"})
CALLING = AssistantMessage(calls=(CALL,))
ANSWER = ToolMessage(results=(ToolResult(call_id="a", text="", failed=True),))
GO = UserMessage(text="Go.")


async def test_text_and_parallel_calls_arrive_whole(server):
    pieces = []
    await warm_up(server.model.provider)
    done = await server.ask(Turn("Looking.", (LS, ("call_2", "submit", ""))), on_text=pieces.append)
    calls = (CALL.but(id="call_1"), ToolCall(id="call_2", name="submit", arguments={}))
    assert done.message == AssistantMessage(text="Looking.", calls=calls, native=None)
    assert pieces == ["Look", "ing."]
    assert len(server.seen) == 1


async def test_cached_input_is_counted_once_and_priced_as_cached(server):
    price = Price(input=10, output=50, cache_read=1)
    usage = (await server.ask(Turn("Hi.", input_tokens=1_000, cached_tokens=900), price=price)).usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (1_000, 900, 20)
    assert usage.cost_usd == pytest.approx((100 * 10 + 900 + 20 * 50) / 1e6)
    assert usage.unpriced_calls == usage.estimated_calls == 0


async def test_unknown_usage_and_price_are_not_passed_off_as_zero(server):
    usage = (await server.ask(Turn("word " * 80, reports_usage=False))).usage
    assert usage.input_tokens == estimate_input_tokens(PROMPT)
    assert usage.output_tokens >= 100
    assert usage.unpriced_calls == usage.estimated_calls == 1


async def test_signed_reasoning_goes_back_unchanged_while_other_text_is_cleaned(server):
    done = await server.ask(Turn(calls=(LS,), thought="Ponder é \\u0000 😀 "))
    await server.ask(prompt=after(PROMPT, done.message, output="a\0b"))
    assert "Ponder" in json.dumps(server.body)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_signed_reasoning_is_not_cleaned(server):
    done = await server.ask(Turn(calls=(LS,), thought="a\0b\ud800c"))
    await server.ask(prompt=after(PROMPT, done.message, output="a\0b"))
    assert json.dumps("a\0b\ud800c") in json.dumps(server.body)


async def test_the_test_server_refuses_altered_reasoning(server):
    message = (await server.ask(Turn(calls=(LS,), thought="Ponder"))).message
    altered = message.native.but(blocks_json=message.native.blocks_json.replace("Ponder", "Wander"))
    assert (await server.fault(prompt=after(PROMPT, message.but(native=altered)))).kind == "fatal"


@pytest.mark.parametrize("fallback", WIRES)
async def test_another_model_gets_the_text_and_calls_without_the_reasoning(server, serve, fallback):
    done = await server.ask(Turn("Looking.", (LS,), thought="Ponder"))
    other = serve(fallback)
    await other.ask(prompt=after(PROMPT, done.message), name="other")
    sent = json.dumps(other.body)
    assert "Ponder" not in sent
    assert "Looking." in sent
    assert sent.count("call_1") == 2


async def test_an_untidy_transcript_is_accepted(server):
    messages = (GO, GO, AssistantMessage(), UserMessage(text=" "), CALLING, ANSWER, UserMessage(text="a\0b\ud83d"))
    await server.ask(prompt=PROMPT.but(messages=messages, tail="Ten turns left."))
    sent = json.dumps(server.body.get("messages") or server.body["input"])
    assert sent.index("(no output)") < sent.index(r"a\\x00b\\ud83d") < sent.index("Ten turns left.")


@pytest.mark.parametrize(
    "messages",
    [
        (),
        (GO, CALLING),
        (GO, ANSWER),
        (GO, CALLING, GO, ANSWER),
        (GO, CALLING, ANSWER, CALLING, ANSWER),
        (GO, AssistantMessage(text="Done.")),
    ],
)
async def test_a_broken_transcript_is_never_sent(server, messages):
    assert (await server.fault(prompt=PROMPT.but(messages=messages))).kind == "fatal"
    assert not server.seen


async def test_a_reply_with_lone_surrogates_can_be_stored_and_sent_back(server):
    call = ("a", "bash", r'{"k\udc00": ["x\ud83d", "\u0000"]}')
    done = await server.ask(Turn("a\ud83db\0", (call,), thought="Ponder"))
    assert done.message.text == r"a\ud83db\x00"
    assert done.message.calls[0].arguments == {r"k\udc00": [r"x\ud83d", "\0"]}
    await server.ask(prompt=after(PROMPT, done.message))


async def test_a_character_split_between_deltas_is_joined(server):
    assert (await server.ask(Turn("a\ud83d" + "\ude00b"))).message.text == "a😀b"


async def test_missing_repeated_and_illegal_ids_are_replaced(server):
    prompt = PROMPT
    calls = tuple((call_id, "bash", "{}") for call_id in (None, "", "same", "same", "functions.bash:0", "x" * 80))
    for _ in range(3):
        prompt = after(prompt, (await server.ask(Turn(calls=calls, thought="Ponder"), prompt=prompt)).message)
    assert len({call.id for message in prompt.messages[1::2] for call in message.calls}) == 18


@pytest.mark.parametrize("key", [KEY, None])
async def test_nothing_is_taken_from_the_environment(server, monkeypatch, key):
    for maker in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{maker}_{name}", "ambient")
        monkeypatch.setenv(f"{maker}_BASE_URL", f"{server.model.base_url}/ambient")
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    await server.ask(key=key)
    headers = server.seen[0].headers
    assert "ambient" not in str(headers)
    assert headers["authorization"] == (key and f"Bearer {key}")


async def test_the_connection_is_kept_between_calls(server):
    await server.ask()
    await server.ask()
    assert server.seen[0].port == server.seen[1].port


async def test_reasoning_and_extra_fields_reach_the_server(server):
    await server.ask(reasoning="xhigh", extra_body={"service_tier": "flex"})
    assert server.body["service_tier"] == "flex"
    assert '"xhigh"' in json.dumps(server.body)


@pytest.mark.parametrize("thought", ["", "Ponder " * 100])
@pytest.mark.parametrize("output", ["ok", 'a "line" of\ttext, 日本語\n' * 80])
async def test_the_estimate_is_close_to_a_quarter_of_the_request(server, thought, output):
    prompt = PROMPT
    for n in range(8):
        call = (f"call_{n}", "bash", json.dumps({"command": 'echo "a"\n' * 10}))
        prompt = after(prompt, (await server.ask(Turn("Next.", (call,), thought), prompt=prompt)).message, output)
    await server.ask(prompt=prompt)
    assert 0.97 <= estimate_input_tokens(prompt) / (server.seen[-1].size / 4) <= 1.25


def test_importing_the_package_imports_no_sdk():
    heavy = "{'openai', 'anthropic', 'httpx2', 'genai_prices'}"
    code = f"import sys, argus.activities.turn.models, argus.system.prices; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("cache_hints", [True, False])
async def test_an_image_is_sent_in_the_providers_form_beside_its_text(server, provider, cache_hints):
    shown = showing("c1", (Image(media_type="image/png", ref="r"), Image(media_type="image/png", ref="not loaded")))
    prompt = PROMPT.but(messages=(*PROMPT.messages, shown), images={"r": "cGl4ZWxz"}, tail="The tail.")
    await server.ask(Turn("A picture."), prompt=prompt, cache_hints=cache_hints)
    url = "data:image/png;base64,cGl4ZWxz"
    part = {
        "openai": {"type": "input_image", "image_url": url, "detail": "auto"},
        "openai-chat": {"type": "image_url", "image_url": {"url": url}},
    }.get(provider, {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGl4ZWxz"}})
    sent = json.dumps(server.body)
    assert [sent.count(each) for each in (json.dumps(part), "image/png", shown.text, "The tail.")] == [1, 1, 1, 1]
