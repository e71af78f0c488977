import json
import shutil

import pytest

from argus import InputError
from support.home import KEY
from support.model import BREAK, FIX, SUBMIT, plan, write
from support.playbooks import MEND, in_a_row, write_playbook
from support.repo import FIXED


def shown(repo, view, path):
    assert view.status == "verified", view.reason
    return repo.git("show", f"{view.branch}:{path}").decode()


def test_a_failed_mission_goes_on_from_a_task_with_another_model(argus, repo, model, monkeypatch):
    repo.put("draft.txt", "uncommitted\n")
    two = plan({"id": "notes"}, {"id": "fix", "needs": ["notes"]})
    first = model(write("notes.txt", "kept\n"), SUBMIT, BREAK, SUBMIT, propose_plan=two)
    original = argus.run(repo, first, max_attempts=1)
    assert (original.status, original.culprit.chain) == ("failed", ("fix",))
    assert {"contract", "dispatch", "notes", "fix", "inspection"} <= set(original.steps)
    calls, log = len(first.requests), argus.log(original.id)
    repo.commit({"draft.txt": "moved on\n", "later.txt": "later\n"})
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-renewed-key")

    second = model(FIX, SUBMIT)
    edits = {"model": "openai-chat:better", "base_url": second.url, "text": "Divide by the length.", "max_tokens": "1M"}
    replay = argus.settled(argus.replay(original.id, "fix", **edits).id)

    files = {name: shown(repo, replay, name) for name in ("stats.py", "notes.txt", "draft.txt")}
    assert files == {"stats.py": FIXED, "notes.txt": "kept\n", "draft.txt": "uncommitted\n"}
    assert b"later.txt" not in repo.git("ls-tree", replay.branch)
    assert {(each.closing, each.key) for each in second.requests} == {
        (tool, "sk-test-renewed-key") for tool in ("submit", "give_verdict")
    }
    assert "<task>\\nDivide by the length." in second.requests[0].text
    assert (replay.replay_of.mission, replay.replay_of.step, replay.limits.tokens) == (original.id, "fix", 1_000_000)
    assert (argus.mission(original.id), argus.log(original.id), len(first.requests)) == (original, log, calls)

    compared = argus.compare(original.id, replay.id)
    assert [(each.id, each.a, each.b) for each in compared.tasks] == [
        ("notes", "success", "success (reused)"),
        ("fix", "rejected (1 rollback)", "success"),
    ]
    assert [line for line in compared.patch.splitlines() if line.startswith("+")] == [
        "+++ b/stats.py",
        "+    return sum(xs)",  # the original is at its draft
        "+    return total(xs) / len(xs)",
    ]
    for step, options, cause in [
        ("fxi", {}, "no step 'fxi'. This one can be replayed from: contract, "),
        ("delivery", {}, "has not begun"),
        ("fix@2", {}, "fix began 1 time"),
        ("fix", {"text": " "}, "--text is empty"),
        ("fix", {"inputs": {"size": "1"}}, "no input 'size'"),
        ("dispatch", {"inputs": {"size": "1"}}, "is a stage"),
    ]:
        with pytest.raises(InputError, match=cause):
            argus.replay(original.id, step, **options)
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="no key for openai-chat:scripted"):
        argus.replay(original.id, "fix")


@pytest.mark.slow
def test_an_effect_upstream_is_not_repeated_and_one_downstream_asks_afresh(argus, repo, model, tmp_path):
    said = tmp_path / "said"
    terms = {
        "effects": {"say": {"run": ["sh", "-c", f'echo "$0" >> {said}', "{word}"]}},
        "leases": [{"effect": "say", "args": {"word": word}, "uses": 5} for word in ("early", "late")],
    }
    tasks = in_a_row(
        {"id": "count", "run": "echo n=1 > $ARGUS_OUTPUT", "outputs": {"n": "integer"}},
        {"id": "early", "effect": "say", "args": {"word": "early"}},
        {"id": "fix", "run": f"{MEND}; echo $INPUT_N > n", "inputs": {"n": "count.n"}},
        {"id": "late", "effect": "say", "args": {"word": "late"}},
        {"id": "hold", "ask": "Done?"},
    )
    original = argus.run(repo, model(), playbook=write_playbook(tmp_path, *tasks), terms=terms)
    assert (original.status, said.read_text()) == ("waiting", "early\nlate\n")
    with pytest.raises(InputError, match="must be integer"):
        argus.replay(original.id, "fix", inputs={"n": '"two"'})

    replay = argus.cli("replay", original.id, "fix", "--input", "n=2", "--json")
    [wait] = replay.json["waits"]
    assert (replay.code, wait["kind"], wait["action"][-1], replay.json["leases"]) == (3, "approval", "late", [])
    assert said.read_text() == "early\nlate\n"
    argus.approve(wait["id"])
    argus.answer(argus.settled(replay.json["id"]).waits[0].id, "Yes")
    assert shown(repo, argus.settled(replay.json["id"]), "n") == "2\n"
    assert said.read_text() == "early\nlate\nlate\n"
    assert argus.cancel(original.id).status == "cancelled"


@pytest.mark.slow
def test_a_stage_is_replayed_after_gc_and_the_replay_is_a_mission_like_any_other(own_home, repo, model):
    argus = own_home
    repo.put("draft.txt", "uncommitted\n")
    veto = {"verdict": "reject", "reason": "The list may be empty."}
    scripted = model(FIX, SUBMIT, give_verdict=[veto, {"verdict": "accept", "reason": "mean() is right."}])
    original = argus.run(repo, scripted, review="always", max_attempts=1)
    argus.archived(original.id)
    assert argus.cli("gc", "--older-than", "0", "--json").json["missions"] == 1
    calls = len(scripted.requests)

    replay = argus.settled(argus.replay(original.id, "inspection@last").id)
    assert (shown(repo, replay, "stats.py"), shown(repo, replay, "draft.txt")) == (FIXED, "uncommitted\n")
    assert [(each.closing, each.key) for each in scripted.requests[calls:]] == [("give_verdict", KEY)]
    idle = argus.cancel(argus.run(repo, model(), max_tokens=10).id)
    assert argus.compare(original.id, replay.id).patch == "", "the original's draft is the replay's result"
    assert "+    return total(xs) / len(xs)" in argus.cli("diff", idle.id, original.id).stdout

    argus.archived(replay.id)
    for file in argus.path.glob("journal*"):
        file.unlink()
    assert argus.mission(replay.id) == replay
    audit = argus.cli("audit", replay.id, "--json").json
    assert (audit["problems"], audit["replayed"]) == ([], 2)

    again = argus.settled(argus.replay(replay.id, "contract", text="Mend the mean.").id)
    assert (again.intent, shown(repo, again, "stats.py")) == ("Mend the mean.", FIXED)
    assert "Mend the mean." in json.dumps(scripted.seen_by("propose_contract")[-1].messages)

    shutil.rmtree(argus.path / "missions" / replay.id)
    with pytest.raises(InputError, match=r"snapshots of mission \w+ are gone"):
        argus.replay(replay.id, "contract")
    assert "are gone" in argus.compare(idle.id, replay.id).no_patch
