"""A whole home at a glance: its missions, its projects and its processes."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING

from argus.client.records import Records
from argus.client.views import MissionView
from argus.client.views.paging import Page, paged
from argus.core.errors import ArgusError
from argus.core.values import Value
from argus.store.journal import MissionFilter

if TYPE_CHECKING:
    from argus.client.temporal_calls import Remote

_MISSIONS_ON_A_PAGE = 25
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
    """The totals of the missions that have ended in the last 24 hours."""

    counts: dict[str, int]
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
        missions = paged(
            total, page, _MISSIONS_ON_A_PAGE, lambda span: map(MissionView.of, journal.listed(mission_filter, span))
        )
        return MissionListing(missions=missions, counts=counts)

    def recap(self) -> Recap:
        totals = self._records.journal.totals(datetime.now(UTC) - _RECENT)
        return Recap(
            counts={each.status: each.missions for each in totals},
            tokens=sum(each.tokens for each in totals),
            cost_usd=round(sum(each.cost_usd for each in totals), 6),
        )

    def status(self) -> StatusView:
        local = self._records.local
        server = local.server()
        return StatusView(
            up=bool(server and local.workers()),
            temporal_ui=server.ui if server else None,
            alive=self._records.journal.counts(MissionFilter(("running", "waiting", "paused"))),
        )

    def projects(self) -> list[ProjectView]:
        """Those in which a mission has run, by name."""
        found = self._records.journal.projects().items()
        views = (ProjectView(id=project, name=PurePath(repo).name, repo=repo) for project, repo in found)
        return sorted(views, key=lambda each: (each.name.casefold(), each.repo))
