"""The user's repository, as the client needs it: finding it, naming its project, and applying a patch on request."""

import hashlib
import os
import re
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from argus.core import diffs
from argus.core.errors import InputError
from argus.core.text import sendable
from argus.projects.files import Files
from argus.system.files import work_tree_of
from argus.system.git import Git, common_folder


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
    common = common_folder(root)
    configured = {Path(path).expanduser().resolve(): name for path, name in project_ids.items()}
    project = configured.get(root) or hashlib.sha256(os.fsencode(common)).hexdigest()[:12]
    inner = Path(folder).expanduser().resolve().relative_to(root).parts
    return Repository(root, project, "" if ".git" in inner else sendable("/".join(inner)))


def files_of(root: Path) -> Files:
    """The files that a mission's base would have."""
    wanted = ("--cached", "--others", "--exclude-standard", "-x", "node_modules", "-x", ".venv")
    listed = Git.of_operator(root).optional("ls-files", "-z", *wanted) or ""
    return Files.in_folder(root, filter(None, listed.split("\0")))


def apply(root: Path, patch: bytes) -> bool:
    """Change the working tree and not the index, wholly or not at all. False if the patch is there already."""
    if not root.is_dir():
        raise InputError(f"The repository {root} is gone. `argus diff` prints the patch.")
    with tempfile.TemporaryDirectory() as folder:
        git = _without_conversions(root, Path(folder, "git"))
        git_apply = partial(git.attempt, "apply", "--whitespace=nowarn", stdin=patch)
        # A patch that only adds lines would happily apply twice, and one may also fit backwards by chance.
        untouched = any(_is_at_the_base(root, file) for file in diffs.parse(patch.decode(errors="backslashreplace")))
        if not untouched and not git_apply("--reverse", "--check").returncode:
            return False
        if (done := git_apply()).returncode:
            raise InputError(
                f"Your files have changed since the mission began, and the patch no longer fits. Nothing was changed.\n"
                f"{git.error_text(done)}\nMerge the mission's branch instead, or see `argus diff`."
            )
    return True


def _without_conversions(root: Path, git_dir: Path) -> Git:
    """A patch has files as they are on disk, so the user's filters, encodings and line endings must not apply."""
    theirs = Git.of_operator(root)
    keys = ("core.fileMode", "core.symlinks", "core.ignoreCase")
    file_system = {key: value for key in keys if (value := theirs.optional("config", key))}
    ours = theirs.using(GIT_DIR=git_dir).init_bare(theirs.optional("config", "extensions.objectFormat") or "sha1")
    return ours.configured(file_system).working_in(root)


def _is_at_the_base(root: Path, change: diffs.FilePatch) -> bool:
    """A file's header in the patch gives its old content's hash, or its old mode."""
    file = root / os.fsdecode(change.raw_path)
    if not file.is_file() or file.is_symlink():
        return False
    old_mode = re.search(r"(?m)^old mode (\d+)", change.header)
    if old_mode and int(old_mode[1], 8) & 0o100 == file.stat().st_mode & 0o100:
        return True
    if not (old_hash := re.search(r"(?m)^index (\w+)", change.header)):
        return False
    content, algorithm = file.read_bytes(), "sha1" if len(old_hash[1]) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest() == old_hash[1]
