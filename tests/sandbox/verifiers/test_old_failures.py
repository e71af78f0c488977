"""A check that Argus chose tolerates what failed at the base, unless the Manager names it."""

import pytest

from argus.core.mission.contract import Check
from support.repo import BUGGY, FIXED

pytestmark = pytest.mark.anyio

MEAN = "tests/test_stats.py::test_mean"
UNLOADED = "tests/test_extra.py"
EXTRA = "import extra\n\ndef test_extra():\n    assert extra.ready\n"
NOTES = {"NOTES.md": "Unrelated.\n"}


def chosen(run="python -m pytest -q"):
    return Check(name="tests", run=run, author="runtime")


async def test_old_failures_and_files_that_do_not_load_are_listed(verifier):
    verifier.repo.commit({UNLOADED: EXTRA})
    await verifier.measure(chosen(), old_tests="review")
    evidence = await verifier.judge(NOTES)
    assert (evidence.outcome, set(evidence.tolerated.first)) == ("pass", {MEAN, UNLOADED})
    evidence = await verifier.judge({"extra.py": "ready = False\n"})
    assert (evidence.outcome, set(evidence.tolerated.first)) == ("pass", {MEAN, f"{UNLOADED}::test_extra"})
    assert (await verifier.judge({"tests/test_new.py": EXTRA})).failing.first == ("tests/test_new.py",)


async def test_a_new_test_in_a_file_that_does_not_load_is_pointed_out(verifier):
    verifier.repo.commit({UNLOADED: EXTRA})
    await verifier.measure(chosen(), old_tests="review")
    inspection = await verifier.inspect({UNLOADED: EXTRA + "\ndef test_more(): pass\n"})
    assert (inspection.passed, [each.category for each in inspection.findings]) == (True, ["unrun_test"])
    inspection = await verifier.inspect({UNLOADED: None})
    assert ("deleted_test", "critical") in {(each.category, each.severity) for each in inspection.findings}


async def test_a_named_test_is_required_and_excuses_nothing(verifier):
    verifier.repo.commit({UNLOADED: EXTRA})
    await verifier.measure(chosen(), added_must_pass=(f"{UNLOADED}::test_extra",))
    assert (await verifier.judge(NOTES)).failing.first == (f"{UNLOADED}::test_extra",)
    evidence = await verifier.judge({"extra.py": "ready = True\n"})
    assert (evidence.outcome, evidence.tolerated.first) == ("pass", (MEAN,))
    await verifier.measure(added_must_pass=(f"{UNLOADED}::test_extra",))
    assert (await verifier.judge({"extra.py": "ready = True\n"})).failing.first == (MEAN,)


@pytest.mark.parametrize("old_tests", ["review", "strict"])
async def test_a_check_that_failed_as_a_whole_may_go_on_failing_but_no_worse(verifier, old_tests):
    verifier.repo.commit({"check.sh": "! grep -Hn ' + ' stats.py\n"})
    await verifier.measure(chosen("sh check.sh"), old_tests=old_tests)
    for files in (NOTES, {"tests/test_new.py": "def test_new(): pass\n"}):
        evidence = await verifier.judge(files)
        assert (evidence.outcome, evidence.tolerated.first, evidence.fixed.total) == ("pass", ("tests",), 0)
    assert (await verifier.judge({"stats.py": BUGGY + "two = 1 + 1\n"})).outcome == "fail"
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.fixed.first, evidence.tolerated.total) == (("tests",), 0)


async def test_a_named_check_must_pass_whole(verifier):
    for run in ("grep -q absent stats.py", "python -m pytest -q"):
        await verifier.measure(chosen(run), added_must_pass=("tests",))
        assert (await verifier.judge(NOTES)).outcome == "fail"


async def test_a_red_step_after_the_tests_hides_no_broken_test(verifier):
    await verifier.measure(chosen("python -m pytest -q && false"), old_tests="review")
    evidence = await verifier.judge(NOTES)
    assert (evidence.outcome, evidence.tolerated.first) == ("pass", ("tests", MEAN))
    evidence = await verifier.judge({"stats.py": BUGGY.replace("sum(xs)", "0")})
    assert (evidence.outcome, evidence.broken.total) == ("fail", 1)


async def test_a_suite_of_which_nothing_loads_excuses_no_new_test(verifier):
    verifier.repo.commit({"tests/test_stats.py": EXTRA})
    await verifier.measure(chosen(), old_tests="review")
    assert (await verifier.judge(NOTES)).tolerated.first == ("tests/test_stats.py",)
    evidence = await verifier.judge({"tests/test_new.py": "def test_new(): assert 0\n"})
    assert (evidence.outcome, evidence.failing.first) == ("fail", ("tests/test_new.py::test_new",))
