"""The headline is the weakest true statement: what is left undone, what was only answered, what was not checked."""

import pytest

from argus import InputError
from support.home import IS_FIXED, IS_INTACT, PYTEST
from support.model import FIX, SUBMIT, plan, submit, write
from support.repo import FIXED

ANSWER = submit(answer="It divides by one too many, AN-4.")


def test_what_any_role_leaves_undone_makes_the_result_partial(argus, repo, model):
    first = submit(summary="Began, SM-1.", left_undone="The changelog, LU-1.", assumptions=["Lists only, AS-1."])
    accept = {"verdict": "accept", "reason": "Fine so far.", "left_undone": ["The docs, LU-2."]}
    tasks = plan({"id": "a"}, {"id": "b"})
    scripted = model(write("x", "x"), first, FIX, SUBMIT, propose_plan=tasks, give_verdict=accept)
    done = argus.run(repo, scripted)
    assert (done.status, done.left_undone) == ("partial", ("The changelog, LU-1.", "The docs, LU-2."))
    assert done.reason.startswith("Not done: The changelog, LU-1; The docs, LU-2. The checks pass.")
    assert b"Left undone: The changelog" in repo.git("log", done.branch)
    assert argus.cli("attach", done.id).code == 4
    for text in (argus.cli("show", done.id).stdout, argus.report(done.id)):
        assert all(words in text for words in ("LU-2", "AS-1", "SM-1", "In the Engineer's words"))


def test_a_blocked_engineer_is_not_sent_back_and_the_manager_hears_why(argus, repo, model):
    blocked = submit(summary="I cannot help with that here.", left_undone=["The fix needs the API key, BL-9."])
    scripted = model(blocked, decide={"decision": "stop", "reason": "Give it the key."})
    done = argus.run(repo, scripted)
    assert (done.status, done.left_undone, done.draft) == ("no_go", ("The fix needs the API key, BL-9.",), None)
    assert done.reason == "Give it the key."
    assert (len(scripted.seen_by("submit")), "BL-9" in scripted.seen_by("decide")[0].text) == (1, True)


def test_a_question_is_answered_with_no_branch_and_no_effect(argus, repo, model, tmp_path):
    mark = tmp_path / "ran"
    terms = {"effects": {"tell": {"run": ["touch", str(mark)], "when": "accepted"}}, "leases": [{"effect": "tell"}]}
    scripted = model(ANSWER)
    done = argus.run(repo, scripted, "Why is the mean low?", verify=[IS_INTACT], terms=terms)
    assert (done.status, done.branch, done.draft, mark.exists()) == ("answered", None, None, False)
    assert all(
        "AN-4" in text for text in (done.answer, scripted.seen_by("give_verdict")[0].text, argus.report(done.id))
    )
    followed = argus.cli("attach", done.id)
    assert (followed.code, "AN-4" in followed.stdout) == (0, True)
    with pytest.raises(InputError, match="has its answer"):
        argus.apply(done.id)


def test_an_answer_is_no_way_out_of_a_failing_check(argus, repo, model):
    done = argus.run(repo, model(ANSWER), verify=[IS_FIXED], max_attempts=1, terms={"max_revisions": 0})
    assert (done.status, done.answer) == ("failed", None)


def test_with_no_checks_nothing_says_that_they_pass(argus, repo, model):
    repo.git("rm", "-rq", "tests")
    done = argus.run(repo, model(FIX, SUBMIT), verify=[])
    assert (done.status, done.reason) == ("reviewed", "There are no checks. An independent Reviewer accepted.")
    assert "checks pass" not in argus.report(done.id) + "".join(line.text for line in argus.log(done.id))


def test_a_red_base_under_the_users_own_check_is_told_at_the_start(argus, repo, model):
    mission = argus.run(repo, model(), verify=[PYTEST], max_tokens=10).id
    (note,) = (line.text for line in argus.log(mission) if "--must-pass" in line.text)
    assert ("1 failing test" in note, "test_mean" in note) == (True, True)
    argus.cancel(mission)


def test_the_manager_can_require_a_failing_test_but_not_a_passing_or_unknown_one(argus, repo, model):
    other = "def test_other():\n    assert False\n\n\ndef test_goal():\n    import goal\n"
    repo.commit({"stats.py": FIXED, "tests/test_other.py": other})
    names = ["test_imagined"], ["tests/test_stats.py::test_total", "tests/test_other.py::test_other"]
    scripted = model(
        write("goal.py", ""), SUBMIT, propose_contract=[{"objective": "Both.", "must_pass": each} for each in names]
    )
    done = argus.run(repo, scripted, verify=[PYTEST], must_pass=["test_goal"], max_attempts=1)
    assert "The checks run no test called test_imagined" in scripted.seen_by("propose_contract")[1].text
    assert "Required: tests/test_other.py::test_other" in [line.text for line in argus.log(done.id)]
    assert (done.status, "test_other" in done.reason) == ("failed", True)
