"""The supervisors of a home's workspaces. Each outlives the worker, and is known by the record in its folder."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from argus.system.files import write_whole
from argus.system.home import Home
from argus.system.processes import BackgroundProcess

_RECORD = "supervisor.json"


class Supervisor(NamedTuple):
    owner: str
    """A mission, a campaign's bench or a chat."""
    resident: BackgroundProcess


def record(cell: Path, supervisor: BackgroundProcess) -> None:
    write_whole(cell / _RECORD, supervisor.model_dump_json().encode())


def recorded(cell: Path) -> BackgroundProcess:
    return BackgroundProcess.model_validate_json((cell / _RECORD).read_bytes())


def cells_in(folder: Path) -> list[Path]:
    """The places in an owner's folder that may have a supervisor."""
    return [*folder.glob("workspaces/*/*~*"), *folder.glob("layers/*~*")]


def alive(home: Home) -> list[Supervisor]:
    folders = sorted([*home.missions.glob("*"), *home.chats.glob("*")])
    return [Supervisor(folder.name, each) for folder in folders for each in _recorded_in(folder) if each.alive]


def _recorded_in(folder: Path) -> list[BackgroundProcess]:
    found = []
    with suppress(FileNotFoundError):  # a workspace may close meanwhile
        for cell in cells_in(folder):
            with suppress(OSError, ValueError):
                found.append(recorded(cell))
    return found
