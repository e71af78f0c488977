"""Running an approved action outside the sandbox, at most once, and finding out what came of it.

The action is started by `runner.py`, a process that outlives the worker. Each use of a lease has a folder:

    lock      held for as long as the runner, or anything that it started, is alive
    started   made once, before the action is. Whoever finds it there starts nothing. Holds the runner's session id.
    output
    result    written when the action has ended

The outcome is unknown if the action was cut off, or if `started` has no result and nothing is at work.
"""

import asyncio
import fcntl
import json
import os
import shutil
import sys
import tempfile
import time
from asyncio import to_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from argus.activities.runtime import Runtime, implements
from argus.activities.workspace.programs import environment, programs
from argus.core import activities
from argus.core.authority.effects import EffectResult
from argus.core.errors import ArgusError
from argus.core.text import clip, printable
from argus.core.units import format_seconds
from argus.system.processes import BackgroundProcess

_RUNNER = Path(__file__).with_name("runner.py")
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 30
_PROBE_SECONDS = 300
_OUTPUT_BYTES = 1_000_000


@implements(activities.PERFORM_EFFECT)
async def perform(runtime: Runtime, request: activities.PerformEffect) -> EffectResult:
    folder = runtime.home.missions / request.sandbox_spec.mission / "effects" / request.run
    exit_code = await _run_once(runtime, request, folder, request.action.argv, request.effect.timeout_seconds)
    raw = runtime.redactor(request.sandbox_spec, request.tree)(await to_thread(_output, folder))
    output, said = await to_thread(runtime.store.put, raw), clip(printable(raw), 4_000).strip()

    def result(outcome: str, detail: str) -> EffectResult:
        detail = f"{detail} Its output:\n{said}" if said else detail
        return EffectResult.model_validate({"outcome": outcome, "detail": detail, "output": output})

    if exit_code is not None:
        return (
            result("failure", f"It failed with exit {exit_code}.") if exit_code else result("success", "It succeeded.")
        )
    cause = f"It was killed, or ran past its {format_seconds(request.effect.timeout_seconds)}"
    # A probe's "no" means nothing while some part of the action may still be at work.
    if not request.action.probe or not await _until(lambda: not _is_running(folder), _GRACE_SECONDS):
        return result("unknown", f"{cause}, and nothing says whether it happened.")
    match await _run_once(runtime, request, folder / "probe", request.action.probe, _PROBE_SECONDS):
        case 0:
            return result("success", f"{cause}, but its probe says that it happened.")
        case 1:
            return result("did_not_happen", f"{cause}, and its probe says that it did not happen.")
        case _:
            return result("unknown", f"{cause}, and its probe could not tell whether it happened.")


async def _run_once(
    runtime: Runtime, request: activities.PerformEffect, folder: Path, argv: Sequence[str], seconds: float
) -> int | None:
    """The exit code, or None if nobody saw it exit of its own accord."""
    started = (folder / "started").exists
    if not await to_thread(started):
        checkout = await _checkout(runtime, request, folder)
        env = environment(request.sandbox_spec) | runtime.credentials.variables(request.effect.env)
        command = [sys.executable, "-I", "-S", str(_RUNNER), str(folder), str(seconds), *argv]
        runner = await to_thread(BackgroundProcess.spawn, command, log=folder / "output", env=env, cwd=checkout)
        await _until(lambda: started() or not runner.alive, _GRACE_SECONDS)
        if not await to_thread(started):
            raise ArgusError(f"The effect's runner has started nothing. {printable(await to_thread(_output, folder))}")
    if await _until(lambda: (folder / "result").exists() or not _is_running(folder), seconds + _GRACE_SECONDS):
        await to_thread(_remove_checkouts, folder)
    return await to_thread(_exit_code, folder)


async def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not await to_thread(condition):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL_SECONDS)
    return True


async def _checkout(runtime: Runtime, request: activities.PerformEffect, folder: Path) -> Path:
    """The snapshot that was shown, with the programs that the effect names as they are in the base."""
    workspaces, action = runtime.workspaces(request.sandbox_spec), request.action
    snapshots = workspaces.snapshots
    files = {*await snapshots.paths(request.base), *await snapshots.paths(request.tree)}
    links = await snapshots.links(request.base)
    named = programs(action.argv, files, links) | programs(action.probe, files, links)
    tree = await snapshots.graft(request.tree, take_from=request.base, paths=named)
    await to_thread(folder.mkdir, mode=0o700, parents=True, exist_ok=True)
    checkout = Path(await to_thread(tempfile.mkdtemp, dir=folder, prefix="checkout-"))
    await workspaces.export(tree, checkout)
    return checkout


def _is_running(folder: Path) -> bool:
    """Whether any process of the action is alive, by its lock or its session.

    Both signs are needed: ssh and sudo close the descriptors that they inherit, and a daemon leaves its session.
    """
    return _is_held(folder) or _has_members(int((folder / "started").read_text() or 0))


def _is_held(folder: Path) -> bool:
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _has_members(session: int) -> bool:
    """If the session id has since been reused, that errs toward asking the operator."""
    for pid in psutil.pids() if session else ():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def _exit_code(folder: Path) -> int | None:
    try:
        exit_code: int | None = json.loads((folder / "result").read_text())["exit_code"]
    except FileNotFoundError:
        return None
    return exit_code


def _remove_checkouts(folder: Path) -> None:
    for checkout in folder.glob("checkout-*"):
        shutil.rmtree(checkout, ignore_errors=True)


def _output(folder: Path) -> bytes:
    with (folder / "output").open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _OUTPUT_BYTES))
        return file.read()
