"""A home's sandboxes and effects as processes, found through that home's own records and no other way."""

import os
from contextlib import suppress

import psutil

from argus.system.processes import BackgroundProcess
from support.home import eventually


def sandboxes(home, mission="*", workspace="*"):
    found = []
    with suppress(FileNotFoundError):  # a workspace may close under our feet
        for record in sorted(home.path.glob(f"missions/{mission}/workspaces/{workspace}/*~*/supervisor.json")):
            found.append(BackgroundProcess.model_validate_json(record.read_bytes()).process())
    return [process for process in found if process]


def runners(home, mission="*"):
    """Of the effects that are under way."""
    found = []
    for claim in sorted(home.path.glob(f"missions/{mission}/effects/*/started")):
        with suppress(psutil.Error, ValueError):
            runner = psutil.Process(int(claim.read_text()))
            if str(claim.parent) in runner.cmdline():
                found.append(runner)
    return found


def services(home, *parts):
    """Any of `server` and `workers`."""
    return [psutil.Process(pid) for pid in home.pids(*parts)]


def with_descendants(processes):
    family = list(processes)
    for process in processes:
        with suppress(psutil.Error):
            family += process.children(recursive=True)
    return family


def alive(processes):
    def runs(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(runs, processes))


def command_line(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def freeze(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()


def kill(processes):
    """All are frozen first, so that none outlives another for long enough to record its death."""
    freeze(processes)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not alive(processes))


def strays(home, mission):
    """The command lines of processes that stand in a mission's folder. These are for looking at, not for ending."""
    folder = f"{home.path / 'missions' / mission}{os.sep}"
    return [command_line(each) for each in psutil.process_iter(["cwd"]) if (each.info["cwd"] or "").startswith(folder)]
