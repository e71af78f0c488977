"""Freeing the disk. What a live mission, a campaign, a report, an audit, a replay or knowledge needs is kept."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from temporalio.api.history.v1 import History

from argus.activities.sandbox.docker.engine import Engine
from argus.activities.workspace import Workspaces
from argus.client.records import Records
from argus.client.temporal_calls import NotRunning
from argus.config.fleet import located
from argus.core.errors import ArgusError
from argus.core.mission.replay import snapshots_in
from argus.core.mission.state import Mission
from argus.core.values import Value
from argus.core.workspace import SandboxSpec
from argus.repository.snapshot_pack import packed
from argus.store import baselines, pull_requests
from argus.store.campaigns import CampaignRecords
from argus.store.chats import Chats
from argus.store.content import STARTED
from argus.store.credentials import Credentials
from argus.store.histories import archive_name
from argus.system import disk, supervisors

USUAL_AGE_SECONDS = 86_400
_GRACE_SECONDS = 3_600
"""Content this young may be on its way into a history."""


class Collected(Value):
    missions: int
    objects: int
    freed_bytes: int


def collect(records: Records, *, older_than_seconds: float) -> Collected:
    now, store = time.time(), records.store
    if disk.is_full(records.home):
        disk.release_reserve(records.home)
    sizes = clear_missions(records, older_than_seconds, with_drafts=True)
    sizes += [_clear(records, sandbox_spec) for sandbox_spec in _abandoned_copies(records)]
    for host in {
        mission.spec.sandbox_spec.docker_host
        for mission, _ in records.journal.entries()
        if mission.spec.sandbox_spec.sandbox == "docker"
    }:
        Engine(host).reap(records.home.missions, only_orphans=True)
    needed = store.reachable(_roots(records))
    freed = [store.discard(ref, unused_since=now - _GRACE_SECONDS) for ref in list(store) if ref not in needed]
    return Collected(missions=sum(map(bool, sizes)), objects=sum(map(bool, freed)), freed_bytes=sum(sizes) + sum(freed))


def clear_missions(
    records: Records, older_than_seconds: float = USUAL_AGE_SECONDS, *, with_drafts: bool = False
) -> list[int]:
    """Returns the bytes freed for each. Work that is on no branch is cleared only once its snapshots are packed."""
    with_sandboxes, alive = _with_sandboxes(records), [each.spec for each, _ in records.journal.entries(alive=True)]
    followed = {earlier.mission for each in alive for earlier in (each.predecessor, each.replay) if earlier}
    baselines.forget_old(records.store)
    sizes = []
    for mission, _ in records.journal.entries():
        if (name := mission.id) in followed or not mission.ended_at:
            continue
        age = time.time() - mission.ended_at.timestamp()
        on_no_branch = bool(mission.work and not mission.delivery and mission.status != "answered")
        due = name in with_sandboxes or (age >= older_than_seconds and (with_drafts or not on_no_branch))
        if due and (_pack_snapshots(records, mission) or not on_no_branch):
            sizes.append(_clear(records, mission.spec.sandbox_spec, keep_keys=mission.is_followed))
        elif name in with_sandboxes:
            asyncio.run(Workspaces(records.home.missions / name, mission.spec.sandbox_spec, {}).close_all())
    return sizes


def _with_sandboxes(records: Records) -> set[str]:
    """The missions whose sandboxes still run. A terminated one can neither close them nor tell the journal."""
    owners = {each.owner for each in supervisors.alive(records.home)}.intersection(records.journal.ids())
    for mission in owners:
        records.catch_up(mission)
    return owners & {each.owner for each in supervisors.alive(records.home)}  # one may have ended normally meanwhile


def _pack_snapshots(records: Records, mission: Mission) -> bool:
    """False if they are too large to keep, or the disk has no room."""
    with suppress(ArgusError, OSError):
        packs = records.snapshots(mission)
        if mission.base and (repository := packs.repository(mission.id)):
            trees = snapshots_in(envelope for _, envelope in records.journal.events(mission.id))
            return packs.keep(mission.id, packed(mission.spec.sandbox_spec, repository, mission.base, trees))
        return True
    return False


def _clear(records: Records, sandbox_spec: SandboxSpec, *, keep_keys: bool = False) -> int:
    """Delete a mission's snapshots, any workspace that an abrupt end left, its keys, and what only its retries
    needed.
    """
    folder = records.home.missions / sandbox_spec.mission
    size = _size(folder)
    if folder.exists():
        asyncio.run(Workspaces(folder, sandbox_spec, {}).close_all())
        shutil.rmtree(folder, ignore_errors=True)
    if not keep_keys:
        Credentials(records.home.credentials).forget(sandbox_spec.mission)
    records.store.forget(f"missions/{sandbox_spec.mission}")
    return size


def _abandoned_copies(records: Records) -> Iterator[SandboxSpec]:
    """A campaign uses one at a time, so all but its latest are left over from some failure."""
    for campaign in CampaignRecords(records.store).all():
        for folder in records.home.missions.glob(f"{campaign.id}-b*"):
            if campaign.ending or int(folder.name.rpartition("b")[2]) < campaign.branch_copies:
                yield campaign.pattern.sandbox_spec.but(mission=folder.name)


def _roots(records: Records) -> Iterator[bytes]:
    """Every name, the histories that have not been exported yet, and each chat and campaign."""
    names = records.store.names()
    yield " ".join(names.values()).encode()
    followed = set(map(pull_requests.mission_of, pull_requests.unarchived(records.store)))
    for mission in (name.rpartition("/")[2] for name in names if name.startswith(f"{STARTED}/")):
        if archive_name(mission) not in names or mission in followed:
            with suppress(NotRunning):
                yield from (History(events=run.events).SerializeToString() for run in records.histories(mission))
    chats = Chats(records.home.chats)
    yield from (file.read_bytes() for file in chats.files())  # unparsed, so that a damaged one keeps its content
    for chat in chats.all():
        with suppress(NotRunning):
            runs = records.remote.latest_run(chat.session) if chat.in_flight else []
            yield from (History(events=run.events).SerializeToString() for run in runs)
    campaigns = CampaignRecords(records.store)
    yield from (campaign.model_dump_json().encode() for campaign in campaigns.all())
    for campaign in set(campaigns.ids()) - {each.id for each in campaigns.all() if each.ending}:
        with suppress(NotRunning):
            yield from (History(events=run.events).SerializeToString() for run in records.remote.latest_run(campaign))


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir())


if __name__ == "__main__":  # as the keeper runs it
    clear_missions(Records(located()))
