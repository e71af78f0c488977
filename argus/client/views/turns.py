"""Reading turns out of a transcript's chain of nodes.

A turn's event names the node that holds the model's reply. The nodes between two such hold the results of the
earlier one's calls, and what the later one was told. So a page of turns is read without the rest of its transcript,
and shows every result as it first was, however the context has been shortened since.
"""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple, Self

from pydantic import JsonValue

from argus.client.views import UsageView
from argus.client.views.call_titles import title_of
from argus.core.mission.events import TurnTaken
from argus.core.plan.outputs import as_text
from argus.core.session.conversation import AssistantMessage, Message, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.session.ledger import CommandRan, Fact, TreeChanged
from argus.core.session.transcript import Node
from argus.core.values import Ref, Value
from argus.store.content import Store


class CallView(Value):
    name: str
    title: str
    """What it does, in a word or two, such as `Edit`."""
    subject: str
    """What it does that to, such as a path or a command."""
    arguments: dict[str, JsonValue]
    result: str | None
    """As the model saw it. None until the session's next turn."""
    failed: bool
    output: Ref | None
    """All that it printed, if the result was cut."""

    @classmethod
    def of(cls, call: ToolCall, result: ToolResult | None, output: Ref | None = None) -> Self:
        title, subject = title_of(call)
        return cls(
            name=call.name,
            title=title,
            subject=subject,
            arguments=call.arguments,
            result=result.text if result else None,
            failed=bool(result and result.failed),
            output=output,
        )

    def mentions(self, words: str) -> bool:
        """`words` are in lower case."""
        texts = (self.name, self.title, self.result or "", *map(as_text, self.arguments.values()))
        return any(words in text.casefold() for text in texts)


class TurnView(Value):
    number: int
    at: datetime
    model: str
    usage: UsageView
    aside: bool
    """Whether a sub-agent took the turn."""
    system: str | None
    """The system prompt, on a transcript's first turn."""
    told: tuple[str, ...]
    """Since the turn before: the brief, guidance, feedback or a warning."""
    shortened: bool
    text: str
    calls: tuple[CallView, ...]
    fault: str | None
    changed: tuple[str, ...]
    ran: dict[str, str]
    """Commands, with their outcomes. This and `changed` are what the turn added to the ledger."""

    @property
    def failed(self) -> bool:
        return bool(self.fault) or any(call.failed for call in self.calls)

    def mentions(self, words: str) -> bool:
        said = (self.text, self.fault or "", *self.told)
        return any(words in text.casefold() for text in said) or any(call.mentions(words) for call in self.calls)


class CommandView(Value):
    command: str
    outcome: str
    current: bool
    """No file has changed since."""


class LedgerView(Value):
    changed: tuple[str, ...]
    read: dict[str, bool]
    """Whether each file is still as the model saw it."""
    commands: tuple[CommandView, ...]


class Taken(NamedTuple):
    place: int
    at: datetime
    event: TurnTaken


class Chain:
    """A stretch of a transcript's nodes, cut at each turn."""

    def __init__(self, store: Store) -> None:
        self._node = cache(lambda ref: store.load(ref, Node))
        self._before: dict[Ref, list[Ref]] = {}
        """By a turn's head, the nodes since the turn before, up to and with its own."""
        self._after: dict[Ref, list[Ref]] = {}

    def follow(self, heads: list[Ref], earlier: Collection[Taken]) -> None:
        cuts = {*heads, *(each.event.head for each in earlier)}
        for head in heads:
            run = [head]
            while (parent := self._node(run[0]).parent) and parent not in cuts and not _reply(self._node(parent)):
                run.insert(0, parent)
            self._before[head] = run
            if parent:
                self._after[parent] = run

    def turn(self, taken: Taken) -> TurnView:
        event = taken.event
        before, after = ([self._node(ref) for ref in runs.get(event.head, ())] for runs in (self._before, self._after))
        reply, root = _reply(before[-1]) or AssistantMessage(), None if before[0].parent else before[0].checkpoint
        facts: list[Fact] = [fact for node in after for fact in node.facts]
        return TurnView(
            number=taken.place + 1,
            at=taken.at,
            model=event.model,
            usage=UsageView.of(event.usage),
            aside=event.aside,
            system=root.opening.system if root else None,
            told=tuple(each.text for each in said_in(before) if isinstance(each, UserMessage)),
            shortened=any(node.checkpoint and node.parent for node in before),
            text=reply.text,
            calls=tuple(_calls(reply, after)),
            fault=event.fault and f"{event.fault.kind}: {event.fault.message}",
            changed=tuple(
                dict.fromkeys(path for fact in facts if isinstance(fact, TreeChanged) for path in fact.paths)
            ),
            ran={fact.command: fact.outcome for fact in facts if isinstance(fact, CommandRan)},
        )

    def ledger(self, head: Ref) -> LedgerView:
        """Once the calls of the turn with this head had run."""
        nodes = [self._node(self._after.get(head, [head])[-1])]
        while (checkpoint := nodes[-1].checkpoint) is None:
            nodes.append(self._node(nodes[-1].parent))
        ledger = checkpoint.ledger.after(fact for node in reversed(nodes) for fact in node.facts)
        return LedgerView(
            changed=tuple(ledger.changed),
            read={path: not seen.stale for path, seen in ledger.files.items() if path not in ledger.changed},
            commands=tuple(
                CommandView(command=command, outcome=tried.outcome, current=tried.tree == ledger.tree)
                for command, tried in ledger.commands.items()
            ),
        )


def _reply(node: Node) -> AssistantMessage | None:
    return next((each for each in node.messages if isinstance(each, AssistantMessage)), None)


def said_in(nodes: list[Node]) -> Iterator[Message]:
    for node in nodes:
        yield from node.checkpoint.messages if node.checkpoint and not node.parent else node.absorbed
        yield from node.messages


def _calls(reply: AssistantMessage, after: list[Node]) -> Iterator[CallView]:
    results = {each.call_id: each for said in said_in(after) if isinstance(said, ToolMessage) for each in said.results}
    outputs = {call: ref for node in after for call, ref in node.outputs.items()}
    for call in reply.calls:
        yield CallView.of(call, results.get(call.id), outputs.get(call.id))
