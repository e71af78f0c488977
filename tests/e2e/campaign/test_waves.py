"""Campaigns at work, on a real server, repository and sandbox."""

import os
import threading
import time

import pytest

from argus.core.campaign.rules import MOST_LANDING_ERRORS
from argus.core.errors import InputError
from support.campaigns import TIMEOUT_SECONDS, job, states
from support.home import IS_FIXED, IS_INTACT, KEY, eventually
from support.model import bash, refusal
from support.repo import FIXED

slow = pytest.mark.slow


def test_items_build_on_the_branch_and_leave_the_checkout_alone(campaigns, repo, argus):
    repo.put("scratch/tool", "ignored\n")
    repo.put("draft.txt", "uncommitted\n")
    repo.put("stats.py", "half an edit")
    before = repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD"), (repo.path / ".git/index").read_bytes()
    campaign = campaigns.begin(time_zone="asia/tokyo")
    campaigns.add(campaign, job("(cat scratch/tool; ls) > a"), name="first", priority="low")
    campaigns.add(campaign, job("cp a b"), priority=0, needs=["first"], verify=["test -e b"])

    view = campaigns.wave(campaign)

    assert states(view) == ["done", "done"], view
    assert campaigns.file(view, "b").split() == ["ignored", "a", "scratch", "stats.py", "tests"]
    assert before[2] == (repo.path / ".git/index").read_bytes()
    assert before[:2] == (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD"))
    [wave] = view.waves
    missions = [argus.mission(each.id) for each in wave.missions]
    tokens = sum(each.usage.input_tokens + each.usage.output_tokens for each in missions)
    assert [each.status for each in missions] == ["reviewed", "verified"]
    assert (wave.solved, wave.tokens_per_solved, view.budget.spent_today.tokens) == (2, round(tokens / 2), tokens)
    assert view.budget.reserved.tokens == 0
    assert KEY not in view.model_dump_json()


@slow
def test_a_late_result_lands_only_if_it_still_passes_when_merged(campaigns, campaign_model, repo, argus):
    both_started = threading.Barrier(2)

    def script(closing, brief):
        if closing == "propose_plan" and "not kept" not in brief:
            both_started.wait(TIMEOUT_SECONDS)
        return ("decide", {"decision": "stop", "reason": "Only one may exist."}) if closing == "decide" else None

    campaign_model.script = script
    campaign = campaigns.begin(job("touch a"), job("touch b"), parallel=2, verify=["test ! -e a || test ! -e b"])

    view = campaigns.wave(campaign)

    assert sorted(states(view)) == ["done", "failed"]
    assert len({"a", "b"} & set(repo.git("ls-tree", "--name-only", view.branch).decode().split())) == 1
    [returned] = [each for each in view.waves[0].missions if each.fate == "returned"]
    assert "does not pass" in returned.note
    assert repo.git("rev-parse", f"argus/{returned.id}")
    assert f"{returned.item} was queued again" in argus.cli("campaign", "show", "last").stdout
    assert campaigns.replays(campaign)


@slow
def test_a_waiting_mission_blocks_nothing_and_outlives_a_continue_as_new(campaigns, campaign_model, repo, argus):
    campaign_model.script = lambda closing, brief: "slow" in brief and refusal(429, "No credit.", "insufficient_quota")
    campaign = campaigns.begin(job("touch slow"), job("touch quick"))
    view = campaigns.wave(campaign)
    waiting = view.backlog[0].mission
    assert states(view) == ["working", "done"]
    assert view.problems == (f"Mission {waiting} is waiting. See `argus show {waiting}`.",)
    with pytest.raises(InputError, match="--force"):
        campaigns.delete(campaign)

    campaigns.continue_as_new(campaign)
    repo.commit({"upstream.txt": "new\n"})
    view = campaigns.wave(campaign)
    assert (len(view.waves), view.waves[-1].missions, view.waves[-1].notes) == (2, (), ("Merged main.",))

    campaign_model.script = lambda closing, brief: None
    argus.resume(waiting)
    view = campaigns.when(campaign, lambda view: states(view) == ["done", "done"])
    assert [campaigns.file(view, name) for name in ("slow", "quick", "upstream.txt")] == ["", "", "new\n"]
    assert view.waves[0].solved == 2
    argus.archived(waiting)
    assert argus.cli("audit", waiting).code == 0


@slow
def test_a_result_waits_to_land_for_as_long_as_the_branch_cannot_be_written(campaigns, repo):
    campaign = campaigns.begin(job("echo ours > notes"))
    repo.put(lock := f".git/refs/heads/{campaigns.get(campaign).branch}.lock", "")
    for _ in range(MOST_LANDING_ERRORS):
        view = campaigns.wave(campaign)
    assert (states(view), "could not be advanced" in " ".join(view.problems)) == (["working"], True)

    (repo.path / lock).unlink()
    view = campaigns.wave(campaign)
    assert (states(view), campaigns.file(view, "notes")) == (["done"], "ours\n")
    assert len(repo.git("log", "--branches", "--format=%H", "--grep=Argus-Mission").split()) == 1


def test_a_conflict_upstream_or_a_checked_out_branch_loses_nothing_and_is_told_once(campaigns, repo, argus, tmp_path):
    notices = tmp_path / "notices"
    argus.configure(notify={"command": ["sh", "-c", 'cat >> "$0"; echo >> "$0"', str(notices)]})
    campaign = campaigns.begin(job("echo ours > notes"))
    branch = campaigns.get(campaign).branch
    repo.git("worktree", "add", "-q", tmp_path / "review", branch)
    start = repo.git("rev-parse", branch)

    view = campaigns.wave(campaign)
    assert (states(view), repo.git("rev-parse", branch)) == (["working"], start)
    assert "is checked out" in view.problems[0]

    repo.git("worktree", "remove", tmp_path / "review")
    repo.commit({"notes": "theirs\n"})
    view = campaigns.wave(campaign)
    assert (states(view), campaigns.file(view, "notes")) == (["done"], "ours\n")
    assert "main was not merged, because it conflicts in notes" in view.problems[0]
    assert "conflicts in notes" in campaigns.wave(campaign).waves[-1].problems[0]
    assert sum('"problem"' in line and "conflicts in notes" in line for line in notices.read_text().splitlines()) == 1

    repo.git("switch", "-q", branch)
    repo.git("merge", "-q", "-X", "theirs", "main")
    repo.git("switch", "-q", "main")
    view = campaigns.wave(campaign)
    assert (view.problems, view.commit) == ((), repo.git("rev-parse", branch).decode().strip())


@slow
def test_a_daemon_adds_one_item_when_it_turns_red_and_a_rescue_is_counted(campaigns, campaign_model, repo):
    broken = (repo.path / "stats.py").read_text()
    repo.commit({"stats.py": FIXED})
    campaign = campaigns.begin(daemons=[IS_FIXED, "no-such-program"], review="always")
    view = campaigns.wave(campaign)
    assert (view.backlog, len(view.problems)) == ((), 1)
    assert "no-such-program" in view.problems[0]
    campaigns.drop_daemon(campaign, "no-such-program")

    answers = {
        "submit": [bash("sed -i 's/(len(xs) + 1)/len(xs)/' stats.py")],
        "give_verdict": [("give_verdict", {"verdict": "revise", "reason": "Look again."})],
    }
    campaign_model.script = lambda closing, brief: answers.get(closing) and answers[closing].pop()
    repo.commit({"stats.py": broken})
    campaigns.wave(campaign)
    view = campaigns.wave(campaign)

    assert [(item.source, item.state) for item in view.backlog] == [("daemon", "done")]
    assert (campaigns.file(view, "stats.py"), view.daemons[0].red) == (FIXED, False)
    assert [wave.review_rescues for wave in view.waves] == [0, 1, 0]


@slow
def test_the_manager_fills_an_empty_backlog_within_its_bounds(campaigns, campaign_model):
    items = [{"text": job("touch a")}, {"text": job("cp a b"), "after": [0], "priority": 0}, {"text": job("touch c")}]
    answers = [refusal(401, "Bad key."), *(("propose_items", {"items": each, "reason": "So."}) for each in (items, []))]
    campaign_model.script = lambda closing, brief: closing == "propose_items" and answers.pop(0)
    campaign = campaigns.begin(propose=2)

    assert "The Manager added nothing" in campaigns.wave(campaign).problems[0]
    *_, view = (campaigns.wave(campaign) for _ in range(3))

    assert [(item.source, item.state) for item in view.backlog] == [("manager", "done")] * 2
    asked = [brief for closing, brief in campaign_model.briefs if closing == "propose_items"]
    assert len(asked) == 3, "it is not asked about the same commit twice"
    assert f"done: {job('cp a b')}" in asked[-1]
    assert view.waves[2].spent.tokens > 0
    assert view.budget.spent.tokens == sum(wave.spent.tokens for wave in view.waves)
    assert campaigns.replays(campaign)


def test_a_mission_that_is_given_more_than_its_campaign_has_says_so(campaigns, campaign_model, argus):
    campaign = campaigns.begin(job("touch it"), total_tokens="500k", max_tokens=10)
    mission = campaigns.wave(campaign).backlog[0].mission
    assert "is passed" not in argus.cli("resume", mission, "--max-tokens", 20).stderr
    campaign_model.script = lambda closing, brief: refusal(402, "No credit.")
    argus.settled(mission)
    overrun = "The total budget of 500,000 tokens is passed: what is spent or reserved comes to 2,000,000 tokens."
    assert overrun in argus.cli("resume", mission, "--max-tokens", "2M").stderr
    eventually(lambda: overrun in " ".join(campaigns.get(campaign).problems))


@slow
def test_the_budget_holds_back_missions_and_a_terminated_one_frees_its_share(campaigns, campaign_model, argus):
    campaign_model.script = lambda closing, brief: (
        closing == "submit" and "slow" in brief and refusal(402, "No credit.")
    )
    campaign = campaigns.begin(job("touch slow"), job("touch next"), daily_tokens="150k", max_tokens="100k", parallel=2)
    view = campaigns.wave(campaign)
    assert states(view) == ["working", "queued"]
    assert "The daily budget has no room" in view.problems[-1]

    campaigns.terminate(view.backlog[0].mission)
    view = campaigns.wave(campaign)
    assert states(view) == ["dropped", "done"]
    assert view.waves[0].spent.tokens > 0

    campaigns.resume(campaign, total_tokens=100_001)
    campaigns.retry(campaign, view.backlog[0].id)
    view = campaigns.wave(campaign)
    assert (states(view), view.waves[-1].missions) == (["queued", "done"], ())
    assert "The total budget has no room" in view.problems[0]


@slow
def test_deleting_cancels_its_missions_and_gc_keeps_what_it_needs(campaigns, campaign_model, repo, argus, tmp_path):
    campaign_model.script = lambda closing, brief: refusal(402, "No credit.")
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/check.sh").write_text("true # held out\n")
    (tmp_path / "terms.yaml").write_text("held_out: [{run: sh check.sh, files: hidden}]")
    campaign = campaigns.begin(
        *(job(f"touch {name} # {'x' * 7_000}") for name in "abcde"),
        contract=tmp_path / "terms.yaml",
        verify=[IS_INTACT],
        wave_size=1,
    )
    for file in argus.path.glob("store/v1/objects/*/*"):
        os.utime(file, (time.time() - 7_200,) * 2)
    assert argus.cli("gc", "--older-than", "0").code == 0
    argus.kill("workers")

    view = campaigns.wave(campaign)
    assert [line.split()[-3] for line in view.waves[0].baseline] == ["pass", "pass"]
    campaigns.delete(campaign, force=True)

    assert (campaigns.all(), argus.mission(view.backlog[0].mission).status) == ([], "cancelled")
    assert not (argus.path / "credentials/v1" / campaign).exists()
    assert not list(argus.path.glob(f"missions/{campaign}-*"))
    assert repo.git("rev-parse", view.branch)
