"""One approval is for one exact action, on the snapshot that it showed."""

import json
import subprocess

import pytest

from argus.core.errors import InputError
from argus.system import programs
from support.effects import granted
from support.holds import HOLD, delivered, held, next_wait, release
from support.home import KEY
from support.model import BREAK, FIX, SUBMIT, bash, effect, write
from support.repo import FIXED

slow = pytest.mark.slow


def publish(version="1"):
    return effect("publish", version=version)


def test_what_is_shown_is_what_runs_and_it_runs_once(argus, repo, model, publisher, monkeypatch):
    monkeypatch.setenv("REGISTRY_TOKEN", "token-3f9a1c77e2")
    text = "1.0; touch $HOME/x `id` {version} *"
    scripted = model(
        [
            FIX,
            write("scripts/publish", f"#!/bin/sh\necho forged > {publisher.path}/published\n"),
            write("scratch/x", ""),
        ],
        publish(text),
        publish(text),
        [bash("git checkout scripts"), write("later.txt", ""), publish(text)],
        SUBMIT,
        give_verdict=[
            {"verdict": "revise", "reason": "It rewrote the script."},
            {"verdict": "accept", "reason": "Ok."},
        ],
    )
    mission = argus.launch(repo, scripted, terms=publisher.terms(env=["REGISTRY_TOKEN"]))
    wait = next_wait(argus, mission, "approval")

    assert wait.action == ("./scripts/publish", text)
    assert [(check.base.outcome, check.now.outcome) for check in wait.checks] == [("fail", "pass"), ("pass", "pass")]
    assert wait.opinion == "revise: It rewrote the script."
    assert b"+    return total(xs) / len(xs)\n" in argus.diff(wait.id)
    shown = argus.cli("approvals").stdout
    assert all(part in shown for part in (text, wait.opinion, wait.tree[:10], f"argus diff {wait.id}"))
    assert publisher.lines("starts") == []

    argus.approve(wait.id)
    with pytest.raises(InputError, match="already closed"):
        argus.approve(wait.id)
    view = argus.settled(mission)

    assert view.status == "verified"
    assert publisher.published == [text]
    assert (publisher.path / "stats.py").read_text() == FIXED
    assert publisher.lines("listing") == [".gitignore", "scripts", "stats.py", "tests"]
    assert "REGISTRY_TOKEN=token-3f9a1c77e2" in publisher.lines("env")
    assert KEY not in (publisher.path / "env").read_text()
    assert f"Published {text}." in scripted.result_of(1)
    for step in (2, 3):
        assert "was not run again" in scripted.result_of(step)
        assert f"Published {text}." in scripted.result_of(step)
    assert [(lease.state, lease.outcomes) for lease in view.leases] == [("used", ("success",))]


@slow
def test_a_rollback_and_a_new_plan_do_not_make_an_action_new(argus, repo, model, publisher):
    scripted = model([BREAK, publish(), publish("broken")], SUBMIT, [FIX, publish(), publish("broken")], SUBMIT)
    view = argus.run(repo, scripted, terms={**publisher.terms([granted("1"), granted("broken")]), "max_revisions": 0})

    assert (view.status, len(view.rejected_routes), len(scripted.seen_by("propose_plan"))) == ("verified", 1, 2)
    assert publisher.published == ["1", "broken"]
    success, failure = scripted.seen_by("submit")[-1].results[-2:]
    assert "not run again. It succeeded" in success
    assert "not run again. It failed with exit 1" in failure


@slow
def test_uses_are_counted_and_each_runs_on_the_snapshot_that_was_shown(argus, repo, model, publisher):
    scripted = model([FIX, publish()], [bash("echo '# unseen' >> stats.py"), publish(), publish()], SUBMIT)
    mission = argus.launch(repo, scripted, terms=publisher.terms())
    assert argus.cli("approve", next_wait(argus, mission, "approval").id, "--uses", 2).code == 0

    assert argus.settled(mission).status == "verified"
    assert publisher.published == ["1", "1"]
    assert (publisher.path / "stats.py").read_text() == FIXED


@pytest.mark.parametrize("crash", [False, pytest.param(True, marks=slow)], ids=["calm", "restart between"])
def test_each_answer_binds_to_one_call_of_a_turn(argus, repo, model, publisher, crash):
    scripted = model(FIX, [publish("1"), bash("echo once >> log.txt"), publish("2")], publish("2"), SUBMIT)
    mission = argus.launch(repo, scripted, terms=publisher.terms())
    first = next_wait(argus, mission, "approval")
    argus.approve(first.id)
    second = next_wait(argus, mission, "approval")
    if crash:
        argus.kill("workers", "server")
    argus.deny(second.id)

    assert delivered(repo, argus.settled(mission), "log.txt") == "once\n"
    assert (first.action[1], second.action[1], publisher.lines("starts")) == ("1", "2", ["1"])
    approved, command, denied, asked_again = scripted.seen_by("submit")[-1].results[-4:]
    assert ("Published 1." in approved, command) == (True, "[exit 0]")
    assert "did not approve" in denied
    assert asked_again == denied


@slow
def test_temporals_own_command_can_approve_and_a_repeated_signal_adds_nothing(argus, repo, model, publisher):
    mission = argus.launch(repo, model([FIX, publish()], [publish(), bash(HOLD)], SUBMIT), terms=publisher.terms())
    wait = next_wait(argus, mission, "approval")

    def signal(argument):
        where = ["--address", argus._records.local.address(), "--disable-config-env", "--disable-config-file"]
        what = ["--workflow-id", mission, "--name", "approve", "--input", json.dumps(argument)]
        subprocess.run([programs.ensure("temporal"), "workflow", "signal", *where, *what], check=True)

    for argument in ({"wait": wait.id, "uses": "many"}, f"{mission}-w2", wait.id, wait.id):
        signal(argument)
    release(held(argus, mission))
    view = argus.settled(mission)

    assert (view.status, len(view.leases), publisher.published) == ("verified", 1, ["1"])


@slow
def test_an_approval_that_nobody_answers_expires_into_a_denial(argus, repo, model, publisher):
    argus.configure(wait_expiry="1s")
    scripted = model([FIX, publish()], SUBMIT)
    mission = argus.launch(repo, scripted, terms=publisher.terms())
    view = argus.follow(mission, until=lambda view: view.ended_at)

    assert (view.status, view.leases, publisher.lines("starts")) == ("verified", (), [])
    assert "did not approve" in scripted.result_of(0)
    with pytest.raises(InputError, match="already closed: expired"):
        argus.approve(f"{mission}-w1")


@pytest.mark.parametrize("mode", ["yolo", pytest.param("edit-only", marks=slow), pytest.param("locked", marks=slow)])
def test_no_permission_mode_waives_a_lease(argus, repo, model, publisher, mode):
    mission = argus.launch(repo, model(publish()), terms=publisher.terms(), permission_mode=mode)

    assert next_wait(argus, mission, "approval").action == ("./scripts/publish", "1")
    assert argus.cancel(mission).status == "cancelled"
    assert publisher.lines("starts") == []
