import random
from statistics import fmean

import pytest
from kernel import moving_average


@pytest.mark.parametrize("width", [1, 7, 1_000, 1_200, 1_201])
def test_it_matches_the_definition(width):
    values = random.Random(width).choices(range(-50, 50), k=1_200)
    expected = [fmean(values[start : start + width]) for start in range(len(values) - width + 1)]
    assert moving_average(values, width) == pytest.approx(expected, abs=1e-9)
