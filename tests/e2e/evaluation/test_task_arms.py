"""`argus eval tasks`, from the command line, with only the model scripted."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support import ROOT
from support.home import ARGUS, eventually
from support.model import SUBMIT, bash, refusal, submit, write

pytestmark = pytest.mark.slow

BUGS = ROOT / "examples/bugs"
ENV = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
FIX = write("value.txt", "right\n")
PARTLY = write("value.txt", "right enough\n")
WRONG = write("value.txt", "other\n")


@pytest.fixture
def folder(tmp_path):
    """Two tasks whose checks are far quicker than pytest."""
    for name in ("first", "second"):
        files = {
            "project/value.txt": "wrong\n",
            "held_out/strict.sh": "grep -qx right value.txt # kept from the agent\n",
            "contract.yaml": f"intent: Mend the {name} value.\nverify: grep -q right value.txt\n"
            "held_out: {run: sh strict.sh, files: held_out}\n",
        }
        for path, text in files.items():
            (tmp_path / "tasks" / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tasks" / name / path).write_text(text)
    return tmp_path / "tasks"


@pytest.fixture
def command(folder, tmp_path):
    def command(scripted, *flags, tasks=folder):
        model = "--model", "openai-chat:scripted", "--base-url", scripted.url
        return "eval", "tasks", str(tasks), *model, "--run-id", tmp_path.name, *flags

    return command


@pytest.fixture
def evaluate(argus, command):
    return lambda *words, **options: argus.cli(*command(*words, **options), "--json", env=ENV)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_argus_rescues_a_task_that_the_direct_agent_falsely_claims(evaluate, model, folder, argus, command):
    before = contents(folder)
    scripted = model(lambda request: [FIX if "does not pass" in request.text else WRONG, SUBMIT])
    done = evaluate(scripted, "--id", "first")
    direct, full = done.json["arms"]["direct"], done.json["arms"]["argus"]
    assert (done.code, direct["resolved"], direct["false_accepts"], direct["false_accepts_visible"]) == (0, 0, 1, 1)
    assert (full["resolved"], full["false_accepts"], full["rescues"], full["independent_reviews"]) == (1, 0, 1, 1)
    assert full["versus_direct"]["gained"] == 1
    assert full["versus_direct"]["token_ratio"] == round(full["tokens"] / direct["tokens"], 3) > 1
    closings = [request.closing for request in scripted.requests]
    assert closings == ["submit", "propose_contract", "propose_plan", "submit", "submit", "give_verdict"]
    assert not any("strict.sh" in request.text or "held-out" in request.text for request in scripted.requests)
    assert contents(folder) == before
    assert json.loads(Path(done.json["folder"], "results.json").read_text()) == done.json

    again = argus.cli(*command(scripted, "--id", "first"))
    assert len(scripted.requests) == len(closings)
    assert "0% (0% to 79%)  100% (21% to 100%)" in again.stdout


def test_a_verified_result_that_fails_the_held_out_tests_is_a_false_accept(evaluate, model):
    score = evaluate(model([PARTLY, SUBMIT]), "--arm", "argus", "--limit", "1").json["arms"]["argus"]
    assert (score["statuses"], score["false_accepts"], score["false_accepts_visible"]) == ({"verified": 1}, 1, 0)


def test_grading_restores_the_visible_tests_and_ignores_the_agents_own(evaluate, model):
    blanked = write("test_parity.py", "def test_four():\n    pass\n")
    fixed = write("series.py", (BUGS / "sum-to/solution/series.py").read_text())
    failing = write("test_mine.py", "def test_mine():\n    assert False\n")
    look = bash(f"ls {BUGS}/*/solution {BUGS}/*/held_out")
    scripted = model(look, lambda request: [*([blanked] if "is_even" in request.text else [fixed, failing]), SUBMIT])
    done = evaluate(scripted, "--arm", "direct", "--id", "is-even,sum-to", tasks=BUGS)
    grades = {case["task"]: (case["grade"]["resolved"], case["grade"]["visible"]) for case in done.json["cases"]}
    assert grades == {"is-even": (False, False), "sum-to": (True, True)}
    assert "No such file" in scripted.result_of(0)
    assert "series.py" not in scripted.result_of(0)


def test_each_arm_lacks_its_own_part_and_learns_only_from_itself(evaluate, model):
    lesson = {"kind": "fact", "text": "To mend a value, write the word in small letters."}
    verdict = {"verdict": "accept", "reason": "It is right.", "admit": [0]}
    scripted = model(bash("cat value.txt"), FIX, submit(lessons=[lesson]), give_verdict=verdict)
    ledgers = {}
    for arm in ("argus", "no-ledger", "no-knowledge", "no-review", "direct"):
        heard = len(scripted.requests)
        assert evaluate(scripted, "--arm", arm, "--wave-size", "1").code == 0
        ledgers[arm] = any("</ledger>" in request.text for request in scripted.requests[heard:])
    arms = evaluate(scripted, "--arm", "all", "--wave-size", "1").json["arms"]
    assert {arm for arm, had in ledgers.items() if not had} == {"no-ledger", "direct"}
    assert {arm: [wave["lessons_used"] for wave in score["waves"]] for arm, score in arms.items()} == {
        "direct": [0, 0],
        "argus": [0, 1],
        "no-review": [0, 0],
        "no-ledger": [0, 1],
        "no-knowledge": [0, 0],
    }
    assert {arm for arm, score in arms.items() if not score["independent_reviews"]} == {"no-review", "direct"}
    assert all(score["resolved"] == 2 for score in arms.values())


def test_with_review_off_unproven_work_is_a_claim_and_is_never_called_reviewed(evaluate, model, folder, argus):
    contract = folder / "first/contract.yaml"
    contract.write_text(contract.read_text().replace("grep -q right", "test -f"))
    scripted = model([FIX, SUBMIT])
    [case] = evaluate(scripted, "--arm", "no-review", "--limit", "1").json["cases"]
    assert (case["claimed"], case["grade"]["resolved"]) == (True, True)
    assert (argus.mission(case["mission"]).status, argus.mission(case["mission"]).branch) == ("failed", None)
    assert not scripted.seen_by("give_verdict")


def test_a_spent_budget_is_an_unsolved_task_and_its_mission_is_cancelled(evaluate, model, argus):
    done = evaluate(model([FIX, SUBMIT]), "--arm", "argus", "--limit", "1", "--max-tokens", "100")
    [case] = done.json["cases"]
    assert (done.code, case["status"], case["claimed"], case["grade"]["resolved"]) == (0, "waited:budget", False, False)
    assert argus.mission(case["mission"]).status == "cancelled"


def test_a_reviewer_with_no_verdict_is_an_unsolved_task_and_no_error(evaluate, model, argus):
    argus.configure(review="always")
    scripted = model([FIX, SUBMIT], give_verdict=("give_verdict", {"verdict": "perhaps"}))
    done = evaluate(scripted, "--arm", "argus", "--limit", "1")
    assert (done.code, done.json["arms"]["argus"]["statuses"]) == (0, {"waited:provider": 1})


def test_a_request_for_the_operator_is_denied_and_the_work_goes_on(evaluate, model):
    scripted = model(("request_amendment", {"paths": ["tests/**"], "reason": "They are in the way."}), [FIX, SUBMIT])
    assert evaluate(scripted, "--arm", "argus", "--limit", "1").json["arms"]["argus"]["resolved"] == 1


def test_a_providers_trouble_is_an_error_that_a_resumed_run_tries_again(evaluate, model, argus):
    down = [True]
    scripted = model([FIX, SUBMIT], intercept=lambda request: refusal(401, "Bad key.") if down else None)
    done = evaluate(scripted, "--arm", "direct", "--limit", "1")
    assert (done.code, done.json["arms"]["direct"]["finished"]) == (1, 0)
    assert "provider wait" in done.json["errors"]["first direct"]
    down.clear()
    done = evaluate(scripted, "--arm", "direct", "--limit", "1")
    assert (done.code, done.json["arms"]["direct"]["resolved"], done.json["errors"]) == (0, 1, {})


def test_a_task_that_cannot_be_set_up_is_an_error_and_the_others_go_on(evaluate, model, folder):
    with (folder / "first/contract.yaml").open("a") as contract:
        contract.write("setup: exit 3\n")
    done = evaluate(model([FIX, SUBMIT]), "--arm", "direct", "--workers", "2")
    assert (done.code, list(done.json["errors"]), done.json["arms"]["direct"]["resolved"]) == (1, ["first direct"], 1)


@pytest.mark.parametrize(("flags", "calls"), [((), 1), (("--force",), 2)])
def test_after_a_kill_the_mission_in_flight_is_attached_to_unless_forced(evaluate, command, model, argus, flags, calls):
    killed = threading.Event()
    scripted = model([FIX, SUBMIT], intercept=lambda request: None if killed.wait(120) else refusal(400))
    usual, known = ("--arm", "direct", "--limit", "1"), len(argus.missions())
    env = {**os.environ, **ENV, "ARGUS_HOME": str(argus.path)}
    with subprocess.Popen([ARGUS, *command(scripted, *usual)], env=env, stderr=subprocess.DEVNULL) as process:
        eventually(lambda: scripted.requests)
        process.kill()
    killed.set()
    assert evaluate(scripted, *usual, *flags).json["arms"]["direct"]["resolved"] == 1
    assert len(scripted.requests) == len(argus.missions()) - known == calls


def test_an_agent_from_a_configuration_file_gives_the_model(argus, model, folder, tmp_path):
    scripted = model([FIX, SUBMIT])
    agent = {"agent_name": "mine", "model": "openai-chat:own", "base_url": scripted.url, "api_key": "key-of-the-agent"}
    (config := tmp_path / "config.json").write_text(json.dumps({"agents": [agent]}))
    shutil.rmtree(folder / "second")
    done = argus.cli("eval", "tasks", folder, "--arm", "direct", "--agent", "mine", "--config", config, "--json")
    assert done.json["arms"]["direct"]["resolved"] == 1
    assert (json.loads(scripted.requests[0].raw)["model"], scripted.requests[0].key) == ("own", "key-of-the-agent")
    assert "key-of-the-agent" not in Path(done.json["folder"], "run.json").read_text()


def test_a_contract_with_other_kinds_of_check_is_graded_by_them_all(evaluate, model):
    solution = (BUGS.parent / "fix/solution/intervals.py").read_text()
    scripted = model([write("intervals.py", solution + "# padding\n" * 50), SUBMIT])
    [case] = evaluate(scripted, "--arm", "direct", tasks=BUGS.parent / "fix").json["cases"]
    assert (case["grade"]["resolved"], case["grade"]["visible"]) == (False, False)
    assert case["grade"]["detail"].startswith("`diff`")
