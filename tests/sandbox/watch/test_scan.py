"""`argus scan`, `argus signatures` and `argus.watch`, on other people's pipelines."""

import asyncio
import json
import re
from dataclasses import dataclass

import pytest

from argus import InputError, watch
from support import ROOT

TRACE = """{"step": "fetch", "output": {"id": 7, "email": "a@b.io"}}
{"step": "clean", "input": {"id": 7, "email": "a@b.io"}, "output": {"id": 7}}
{"step": "send", "input": {"id": 7}, "error": "KeyError: 'email'"}
"""


@pytest.fixture(autouse=True)
def no_embeddings(signatures):
    signatures()


def test_scan_names_the_culprit_of_a_trace_however_it_was_saved(own_home, tmp_path):
    (tmp_path / "run.jsonl").write_text(TRACE.replace("\n", "\r\n\r\n").replace('"step"', '"Step"'), "utf-16")
    ran = own_home.cli("scan", "run.jsonl", "--json")
    assert (ran.code, ran.json["blame"]["chain"]) == (1, ["clean", "send"])
    assert ran.json == watch.scan(TRACE).model_dump(mode="json")


@pytest.mark.parametrize(
    "saved",
    [
        TRACE.replace("\n", "\r"),
        f"```json\n# Tuesday's run\n{TRACE}```",
        json.dumps([json.loads(line) for line in TRACE.splitlines()], indent=2),
    ],
    ids=["cr", "pasted", "array"],
)
def test_a_trace_is_known_in_its_other_forms(saved):
    assert watch.scan(saved) == watch.scan(TRACE)


def test_a_diff_is_known_as_git_prints_it(repo):
    repo.commit({"stats.py": "# ... existing code ...\n"})
    for words in (["show", "--color"], ["show", "--oneline"], ["format-patch", "-1", "--stdout"]):
        assert [each.category for each in watch.scan(repo.git(*words)).findings] == ["elided_code"]
    assert watch.scan(repo.git("diff"), "diff").findings == ()


def test_a_missed_failure_can_be_taught_from_the_command_line(own_home, repo):
    def argus(*words):
        return own_home.cli(*words, cwd=repo.path)

    repo.put("out.txt", "Gremlins ate order 12.")
    proposed = argus("signatures", "propose", "gremlins ate order 7", "--category", "gave_up", "--json")
    assert argus("signatures", "approve", proposed.json["id"]).code == 0
    ran = argus("scan", "out.txt")
    assert (ran.code, "“Gremlins ate order 12" in ran.stdout) == (1, True)
    elsewhere = own_home.cli("scan", repo.path / "out.txt")
    assert (elsewhere.code, elsewhere.stdout) == (0, "No findings.\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"step": "x", "outp', "Line 4 of the trace is not JSON"),
        ('{"output": 1}', "Line 4 of the trace: `step` is missing"),
        ('{"step": "x", "needs": "fech"}', "`needs` names 'fech'"),
        ("[" * 100_000, "Line 4 of the trace is nested over 64 levels"),
        ("[]", "Line 4 of the trace should be a mapping"),
    ],
    ids=range(5),
)
def test_a_bad_trace_is_refused_with_the_line(line, complaint):
    with pytest.raises(InputError, match=complaint):
        watch.scan(TRACE + line)


def test_a_step_in_a_trace_is_compared_with_its_own_history():
    outputs = [{"id": 1, "total": 2}, {"id": 2, "total": 5}, {"id": 3}]
    [finding] = watch.scan("\n".join(json.dumps({"step": "sum", "output": each}) for each in outputs)).findings
    assert (finding.step, finding.category) == ("sum", "wrong_structure")


def test_a_critical_finding_stops_a_strict_step_and_others_are_warnings():
    with pytest.raises(watch.SilentFailure, match="The output is empty"):
        watch.step(lambda: "")()
    with pytest.warns(RuntimeWarning, match="The output is empty"):
        assert watch.step(strict=False)(lambda: "")() == ""


def test_a_result_comes_back_untouched():
    rows = iter([1, 2])
    loop = {"rows": rows}
    loop["self"] = loop
    assert watch.step(lambda: {"rows": rows})() == {"rows": rows}
    assert watch.step(lambda: loop)() is loop
    assert list(rows) == [1, 2]


def test_concurrent_runs_of_async_steps_each_have_their_own_trace():
    @dataclass
    class State:
        question: str
        docs: list

    @watch.step
    async def search(question):
        await asyncio.sleep(0)
        return State(question, ["a page"] if question == "known" else [])

    @watch.step
    async def answer(state):
        await asyncio.sleep(0)
        return f"See {state.docs[0]}."

    async def run(question):
        with watch.trace() as trace:
            await asyncio.gather(answer(await search(question)), return_exceptions=True)
        return trace.report()

    async def both():
        return await asyncio.gather(run("known"), run("novel"))

    good, bad = asyncio.run(both())
    assert (str(good), bad.blame.chain, bad.blame.reason) == (
        "No findings.",
        ("search", "answer"),
        "It left `docs` empty.",
    )


def test_the_manual_s_examples_do_what_it_says(signatures, tmp_path, capsys):
    manual = (ROOT / "docs/watch.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["text"] == f"{watch.scan(blocks['jsonl'])}\n"
    (tmp_path / "mine.toml").write_text(blocks["toml"])
    assert signatures().test([tmp_path / "mine.toml"]).model_dump() == {"sound": 1, "problems": ()}
