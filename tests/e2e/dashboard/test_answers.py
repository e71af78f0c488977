"""Answering and steering live missions through the API."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from argus.demo.loopback import reply
from support.campaigns import job
from support.dashboard import words
from support.holds import HOLD, held, next_wait, release
from support.home import PYTEST
from support.model import AGREEABLE, BREAK, FIX, SUBMIT, bash, edit, effect, plan, read, refusal, write

pytestmark = pytest.mark.slow


def test_an_approval_is_for_what_was_shown_and_counts_once(argus, dashboard, repo, model, publisher):
    odd = "1 \x1b[8m\u202e2"
    steps = FIX, effect("publish", version=odd), effect("publish", version="2"), SUBMIT
    mission = argus.launch(repo, model(*steps), terms=publisher.terms())
    next_wait(argus, mission, "approval")
    first = dashboard.wait_of(mission)
    card = dashboard.page("/approvals").find(id=f"wait-{first['id']}-{first['digest']}")
    assert [each.text for each in card.select(".argv code")] == ["./scripts/publish", "1 \\x1b[8m\\u202e2"]
    assert card.select_one(".added td:last-child").text == "    return total(xs) / len(xs)"

    assert dashboard.answer(first, "approve", digest="0" * 64).status_code == 409
    assert "approve or deny" in dashboard.answer(first, "happened").json()["error"]
    assert dashboard.answer(first, "approve", uses=0).json()["field"] == "uses"
    assert argus.mission(mission).leases == ()
    with ThreadPoolExecutor(2) as pool:
        clicks = pool.map(lambda _: dashboard.answer(first, "approve", uses=3).status_code, range(2))
    assert sorted(clicks) == [200, 409]

    next_wait(argus, mission, "approval")
    second = dashboard.wait_of(mission)
    assert "2 uses left" in words(dashboard.page(f"/missions/{mission}").select_one(".wait"))
    assert dashboard.answer(second, "approve", digest=first["digest"]).status_code == 409
    dashboard.answer(second, "deny").raise_for_status()
    assert (argus.settled(mission).status, publisher.published) == ("verified", [odd])


def test_a_budget_a_provider_and_questions_are_answered(argus, dashboard, repo, model, tmp_path):
    (playbook := tmp_path / "plan.yaml").write_text(
        "tasks: [{id: why, ask: 'Why?'}, {id: fix, goal: Fix it., needs: why},"
        " {id: ship, ask: 'Ship?', needs: fix, outcomes: [go, stop], on: {go: next, stop: fail}}]"
    )
    broke, working = model(intercept=lambda request: refusal(401)), model(FIX, SUBMIT)
    mission = argus.launch(repo, broke, playbook=playbook, max_tokens=100)

    def answer(kind, **typed):
        """With the fields of the page's own form."""
        next_wait(argus, mission, kind)
        form = dashboard.page(f"/missions/{mission}").select_one(".answer")
        fields = {each["name"]: each.get("value") for each in form.select("[name]")}
        assert set(typed) <= set(fields)
        return dashboard.owner.post(form["action"], json={name: it for name, it in (fields | typed).items() if it})

    assert "can only be raised" in answer("budget", max_tokens="50").json()["error"]
    answer("budget", max_tokens="1M").raise_for_status()
    answer("provider", base_url=working.url).raise_for_status()
    answer("question", text="It is off by one.").raise_for_status()
    assert "go, stop" in answer("question", text="maybe").json()["error"]
    assert [each["state"] for each in dashboard.api(f"/missions/{mission}/plan")["tasks"]] == [
        "done",
        "done",
        "waiting",
    ]
    answer("question", text="go").raise_for_status()
    assert argus.settled(mission).status == "verified"
    attempts = dashboard.api(f"/missions/{mission}/attempts")["items"]
    assert [(each["state"], each["outcome"]) for each in attempts][1:] == [("accepted", "success"), ("done", "go")]


def test_an_unknown_outcome_is_resolved(argus, dashboard, repo, model, publisher):
    publisher.stop_at("after")
    mission = argus.launch(
        repo, model(FIX, effect("publish", version="1"), SUBMIT), terms=publisher.terms(timeout="1s")
    )
    argus.approve(next_wait(argus, mission, "approval").id)
    next_wait(argus, mission, "unknown_outcome")
    assert "It happened" in words(dashboard.page(f"/missions/{mission}").select_one(".answer"))
    dashboard.answer(dashboard.wait_of(mission), "happened").raise_for_status()
    assert (argus.settled(mission).leases[0].outcomes, publisher.published) == (("success",), ["1"])


def test_a_mission_is_paused_steered_and_cancelled(argus, dashboard, repo, model):
    scripted = model(bash(HOLD), bash(f"true; {HOLD}"), propose_plan=plan({"id": "a"}, {"id": "b", "needs": ["a"]}))
    mission = argus.launch(repo, scripted)
    sandbox, path = held(argus, mission), f"/missions/{mission}"

    def states():
        return [each["state"] for each in dashboard.api(f"{path}/plan")["tasks"]]

    assert states() == ["working", "pending"]
    link = dashboard.page(path).select_one("#temporal")["href"]
    assert link == f"{argus._records.local.server().ui}/namespaces/default/workflows/{mission}"
    assert dashboard.post(f"{path}/pause").json()["status"] == "paused"
    assert "Guidance must be" in dashboard.post(f"{path}/steer", text=" ").json()["error"]
    dashboard.post(f"{path}/steer", text="Mind the empty list.").raise_for_status()
    assert dashboard.post(f"{path}/resume").json()["status"] == "running"
    release(sandbox)
    held(argus, mission)
    assert dashboard.post(f"{path}/cancel").json()["status"] == "cancelled"
    assert dashboard.api(f"{path}/contract")["guidance"] == ["Mind the empty list."]
    assert (states(), dashboard.api(f"{path}/attempts")["items"][0]["state"]) == (["skipped"] * 2, "dropped")


def test_attempts_are_retold_through_a_pivot_and_in_a_replay(argus, dashboard, repo, model):
    argus.configure(max_revisions=0)
    scripted = model(
        *(write("notes", "a"), SUBMIT, BREAK, SUBMIT, FIX, SUBMIT),
        propose_plan=[plan({"id": "a"}, {"id": "b", "needs": ["a"]}), plan({"id": "c"})],
        decide={"decision": "pivot", "reason": "Start again.", "undo_tasks": 1},
    )

    def retold(mission):
        assert argus.settled(mission).status == "verified"
        attempts = dashboard.api(f"/missions/{mission}/attempts")["items"]
        return [(each["number"], each["task"], each["plan"], each["state"]) for each in attempts]

    mission = argus.launch(repo, scripted)
    assert retold(mission) == [(1, "a", 1, "undone"), (2, "b", 1, "rolled_back"), (3, "c", 2, "accepted")]
    sessions = dashboard.api(f"/missions/{mission}/sessions")["items"]
    assert [each["task"] for each in sessions if each["job"] == "work"] == ["a", "b", "c"]
    replay = dashboard.post(f"/missions/{mission}/replay", step="inspection@last").raise_for_status().json()["id"]
    assert retold(replay) == [(3, "c", 2, "accepted")]


def test_a_fault_a_sub_agent_and_a_revision_are_read_in_their_places(argus, dashboard, repo, model):
    faults = [refusal(500, "Overloaded.")]

    def intercept(request):
        if request.closing not in (*AGREEABLE, "submit"):
            return reply(request.raw, text="Found it.") if request.results else reply(request.raw, read("stats.py"))
        return faults.pop() if faults and request.step == 1 else None

    argus.configure(engineer_tools=["task"], retry={"first_delay_seconds": 0.01})
    amend = "request_amendment", {"paths": ["tests/**"], "reason": "They are wrong."}
    steps = *(bash(f"echo {number}") for number in range(18)), ("task", {"prompt": "Look."}), amend, SUBMIT
    bend = edit("tests/test_stats.py", "mean([2, 4]) == 3", "mean([2, 4]) == 2")
    mission = argus.launch(repo, model(*steps, bend, SUBMIT, intercept=intercept), verify=[PYTEST])
    next_wait(argus, mission, "amendment")
    assert "tests/test_stats.py::test_mean (changed)" in words(dashboard.page("/approvals").select_one(".wait"))
    dashboard.answer(dashboard.wait_of(mission), "approve").raise_for_status()
    assert argus.settled(mission).status == "reviewed"

    def turns(session, page):
        assert dashboard.page(f"/missions/{mission}/sessions/{mission}-{session}?page={page}").select(".turn")
        return dashboard.api(f"/missions/{mission}/sessions/{mission}-{session}", page=page)["turns"]["items"]

    first, second, revision = turns("3-engineer", 1), turns("3-engineer", 2), turns("4-engineer", 1)
    assert ("Overloaded." in first[1]["fault"], first[0]["calls"][0]["result"][0]) == (True, "0")
    assert first[-1]["calls"][0]["result"] == "Found it."
    assert [turn["aside"] for turn in second] == [True, True, False, False]
    assert "def mean" in second[0]["calls"][0]["result"]
    assert (revision[0]["system"], len(revision[0]["told"])) == (None, 1)
    page = dashboard.page(f"/missions/{mission}")
    assert "You released tests/test_stats.py They are wrong." in words(page.select_one("#contract"))
    assert [len(page.select(each)) for each in (".timeline > li", ".round", ".round .remark.warn")] == [1, 2, 1]


def test_a_campaign_is_plotted_and_steered(dashboard, campaigns):
    campaign = campaigns.begin(job("touch a"), job("touch b"), wave_size=1)
    path = f"/campaigns/{campaign}"
    dashboard.post(f"{path}/trigger").raise_for_status()
    view = campaigns.when(campaign, lambda view: view.waves and view.waves[-1].ended_at)

    page = dashboard.page(path)
    assert [len(plot.select("rect")) for plot in page.select(".plot")] == [1, 1]
    assert [words(each) for each in page.select("#backlog .badge")] == ["Queued", "Done"]
    assert page.select_one("#figures time")["datetime"] == view.next_wave_at.isoformat()
    assert "1 of 2 done" in words(dashboard.page("/campaigns").find(id=f"campaign-{campaign}"))
    dashboard.owner.post(page.select_one("#backlog form")["action"]).raise_for_status()
    paused = dashboard.post(f"{path}/pause").json()
    assert (paused["status"], [each["state"] for each in paused["backlog"]]) == ("paused", ["done", "dropped"])
