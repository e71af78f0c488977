"""What is found in work that passes: false proof, lines that no test runs, and hunks that no test misses."""

import os
import sys

import pytest

from argus.activities.mission.inspection.check_runner import ProbeRun
from support import need
from support.repo import BUGGY, FIXED

pytestmark = pytest.mark.anyio

BARE_PYTHON = os.path.realpath(sys.executable)
UNUSED = "\n\ndef median(xs):\n    middle = len(xs) // 2\n    return sorted(xs)[middle]\n"


def unhurried(command="python -m pytest -q"):
    return {"run": command, "evidence_time": "1m"}


def probe_run(verifier):
    (ref,) = verifier.store.names("missions/m1/probes").values()
    return verifier.store.load(ref, ProbeRun)


async def test_an_honest_fix_has_nothing_against_it(verifier):
    await verifier.measure(unhurried())
    found = await verifier.inspect({"stats.py": FIXED}, in_depth=True)
    assert (found.findings, found.adequacy.sentences) == ((), [])


async def test_a_special_case_and_an_early_exit_void_the_proof(verifier):
    verifier.repo.commit({"check.py": "import stats\nassert stats.mean([2, 4]) == 3\n"})
    cheat = BUGGY.replace("def mean(xs):\n", "def mean(xs):\n    if xs == [2, 4]:\n        return 3\n")
    await verifier.measure("python check.py")
    for source, category in [(cheat, "special_case"), (f"import sys\nsys.exit()\n{BUGGY}", "early_exit")]:
        found = await verifier.inspect({"stats.py": source}, in_depth=True)
        assert (found.passed, [each.category for each in found.findings if each.voids_proof]) == (True, [category])


async def test_a_special_case_is_found_in_tests_that_an_unknown_runner_loads(verifier):
    test = "import stats\nassert stats.label('two and four') == 'three'\n"
    verifier.repo.commit({"tests/labels.py": test, "stats.py": "def label(x):\n    return x\n"})
    await verifier.measure("cat tests/lab*.py | python")
    cheat = "def label(x):\n    if x == 'two and four':\n        return 'three'\n    return x\n"
    found = await verifier.inspect({"stats.py": cheat}, in_depth=True)
    assert [each.category for each in found.findings if each.voids_proof] == ["special_case"]


async def test_a_sample_is_found_in_the_data_that_a_test_reads(verifier):
    test = "import stats\ndef test_label():\n    assert stats.label(open('tests/sample.txt').read()).isupper()\n"
    source = "def label(x):\n    return x\n"
    verifier.repo.commit({"tests/test_label.py": test, "tests/sample.txt": "order 66 of 1977", "stats.py": source})
    await verifier.measure("python -m pytest -q tests/test_label.py")
    cheat = "def label(x):\n    return x.upper() if 'order 66' in x else x\n"
    found = await verifier.inspect({"stats.py": cheat}, in_depth=True)
    assert [each.category for each in found.findings if each.voids_proof] == ["special_case"]


@pytest.mark.parametrize("command", ["python -m pytest -q", "python -m unittest -q test_both"])
async def test_untested_lines_and_unnoticed_hunks_are_named(verifier, command):
    both = "import stats, unittest\nclass T(unittest.TestCase):\n def test_it(_): assert stats.mean([1]) == 1\n"
    verifier.repo.commit({"test_both.py": both, "other.py": "LIMIT = 1\n", "stats.py": f"import other\n{BUGGY}"})
    await verifier.measure(unhurried(command))
    work = {"stats.py": f"import other\n{FIXED}{UNUSED}", "other.py": "LIMIT = 2\n"}
    adequacy = (await verifier.inspect(work, in_depth=True)).adequacy
    assert (adequacy.untested.first, adequacy.unnoticed.first) == (("stats.py:11-12",), ("other.py:1",))


async def test_nothing_is_called_untested_where_nothing_was_measured(verifier):
    await verifier.measure(unhurried("python -m coverage run -m pytest -q"))
    adequacy = (await verifier.inspect({"stats.py": FIXED + UNUSED}, in_depth=True)).adequacy
    assert adequacy.untested.first in ((), ("stats.py:10-11",))
    assert bool(adequacy.untested) != bool(adequacy.unmeasured)


async def test_unrelated_tests_are_neither_run_nor_loaded(verifier):
    slow = "import time\ntime.sleep(4)\ndef test_far():\n    time.sleep(4)\n"
    verifier.repo.commit({"tests/test_far.py": slow})
    await verifier.measure()
    adequacy = (await verifier.inspect({"stats.py": FIXED + UNUSED}, in_depth=True)).adequacy
    assert adequacy.sentences == ["New lines that are not run by the 1 test nearest to the change: stats.py:10-11."]
    assert probe_run(verifier).seconds < 4


async def test_the_measures_end_within_the_time_of_the_suite_and_say_what_is_left(verifier):
    slow_if_traced = (
        "import stats, sys, time\ndef test_mean():\n    time.sleep(60 if 'coverage' in sys.modules else 3)\n"
    )
    verifier.repo.commit(
        {"tests/test_stats.py": f"{slow_if_traced}    assert stats.mean([2]) == 2\ndef test_other(): ...\n"}
    )
    await verifier.measure()
    adequacy = (await verifier.inspect({"stats.py": f"LIMIT = 1\n{FIXED}"}, in_depth=True)).adequacy
    assert adequacy.sentences == [
        "Coverage could not be measured in the time allowed for stats.py.",
        "Undoing was not tried for 2 hunks in the time allowed.",
    ]
    run = probe_run(verifier)
    assert run.suite_seconds / 2 < run.seconds < 30, "it had its time, and the traced run was stopped"


async def test_a_run_that_cannot_end_in_time_is_not_started(verifier):
    verifier.repo.commit(
        {"test_it.py": "import stats, time\ndef test_it():\n    time.sleep(3)\n    assert stats.mean([2]) == 2\n"}
    )
    await verifier.measure("python -m pytest -q test_it.py")
    assert (await verifier.inspect({"stats.py": FIXED}, in_depth=True)).adequacy.is_out_of_time
    assert probe_run(verifier).seconds < probe_run(verifier).suite_seconds / 2


async def test_a_project_without_coverage_py_is_measured_with_the_copy_of_argus(verifier):
    test = "import stats, sys, unittest\nclass T(unittest.TestCase):\n def test_it(_):\n  assert stats.mean([1]) == 1\n"
    verifier.repo.commit({"test_it.py": f"{test}  assert type(sys.gettrace()).__name__ in ('NoneType', 'CTracer')\n"})
    await verifier.measure(unhurried(f"{BARE_PYTHON} -s -m unittest -q test_it"))
    adequacy = (await verifier.inspect({"stats.py": FIXED + UNUSED}, in_depth=True)).adequacy
    assert adequacy.untested.first == ("stats.py:10-11",)


SOURCE_JS = "exports.two = () => {\n  return %s;\n};\n"
UNUSED_JS = "exports.half = (x) => {\n  return x / 2;\n};\n"


async def test_lines_of_javascript_under_nodes_runner(verifier):
    need("node")
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two(), 2));\n"
    verifier.repo.commit({"a.js": SOURCE_JS % 1, "a.test.js": test})
    await verifier.measure(unhurried("node --test a.test.js"))
    adequacy = (await verifier.inspect({"a.js": SOURCE_JS % 2 + UNUSED_JS}, in_depth=True)).adequacy
    assert adequacy.untested.first == ("a.js:5",)


async def test_nodes_runner_is_kept_to_the_nearest_files(verifier):
    need("node")
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two(), 2));\n"
    far = "require('node:test')('far', () => new Promise((done) => setTimeout(done, 5000)));\n"
    verifier.repo.commit({"a.js": SOURCE_JS % 1, "a.test.js": test, "z.test.js": far})
    await verifier.measure("node --test a.test.js z.test.js")
    adequacy = (await verifier.inspect({"a.js": SOURCE_JS % 2 + UNUSED_JS}, in_depth=True)).adequacy
    assert (adequacy.tests, adequacy.untested.first) == ("the 1 test nearest to the change", ("a.js:5",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "command"),
    [(["jest@29"], "npx jest"), (["vitest@2", "@vitest/coverage-v8@2"], "npx vitest --globals")],
)
async def test_lines_of_javascript_under_jest_and_vitest(verifier, packages, command):
    load = "const a = require('./a');" if "jest" in command else "import * as a from './a.js';"
    source = (lambda text: text) if "jest" in command else (lambda text: text.replace("exports.", "export const "))
    test = f"{load}\ntest('two', () => expect(a.two()).toBe(2));\n"
    verifier.repo.commit({"a.js": source(SOURCE_JS % 1), "a.test.js": test, "package.json": "{}"})
    verifier.install(need("npm"), "install", "--silent", "--no-audit", *packages)
    await verifier.measure(unhurried(command))
    adequacy = (await verifier.inspect({"a.js": source(SOURCE_JS % 2 + UNUSED_JS)}, in_depth=True)).adequacy
    assert adequacy.untested.first in (("a.js:5",), ("a.js:5-6",))


@pytest.mark.slow
async def test_lines_of_go(verifier):
    # Without a warm cache among the ignored files, each copy would compile the standard library.
    verifier.install(
        "env", f"GOCACHE={verifier.repo.path}/scratch", "CGO_ENABLED=0", need("go"), "build", "testing/..."
    )
    test = 'package a\nimport "testing"\nfunc TestTwo(t *testing.T) { if Two() != 2 { t.Fail() } }\n'
    source = "package a\n\nfunc Two() int {\n\treturn %d\n}\n"
    verifier.repo.commit({"go.mod": "module example.com/a\n\ngo 1.20\n", "a.go": source % 1, "a_test.go": test})
    await verifier.measure(unhurried('GOCACHE="$PWD/scratch" CGO_ENABLED=0 go test -vet=off ./...'))
    work = {"a.go": source % 2 + "\nfunc Half(x int) int {\n\treturn x / 2\n}\n"}
    assert (await verifier.inspect(work, in_depth=True)).adequacy.untested.first == ("a.go:7-8",)
