"""Reading missions from the journal, and refilling the journal from the histories when it falls short."""

import sqlite3
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from argus.client.deployment import deployment_of
from argus.core.authority.waits import Reply, Wait
from argus.core.errors import ArgusError, InputError
from argus.core.mission.events import WaitClosed
from argus.core.mission.state import Mission
from argus.core.text import headline
from argus.core.version import WORKFLOW_VERSION
from argus.core.workspace import Delivery
from argus.store.content import STARTED, Store
from argus.store.journal import Journal, MissionEntry
from argus.store.snapshot_packs import SnapshotPacks
from argus.system import disk
from argus.system.home import Home

if TYPE_CHECKING:  # these bring in Temporal, which `argus list` should not wait for
    from temporalio.client import WorkflowHistory

    from argus.client.temporal_calls import Remote
    from argus.temporal.local import Local

DELIVERED = "delivered"
"""In a fleet, the store has a name under this prefix for each branch that a client has made."""
DISCARDED = "discarded"
"""The store has a name under this prefix for each mission whose work the user has discarded."""


class Records:
    def __init__(self, home: Home, repository: Path | None = None) -> None:
        """`repository` is the one that the user is in."""
        self.home, self.repository = home, repository
        self.store = Store.of(home)
        self._journal = Journal(home.journal)
        self.deployment = deployment_of(home)
        self._remote: Remote | None = None

    @cached_property
    def local(self) -> "Local":
        from argus.temporal.local import Local

        return Local(self.home)

    @property
    def remote(self) -> "Remote":
        from argus.client.temporal_calls import Remote

        self.local.start_server()
        if self._remote is None or self._remote.address != self.local.address():
            self._remote = Remote(self.home, self.local.address())
        return self._remote

    @property
    def journal(self) -> Journal:
        self.open()
        self.deployment.refresh(self, self._journal)
        return self._journal

    def open(self) -> None:
        """A journal that is new or damaged is filled from the histories."""
        self.home.create()
        with suppress(sqlite3.DatabaseError):  # a damaged file is removed on the way
            if self._journal.whole:
                return
        if any(worker.version < WORKFLOW_VERSION for worker in self.local.workers()):
            self.local.up()  # the old worker would go on writing the journal in its own format
        self.deployment.rebuild(self)
        self._journal.mark_whole()

    def started(self) -> list[str]:
        return [name.rpartition("/")[2] for name in self.store.listed(STARTED)]

    def entry(self, name: str) -> MissionEntry:
        """By a mission's id, a prefix that only it has, or `last`."""
        journal, name = self.journal, name.strip().lower()
        ids = [self._last()] if name == "last" else journal.ids(name) if name else []
        if len(ids) > 1:
            raise InputError(f"{name} could be any of {', '.join(ids[:6])}. Type more of the id.")
        if not ids or not (entry := journal.entry(ids[0])):
            raise InputError(f"There is no mission {headline(name)!r}. See `argus list`.")
        mission = entry.mission
        if mission.delivery and not mission.delivery.commit:
            mission = mission.but(delivery=self.store.recall(f"{DELIVERED}/{mission.id}", Delivery) or mission.delivery)
        return self.as_it_stands(entry._replace(mission=mission))

    @property
    def has_no_room(self) -> bool:
        """Whether the embedded server is on a full disk. A cluster's has a disk of its own."""
        return not self.home.cluster and disk.is_full(self.home)

    @property
    def is_down(self) -> bool:
        """Whether every mission is on hold, for want of a server or a worker. A fleet's cannot be seen from here."""
        if not self.deployment.shares_this_machine:
            return False
        return not ((self.home.cluster or self.local.server()) and self.local.workers())

    def as_it_stands(self, entry: MissionEntry) -> MissionEntry:
        """On a full disk a mission cannot go on, and cannot record that either, so the client says it."""
        mission = entry.mission
        if mission.status != "running" or not self.has_no_room:
            return entry
        wait = Wait(
            id=f"{mission.id}-w0",
            mission=mission.id,
            kind="question",
            question=f"The disk that holds {self.home.path} is full. Free some space; `argus gc` may help.",
            opened_at=mission.stage_began_at or mission.started_at,
        )
        return entry._replace(mission=mission.but(waits={wait.id: wait}))

    def alive(self) -> list[MissionEntry]:
        return [self.as_it_stands(entry) for entry in self.journal.entries(alive=True)]

    def _last(self) -> str:
        anywhere = self.journal.last()
        if not anywhere:
            raise InputError("There is no mission yet. Start one with `argus run`.")
        if not (found := self.journal.last(str(self.repository)) if self.repository else anywhere):
            raise InputError(f"There is no mission in {self.repository} yet. The last one elsewhere is {anywhere}.")
        return found

    def snapshots(self, mission: Mission) -> SnapshotPacks:
        """With all that is left of this mission's at hand."""
        self.deployment.gather_snapshots(mission)
        return SnapshotPacks(self.home)

    def histories(self, mission: str) -> list["WorkflowHistory"]:
        """With those of its pull request."""
        from argus.client.temporal_calls import NotRunning
        from argus.store import pull_requests

        found = self._histories(mission)
        for workflow in pull_requests.workflows(self.store, mission):
            with suppress(NotRunning):  # its start never reached the server
                found += self._histories(workflow)
        return found

    def _histories(self, workflow: str) -> list["WorkflowHistory"]:
        """From the store once they have been exported, and until then from the server."""
        from argus.store import histories

        if archive := self.store.recall(histories.archive_name(workflow), histories.Archive):
            return [histories.load(self.store, run) for run in archive.runs]
        return self.remote.histories(workflow)

    def catch_up(self, mission: str) -> None:
        """Give the journal every event that the histories hold."""
        from argus.client.temporal_calls import NotRunning
        from argus.store.histories import envelopes

        with suppress(NotRunning):  # its start never reached the server
            self._journal.append(envelopes(self.store, mission, self.histories(mission)))

    def is_closed(self, mission: str) -> bool | None:
        """Whether Temporal says that it is closed, or None if it cannot say just now. Raises if the mission or a
        session is stuck.
        """
        entry = self._journal.entry(mission)
        names = (
            (entry.mission.workflow if entry.mission.is_followed else mission, *entry.mission.sessions)
            if entry
            else (mission,)
        )
        try:
            conditions = [self.remote.condition(name) for name in names]
        except ArgusError:
            return None  # the server is coming back, or a session is just starting
        if "stuck" in conditions:
            raise self.stuck(mission)
        return conditions[0] == "closed"

    def stuck(self, mission: str) -> ArgusError:
        return ArgusError(
            f"The worker cannot run mission {mission}. Nothing is lost. See {self.home.logs / 'worker.log'}."
        )

    def wait(self, name: str) -> tuple[Mission, Wait]:
        name = name.strip().lower()
        for mission, _ in self.journal.entries(alive=True):
            if name in mission.waits:
                return mission, mission.waits[name]
        closed = self.reply_to(name)
        raise InputError(
            f"{name} is already closed: {closed}."
            if closed
            else f"There is no open wait {headline(name)!r}. See `argus approvals`."
        )

    def reply_to(self, wait: str) -> Reply | None:
        events = (envelope.event for _, envelope in self.journal.events(wait.partition("-")[0]))
        return next((each.answer.reply for each in events if isinstance(each, WaitClosed) and each.wait == wait), None)

    def unended(self, mission: str, *, or_followed: bool = False) -> Mission:
        state = self.entry(mission).mission
        if state.is_over if or_followed else state.ending:
            raise InputError(f"Mission {state.id} has already ended: {state.status}. See `argus report {state.id}`.")
        return state
