"""What each release stored still opens: its record is whole, and its mission in flight can be finished."""

import shutil
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from argus import Campaigns
from argus.client.knowledge import ProjectKnowledge
from argus.upkeep.audit import audit
from releases.record import IN_FLIGHT, LESSON, PLACE, chat
from support.home import TestHome
from support.repo import Repo

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda file: file.name.removesuffix(".tar.xz"))
def old_home(request):
    with FileLock(f"{PLACE}.lock"):
        shutil.rmtree(PLACE, ignore_errors=True)
        with tarfile.open(request.param) as tar:
            tar.extractall(PLACE, filter="data")
        with closing(TestHome(PLACE / "home")) as home:
            yield home
        shutil.rmtree(PLACE)


def test_there_is_a_release_to_open():
    assert RELEASES


def test_its_record_reads_passes_its_audit_and_rebuilds(old_home):
    records, stored = old_home._records, old_home.missions()
    assert [each.status for each in stored] == ["waiting", "cancelled", "no_go", "verified", "verified", "waiting"]
    assert "+    return total(xs) / len(xs)" in old_home.report(stored[3].id)
    assert (stored[2].draft is not None, b"* 1.5" in old_home.diff(stored[2].id)) == (True, True)
    assert [each.text for each in ProjectKnowledge(records, PLACE / "repo").lessons()] == [LESSON["text"]]
    for mission in stored:
        assert audit(records, mission.id).problems == ()
    (old_home.path / "journal.sqlite").unlink()
    assert old_home.missions() == stored


def test_its_mission_in_flight_goes_on_where_it_was(old_home, model):
    scripted = model(*IN_FLIGHT)
    done = old_home.settled(old_home.resume("last", base_url=scripted.url).id)
    assert (done.status, [each.step for each in scripted.seen_by("submit")]) == ("verified", [1, 2])
    assert Repo(PLACE / "repo").git("show", f"{done.branch}:kept.txt") == b"from before the upgrade\n"


@pytest.mark.slow
def test_its_playbook_campaign_and_chat_go_on(old_home, model):
    [question] = [wait for wait in old_home.waits() if wait.choices is not None]
    old_home.resume(old_home.pause(question.mission).id, model="openai-chat:scripted", base_url=model().url)
    done = old_home.settled(old_home.answer(question.id, "Mine").id)
    assert Repo(PLACE / "repo").git("show", f"{done.branch}:named") == b'Mine ["a", "b"]\n'
    campaign = Campaigns(old_home.path).add("tidy", "One more.")
    assert (campaign.status, campaign.solved, len(campaign.backlog)) == ("paused", 1, 2)
    done, chat_model = chat(old_home, "And now?", "--continue")
    chat_model.close()
    assert (done.code, "RM-1" in chat_model.requests[0].text) == (0, True)
