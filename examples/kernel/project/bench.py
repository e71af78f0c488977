"""Prints the processor time of one call, in milliseconds."""

import random
import time

from kernel import moving_average

values = [random.random() for _ in range(20_000)]
started = time.process_time()
moving_average(values, 1_000)
print(1_000 * (time.process_time() - started))
