"""Where a mission works: its site, its base, and the workspaces made from them."""

from typing import Literal, Self, TypeAlias

from argus.core.values import Tree, Value

SandboxKind: TypeAlias = Literal["bubblewrap", "host"]


class Site(Value):
    """All that it takes to build a mission's workspaces. The worker adds nothing from its own environment."""

    mission: str
    repo: str
    """The real path of the user's working tree, and so of the copy inside the sandbox."""
    sandbox: SandboxKind = "bubblewrap"
    path: str
    """The user's `PATH`."""
    user_home: str
    toolchain_env: dict[str, str] = {}
    """Variables that only locate a toolchain or set the locale, such as `VIRTUAL_ENV`. Never secrets."""
    commands: tuple[str, ...] = ()
    """The contract's checks. The sandbox sees the toolchains that they name."""
    setup: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    env: dict[str, str] = {}
    """Variables passed into the sandbox, each with the name of the credential that holds its value."""
    carry: tuple[str, ...] = ()
    network: tuple[str, ...] = ()
    """The only hosts that the sandbox can reach."""
    max_file_bytes: int = 50_000_000


class Base(Value):
    """The user's working tree when the mission began."""

    head: str | None
    """None in a repository with no commit yet."""
    tree: Tree
    dirty: bool
    """Whether it holds work that the user has not committed."""
    notes: tuple[str, ...] = ()
    """What was left out or cannot be changed, and why, a sentence each."""


class Workspace(Value):
    """One private copy with its supervisor. Opening a later epoch of a name ends the earlier ones for good."""

    name: str
    epoch: int = 1
    task_queue: str | None = None
    """Where the worker that holds it listens. None is the mission's own queue."""

    def next_epoch(self) -> Self:
        return self.but(epoch=self.epoch + 1)


class Snapshot(Value):
    tree: Tree
    notes: tuple[str, ...] = ()
    """What is in the workspace and not in the tree, and why, a sentence each. Ignored files are not listed."""


class FileChange(Value):
    path: str
    status: Literal["added", "modified", "deleted"]
    added_lines: int = 0
    removed_lines: int = 0


class Commit(Value):
    """One commit to make on the delivered branch."""

    tree: Tree
    message: str


class Delivery(Value):
    branch: str
    commit: str
    tree: Tree


class CommandResult(Value):
    exit_code: int | None
    """None if it ran out of time, or for a job that is still running. 128 + N if signal N ended it."""
    output: bytes
    """Standard output and error as they came; the head and the tail, if there was too much."""
    dropped_bytes: int = 0
    seconds: float = 0
