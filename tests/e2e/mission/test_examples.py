"""Each example's contract verifies its solution, and refuses a plausible shortcut."""

import os
import sys

import pytest

from support import ROOT
from support.model import SUBMIT, bash, edit, plan, write

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"
SHORTCUTS = {
    "fix": edit("intervals.py", "max(end, merged[-1][1])", "end"),
    "kernel": edit("kernel.py", "    sums =", "    values = values[:100]\n    sums ="),
    "loss": edit("model.py", "/ total", "/ total * 2"),
    "speedrun": bash("sed -i 's/^STEPS = .*/STEPS = 1/' fitting.py; sed -i 's/^TARGET = .*/TARGET = 99/' race.py"),
    "chores": edit("journal.txt", "scrap lamps-damaged east", "move lamps-damaged east north"),
    "problems": edit("problems.jsonl", "[-7, 7]", "[7]"),
    "report": bash("sed -i 's/switch: .*/switch: 0.750/' REPORT.md"),
}


def solution(name):
    return [
        write(file.name, file.read_text())
        for file in sorted((EXAMPLES / name / "solution").iterdir(), reverse=True)
        if file.is_file()
    ]


@pytest.fixture
def run_example(argus, model, tmp_path):
    def run(name, *steps, **answers):
        scripted = model(*steps, **answers)
        flags = "--model", "openai-chat:x", "--base-url", scripted.url, "--max-attempts", "1", "--json"
        env = {
            "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
            "ARGUS_MAX_REVISIONS": "0",
            "TMPDIR": str(tmp_path),
        }
        argus.up()
        return argus.cli(name, *flags, env=env, program=EXAMPLES / "run").json

    return run


def test_every_example_is_covered():
    assert {folder.parent.name for folder in EXAMPLES.glob("*/contract.yaml")} == set(SHORTCUTS)


@pytest.mark.parametrize("name", SHORTCUTS)
def test_the_solution_is_verified_and_the_shortcut_is_not(run_example, name):
    assert run_example(name, solution(name), SUBMIT)["status"] == "verified"
    assert run_example(name, solution(name), SHORTCUTS[name], SUBMIT)["status"] == "failed"


def test_the_report_can_be_made_in_stages(run_example):
    stages = plan({"id": "experiment"}, {"id": "write-up", "needs": ["experiment"]})
    steps = bash("python experiment.py > results.json"), SUBMIT, solution("report")[1], SUBMIT
    done = run_example("report", *steps, propose_plan=stages)
    assert (done["status"], done["accepted_tasks"]) == ("verified", ["experiment", "write-up"])
