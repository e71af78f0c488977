import json
import os
import subprocess
import sys

import pytest

from argus.core.session.conversation import ToolCall
from argus.evaluation.bfcl.cases import CATEGORIES, BfclCase, Function
from argus.evaluation.bfcl.checker import mistake
from support import ROOT

FLOATS = {"type": "array", "items": {"type": "float"}}
LONGS = {"type": "ArrayList", "items": {"type": "long"}}


def judged(category, declared, answers, *replies):
    function = Function(name="a.f", parameters={"properties": {"x": declared}})
    expected = tuple((function, {"x": options}) for options in answers)
    case = BfclCase(id="c", category=category, messages=(), functions=(function,), expected=expected)
    return mistake(case, [ToolCall(id="", name="a_f", arguments=each) for each in replies])


@pytest.mark.parametrize(
    ("language", "declared", "options", "right", "wrong"),
    [
        ("python", {"type": "string"}, ["April 1, 2024"], "april 1 2024", "April 2, 2024"),
        ("python", {"type": "integer"}, [1], 1, True),
        ("python", {"type": "integer"}, [1], 1, 1.0),
        ("python", {"type": "float"}, [2.0], 2, 10**400),
        ("python", FLOATS, [[1.0, 2.0]], [1.0, 2.0], [1, 2]),
        ("python", FLOATS, ["data['Sales']"], "data['Sales']", "data['sales']"),
        ("python", {"type": "dict"}, [{"a": ["X"], "b": ["", 1]}], {"a": "x"}, {"b": 1}),
        ("python", {"type": "array", "items": {"type": "dict"}}, ["", [{"a": [1]}]], [{"a": 1}], ["a"]),
        ("java", {"type": "long"}, [5], "5L", "5"),
        ("java", {"type": "integer"}, [5], "5", 5),
        ("java", {"type": "integer"}, [5], "5", "5" * 5_000),
        ("java", LONGS, [[1, 2]], "new ArrayList<>(Arrays.asList(1L, 2L))", "[1, 2]"),
        ("java", {"type": "HashMap"}, [{"n": [5]}], 'new HashMap<>() {{ put("n", 5); }}', "new HashMap<>()"),
        ("javascript", FLOATS, [[1.0, 2.5]], "[1, 2.5]", "[2.5, 1]"),
        ("javascript", {"type": "dict"}, [{"to": ["a"], "n": [[1, 2]]}], "{to: 'a', n: [1, 2]}", "{to: 'a'}"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_argument_is_judged_by_its_type_and_its_allowed_values(language, declared, options, right, wrong):
    assert judged(f"simple_{language}", declared, [options], {"x": right}) is None
    assert "`x` is" in judged(f"simple_{language}", declared, [options], {"x": wrong})


def test_parallel_calls_may_come_in_any_order_but_each_counts_once():
    def parallel(*values):
        return judged("parallel", {"type": "integer"}, [[1], [2]], *({"x": value} for value in values))

    assert parallel(2, 1) is None
    assert parallel(1, 1) == "a.f: `x` is 1, which is not among [2]."
    assert parallel(1) == "The number of calls is 1, not 2."


@pytest.mark.slow
def test_the_scores_are_the_official_checkers_on_the_whole_of_each_category():
    done = subprocess.run(
        [sys.executable, ROOT / "benchmarks/bfcl.py", "--quick", "--json"],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    counts = json.loads(done.stdout)
    assert counts["all"]["cases"] == counts["all"]["command"] == 3_641
    for category in CATEGORIES:
        for road in ("direct", "command"):
            assert (
                0 < counts[category][f"{road}, wrong"] < counts[category][road] == counts[category][f"{road}, agreed"]
            )
