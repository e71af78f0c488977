from intervals import merge


def test_an_inner_interval_changes_nothing():
    assert merge([(0, 10), (2, 3)]) == [(0, 10)]
