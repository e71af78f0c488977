"""One mission in full: more than `MissionView` says, from the same records."""

from collections.abc import Iterator
from functools import cached_property

from argus.client.inbox import OpenWait
from argus.client.records import Records
from argus.client.views import LogLine, MissionView
from argus.client.views.attempts import TOLD_BY, AttemptView, RoundView, from_events
from argus.client.views.current import Viewer
from argus.client.views.paging import Page, paged
from argus.client.views.plans import PlanView
from argus.client.views.report import report
from argus.client.views.review import ComparedCheck, ReviewView
from argus.core.mission.attempts import Patch
from argus.core.mission.contract import Contract
from argus.core.mission.events import ContractAmended, Envelope, PlanCompiled, WorkInherited
from argus.core.values import Value

_ATTEMPTS_ON_A_PAGE = 30
_EVENTS_ON_A_PAGE = 200
_MOST_REPLAYS = 20
_MOST_PLANS = 30


class ContractView(Value):
    terms: Contract
    """As they stand, amendments included."""
    amendments: tuple[ContractAmended, ...]
    refused_amendments: tuple[tuple[str, ...], ...]
    guidance: tuple[str, ...]
    checks: tuple[ComparedCheck, ...]


class NamedPatch(Value):
    key: str
    """Its own in the mission, even where two attempts left the same patch."""
    name: str
    state: str
    """The mission's status for the result, `draft`, `unverified`, `waiting`, or what became of a submission."""
    patch: Patch
    plan: int | None = None
    submission: RoundView | None = None
    same_as: str | None = None
    """The name of an earlier submission of the very same patch."""


class MissionDetails:
    def __init__(self, records: Records, mission: str) -> None:
        self._records, self._journal = records, records.journal
        self._entry = records.entry(mission)
        self._mission = self._entry.mission

    @cached_property
    def view(self) -> MissionView:
        return Viewer(self._records).view(self._entry)

    def waits(self) -> list[OpenWait]:
        return [OpenWait.shown(self._records, self._mission, wait) for wait in self._mission.questions]

    def contract(self) -> ContractView:
        mission = self._mission
        return ContractView(
            terms=mission.contract,
            amendments=mission.amendments,
            refused_amendments=mission.refused_amendments,
            guidance=mission.guidance,
            checks=ComparedCheck.each(mission, mission.latest_evidence),
        )

    def plan(self) -> PlanView | None:
        """The latest."""
        return PlanView.of(self._mission)

    def earlier_plans(self) -> list[PlanView]:
        """The latest few of those that were given up, the newest first."""
        plans, number = [], 0
        for event in (each.event for each in self._events):
            if isinstance(event, WorkInherited) and event.standing.progress:
                plans.append((number := event.standing.plans_made, event.standing.progress.plan))
            elif isinstance(event, PlanCompiled):
                plans.append((number := number + 1, event.plan))
        earlier = [each for each in reversed(plans) if each[0] < self._mission.plans_made]
        return [PlanView.replaced(*each, self._attempts) for each in earlier[:_MOST_PLANS]]

    def review(self, page: int = 1) -> ReviewView:
        """`page` is of its files."""
        rounds = [handed for attempt in self._attempts for handed in attempt.rounds]
        return ReviewView.of(self._records, self._mission, rounds, page)

    def report_without_diff(self) -> str:
        return report(self._mission, self.view, None)

    def attempts(self, page: int | None = None) -> Page[AttemptView]:
        """The oldest first. By default, the last page."""
        every = self._attempts
        return paged(len(every), page, _ATTEMPTS_ON_A_PAGE, lambda span: every[span.start : span.stop])

    def patches(self) -> list[NamedPatch]:
        """The result, or the draft and all that is accepted; then what each open wait shows, then each submission."""
        return [*(each for each in self._totals() if each.patch.file_count), *self._submissions()]

    def replays(self) -> list[MissionView]:
        """The latest few, the newest first."""
        return list(map(Viewer(self._records).view, self._journal.replays(self._mission.id, _MOST_REPLAYS)))

    def log(self, page: int | None = None) -> Page[LogLine]:
        """By default, the last page. `total` counts events, of which some make several lines and some none."""

        def lines(span: range) -> list[LogLine]:
            return [line for each in self._journal.stretch(self._mission.id, span) for line in LogLine.of(each)]

        return paged(self._journal.event_count(self._mission.id), page, _EVENTS_ON_A_PAGE, lines)

    def _totals(self) -> Iterator[NamedPatch]:
        mission = self._mission
        if mission.draft:
            yield NamedPatch(key="draft", name="The draft", state="draft", patch=mission.draft.work.whole)
        if mission.result and mission.best:
            state = mission.ending.status if mission.ending else "accepted"
            yield NamedPatch(key="result", name="The result", state=state, patch=mission.best.work.whole)
        elif furthest := mission.furthest:
            yield NamedPatch(key="accepted", name="All accepted work", state="unverified", patch=furthest.work.whole)
        for wait in mission.waits.values():
            if shown := wait.approval_evidence:
                yield NamedPatch(key=wait.id, name=f"Awaiting approval, {wait.id}", state="waiting", patch=shown.patch)

    def _submissions(self) -> Iterator[NamedPatch]:
        first_with: dict[str, str] = {}
        for attempt in self._attempts:
            for revision, handed in enumerate(attempt.rounds):
                name = f"Attempt {attempt.number}, {attempt.task}" + f", revision {revision}" * bool(revision)
                yield NamedPatch(
                    key=f"{attempt.number}.{revision}",
                    name=name,
                    state=handed.verdict if handed.verdict in ("revise", "reject") else attempt.state,
                    patch=handed.patch,
                    plan=attempt.plan,
                    submission=handed,
                    same_as=first_with.get(handed.patch.ref) if handed.patch.file_count else None,
                )
                first_with.setdefault(handed.patch.ref, name)

    @cached_property
    def _events(self) -> list[Envelope]:
        return self._journal.of_kinds(self._mission.id, TOLD_BY)

    @cached_property
    def _attempts(self) -> list[AttemptView]:
        return from_events(self._mission, self._events)
