"""Where a home's missions run and are kept: on this machine, or on a cluster and in a shared store."""

import os
import re
from pathlib import Path

from argus.config.limits import LARGEST_FILE_BYTES
from argus.core.errors import InputError
from argus.system.home import Home

_MENTIONED = re.compile(rb"t\0?e\0?m\0?p\0?o\0?r\0?a\0?l|s\0?t\0?o\0?r\0?e", re.IGNORECASE)
_AS_A_KEY = re.compile(rb"""(?im)^[^#\n]*\b(temporal|store)["']?\s*:""")


def located(path: str | os.PathLike[str] | None = None) -> Home:
    """Every command comes this way, so the configuration is parsed only if it may have something to say."""
    home, env = Home(path), {name: value.strip() for name, value in os.environ.items()}
    home.require_not_newer()
    cluster, bucket = None, ""
    if os.path.isfile(home.config) and _MENTIONED.search(content := _start_of(home.config)):
        from argus.config.fleet_file import load

        try:
            cluster, bucket = load(home.config)
        except InputError:
            # A typo elsewhere must not stand in the way of `cancel`, and one here must not send missions elsewhere.
            if _AS_A_KEY.search(content):
                raise
    if env.get("TEMPORAL_ADDRESS") or env.get("TEMPORAL_PROFILE"):
        from argus.system.cluster import Cluster

        cluster = cluster or Cluster()
    if cluster and (queue := env.get("ARGUS_TASK_QUEUE") or env.get("TEMPORAL_TASK_QUEUE")):
        cluster = cluster.but(task_queue=queue)
    home.cluster, home.bucket = cluster, env.get("ARGUS_STORE") or bucket
    if home.bucket and not re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]+(/.*)?", home.bucket):
        raise InputError(f"The store must be written s3://BUCKET/PREFIX, and is {home.bucket!r}.")
    if home.bucket and not cluster:
        raise InputError(
            "A shared store needs a Temporal cluster. Set TEMPORAL_ADDRESS, or `temporal` in the configuration."
        )
    return home


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(LARGEST_FILE_BYTES)
