import pytest

from argus.verifiers.runners.pytest import without_progress


@pytest.mark.parametrize("row", ["..F.s      [ 11%]", "tests/test_a.py .x.E [100%]"])
def test_a_row_of_dots_is_left_out(row):
    assert without_progress(f"{row}\n{row}\nE  assert 1 == 2\n") == "E  assert 1 == 2\n"


@pytest.mark.parametrize("row", ["tests/test_a.py::test_b FAILED [ 50%]", "+..F [ 11%]", " ..F [ 11%]", "..."])
def test_a_named_result_and_a_line_of_a_diff_stay(row):
    assert without_progress(f"{row}\n") == f"{row}\n"
