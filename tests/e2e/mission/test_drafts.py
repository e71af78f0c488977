"""Work is kept: a draft for a mission with no result, a patch for the next attempt, and follow-ups."""

import pytest

from argus import InputError
from argus.upkeep.gc import clear_missions
from support.home import IS_FIXED, PYTEST, eventually
from support.model import BREAK, FIX, SUBMIT, bash, edit, submit, write
from support.repo import Repo

VETO = {"verdict": "reject", "reason": "It lacks VT-3."}
AT_ONCE = {"max_revisions": 0}


def follow_up(argus, mission, scripted, intent="Go on.", **options):
    options = {"model": "openai-chat:scripted", "base_url": scripted.url, "max_attempts": 1, **options}
    return argus.settled(argus.start(intent, follows=mission, **options).id)


def test_the_draft_is_the_best_attempt_and_not_the_last(argus, repo, model):
    scripted = model(FIX, SUBMIT, BREAK, SUBMIT, give_verdict=VETO)
    done = argus.run(repo, scripted, review="always", terms=AT_ONCE)
    assert (done.status, done.branch, done.draft.reason) == ("failed", None, "The Reviewer: It lacks VT-3.")
    assert (b"/ len(xs)" in argus.diff(done.id), b"* 1.5" in argus.diff(done.id)) == (True, False)
    assert "## Draft" in argus.report(done.id)
    with pytest.raises(InputError, match="Add --draft for its best attempt"):
        argus.apply(done.id)
    assert "the draft (not verified)" in argus.cli("apply", done.id, "--draft", cwd=repo.path).stdout
    assert repo.git("status", "--porcelain") == b" M stats.py\n"


def test_a_cancelled_mission_keeps_what_was_never_submitted(argus, repo, model):
    mission = argus.launch(repo, model(write("half.py", "x = 1\n"), bash("sleep 500")))
    eventually(lambda: "sleep" in argus.mission(mission).activity)
    done = argus.cancel(mission)
    assert (done.status, "has not been checked" in done.draft.reason) == ("cancelled", True)
    assert b"+x = 1" in argus.diff(mission)
    assert not repo.git("for-each-ref", "refs/heads/argus")
    assert not (argus.path / "missions" / mission / "workspaces").exists()
    with pytest.raises(InputError, match="already ended"):
        argus.steer(mission, "Too late.")
    finished = follow_up(argus, mission, model(FIX, SUBMIT))
    assert repo.git("show", f"{finished.branch}:half.py") == b"x = 1\n"


def test_the_next_attempt_can_start_from_the_rejected_patch(argus, repo, model):
    mend = edit("stats.py", " * 1.5", "")
    keep = {"decision": "persist", "reason": "Nearly right.", "keep_patch": True}
    scripted = model(write("kept", "x"), BREAK, SUBMIT, mend, FIX, SUBMIT, decide=keep)
    done = argus.run(repo, scripted, terms=AT_ONCE)
    assert (done.status, len(done.rejected_routes)) == ("verified", 1)
    assert repo.git("diff", "--name-only", "HEAD", done.branch).split() == [b"kept", b"stats.py"]
    assert all("still in your copy" in scripted.seen_by(role)[-1].text for role in ("propose_plan", "submit"))


def test_a_follow_up_cannot_launder_a_draft(argus, repo, model):
    failed = argus.run(repo, model(FIX, BREAK, SUBMIT), max_attempts=1, terms=AT_ONCE)
    scripted = model(write("NOTES.md", "x"), SUBMIT)
    again = follow_up(argus, failed.id, scripted, "Add notes.")
    assert (again.status, again.follows, "broke what passed at the base" in again.reason) == ("failed", failed.id, True)
    assert [check.name for check in again.checks] == [check.name for check in failed.checks]
    assert all(words in scripted.requests[0].text for words in (failed.intent, "A dead end", "It ended as failed"))


@pytest.mark.slow
def test_a_follow_up_builds_on_a_result_that_the_user_has_merged(argus, repo, model):
    first = argus.run(repo, model(FIX, submit(left_undone=["The notes, LU-5."])))
    repo.git("merge", "-q", first.branch)
    scripted = model(edit("stats.py", "/ len(xs)", "/ len(xs)  # exact"), SUBMIT)
    second = follow_up(argus, first.id, scripted, "Add the notes.")
    assert (first.status, second.status) == ("partial", "verified")
    assert repo.git("rev-parse", f"{second.branch}~").decode().strip() == first.commit
    assert all(words in scripted.seen_by("give_verdict")[0].text for words in ("LU-5", "(len(xs) + 1)"))
    assert argus.apply(second.id)
    assert "# exact" in (repo.path / "stats.py").read_text()


@pytest.mark.slow
def test_a_follow_up_outlives_gc_and_takes_the_earlier_intent(argus, repo, model):
    failed = argus.run(repo, model(FIX, SUBMIT, give_verdict=VETO), review="always", max_attempts=1, verify=[PYTEST])
    assert argus.cli("gc", "--older-than", "0").code == 0
    again = follow_up(argus, failed.id, model(SUBMIT), None)
    assert (again.status, again.intent) == ("verified", failed.intent)


def test_only_a_mission_that_has_ended_is_followed_up_and_in_its_own_repository(argus, repo, model, tmp_path):
    waiting = argus.run(repo, model(), max_tokens=10)
    with pytest.raises(InputError, match="has not ended"):
        argus.start("More.", follows=waiting.id)
    argus.cancel(waiting.id)
    with pytest.raises(InputError, match="Nothing was changed"):
        argus.start("More.", follows=waiting.id, repo=Repo(tmp_path / "other").path)


@pytest.mark.slow
def test_last_and_apply_keep_to_the_repository_that_the_user_is_in(argus, repo, model, tmp_path):
    other, fresh = Repo(tmp_path / "other"), Repo(tmp_path / "fresh")
    other.git("pull", "-q", repo.path)
    mine, theirs = (argus.run(each, model(FIX, SUBMIT), verify=[IS_FIXED]).id for each in (repo, other))
    assert argus.cli("show", "last", "--json", cwd=repo.path / "tests").json["id"] == mine
    assert argus.cli("show", "last", "--json").json["id"] == theirs
    assert f"The last one elsewhere is {theirs}" in argus.cli("show", "last", cwd=fresh.path).stderr
    refused = argus.cli("apply", theirs, cwd=repo.path)
    assert (refused.code, str(other.path) in refused.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == other.git("status", "--porcelain") == b""


@pytest.mark.slow
def test_clearing_spares_a_draft_and_a_mission_that_is_followed_up(own_home, repo, model):
    draft = own_home.run(repo, model(BREAK, SUBMIT), max_attempts=1, terms=AT_ONCE)
    followed, spare = (own_home.run(repo, model(FIX, SUBMIT)) for _ in range(2))
    own_home.settled(own_home.start("More.", follows=followed.id, max_tokens=10).id)
    clear_missions(own_home._records, older_than_seconds=0)
    assert [(own_home.path / "missions" / each.id).exists() for each in (draft, followed, spare)] == [True, True, False]
