"""Where a mission works: its sandbox spec, its base, and the workspaces made from them."""

import re
from ipaddress import IPv4Address, IPv6Address
from typing import Literal, NamedTuple, Self, TypeAlias

from pydantic import Field

from argus.core.values import Tree, Value

SandboxKind: TypeAlias = Literal["bubblewrap", "docker", "host"]

TOOLCHAIN_VARIABLES = """
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR CARGO_HOME RUSTUP_HOME
    RUSTUP_TOOLCHAIN GOROOT GOPATH GOMODCACHE JAVA_HOME XDG_CONFIG_HOME LANG LC_ALL TZ
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
""".split()  # noqa: SIM905
"""These only locate a toolchain or set the locale, so they can be recorded and passed into the sandbox."""

CACHE_VARIABLES = """
    XDG_CACHE_HOME XDG_DATA_HOME UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache COREPACK_HOME GOCACHE
    PLAYWRIGHT_BROWSERS_PATH
""".split()  # noqa: SIM905
"""These say where the user's caches are. In the sandbox each cache is at its usual place."""

_ENDPOINT = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[^:]+?)\.?)(?::(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"(?:\*\.)?(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_ENDS_IN_NUMBER = re.compile(r"(?:.*\.)?(?:[0-9]+|0x[0-9a-f]*)")
_LONGEST_NAME = 253


class Endpoint(NamedTuple):
    """An entry of `network`, or a place that a command asks for."""

    host: str
    """A name, `*.domain` or an address, each in its one spelling."""
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _ENDPOINT.fullmatch(text.strip().lower())
        if not found:
            raise ValueError(f"{text!r} is not a host with an optional port.")
        port = int(found["port"]) if found["port"] else None
        if port is not None and not 0 < port < 65_536:
            raise ValueError(f"{port} is not a port.")
        return cls(str(IPv6Address(found["ipv6"])) if found["ipv6"] else _host(found["name"]), port)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def _host(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise ValueError(f"{name!r} is not a host name.")
    # A resolver takes `127.1` and `0x7f000001` for addresses too.
    return str(IPv4Address(name)) if _ENDS_IN_NUMBER.fullmatch(name) else name


def check_host(entry: str) -> str:
    """An entry of the contract's `network`, normalised. Raises `ValueError` with the remedy."""
    try:
        return str(Endpoint.parse(entry))
    except ValueError:
        raise ValueError(
            f"`network` cannot list {entry!r}. Write `example.com`, `*.example.com` or `example.com:8443`: "
            "in ASCII, with no scheme or path, and an IPv6 address in brackets."
        ) from None


class ResourceLimits(Value):
    """On each sandbox."""

    memory_mb: int | None = None
    cpus: float | None = None
    processes: int | None = None
    gpus: int | Literal["all"] = 0


class Registries(Value):
    """Where the user's own tools get packages. It holds no login."""

    hosts: tuple[str, ...] = ()
    """Reached by the sandbox in which dependencies are installed, and by no other."""
    folders: tuple[str, ...] = ()
    """Indexes and certificates on this machine, which that sandbox can read."""
    env: dict[str, str] = Field(default_factory=dict)
    npmrc: str = ""
    proxies: dict[str, str] = Field(default_factory=dict)
    """`HTTPS_PROXY` and its like, each with the name of the credential that holds its value."""


class SandboxSpec(Value):
    """All that it takes to build a mission's workspaces. The worker adds nothing from its own environment."""

    mission: str
    repo: str
    """The real path of the user's working tree, and so of the copy inside the sandbox."""
    folder: str = ""
    """Where in the repository the mission was started. Empty for its root."""
    has_checkout: bool = True
    """Whether the user's working tree is on the worker's machine."""
    start: str | None = None
    """A commit to take as the base, in place of the working tree. Ignored files come from the checkout all the same."""
    sandbox: SandboxKind = "bubblewrap"
    image: str = ""
    docker_host: str = ""
    limits: ResourceLimits = ResourceLimits()
    path: str
    """The user's `PATH`."""
    user_home: str
    toolchain_env: dict[str, str] = Field(default_factory=dict)
    """Variables that only locate a toolchain or set the locale, such as `VIRTUAL_ENV`. Never secrets."""
    cache_env: dict[str, str] = Field(default_factory=dict)
    commands: tuple[str, ...] = ()
    """The contract's checks. The sandbox sees the toolchains that they name."""
    untrusted: tuple[str, ...] = ()
    """Commands that come from the repository and not the user, so no path in one is mounted in the sandbox."""
    setup: tuple[str, ...] = ()
    infers_setup: bool = False
    """Whether, with no `setup`, the manifests say what to install."""
    registries: Registries = Registries()
    services: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    """Variables passed into the sandbox, each with the name of the credential that holds its value."""
    carry: tuple[str, ...] = ()
    network: tuple[str, ...] = ()
    """The only hosts that an agent or a check can reach."""
    park_seconds: float = 600
    """How long a session waits for the operator before it gives up its workspace."""
    max_file_bytes: int = 50_000_000
    max_snapshot_bytes: int = 10_000_000_000
    """How much snapshots may add to the base before they stop taking large new files."""

    def without_paths(self, text: str) -> str:
        """For text that may be published. The copy in a sandbox is at the path of the user's own repository."""
        for folder, short in ((self.repo, "."), (self.user_home, "~")):
            if folder.rstrip("/"):
                text = re.sub(rf"(?<![\w/.]){re.escape(folder)}(?![\w-])", short, text)
        return text


class Base(Value):
    """The user's working tree when the mission began, or the commit that its sandbox spec names."""

    head: str | None
    """None in a repository with no commit yet."""
    tree: Tree
    dirty: bool
    """Whether it holds work that the user has not committed."""
    notes: tuple[str, ...] = ()
    """What was left out or cannot be changed, and why, a sentence each."""
    branch: str = ""
    """The one that the user had checked out."""
    subjects: tuple[str, ...] = ()
    """Of the latest commits, as examples of the repository's style."""


class AdoptedBranch(Value):
    """The branch that a round builds on."""

    name: str
    parents: tuple[str, ...]
    """Of the round's first commit: the branch's tip, and then the commit that is merged, if one is."""
    start: str
    """In the user's repository: the tip, or the tree of the merge as git left it."""
    tree: Tree
    """The same, as a snapshot."""
    conflicts: tuple[str, ...] = ()

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class Workspace(Value):
    """One private copy with its supervisor. Opening a later epoch of a name ends the earlier ones for good."""

    name: str
    epoch: int = 1
    task_queue: str | None = None
    """Where the worker that holds it listens. None is the mission's own queue."""
    absence_seconds: float | None = None
    """How long that worker is waited for, before the workspace counts as lost."""

    def next_epoch(self) -> Self:
        """Any worker may open it."""
        return self.but(epoch=self.epoch + 1, task_queue=None, absence_seconds=None)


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
    existing: str = ""
    """An earlier mission's commit of this snapshot. The branch is built on it, if the repository still has it."""


class Delivery(Value):
    branch: str
    commit: str
    tree: Tree
    notes: tuple[str, ...] = ()
    """How its name or its ancestry differs from the usual, and why."""


class CommandResult(Value):
    exit_code: int | None
    """None if it ran out of time, or for a job that is still running. 128 + N if signal N ended it."""
    output: bytes
    """Standard output and error as they came; the head and the tail, if there was too much."""
    dropped_bytes: int = 0
    seconds: float = 0
