"""Where everything lives: `ARGUS_HOME`, which only its owner can enter."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from argus.core.errors import InputError
from argus.core.names import TASK_QUEUE
from argus.core.version import WORKFLOW_VERSION, versioned
from argus.system.files import write_whole
from argus.system.release import RELEASE

if TYPE_CHECKING:
    from argus.system.cluster import Cluster


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("ARGUS_HOME") or "~/.argus").expanduser().resolve()
        self.cluster: Cluster | None = None
        self.bucket = ""
        """The shared store of a fleet. `config.fleet` sets these two."""
        self.config = self.path / "argus_config.yaml"
        self.chats = self.path / "chats"
        self.credentials = self.path / "credentials"
        self.evaluations = self.path / "evaluations"
        self.hooks = self.path / "argus_hooks.yaml"
        self.journal = self.path / "journal.sqlite"
        self.last_listing = self.path / "run" / "listing"
        self.local_users_trusted = self.path / "local-users-trusted"
        self.logs = self.path / "logs"
        self.missions = self.path / "missions"
        self.projects = self.path / "projects"
        self.reserve = self.path / "reserve"
        self.run = self.path / "run"
        self.skills = self.path / "skills"
        self.store = self.path / "store"
        self.temporal = self.path / "temporal"
        self.trust = self.path / "trust"
        self.version = self.path / "version"

    @property
    def queue_name(self) -> str:
        """As it is configured. Each workflow version has a task queue of its own under this name."""
        return self.cluster.task_queue if self.cluster else TASK_QUEUE

    @property
    def task_queue(self) -> str:
        return versioned(self.queue_name)

    def require_not_newer(self) -> None:
        version, release = self._last_used_by()
        if version > WORKFLOW_VERSION:
            raise InputError(
                f"{self.path} was last used by Argus {release} (workflow version {version}), which is newer than this "
                f"one (version {WORKFLOW_VERSION}). Install that release or a later one, or set ARGUS_HOME elsewhere."
            )

    def create(self) -> None:
        self.require_not_newer()
        self._make_private()
        if self._last_used_by()[0] < WORKFLOW_VERSION:
            write_whole(self.version, f"{WORKFLOW_VERSION} {RELEASE}\n".encode())

    def _last_used_by(self) -> tuple[int, str]:
        try:
            version, release = self.version.read_text().split()
            return int(version), release
        except (OSError, ValueError):
            return 1, ""

    def _make_private(self) -> None:
        """Temporal's database has no protection of its own, so the folder's mode is all that guards it."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.stat().st_mode & 0o077:
                return
            if set(self.path.iterdir()) <= set(vars(self).values()):
                self.path.chmod(0o700)
                return
            problem = "it holds other files, and other users can enter it"
        except OSError as error:
            problem = str(error.strerror)
        raise InputError(f"{self.path} cannot be Argus's home: {problem}. Set ARGUS_HOME to a folder of its own.")
