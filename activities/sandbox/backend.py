"""What a sandbox back end is given, and what it must do."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol, TypeAlias

from argus.core.workspace import Site
from argus.system.processes import Resident

Mounting: TypeAlias = Literal["overlay", "read-only", "none"]
"""The best way that a back end has to show a folder without copying it."""

PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
"""The supervisor's interpreter: Argus's own, outside any virtualenv."""


@dataclass(frozen=True)
class Mount:
    """Something shown in the copy without being copied. Its sources are never written."""

    path: str
    """Relative to the copy."""
    sources: tuple[Path, ...]
    """The lowest layer first."""
    changes: Path | None = None
    """Where writes go. Without it the mount is read-only, and has one source."""
    masked: tuple[str, ...] = ()
    """Paths within it that must not be readable."""


@dataclass(frozen=True)
class Cell:
    """One sandbox's belongings, as they lie outside it."""

    site: Site
    folder: Path
    history: Path
    """The git objects that the copy's own `.git` borrows."""
    hidden: tuple[Path, ...] = ()
    mounts: tuple[Mount, ...] = ()

    @property
    def copy(self) -> Path:
        return self.folder / "copy"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def log(self) -> Path:
        return self.folder / "supervisor.log"


class Inside(NamedTuple):
    """A cell as its commands see it."""

    root: str
    scratch: str
    history: str
    path: str
    """The value of `PATH`."""
    env: Mapping[str, str] = MappingProxyType({})
    """Further variables that commands need there."""


class Sandbox(Protocol):
    """Every method but `inside` may block."""

    def diagnose(self) -> str | None:
        """Why it cannot run on this machine, and the remedy. None if it can."""

    def mounting(self, folder: Path) -> Mounting:
        """What it can do for a cell kept in this folder."""

    def inside(self, cell: Cell) -> Inside: ...

    def start(self, cell: Cell, listener: int) -> Resident:
        """Start a supervisor on an inherited listening socket, in the copy, with its output going to the log."""

    def stop(self, cell: Cell, supervisor: Resident) -> None:
        """End the supervisor, if it lives, and all that it started. Returns when they are gone."""
