STEPS = 2_000
RATE = 0.005


def fit(points):
    """The weight and bias of a line, by gradient descent."""
    weight = bias = 0.0
    for _ in range(STEPS):
        errors = [(weight * x + bias - y, x) for x, y in points]
        weight -= RATE * 2 * sum(error * x for error, x in errors) / len(points)
        bias -= RATE * 2 * sum(error for error, _ in errors) / len(points)
    return weight, bias
