"""The programs that Argus runs: the copy on `PATH` if it will do, else one fetched from conda-forge."""

import asyncio
import os
import platform
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

import platformdirs
from filelock import FileLock

from argus.core.errors import InputError

Program: TypeAlias = Literal["temporal", "bwrap", "linux-python"]

_PACKAGES: dict[Program, str] = {
    "temporal": "temporalio-cli >=1.7,<2",
    "bwrap": "bubblewrap >=0.11",
    "linux-python": "python 3.12.*",
}
_FOR_A_CONTAINER: dict[Program, str] = {"linux-python": "python3"}
_BWRAP_WITH_OVERLAYS = (0, 11)


def _prefix(program: Program) -> Path:
    return platformdirs.user_cache_path("argus") / "programs" / program


def _executable(program: Program) -> Path:
    return _prefix(program) / "bin" / _FOR_A_CONTAINER.get(program, program)


def find(program: Program) -> Path | None:
    """The program, if it is here already."""
    if program not in _FOR_A_CONTAINER and (on_path := shutil.which(program)):
        return Path(on_path)
    return _fetched(program)


def _fetched(program: Program) -> Path | None:
    return _executable(program) if (_prefix(program) / ".complete").exists() else None


def ensure(program: Program) -> Path:
    """The program, fetched into the user's cache folder if need be. Blocks while it downloads."""
    found = find(program) or _fetch(program)
    return _best_bwrap(found) if program == "bwrap" else found


def can_isolate(bwrap: Path) -> bool:
    options = ("--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc")
    return _output(bwrap, *options, "/bin/sh", "-c", ":") is not None


@cache
def _best_bwrap(found: Path) -> Path:
    """An old one has no overlays. It still serves offline, or where it alone is allowed user namespaces."""
    version = re.search(rb"(\d+)\.(\d+)", _output(found, "--version") or b"")
    if not version or (int(version[1]), int(version[2])) >= _BWRAP_WITH_OVERLAYS:
        return found
    try:
        newer = _fetched("bwrap") or _fetch("bwrap")
    except (InputError, OSError):
        return found
    return newer if can_isolate(newer) or not can_isolate(found) else found


def _output(*argv: str | Path) -> bytes | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True).stdout
    return None


def _fetch(program: Program) -> Path:
    prefix = _prefix(program)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")), ThreadPoolExecutor(1) as own_loop:
        if not _fetched(program):
            try:
                own_loop.submit(asyncio.run, _install(program, prefix)).result()
            except Exception as error:
                raise InputError(
                    f"`{program}` is not on PATH, and fetching it from conda-forge failed: {error}. "
                    f"Check the network, or install `{program}` yourself."
                ) from error
            (prefix / ".complete").touch()
    return _executable(program)


async def _install(program: Program, prefix: Path) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)
    channel = os.environ.get("ARGUS_CONDA_CHANNEL", "conda-forge")
    if program not in _FOR_A_CONTAINER:
        records = await rattler.solve([channel], [_PACKAGES[program]], virtual_packages=rattler.VirtualPackage.detect())
        return await rattler.install(records, target_prefix=prefix, show_progress=False)
    linux = rattler.Subdir("linux-aarch64" if platform.machine() in ("arm64", "aarch64") else "linux-64")
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in (("__unix", "0"), ("__linux", "4.18"), ("__glibc", "2.17"))
    ]
    records = await rattler.solve([channel], [_PACKAGES[program]], platforms=[linux, "noarch"], virtual_packages=system)
    return await rattler.install(records, target_prefix=prefix, platform=linux, show_progress=False)
