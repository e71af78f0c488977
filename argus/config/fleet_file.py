"""The sections of the configuration that are about a cluster and its workers."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from argus.config.documents import Number, Seconds, Section, key_of, read, validated
from argus.system.cluster import Cluster


class ClusterEntry(Cluster, Section):
    short_key = "address"


class WorkerEntry(Section):
    slots: Annotated[int, Number, Field(ge=1, le=10_000)] = 200
    drain: Seconds | None = None
    absence: Seconds = 60
    metrics: Annotated[str, Field(pattern=r"^[\w.:\[\]]+:\d{1,5}$")] | None = None


class FleetSettings(Section):
    temporal: ClusterEntry | None = None
    store: str = ""
    worker: WorkerEntry = WorkerEntry()


def settings(file: Path) -> FleetSettings:
    """A fault elsewhere in the file is not this one's to report."""
    written = read(file) if file.exists() else {}
    own = (
        {key: value for key, value in written.items() if key_of(key) in FleetSettings.model_fields}
        if isinstance(written, dict)
        else {}
    )
    return validated(FleetSettings, own, str(file))


def load(file: Path) -> tuple[Cluster | None, str]:
    found = settings(file)
    if not found.temporal:
        return None, found.store
    fields = found.temporal.model_dump()
    files = {
        name: str(file.parent / os.path.expanduser(path))
        for name, path in fields.items()
        if name.endswith("_file") and path
    }
    return Cluster(**fields | files), found.store
