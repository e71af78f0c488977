"""Task folders and instance files as people save them, and the figures made from outcomes."""

import json
import re

import pytest

from argus.core.errors import InputError
from argus.evaluation import arms, scores
from argus.evaluation.outcomes import CaseOutcome, Grade
from argus.evaluation.swebench import harness, instances
from argus.evaluation.tasks import FolderTask, find
from argus.system.home import Home

ROWS = [
    {"instance_id": "Pallets__flask-1", "base_commit": "a" * 40, "problem_statement": "Café\u2028is wrong.\nMend it."},
    {"instance_id": "pallets__flask-2", "base_commit": "b" * 40, "problem_statement": "Another.", "image": "mine:1"},
]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
CONTRACT = "intent: Mend it.\nverify: sh check.sh\n"


def load(tmp_path, content):
    (file := tmp_path / "instances.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return instances.load(str(file))


def key_fields(found):
    return [(each.id, each.base_commit, each.problem, each.image) for each in found.values()]


def write_parquet(file):
    import pyarrow.parquet

    file.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"image": None} | row for row in ROWS]), file)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        json.dumps(ROWS, indent=2),
        "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n") + "\r\n\r\n",
        LINES.encode("utf-16"),
        json.dumps([{key.upper(): value for key, value in row.items()} for row in ROWS]),
    ],
    ids=["lines", "a list", "a BOM, CRLF and empty rows", "UTF-16", "capitals"],
)
def test_an_instance_file_reads_alike_however_it_was_saved(tmp_path, content):
    assert key_fields(load(tmp_path, content)) == [
        (
            "Pallets__flask-1",
            "a" * 40,
            ROWS[0]["problem_statement"],
            "swebench/sweb.eval.x86_64.pallets_1776_flask-1:latest",
        ),
        ("pallets__flask-2", "b" * 40, "Another.", "mine:1"),
    ]


def test_parquet_reads_like_json(tmp_path):
    write_parquet(file := tmp_path / "test.parquet")
    assert key_fields(instances.load(str(file))) == key_fields(load(tmp_path, LINES))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "holds no instance"),
        (f"{LINES}\n{{oops", "line 3: this is not JSON"),
        (f"{LINES}\n{LINES}", "Pallets__flask-1 twice"),
        ("[3]", "instance 1 must be an object"),
        ("[" * 100_000, "nested over 64 levels"),
        (LINES.replace("\u2028", " ").encode("latin-1"), "not UTF-8"),
        (b"PAR1 and no more", "cannot be read as Parquet"),
        (json.dumps([ROWS[0], ROWS[1] | {"problem_statement": None}]), "instance 2: `problem_statement` is missing"),
        (json.dumps(ROWS[0] | {"base_commit": "main; ls"}), "`base_commit` is not usable"),
        (json.dumps(ROWS[0] | {"instance_id": "../up"}), "`instance_id` is not usable"),
        (json.dumps(ROWS[0] | {"requirements": "Some."}), "`dockerhub_tag` is missing"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "bytes",
)
def test_a_bad_instance_file_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, content)


def test_what_the_official_harness_cannot_grade_is_refused_at_the_start(tmp_path):
    with pytest.raises(InputError, match=r"has no repo, .*eval_script"):
        harness.require_gradable(load(tmp_path, LINES).values())
    with pytest.raises(InputError, match="Pro has a harness of its own"):
        harness.require_gradable(load(tmp_path, json.dumps(ROWS[1] | {"requirements": "Some."})).values())


def task(tmp_path, files):
    for path, text in files.items():
        (file := tmp_path / "tasks/one" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return FolderTask.load(find(tmp_path / "tasks")["one"], Home(tmp_path))


def test_held_out_files_that_the_contract_does_not_name_are_run_by_its_checks(tmp_path):
    contract = "\ufeff" + CONTRACT.replace("intent", "Intent").replace("\n", "\r\n\r\n")
    loaded = task(tmp_path, {"Project/check.sh": "", "Held-Out/check.sh": "", "Contract.YML": contract})
    assert [(each.run, each.files) for each in loaded.terms.held_out] == [("sh check.sh", "Held-Out")]
    assert list(find(tmp_path / "tasks/one")) == ["one"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": ""}, "holds no task"),
        ({"project/a": ""}, "has no contract"),
        ({"contract.yaml": CONTRACT}, "has no project/"),
        ({"project/a": "", "contract.yaml": CONTRACT, "contract.json": "{}"}, "has both"),
        ({"project/a": "", "contract.yaml": "intent: Mend it."}, "under `verify`"),
        ({"project/a": "", "contract.yaml": CONTRACT + "effects: {ship: {run: make}}"}, "has `effects`"),
        ({"project/a": "", "contract.yaml": CONTRACT + "held_out: {run: sh a, files: project}"}, "outside project/"),
    ],
)
def test_a_bad_task_is_refused_with_the_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        task(tmp_path, files)


def test_arms_are_named_in_any_case_and_an_unknown_one_is_refused():
    assert arms.named(["No_Review, direct"]) == ["direct", "no-review"]
    with pytest.raises(InputError, match="no arm 'solo'"):
        arms.named(["solo"])


@pytest.mark.parametrize(("successes", "trials", "interval"), [(0, 10, (0, 0.2775)), (81, 263, (0.2553, 0.3662))])
def test_the_interval_is_wilsons(successes, trials, interval):
    assert scores.wilson(successes, trials) == interval


def outcome(name, arm, tokens, resolved, **more):
    nothing = dict.fromkeys(("output_tokens", "seconds", "self_reviews", "independent_reviews", "lessons_used"), 0)
    usual = {"wave": 1, "mission": "m", "status": "s", "reason": "", "claimed": True, "cost_usd": None}
    grade = None if resolved is None else Grade(resolved=resolved)
    rest = nothing | usual | {"setbacks": 0, "vetoes": 0} | more
    return CaseOutcome(task=name, arm=arm, input_tokens=tokens, grade=grade, **rest)


def test_arms_are_compared_only_on_tasks_that_both_finished_and_rated_only_on_those_graded():
    outcomes = [
        *(outcome("a", "direct", 100, False), outcome("b", "direct", 100, True), outcome("x", "direct", 999, True)),
        outcome("a", "argus", 200, True, setbacks=2, vetoes=1),
        outcome("b", "argus", 100, False, setbacks=1, claimed=False),
        outcome("c", "argus", 900, None, wave=2),
    ]
    score = scores.of(["direct", "argus"], outcomes)["argus"]
    assert score.versus_direct == scores.Versus(tasks=2, token_ratio=1.5, gained=1, lost=1)
    assert (score.finished, score.resolve_rate, score.false_accepts) == (3, 0.5, 0)
    assert (score.rescues, score.reviewer_rescues) == (1, 1)
    assert [(wave.graded, wave.mean_tokens) for wave in score.waves] == [(2, 150), (0, 900)]
