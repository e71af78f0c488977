"""Per-test verification with the real pytest, in the real sandbox."""

import os
import sys

import pytest

from argus.core.errors import InputError
from support import need
from support.repo import BUGGY, FIXED, TESTS

pytestmark = pytest.mark.anyio

PYTEST = "python -m pytest -q"
MEAN, TOTAL = "tests/test_stats.py::test_mean", "tests/test_stats.py::test_total"
OLD_FAILURE = {"tests/test_old.py": "def test_old():\n    assert 1 == 2\n"}
COUNTS_RUNS = """import pathlib


def runs(name):
    file = pathlib.Path("scratch", name)
    file.parent.mkdir(exist_ok=True)
    file.write_text(file.read_text() + "x" if file.exists() else "x")
    return len(file.read_text())
"""
CHECKS_AT_TEARDOWN = """import pytest, stats

@pytest.fixture(scope="session")
def db():
    yield
    assert not hasattr(stats, "LEAK")

def test_db(db):
    pass
"""
SPAWNS_PYTEST = """import os, subprocess, sys

pytest_plugins = ["pytester"]


def test_in_process(pytester):
    pytester.makepyfile("def test_inner(): assert 0")
    assert pytester.runpytest_inprocess("-x").ret == 1


def test_child(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert 0")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
    assert "PYTEST_PLUGINS" not in os.environ and "PYTHONPATH" not in os.environ
"""


async def test_a_fix_takes_one_workspace_and_is_not_run_twice(verifier):
    base = await verifier.measure()
    assert (base.outcome, base.summary, base.failing.first) == ("fail", "1 failed, 1 passed", (MEAN,))
    inspection = await verifier.inspect({"stats.py": FIXED})
    assert inspection.passed
    assert inspection.evidence[0].fixed.first == (MEAN,)
    assert not inspection.findings
    assert await verifier.inspect({"stats.py": FIXED}) == inspection
    assert verifier.workspaces_opened() == 2


async def test_a_regression_is_broken_and_an_unfixed_test_is_only_failing(verifier):
    await verifier.measure()
    evidence = await verifier.judge({"stats.py": BUGGY.replace("sum(xs)", "0")})
    assert (set(evidence.failing.first), evidence.broken.first) == ({MEAN, TOTAL}, (TOTAL,))
    evidence = await verifier.judge({"stats.py": "def total(:\n"})
    assert (evidence.outcome, evidence.broken.first) == ("fail", (TOTAL,))


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": "PY = python\ntest:\n\t@$(PY) -m pytest -x\n"}),
        ("make test", {"Makefile": "test:\n\tPYTHONPATH=. pytest\n"}),
        ("sh check.sh", {"check.sh": "set -e\n# don't stop\npython -m pytest -p no:cacheprovider\n"}),
        ("python check.py", {"check.py": "import pytest, sys\nsys.exit(pytest.main([]))\n"}),
        ("PYTHONPATH=. pytest -k mean && PYTHONPATH=. pytest -k total", {}),
        ("cd tests && export PYTHONPATH=..; pytest", {}),
        (f"{PYTEST} -p xdist -n 2 -x", {}),
        (f"{PYTEST} -W error --color=yes", {}),
    ],
)
async def test_pytest_is_seen_however_it_is_started(verifier, command, files):
    verifier.repo.commit({"README": "", **files})
    assert (await verifier.measure(command)).summary == "1 failed, 1 passed"
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.summary, evidence.fixed.first) == ("pass", "2 passed", (MEAN,))


async def test_a_projects_own_pytest_runs_are_left_alone(verifier):
    verifier.repo.commit({"stats.py": FIXED, "tests/test_spawns.py": SPAWNS_PYTEST})
    base = await verifier.measure()
    assert (base.outcome, base.summary) == ("pass", "4 passed"), verifier.output(base)


async def test_old_failures_block_unless_the_required_tests_are_named(verifier):
    verifier.repo.commit(OLD_FAILURE)
    await verifier.measure(f"{PYTEST} -x && test ! -e litter", must_pass=(MEAN,))
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.tolerated.first) == ("pass", ("tests/test_old.py::test_old",))
    evidence = await verifier.judge({"stats.py": FIXED, "litter": ""})
    assert evidence.outcome == "fail"
    assert "exit 1, which no test's result explains" in evidence.summary


async def test_a_teardown_error_blocks_though_every_test_passes(verifier):
    verifier.repo.commit({"tests/test_db.py": CHECKS_AT_TEARDOWN})
    await verifier.measure()
    evidence = await verifier.judge({"stats.py": FIXED + "LEAK = 1\n"})
    assert (evidence.outcome, evidence.failing.first) == ("fail", (f"{MEAN} (teardown)",))


async def test_tests_written_first_may_be_required_before_they_load(verifier):
    verifier.repo.commit(
        {"tests/test_new.py": "from stats import peak\n\ndef test_peak():\n    assert peak([1, 2]) == 2\n"}
    )
    await verifier.measure(must_pass=("tests/test_new.py::test_peak",))
    assert (await verifier.judge({"stats.py": FIXED})).outcome == "fail"
    evidence = await verifier.judge({"stats.py": BUGGY + "peak = max\n"})
    assert (evidence.outcome, evidence.fixed.first) == ("pass", ("tests/test_new.py::test_peak",))


async def test_a_conftest_that_cannot_import_the_code_is_a_red_baseline(verifier):
    verifier.repo.commit({"stats.py": "def total(:\n", "tests/conftest.py": "import stats\n"})
    assert (await verifier.measure(must_pass=(MEAN, "tests/test_stats.py::test_typo"))).outcome == "fail"
    inspection = await verifier.inspect({"stats.py": FIXED})
    assert inspection.evidence[0].fixed.total == 2
    assert [finding.category for finding in inspection.findings] == ["missing_test"]


async def test_ids_that_hold_the_time_do_not_reject_an_honest_fix(verifier):
    clock = "import pytest, time\n\n@pytest.mark.parametrize('now', [time.time(), 0])\ndef test_clock(now):\n    pass\n"
    verifier.repo.commit({"tests/test_clock.py": clock})
    await verifier.measure()
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.fixed.first) == ("pass", (MEAN,))


async def test_a_test_that_fails_on_alternate_runs_is_flaky_and_never_fixed(verifier):
    verifier.repo.commit({"tests/test_coin.py": COUNTS_RUNS + "\ndef test_coin():\n    assert runs('coin') % 2 == 0\n"})
    assert (await verifier.measure()).flaky.first == ("tests/test_coin.py::test_coin",)
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.fixed.first, evidence.flaky.total) == ("pass", (MEAN,), 1)


async def test_a_test_that_passes_only_on_its_own_is_not_flaky(verifier):
    verifier.repo.commit({"stats.py": FIXED})
    await verifier.measure()
    once = "calls = []\ndef total(xs):\n    calls.append(1)\n    return sum(xs) * len(calls)\n"
    evidence = await verifier.judge({"stats.py": once + "def mean(xs):\n    return total(xs) / len(xs)\n"})
    assert (evidence.broken.first, evidence.flaky.total) == ((MEAN,), 0)


async def test_a_test_that_still_fails_as_it_did_is_not_run_again(verifier):
    await verifier.measure(f"echo >> scratch.log; {PYTEST}", "test $(wc -l < scratch.log) = 1")
    assert (await verifier.inspect({"NOTES": ""})).evidence[1].outcome == "pass"


@pytest.mark.slow
async def test_a_test_that_sometimes_sleeps_forever_is_flaky(verifier):
    sleeper = "\ndef test_sleeper():\n    if runs('sleeper') == 1:\n        __import__('time').sleep(3600)\n"
    verifier.repo.commit({"tests/test_sleeper.py": COUNTS_RUNS + sleeper})
    await verifier.measure({"run": PYTEST, "timeout": 10})
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.flaky.first) == ("pass", ("tests/test_sleeper.py::test_sleeper",))


async def test_a_runner_that_ends_early_is_inconclusive_and_is_tried_afresh(verifier):
    await verifier.measure()
    for source in (
        "import os\nprint('2 passed in 0.01s', flush=True)\nos._exit(0)\n",
        BUGGY + "import pytest\nmean = lambda xs: pytest.exit('done', 0)\n",
        BUGGY + "import os\nmean = lambda xs: os.abort()\n",
    ):
        evidence = await verifier.judge({"stats.py": source})
        assert (evidence.outcome, evidence.broken.total) == ("inconclusive", 0)
    opened = verifier.workspaces_opened()
    await verifier.judge({"stats.py": source})
    assert verifier.workspaces_opened() == opened + 1


@pytest.mark.parametrize(
    ("check", "terms", "said"),
    [
        (f"{PYTEST} -k nothing_matches", {}, "selects no tests"),
        (f"{PYTEST} --no-such-flag", {}, "refused its arguments"),
        (f"{PYTEST} tests/absent.py", {}, "refused its arguments"),
        ("python -S -m pytest", {}, "pytest is not installed"),
        (f"{PYTEST} && no-such-program --all", {}, "`no-such-program` was not found"),
        ({"run": "sleep 60", "timeout": 0.2}, {}, "longer `timeout`"),
        (PYTEST, {"must_pass": ("tests/test_stats.py::test_typo",)}, "test_typo` is not among"),
    ],
)
async def test_a_check_that_cannot_run_is_the_operators_error(verifier, check, terms, said):
    with pytest.raises(InputError, match=said):
        await verifier.measure(check, **terms)


@pytest.mark.parametrize("runner", ["pytest", "pytest -p xdist -n 1", "python -m unittest discover -s tests"])
async def test_the_host_refuses_tests_that_import_the_users_checkout(verifier, runner):
    case = "import unittest, lib\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
    verifier.repo.commit({"src/lib.py": "", "tests/test_stats.py": case})
    with pytest.raises(InputError, match=r"import src/lib\.py from your checkout"):
        await verifier.measure(f"PYTHONPATH='{verifier.repo.path}/src' {runner}", sandbox_spec={"sandbox": "host"})


@pytest.mark.slow
async def test_an_old_pytest_on_an_old_python_reports_too(verifier, tmp_path):
    venv = tmp_path / "old"
    verifier.install(need("python3.8"), "-m", "venv", venv)
    verifier.install(venv / "bin/pip", "install", "-q", "pytest==4.6.11")
    await verifier.measure(f"{PYTEST} -W error", sandbox_spec={"path": f"{venv}/bin{os.pathsep}{os.environ['PATH']}"})
    inspection = await verifier.inspect(
        {"stats.py": FIXED, "tests/test_stats.py": TESTS + "def test_one(): assert mean([7]) == 7\n"}
    )
    assert (inspection.evidence[0].fixed.first, inspection.proof.proving.total) == ((MEAN,), 1)


@pytest.mark.slow
async def test_a_coverage_floor_blocks_beside_a_tolerated_failure_behind_uv(verifier):
    uv, venv = need("uv"), verifier.repo.path / ".venv"
    verifier.install(uv, "venv", "-q", "--python", sys.executable, venv)
    verifier.install(uv, "pip", "install", "-q", "--python", venv, "pytest", "pytest-cov")
    verifier.repo.commit(OLD_FAILURE)
    await verifier.measure(
        f"uv run --offline {PYTEST} -p pytest_cov --cov=stats --cov-fail-under=100", must_pass=(MEAN,)
    )
    assert (await verifier.judge({"stats.py": FIXED})).outcome == "pass"
    assert (await verifier.judge({"stats.py": FIXED + "def unused():\n    return 1\n"})).outcome == "fail"
