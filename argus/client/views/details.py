"""One mission in full: more than `MissionView` says, from the same records."""

from functools import cached_property

from argus.client.inbox import OpenWait
from argus.client.records import Records
from argus.client.views import LogLine, MissionView
from argus.client.views.attempts import TOLD_BY, AttemptView, from_events
from argus.client.views.paging import Page, paged
from argus.client.views.plans import PlanView
from argus.core.mission.attempts import Patch
from argus.core.mission.contract import Check, Contract
from argus.core.mission.events import ContractAmended
from argus.core.mission.evidence import Evidence
from argus.core.values import Value

_ATTEMPTS_ON_A_PAGE = 30
_EVENTS_ON_A_PAGE = 200
_MOST_REPLAYS = 20


class ComparedCheck(Value):
    check: Check
    base: Evidence | None
    now: Evidence | None


class ContractView(Value):
    terms: Contract
    """As they stand, amendments included."""
    amendments: tuple[ContractAmended, ...]
    refused_amendments: tuple[tuple[str, ...], ...]
    guidance: tuple[str, ...]
    checks: tuple[ComparedCheck, ...]


class NamedPatch(Value):
    name: str
    patch: Patch


class MissionDetails:
    def __init__(self, records: Records, mission: str) -> None:
        self._journal = records.journal
        self._entry = records.entry(mission)
        self._mission = self._entry.mission

    @cached_property
    def view(self) -> MissionView:
        return MissionView.of(self._entry)

    def waits(self) -> list[OpenWait]:
        return [OpenWait.shown(self._mission, wait) for wait in self._mission.questions]

    def contract(self) -> ContractView:
        mission = self._mission
        base, now = ({each.check: each for each in it} for it in (mission.baseline.evidence, mission.latest_evidence))
        return ContractView(
            terms=mission.contract,
            amendments=mission.amendments,
            refused_amendments=mission.refused_amendments,
            guidance=mission.guidance,
            checks=tuple(
                ComparedCheck(check=check, base=base.get(check.name), now=now.get(check.name))
                for check in mission.contract.all_checks
            ),
        )

    def plan(self) -> PlanView | None:
        """The latest."""
        return PlanView.of(self._mission)

    def attempts(self, page: int | None = None) -> Page[AttemptView]:
        """The oldest first. By default, the last page."""
        every = self._attempts
        return paged(len(every), page, _ATTEMPTS_ON_A_PAGE, lambda span: every[span.start : span.stop])

    def patches(self) -> list[NamedPatch]:
        """The result, or the draft and all that is accepted; then what each open wait shows, then each submission."""
        mission, found = self._mission, {}
        if mission.furthest:
            found["The result" if mission.result else "All accepted work"] = mission.furthest.work.whole
        if mission.draft:
            found = {"The draft": mission.draft.work.whole, **found}
        found |= {
            f"Awaiting approval, {wait.id}": wait.approval_evidence.patch
            for wait in mission.waits.values()
            if wait.approval_evidence
        }
        for attempt in self._attempts:
            for revision, handed in enumerate(attempt.rounds):
                found[f"Attempt {attempt.number}, {attempt.task}" + f", revision {revision}" * bool(revision)] = (
                    handed.patch
                )
        return [NamedPatch(name=name, patch=patch) for name, patch in found.items() if patch.file_count]

    def replays(self) -> list[MissionView]:
        """The latest few, the newest first."""
        return [MissionView.of(entry) for entry in self._journal.replays(self._mission.id, _MOST_REPLAYS)]

    def log(self, page: int | None = None) -> Page[LogLine]:
        """By default, the last page. `total` counts events, of which some make several lines and some none."""

        def lines(span: range) -> list[LogLine]:
            return [line for each in self._journal.stretch(self._mission.id, span) for line in LogLine.of(each)]

        return paged(self._journal.event_count(self._mission.id), page, _EVENTS_ON_A_PAGE, lines)

    @cached_property
    def _attempts(self) -> list[AttemptView]:
        return from_events(self._mission, self._journal.of_kinds(self._mission.id, TOLD_BY))
