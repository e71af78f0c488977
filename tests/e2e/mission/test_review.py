"""Nothing is delivered unread, and a Reviewer's test is evidence."""

import json

from support.home import PYTEST
from support.model import FIX, SUBMIT, bash, edit, submit, write
from support.repo import FIXED

ACCEPT = {"verdict": "accept", "reason": "Good."}
TEST = {
    "path": "tests/test_empty.py",
    "content": "from stats import mean\n\n\ndef test_it():\n    assert mean([]) == 0\n",
}
SUSPECT = {**ACCEPT, "test": TEST}
GUARD = edit("stats.py", "/ len(xs)", "/ max(len(xs), 1)")


def tools_of(request):
    return [tool["function"]["name"] for tool in json.loads(request.raw)["tools"]]


def test_a_small_proven_fix_is_read_in_one_call(argus, repo, model):
    scripted = model(FIX, SUBMIT)
    assert argus.run(repo, scripted).status == "verified"
    [review] = scripted.seen_by("give_verdict")
    assert (tools_of(review), "def mean" in review.text) == (["give_verdict"], True)


def test_the_report_has_the_reviewers_word_on_each_thing_that_was_asked_for(argus, repo, model):
    done = argus.run(repo, model(FIX, SUBMIT, give_verdict={**ACCEPT, "asks": ["The mean is right now"]}))
    assert "The mean is right now" in argus.report(done.id)


def test_a_failing_test_outweighs_an_accept_and_cannot_be_deleted(argus, repo, model):
    scripted = model(FIX, SUBMIT, bash(f"rm {TEST['path']}"), SUBMIT, GUARD, SUBMIT, give_verdict=[SUSPECT, ACCEPT])
    done = argus.run(repo, scripted, verify=[PYTEST])
    assert (done.status, repo.git("show", f"{done.branch}:{TEST['path']}").decode()) == ("verified", TEST["content"])
    assert "ZeroDivisionError" in scripted.seen_by("submit")[2].text
    assert [request.step for request in scripted.seen_by("submit")] == list(range(6))


def test_a_dispute_is_ruled_on_by_a_reviewer(argus, repo, model):
    dispute = submit(dispute="The mean of nothing is undefined.")
    scripted = model(FIX, SUBMIT, dispute, give_verdict=[SUSPECT, ACCEPT])
    done = argus.run(repo, scripted, verify=[PYTEST])
    assert (done.status, repo.git("diff", "--name-only", "main", done.branch)) == ("verified", b"stats.py\n")
    assert all(words in scripted.seen_by("give_verdict")[1].text for words in ("is undefined", "mean([]) == 0"))


def test_a_reviewers_test_replaces_no_file(argus, repo, model):
    scripted = model(FIX, SUBMIT, give_verdict={**ACCEPT, "test": {**TEST, "path": "tests/test_stats.py"}})
    done = argus.run(repo, scripted)
    assert repo.git("diff", "--name-only", "main", done.branch) == b"stats.py\n"
    assert any("was not run" in line.text for line in argus.log(done.id))


def test_untested_lines_are_told_once_and_cost_nothing_even_if_the_engineer_then_stalls(argus, repo, model):
    work = write("stats.py", f"{FIXED}\n\ndef half(x):\n    return x / 2\n")
    scripted = model(work, SUBMIT, *["I have nothing to add."] * 20)
    done = argus.run(repo, scripted, terms={"verify": [{"run": PYTEST, "evidence_time": "1m"}]}, max_attempts=1)
    assert done.status == "verified"
    told = (scripted.seen_by("submit")[2].text, scripted.seen_by("give_verdict")[0].text, argus.report(done.id))
    assert all("stats.py:10" in text for text in told)
