"""The community tier: any git repository with files of signatures in its `signatures` folder.

Each use makes a fresh clone and throws it away. The operator's own git configuration supplies the credentials.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from argus.core.errors import ArgusError, InputError
from argus.core.text import headline
from argus.core.watch.signatures import Signature
from argus.system.git import Git, GitFailed
from argus.verifiers.watch.files import as_yaml, faults, read_signatures
from argus.verifiers.watch.patterns import PatternSet

_FOLDER = "signatures"
_MOST_SIGNATURES = 2_000
_DEADLINE_SECONDS = 120


def pull(url: str) -> tuple[list[Signature], list[str]]:
    """The signatures that pass their checks, and why each of the others was left out."""
    sound: dict[str, Signature] = {}
    problems: list[str] = []
    with _clone(url) as clone:
        for file in sorted((clone / _FOLDER).rglob("*")):
            if file.suffix.lower() in (".toml", ".yaml", ".yml", ".json") and file.is_file():
                problems += (each.replace(f"{clone}/", "") for each in _take(file, sound))
    PatternSet(list(sound.values()))  # what cannot be compiled must fail here, and not in a mission
    return list(sound.values()), problems


def share(url: str, signature: Signature) -> str:
    """Push a branch that adds one signature, unless it is there already. Returns its name."""
    branch = f"argus/{signature.id}"
    with _clone(url) as clone:
        if not _has_branch(clone, branch):
            (clone / _FOLDER).mkdir(exist_ok=True)
            (clone / _FOLDER / f"{signature.id}.yaml").write_text(as_yaml(signature), "utf-8")
            _git(clone, "add", "--force", _FOLDER)
            _git(clone, "commit", "--allow-empty", "--message", f"Add the signature {signature.id}")
            try:
                _git(clone, "push", "origin", f"HEAD:refs/heads/{branch}")
            except ArgusError:
                if not _has_branch(clone, branch):  # or the same approval, made twice at once, got there first
                    raise
    return branch


def _take(file: Path, sound: dict[str, Signature]) -> Iterator[str]:
    try:
        signatures = read_signatures(file)
    except InputError as error:
        yield str(error)
        return
    for signature in signatures:
        if len(sound) == _MOST_SIGNATURES:
            raise InputError(f"The community has over {_MOST_SIGNATURES:,} signatures, which is the limit.")
        if fault := "its id is taken" if signature.id in sound else next(faults(signature), None):
            yield f"{file}: {signature.id}: {fault}."
        else:
            sound[signature.id] = signature


def _has_branch(clone: Path, branch: str) -> bool:
    return bool(_git(clone, "ls-remote", "origin", f"refs/heads/{branch}"))


@contextmanager
def _clone(url: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="argus-community-") as folder:
        _git(Path.cwd(), "clone", "--quiet", "--depth=1", "--origin=origin", "--", os.path.expanduser(url), folder)
        yield Path(folder)


def _git(folder: Path, *words: str) -> str:
    git = replace(Git.of_operator(folder), deadline_seconds=_DEADLINE_SECONDS).configured({"core.symlinks": "false"})
    try:
        return git.text(*words)
    except GitFailed as error:
        raise ArgusError(f"`watch.community`: {headline(str(error), 300)}") from None
