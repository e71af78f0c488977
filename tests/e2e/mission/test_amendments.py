"""Old tests change in the open, and a question about a protected one is asked last."""

import pytest

from support.home import PYTEST
from support.model import FIX, SUBMIT, bash, edit, effect, submit
from support.repo import FIXED

ASK = "request_amendment", {"paths": ["tests/**"], "reason": "It expects the wrong value, RS-2."}
BEND = edit("tests/test_stats.py", "mean([2, 4]) == 3", "mean([2, 4]) == 2")
DOUBLE = edit("stats.py", "return sum(xs)", "return 2 * sum(xs)"), bash("sed -i 's/== 3/== 6/' tests/test_stats.py")


def test_a_change_of_behaviour_is_reviewed_and_the_reviewer_sees_the_old_tests(argus, repo, model):
    repo.commit({"stats.py": FIXED})
    scripted = model(*DOUBLE, SUBMIT)
    done = argus.run(repo, scripted, verify=[PYTEST])
    assert (done.status, "Old tests had to change" in done.reason) == ("reviewed", True)
    assert sorted(each.test for each in done.changed_tests) == ["test_mean", "test_total"]
    brief = scripted.seen_by("give_verdict")[0].messages[1]["content"].partition("<changed_tests>")[2]
    assert all(words in brief for words in ("test_total", "== 3", "== 6"))
    assert argus.report(done.id).split("\n## ")[1].startswith("Old tests that changed")


@pytest.mark.slow
def test_an_effect_that_was_granted_in_advance_asks_again_and_runs_once(argus, repo, model, tmp_path):
    repo.commit({"stats.py": FIXED})
    log = tmp_path / "log"
    effects = {
        name: {"run": ["sh", "-c", f"echo {name} >> '{log}'"], "when": name} for name in ("requested", "accepted")
    }
    scripted = model(*DOUBLE, effect("requested"), effect("requested"), SUBMIT)
    view = argus.run(
        repo, scripted, verify=[PYTEST], terms={"effects": effects, "leases": [{"effect": name} for name in effects]}
    )
    for ran in ([], ["requested"]):
        (wait,) = view.waits
        assert ("Old tests had to change" in wait.question, len(wait.changed_tests)) == (True, 2)
        assert (log.read_text().split() if log.exists() else []) == ran
        view = argus.settled(argus.approve(wait.id).id)
    assert (view.status, log.read_text().split()) == ("reviewed", ["requested", "accepted"])


def test_an_amendment_is_asked_last_with_the_evidence_and_only_about_what_changed(argus, repo, model):
    scripted = model(ASK, BEND, SUBMIT)
    (wait,) = argus.run(repo, scripted, verify=[PYTEST]).waits
    assert wait.question == "May these protected files change: tests/test_stats.py?\nIt expects the wrong value, RS-2."
    assert ([check.now.outcome for check in wait.checks], wait.opinion.startswith("accept")) == (["pass"], True)
    assert b"+    assert mean([2, 4]) == 2" in argus.diff(wait.id)
    asked = len(scripted.requests)
    done = argus.settled(argus.approve(wait.id).id)
    assert (done.status, len(scripted.requests)) == ("reviewed", asked)


def test_an_amendment_that_was_not_needed_after_all_troubles_nobody(argus, repo, model):
    assert argus.run(repo, model(ASK, FIX, SUBMIT), verify=[PYTEST]).status == "verified"


@pytest.mark.slow
def test_after_a_denial_the_work_goes_back_and_nobody_is_asked_again(argus, repo, model):
    scripted = model(ASK, BEND, SUBMIT, ASK, submit(), bash("git checkout -q tests"), FIX, SUBMIT)
    (wait,) = argus.run(repo, scripted, verify=[PYTEST], max_attempts=1).waits
    done = argus.settled(argus.deny(wait.id).id)
    assert (done.status, done.changed_tests) == ("verified", ())
    assert "The user did not release tests/test_stats.py" in scripted.seen_by("submit")[3].text
    assert sum(line.kind == "wait.opened" for line in argus.log(done.id)) == 1
