import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from argus import Client, InputError
from argus.client.launch import task_models
from argus.config.documents import read
from argus.config.playbook_schema import schema
from argus.config.settings import Settings
from argus.core.plan import outputs
from support import ROOT

LIST = "{id: scan, run: ls, outputs: {files: 'list[text]', total: integer}}"
RICH = """\
description: Port it.
tasks:
  - id: scan
    run: ./scan
    outputs: {files: "list[text]"}
    outcomes: [some, none]
    on: {some: port, none: end}
  - {id: port, goal: Port the file., each: scan.files, concurrency: 2, timeout: 10m, max_tokens: 2M}
  - id: test
    run: make test
    needs: port
    verify: ruff check .
    on: {failure: {to: port, max: 2, then: sure}}
  - {id: sure, ask: Go on?, outcomes: [yes, no], on: {yes: next, no: fail}}
"""


@pytest.fixture
def compiled(tmp_path):
    def compile_(content, name="p.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return task_models.checked(tmp_path / name, Settings(), None)

    return compile_


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ("{id: b, goal: B, neds: []}", "unknown key 'neds'. Did you mean 'needs'"),
        ("{id: SCAN, goal: B}", "same id"),
        ("{id: b, goal: B, run: ls}", "does not go with `goal`"),
        ("{id: b, run: ls, model: x}", "does not go with `model`"),
        ("{id: b, goal: B, on: {failure: ghost}}", "'ghost', which is not a task"),
        ("{id: b, goal: B, on: {failure: b}}", "unbounded cycle"),
        ("{id: b, goal: B, on: {failure: {to: scan, max: 2}}}", "does not come before it"),
        ("{id: b, goal: B, needs: scan, on: {failure: {to: scan, max: 0}}}", "impossible `max`"),
        ("{id: b, goal: B, outcomes: [x, y], on: {x: next}}", "no route for the outcome 'y'"),
        ("{id: b, goal: B, on: {maybe: end}}", "none of its outcomes"),
        ("{id: b, goal: B, inputs: {n: scan.total}}", "does not come before it"),
        ("{id: b, goal: B, needs: scan, inputs: {n: scan.sum}}", "outputs of 'scan' are: files, total"),
        ("{id: b, goal: B, needs: scan, inputs: {n: {from: scan.total, type: text}}}", "as text, and it is integer"),
        ("{id: b, goal: B, inputs: {n: {from: scan.total, default: many}}}", "`default` for scan.total"),
        ("{id: b, goal: B, needs: scan, each: scan.total}", "not a list"),
        ("{id: b, effect: e, needs: scan, inputs: {n: scan.files}}", "arguments cannot be list"),
        ("{id: b, goal: B, outputs: {n: real}}", "not a type"),
        ("{id: b, goal: B, each: [1], concurrency: 0}", "impossible `concurrency`"),
        ("{id: b, goal: B, each: [1], concurrency: 8, queue: 2}", "impossible `queue`"),
        ("{id: b, goal: B, queue: 2}", "only with `each`"),
        ("{id: b, goal: B, max_tokens: 10}", "impossible `max_tokens`"),
        ("{id: b, goal: B, timeout: 0}", "not a duration"),
        ("{id: b, goal: B, runner: ghost}", "There are: claude, codex, mini-swe-agent"),
        ("{id: b, goal: B, runner: codex, max_cost: 1}", "cannot enforce on a runner"),
    ],
)
def test_a_fault_is_refused_with_its_file_line_and_task(compiled, second, complaint):
    with pytest.raises(InputError, match=r"p\.yaml, line 5: Task '(b|scan)'.*" + re.escape(complaint)):
        compiled(f"tasks:\n  - {LIST}\n  -\n\n  - {second}\n")


def test_a_task_that_no_outcomes_lead_to_is_refused(compiled):
    tasks = [
        {"id": "build", "run": "make", "on": {"failure": "mend"}},
        {"id": "ship", "run": "make ship", "needs": "build"},
        {"id": "mend", "goal": "Mend it.", "needs": "ship"},
    ]
    with pytest.raises(InputError, match=r"p\.json, line 15: Task 'mend' is unreachable"):
        compiled(json.dumps({"tasks": tasks}, indent="\t"), "p.json")


def test_a_contract_holds_a_playbook_to_its_effects_and_limits(tmp_path):
    tasks = "tasks:\n- {id: a, effect: tag, args: {v: 1}}\n- {id: b, goal: B, timeout: 2h}\n- {id: c, effect: mail}"
    (tmp_path / "p.yaml").write_text(tasks)
    (tmp_path / "c.yaml").write_text("max_time: 1h\neffects: {tag: {run: [git, tag, '{version}']}}")
    with pytest.raises(InputError, match=r"(?s)line 2.*takes version.*line 3.*`timeout`.*line 4.*declares: tag"):
        Client(tmp_path / "home").playbook(tmp_path / "p.yaml", contract=tmp_path / "c.yaml")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("  - id: test", "  -\n  \n  - id: test"),
        lambda text: text.replace("needs: port", "Needs: PORT").replace("[some, none]", "[Some, NONE, '']"),
        lambda text: (
            text.replace("none: end", "NONE: End").replace("scan.files", "Scan.Files").replace("[text", "[Text")
        ),
    ],
)
def test_a_playbook_reads_the_same_however_it_was_saved(compiled, saved):
    assert compiled(saved(RICH)) == compiled(RICH)


def test_the_drawing_has_every_route_and_keeps_text_as_text(tmp_path):
    (tmp_path / "p.yaml").write_text(RICH.replace("./scan", """'say "hi" <b>]'"""))
    drawn = Client(tmp_path / "home").playbook(tmp_path / "p.yaml").mermaid.split("\n    ")
    assert drawn[1] == 't1["scan<br>Run say #34;hi#34; #60;b#62;#93;"]'
    assert {'t3 -. "failure, at most 2x" .-> t2', 't3 -- "then failure" --> t4', "t2 --> t3"} <= set(drawn)


def test_the_schema_takes_what_the_docs_show_and_refuses_a_typo(compiled, tmp_path):
    assert json.loads((ROOT / "docs/playbook.schema.json").read_text()) == schema()
    shown = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/playbooks.md").read_text(), re.DOTALL)
    for text in (RICH, *shown):
        compiled(text)
        jsonschema.validate(read(tmp_path / "p.yaml"), schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML(typ="safe", pure=True).load("tasks: [{id: a, goal: A, neds: []}]"), schema())


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('{"n": 3, "names": ["a"], "word": "7"}', {"n": 3, "names": ["a"], "word": "7"}),
        ("N=3\r\nnames=a=b\n\nnames=7\nword=7\n", {"n": 3, "names": ["a=b", "7"], "word": "7"}),
        ('n=NaN\nnames=["a", "b"]', {"n": "NaN", "names": ["a", "b"]}),
        ("", {"names": []}),
    ],
)
def test_a_commands_outputs_are_read_by_their_types(written, expected):
    assert outputs.read(written, {"n": "integer", "names": "list[text]", "word": "text"}) == expected
