"""Restarts a server or a worker that dies in the night, and looks after the disk. `argus down` stops it first."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from threading import Thread

import structlog

from argus.core.errors import ArgusError
from argus.system import disk, logs
from argus.system.cluster import Cluster
from argus.system.home import Home
from argus.temporal.local import CLUSTER_VARIABLE, Local

log = structlog.get_logger("argus.keeper")

_ROUND_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 600
_FIRST_CLEAR_SECONDS = 300
_CLEAR_SECONDS = 6 * 3_600


def keep(home: Home, log_level: str) -> None:
    """Acts on the second failed check, so that a person has time to restart things. Ends if the home is deleted."""
    local = Local(home)
    missed = 0
    was_full = False
    cleared_at = time.monotonic() - _CLEAR_SECONDS + _FIRST_CLEAR_SECONDS
    while home.run.exists():
        with suppress(OSError):
            full = disk.is_full(home)
            (disk.release_reserve if full and was_full else disk.keep_reserve)(home)
            was_full = full
        if time.monotonic() - cleared_at > _CLEAR_SECONDS:
            cleared_at = time.monotonic()
            Thread(target=subprocess.run, args=([sys.executable, "-P", "-m", "argus.upkeep.gc"],), daemon=True).start()
        missed = 0 if local.server() and local.workers() else missed + 1
        if missed > 1:
            log.warning("restarting what has died")
            try:
                local.restart_dead(log_level)
            except (ArgusError, OSError) as error:
                log.error("could not restart", error=str(error))
        time.sleep(min(_ROUND_SECONDS * max(missed, 1), _LONGEST_PAUSE_SECONDS))


if __name__ == "__main__":
    level = os.environ.get("ARGUS_LOG_LEVEL", "info")
    logs.configure(level)
    home = Home()
    home.cluster = Cluster.model_validate_json(given) if (given := os.environ.get(CLUSTER_VARIABLE)) else None
    keep(home, level)
