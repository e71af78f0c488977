"""On questions of our own, in BFCL's format."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack

import pytest

from argus.client import overrides
from argus.core.errors import InputError
from argus.demo.loopback import reply, serving
from argus.evaluation.bfcl import suite
from argus.evaluation.bfcl.cases import categories_named, data_folder, load
from argus.evaluation.bfcl.run_case import ModelUnderTest
from argus.evaluation.runs import Selection
from argus.evaluation.settings import EvaluationSettings
from argus.system.home import Home
from support.home import ARGUS, KEY, eventually
from support.model import refusal

SIDES = {"type": "tuple", "items": {"type": "integer"}}
AREA = {
    "name": "shape.area",
    "description": "An area.",
    "parameters": {"type": "dict", "properties": {"sides": SIDES, "año": {"type": "any"}}, "required": ["sides"]},
}
QUESTIONS = "BFCL_v4_simple_python.json"


def write(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture
def data(tmp_path):
    for category in ("simple_python", "irrelevance"):
        asked = {f"{category}_{n}": [[{"role": "user", "content": f"{category} {n}"}]] for n in range(3)}
        rows = [{"id": name, "question": question, "function": [AREA]} for name, question in asked.items()]
        write(tmp_path / f"data/BFCL_v4_{category}.json", rows)
    truths = [[{"shape.area": {"sides": [[n, 2]], "año": ["", "now"]}}] for n in range(3)]
    answers = [{"id": f"simple_python_{n}", "ground_truth": truth} for n, truth in enumerate(truths)]
    write(tmp_path / "data/possible_answer" / QUESTIONS, answers)
    return tmp_path / "data"


class BfclModel:
    """Answers rightly, except where `instead` has a function of the request for the question."""

    def __init__(self):
        self.asked, self.instead = [], {}

    def __call__(self, raw, authorization):
        self.body, self.authorization = json.loads(raw), authorization
        self.asked.append(question := self.body["messages"][-1]["content"])
        if question in self.instead:
            return self.instead[question](raw)
        if question.startswith("irrelevance"):
            return reply(raw, text="I cannot.")
        return reply(raw, ("shape_area", {"sides": [int(question[-1]), 2], "a_o": "now"}))


@pytest.fixture
def bfcl_model():
    with ExitStack() as stack:
        bfcl_model = BfclModel()
        bfcl_model.url = stack.enter_context(serving(bfcl_model))
        yield bfcl_model


@pytest.fixture
def evaluate(tmp_path, data, bfcl_model):
    home, config = Home(tmp_path / "home"), tmp_path / "config.json"
    own = {"agent_name": "mine", "model": "openai-chat:own", "base_url": bfcl_model.url, "api_key": "sk-the-agents"}
    config.write_text(json.dumps({"retry": {"retries": 2, "first_delay_seconds": 0.001}, "agents": [own]}))

    def evaluate(agent=None, force=False):
        flags = {"model": None, "base_url": None} if agent else {"model": "openai-chat:m", "base_url": bfcl_model.url}
        candidate = ModelUnderTest.configured(EvaluationSettings(home, overrides(**flags), str(config), agent))
        cases = suite.chosen(data, ["simple_python", "irrelevance"], Selection(), None)
        return suite.evaluate(home, data, cases, candidate, workers=2, run_id="r", force=force, tell=print)

    return evaluate


def test_names_and_types_are_offered_as_providers_take_them(evaluate, bfcl_model):
    assert evaluate().total.accuracy == 1
    offered = bfcl_model.body["tools"][0]["function"]
    assert (offered["name"], bfcl_model.authorization) == ("shape_area", f"Bearer {KEY}")
    assert offered["parameters"] == {
        "type": "object",
        "properties": {"sides": {"type": "array", "items": {"type": "integer"}}, "a_o": {"type": "string"}},
        "required": ["sides"],
    }


def test_provider_trouble_is_not_a_wrong_answer_and_is_asked_again_on_resuming(evaluate, bfcl_model):
    bfcl_model.instead = {"simple_python 1": lambda raw: refusal(503), "irrelevance 1": lambda raw: refusal(400)}
    first = evaluate()
    assert first.total.model_dump() == {"cases": 6, "correct": 4, "errors": 2, "accuracy": 1}
    assert sorted(first.errors) == ["irrelevance_1", "simple_python_1"]
    assert [bfcl_model.asked.count(question) for question in bfcl_model.instead] == [3, 1]
    bfcl_model.asked, bfcl_model.instead = [], {}
    assert evaluate().total.correct == 6
    assert sorted(bfcl_model.asked) == ["irrelevance 1", "simple_python 1"]


def test_a_malformed_reply_is_scored_with_no_second_try(evaluate, bfcl_model):
    bfcl_model.instead = {
        "simple_python 0": reply,
        "irrelevance 0": reply,
        "irrelevance 1": lambda raw: reply(raw, ("shape.area", {})),
    }
    assert [case.id for case in evaluate().cases if not case.correct] == ["simple_python_0", "irrelevance_1"]
    assert len(bfcl_model.asked) == 6


def test_a_refused_key_ends_the_run_at_once(evaluate, bfcl_model):
    bfcl_model.instead = dict.fromkeys(["simple_python 0", "simple_python 1"], lambda raw: refusal(401, "Bad key."))
    with pytest.raises(InputError, match="Bad key"):
        evaluate()
    assert len(bfcl_model.asked) <= 2


def test_a_run_keeps_to_one_model_unless_it_is_forced(evaluate, bfcl_model):
    evaluate()
    with pytest.raises(InputError, match="--force"):
        evaluate(agent="mine")
    assert evaluate(agent="mine", force=True).model == "openai-chat:own"
    assert (len(bfcl_model.asked), bfcl_model.authorization) == (12, "Bearer sk-the-agents")


def test_samples_are_of_each_category_and_the_limit_is_on_them_all(data):
    def ids(samples, **selection):
        categories = categories_named(["Irrelevance, simple-python"])
        return [case.id for case in suite.chosen(data, categories, Selection(**selection), samples)]

    assert ids(2, limit=3) == ["simple_python_0", "simple_python_1", "irrelevance_0"]
    assert ids(1, patterns=["*_[12]"]) == ["simple_python_1", "irrelevance_1"]
    with pytest.raises(InputError, match="no category 'multi_turn'"):
        categories_named(["multi_turn"])


def test_files_read_the_same_however_they_were_saved(data):
    clean, file = load(data, "simple_python"), data / QUESTIONS
    text = file.read_text().replace("\n", "\r\n \r\n").replace('"user"', '"User"')
    file.unlink()
    (data / QUESTIONS.upper()).write_bytes(text.encode("utf-8-sig"))
    assert load(data_folder(str(data.parent)), "simple_python") == clean


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (QUESTIONS, lambda text: text[:-9], "line 3: each line must be one JSON object"),
        (QUESTIONS, lambda text: text.replace('"question"', '"q"'), "line 1: `question` is missing"),
        (QUESTIONS, lambda text: f"{text}\n{text}", "simple_python_0 twice"),
        (QUESTIONS, lambda text: "", "is empty"),
        (QUESTIONS, lambda text: text.replace("shape.area", "other"), "which the question does not offer"),
        (f"possible_answer/{QUESTIONS}", lambda text: text.partition("\n")[2], "no answer for simple_python_0"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, name, change, cause):
    (data / name).write_text(change((data / name).read_text()))
    with pytest.raises(InputError, match=cause):
        load(data, "simple_python")


@pytest.mark.slow
def test_the_command_goes_on_after_a_kill(own_home, data, bfcl_model):
    released = threading.Event()
    bfcl_model.instead = {"simple_python 2": lambda raw: released.wait(60) and refusal(400)}
    flags = ["eval", "bfcl", "--category", "simple_python", "--data", data, "--run-id", "night"]
    flags += ["--model", "openai-chat:m", "--base-url", bfcl_model.url]
    with subprocess.Popen([ARGUS, *flags], env=os.environ | {"ARGUS_HOME": str(own_home.path)}) as first:
        eventually(lambda: "simple_python 2" in bfcl_model.asked)
        first.kill()
    released.set()
    refused = own_home.cli(*flags, "--json")
    assert (refused.code, refused.json["total"]["errors"]) == (1, 1)
    bfcl_model.instead = {"simple_python 2": lambda raw: reply(raw, ("shape_area", {"sides": [9]}))}
    done = own_home.cli(*flags)
    assert (done.code, done.stdout.splitlines()[1].split()) == (0, ["simple_python", "3", "2", "0", "66.7%"])
    assert "[3/3] simple_python_2: wrong" in done.stderr
    assert [question[-1] for question in bfcl_model.asked] == list("01222")
    assert json.loads((own_home.path / "evaluations/night/results.json").read_text())["total"]["correct"] == 2
