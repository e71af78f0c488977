"""A session as JSON lines: every message as it first was, however the transcript was shortened later."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from argus.core.session.conversation import AssistantMessage, Message, ToolMessage
from argus.core.session.transcript import Node, Opening
from argus.core.values import Ref
from argus.store.content import Store

Line = dict[str, Any]


def turns(store: Store, heads: Iterable[Ref]) -> Iterator[Line]:
    """The lines of each head's transcript in turn, less those that an earlier head has given."""
    seen: set[Ref] = set()
    opening: Opening | None = None
    for head in heads:
        chain: list[Node] = []
        ref: Ref | None = head
        while ref and ref not in seen:
            seen.add(ref)
            chain.append(store.load(ref, Node))
            ref = chain[-1].parent
        for node in reversed(chain):
            if node.checkpoint and node.checkpoint.opening != opening:
                opening = node.checkpoint.opening
                yield {"type": "system", "text": opening.system, "tools": [tool.model_dump() for tool in opening.tools]}
            earlier = node.checkpoint.messages if node.checkpoint and not node.parent else node.absorbed
            for message in (*earlier, *node.messages):
                yield from _lines(message, node)


def as_lines(lines: Iterable[Line]) -> str:
    return "".join(json.dumps(line) + "\n" for line in lines)


def _lines(message: Message, node: Node) -> Iterator[Line]:
    if isinstance(message, ToolMessage):
        yield from ({"type": "tool_result", **result.model_dump()} for result in message.results)
    elif isinstance(message, AssistantMessage):
        provider, _, model = node.model.partition(":")
        yield {
            "type": "reply",
            "text": message.text,
            "tool_calls": [call.model_dump() for call in message.calls],
            "provider": provider,
            "model": model,
            "usage": node.usage and node.usage.model_dump(),
        }
    else:
        yield {"type": "prompt", "text": message.text}
