"""The project's own linters hold the work to no new findings, and never stand for the goal."""

import pytest

from support.home import IS_FIXED
from support.model import FIX, SUBMIT, bash

NO_TODOS = "lint:\n\t@! grep -Hn TODO *.py\n"
UNUSABLE = "typecheck:\n\tno-such-checker\ncheck-format:\n\tcp stats.py old.py\n"


def test_a_new_finding_is_sent_back_and_a_check_that_cannot_run_is_named(argus, repo, model):
    repo.commit({"Makefile": NO_TODOS + UNUSABLE, "old.py": " # TODO: old\n"})
    scripted = model(FIX, bash("echo ' # TODO: new' > new.py"), SUBMIT, bash("rm new.py"), SUBMIT)
    done = argus.run(repo, scripted, verify=[IS_FIXED])
    assert (done.status, [check.name for check in done.checks]) == ("verified", [IS_FIXED, "make lint"])
    assert "TODO: new" in scripted.seen_by("submit")[3].text
    report = argus.report(done.id)
    assert ("no-such-checker" in report, "rewrites files" in report) == (True, True)


def test_they_prove_nothing_and_leave_the_manager_to_propose_tests(argus, repo, model):
    repo.git("rm", "-rq", "tests")
    repo.commit({"Makefile": NO_TODOS + UNUSABLE, "old.py": " # TODO: old\n"})
    scripted = model(bash("echo > old.py"), SUBMIT, propose_contract={"objective": "Tidy.", "checks": ["true"]})
    done = argus.run(repo, scripted, verify=[])
    assert (done.status, [check.name for check in done.checks]) == ("reviewed", ["make lint", "true"])
    assert "no usual test command was found" in scripted.seen_by("propose_contract")[0].text
    assert "no-such-checker" in argus.report(done.id)


def test_a_contract_can_turn_them_off(argus, repo, model):
    repo.commit({"Makefile": NO_TODOS})
    scripted = model(FIX, bash("echo ' # TODO: new' > new.py"), SUBMIT)
    done = argus.run(repo, scripted, verify=[IS_FIXED], terms={"standards": False})
    assert (done.status, [check.name for check in done.checks]) == ("verified", [IS_FIXED])


@pytest.mark.slow
@pytest.mark.parametrize("standards", [True, False])
def test_a_follow_up_has_them_as_the_earlier_mission_did(argus, repo, model, standards):
    repo.commit({"Makefile": NO_TODOS})
    first = argus.run(repo, model(FIX, SUBMIT), verify=[IS_FIXED], terms={"standards": standards})
    url = model(bash("echo > more.py"), SUBMIT).url
    second = argus.settled(argus.start("Go on.", follows=first.id, model="openai-chat:scripted", base_url=url).id)
    assert [check.name for check in second.checks] == [IS_FIXED, *["make lint"] * standards]
