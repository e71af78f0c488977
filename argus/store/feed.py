"""A fleet's events, on their way from whichever worker saw them to any client's journal. It decides nothing."""

import time
from collections.abc import Iterator

from argus.core.mission.events import Batch, Envelope
from argus.store.content import Store

_CLOCK_SLACK_NS = 30 * 10**9
"""Events from a worker whose clock is further off are missed here, and found later in the histories."""


class Feed:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, set[str]] = {}

    def publish(self, batch: Batch) -> None:
        first = batch.envelopes[0]
        self._store.remember(f"{_folder(first.mission)}/{time.time_ns():020}-{first.workflow}-{first.seq}", batch)

    def news(self, mission: str) -> Iterator[Envelope]:
        """What this reader has not had yet. The first time, that is everything."""
        folder, read = _folder(mission), self._read.get(mission, set())
        latest = max((int(name.rpartition("/")[2][:20]) for name in read), default=_CLOCK_SLACK_NS)
        names = self._store.listed(folder, after=f"{folder}/{latest - _CLOCK_SLACK_NS:020}")
        for name in (each for each in names if each not in read):
            yield from (self._store.recall(name, Batch) or Batch()).envelopes
        self._read[mission] = set(names)


def _folder(mission: str) -> str:
    return f"missions/{mission}/events"
