"""What a sandbox back end is given, and what it must do."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol, TypeAlias

from argus.core.workspace import SandboxSpec
from argus.system.processes import BackgroundProcess

Mounting: TypeAlias = Literal["overlay", "read-only", "none"]
"""The best way that a back end has to show a folder without copying it."""

SCRATCH, HISTORY, SUPERVISOR = "/run/argus/scratch", "/run/argus/history", "/run/argus/supervisor"
"""Where these are, inside a sandbox that has a file system of its own."""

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

    def masks(self, instance: "SandboxInstance") -> Iterator[tuple[str, Path]]:
        """Each with the blank to put over it. A link in any layer would be followed, so those are left out."""
        for name in self.masked:
            direct = all(os.path.realpath(source / name) == str(source.resolve() / name) for source in self.sources)
            if direct and os.path.exists(secret := self.sources[0] / name):
                yield name, instance.blank(like=secret)


@dataclass(frozen=True)
class SandboxInstance:
    """One sandbox's folders and mounts, as seen from outside it."""

    sandbox_spec: SandboxSpec
    folder: Path
    history: Path
    """The git objects that the copy's own `.git` borrows."""
    hidden: tuple[Path, ...] = ()
    mounts: tuple[Mount, ...] = ()
    caches: tuple[Mount, ...] = ()
    """Each at an absolute path. One with no source starts empty."""
    setting_up: bool = False
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The user's `HTTPS_PROXY` and its like, for the way to the registries."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What the user has passed in."""
    image: str = ""
    """What `SandboxBackend.save_image` made of the sandbox in which `setup` ran."""

    def blank(self, *, like: Path) -> Path:
        """An empty file or folder. Tools take an empty configuration better than a refusal."""
        if like.is_dir():
            (blank := self.folder / "blank-folder").mkdir(exist_ok=True)
        else:
            (blank := self.folder / "blank-file").touch()
        return blank

    @property
    def registries(self) -> tuple[str, ...]:
        return self.sandbox_spec.registries.hosts if self.setting_up else ()

    @property
    def network(self) -> tuple[str, ...]:
        """All the hosts that it may reach."""
        return (*self.sandbox_spec.network, *self.registries)

    @property
    def repo(self) -> str:
        """The path of the user's repository, at which an isolated sandbox shows the copy."""
        return self.sandbox_spec.repo

    @property
    def copy(self) -> Path:
        return self.folder / "copy"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def log(self) -> Path:
        return self.folder / "supervisor.log"


class InnerPaths(NamedTuple):
    """A sandbox's folders, as its commands see them."""

    root: str
    scratch: str
    history: str
    path: str | None
    """The value of `PATH`, unless the sandbox has its own."""
    env: Mapping[str, str] = MappingProxyType({})
    """Further variables that commands need there."""


class SandboxBackend(Protocol):
    """Every method but `inside` may block."""

    own_system: bool
    """Whether it has programs of its own, so that this machine's, and what they installed, are of no use in it."""

    def diagnose(self) -> str | None:
        """Why it cannot run on this machine, and the remedy. None if it can."""

    def mounting(self, folder: Path) -> Mounting:
        """The best kind of mount that it has for a sandbox in this folder."""

    def system_version(self, sandbox_spec: SandboxSpec) -> str | None:
        """Changes when a program or a package that its commands see is installed or removed. None if it cannot tell."""

    def inside(self, instance: SandboxInstance) -> InnerPaths: ...

    def start(self, instance: SandboxInstance, listener: int) -> BackgroundProcess:
        """Start a supervisor on an inherited listening socket, in the copy, with its output going to the log."""

    def save_image(self, instance: SandboxInstance) -> str:
        """Save what `setup` did outside the copy, if it can. Returns the `image` for later sandboxes."""

    def clear(self, folder: Path) -> None:
        """Remove whatever it holds elsewhere for the sandboxes under a folder."""

    def stop(self, instance: SandboxInstance, supervisor: BackgroundProcess) -> None:
        """End the supervisor, if it lives, and all that it started. Returns when they are gone."""
