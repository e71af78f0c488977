"""Leases that are given in advance, and effects that run on acceptance."""

import pytest

from support.effects import granted
from support.holds import HOLD, held, next_wait, release
from support.home import eventually
from support.model import FIX, SUBMIT, bash, effect


@pytest.mark.slow
def test_a_grant_lets_its_action_run_unasked_until_it_is_revoked_or_expires(argus, repo, model, publisher):
    versions = ["in-contract", "granted", "revoked", "expired"]
    scripted = model([FIX, bash(HOLD)], [effect("publish", version=version) for version in versions], SUBMIT)
    terms = publisher.terms([granted("in-contract"), granted("revoked", uses=3), granted("expired", expires="1s")])
    mission = argus.launch(repo, scripted, terms=terms)
    command = held(argus, mission)
    assert argus.cli("leases", "grant", mission, "publish", "version=granted").code == 0
    assert argus.cli("leases", "revoke", argus.mission(mission).leases[1].id).code == 0
    eventually(lambda: argus.mission(mission).leases[2].state == "expired")
    release(command)
    for version in ("revoked", "expired"):
        wait = next_wait(argus, mission, "approval")
        assert wait.action[1] == version
        argus.deny(wait.id)

    assert argus.settled(mission).status == "verified"
    assert publisher.published == ["in-contract", "granted"]
    listed = {lease["action"][1]: lease["state"] for lease in argus.cli("leases", "list", mission, "--json").json}
    assert listed == {"in-contract": "used", "granted": "used", "revoked": "revoked", "expired": "expired"}


PUSH = {"push": {"run": ["git", "-C", "{repo}", "push", "origin", "{branch}"], "when": "accepted"}}


@pytest.fixture
def pushed(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    return lambda: repo.git("ls-remote", "origin").decode().split()


def test_a_granted_push_runs_on_acceptance_and_no_model_can_ask_for_it(argus, repo, model, pushed):
    scripted = model([FIX, effect("push")], SUBMIT)
    view = argus.run(repo, scripted, terms={"effects": PUSH, "leases": ["push"]})

    assert view.status == "verified"
    assert pushed() == [view.commit, f"refs/heads/{view.branch}"]
    assert [line.kind for line in argus.log(view.id) if line.kind in ("branch.delivered", "lease.prepared")] == [
        "branch.delivered",
        "lease.prepared",
    ]


@pytest.mark.parametrize("answer", ["deny", pytest.param("approve", marks=pytest.mark.slow)])
def test_even_a_granted_push_asks_first_if_the_branch_holds_uncommitted_work(argus, repo, model, pushed, answer):
    repo.put("diary.txt", "Not for anybody else.\n")
    mission = argus.launch(repo, model(FIX, SUBMIT), terms={"effects": PUSH, "leases": ["push"]})
    wait = next_wait(argus, mission, "approval")

    assert "had not committed" in wait.question
    assert pushed() == []
    getattr(argus, answer)(wait.id)
    view = argus.settled(mission)
    assert view.status == "verified"
    assert pushed() == ([view.commit, f"refs/heads/{view.branch}"] if answer == "approve" else [])


@pytest.mark.slow
def test_a_push_with_no_grant_asks_and_a_mission_that_fails_never_gets_that_far(argus, repo, model, pushed):
    mission = argus.launch(repo, model(FIX, SUBMIT), terms={"effects": PUSH})
    assert next_wait(argus, mission, "approval").action[-1] == f"argus/{mission}"
    argus.cancel(mission)
    failed = argus.run(repo, model(SUBMIT), terms={"effects": PUSH, "leases": ["push"]}, max_attempts=1)

    assert failed.status == "failed"
    assert pushed() == []
