import subprocess

import pytest

from argus import InputError
from support.campaigns import TestCampaigns, job, states
from support.fleet import WORKERS_KEY, stored_bytes
from support.holds import HOLD, held, release
from support.home import TestHome
from support.repo import Repo

pytestmark = pytest.mark.fleet


def test_a_campaign_lands_each_item_once_though_a_worker_and_its_disk_are_lost(
    start_worker, repo, campaign_model, tmp_path
):
    [first], home = start_worker(1), TestHome(tmp_path / "client")
    repo.git("config", "user.name", "Ada")
    repo.git("config", "user.email", "ada@example.com")
    repo.put("scratch/tool", "ignored\n")
    campaigns = TestCampaigns(home, repo, campaign_model)
    campaign = campaigns.begin(
        job("cat scratch/tool | tee -a a"), job(f"{HOLD}; echo once | tee -a b"), name="tidy", parallel=2
    )
    repo.commit({"upstream.txt": "later\n"})
    campaigns.trigger(campaign)
    away = repo.path.rename(tmp_path / "out of the workers' reach")

    late = campaigns.when(campaign, lambda view: states(view) == ["done", "working"]).backlog[1].mission
    held(first, late)
    first.destroy()
    [second] = start_worker(1)
    release(held(second, late))
    view = campaigns.when(campaign, lambda view: view.waves[-1].ended_at)
    away.rename(repo.path)

    assert (states(view), view.problems, len(view.waves[0].missions)) == (["done", "done"], (), 2)
    assert home.cli("campaign", "show", "tidy").stderr == ""
    assert [campaigns.file(view, name) for name in ("a", "b", "upstream.txt")] == ["ignored\n", "once\n", "later\n"]
    tip = repo.git("log", "-1", "--format=%H|%an|%s", view.branch).decode().strip()
    assert tip == f"{view.commit}|Ada|Merge argus/{late} into {view.branch}"
    assert home.fetch(late).commit == repo.git("rev-parse", f"{view.branch}^2").decode().strip()
    assert repo.git("rev-parse", f"argus/{late}") == repo.git("rev-parse", f"{view.branch}^2")
    repo.git("fsck", "--strict")
    home.archived(late)
    assert WORKERS_KEY.encode() not in stored_bytes(home)
    assert not (home.path / "credentials").exists()
    assert campaigns.replays(campaign)


def test_another_client_resolves_a_conflict_with_the_upstream_and_keeps_the_branch_when_it_deletes(
    start_worker, repo, campaign_model, tmp_path
):
    start_worker(1)
    ours = TestCampaigns(TestHome(tmp_path / "client"), repo, campaign_model)
    with pytest.raises(InputError, match="cannot reach your repository"):
        ours.begin(issues="argus")
    campaign = ours.begin(name="tidy", propose=1)
    campaign_model.script = lambda closing, brief: (closing, {"items": [], "reason": "All is tidy."})
    subprocess.run(["git", "clone", "-q", repo.path, tmp_path / "clone"], check=True)
    clone, home = Repo(tmp_path / "clone"), TestHome(tmp_path / "stranger")
    theirs = TestCampaigns(home, clone, campaign_model)
    (other := Repo(tmp_path / "other")).commit({"unrelated": ""})
    with pytest.raises(InputError, match="campaign sync tidy --repo DIR"):
        theirs.delete("tidy")
    with pytest.raises(InputError, match="shares no history"):
        theirs.sync("tidy", repo=other.path)

    branch = home.cli("campaign", "sync", "tidy", "--repo", clone.path, "--json").json["branch"]
    for name in (branch, "main"):
        clone.git("switch", "-q", name)
        clone.commit({"notes": name})
    assert "conflicts in notes" in theirs.wave(campaign).problems[0]
    clone.git("switch", "-q", branch)
    clone.git("merge", "-q", "-X", "ours", "-m", "Resolve", "main")
    clone.git("switch", "-q", "main")
    theirs.sync("tidy")
    view = ours.wave(campaign)
    assert (view.problems, view.commit) == ((), clone.git("rev-parse", branch).decode().strip())
    assert "All is tidy." in view.waves[-1].notes[-1]

    assert (theirs.pause("tidy").status, ours.resume("tidy").status) == ("paused", "active")
    ours.delete("tidy")
    assert (theirs.all(), ours.file(view, "notes")) == ([], branch)
    assert not [name for name in home._records.store.listed() if campaign in name]
