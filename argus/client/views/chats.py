"""A chat's conversation, a page of prompts at a time, with keys masked."""

from collections.abc import Callable, Iterator, Sequence

from argus.client.records import Records
from argus.client.views import ChatView
from argus.client.views.paging import Page, paged
from argus.client.views.trajectories import masked, redactor
from argus.client.views.turns import CallView, said_in
from argus.core.mission.attempts import Thread
from argus.core.session.conversation import AssistantMessage, Message, ToolMessage, UserMessage
from argus.core.session.transcript import Node
from argus.core.values import Ref, Value
from argus.store.chats import Chats
from argus.store.content import Store

_CHATS_ON_A_PAGE = 50
_EXCHANGES_ON_A_PAGE = 10


class ReplyView(Value):
    text: str
    calls: tuple[CallView, ...]


class ExchangeView(Value):
    """What the user typed, and all that the model said and did about it."""

    number: int
    prompt: str
    images: int
    """How many were attached."""
    replies: tuple[ReplyView, ...]


class ConversationView(Value):
    chat: ChatView
    exchanges: Page[ExchangeView]


def listing(
    records: Records, text: str = "", page: int = 1, tell: Callable[[str], None] = lambda notice: None
) -> Page[ChatView]:
    """The latest first. `text` is words that the title and the folder must contain between them."""
    words, redact = text.casefold().split(), redactor()
    every = (ChatView.of(chat) for chat in Chats(records.home.chats).all(tell))
    found = [each for each in every if all(word in f"{each.title} {each.folder}".casefold() for word in words)]
    return paged(
        len(found), page, _CHATS_ON_A_PAGE, lambda span: (found[at].but(title=redact(found[at].title)) for at in span)
    )


def conversation(records: Records, name: str, page: int = 1) -> ConversationView:
    """Every message is as it first was, however the chat was compacted since."""
    chat, redact = Chats(records.home.chats).find(name), redactor()
    exchanges = _by_prompt(_messages(Store(records.home.store), chat.thread)) if chat.thread else []

    def shown(at: int) -> ExchangeView:
        return ExchangeView.model_validate(masked(_exchange(at + 1, exchanges[at]).model_dump(), redact))

    return ConversationView(
        chat=ChatView.of(chat).but(title=redact(chat.title)),
        exchanges=paged(len(exchanges), page, _EXCHANGES_ON_A_PAGE, lambda span: map(shown, span)),
    )


def _messages(store: Store, thread: Thread) -> Iterator[Message]:
    nodes: list[Node] = []
    ref: Ref | None = thread.head
    while ref:
        nodes.append(store.load(ref, Node))
        ref = nodes[-1].parent
    yield from said_in(nodes[::-1])
    yield from thread.pending


def _by_prompt(messages: Iterator[Message]) -> list[list[Message]]:
    exchanges: list[list[Message]] = []
    for message in messages:
        if isinstance(message, UserMessage) and message.typed:
            exchanges.append([])
        if exchanges:  # what comes before the first prompt is the runtime's own
            exchanges[-1].append(message)
    return exchanges


def _exchange(number: int, messages: Sequence[Message]) -> ExchangeView:
    prompt = messages[0]
    assert isinstance(prompt, UserMessage)
    results = {result.call_id: result for each in messages if isinstance(each, ToolMessage) for result in each.results}
    replies = (
        ReplyView(text=each.text, calls=tuple(CallView.of(call, results.get(call.id)) for call in each.calls))
        for each in messages
        if isinstance(each, AssistantMessage)
    )
    return ExchangeView(number=number, prompt=prompt.text, images=len(prompt.images), replies=tuple(replies))
