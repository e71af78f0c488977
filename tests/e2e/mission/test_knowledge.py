"""Knowledge across missions."""

from itertools import count

import pytest

from support.model import BREAK, FIX, SUBMIT, submit, write
from support.repo import FIXED

FACT = {"kind": "fact", "text": "mean() in stats.py divides by the exact count, see QX-4417."}
SKILL = {
    "kind": "skill",
    "text": "---\nname: averaging\ndescription: Use when: changing mean\n---\nCount first, SK-9.\n",
}
NOTES = count()


def admitting(*indexes):
    return {"verdict": "accept", "reason": "Correct.", "admit": list(indexes)}


def teach(argus, repo, model, *lessons, admit=None):
    verdict = admitting(*(range(len(lessons)) if admit is None else admit))
    done = argus.run(repo, model(FIX, submit(lessons=list(lessons)), give_verdict=verdict))
    assert done.status == "verified"
    repo.commit({"stats.py": FIXED})
    return done


def run_later_mission(argus, repo, model, *steps, intent="Document mean()."):
    scripted = model(*steps, write("NOTES.md", str(next(NOTES))), SUBMIT)
    assert argus.run(repo, scripted, intent).status == "reviewed"
    return scripted


def knowledge(argus, repo, *words):
    finished = argus.cli("knowledge", *words, "--json", cwd=repo.path)
    assert finished.code == 0, finished.stderr
    return finished.json


@pytest.mark.slow
def test_an_admitted_lesson_is_told_while_it_is_relevant_and_fresh(argus, repo, model):
    done = teach(argus, repo, model, {"kind": "fact", "text": "mean() is haunted, NO-1."}, FACT, admit=[1, 7])
    told = run_later_mission(argus, repo, model).seen_by("submit")[0].text
    assert ("QX-4417" in told, "NO-1" in told) == (True, False)
    assert (
        "QX-4417" not in run_later_mission(argus, repo, model, intent="Translate greetings.").seen_by("submit")[0].text
    )
    repo.commit({"stats.py": FIXED + "# changed\n"})
    assert "QX-4417" not in run_later_mission(argus, repo, model).seen_by("submit")[0].text
    (lesson,) = knowledge(argus, repo, "list")
    assert (lesson["mission"], lesson["files"], lesson["state"], lesson["successes"]) == (
        done.id,
        ["stats.py"],
        "stale",
        1,
    )
    assert "the Reviewer: Correct." in lesson["evidence"]


@pytest.mark.slow
def test_failed_work_teaches_no_lesson_but_leaves_its_dead_end(argus, repo, model):
    tasks = {"approach": "Scale the total, DE-77.", "tasks": [{"id": "a", "goal": "Scale."}]}
    failed = model(BREAK, submit(lessons=[FACT]), give_verdict=admitting(0), propose_plan=tasks)
    assert argus.run(repo, failed, max_attempts=1).status == "failed"
    repo.commit({"stats.py": FIXED})
    told = run_later_mission(argus, repo, model).seen_by("propose_plan")[0].text
    assert ("QX-4417" in told, "DE-77" in told) == (False, True)


def test_a_procedure_must_run_green_and_a_skill_must_be_one(argus, repo, model, tmp_path):
    green, red = (
        {"kind": "procedure", "text": f"Check mean with `{command}`."}
        for command in ("test -f stats.py", "test -f nothing")
    )
    done = teach(argus, repo, model, green, red, SKILL, {"kind": "skill", "text": "No front matter for mean."})
    assert [each["text"] for each in knowledge(argus, repo, "list")] == [green["text"], SKILL["text"].strip()]
    assert sum(line.text.startswith("Not learned") for line in argus.log(done.id)) == 2
    before, after, *_ = run_later_mission(argus, repo, model, ("load_skill", {"name": "averaging"})).seen_by("submit")
    assert ("Use when: changing mean" in before.text, "SK-9" in before.text, "SK-9" in after.text) == (
        True,
        False,
        True,
    )
    knowledge(argus, repo, "export", tmp_path / "out")
    assert "description: 'Use when: changing mean'" in (tmp_path / "out/skills/averaging/SKILL.md").read_text()


@pytest.mark.slow
def test_a_routing_rule_picks_a_configured_model_and_tightens_review(argus, repo, model):
    teach(
        argus,
        repo,
        model,
        {"kind": "routing", "text": "Work on mean needs care.", "model": "strong", "always_review": True},
    )
    usual, strong = model(), model(write("x", "x"), SUBMIT)
    models = {"strong": {"model": "openai-chat:strong", "base_url": strong.url}}
    argus.configure(model="openai-chat:usual", base_url=usual.url, models=models)
    assert run_later_mission(argus, repo, model).seen_by("submit"), "a model that is passed as a flag is not replaced"
    assert argus.run(repo, None, "Improve mean.", verify=["test -f x"]).status == "verified"
    assert ({each.closing for each in strong.requests}, bool(usual.seen_by("give_verdict"))) == ({"submit"}, True)


@pytest.mark.parametrize("verb", ["retire", "rollback"])
@pytest.mark.slow
def test_the_operator_can_take_a_lesson_back_and_restore_it(argus, repo, model, verb):
    teach(argus, repo, model, FACT)
    (lesson,) = knowledge(argus, repo, "export")
    assert knowledge(argus, repo, verb, lesson["id"][:4] if verb == "retire" else 0) == {"version": 2}
    assert "QX-4417" not in run_later_mission(argus, repo, model).seen_by("submit")[0].text
    knowledge(argus, repo, "rollback", 1)
    assert [each["lessons"] for each in knowledge(argus, repo, "history")] == [1, 0, 1]
    assert knowledge(argus, repo, "show", lesson["id"]) == lesson
