"""What holds of a mission just now, and is in none of its own events: Argus is down, its model is in trouble, or the
user has discarded its work.
"""

import time
from datetime import UTC, datetime
from functools import cached_property

from argus.client.records import DISCARDED, Records
from argus.client.views import MissionView, ModelTroubleView
from argus.core.mission.events import SessionNoted
from argus.core.mission.state import Mission
from argus.core.session.proposals import JOBS, Role
from argus.core.text import headline
from argus.store.content import Store
from argus.store.journal import MissionEntry

_PATIENCE = 0.2
"""The share of a model's `stall_seconds` after which a call that is still unanswered is worth a word."""


class Viewer:
    """For one reading: it looks once at what all missions share."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def view(self, entry: MissionEntry) -> MissionView:
        view, mission = self.marked(MissionView.of(entry)), entry.mission
        if view.status != "running":
            return view
        if self._is_down:
            return view.but(on_hold=True)
        troubles = (self._trouble(mission, session, JOBS[job][0]) for session, job in mission.sessions.items())
        return view.but(model_trouble=next(filter(None, troubles), None))

    def marked(self, view: MissionView) -> MissionView:
        return view.but(discarded=True) if view.ended_at and f"{DISCARDED}/{view.id}" in self._discarded else view

    @cached_property
    def _is_down(self) -> bool:
        return self._records.is_down

    @cached_property
    def _discarded(self) -> set[str]:
        return set(self._records.store.listed(DISCARDED))

    def _trouble(self, mission: Mission, session: str, role: Role) -> ModelTroubleView | None:
        """A retry is the last that a session has said until the next try has ended, one way or the other."""
        latest, now = self._records.journal.latest(session), time.time()
        retry = latest.event.retry if latest and isinstance(latest.event, SessionNoted) else None
        stall_seconds = mission.route(role)[0].stall_seconds
        long_ago = now - _PATIENCE * stall_seconds
        is_quiet = not latest or latest.at.timestamp() < long_ago
        sent = _unanswered_since(self._records.store, mission.id, session) if is_quiet or retry else None
        since = datetime.fromtimestamp(sent, UTC) if sent and sent < long_ago else None
        if not (retry or since):
            return None
        return ModelTroubleView(
            role=role,
            cause=retry and f"{headline(retry.cause, 400).removesuffix('.')} ({retry.model}).",
            failures=retry.failures if retry else 0,
            next_try_at=retry.at if retry and not sent and retry.at.timestamp() > now else None,
            unanswered_since=since,
            stall_seconds=stall_seconds,
        )


def _unanswered_since(store: Store, mission: str, session: str) -> float | None:
    """No event marks the start of a call. But `call_model` names its request `N.sent-TRY` in the store before it
    sends that, and its reply `N`.
    """
    folder = f"missions/{mission}/replies/{session}"
    names = [name.rpartition("/")[2].partition(".") for name in store.listed(folder)]
    last = max((int(number) for number, _, _ in names if number.isdigit()), default=None)
    tries = [suffix for number, _, suffix in names if number == str(last)]
    if not tries or "" in tries:
        return None
    return max(store.named_at(f"{folder}/{last}.{suffix}") or 0 for suffix in tries)
