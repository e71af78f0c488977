"""The supervisors of a home's workspaces. Each outlives the worker, and is known by the record in its folder."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from argus.system.home import Home
from argus.system.processes import Resident


class Supervisor(NamedTuple):
    owner: str
    """A mission, a campaign's bench or a chat."""
    resident: Resident


def alive(home: Home) -> list[Supervisor]:
    folders = sorted([*home.missions.glob("*"), *home.chats.glob("*")])
    return [Supervisor(folder.name, each) for folder in folders for each in _recorded_in(folder) if each.alive]


def _recorded_in(folder: Path) -> list[Resident]:
    found = []
    with suppress(FileNotFoundError):  # a workspace may close meanwhile
        for cell in [*folder.glob("workspaces/*/*~*"), *folder.glob("layers/*~*")]:
            with suppress(OSError, ValueError):
                found.append(Resident.model_validate_json((cell / "supervisor.json").read_bytes()))
    return found
