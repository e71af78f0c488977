"""Each provider's side of the wire: the events that it streams, and the requests that it refuses."""

import hashlib
import json
import re
from dataclasses import dataclass


@dataclass
class Turn:
    """What the model says. A call is (id, name, arguments as JSON text)."""

    text: str = ""
    calls: tuple = ()
    thought: str = ""
    ending: str = "finished"
    input_tokens: int | None = None
    cached_tokens: int = 0
    reports_usage: bool = True


class Refused(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise Refused(problem)


def signature_of(*signed):
    return hashlib.sha256(json.dumps(signed).encode()).hexdigest()


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def check_text(text):
    require(isinstance(text, str) and text.strip(), "text must not be blank")
    require(not re.search("[\0\ud800-\udfff]", text), "text holds NUL or half a surrogate pair")


def check_content(content):
    for text in (
        [content] if isinstance(content, str) else [part["text"] for part in content if "image_url" not in part]
    ):
        check_text(text)


def check_pairs(steps):
    """A step is ("call", id), ("result", id) or ("say", None)."""
    seen, waiting = set(), set()
    for kind, call_id in steps:
        if kind == "call":
            require(re.fullmatch(r"[\w-]{1,40}", call_id) and call_id not in seen, "a call id is illegal or repeated")
            seen.add(call_id)
            waiting.add(call_id)
        elif kind == "result":
            require(call_id in waiting, "a result answers no call")
            waiting.remove(call_id)
        else:
            require(not waiting, "a call has no result")
    require(not waiting, "a call has no result")


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


class Chat:
    path = "/v1/chat/completions"
    keep_alive = chunk(content="")

    def check(self, body, headers):
        steps, previous = [], None
        for message in body["messages"]:
            role = message["role"]
            require(re.search("gpt|claude", body["model"]) or not role == previous == "user", "roles must alternate")
            previous = role
            if not message.get("tool_calls"):
                check_content(message["content"])
            if thought := message.get("reasoning_content"):
                require(message["extra_content"] == {"seal": signature_of(body["model"], thought)}, "invalid signature")
            steps.append(("result", message["tool_call_id"]) if role == "tool" else ("say", None))
            steps += [("call", call["id"]) for call in message.get("tool_calls", [])]
        check_pairs(steps)

    def events(self, turn, body, tokens):
        yield chunk(role="assistant")
        if turn.thought:
            yield from (chunk(reasoning_content=piece) for piece in halves(turn.thought))
            yield chunk(extra_content={"seal": signature_of(body["model"], turn.thought)})
        yield from (chunk(content=piece) for piece in halves(turn.text))
        for index, (call_id, name, arguments) in enumerate(turn.calls):
            yield chunk(tool_calls=[{"index": index, "id": call_id, "function": {"name": name, "arguments": ""}}])
            yield from (chunk(tool_calls=[{"index": index, "function": {"arguments": p}}]) for p in halves(arguments))
        if turn.ending:
            yield chunk({"finished": "stop", "limit": "length", "refused": "content_filter"}[turn.ending])
        if turn.ending and turn.reports_usage:
            details = {"cached_tokens": turn.cached_tokens}
            yield {
                "choices": [],
                "usage": {"prompt_tokens": tokens, "completion_tokens": 20, "prompt_tokens_details": details},
            }


class Responses:
    path = "/v1/responses"
    keep_alive = {"type": "keepalive"}

    def check(self, body, headers):
        require(body["store"] is False, "this organisation may not store responses")
        steps, items = [], body["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            kind = item.get("type", "message")
            if kind == "reasoning":
                require(item.get("encrypted_content"), "item not found: items are not persisted when store is false")
                require(
                    item["encrypted_content"] == signature_of(body["model"], item["summary"]),
                    "invalid encrypted content",
                )
                require(following.get("id"), "a reasoning item came without its required following item")
            elif kind == "message":
                check_content(item["content"])
                steps.append(("say", None))
            else:
                steps.append(("call" if kind == "function_call" else "result", item["call_id"]))
                check_content(item.get("arguments") or item["output"])
        check_pairs(steps)

    def events(self, turn, body, tokens):
        yield {"type": "response.created", "response": {}}
        yield from ({"type": "response.reasoning_summary_text.delta", "delta": p} for p in halves(turn.thought))
        yield from ({"type": "response.output_text.delta", "delta": piece} for piece in halves(turn.text))
        for item in self._items(turn, body):
            yield {"type": "response.output_item.added", "item": {"type": item["type"]}}
            yield {"type": "response.output_item.done", "item": item}
        usage = {
            "input_tokens": tokens,
            "output_tokens": 20,
            "input_tokens_details": {"cached_tokens": turn.cached_tokens},
        }
        response = {"usage": usage if turn.reports_usage else None}
        if turn.ending == "limit":
            yield {
                "type": "response.incomplete",
                "response": response | {"incomplete_details": {"reason": "max_output_tokens"}},
            }
        elif turn.ending:
            yield {"type": "response.completed", "response": response}

    def _items(self, turn, body):
        if turn.thought:
            summary = [{"type": "summary_text", "text": turn.thought}]
            sealed = (
                signature_of(body["model"], summary)
                if "reasoning.encrypted_content" in body.get("include", [])
                else None
            )
            yield {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": sealed}
        if turn.text:
            part = (
                {"type": "refusal", "refusal": turn.text}
                if turn.ending == "refused"
                else {"type": "output_text", "text": turn.text}
            )
            yield {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
        for call_id, name, arguments in turn.calls:
            yield {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": arguments}


class Anthropic:
    path = "/v1/messages"
    keep_alive = {"type": "ping"}

    def check(self, body, headers):
        require(json.dumps(body).count('"cache_control"') <= 4, "at most 4 blocks may have cache_control")
        require(body["messages"][-1]["role"] == "user", "the conversation must end with a user message")
        for schema in (tool["input_schema"] for tool in body.get("tools", [])):
            require(schema.get("type") == "object" and not {"anyOf", "oneOf", "allOf"} & set(schema), "invalid schema")
        binding = body.get("thinking", {}).get("block_binding")
        require(not binding or "thinking-binding-controls" in headers.get("anthropic-beta", ""), "unknown field")
        steps = []
        for position, message in enumerate(body["messages"]):
            require(message["content"], "content must not be empty")
            for block in message["content"]:
                steps += self._check_block(block, body)
                if block["type"] == "thinking" and not binding:
                    require(self.is_in_place(block, body, position), "the block is bound to a different conversation")
        check_pairs(steps)

    def _check_block(self, block, body):
        if block["type"] == "text":
            check_text(block["text"])
            return [("say", None)]
        if block["type"] == "tool_result":
            check_text(block["content"])
            return [("result", block["tool_use_id"])]
        if block["type"] == "tool_use":
            return [("call", block["id"])]
        require("cache_control" not in block, "thinking cannot have cache_control")
        if block["type"] == "thinking":
            require(block["signature"].startswith(signature_of(body["model"], block["thinking"])), "invalid signature")
        return []

    def is_in_place(self, block, body, position):
        return block["signature"].endswith(self._binding(body, position))

    def _binding(self, body, position):
        blocks = [block | {"cache_control": None} for m in body["messages"][:position] for block in m["content"]]
        return signature_of(blocks) if body["model"] == "claude-opus-5-5" else ""

    def events(self, turn, body, tokens):
        usage = {"input_tokens": tokens - turn.cached_tokens, "cache_read_input_tokens": turn.cached_tokens}
        yield {
            "type": "message_start",
            "message": {"usage": usage | {"output_tokens": 1} if turn.reports_usage else None},
        }
        for index, (start, deltas) in enumerate(self._blocks(turn, body)):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if turn.ending:
            reason = {"finished": "end_turn", "limit": "max_tokens", "refused": "refusal"}.get(turn.ending, turn.ending)
            usage = {"output_tokens": 20, "input_tokens": None} if turn.reports_usage else None
            yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
            yield {"type": "message_stop"}

    def _blocks(self, turn, body):
        if turn.thought:
            signature = signature_of(body["model"], turn.thought) + self._binding(body, len(body["messages"]))
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(turn.thought)]
            yield (
                {"type": "thinking", "thinking": "", "signature": ""},
                [*deltas, {"type": "signature_delta", "signature": signature}],
            )
            yield {"type": "redacted_thinking", "data": "opaque"}, []
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in halves(turn.text)]
        for call_id, name, arguments in turn.calls:
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(arguments)]
            yield {"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas


WIRES = {"anthropic": Anthropic(), "openai": Responses(), "openai-chat": Chat()}
