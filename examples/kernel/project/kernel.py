def moving_average(values, width):
    """The mean of each run of `width` neighbours."""
    return [sum(values[start : start + width]) / width for start in range(len(values) - width + 1)]
