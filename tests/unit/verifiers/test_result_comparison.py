import pytest

from argus.verifiers.checks.comparison import Comparison, is_named, swapped_cases
from argus.verifiers.globs import matches

TEST = "t.py::test_a"


def verdict(before, now, **terms):
    comparison = Comparison(before, now, **terms)
    return {name for name in ("failing", "broken", "fixed", "tolerated") if getattr(comparison, name)}


@pytest.mark.parametrize(
    ("before", "now", "usually", "when_others_are_named"),
    [
        ("pass", "pass", set(), set()),
        ("pass", "flaky", set(), set()),
        ("pass", "fail", {"failing", "broken"}, {"failing", "broken"}),
        ("pass", "skip", {"failing", "broken"}, {"failing", "broken"}),
        ("pass", None, {"failing", "broken"}, {"failing", "broken"}),
        ("fail", "pass", {"fixed"}, {"fixed"}),
        ("fail", "flaky", set(), set()),
        ("fail", "fail", {"failing"}, {"tolerated"}),
        ("fail", "skip", {"failing"}, {"tolerated"}),
        ("fail", None, {"failing"}, {"tolerated"}),
        ("flaky", "pass", set(), set()),
        ("flaky", "fail", {"failing"}, {"tolerated"}),
        ("skip", "skip", set(), set()),
        ("skip", None, set(), set()),
        ("skip", "fail", {"failing"}, {"failing"}),
        (None, "pass", set(), set()),
        (None, "fail", {"failing"}, {"failing"}),
    ],
)
def test_each_pair_of_results_has_one_meaning(before, now, usually, when_others_are_named):
    runs = [{"t.py::other": "pass", **({TEST: status} if status else {})} for status in (before, now)]
    assert verdict(*runs) == usually
    assert verdict(*runs, must_pass=("t.py::other",), tolerant=True) == when_others_are_named


def test_a_named_test_must_pass_even_if_it_was_skipped():
    assert verdict({TEST: "skip"}, {TEST: "skip"}, must_pass=(TEST,)) == {"failing"}
    assert verdict({TEST: "skip"}, {TEST: "skip"}, must_pass=("t.py",)) == set()


def test_ids_that_change_are_compared_by_their_number_of_passes():
    before = {f"{TEST}[1]": "pass", f"{TEST}[2]": "fail"}
    assert verdict(before, {f"{TEST}[3]": "pass", f"{TEST}[4]": "pass"}) == {"fixed"}
    assert verdict(before, {f"{TEST}[3]": "pass"}) == {"failing"}
    assert verdict(before, {f"{TEST}[3]": "fail", f"{TEST}[4]": "fail"}) == {"failing", "broken"}
    assert verdict({"doc::add (line 3)": "pass"}, {"doc::add (line 9)": "pass"}) == set()


def test_a_file_that_did_not_load_is_not_mended_by_skipping_it():
    before = {"t.py": "error"}
    assert verdict(before, {TEST: "pass"}) == {"fixed"}
    assert verdict(before, {TEST: "skip"}, loaded={"t.py"}) == {"failing"}
    assert verdict(before, {"t.py": "skip"}) == {"failing"}
    assert verdict(before, {}) == {"failing"}
    assert verdict(before, {}, loaded={"t.py"}) == {"fixed"}


def test_a_released_test_may_go_but_may_not_fail_and_proves_nothing():
    released = {"is_released": lambda test: True}
    assert verdict({TEST: "pass"}, {}, **released) == set()
    assert verdict({TEST: "fail"}, {TEST: "pass"}, **released) == set()
    assert "failing" in verdict({TEST: "fail"}, {TEST: "fail"}, **released)


def test_a_name_covers_a_file_a_class_or_every_case_of_a_function():
    test = "app/tests/test_a.py::Case::test_b[x/y]"
    assert all(is_named(test, name) for name in ("app/tests", "tests/test_a.py::Case", "./app/tests/test_a.py", test))
    assert not any(is_named(test, name) for name in ("app/test", "tests/test_a.py::Cas", "y]"))


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("a", True),
        ("a/", True),
        ("a/**", True),
        ("**/*.py", True),
        ("a/*/[a-c].{py,rs}", True),
        ("*.py", False),
        ("[z-a]", False),
    ],
)
def test_globs_start_at_the_root(glob, expected):
    assert matches("a/b/c.py", [glob]) is expected


@pytest.mark.parametrize(
    ("old", "new", "is_swap"),
    [
        (f"{TEST}[2-4]", f"{TEST}[4-5]", True),
        ("a.com/p::TestA/hard", "a.com/p::TestA/easy", True),
        ("a.test.js::sums > hard", "a.test.js::sums > easy", True),
        (f"{TEST}[1798629171.25]", f"{TEST}[1798629188.5]", False),
        (f"{TEST}[2026-12-30 23:59:58.1]", f"{TEST}[2026-12-31 00:00:03.27]", False),
        (f"{TEST}[rules.py:12]", f"{TEST}[rules.py:15]", False),
        ("a (doc)::src/lib.rs - add (line 3)", "a (doc)::src/lib.rs - add (line 9)", False),
        (f"{TEST}[hard]", "t.py::test_b[easy]", False),
    ],
)
def test_a_failing_case_is_swapped_unless_only_the_time_or_a_line_differs(old, new, is_swap):
    assert swapped_cases({old: "fail"}, {new: "pass"}) == ({old: new} if is_swap else {})
    assert swapped_cases({old: "pass"}, {new: "pass"}) == {}
    assert swapped_cases({old: "fail"}, {old: "pass", new: "pass"}) == {}
