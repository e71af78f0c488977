from argus.verifiers.adequacy.hunks import added_lines, hunks, spans, that_change_code
from argus.verifiers.adequacy.probe import nearest

OLD = b"".join(b"x%d = %d\n" % (number, number) for number in range(1, 13))


def test_each_hunk_of_code_is_undone_alone():
    new = OLD.replace(b"x2 = 2", b"x2 = 0").replace(b"x6 = 6", b"x6 = 6  # six").replace(b"x11 = 11\n", b"")
    first, last = that_change_code(list(hunks("a.py", OLD, new)), {"a.py": new})
    assert (str(first), first.undone) == ("a.py:2", new.replace(b"x2 = 0", b"x2 = 2"))
    assert (str(last), last.undone) == ("a.py:11", new.replace(b"x12", b"x11 = 11\nx12"))


def test_a_longer_docstring_is_no_code_and_a_longer_string_is():
    old = b'def f():\n    """One.\n    Two.\n    """\n    a()\n    b()\n    c()\n    return """x\ny\nz\nw"""\n'
    new = old.replace(b"Two.", b"Two.\n    Three.").replace(b"z\n", b"")
    assert list(map(str, that_change_code(list(hunks("a.py", old, new)), {"a.py": new}))) == ["a.py:11"]


def test_a_line_that_only_moved_is_not_new():
    assert added_lines(b"a()\nb()\n", b"if c:\n    b()\n    a()\nd()\n") == {1, 4}
    assert spans([9, 3, 5, 4]) == "3-5,9"


def test_the_nearest_tests_are_the_goals_their_neighbours_and_those_named_for_the_source():
    results = {f"tests/test_{file}.py::test_{n}": "pass" for file in ("a", "stats", "b") for n in range(2)}
    results |= {f"tests/test_far.py::test_{n}": "pass" for n in range(20)}
    goal = "tests/test_b.py::test_1"
    named = ("tests/test_stats.py::test_0", "tests/test_stats.py::test_1")
    assert nearest(results, {goal}, ["src/stats/__init__.py"]) == (goal, "tests/test_b.py::test_0", *named)
    assert nearest({goal: "pass"}, {goal}, ["a.py"]) == ()
