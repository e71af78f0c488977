"""The operator's hand on a running mission."""

import json
import sys
import threading

import pytest

from argus import InputError
from argus.demo.loopback import HttpResponse, serving
from support import processes
from support.home import eventually
from support.model import FIX, SUBMIT, bash, effect, read, write


def held_at(step):
    """An interceptor that holds the reply to a step, and the event that lets it go."""
    release = threading.Event()
    return (lambda request: request.step == step and release.wait(60) and None), release


def test_a_paused_mission_makes_no_call_and_hears_guidance_on_resuming(argus, repo, model):
    intercept, release = held_at(0)
    scripted = model(write("x", "x"), FIX, SUBMIT, intercept=intercept)
    mission = argus.launch(repo, scripted)
    eventually(lambda: scripted.seen_by("submit"))
    assert argus.pause(mission).status == "paused"
    argus.steer(mission, "Keep the docstring ZX-12.")
    release.set()
    eventually(lambda: "write_file" in argus.mission(mission).activity)
    assert argus.cli("attach", mission).code == 3
    assert len(scripted.seen_by("submit")) == 1
    assert argus.settled(argus.resume(mission).id).status == "verified"
    assert "ZX-12" in scripted.seen_by("submit")[1].text
    assert "ZX-12" in scripted.seen_by("give_verdict")[0].text


def test_cancel_withdraws_a_wait(argus, repo, model):
    (wait,) = argus.run(repo, model(FIX, SUBMIT), max_tokens=100).waits
    with pytest.raises(InputError, match="is a budget wait"):
        argus.approve(wait.id)
    argus.configure(a_typo="in the configuration")
    assert argus.cancel(wait.mission).waits == ()
    assert wait.id not in [each.id for each in argus.waits()]


@pytest.mark.parametrize("verb", ["cancel", "terminate"])
@pytest.mark.slow
def test_an_ending_from_temporals_own_tools_is_seen(argus, repo, model, verb):
    mission = argus.launch(repo, model(bash("sleep 20")))
    sandboxes = eventually(lambda: "sleep" in argus.mission(mission).activity and processes.sandboxes(argus, mission))
    remote = argus._records.remote
    remote.run(getattr(remote._client.get_workflow_handle(mission), verb)())
    records = argus._records
    eventually(lambda: records.deployment.check_on(records, mission) or argus.mission(mission).status == "cancelled")
    if verb == "terminate":
        assert {"pid": sandboxes[0].pid, "of": mission} in argus.cli("status", "--json").json["sandboxes"]
        assert argus.cli("gc", "--json").json["missions"] >= 1
    assert processes.alive(sandboxes) == []
    assert argus.cli("audit", mission).code == 0


def test_a_mode_that_asks_binds_each_answer_to_one_call(argus, repo, model):
    scripted = model([read("stats.py"), FIX, bash("touch yes"), bash("touch no")], SUBMIT)
    (first,) = argus.run(repo, scripted, permission_mode="edit-only").waits
    (second,) = argus.settled(argus.approve(first.id).id).waits
    assert ("touch yes" in first.question, "touch no" in second.question) == (True, True)
    with pytest.raises(InputError, match="already closed"):
        argus.approve(first.id)
    done = argus.settled(argus.deny(second.id).id)
    assert repo.git("diff", "--name-only", "HEAD", done.branch).split() == [b"stats.py", b"yes"]


def test_waits_and_endings_are_announced_as_text(argus, repo, model, tmp_path):
    posted, heard = [], tmp_path / "heard"
    append = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read() + '\\n')"
    with serving(lambda body, _: posted.append(json.loads(body)) or HttpResponse(b"")) as url:
        argus.configure(notify={"command": [sys.executable, "-c", append, str(heard)], "webhook": url})
        held = argus.run(repo, model(FIX, SUBMIT), 'Fix "it" $(now)', max_tokens=100)
        argus.settled(argus.resume(held.id, max_tokens="1M").id)
        eventually(lambda: len(posted) == 2)
    assert [json.loads(line) for line in heard.read_text().splitlines()] == posted
    assert [notice["status"] for notice in posted] == ["waiting", "verified"]
    assert all(words in posted[0]["text"] for words in ('Fix "it" $(now)', f"argus resume {held.id}"))


def test_no_effect_starts_while_paused_and_a_new_model_takes_over_on_resume(argus, repo, model, tmp_path):
    intercept, release = held_at(0)
    steps = effect("mark"), FIX, SUBMIT
    first, second = model(*steps, intercept=intercept), model(*steps)
    mission = argus.launch(
        repo, first, terms={"effects": {"mark": {"run": ["touch", str(tmp_path / "mark")]}}, "leases": "mark"}
    )
    eventually(lambda: first.seen_by("submit"))
    argus.pause(mission)
    release.set()
    eventually(lambda: "request_effect" in argus.mission(mission).activity)
    assert [lease.state for lease in argus.steer(mission, "Take your time.").leases] == ["ready"]
    argus.resume(mission, model="openai-chat:second", base_url=second.url)
    assert (argus.settled(mission).status, (tmp_path / "mark").exists()) == ("verified", True)
    assert [each.step for each in second.seen_by("submit")] == [1, 2]


def test_a_signal_typed_wrongly_changes_nothing(argus, repo, model):
    held = argus.run(repo, model(FIX, SUBMIT), max_tokens=100)
    for name in ("approve", "deny", "resolve", "steer", "grant", "revoke"):
        for inputs in ((), (7,), ("a", "b")):
            argus._records.remote.signal(held.id, name, *inputs)
    argus._records.remote.signal(held.id, "steer", "nul\0")
    assert argus.settled(argus.resume(held.id, max_tokens="1M").id).status == "verified"
    assert [line.text for line in argus.log(held.id) if line.kind == "mission.steered"] == ["Guidance: nul\\x00"]
