"""The back end that isolates nothing: commands run as the user, in the private copy."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from argus.activities.sandbox.backend import PYTHON, Cell, Inside, Mounting
from argus.activities.sandbox.supervisor.launch import command_line
from argus.system.processes import Resident


class Host:
    own_system = False

    def diagnose(self) -> str | None:
        return None

    def mounting(self, folder: Path) -> Mounting:
        return "none"

    def inside(self, cell: Cell) -> Inside:
        copy, repo = cell.copy.resolve(), cell.site.repo
        entries = map(Path, cell.site.path.split(os.pathsep))
        path = (copy / entry.relative_to(repo) if entry.is_relative_to(repo) else entry for entry in entries)
        return Inside(
            str(copy), str(cell.scratch.resolve()), str(cell.history), os.pathsep.join(map(str, path)), cell.proxies
        )

    def start(self, cell: Cell, listener: int) -> Resident:
        argv = [*command_line("server", python=PYTHON), str(listener)]
        return Resident.spawn(argv, log=cell.log, env={}, cwd=cell.copy, pass_fds=[listener])

    def keep(self, cell: Cell) -> str:
        return ""

    def clear(self, folder: Path) -> None:
        pass

    def stop(self, cell: Cell, supervisor: Resident) -> None:
        if supervisor.alive:
            supervisor.stop()
            return
        # A supervisor that was killed left its commands behind, in its session. The session's id may
        # have been reused since, so a process must also be at work in this cell to count as one of them.
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == supervisor.pid and Path(process.cwd()).is_relative_to(cell.folder):
                    for orphan in [process, *process.children(recursive=True)]:
                        Resident.of(orphan.pid).stop(grace_seconds=0)
