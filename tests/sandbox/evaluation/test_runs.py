import threading

import pytest

from argus.core.errors import ArgusError, InputError
from argus.core.values import Value
from argus.evaluation.runs import Selection, opened
from argus.system.home import Home


class Length(Value):
    letters: int


def measure(case):
    return Length(letters=len(case))


@pytest.fixture
def open_run(tmp_path):
    def open_run(model="a", run_id="r", **more):
        return opened(Home(tmp_path / "home"), "words", {"model": model}, Length, run_id=run_id, **more)

    return open_run


def test_a_resumed_run_works_only_on_what_has_no_record(open_run):
    def flaky(case):
        if case == "a/b":
            raise ArgusError("The provider is down.")
        return measure(case)

    with open_run() as run:
        assert list(run.work(["one", "a/b"], flaky, str)) == ["one"]
        assert run.errors == {"a/b": "The provider is down."}
    solved, said = [], []
    with open_run(tell=said.append) as run:
        records = run.work(["one", "a/b"], lambda case: solved.append(case) or measure(case), str)
    assert solved == ["a/b"]
    assert records == {"one": Length(letters=3), "a/b": Length(letters=3)}
    assert said[-1] == "[2/2] a/b: letters=3"


def test_other_settings_are_refused_until_forced(open_run):
    with open_run() as run:
        run.work(["one"], measure, str)
    with pytest.raises(InputError, match='began with model "a", and cannot go on with "b"'), open_run("b"):
        pass
    with open_run("b", force=True) as run:
        assert run.record("one") is None


def test_a_run_has_one_holder_at_a_time(open_run):
    with open_run(), pytest.raises(InputError, match="Another process"), open_run(force=True):
        pass


@pytest.mark.parametrize("name", ["", "..", "a/b", ".hidden"])
def test_a_run_id_is_a_plain_name(open_run, name):
    with pytest.raises(InputError, match="--run-id"), open_run(run_id=name):
        pass


def test_workers_run_side_by_side_and_no_more_of_them(open_run):
    together, busy, seen = threading.Barrier(3, timeout=10), set(), []

    def solve(case):
        busy.add(case)
        together.wait()
        seen.append(len(busy))
        busy.remove(case)
        return measure(case)

    with open_run() as run:
        assert len(run.work(list("abcdef"), solve, str, workers=3)) == 6
    assert max(seen) == 3


def test_errors_in_a_row_end_the_run(open_run):
    def down(case):
        raise ArgusError("The provider is down.")

    with open_run() as run, pytest.raises(ArgusError, match="5 cases in a row"):
        run.work(list("abcdefgh"), down, str)
    assert list(run.errors) == list("abcde")


def test_cases_are_chosen_by_id_pattern_and_limit():
    cases = ["Flask-1", "flask-2", "click-1", "click-2"]
    assert Selection().of(cases) == cases
    assert Selection(ids=["click-2, FLASK-1"]).of(cases) == ["Flask-1", "click-2"]
    assert Selection(ids=["click-2"], patterns=["flask*"], limit=2).of(cases) == ["Flask-1", "flask-2"]
    with pytest.raises(InputError, match="no case 'nope'"):
        Selection(ids=["nope"]).of(cases)
    with pytest.raises(InputError, match="No case matches"):
        Selection(patterns=["x*"]).of(cases)
