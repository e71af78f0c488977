import pytest

from support.fleet import WORKERS_KEY
from support.holds import delivered
from support.home import TestHome
from support.model import BREAK, FIX, SUBMIT, bash, plan, write
from support.repo import FIXED

pytestmark = pytest.mark.fleet


def test_a_mission_is_replayed_and_followed_up_by_others_than_those_that_ran_it(start_worker, repo, model, tmp_path):
    [first], client = start_worker(1), TestHome(tmp_path / "client")
    repo.put("draft.txt", "uncommitted\n")
    two = plan({"id": "notes"}, {"id": "fix", "needs": ["notes"]})
    original = client.run(
        repo, model(write("notes.txt", "kept\n"), SUBMIT, BREAK, SUBMIT, propose_plan=two), max_attempts=1
    )
    assert original.status == "failed"
    client.archived(original.id)
    first.destroy()
    start_worker(1)
    repo.commit({"draft.txt": "moved on\n"})
    repo.put("scratch/ignored", "today's")

    stranger, again = TestHome(tmp_path / "stranger"), model(bash("cat scratch/ignored > log"), FIX, SUBMIT)
    replay = stranger.settled(stranger.replay(original.id, "fix", model="openai-chat:better", base_url=again.url).id)
    files = [delivered(repo, replay, name) for name in ("stats.py", "notes.txt", "draft.txt", "log")]
    assert files == [FIXED, "kept\n", "uncommitted\n", "today's"]
    assert {(each.closing, each.key) for each in again.requests} == {
        ("submit", WORKERS_KEY),
        ("give_verdict", WORKERS_KEY),
    }

    stranger.archived(replay.id)
    assert stranger.cli("gc", "--older-than", "0").code == 0
    assert not stranger._records.store.listed(f"missions/{replay.id}")
    assert "+    return total(xs) / len(xs)" in client.compare(original.id, replay.id).patch
    more = client.settled(
        client.launch(repo, model(write("more.txt", "added\n"), SUBMIT), "Add more.", follows=replay.id)
    )
    assert [delivered(repo, more, name) for name in ("stats.py", "more.txt")] == [FIXED, "added\n"]
    assert repo.git("rev-parse", f"{more.branch}^").decode().strip() == replay.commit
