"""Runners within longer commands: behind programs that reset the environment, before other steps, and shuffled."""

import json
import os
import sys

import pytest

from argus.verifiers.checks import reruns
from support import need
from support.repo import BUGGY, FIXED

pytestmark = pytest.mark.anyio

MEAN = "tests/test_stats.py::test_mean"
LEAVES = "import os\nos._exit(0)\n"
NEXT = " && test ! -e litter"
UNITTEST = """import unittest, stats

class Stats(unittest.TestCase):
    def test_old(self): self.fail()
    def test_total(self): self.assertEqual(stats.total([1, 2]), 3)
"""
JS = 'it("old", () => { throw new Error("old"); });\nit("good", () => {});\n'
GO = 'package a\nimport "testing"\nfunc TestOld(t *testing.T) { t.Fail() }\nfunc TestGood(t *testing.T) {}\n'
RUST = "#[test]\nfn old() { panic!() }\n#[test]\nfn good() {}\n"
REVERSES_AFTER_THE_FIRST_RUN = """import os, pytest

@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    yield
    if os.path.exists("ran"):
        items.reverse()
    open("ran", "w").close()
"""
RIGHT_ONLY_FIRST = """calls = []
def total(xs):
    calls.append(1)
    return sum(xs)
def mean(xs):
    return sum(xs) / len(xs) + len(calls)
"""
IN_ORDER = "from stats import *\ndef test_total(): assert total([1]) == 1\ndef test_mean(): assert mean([2, 4]) == 3\n"


async def test_a_failure_that_depends_on_order_is_not_flaky_in_a_long_shuffled_suite(verifier, monkeypatch):
    monkeypatch.setattr(reruns, "_SHORT_SUITE_SECONDS", 0)
    files = {"stats.py": FIXED, "tests/test_stats.py": IN_ORDER, "tests/conftest.py": REVERSES_AFTER_THE_FIRST_RUN}
    verifier.repo.commit(files)
    await verifier.measure()
    evidence = await verifier.judge({"stats.py": RIGHT_ONLY_FIRST})
    assert (evidence.broken.first, evidence.flaky.total) == ((MEAN,), 0)
    by_chance = FIXED + "import os\nif not os.path.exists('tossed'):\n    os.mkdir('tossed')\n    mean = len\n"
    evidence = await verifier.judge({"stats.py": by_chance})
    assert (evidence.outcome, evidence.flaky.first) == ("pass", (MEAN,))


async def runs_the_next_step(verifier, command, required, **options):
    await verifier.measure({"run": command, "timeout": 600}, must_pass=(required,), **options)
    evidence = await verifier.judge({"NOTES": ""})
    assert (evidence.outcome, evidence.tolerated.total) == ("pass", 1), verifier.output(evidence)
    evidence = await verifier.judge({"litter": ""})
    assert evidence.outcome == "fail"
    assert "which no test's result explains" in evidence.summary


async def test_the_step_after_unittest_runs_despite_an_old_failure(verifier):
    makefile = "test:\n\tpython -m unittest discover -s tests\n\ttest ! -e litter\n"
    verifier.repo.commit({"tests/test_stats.py": UNITTEST, "Makefile": makefile})
    await runs_the_next_step(verifier, "make test", "test_stats.Stats.test_total")


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["node --test", "jest --randomize", "vitest --globals --sequence.shuffle"])
async def test_the_step_after_a_javascript_runner_runs_despite_an_old_failure(verifier, runner):
    npm, program = need("npm"), runner.split()[0]
    header = 'const { it } = require("node:test");\n' * (program == "node")
    manifest = json.dumps({"scripts": {"test": runner + NEXT}})
    verifier.repo.commit({".gitignore": "node_modules/\n", "package.json": manifest, "a.test.js": header + JS})
    if program != "node":
        verifier.install(npm, "install", "--no-save", "--prefix", ".", program)
    await runs_the_next_step(verifier, "npm test", "a.test.js::good")


@pytest.mark.slow
async def test_the_step_after_go_runs_despite_an_old_failure(verifier):
    cache = f"GOCACHE={verifier.repo.path}/scratch"
    verifier.install("env", cache, "CGO_ENABLED=0", need("go"), "build", "testing/...")
    verifier.repo.commit({"go.mod": "module a\n\ngo 1.20\n", "a_test.go": GO})
    command = f'GOCACHE="$PWD/scratch" CGO_ENABLED=0 go test -vet=off -shuffle=on .{NEXT}'
    await runs_the_next_step(verifier, command, "a::TestGood")


@pytest.mark.slow
async def test_the_step_after_cargo_runs_despite_an_old_failure(verifier):
    need("cargo")
    verifier.repo.commit({"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": RUST})
    await runs_the_next_step(verifier, f"cargo test{NEXT}", "a::good", sandbox_spec={"user_home": os.environ["HOME"]})


async def test_the_evidence_says_when_a_step_may_not_have_run(verifier):
    check = {"kind": "junit", "run": f"python -m pytest --junitxml=scratch/a.xml{NEXT}", "report": "scratch/a.xml"}
    await verifier.measure(check, must_pass=("tests.test_stats::test_total",))
    assert "any step after it may not have run" in (await verifier.judge({"NOTES": ""})).summary
    assert (await verifier.judge({"stats.py": FIXED})).summary == "2 passed"


async def is_read_test_by_test(verifier, command, **options):
    base = await verifier.measure(command, **options)
    assert base.summary == "1 failed, 1 passed", verifier.output(base)
    assert (await verifier.judge({"stats.py": FIXED})).fixed.first == (MEAN,)
    assert (await verifier.judge({"stats.py": LEAVES + BUGGY})).outcome == "inconclusive"


async def test_the_reporter_gets_through_an_emptied_environment(verifier):
    run = 'env -i PATH="$$PATH" PYTHONPATH=. PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest'
    verifier.repo.commit({"Makefile": f"test:\n\t{run}\n"})
    await is_read_test_by_test(verifier, "make test")


async def test_a_runner_that_the_reporter_cannot_reach_goes_by_its_exit_code(verifier):
    run = '/usr/bin/env -i PATH="$PATH" PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest\n'
    verifier.repo.commit({"check.sh": run})
    await verifier.measure("sh check.sh")
    evidence = await verifier.judge({"stats.py": FIXED})
    assert (evidence.outcome, evidence.summary) == ("pass", "exit 0")


TOX = """[testenv]
skip_install = true
allowlist_externals = *
set_env = PYTHONPATH = {toxinidir}
commands = {toxinidir}/.venv/bin/pytest
"""
NOX = """import nox

@nox.session(python=False)
def tests(session):
    session.run(".venv/bin/pytest", env={"PYTHONPATH": "."})
"""


@pytest.mark.slow
@pytest.mark.parametrize(("tool", "files"), [("tox", {"tox.ini": TOX}), ("nox", {"noxfile.py": NOX})])
async def test_the_reporter_gets_through_tox_and_nox(verifier, tool, files):
    venv = verifier.repo.path / ".venv"
    verifier.install(sys.executable, "-m", "venv", venv)
    verifier.install(venv / "bin/pip", "install", "-q", "pytest", tool)
    verifier.repo.commit(files)
    await is_read_test_by_test(verifier, f".venv/bin/{tool}")
