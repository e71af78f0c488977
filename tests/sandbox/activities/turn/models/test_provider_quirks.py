"""What is particular to one API, or to one of the servers that imitate it."""

import json
import re

import pytest

from argus.core.models import Price
from argus.core.session.conversation import ToolSpec, UserMessage
from support.provider_server import LS, PROMPT, Status, after, only
from support.provider_wire import Turn, chunk

pytestmark = pytest.mark.anyio


def piece(arguments, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def unsupported(field):
    return Status(400, {"error": {"message": f"Unsupported parameter: '{field}'."}})


async def converse(server, turns, **settings):
    prompt = PROMPT
    for n in range(1, turns + 1):
        turn = Turn(calls=((f"call_{n}", "bash", "{}"),), thought="Ponder")
        done = await server.ask(turn, prompt=prompt.but(tail=f"tail {n}"), **settings)
        prompt = after(prompt, done.message, f"output {n}")
    return prompt


A, B = '{"n": {"a": 1}}', '{"n": 2}'
TWO_CALLS = {
    "same index": [piece(A, "bash", index=0, id="a"), piece(B, "bash", index=0, id="b")],
    "same index and id": [piece(A, "bash", index=0, id="a"), piece(B, "bash", index=0, id="a")],
    "no index": [piece(A[:6], "bash", id="a"), piece(A[6:]), piece("", "bash", id="b"), piece(B)],
    "no index or id": [piece("", "bash"), piece(A), piece("", "bash"), piece(B)],
    "interleaved": [piece("", "bash", index=0), piece("", "bash", index=1), piece(B, index=1), piece(A, index=0)],
    "name in every delta": [piece(A[:6], "bash", id="a"), piece(A[6:], "bash", id="a"), piece(B, "bash", id="b")],
    "new id in every delta": [piece(A[:6], "bash", id="a"), piece(A[6:], id="b"), piece(B, "bash", id="c")],
    "objects for arguments": [piece(json.loads(A), "bash", index=0), piece(json.loads(B), "bash", index=1)],
}


@only("openai-chat")
class TestChat:
    @pytest.mark.parametrize("deltas", TWO_CALLS.values(), ids=TWO_CALLS)
    async def test_two_calls_stay_apart_and_intact(self, server, deltas):
        calls = (await server.ask([*deltas, chunk("tool_calls"), "data: [DONE]\n\n"])).message.calls
        assert [call.arguments for call in calls] == [json.loads(A), json.loads(B)]

    async def test_signatures_and_reasoning_details_go_back(self, server):
        signature = {"google": {"thought_signature": "c2ln"}}
        detail = {"type": "reasoning.text", "index": 0}
        events = [
            chunk(reasoning="Pon", reasoning_details=[detail | {"text": "Pon"}]),
            chunk(reasoning="der", reasoning_details=[detail | {"text": "der"}, detail | {"signature": "s"}]),
            piece(B, "bash", id="a", extra_content=signature),
            chunk("stop"),
        ]
        await server.ask(prompt=after(PROMPT, (await server.ask(events)).message))
        sent = server.body["messages"][2]
        assert sent["reasoning"] == "Ponder"
        assert sent["reasoning_details"] == [detail | {"text": "Ponder", "signature": "s"}]
        assert sent["tool_calls"][0]["extra_content"] == signature

    async def test_refused_spellings_are_changed_and_remembered_for_that_server_only(self, server, serve):
        await server.ask(unsupported("max_tokens"), unsupported("stream_options"), name="picky")
        await server.ask(name="picky")
        assert len(server.seen) == 4
        assert server.body["max_completion_tokens"] == 2_000
        assert not {"max_tokens", "stream_options"} & server.body.keys()
        other = serve("openai-chat")
        await other.ask(name="picky")
        assert {"max_tokens", "stream_options"} <= other.body.keys()

    async def test_a_server_that_refuses_both_spellings_is_asked_twice(self, server):
        fault = await server.fault(unsupported("max_tokens"), unsupported("max_completion_tokens"), name="both")
        assert (fault.kind, len(server.seen)) == ("fatal", 2)

    async def test_claude_behind_a_gateway_gets_cache_marks_unless_they_are_refused(self, server):
        await converse(server, 4, name="anthropic/claude-sonnet-5.5")
        parts = [part for m in server.body["messages"] if isinstance(m["content"], list) for part in m["content"]]
        hour = {"type": "ephemeral", "ttl": "1h"}
        assert [(part["text"], part["cache_control"]) for part in parts] == [
            (text, hour) for text in ("Be exact.", "output 2", "output 3")
        ]
        await server.ask(unsupported("cache_control"), name="anthropic/claude-sonnet-5.5")
        assert "cache_control" not in json.dumps(server.body)

    @pytest.mark.parametrize(
        "message",
        [
            "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.",
            "Unexpected role 'user' after role 'tool'",
        ],
    )
    async def test_mistral_gets_its_own_ids_and_order_of_roles(self, server, message):
        prompt = await converse(server, 1)
        guided = prompt.but(messages=(*prompt.messages, UserMessage(text="Hurry.")))
        await server.ask(Status(400, {"object": "error", "message": message}), prompt=guided, name=message)
        messages = server.body["messages"]
        assert [each["role"] for each in messages[2:]] == ["assistant", "tool", "assistant", "user"]
        assert re.fullmatch("[a-z0-9]{9}", messages[3]["tool_call_id"])

    async def test_gemini_takes_over_calls_that_another_model_made(self, server):
        refusal = Status(400, [{"error": {"code": 400, "message": "Function call is missing a thought_signature."}}])
        await server.ask(refusal, prompt=await converse(server, 1), name="gemini-3-pro")
        (call,) = server.body["messages"][2]["tool_calls"]
        assert call["extra_content"] == {"google": {"thought_signature": "skip_thought_signature_validator"}}

    async def test_azures_filter_annotations_are_no_part_of_the_reply(self, server):
        annotation = {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
        events = [{"choices": [], "prompt_filter_results": []}, chunk(content="Done."), chunk("stop"), annotation]
        assert (await server.ask(events)).message.text == "Done."

    async def test_a_configured_spelling_is_not_second_guessed(self, server):
        await server.fault(unsupported("max_tokens"), max_tokens_field="max_tokens")
        assert len(server.seen) == 1


@only("openai", "openai-chat")
class TestOpenAICaching:
    async def test_the_key_goes_only_to_a_server_known_to_take_it(self, server):
        prompt = PROMPT.but(cache_key="session")
        await server.ask(prompt=prompt, name="gpt-5.6")
        assert "prompt_cache" not in json.dumps(server.body)
        await server.ask(prompt=prompt, name="gpt-5.2", cache_hints=True)
        assert server.body["prompt_cache_key"] == "session"
        assert json.dumps(server.body).count("prompt_cache") == 1

    async def test_newer_models_get_breakpoints_before_the_tail(self, server):
        await converse(server, 4, name="gpt-5.6", cache_hints=True)
        items = server.body.get("input") or server.body["messages"]
        marked = [item.get("output") or item["content"] for item in items if "breakpoint" in json.dumps(item)]
        assert [parts[0]["text"] for parts in marked] == ["Be exact.", "output 2", "output 3"]
        assert [part["text"] for part in marked[-1]] == ["output 3", "tail 4"]

    async def test_the_tail_joins_the_last_result_so_that_no_user_message_ends_the_reasoning(self, server):
        await converse(server, 3)
        items = server.body.get("input") or server.body["messages"]
        assert [item["content"] for item in items if item.get("role") == "user"] == ["Fix it."]
        assert (items[-1].get("output") or items[-1]["content"]) == "output 2\n\ntail 3"


@only("openai")
class TestResponses:
    async def test_phase_is_kept(self, server):
        content = [{"type": "output_text", "text": "Looking."}]
        item = {"type": "message", "role": "assistant", "phase": "commentary", "content": content}
        done = await server.ask([{"type": "response.completed", "response": {"output": [item]}}])
        await server.ask(prompt=after(PROMPT, done.message))
        assert item in server.body["input"]

    async def test_reasoning_that_came_without_its_content_does_not_go_back(self, server):
        done = await server.ask(Turn(calls=(LS,), thought="Ponder"), extra_body={"include": []})
        assert done.message.native is None


@only("anthropic")
class TestAnthropic:
    async def test_breakpoints_end_this_request_and_the_last_and_leave_out_the_tail(self, server):
        await converse(server, 6)
        blocks = server.body["system"] + [block for m in server.body["messages"] for block in m["content"]]
        marked = [block.get("text") or block["content"] for block in blocks if "cache_control" in block]
        assert marked == ["Be exact.", "output 4", "output 5"]
        assert [block for block in blocks if "tail" in block.get("text", "")] == [blocks[-1]]

    async def test_thinking_that_is_bound_to_its_conversation_stays_valid(self, server):
        await converse(server, 4, name="claude-opus-5-5")
        replies = [(n, m["content"][0]) for n, m in enumerate(server.body["messages"]) if m["role"] == "assistant"]
        assert [server.wire.is_in_place(block, server.body, n) for n, block in replies] == [True] * 3

    async def test_bound_thinking_does_not_poison_a_compacted_transcript(self, server):
        prompt = await converse(server, 3, name="claude-opus-5-5")
        compacted = prompt.but(messages=(UserMessage(text="A summary."), *prompt.messages[-2:]))
        await server.ask(prompt=compacted, name="claude-opus-5-5")

    async def test_the_cache_lasts_an_hour_and_is_priced_so(self, server):
        usage = {"cache_creation_input_tokens": 1_000_000, "cache_creation": {"ephemeral_1h_input_tokens": 1_000_000}}
        _, *rest = server.wire.events(Turn("Done."), {}, 0)
        events = [{"type": "message_start", "message": {"usage": usage}}, *rest]
        done = await server.ask(events, name="claude-sonnet-5-5", price=Price(input=2, output=0, cache_write=2.5))
        assert server.body["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
        assert done.usage.cost_usd == 4

    @pytest.mark.parametrize("keyword", ["anyOf", "oneOf", "allOf"])
    async def test_a_schema_with_branches_at_its_root_becomes_one_object(self, server, keyword):
        text, number = {"type": "string"}, {"type": "integer"}
        by_name = {"properties": {"shop": text, "name": text}, "required": ["shop", "name"]}
        by_id = {"properties": {"shop": text, "id": number}, "required": ["shop", "id"]}
        schema = {keyword: [by_name, {"$ref": "#/$defs/id"}], "$defs": {"id": by_id}}
        await server.ask(prompt=PROMPT.but(tools=(ToolSpec(name="find", description="Find.", parameters=schema),)))
        (tool,) = server.body["tools"]
        assert tool["input_schema"]["properties"] == {"shop": text, "name": text, "id": number}
        assert tool["input_schema"]["required"] == (["id", "name", "shop"] if keyword == "allOf" else ["shop"])
        assert keyword in tool["description"]

    async def test_a_number_for_reasoning_is_a_budget(self, server):
        await server.ask(reasoning="1024")
        assert server.body["thinking"] == {"type": "enabled", "budget_tokens": 1024}

    async def test_a_window_that_fills_in_mid_reply_is_an_overflow(self, server):
        assert (await server.fault(Turn("So", ending="model_context_window_exceeded"))).kind == "overflow"
