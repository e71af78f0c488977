"""The programs that Argus runs: the copy on `PATH` if there is one, else one fetched from conda-forge."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, TypeAlias

import platformdirs
from filelock import FileLock

from argus.core.errors import InputError

Program: TypeAlias = Literal["temporal", "bwrap"]

_PACKAGES: dict[Program, str] = {"temporal": "temporalio-cli >=1.7,<2", "bwrap": "bubblewrap >=0.11"}


def _prefix(program: Program) -> Path:
    return platformdirs.user_cache_path("argus") / "programs" / program


def find(program: Program) -> Path | None:
    """The program, if it is here already."""
    if on_path := shutil.which(program):
        return Path(on_path)
    prefix = _prefix(program)
    return prefix / "bin" / program if (prefix / ".complete").exists() else None


def ensure(program: Program) -> Path:
    """The program, fetched into the user's cache folder if need be. Blocks while it downloads."""
    if found := find(program):
        return found
    prefix = _prefix(program)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")), ThreadPoolExecutor(1) as own_loop:
        if not find(program):
            try:
                own_loop.submit(asyncio.run, _install(_PACKAGES[program], prefix)).result()
            except Exception as error:
                raise InputError(
                    f"`{program}` is not on PATH, and fetching it from conda-forge failed: {error}. "
                    f"Check the network, or install `{program}` yourself."
                ) from error
            (prefix / ".complete").touch()
    return prefix / "bin" / program


async def _install(package: str, prefix: Path) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)
    channel = os.environ.get("ARGUS_CONDA_CHANNEL", "conda-forge")
    records = await rattler.solve([channel], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)
