"""A mission's sessions, and their turns a page at a time."""

from datetime import datetime
from typing import Self

from argus.client.records import Records
from argus.client.views import UsageView
from argus.client.views.paging import Page, paged
from argus.client.views.turns import Chain, LedgerView, Taken, TurnView
from argus.core.errors import InputError
from argus.core.mission.events import TurnTaken
from argus.core.session.proposals import JOBS, Job, Role
from argus.core.text import headline
from argus.core.values import Value
from argus.store.journal import SessionEntry

_SESSIONS_ON_A_PAGE = 50
_TURNS_ON_A_PAGE = 20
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

    def transcript(self, session: str, page: int | None = None) -> TranscriptView:
        """By default, the last page of a live session and the first of one that has ended."""
        if not (entry := self._journal.session(self._mission.id, session)):
            raise InputError(f"Mission {self._mission.id} has no session {headline(session)!r}.")
        view, chain = SessionView.of(entry, self._mission.ended_at), Chain(self._store)
        first = 1 if page is None and view.ended_at else page
        taken = paged(view.turns, first, _TURNS_ON_A_PAGE, lambda span: self._turns(session, span))
        if not taken.items:
            return TranscriptView(session=view, turns=taken.but(items=()), ledger=None)
        start, end = taken.items[0].place, taken.items[-1].place + 1
        earlier = self._turns(session, range(max(start - 1, 0), start))
        chain.follow([each.event.head for each in (*taken.items, *self._following(session, end))], earlier)
        last = next((each for each in reversed(taken.items) if not each.event.aside), taken.items[-1])
        turns = Page[TurnView](**dict(taken) | {"items": tuple(map(chain.turn, taken.items))})
        return TranscriptView(session=view, turns=turns, ledger=chain.ledger(last.event.head))

    def _turns(self, session: str, span: range) -> list[Taken]:
        found = self._journal.of_kinds(session, ["turn.taken"], span)
        return [
            Taken(place, each.at, each.event)
            for place, each in enumerate(found, span.start)
            if isinstance(each.event, TurnTaken)
        ]

    def _following(self, session: str, place: int) -> list[Taken]:
        following = self._turns(session, range(place, place + 1))
        if following and following[0].event.aside:
            later = self._turns(session, range(place, place + _LONGEST_ASIDE))
            following += [each for each in later if not each.event.aside][:1]
        return following
