"""A whole home at a glance: its missions, its projects and its processes."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING

from argus.client.records import Records
from argus.client.views import MissionView
from argus.client.views.current import Viewer
from argus.client.views.paging import Page, paged
from argus.core.errors import ArgusError
from argus.core.values import Value
from argus.store.journal import MissionFilter

if TYPE_CHECKING:
    from argus.client.temporal_calls import Remote

_MISSIONS_ON_A_PAGE = 25
_ALIVE = ("running", "waiting", "paused")
_RECENT = timedelta(hours=24)


class QuietRecords(Records):
    """For a reader that must start nothing, not even to rebuild a lost journal."""

    @property
    def remote(self) -> "Remote":
        if not (self.home.cluster or self.local.server()):
            raise ArgusError("That needs a history which only Temporal has, and it is down. Run `argus up`.")
        return super().remote


class MissionListing(Value):
    missions: Page[MissionView]
    """Those that need the operator, then those that run, then those that have ended; the latest first in each."""
    counts: dict[str, int]
    """By status, of the missions that pass the other filters."""


class Recap(Value):
    """The totals of the missions that are under way, or have ended in the last 24 hours."""

    counts: dict[str, int]
    """By status, of those that have ended."""
    tokens: int
    cost_usd: float
    """The cost of the calls whose price is known."""


class StatusView(Value):
    up: bool
    """Whether there is a server and a worker. Without them every mission is on hold."""
    temporal_ui: str | None
    alive: dict[str, int]
    """How many missions are running, waiting and paused."""


class ProjectView(Value):
    id: str
    name: str
    repo: str


class Overview:
    def __init__(self, records: Records) -> None:
        self._records = records

    def missions(
        self, *, statuses: Collection[str] = (), project: str = "", text: str = "", page: int = 1
    ) -> MissionListing:
        """`text` is words that the id and the intent must contain between them."""
        journal, mission_filter = self._records.journal, MissionFilter(statuses, project, text)
        counts = journal.counts(mission_filter._replace(statuses=()))
        total = sum(number for status, number in counts.items() if not statuses or status in statuses)
        view = Viewer(self._records).view
        missions = paged(total, page, _MISSIONS_ON_A_PAGE, lambda span: map(view, journal.listed(mission_filter, span)))
        return MissionListing(missions=missions, counts=counts)

    def troubled(self) -> int:
        """How many of the latest running missions have a model that fails or does not answer."""
        return sum(bool(each.model_trouble) for each in self.missions(statuses=["running"]).missions.items)

    def recap(self) -> Recap:
        totals = self._records.journal.totals(datetime.now(UTC) - _RECENT)
        return Recap(
            counts={each.status: each.missions for each in totals if each.status not in _ALIVE},
            tokens=sum(each.tokens for each in totals),
            cost_usd=round(sum(each.cost_usd for each in totals), 6),
        )

    def status(self) -> StatusView:
        server = self._records.local.server()
        return StatusView(
            up=not self._records.is_down,
            temporal_ui=server.ui if server else None,
            alive=self._records.journal.counts(MissionFilter(_ALIVE)),
        )

    def projects(self) -> list[ProjectView]:
        """Those in which a mission has run, by name."""
        found = self._records.journal.projects()
        views = (ProjectView(id=key, name=folder_name(repo, found.values()), repo=repo) for key, repo in found.items())
        return sorted(views, key=lambda each: (each.name.casefold(), each.repo))


def folder_name(folder: str, others: Iterable[str]) -> str:
    """Its last part, with as many parts before that as tell it from the others."""
    parts, rivals = PurePath(folder).parts, [PurePath(each).parts for each in others if each != folder]
    for length in range(1, len(parts)):
        if all(each[-length:] != parts[-length:] for each in rivals):
            return "/".join(parts[-length:])
    return folder
