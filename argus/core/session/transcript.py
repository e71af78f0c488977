"""A session's conversation. It is stored as a chain of nodes, so a turn stores only what it adds."""

import re
from collections.abc import Iterable
from typing import Self

from argus.core.extensions import Extensions, RemoteTool
from argus.core.models import Usage
from argus.core.session.conversation import AssistantMessage, Message, Prompt, ToolCall, ToolMessage, ToolSpec
from argus.core.session.inquiry import Inquiry
from argus.core.session.ledger import Fact, Ledger
from argus.core.session.token_count import TokenCount
from argus.core.values import Ref, Tree, Value
from argus.core.workspace import SandboxSpec

_LEDGER_ENTRIES = 3


class FolderGuidance(Value):
    """Where a mission's base has guidance below its root, which is shown when a file there is read or edited."""

    base: Tree
    folders: tuple[str, ...]
    room_bytes: int


class Opening(Value):
    """What is fixed for the whole session."""

    sandbox_spec: SandboxSpec
    system: str
    tools: tuple[ToolSpec, ...]
    attachments: dict[str, Ref] = {}
    """Long texts that the brief shows in part, by the name under which they can be paged."""
    skills: dict[str, str] = {}
    guidance: FolderGuidance | None = None
    extensions: Extensions = Extensions()
    remote: dict[str, RemoteTool] = {}
    """MCP tools, by the names under which they are offered."""
    most_output_chars: int | None = None
    """Lowers the policy's `output_chars` for this session."""
    in_place: str = ""
    """For a chat, which works in the user's own checkout: its working folder."""


class Transcript(Value):
    opening: Opening
    messages: tuple[Message, ...]
    ledger: Ledger
    inquiry: Inquiry | None = None
    checklist: str = ""
    sources: dict[str, Ref] = {}
    """By call id, the node that holds each result as it first was."""
    pointers: dict[str, str] = {}
    """Results that only point to an earlier one with the same text: the call ids of both."""
    compactions: int = 0
    token_count: TokenCount | None = None

    @property
    def last_calls(self) -> dict[str, ToolCall]:
        replies = (message for message in reversed(self.messages) if isinstance(message, AssistantMessage))
        return {call.id: call for call in next(replies).calls}

    def holder_of(self, text: str) -> str | None:
        """The call whose result, still in context, is exactly this text."""
        results = (
            result for message in self.messages if isinstance(message, ToolMessage) for result in message.results
        )
        return next((result.call_id for result in results if result.text == text), None)

    def saying(self, messages: Iterable[Message]) -> Self:
        """Results may come in several parts, with other messages between. They are kept together, after their calls."""
        said = list(self.messages)
        for message in messages:
            if not isinstance(message, ToolMessage):
                said.append(message)
                continue
            at = next(index for index in range(len(said), 0, -1) if isinstance(said[index - 1], AssistantMessage))
            if at < len(said) and isinstance(earlier := said[at], ToolMessage):
                said[at] = ToolMessage(results=earlier.results + message.results)
            else:
                said.insert(at, message)
        return self.but(messages=tuple(said))

    def then(self, node: "Node", ref: Ref) -> "Transcript":
        start = node.checkpoint or self
        ids = [
            result.call_id
            for message in node.messages
            if isinstance(message, ToolMessage)
            for result in message.results
        ]
        return start.saying(node.messages).but(
            ledger=start.ledger.after(node.facts),
            inquiry=node.inquiry or start.inquiry,
            checklist=start.checklist if node.checklist is None else node.checklist,
            sources=start.sources | dict.fromkeys(ids, ref),
            pointers=start.pointers | node.pointers,
            token_count=node.token_count or start.token_count,
        )

    def prompt(self, *, ledger: bool, cache_key: str = "", max_output_tokens: int = 0) -> Prompt:
        """What changes from turn to turn goes in the tail, where it leaves the cached prefix alone."""
        views = {
            "ledger": self.ledger.view(_LEDGER_ENTRIES) if ledger else "",
            "inquiry": self.inquiry.view() if self.inquiry else "",
            "checklist": self.checklist if re.search(r"(?m)^\[[ >]\]", self.checklist) else "",
        }
        return Prompt(
            system=self.opening.system,
            messages=self.messages,
            tools=self.opening.tools,
            tail="\n".join(f"<{name}>\n{view}\n</{name}>" for name, view in views.items() if view),
            cache_key=cache_key,
            max_output_tokens=max_output_tokens,
        )


class Node(Value):
    parent: Ref | None
    checkpoint: Transcript | None = None
    """The whole transcript as it stands before this node's messages. Loading goes no further back."""
    absorbed: tuple[Message, ...] = ()
    """What was said since the parent, and is in the checkpoint only as far as it was kept."""
    messages: tuple[Message, ...] = ()
    model: str = ""
    usage: Usage | None = None
    """The usage of the reply among its messages."""
    token_count: TokenCount | None = None
    checklist: str | None = None
    facts: tuple[Fact, ...] = ()
    inquiry: Inquiry | None = None
    pointers: dict[str, str] = {}
    outputs: dict[str, Ref] = {}
    """By call id, the bytes behind each result that was cut or escaped."""
