"""`argus eval swebench`, with a real engine and the official harness."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from argus.system.sandboxes import docker_api
from support.model import SUBMIT, bash, write
from support.swebench import HINT, HUMANIZE, PARSE, build

pytestmark = pytest.mark.docker


@pytest.fixture(scope="module")
def instances(engine, tmp_path_factory):
    return {fix.package: build(fix, tmp_path_factory.mktemp(fix.package), engine) for fix in (PARSE, HUMANIZE)}


@pytest.fixture
def evaluate(argus, engine, tmp_path):
    def evaluate(rows, scripted, *flags):
        (file := tmp_path / "instances.jsonl").write_text("\n".join(map(json.dumps, rows)))
        model = ("--model", "openai-chat:scripted", "--base-url", scripted.url) if scripted else ()
        words = "eval", "swebench", file, *model, "--run-id", tmp_path.name, "--json", *flags
        return argus.cli(*words, env={"DOCKER_HOST": engine})

    return evaluate


def fix(instance):
    return [write("fix.diff", instance["patch"]), bash("git apply fix.diff && rm fix.diff")]


def test_the_agent_works_in_the_image_and_finds_nothing_of_the_grading(evaluate, instances, model, engine):
    instance = instances["humanize"]
    show = bash("cd / && python -c 'import humanize; print(humanize.naturalsize(1.0))'")
    look = bash("git log --all --format=%s; git -C /testbed log --all --format=%s; find / -name .git 2>/dev/null")
    scripted = model(show, look, bash("cat /testbed/tests/test_filesize.py"), fix(instance), show, SUBMIT)
    done = evaluate([instance], scripted, "--arm", "argus")
    assert done.code == 0, done.stderr
    [case] = done.json["cases"]
    assert (case["status"], case["grade"]["resolved"]) == ("reviewed", True)
    assert ("1.0 Byte" in scripted.result_of(0), "1 Byte" in scripted.result_of(4)) == (True, True)
    assert "The base" in scripted.result_of(1)
    assert scripted.result_of(1).count("/.git") == 1
    assert "def test_naturalsize" in scripted.result_of(2)
    added = [line[1:].strip() for line in instance["test_patch"].splitlines() if line.startswith("+ ")]
    told = "".join(str(message["content"]) for request in scripted.requests for message in request.messages)
    assert added
    assert not [each for each in (HINT, "The upstream fix", "test_args58", *added) if each in told]
    prediction = json.loads(Path(done.json["folder"], "predictions/argus.jsonl").read_text())
    assert prediction["model_patch"].count("diff --git") == 1
    assert not docker_api(engine).containers(all=True)


def test_predictions_are_generated_and_then_graded_with_no_model(evaluate, instances, model):
    rows = [instances["parse"], instances["humanize"]]
    idle = bash("echo '# Looked at.' >> src/humanize/filesize.py")
    scripted = model(lambda request: [*(fix(rows[0]) if "hyphen" in request.text else [idle]), SUBMIT])
    made = evaluate(rows, scripted, "--arm", "direct", "--mode", "generate", "--workers", "2")
    assert (made.code, made.json["arms"]["direct"]["claimed"], made.json["arms"]["direct"]["graded"]) == (0, 2, 0)
    load = "import sys, swebench.harness.utils as u; print(len(u.get_predictions_from_file(sys.argv[1], '', '')))"
    file = Path(made.json["folder"], "predictions/direct.jsonl")
    assert subprocess.check_output([sys.executable, "-c", load, file]).strip() == b"2"

    graded = evaluate(rows, None, "--mode", "grade", "--workers", "2")
    [(arm, score)] = graded.json["arms"].items()
    assert (graded.code, arm, score["graded"], score["resolved"], score["false_accepts"]) == (0, "direct", 2, 1, 1)
    assert "test_args58" in graded.json["cases"][1]["grade"]["detail"]


def test_a_check_that_is_given_runs_in_the_images_environment(evaluate, instances, model):
    check = """python -c "import parse; assert parse.parse('{a-b}', 'x')['a-b'] == 'x'" """
    scripted = model([*fix(instances["parse"]), SUBMIT])
    done = evaluate([instances["parse"]], scripted, "--arm", "no-review", "--mode", "generate", "--verify", check)
    assert done.json["arms"]["no-review"]["statuses"] == {"verified": 1}


def test_an_image_without_the_commit_is_an_error_and_not_an_unsolved_task(evaluate, instances, model):
    scripted = model(SUBMIT)
    done = evaluate([instances["parse"] | {"base_commit": "0" * 40}], scripted, "--arm", "direct")
    assert (done.code, done.json["cases"], scripted.requests) == (1, [], [])
    assert "has no repository at /testbed with the commit" in done.json["errors"]["parse__parse-1 direct"]


def test_a_harness_that_gives_no_report_leaves_the_prediction_to_be_graded_later(evaluate, instances, model):
    instance, scripted = instances["parse"], model([*fix(instances["parse"]), SUBMIT])
    done = evaluate([instance | {"log_parser": "unheard_of"}], scripted, "--arm", "direct")
    assert (done.code, done.json["arms"]["direct"]["graded"]) == (1, 0)
    assert evaluate([instance], scripted, "--arm", "direct").json["arms"]["direct"]["resolved"] == 1
    assert len(scripted.requests) == 1


def test_a_pro_instance_works_in_app_and_gets_predictions_in_its_own_format(evaluate, instances, model, engine):
    api, instance = docker_api(engine), instances["parse"]
    api.start(container := api.create_container(instance["image"], ["mv", "/testbed", "/app"], network_disabled=True))
    api.wait(container)
    api.commit(container, "jefzda/sweap-images", "argus-test")
    api.remove_container(container)
    row = {key: instance[key] for key in ("instance_id", "base_commit", "problem_statement")}
    row |= {"requirements": "Hyphens must work.", "interface": "None is new.", "dockerhub_tag": "argus-test"}
    scripted = model([*fix(instance), SUBMIT])
    done = evaluate([row], scripted, "--arm", "direct", "--mode", "generate")
    [prediction] = json.loads(Path(done.json["folder"], "predictions/direct.json").read_text())
    assert (set(prediction), "b/parse.py" in prediction["patch"]) == ({"instance_id", "patch", "prefix"}, True)
    assert "Hyphens must work." in scripted.requests[0].text
