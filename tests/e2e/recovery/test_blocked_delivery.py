"""Work that has passed is kept when its branch cannot be written."""

import os
import subprocess
from itertools import dropwhile

import pytest

from support.holds import HOLD, delivered, finish, held, next_wait
from support.home import eventually
from support.model import FIX, SUBMIT, bash, effect, write
from support.repo import FIXED


def under_way(argus, repo, model, **options):
    mission = argus.launch(repo, model(FIX, bash(HOLD), SUBMIT), **options)
    held(argus, mission)
    return mission


def test_a_mission_waits_for_its_repository_to_come_back(argus, repo, model, tmp_path):
    mission = under_way(argus, repo, model)
    moved = repo.path.rename(tmp_path / "moved")
    finish(argus, mission)
    assert f"{repo.path} is gone" in next_wait(argus, mission, "question").question
    moved.rename(repo.path)
    argus.resume(mission)
    assert delivered(repo, argus.settled(mission), "stats.py") == FIXED


@pytest.mark.slow
def test_a_cancel_during_that_wait_leaves_the_work_to_be_applied(argus, repo, model, tmp_path):
    mission = under_way(argus, repo, model)
    moved = repo.path.rename(tmp_path / "moved")
    assert finish(argus, mission).status == "waiting"
    argus.cancel(mission)
    view = argus.follow(mission, until=lambda view: view.ended_at)
    assert (view.status, view.branch) == ("cancelled", None)
    assert f"argus apply {mission}" in view.reason
    assert "+    return total(xs) / len(xs)" in argus.cli("diff", mission).stdout
    moved.rename(repo.path)
    assert argus.apply(mission)
    assert (repo.path / "stats.py").read_text() == FIXED


@pytest.mark.parametrize(("options", "said"), [("ro", "cannot be written"), ("size=4k", "disk is full")])
@pytest.mark.slow
def test_a_mission_waits_for_a_repository_that_cannot_be_written(argus, repo, model, options, said):
    objects = repo.path / ".git/objects"
    kept = objects.rename(repo.path / ".git/kept")
    objects.mkdir()
    if os.getuid() or subprocess.run(["mount", "-t", "tmpfs", "none", objects], check=False).returncode:
        pytest.skip("mounting takes root")
    try:
        repo.put(".git/objects/info/alternates", f"{kept}\n")
        mission = under_way(argus, repo, model)
        subprocess.run(["mount", "-o", f"remount,{options}", objects], check=True)
        finish(argus, mission)
        question = next_wait(argus, mission, "question").question
        assert (str(repo.path) in question, said in question) == (True, True), question
        subprocess.run(["mount", "-o", "remount,rw,size=10m", objects], check=True)
        argus.resume(mission)
        assert delivered(repo, argus.settled(mission), "stats.py") == FIXED
    finally:
        subprocess.run(["umount", "-l", objects], check=True)


def test_the_result_and_its_effect_name_the_branch_that_was_made(argus, repo, model):
    repo.git("branch", "argus")
    effects = {"publish": {"run": "echo {branch}", "when": "accepted"}}
    mission = argus.launch(repo, model(FIX, SUBMIT), terms={"effects": effects})
    wait = next_wait(argus, mission, "approval")
    assert f"echo argus-{mission}" in wait.question
    argus.approve(wait.id)
    view = argus.settled(mission)
    assert (view.branch, delivered(repo, view, "stats.py")) == (f"argus-{mission}", FIXED)
    assert f"the branch is argus-{mission}" in view.reason


@pytest.mark.parametrize(("blocked", "status"), [(False, "verified"), (True, "cancelled")])
@pytest.mark.slow
def test_a_cancel_is_not_lost_on_a_mission_that_is_stopping_with_a_result(
    argus, repo, model, tmp_path, blocked, status
):
    """An effect that has begun is seen to its end, which holds the mission in the middle of stopping."""
    repo.commit({"score": "10\n"})
    slow = f"touch {tmp_path}/begun; until [ -e {tmp_path}/over ]; do sleep 0.05; done"
    effects = {"slow": {"run": ["sh", "-c", slow]}, "push": {"run": f"touch {tmp_path}/pushed", "when": "accepted"}}
    metric = {"kind": "metric", "run": "cat score", "better": "lower", "keep_improving": True}
    terms = {"verify": [metric], "effects": effects, "leases": list(effects)}
    mission = argus.launch(repo, model(write("score", "7\n"), SUBMIT, effect("slow")), terms=terms)
    try:
        eventually((tmp_path / "begun").exists)
        if blocked:
            repo.path.rename(tmp_path / "moved")
        remote, (session,) = argus._records.remote, argus._records.entry(mission).mission.sessions
        handle = remote._client.get_workflow_handle(mission)
        remote.run(remote._client.get_workflow_handle(session).terminate())

        def is_stopping():
            kinds = [event.WhichOneof("attributes") for event in remote.run(handle.fetch_history()).events]
            since = dropwhile("child_workflow_execution_terminated_event_attributes".__ne__, kinds)
            return "workflow_task_completed_event_attributes" in since

        eventually(is_stopping)
        remote.run(handle.signal("cancel"))
    finally:
        (tmp_path / "over").touch()
    assert (argus.settled(mission).status, (tmp_path / "pushed").exists()) == (status, False)
