"""Running one of a chat's commands in the sandbox, with the user's checkout in place of a mission's copy."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from argus.activities.sandbox import Mount, SandboxInstance, bubblewrap
from argus.core.workspace import SandboxSpec
from argus.system import sandboxes
from argus.system.git import Git, GitFailed

RUN_AUTOMATICALLY = (".git", ".argus", ".mcp.json", "argus_config.yaml", ".envrc", ".husky")
"""What other programs run, or read as configuration, unasked."""


class Confinement:
    def __init__(self, sandbox_spec: SandboxSpec, home: Path, folder: Path, scripts: Sequence[str]) -> None:
        """`folder` keeps the sandbox's own home and `/tmp` from one command to the next. `scripts` stay read-only."""
        self._sandbox_spec, self._home, self._folder, self._scripts = sandbox_spec, home, folder, scripts
        self._repo = Path(sandbox_spec.repo)

    @cached_property
    def problem(self) -> str | None:
        """Why there is no sandbox here."""
        if any(each.resolve().is_relative_to(self._repo) for each in (self._home, Path(self._sandbox_spec.user_home))):
            return (
                f"{self._repo} holds your home folder or Argus's, so a sandbox that could write there guards nothing."
            )
        return None if sandboxes.bubblewrap_works() else "Chat's sandbox needs bubblewrap. See `argus doctor`."

    def around(self, command: str, cwd: Path) -> str:
        fixed = (each for each in self._read_only() if each.exists() and each == each.resolve())
        mounts = tuple(Mount(str(each), (each,)) for each in dict.fromkeys(fixed))
        instance = SandboxInstance(self._sandbox_spec, self._folder, self._folder / "scratch", (self._home,), mounts)
        instance.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not instance.copy.is_symlink():
            instance.copy.symlink_to(self._repo)
        return shlex.join(bubblewrap.one_command(instance, cwd, command))

    def _read_only(self) -> list[Path]:
        found = [self._repo / name for name in (*RUN_AUTOMATICALLY, *self._scripts)]
        found = [each for each in found if each.is_relative_to(self._repo)]
        with suppress(GitFailed):  # a linked worktree has its history elsewhere
            found.append((self._repo / Git.of_user(self._sandbox_spec).text("rev-parse", "--git-common-dir")).resolve())
        return found
