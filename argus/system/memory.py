"""Tuning Python's cycle collector for a process of Argus's own. A program that embeds Argus keeps its own settings."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def collect_seldom() -> None:
    """Little of what imports and turns allocate is in cycles, and at the default of 700 the search costs a tenth."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # the collections at exit would take a fifth of a command's time
