import json
from functools import partial

import pytest

from argus import InputError
from support.holds import HOLD, finish, held
from support.home import IS_FIXED, eventually
from support.model import FIX, SUBMIT, bash, plan, submit, write
from support.playbooks import MEND, write_playbook


@pytest.fixture
def playbook(tmp_path):
    return partial(write_playbook, tmp_path)


def delivered(repo, view, path):
    return repo.git("show", f"{view.branch}:{path}").decode()


def by_task(**steps):
    """An Engineer's script for each task, chosen by its goal, whatever order the sessions come in."""

    def step(request):
        brief = request.messages[1]["content"]
        script = next(script for name, script in steps.items() if f"<task>\nDo {name}" in brief)
        return script[min(sum(each["role"] == "assistant" for each in request.messages), len(script) - 1)]

    return step


def test_data_flows_through_a_fan_out_a_question_and_only_compiled_routes(argus, repo, model, playbook):
    names = ["slow", "$(touch pwned)", "c"]
    scripted = model(submit(outcome="anywhere"), submit(outcome="bug", outputs={"names": names}))
    item = """[ "$ITEM" != slow ] || sleep 1; echo "$ITEM" > "made-${#ITEM}"; echo "size=${#ITEM}" > $ARGUS_OUTPUT"""
    tasks = [
        {
            "id": "triage",
            "goal": "Find out.",
            "outputs": {"names": "list[text]"},
            "outcomes": ["bug", "docs"],
            "on": {"bug": "fan", "docs": "write"},
        },
        {"id": "write", "run": "touch docs.txt"},
        {"id": "fan", "run": item, "each": "triage.names", "outputs": {"size": "integer"}},
        {"id": "title", "ask": "What title?", "needs": ["fan", "write"], "inputs": {"sizes": "fan.size"}},
        {
            "id": "last",
            "run": f'{MEND}; echo "$INPUT_TITLE $INPUT_SIZES" > notes.txt',
            "needs": "title",
            "inputs": {"title": "title.answer", "sizes": "fan.size"},
            "verify": "test -s notes.txt",
        },
    ]
    view = argus.run(repo, scripted, playbook=playbook(*tasks))
    assert "`outcome` must be one of: bug, docs" in scripted.seen_by("submit")[1].text
    assert view.waits[0].question == "What title?\nsizes: [4, 14, 1]"
    with pytest.raises(InputError, match="argus answer"):
        argus.resume(view.id)
    assert argus.cli("answer", view.waits[0].id, "It's Done").code == 0
    view = argus.settled(view.id)
    assert view.status == "verified"
    assert delivered(repo, view, "notes.txt") == "It's Done [4, 14, 1]\n"
    files = repo.git("ls-tree", "--name-only", view.branch).decode().split()
    assert {"made-4", "made-14", "made-1"} <= set(files)
    assert not {"pwned", "docs.txt"} & set(files)
    assert not scripted.seen_by("propose_plan")


def test_parallel_engineers_are_merged_and_a_conflict_goes_back(argus, repo, model):
    resolves = [SUBMIT, bash(r"printf 'left\nright\n' > notes.txt"), SUBMIT]
    script = by_task(
        left=[[FIX, write("notes.txt", "left\n")], SUBMIT, *resolves],
        right=[write("notes.txt", "right\n"), SUBMIT, *resolves],
    )
    scripted = model(script, propose_plan={**plan({"id": "left"}, {"id": "right"}), "parallel": True})
    view = argus.run(repo, scripted)
    assert view.status == "verified"
    assert delivered(repo, view, "notes.txt") == "left\nright\n"
    last = scripted.seen_by("submit")[-1].text
    assert "These files conflict: notes.txt" in last
    assert "Markers of a merge conflict are still in: notes.txt" in last
    assert "neither side was lost" in scripted.seen_by("give_verdict")[-1].text


@pytest.mark.slow
def test_a_loop_is_bounded_and_a_failure_cancels_what_runs_beside_it(argus, repo, model, playbook):
    scripted = model([FIX, bash("echo x >> tries")], SUBMIT)
    tasks = [
        {"id": "fix", "goal": "Fix it."},
        {"id": "test", "run": "echo RED-42; false", "needs": "fix", "on": {"failure": {"to": "fix", "max": 1}}},
        {"id": "beside", "run": "sleep 600"},
    ]
    view = argus.run(repo, scripted, playbook=playbook(*tasks))
    assert view.status == "failed"
    assert view.reason.startswith("The task test ended in failure, after 1 loop back to fix.")
    assert view.accepted_tasks == ("fix", "fix")
    assert "RED-42" in scripted.seen_by("submit")[-1].text
    assert not scripted.seen_by("decide")


@pytest.mark.slow
def test_results_that_pass_alone_are_checked_again_once_merged(argus, repo, model, playbook):
    tasks = [{"id": "a", "run": f"{MEND}; touch a"}, {"id": "b", "run": "touch b"}]
    view = argus.run(repo, model(), playbook=playbook(*tasks), verify=[IS_FIXED, "! ls a b"])
    assert view.status == "failed"
    assert "It broke what passed at the base" in view.reason


@pytest.mark.slow
def test_a_task_is_held_to_its_own_model_budget_timeout_and_checks(argus, repo, model, playbook):
    scripted = model(by_task(costly=[bash("seq 3000; date +%N")]))
    tasks = [
        {"id": "costly", "goal": "Do costly", "model": "openai-chat:other", "max_tokens": 22_000, "retries": 0},
        {"id": "slow", "run": "sleep 600", "timeout": 1, "retries": 1},
        {"id": "unmet", "run": "touch a", "verify": "test -e b"},
        {"id": "quiet", "ask": "Anyone?", "timeout": 1},
    ]
    tasks = [{**each, "on": {"failure": "next"}} for each in tasks]
    tasks.append({"id": "mend", "run": MEND, "needs": ["costly", "slow", "unmet", "quiet"]})
    mission = argus.launch(repo, scripted, playbook=playbook(*tasks))
    view = argus.follow(mission, until=lambda view: False)
    assert (view.status, view.accepted_tasks) == ("verified", ("mend",))
    reasons = sorted((route.task, route.reason) for route in view.rejected_routes)
    assert [task for task, _ in reasons] == ["costly", "slow", "slow", "unmet"]
    assert "own budget ran out" in reasons[0][1]
    assert "killed after 1s" in reasons[1][1]
    assert "`test -e b` does not pass" in reasons[3][1]
    assert {json.loads(each.raw)["model"] for each in scripted.seen_by("submit")} == {"other"}
    assert view.usage_by_role["engineer"].input_tokens + view.usage_by_role["engineer"].output_tokens <= 12_000


@pytest.mark.slow
def test_an_effect_in_a_playbook_needs_a_lease_and_runs_once(argus, repo, model, playbook, tmp_path):
    terms = {"effects": {"tag": {"run": ["sh", "-c", f'echo "$0" >> {tmp_path}/tags', "{version}"]}}}
    tasks = [
        {"id": "fix", "run": f"{MEND}; echo version=1.10 > $ARGUS_OUTPUT", "outputs": {"version": "text"}},
        {"id": "tag", "effect": "tag", "needs": "fix", "inputs": {"version": "fix.version"}},
    ]
    view = argus.run(repo, model(), playbook=playbook(*tasks), terms=terms)
    assert not (tmp_path / "tags").exists()
    argus.approve(view.waits[0].id)
    assert argus.settled(view.id).status == "verified"
    assert (tmp_path / "tags").read_text() == "1.10\n"


@pytest.mark.slow
def test_a_command_runs_once_through_a_crash(own_home, repo, model, playbook):
    tasks = [{"id": "once", "run": f"echo ran >> log; {HOLD}; {MEND}"}]
    mission = own_home.launch(repo, model(), playbook=playbook(*tasks))
    held(own_home, mission)
    own_home.kill("server", "workers")
    own_home.up()
    assert delivered(repo, finish(own_home, mission), "log") == "ran\n"


@pytest.mark.slow
def test_a_fan_out_over_a_thousand_items_stays_within_temporals_limits(argus, repo, model, playbook):
    tasks = [
        {"id": "list", "run": "seq -f n=%g 1000 > $ARGUS_OUTPUT", "outputs": {"n": "list[integer]"}},
        {
            "id": "fan",
            "run": "((ITEM % 250)) || touch $ITEM; echo square=$((ITEM * ITEM)) > $ARGUS_OUTPUT",
            "needs": "list",
            "each": "list.n",
            "outputs": {"square": "integer"},
        },
        {"id": "keep", "run": f"{MEND}; echo $INPUT_ALL > all", "needs": "fan", "inputs": {"all": "fan.square"}},
    ]
    view = argus.settled(argus.launch(repo, model(), playbook=playbook(*tasks)), seconds=900)
    assert json.loads(delivered(repo, view, "all")) == [n * n for n in range(1, 1001)]
    assert {"250", "500", "750", "1000"} <= set(repo.git("ls-tree", "--name-only", view.branch).decode().split())
    assert max(len(history.events) for history in eventually(lambda: argus.archived(view.id))) < 4_096


@pytest.mark.slow
def test_a_mission_that_waits_long_holds_no_workspace_and_goes_on_from_its_snapshot(argus, repo, model, playbook):
    argus.configure(park_after=0.5)
    scripted = model(FIX, bash("cat first"), SUBMIT)
    tasks = [
        {"id": "first", "run": "echo kept > first"},
        {"id": "sure", "ask": "Go on?", "needs": "first"},
        {"id": "fix", "goal": "Fix it.", "needs": "sure"},
    ]
    view = argus.run(repo, scripted, playbook=playbook(*tasks), permission_mode="edit-only")
    for reply in (lambda wait: argus.answer(wait, "Yes."), argus.approve):
        eventually(lambda: not any(argus.path.glob(f"missions/{view.id}/workspaces/*/*~*")))  # noqa: B023
        view = argus.settled(reply(view.waits[0].id).id)
    assert (view.status, scripted.result_of(1)) == ("verified", "kept\n[exit 0]")
    assert "restored from its last snapshot" in scripted.seen_by("submit")[-1].text


@pytest.mark.slow
def test_a_workspace_that_falls_idle_during_a_wait_is_closed_too(argus, repo, model, playbook):
    argus.configure(park_after=0.5)
    tasks = [{"id": "sure", "ask": "Go on?"}, {"id": "beside", "run": MEND}]
    mission = argus.launch(repo, model(), playbook=playbook(*tasks))
    eventually(lambda: argus.mission(mission).accepted_tasks, 120)
    eventually(lambda: not any(argus.path.glob(f"missions/{mission}/workspaces/*/*~*")))
    argus.answer(argus.mission(mission).waits[0].id, "Yes.")
    assert argus.settled(mission).status == "verified"


@pytest.mark.slow
def test_a_conflict_is_reviewed_though_the_checks_are_deferred(argus, repo, model, playbook):
    scripted = model(SUBMIT)
    tasks = [
        {"id": "both", "run": r"printf '\0%s' $ITEM > blob", "each": ["a", "b"], "defer_checks": True},
        {"id": "mend", "run": MEND, "needs": "both"},
    ]
    assert argus.run(repo, scripted, playbook=playbook(*tasks)).status == "verified"
    assert any("in blob. See that neither side was lost" in each.text for each in scripted.seen_by("give_verdict"))


@pytest.mark.slow
def test_no_reply_is_cut_short_for_what_another_engineer_has_only_reserved(argus, repo, model, playbook):
    scripted = model(by_task(it=[[bash(MEND), SUBMIT]]))
    tasks = [{"id": "fan", "goal": "Do it", "each": [1, 2]}]
    assert argus.run(repo, scripted, playbook=playbook(*tasks), max_tokens=38_000).status == "verified"
    assert len({json.loads(each.raw)["max_tokens"] for each in scripted.seen_by("submit")}) == 1


def test_a_brief_fits_the_window_of_the_tasks_own_model(argus, repo, model, playbook):
    scripted = model(bash(f"{MEND}; echo x >> log"), SUBMIT)
    argus.configure(models={"small": {"model": "openai-chat:small", "base_url": scripted.url, "window_tokens": 16_000}})
    tasks = [{"id": "wide", "goal": "Fix it."}, {"id": "narrow", "goal": "Go on.", "model": "small", "needs": "wide"}]
    intent = " ".join(f"Point {number} matters." for number in range(1_500))
    assert argus.run(repo, scripted, intent, playbook=playbook(*tasks)).status == "verified"
    whole = {(json.loads(each.raw)["model"], intent in each.text) for each in scripted.seen_by("submit")}
    assert whole == {("scripted", True), ("small", False)}
