"""Prints the processor time that fit() takes, in milliseconds. A fit that misses the target loss has no time."""

import random
import time

from fitting import fit

TARGET = 0.012

slope, offset = random.uniform(1, 3), random.uniform(-2, 2)
points = [(x / 200, slope * x / 200 + offset + random.gauss(0, 0.08)) for x in range(-200, 200)]
started = time.process_time()
weight, bias = fit(points)
elapsed = time.process_time() - started
loss = sum((weight * x + bias - y) ** 2 for x, y in points) / len(points)
if not loss <= TARGET:
    raise SystemExit(f"The loss is {loss:.3f}, and the target is {TARGET}.")
print(1_000 * elapsed)
