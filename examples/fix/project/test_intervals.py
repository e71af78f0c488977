from intervals import merge


def test_overlapping_intervals_merge():
    assert merge([(4, 7), (1, 5), (9, 10)]) == [(1, 7), (9, 10)]


def test_touching_intervals_merge():
    assert merge([(1, 2), (2, 3)]) == [(1, 3)]
