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
    """A mission, a campaign or a chat."""
    resident: BackgroundProcess


def record(instance_folder: Path, supervisor: BackgroundProcess) -> None:
    write_whole(instance_folder / _RECORD, supervisor.model_dump_json().encode())


def recorded(instance_folder: Path) -> BackgroundProcess:
    return BackgroundProcess.model_validate_json((instance_folder / _RECORD).read_bytes())


def instance_folders(folder: Path) -> list[Path]:
    """The places in an owner's folder that may have a supervisor."""
    return [*folder.glob("workspaces/*/*~*"), *folder.glob("layers/*~*")]


def alive(home: Home) -> list[Supervisor]:
    folders = sorted([*home.missions.glob("*"), *home.chats.glob("*")])
    return [Supervisor(folder.name, each) for folder in folders for each in _recorded_in(folder) if each.alive]


def _recorded_in(folder: Path) -> list[BackgroundProcess]:
    found = []
    with suppress(FileNotFoundError):  # a workspace may close meanwhile
        for instance_folder in instance_folders(folder):
            with suppress(OSError, ValueError):
                found.append(recorded(instance_folder))
    return found
