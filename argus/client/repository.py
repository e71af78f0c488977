"""The user's repository, as the client needs it: finding it, naming its project, and applying a patch on request."""

import hashlib
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from argus.core.errors import InputError
from argus.core.text import printable, sendable
from argus.projects.files import Files
from argus.system.files import work_tree_of

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # a missing git is reported below, and not at import

import git

_HEADER = re.compile(
    rb'^diff --git (?:"a/(?P<quoted>.+)" "b/(?P=quoted)"|a/(?P<plain>.+) b/(?P=plain))\n'
    rb"(?P<facts>(?:(?:old|new|deleted|index) .*\n)*)",
    re.MULTILINE,
)


class Repository(NamedTuple):
    root: Path
    project: str
    folder: str = ""
    """Where in it the user is. Empty at its root."""


def root_of(folder: str | os.PathLike[str]) -> Path:
    """The top of the working tree, or the folder itself if it is in none."""
    start = Path(folder).expanduser().resolve()
    if not start.is_dir():
        raise InputError(f"There is no folder {folder}. Pass the repository with --repo.")
    return work_tree_of(start) or start


def find(folder: str | os.PathLike[str], project_ids: Mapping[str, str]) -> Repository:
    """`project_ids` are the configured ones, by path."""
    if not ((root := root_of(folder)) / ".git").exists():
        raise InputError(f"{root} is not in a git working tree. Run `git init` there, or pass --repo.")
    if sendable(str(root)) != str(root):
        raise InputError(f"The path {sendable(str(root))} is not UTF-8. Rename the folder.")
    try:
        with git.Repo(root, expand_vars=False) as repo:
            common = Path(repo.common_dir).resolve()
            repo.git.version()
    except git.GitCommandNotFound:
        raise InputError("git is not on PATH. Install it.") from None
    except git.GitError as error:
        raise InputError(f"{root} is not a usable git repository: {error!r}.") from None
    configured = {Path(path).expanduser().resolve(): name for path, name in project_ids.items()}
    project = configured.get(root) or hashlib.sha256(os.fsencode(common)).hexdigest()[:12]
    inner = Path(folder).expanduser().resolve().relative_to(root).parts
    return Repository(root, project, "" if ".git" in inner else sendable("/".join(inner)))


def files_of(root: Path) -> Files:
    """Those that a mission's base would have."""
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = git.Git(root).execute([*command, "-x", "node_modules", "-x", ".venv"], with_exceptions=False)
    return Files.in_folder(root, filter(None, str(listed).split("\0")))


def apply(root: Path, patch: bytes) -> bool:
    """Change the working tree and not the index, wholly or not at all. False if the patch is there already."""
    if not root.is_dir():
        raise InputError(f"The repository {root} is gone. `argus diff` prints the patch.")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "changes.patch")).write_bytes(patch)
        git_dir = _without_conversions(root, Path(folder, "git"))

        def git_apply(*flags: str) -> str | None:
            place = (f"--git-dir={git_dir}", f"--work-tree={root}")
            command = ["git", *place, "apply", "--whitespace=nowarn", *flags, str(file)]
            status, _, complaint = git.Git(root).execute(command, with_extended_output=True, with_exceptions=False)
            return str(complaint) if status else None

        # A patch that only adds lines would happily apply twice, and one may also fit backwards by chance.
        if not _some_file_is_at_the_base(root, patch) and git_apply("--reverse", "--check") is None:
            return False
        if complaint := git_apply():
            raise InputError(
                f"Your files have changed since the mission began, and the patch no longer fits. Nothing was changed.\n"
                f"{printable(complaint)}\nMerge the mission's branch instead, or see `argus diff`."
            )
    return True


def _without_conversions(root: Path, git_dir: Path) -> Path:
    """A git folder that takes files as they are on disk, as a patch has them: no filters, encodings or line endings."""
    theirs, ours = (["git", f"--git-dir={each}"] for each in (root / ".git", git_dir))

    def run(*command: str) -> str:
        return str(git.Git(root).execute(list(command), with_exceptions=False))

    hashes = run(*theirs, "config", "extensions.objectFormat") or "sha1"
    run(*ours, "init", "--bare", "--template=", f"--object-format={hashes}")
    for key in ("core.fileMode", "core.symlinks", "core.ignoreCase"):
        if value := run(*theirs, "config", key):
            run(*ours, "config", key, value)
    (git_dir / "info").mkdir(parents=True, exist_ok=True)
    (git_dir / "info/attributes").write_text("* -text -eol -filter -ident !working-tree-encoding\n")
    return git_dir


def _some_file_is_at_the_base(root: Path, patch: bytes) -> bool:
    """Each file's header in the patch gives its old content's hash, or its old mode."""
    for header in _HEADER.finditer(patch):
        quoted, plain = header["quoted"], header["plain"]
        file = root / os.fsdecode(quoted.decode("unicode_escape").encode("latin-1") if quoted else plain)
        if not file.is_file() or file.is_symlink():
            continue
        old_mode, old_hash = (
            re.search(pattern, header["facts"], re.M) for pattern in (rb"^old mode (\d+)", rb"^index (\w+)")
        )
        if old_mode and bool(int(old_mode[1], 8) & 0o100) == bool(file.stat().st_mode & 0o100):
            return True
        if old_hash:
            content, algorithm = file.read_bytes(), "sha1" if len(old_hash[1]) == 40 else "sha256"
            if hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest().encode() == old_hash[1]:
                return True
    return False
