"""Running git, which never runs a hook or a monitor here.

GitPython answers questions about the user's repository. Commands go through `Git`, because GitPython always passes
on this process's whole environment, and a worker's holds keys.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, Self

from argus.core.errors import ArgusError, InputError
from argus.core.text import printable
from argus.core.workspace import SandboxSpec
from argus.system import durability

if TYPE_CHECKING:
    from git import Repo

FILE = "100644"
SYMLINK = "120000"
SUBMODULE = "160000"
FOLDER = "040000"
ABSENT = "000000"

RAW_BYTES = "* -text -eol -filter -ident -working-tree-encoding\n"
"""Attributes that overrule every `.gitattributes`, so a file and its blob are the same bytes."""

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.logAllRefUpdates": "false",
    "gc.auto": "0",
}
_ENVIRONMENT = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
_NO_CONFIGURATION = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_IDENTITY = {"user.name": "Argus", "user.email": "argus@localhost", "commit.gpgSign": "false"}
_CREDENTIAL_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG")
_FAILED_WRITE = re.compile("unable to write|could not write|couldn't write|failed to write|write error", re.IGNORECASE)
_NOT_INSTALLED = "git is not on PATH. Install it."
_LITTLE_ROOM_BYTES = 100_000_000
_SHA1_DIGITS = 40


class GitFailed(ArgusError):
    """A git command of Argus's own failed, perhaps for a reason that will pass, such as a full disk."""


class Entry(NamedTuple):
    """One path of a tree or an index. With the mode `ABSENT`, its removal."""

    mode: str
    id: str
    path: str


class Status(NamedTuple):
    changed: set[str]
    untracked: list[str]
    """Files, and nested repositories with a slash at the end."""
    ignored: list[str]
    """What an ignore rule names. A folder stands for all that is in it."""


def joined(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def format_of(object_id: str) -> str:
    return "sha1" if len(object_id) == _SHA1_DIGITS else "sha256"


def authorship(date: str, name: str = "Argus", email: str = "argus@localhost") -> dict[str, str]:
    """The variables that make a commit's id the same on every try."""
    details = {"NAME": name, "EMAIL": email, "DATE": date}
    return {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in details.items()}


@lru_cache(maxsize=16)
def _program(path: str) -> str:
    if found := shutil.which("git", path=path):
        return found
    raise InputError(_NOT_INSTALLED)


@lru_cache(maxsize=16)
def _fsync_settings(program: str) -> dict[str, str]:
    """The settings that put an object's content on disk before it has a name. Git warns of those of another version."""
    said = subprocess.run([program, "version"], cwd="/", env={}, capture_output=True, timeout=60).stdout
    version = [int(number) for number in re.findall(rb"\d+", said)[:2]]
    if version and version < [2, 36]:
        return {"core.fsyncObjectFiles": "true"}
    method = "batch" if version > [2, 36] else "fsync"
    return {"core.fsync": "objects,pack-metadata,reference", "core.fsyncMethod": method}


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str]
    settings: Mapping[str, str]
    deadline_seconds: float = 900
    detached: bool = False
    """Run in a session of its own, so that neither git nor ssh can prompt at the terminal."""

    @classmethod
    def of_user(cls, sandbox_spec: SandboxSpec) -> Self:
        """The user's repository under the user's configuration, which says what is ignored and what is converted."""
        config_home = {name: value for name, value in sandbox_spec.toolchain_env.items() if name == "XDG_CONFIG_HOME"}
        return cls(
            Path(sandbox_spec.repo),
            {**_base_env(sandbox_spec), "HOME": sandbox_spec.user_home, **config_home},
            _SETTINGS,
        )

    @classmethod
    def private(cls, sandbox_spec: SandboxSpec, folder: Path) -> Self:
        """A repository of Argus's own, under nobody's configuration."""
        return cls(Path("/"), {**_base_env(sandbox_spec), **_NO_CONFIGURATION, "GIT_DIR": str(folder)}, _SETTINGS)

    @classmethod
    def unconfigured(cls, folder: Path) -> Self:
        """For a client's scratch repository. It commits as Argus."""
        env = {**_ENVIRONMENT, **_NO_CONFIGURATION, "PATH": os.environ.get("PATH", os.defpath)}
        return cls(folder, env, _SETTINGS | _IDENTITY)

    @classmethod
    def of_operator(cls, folder: Path) -> Self:
        """With the configuration and credentials of whoever runs this process. It commits as Argus."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_CREDENTIAL_VARIABLES)
        }
        return cls(folder, {"PATH": os.defpath, **inherited, **_ENVIRONMENT}, _SETTINGS | _IDENTITY, detached=True)

    def using(self, **env: str | Path) -> Self:
        return replace(self, env={**self.env, **{name: str(value) for name, value in env.items()}})

    def configured(self, settings: Mapping[str, str | Path]) -> Self:
        return replace(self, settings={**self.settings, **{key: str(value) for key, value in settings.items()}})

    def working_in(self, folder: Path) -> Self:
        return replace(self, cwd=folder).using(GIT_WORK_TREE=folder)

    @contextmanager
    def with_spare_index(self, beside: Path) -> Iterator[Self]:
        with tempfile.TemporaryDirectory(dir=beside, prefix="index-") as spare:
            yield self.using(GIT_INDEX_FILE=Path(spare, "index"))

    def attempt(
        self, *args: str | Path, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        program = _program(self.env["PATH"])
        try:
            settings = {**_fsync_settings(program), **self.settings}
            with subprocess.Popen(
                [program, *(word for key, value in settings.items() for word in ("-c", f"{key}={value}")), *args],
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.PIPE if isinstance(stdin, bytes) else stdin,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=self.detached,
            ) as child:
                try:
                    output = child.communicate(stdin if isinstance(stdin, bytes) else None, self.deadline_seconds)
                finally:
                    if child.poll() is None:
                        (os.killpg if self.detached else os.kill)(child.pid, signal.SIGKILL)
            return subprocess.CompletedProcess(child.args, child.returncode, *output)
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = error if isinstance(error, OSError) else f"no answer in {error.timeout:g} s"
            raise GitFailed(f"`git {args[0]}` failed in {self.cwd}: {cause}") from error

    def run(
        self, *args: str | Path, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        done = self.attempt(*args, stdin=stdin, stdout=stdout)
        if done.returncode:
            raise GitFailed(f"`git {args[0]}` failed: {self.error_text(done)}")
        return done

    def error_text(self, done: subprocess.CompletedProcess[bytes]) -> str:
        """What git said, and that the disk is full if it is: for an index or a checkout, git does not say why."""
        said = printable(done.stderr).strip()
        places = (self.cwd / self.env.get("GIT_DIR", ""), os.path.dirname(self.env.get("GIT_INDEX_FILE", "")))
        # What git had begun to write is deleted by now, so some room is no proof that there was enough.
        tight = any(durability.has_less_free(place, than_bytes=_LITTLE_ROOM_BYTES) for place in places)
        full = "Out of diskspace" in said or (tight and _FAILED_WRITE.search(said))
        return f"{said} ({durability.NO_SPACE})" if full and durability.NO_SPACE not in said else said

    def text(self, *args: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin).stdout).removesuffix("\n")

    def optional(self, *args: str | Path) -> str | None:
        """The answer to a question that may have none."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def records(self, *args: str | Path, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin).stdout).split("\0")[:-1]

    def entries(self, tree: str, *places: str) -> dict[str, Entry]:
        """All of a tree's files, or those that are at or under these paths."""
        return self._listed("ls-tree", "-z", "-r", "--full-tree", tree, "--", *places, id_column=2)

    def children(self, tree: str) -> dict[str, Entry]:
        return self._listed("ls-tree", "-z", "--full-tree", tree, id_column=2)

    def staged(self, *places: str) -> dict[str, Entry]:
        return self._listed("ls-files", "-z", "--stage", "--", *places, id_column=1)

    def _listed(self, *args: str, id_column: int) -> dict[str, Entry]:
        rows = (record.split("\t", 1) for record in self.using(GIT_LITERAL_PATHSPECS="1").records(*args))
        return {path: Entry(details[:6], details.split()[id_column], path) for details, path in rows}

    def differences(self, old: str, new: str) -> list[tuple[Entry, Entry]]:
        """Each path that differs, as it was and as it is."""
        records = self.records("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
        rows = ((details[1:].split(), path) for details, path in zip(records[::2], records[1::2], strict=True))
        return [(Entry(row[0], row[2], path), Entry(row[1], row[3], path)) for row, path in rows]

    def init_bare(self, object_format: str) -> Self:
        """Make the repository that `GIT_DIR` names. It converts no file: no filters, encodings or line endings."""
        self.run("init", "-q", "--bare", "--template=", f"--object-format={object_format}")
        (info := Path(self.env["GIT_DIR"], "info")).mkdir()
        (info / "attributes").write_text(RAW_BYTES)
        return self

    def init_with_files(self, message: str, *, ignored_too: bool = False) -> None:
        """Make the current folder a repository with one commit, of the files as they are."""
        self.run("init", "-q", "-b", "main")
        self.run("add", "-A", *["--force"] * ignored_too)
        self.run("commit", "-qm", message, "--allow-empty")

    def stored_bytes(self) -> int:
        counts = dict(line.split(": ", 1) for line in self.text("count-objects", "-v").splitlines())
        return (int(counts["size"]) + int(counts["size-pack"])) * 1024

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def stage(self, entries: Iterable[Entry]) -> None:
        # Removals go first, to make way where a file has become a folder or a folder a file.
        if ordered := sorted(entries, key=lambda entry: entry.mode != ABSENT):
            lines = joined(f"{entry.mode} {entry.id}\t{entry.path}" for entry in ordered)
            self.run("update-index", "-z", "--index-info", stdin=lines)

    def status(self) -> Status:
        options = ("--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--no-renames")
        rows = [(record[:2], record[3:]) for record in self.records("status", "--porcelain", "-z", *options)]
        return Status(
            {path for code, path in rows if code not in ("??", "!!")},
            [path for code, path in rows if code == "??"],
            [path.rstrip("/") for code, path in rows if code == "!!"],
        )

    def send(self, objects: Iterable[str], to: "Git", *, loose: bool = False) -> None:
        """Copy objects, each named by its id, to another repository."""
        if listed := os.fsencode("".join(f"{line}\n" for line in objects)):
            with tempfile.TemporaryFile() as pack:
                self.run("pack-objects", "--stdout", "-q", stdin=listed, stdout=pack)
                pack.seek(0)
                to.run(*(("unpack-objects", "-q") if loose else ("index-pack", "--stdin")), stdin=pack)


def _base_env(sandbox_spec: SandboxSpec) -> dict[str, str]:
    # A relative entry would find programs in the folder that git is run in, which an agent may have written.
    return {**_ENVIRONMENT, "PATH": os.pathsep.join(filter(os.path.isabs, sandbox_spec.path.split(os.pathsep)))}


def create(sandbox_spec: SandboxSpec, folder: Path, object_format: str) -> Git:
    return Git.private(sandbox_spec, folder).init_bare(object_format)


@contextmanager
def open_repository(root: str | Path) -> Iterator["Repo"]:
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # a missing git is reported below, and not at import
    import git  # slow, and most commands do not need it

    try:
        with git.Repo(root, expand_vars=False) as repo:
            repo.git.version()
            yield repo
    except git.GitCommandNotFound:
        raise InputError(_NOT_INSTALLED) from None
    except git.GitError as error:
        raise InputError(f"{root} is not a usable git repository: {error!r}.") from None


def common_folder(root: str | Path) -> Path:
    """The git folder that all working trees of a repository share."""
    with open_repository(root) as repo:
        return Path(repo.common_dir).resolve()
