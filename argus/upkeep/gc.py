"""Freeing the disk. Whatever a live mission, a report, an audit or a project's knowledge needs is kept."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from temporalio.api.history.v1 import History

from argus.activities.workspace import Workshop
from argus.client.records import STARTED, Records
from argus.client.remote import NotRunning
from argus.core.mission import Mission
from argus.core.values import Value
from argus.store.credentials import Credentials
from argus.store.histories import archive_name

_GRACE_SECONDS = 3_600
"""Content this young may be on its way into a history."""


class Collected(Value):
    missions: int
    objects: int
    freed_bytes: int


def collect(records: Records, *, older_than_seconds: float) -> Collected:
    now, store = time.time(), records.store
    ended = [mission for mission, _ in records.journal.entries() if mission.ended_at]
    old = [each for each in ended if each.ended_at and now - each.ended_at.timestamp() >= older_than_seconds]
    sizes = [_clear(records, mission) for mission in old]
    needed = store.reachable(_roots(records))
    freed = [store.discard(ref, unused_since=now - _GRACE_SECONDS) for ref in list(store) if ref not in needed]
    return Collected(missions=sum(map(bool, sizes)), objects=sum(map(bool, freed)), freed_bytes=sum(sizes) + sum(freed))


def _clear(records: Records, mission: Mission) -> int:
    """Its snapshots, any workspace that an abrupt end left, its keys, and what only its retries needed."""
    folder = records.home.missions / mission.id
    size = _size(folder)
    if folder.exists():
        asyncio.run(Workshop(folder, mission.charter.site, {}).close_all())
        shutil.rmtree(folder, ignore_errors=True)
    Credentials(records.home.credentials).forget(mission.id)
    records.store.forget(f"missions/{mission.id}")
    return size


def _roots(records: Records) -> Iterator[bytes]:
    """Every name, and the histories that have not been exported yet."""
    names = records.store.names()
    yield " ".join(names.values()).encode()
    for mission in (name.rpartition("/")[2] for name in names if name.startswith(f"{STARTED}/")):
        if archive_name(mission) not in names:
            with suppress(NotRunning):
                yield from (History(events=run.events).SerializeToString() for run in records.histories(mission))


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir())
