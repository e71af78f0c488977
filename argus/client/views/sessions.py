"""A mission's sessions, and their turns a page at a time."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, Self

from argus.client.records import Records
from argus.client.views import UsageView
from argus.client.views.paging import Page, paged
from argus.client.views.turns import Chain, LedgerView, Taken, TurnView
from argus.core.errors import InputError
from argus.core.mission.events import TurnTaken
from argus.core.session.proposals import JOBS, Job, Role
from argus.core.text import headline
from argus.core.values import Value
from argus.store.content import Store
from argus.store.journal import Journal, SessionEntry

_SESSIONS_ON_A_PAGE = 50
TURNS_ON_A_PAGE = 20
_SEARCH_STEP = 100
_LONGEST_ASIDE = 200
"""How far past a page to look for the turn that has its last results, where a sub-agent's turns come between."""


class SessionView(Value):
    id: str
    role: Role
    job: Job
    task: str | None
    """None if it was for no task, or if several were under way."""
    turns: int
    usage: UsageView
    seconds: float
    activity: str
    """What it did last."""
    started_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, entry: SessionEntry, mission_ended_at: datetime | None) -> Self:
        tally = entry.tally
        return cls(
            id=entry.id,
            role=JOBS[entry.job][0],
            job=entry.job,
            task=entry.task,
            turns=tally.turns,
            usage=UsageView.of(tally.usage),
            seconds=round(tally.seconds, 1),
            activity=tally.action.partition(": ")[2],
            started_at=entry.started_at,
            ended_at=entry.ended_at or mission_ended_at,
        )


class TranscriptView(Value):
    session: SessionView
    turns: Page[TurnView]
    ledger: LedgerView | None
    """As it stood after this page's last turn."""


class Sessions:
    def __init__(self, records: Records, mission: str) -> None:
        self._journal, self._store = records.journal, records.store
        self._mission = records.entry(mission).mission

    def all(self, page: int = 1) -> Page[SessionView]:
        """The oldest first."""
        journal, mission = self._journal, self._mission

        def views(span: range) -> list[SessionView]:
            return [SessionView.of(each, mission.ended_at) for each in journal.sessions(mission.id, span)]

        return paged(journal.session_count(mission.id), page, _SESSIONS_ON_A_PAGE, views)

    def transcript(
        self, session: str, page: int | None = None, *, text: str = "", failures: bool = False
    ) -> TranscriptView:
        """By default, the last page of a live session and the first of one that has ended.

        `text` keeps the turns that mention it, in any letter case, and `failures` those with a fault or a failed call.
        """
        if not (entry := self._journal.session(self._mission.id, session)):
            raise InputError(f"Mission {self._mission.id} has no session {headline(session)!r}.")
        view, reader = SessionView.of(entry, self._mission.ended_at), _Reader(self._journal, self._store, session)
        page = 1 if page is None and view.ended_at else page
        if (words := text.strip().casefold()) or failures:
            places = reader.search(view.turns, words, failures)

            def found(span: range) -> list[TurnView]:
                return [turn for at in span for turn in reader.turns(range(places[at], places[at] + 1))]

            turns = paged(len(places), page, TURNS_ON_A_PAGE, found)
        else:
            turns = paged(view.turns, page, TURNS_ON_A_PAGE, reader.turns)
        return TranscriptView(session=view, turns=turns, ledger=reader.ledger(turns.items))


class _Reader(NamedTuple):
    journal: Journal
    store: Store
    session: str

    def turns(self, span: range) -> list[TurnView]:
        taken, chain = self._read(span)
        return list(map(chain.turn, taken))

    def ledger(self, turns: Sequence[TurnView]) -> LedgerView | None:
        """After the last of these that is not a sub-agent's."""
        if not turns:
            return None
        last = next((each for each in reversed(turns) if not each.aside), turns[-1])
        taken, chain = self._read(range(last.number - 1, last.number))
        return chain.ledger(taken[0].event.head)

    def search(self, turns: int, words: str, failures: bool) -> list[int]:
        """The places of the turns that match."""
        spans = [range(start, min(start + _SEARCH_STEP, turns)) for start in range(0, turns, _SEARCH_STEP)]
        # A turn's results come with a later turn, so what was found near the end may yet change.
        found = (_matches(self, span, words, failures, min(turns, span.stop + _LONGEST_ASIDE)) for span in spans)
        return [place for places in found for place in places]

    def _read(self, span: range) -> tuple[list[Taken], Chain]:
        taken, chain = self._taken(span), Chain(self.store)
        if taken:
            earlier = self._taken(range(max(span.start - 1, 0), span.start))
            chain.follow([each.event.head for each in (*taken, *self._following(taken[-1].place + 1))], earlier)
        return taken, chain

    def _taken(self, span: range) -> list[Taken]:
        found = self.journal.of_kinds(self.session, ["turn.taken"], span)
        return [
            Taken(place, each.at, each.event)
            for place, each in enumerate(found, span.start)
            if isinstance(each.event, TurnTaken)
        ]

    def _following(self, place: int) -> list[Taken]:
        following = self._taken(range(place, place + 1))
        if following and following[0].event.aside:
            later = self._taken(range(place, place + _LONGEST_ASIDE))
            following += [each for each in later if not each.event.aside][:1]
        return following


@lru_cache(maxsize=4_096)
def _matches(reader: _Reader, span: range, words: str, failures: bool, turns_known: int) -> list[int]:
    """Cached, since a live page asks again every few seconds. `turns_known` is only there to date the answer."""
    turns = (each for each in reader.turns(span) if each.failed or not failures)
    return [each.number - 1 for each in turns if each.mentions(words)]
