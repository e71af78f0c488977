from itertools import accumulate


def moving_average(values, width):
    """The mean of each run of `width` neighbours."""
    sums = [0, *accumulate(values)]
    return [(after - before) / width for before, after in zip(sums, sums[width:], strict=False)]
