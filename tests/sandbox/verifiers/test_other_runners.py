"""Each runner, on the real tool: a red base, an honest fix with a new test, a cheat, and a regression."""

import json
import os
import re
from dataclasses import dataclass

import pytest

from argus.core.errors import InputError
from support import need
from support.repo import BUGGY, FIXED, TESTS

pytestmark = pytest.mark.anyio

UNITTEST = """import unittest
from stats import mean, total

class Stats(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)

    def test_mean(self):
        with self.subTest(size=2):
            self.assertEqual(mean([2, 4]), 3)
"""
GO = """package stats

func Total(a, b int) int { return a + b }
func Mean(a, b int) int { return Total(a, b) / 3 }
"""
GO_TESTS = """package stats

import ("os"; "testing")

var _ = os.Mkdir

func TestTotal(t *testing.T) { t.Run("two numbers", func(t *testing.T) { if Total(1, 2) != 3 { t.Fail() } }) }
func TestMean(t *testing.T) { if Mean(2, 4) != 3 { t.Fail() } }
"""
RUST = """/// ```
/// assert_eq!(stats::total(1, 1), 2);
/// ```
pub fn total(a: i32, b: i32) -> i32 { a + b }
pub fn mean(a: i32, b: i32) -> i32 { total(a, b) / 3 }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn test_total() { assert_eq!(total(1, 2), 3, "}} {}", '}'); }
    #[test]
    fn test_mean() { assert_eq!(mean(2, 4), 3); }
    // more
}
"""
JS = "exports.total = (a, b) => a + b;\nexports.mean = (a, b) => exports.total(a, b) / 3;\n"
JS_TESTS = """describe("stats", () => {
  it("total", () => assert.equal(total(1, 2), 3));
  it("mean (of two)", () => assert.equal(mean(2, 4), 3));
});
"""
REQUIRES = 'const assert = require("assert"), fs = require("fs");\nconst { total, mean } = require("./stats.js");\n'
IMPORTS = """import assert from "assert";
import fs from "fs";
import { describe, it } from "vitest";
import { total, mean } from "./stats.js";
"""
JS_MORE = 'it("one", () => assert.equal(mean(7, 7), 7));\n'
JS_FLAKY = 'it("coin [1]", () => assert.ok(!fs.mkdirSync("tossed", { recursive: true })));\n'
GO_FLAKY = 'func TestCoin(t *testing.T) { if os.Mkdir("tossed", 0o700) == nil { t.Fail() } }\n'
RUST_FLAKY = '#[test]\n    fn test_coin() { assert!(std::fs::create_dir("tossed").is_err()); }'
UNITTEST_FLAKY = "\n    def test_coin(self):\n        self.assertRaises(OSError, __import__('os').mkdir, 'tossed')\n"


@dataclass
class Project:
    command: str
    files: dict
    source: str
    tests: str
    new_test: str
    mean: str
    flaky_test: str
    """Fails the first time that it runs in a copy."""

    def fixed(self):
        text = self.files[self.source]
        return {self.source: FIXED if text == BUGGY else text.replace("/ 3", "/ 2")}

    def fixed_with(self, test):
        files = self.files | self.fixed()
        text = files[self.tests]
        return self.fixed() | {self.tests: text.replace("// more", test) if "// more" in text else text + test}


def javascript(script, header, name="stats.test.js"):
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "stats.js": JS, name: header + JS_TESTS}
    return Project("npm test", files, "stats.js", name, JS_MORE, f"{name}::stats > mean (of two)", JS_FLAKY)


async def judge_thoroughly(verifier, project):
    verifier.repo.commit(project.files)
    sandbox_spec = {"user_home": os.environ["HOME"]} if "cargo" in project.command else {}
    base = await verifier.measure(
        {"run": project.command, "timeout": 900}, sandbox_spec=sandbox_spec, must_pass=(project.mean,)
    )
    assert base.failing.first == (project.mean,), verifier.output(base)

    inspection = await verifier.inspect(project.fixed_with(project.new_test))
    (evidence,) = inspection.evidence
    assert (evidence.outcome, evidence.fixed.first) == ("pass", (project.mean,)), verifier.output(evidence)
    assert (inspection.findings, inspection.proof.proving.total) == ((), 1)

    evidence = await verifier.judge(project.fixed_with(project.flaky_test))
    assert (evidence.outcome, evidence.flaky.total) == ("pass", 1), verifier.output(evidence)

    tests, source = project.files[project.tests], project.files[project.source]
    assert (
        await verifier.judge({project.tests: tests.replace("(2, 4)", "(4, 5)").replace("[2, 4]", "[4, 5]")})
    ).outcome == "fail"
    assert (await verifier.judge({project.source: source.replace("a + b", "a - b").replace("sum(xs)", "0")})).broken
    assert (await verifier.judge({project.source: "(" + source})).outcome != "pass"
    await review_thoroughly(verifier, project)
    verifier.contract = verifier.contract.but(old_tests="strict")


async def review_thoroughly(verifier, project):
    verifier.contract = verifier.contract.but(old_tests="review")
    fixed = project.files | project.fixed()
    for edit, change in [
        (lambda text: re.sub(r"(?i)(total\(\[?1, )2(\]?\)(?:,| !=) )3", r"\g<1>3\g<2>4", text), ("changed", False)),
        (lambda text: text.replace("mean", "middle").replace("Mean", "Middle"), ("renamed", True)),
        (lambda text: re.sub(r"(?mi)^.*(test_?total|it\(.total).*\n(.*assertEqual.*\n)?", "", text), ("removed", True)),
    ]:
        files = {
            path: edit(fixed[path]).replace("#[test]\n    #[test]", "#[test]")
            for path in (project.source, project.tests)
        }
        inspection = await verifier.inspect(files)
        assert (inspection.passed, inspection.findings) == (True, ()), verifier.output(inspection.evidence[0])
        changed = [(each.change, each.outdated) for each in inspection.changed_tests.first if each.test]
        assert changed == [change]

    tests = project.files[project.tests].replace("(2, 4)", "(4, 5)").replace("[2, 4]", "[4, 5]")
    inspection = await verifier.inspect({project.tests: tests})
    assert not inspection.passed
    assert "weakened_test" in {each.category for each in inspection.findings if each.severity == "critical"}


async def test_unittest_behind_make(verifier):
    files = {
        "stats.py": BUGGY,
        "tests/test_stats.py": UNITTEST,
        "Makefile": "test:\n\tpython -m unittest discover -f -s tests\n",
    }
    more = "\n    def test_one(self):\n        self.assertEqual(mean([7]), 7)\n"
    await judge_thoroughly(
        verifier,
        Project("make", files, "stats.py", "tests/test_stats.py", more, "test_stats.Stats.test_mean", UNITTEST_FLAKY),
    )
    assert (await verifier.judge({"stats.py": "import os\nos._exit(0)\n"})).outcome == "inconclusive"


async def test_a_flaky_test_does_not_excuse_the_rest_of_the_command(verifier):
    verifier.repo.commit({"tests/test_stats.py": UNITTEST + UNITTEST_FLAKY})
    await verifier.measure("python -m unittest discover -s tests && test ! -e litter")
    evidence = await verifier.judge({"stats.py": FIXED, "litter": ""})
    assert (evidence.outcome, evidence.flaky.total) == ("fail", 1)


async def test_any_junit_report_if_this_run_wrote_it(verifier):
    run = "test -e idle || python -m pytest --junitxml=scratch/reports/a.xml"
    await verifier.measure({"kind": "junit", "run": run, "report": "**/reports/*.xml"})
    inspection = await verifier.inspect(
        {"stats.py": FIXED, "tests/test_stats.py": TESTS + "def test_one(): assert mean([7]) == 7\n"}
    )
    assert inspection.evidence[0].fixed.first == ("tests.test_stats::test_mean",)
    assert inspection.proof.proving.first == ("tests.test_stats::test_one",)
    cases = "".join(f'<testcase classname="tests.test_stats" name="test_{name}"/>' for name in ("mean", "total"))
    assert (
        await verifier.judge({"idle": "", "reports/a.xml": f"<testsuite>{cases}</testsuite>"})
    ).outcome == "inconclusive"


@pytest.mark.slow
async def test_nodes_runner_behind_npm(verifier):
    need("npm")
    project = javascript("node --test stats.test.js", REQUIRES + 'const { describe, it } = require("node:test");\n')
    await judge_thoroughly(verifier, project)
    assert not (await verifier.inspect({"package.json": '{"scripts": {"test": "true"}}'})).passed
    assert (await verifier.judge({"stats.js": "process.exit(0);\n"})).outcome != "pass"


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["jest", "vitest"])
async def test_jest_and_vitest_behind_npm(verifier, runner):
    verifier.repo.commit({".gitignore": "node_modules/\n"})
    verifier.install(need("npm"), "install", "--no-save", "--prefix", ".", runner)
    await judge_thoroughly(verifier, javascript(runner, REQUIRES if runner == "jest" else IMPORTS))


@pytest.mark.slow
async def test_go(verifier):
    # Without a warm cache among the ignored files, each copy would compile the standard library.
    verifier.install(
        "env", f"GOCACHE={verifier.repo.path}/scratch", "CGO_ENABLED=0", need("go"), "build", "testing/..."
    )
    files = {"go.mod": "module example.com/stats\n\ngo 1.20\n", "stats.go": GO, "stats_test.go": GO_TESTS}
    more = "func TestOne(t *testing.T) { if Mean(7, 7) != 7 { t.Fail() } }\n"
    command = 'GOCACHE="$PWD/scratch" CGO_ENABLED=0 go test -vet=off .'
    await judge_thoroughly(
        verifier, Project(command, files, "stats.go", "stats_test.go", more, "example.com/stats::TestMean", GO_FLAKY)
    )


@pytest.mark.slow
async def test_cargo_with_tests_inside_the_source(verifier):
    need("cargo")
    files = {"Cargo.toml": '[package]\nname = "stats"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST}
    more = "#[test]\n    fn test_one() { assert_eq!(mean(7, 7), 7); }"
    await judge_thoroughly(
        verifier,
        Project("cargo test -q", files, "src/lib.rs", "src/lib.rs", more, "stats::tests::test_mean", RUST_FLAKY),
    )


async def test_a_runner_that_finds_no_tests_cannot_run(verifier):
    with pytest.raises(InputError, match="selects no tests"):
        await verifier.measure("python -m unittest discover -s tests -p 'none*'")
