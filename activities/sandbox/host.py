"""The back end that isolates nothing: commands run as the user, in the private copy."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from argus.activities.sandbox.backend import PYTHON, InnerPaths, Mounting, SandboxInstance
from argus.activities.sandbox.supervisor.launch import command_line
from argus.core.workspace import SandboxSpec
from argus.system.processes import BackgroundProcess


class Host:
    own_system = False

    def diagnose(self) -> str | None:
        return None

    def mounting(self, folder: Path) -> Mounting:
        return "none"

    def system_version(self, sandbox_spec: SandboxSpec) -> str | None:
        return None

    def inside(self, instance: SandboxInstance) -> InnerPaths:
        copy, repo = instance.copy.resolve(), instance.repo
        entries = map(Path, instance.sandbox_spec.path.split(os.pathsep))
        path = (copy / entry.relative_to(repo) if entry.is_relative_to(repo) else entry for entry in entries)
        return InnerPaths(
            str(copy),
            str(instance.scratch.resolve()),
            str(instance.history),
            os.pathsep.join(map(str, path)),
            instance.proxies,
        )

    def start(self, instance: SandboxInstance, listener: int) -> BackgroundProcess:
        argv = [*command_line("server", python=PYTHON), str(listener)]
        return BackgroundProcess.spawn(argv, log=instance.log, env={}, cwd=instance.copy, pass_fds=[listener])

    def save_image(self, instance: SandboxInstance) -> str:
        return ""

    def clear(self, folder: Path) -> None:
        pass

    def stop(self, instance: SandboxInstance, supervisor: BackgroundProcess) -> None:
        if supervisor.alive:
            supervisor.stop()
            return
        # A supervisor that was killed left its commands behind, in its session. The session's id may
        # have been reused since, so a process must also be working in this sandbox's folder to count as one of them.
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == supervisor.pid and Path(process.cwd()).is_relative_to(instance.folder):
                    for orphan in [process, *process.children(recursive=True)]:
                        BackgroundProcess.of(orphan.pid).stop(grace_seconds=0)
