"""What each release stored still opens: its histories replay, and its mission in flight can be finished."""

import asyncio
import shutil
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock
from record import IN_FLIGHT, LESSON, PLACE

from argus.client.knowledge import Project
from argus.store import histories
from argus.upkeep.audit import audit, replay
from support.home import TestHome
from support.repo import Repo

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda file: file.name.removesuffix(".tar.xz"))
def old_home(request):
    with FileLock(f"{PLACE}.lock"):
        shutil.rmtree(PLACE, ignore_errors=True)
        with tarfile.open(request.param) as tar:
            tar.extractall(PLACE, filter="data")
        home = TestHome(PLACE / "home")
        yield home
        home.close()
        shutil.rmtree(PLACE)


def test_there_is_a_release_to_open():
    assert RELEASES


def test_its_record_reads_replays_and_rebuilds(old_home):
    records, stored = old_home._records, old_home.missions()
    assert [each.status for each in stored] == ["waiting", "cancelled", "no_go", "verified"]
    assert "+    return total(xs) / len(xs)" in old_home.report(stored[-1].id)
    assert [each.text for each in Project(records, PLACE / "repo").lessons()] == [LESSON["text"]]
    for mission in stored:
        runs = records.histories(mission.id)
        assert asyncio.run(replay(records.store, runs, histories.envelopes(records.store, mission.id, runs))) == []
        assert audit(records, mission.id).problems == ()
    (old_home.path / "journal.sqlite").unlink()
    assert old_home.missions() == stored


def test_its_mission_in_flight_goes_on_where_it_was(old_home, model):
    scripted = model(*IN_FLIGHT)
    done = old_home.settled(old_home.resume("last", base_url=scripted.url).id)
    assert (done.status, [each.step for each in scripted.seen_by("submit")]) == ("verified", [1, 2])
    assert Repo(PLACE / "repo").git("show", f"{done.branch}:kept.txt") == b"from before the upgrade\n"
