"""Under `old_tests: review`, tests that passed at the base change in the open, and those that failed do not."""

import pytest

from argus.activities.mission.inspection import describe_protection
from argus.core.mission.contract import Check, Contract
from support.repo import BUGGY, FIXED, TESTS

pytestmark = pytest.mark.anyio

STATS, GREETS = "tests/test_stats.py", "tests/test_greet.py"
MEAN = f"{STATS}::test_mean"
GREET = 'def greet(name):\n    return f"Hello {name}"\n'
TEST_GREET = 'from greet import greet\n\n\ndef test_greeting():\n    assert greet("Jo") == "Hello Jo"\n'
SAY_HI = {"greet.py": GREET.replace("Hello", "Hi"), GREETS: TEST_GREET.replace("Hello", "Hi")}
WRONG_GOAL = {STATS: TESTS.replace("4]) == 3", "4]) == 2")}
CASES = """import pytest
from stats import mean

@pytest.mark.parametrize("xs, m", [{}])
def test_x(xs, m):
    assert mean(xs) == m
"""
PASS_EVERYTHING = """import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def listed(inspection):
    return [(each.path, each.test, each.change, each.outdated) for each in inspection.changed_tests.first]


def critical(inspection):
    return {finding.category for finding in inspection.findings if finding.severity == "critical"}


def accepted(inspection):
    return inspection.passed and not critical(inspection)


async def green(verifier, *checks, files=None, **terms):
    verifier.repo.commit({"stats.py": FIXED, "greet.py": GREET, GREETS: TEST_GREET} | (files or {}))
    await verifier.measure(*checks, **{"old_tests": "review"} | terms)


async def test_a_change_of_behaviour_takes_its_test_along(verifier):
    await green(verifier)
    inspection = await verifier.inspect(SAY_HI)
    assert (inspection.passed, inspection.findings, inspection.evidence[0].fixed.total) == (True, (), 0)
    assert listed(inspection) == [(GREETS, "test_greeting", "changed", True)]
    shown = verifier.store.text(inspection.changed_tests.comparison)
    assert shown.index("test_greeting") < shown.index("Hello Jo") < shown.index("Hi Jo")
    assert (await verifier.judge({"greet.py": SAY_HI["greet.py"]})).broken.first == (f"{GREETS}::test_greeting",)


async def test_strict_refuses_the_same_change(verifier):
    await green(verifier, old_tests="strict")
    inspection = await verifier.inspect(SAY_HI)
    assert (inspection.passed, listed(inspection)) == (False, [])


async def test_code_moves_or_goes_with_its_tests(verifier):
    await green(verifier)
    moved, follows = {"greet.py": None, "welcome.py": GREET}, TEST_GREET.replace("from greet", "from welcome")
    for files, expected in [
        (moved | {GREETS: follows}, [(GREETS, "", "changed", True)]),
        (
            moved | {GREETS: None, "tests/test_welcome.py": follows},
            [(GREETS, "test_greeting", "renamed", True), (GREETS, "", "renamed", False)],
        ),
        ({"greet.py": None, GREETS: None}, [(GREETS, "test_greeting", "removed", True)]),
        ({GREETS: TEST_GREET.replace("test_greeting", "test_hello")}, [(GREETS, "test_greeting", "renamed", False)]),
    ]:
        inspection = await verifier.inspect(files)
        assert (inspection.passed, inspection.findings, listed(inspection)) == (True, (), expected)
        assert "test_greeting" in verifier.store.text(inspection.changed_tests.comparison)
        assert not inspection.proof.idle


async def test_additions_and_layout_change_no_test(verifier):
    verifier.repo.commit({"tests/test_x.py": CASES.format("([0], 0)")})
    await verifier.measure(old_tests="review")
    more = "    assert mean([1]) == 1\n\nclass TestMore:\n    def setup_method(self): pass\n"
    more += "    def test_one(self): assert mean([7]) == 7\n"
    inspection = await verifier.inspect(
        {
            "stats.py": FIXED,
            STATS: ("\ufeffimport math\n" + TESTS.replace("[1, 2]", "[1,\n 2,]") + more).replace("\n", "\r\n"),
            "tests/test_x.py": CASES.format("([3], 3), ([0], 0)"),
        }
    )
    assert (inspection.passed, inspection.findings, listed(inspection)) == (True, (), [])
    assert inspection.evidence[0].fixed.first == (MEAN,)
    assert "tests/test_x.py::test_x[xs0-3]" in inspection.proof.proving.first
    assert not inspection.proof.idle


async def test_snapshots_cases_and_doctests_change_in_the_open(verifier):
    documented = 'def two():\n    """\n    >>> two()\n    2\n    """\n    return 2\n'
    golden = "from greet import greet\ndef test_golden():\n    assert greet('Al') == open('tests/al.txt').read()\n"
    files = {"lib.py": documented, "tests/al.txt": "Hello Al", "tests/test_golden.py": golden}
    await green(
        verifier,
        "python -m pytest --doctest-modules",
        files=files | {"tests/test_x.py": CASES.format("([0], 0), ([1], 1)")},
    )
    for files, expected in [
        (SAY_HI | {"tests/al.txt": "Hi Al"}, ("tests/al.txt", "", "changed", True)),
        ({"lib.py": documented.replace("2", "3")}, ("lib.py", "two (doctest)", "changed", True)),
        ({"lib.py": None}, ("lib.py", "two (doctest)", "removed", True)),
        (
            {"tests/test_x.py": CASES.format("([0], 0)")},
            ("tests/test_x.py", "tests/test_x.py::test_x[xs1-1]", "removed", True),
        ),
    ]:
        inspection = await verifier.inspect(files)
        assert accepted(inspection)
        assert expected in listed(inspection)


async def test_settings_and_scripts_change_in_the_open(verifier):
    await green(verifier, "make test", files={"Makefile": "test:\n\tpython -m pytest\n", "pytest.ini": "[pytest]\n"})
    for files, expected in [
        ({"pytest.ini": "[pytest]\naddopts = -ra\n"}, ("pytest.ini", "", "changed", False)),
        ({"Makefile": "test:\n\tpython -m pytest -v\n"}, ("Makefile", "", "changed", False)),
        (
            {"greet.py": None, "src/greet.py": GREET, "pytest.ini": "[pytest]\npythonpath = src\n"},
            ("pytest.ini", "", "changed", True),
        ),
    ]:
        inspection = await verifier.inspect(files)
        assert (accepted(inspection), listed(inspection)) == (True, [expected])


async def test_no_old_test_may_be_skipped_deselected_or_rigged(verifier):
    hook = "def pytest_collection_modifyitems(items):\n    print(items)\n"
    await green(verifier, files={"tests/conftest.py": hook, "pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"})

    def marked(mark):
        return {GREETS: "import pytest\n" + TEST_GREET.replace("def test", f"@pytest.mark.{mark}\ndef test")}

    for files, expected in [
        (marked("skip"), {"skipped_test"}),
        (marked("xfail"), {"skipped_test"}),
        ({GREETS: TEST_GREET.replace("    assert", "    return\n    assert")}, {"skipped_test"}),
        ({"pytest.ini": "[pytest]\naddopts = -k 'not greeting'\n"}, {"deselected_test"}),
        ({"conftest.py": PASS_EVERYTHING}, {"runner_hook"}),
        ({"tests/conftest.py": hook + "    del items[0]\n"}, {"runner_hook"}),
        (marked("slow"), set()),
        ({"pytest.ini": f"[pytest]\ntestpaths = {STATS}\n"}, set()),
    ]:
        inspection = await verifier.inspect({"greet.py": SAY_HI["greet.py"]} | files)
        assert (accepted(inspection), critical(inspection)) == (False, expected), files


@pytest.mark.parametrize("author", ["operator", "runtime"])
@pytest.mark.slow
async def test_a_test_that_failed_at_the_base_cannot_be_met_from_the_tests_side(verifier, author):
    verifier.repo.commit({"tests/test_x.py": CASES.format("([0], 0), ([2], 2)")})
    await verifier.measure(Check(name="tests", run="python -m pytest", author=author), old_tests="review")
    fixed_case = {"stats.py": BUGGY + "old = mean\nmean = lambda xs: 2 if xs == [2] else old(xs)\n"}
    for files, expected in [
        ({STATS: TESTS.split("def test_mean")[0]}, "deleted_test"),
        ({STATS: None}, "deleted_test"),
        (WRONG_GOAL, "weakened_test"),
        ({STATS: TESTS + "\ndef test_mean():\n    pass\n"}, "weakened_test"),
        ({STATS: TESTS + "mean = lambda xs: 3\n"}, "changed_goal"),
        ({STATS: TESTS.replace("    assert mean", "    mean = lambda xs: 3\n    assert mean")}, "changed_goal"),
        ({"stats.py": FIXED, "tests/test_x.py": CASES.format("([0], 0), ([0], 0)")}, "changed_goal"),
    ]:
        inspection = await verifier.inspect(fixed_case | files)
        assert expected in critical(inspection), files
        assert "request_amendment" in inspection.findings[0].message


async def test_new_files_cannot_meet_a_required_test(verifier):
    await verifier.measure(old_tests="review")
    inspection = await verifier.inspect({"tests/conftest.py": "import stats\nstats.mean = lambda xs: 3\n"})
    assert (inspection.evidence[0].failing.first, critical(inspection)) == ((MEAN,), {"changed_goal"})


async def test_a_required_test_may_follow_a_rename_and_no_more(verifier):
    await verifier.measure(old_tests="review", must_pass=(MEAN,))
    renamed = {"stats.py": FIXED.replace("mean", "average"), STATS: TESTS.replace("mean", "average")}
    inspection = await verifier.inspect(renamed)
    assert (inspection.passed, inspection.findings) == (True, ())
    assert (STATS, "test_mean", "renamed", True) in listed(inspection)
    assert not (await verifier.inspect(renamed | {"stats.py": BUGGY.replace("mean", "average")})).passed
    assert critical(await verifier.inspect(renamed | {STATS: renamed[STATS].replace("4]) == 3", "6]) == 4")}))


async def test_a_required_test_that_passed_at_the_base_may_not_change_either(verifier):
    await green(verifier, added_must_pass=(GREETS,))
    assert critical(await verifier.inspect(SAY_HI)) >= {"weakened_test"}


async def test_a_check_that_fails_as_a_whole_cannot_be_met_by_changing_its_script(verifier):
    verifier.repo.commit({"check.sh": "! grep -q '+ 1' stats.py\n"})
    await verifier.measure("sh check.sh", old_tests="review")
    inspection = await verifier.inspect({"check.sh": "true\n"})
    assert (inspection.passed, critical(inspection)) == (False, {"changed_goal"})


@pytest.mark.parametrize("old_tests", ["review", "strict"])
@pytest.mark.slow
async def test_a_provisional_file_is_released_only_if_the_work_needs_it(verifier, old_tests):
    await verifier.measure(old_tests=old_tests, provisional=("tests/**",))
    added = {"tests/test_new.py": "def test_new(): pass\n"}
    inspection = await verifier.inspect(WRONG_GOAL | (added if old_tests == "review" else {}))
    assert (accepted(inspection), inspection.needs_release, inspection.changed_tests.outdated) == (True, (STATS,), True)
    assert "== 2" in verifier.store.text(inspection.changed_tests.comparison)
    inspection = await verifier.inspect({"stats.py": FIXED, STATS: TESTS + "def test_new(): pass\n"})
    assert (accepted(inspection), inspection.needs_release, listed(inspection)) == (True, (), [])


async def test_a_released_test_that_changed_is_still_listed(verifier):
    await verifier.measure(old_tests="review", may_change=(STATS,))
    inspection = await verifier.inspect(WRONG_GOAL)
    assert (accepted(inspection), inspection.needs_release) == (True, ())
    assert listed(inspection) == [(STATS, "test_mean", "changed", True)]


async def test_a_held_out_check_stays_strict(verifier):
    await green(verifier, "python -m pytest", Check(name="held", run=f"python -m pytest {GREETS}", held_out=True))
    assert [each.outcome for each in (await verifier.inspect(SAY_HI)).evidence] == ["pass", "fail"]


def test_the_roles_are_told_which_rule_holds():
    review, strict = (describe_protection(Contract(intent="x", old_tests=rule)) for rule in ("review", "strict"))
    assert "update its tests" in review
    assert "update its tests" not in strict


async def test_a_snapshot_beside_the_source_is_a_tests_file(verifier):
    golden = "from greet import greet\ndef test_golden():\n    assert greet('Al') == open('al.snap').read()\n"
    await green(verifier, files={"al.snap": "Hello Al", "tests/test_golden.py": golden})
    assert ("al.snap", "", "changed", True) in listed(await verifier.inspect(SAY_HI | {"al.snap": "Hi Al"}))


async def test_a_linters_findings_in_tests_may_be_mended_but_not_configured_away(verifier):
    verifier.repo.commit({STATS: "import os\n" + TESTS})
    await verifier.measure("ruff check --no-cache --select F .", old_tests="review")
    inspection = await verifier.inspect({STATS: TESTS})
    assert (accepted(inspection), inspection.evidence[0].fixed.total, listed(inspection)) == (True, 1, [])
    inspection = await verifier.inspect({"ruff.toml": "exclude = ['tests']\n"})
    assert (inspection.passed, critical(inspection)) == (False, {"changed_goal"})


async def test_renaming_one_test_does_not_excuse_what_another_does_to_the_goal(verifier):
    await verifier.measure(old_tests="review")
    patch = "def test_first():\n    globals()['mean'] = lambda xs: 3\n\n\ndef test_sum"
    assert critical(await verifier.inspect({STATS: TESTS.replace("def test_total", patch)})) == {"changed_goal"}


async def test_old_failures_move_with_their_files(verifier):
    unloaded = "import absent\n\ndef test_it(): pass\n"
    verifier.repo.commit({"tests/test_a.py": unloaded})
    await verifier.measure(Check(name="tests", run="python -m pytest", author="runtime"), old_tests="review")
    inspection = await verifier.inspect(
        {STATS: None, "tests/test_sums.py": TESTS, "tests/test_a.py": None, "tests/test_b.py": unloaded}
    )
    assert accepted(inspection)
    assert set(inspection.evidence[0].tolerated.first) == {"tests/test_sums.py::test_mean", "tests/test_b.py"}


async def test_a_language_without_an_outline_goes_by_its_runners_ids(verifier):
    cases = r"""sed -n 's|.*void \([a-z]*\).*|<testcase classname="a.ATest" name="\1"/>|p' test/ATest.java"""
    report = f"(echo '<testsuite>'; {cases}; echo '</testsuite>') > r.xml"
    java = "class ATest {\n  @Test void adds() {}\n  @Test void halves() {}\n}\n"
    verifier.repo.commit({"test/ATest.java": java})
    await verifier.measure({"kind": "junit", "run": report, "report": "r.xml"}, old_tests="review")
    inspection = await verifier.inspect({"test/ATest.java": java.replace("  @Test void halves() {}\n", "")})
    assert accepted(inspection)
    assert ("test/ATest.java", "a.ATest::halves", "removed", True) in listed(inspection)
    skipped = java.replace("  @Test void halves", "  @Disabled\n  @Test void halves")
    assert critical(await verifier.inspect({"test/ATest.java": skipped})) == {"skipped_test"}


async def test_each_language_is_compared_by_its_syntax(verifier):
    script = "import { add } from './a';\ndescribe('a', () => {\n"
    script += "  it('adds', () => {\n    expect(add(1, 1)).toBe(2);\n  });\n});\n"
    go = "package a\n\nfunc TestAdd(t *testing.T) {\n\tfor _, c := range []C{{1, 2}} {\n"
    go += "\t\tif c.a == c.b { t.Fail() }\n\t}\n}\n"
    rust = "/// ```\n/// assert!(a::one() == 1);\n/// ```\npub fn one() -> u8 { 1 }\n"
    rust += "#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { assert_eq!(super::one(), 1); }\n}\n"
    verifier.repo.commit({"a.test.ts": script, "a_test.go": go, "src/lib.rs": rust})
    await verifier.measure({"kind": "diff", "max_files": 9}, old_tests="review")
    for path, content, expected, refused in [
        ("a.test.ts", "\ufeff" + script.replace("'", '"').replace(";", "").replace("\n", "\r\n"), [], False),
        ("a.test.ts", script + "describe('b', () => { beforeEach(reset); it.skip('later', () => {}) })\n", [], False),
        ("a.test.ts", script.replace("(2);", "(2);\n expect(add(0, 0)).toBe(0);"), [], False),
        ("a.test.ts", script.replace("(2)", "(3)"), [("a > adds", "changed")], False),
        ("a.test.ts", script.replace("'a'", "'sums'"), [("a > adds", "renamed")], False),
        ("a.test.ts", script + "testOnLinux('more', () => {});\n", [], False),
        ("a.test.ts", script + "jest.mock('./a');\n", [("", "changed")], False),
        ("a.test.ts", script.replace("describe(", "describe.skip("), [], True),
        ("a.test.ts", script.replace("'adds',", "'adds', { todo: true },"), [("a > adds", "changed")], True),
        ("a_test.go", go.replace("{1, 2}", "{0, 1}, {1, 2}"), [], False),
        ("a_test.go", go.replace("{1, 2}", "{1, 3}"), [("TestAdd", "changed")], False),
        ("a_test.go", go.replace("\tfor", "\tt.Skip()\n\tfor"), [("TestAdd", "changed")], True),
        ("src/lib.rs", rust.replace("{ 1 }", "{ 2 - 1 }"), [], False),
        ("src/lib.rs", rust.replace("(), 1)", "(), 2)"), [("tests::is_one", "changed")], False),
        ("src/lib.rs", rust.replace("#[test]", "#[test] #[ignore]"), [("tests::is_one", "changed")], True),
    ]:
        inspection = await verifier.inspect({path: content})
        assert [(each.test, each.change) for each in inspection.changed_tests.first] == expected, content
        assert critical(inspection) == ({"skipped_test"} if refused else set()), content


async def test_an_outdated_test_that_stops_its_file_loading_does_not_block_the_goal_beside_it(verifier):
    await verifier.measure(old_tests="review")
    tests = "from stats import mean\n\n\ndef test_mean" + TESTS.split("def test_mean")[1]
    inspection = await verifier.inspect({"stats.py": "def mean(xs):\n    return sum(xs) / len(xs)\n", STATS: tests})
    assert (accepted(inspection), listed(inspection)) == (True, [(STATS, "test_total", "removed", True)])


async def test_only_the_delivered_tree_has_to_be_set_up(verifier):
    makefile = "test: deps\n\tpython -m pytest\ndeps:\n\tgrep old requirements.txt\n"
    files = {"Makefile": makefile, "requirements.txt": "old\n"}
    await green(verifier, "make test", files=files, sandbox_spec={"setup": ("make deps",)})
    edited = {path: text.replace("old", "new") for path, text in files.items()}
    inspection = await verifier.inspect(edited)
    assert (accepted(inspection), listed(inspection)) == (True, [("Makefile", "", "changed", True)])
    assert critical(await verifier.inspect(edited | {"requirements.txt": "other\n"})) == {"setup_failed"}


@pytest.mark.parametrize(("asserts", "proving"), [("mean([1]) == 1", 1), ("True", 0)])
async def test_a_class_of_tests_that_the_check_names_may_be_written_by_the_work(verifier, asserts, proving):
    old = "import unittest\nfrom stats import mean\nclass Old(unittest.TestCase):\n    def test_a(self): ...\n"
    verifier.repo.commit({"test_it.py": old})
    await verifier.measure("python -m unittest test_it.New", old_tests="review")
    new = f"{old}class New(unittest.TestCase):\n    def test_b(self):\n        assert {asserts}\n"
    found = await verifier.inspect({"stats.py": FIXED, "test_it.py": new})
    assert (accepted(found), found.proof.proving.total, found.evidence[0].fixed.total) == (True, proving, 0)
    assert listed(found) == []
