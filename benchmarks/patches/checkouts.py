"""From a case to a repository at its base, and a patch for that."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cases import Case, Project

from support.repo import Repo

_IGNORED = "node_modules/\n__pycache__/\n.pytest_cache/\ntarget/\nCargo.lock\n"
_CHECK_SECONDS = 300


@dataclass
class Sources:
    cache: Path
    clones: Path | None

    def history(self, project: Project) -> Path:
        if self.clones:
            if not (clone := self.clones / project.name).exists():
                sys.exit(f"There is no {clone}. Clone {project.url} there, or leave out --clones.")
            return clone.resolve()
        if not (clone := self.cache / "clones" / project.name).exists():
            subprocess.run(["git", "clone", "--quiet", "--bare", project.url, clone], check=True)
        return clone

    def node_modules(self, project: Project) -> Path:
        folder = self.cache / "npm" / "+".join(project.npm)
        if not (folder / "node_modules").exists():
            flags = ["--silent", "--no-audit", "--ignore-scripts"]
            subprocess.run(["npm", "install", *flags, "--prefix", folder, *project.npm], check=True)
        return folder / "node_modules"


class Checkout(Repo):
    """Its one commit is the case's base, so a mission sees nothing of what the project did next."""

    def __init__(self, path: Path, case: Case, sources: Sources) -> None:
        super().__init__(path)
        self._case = case
        objects = self.git("-C", sources.history(case.project), "rev-parse", "--absolute-git-dir").decode().strip()
        self.put(".git/objects/info/alternates", f"{objects}/objects\n")
        self.put(".git/info/exclude", _IGNORED)
        self._to_parent(with_tests=case.commit.given)
        self.git("commit", "-qm", "Base")
        if case.project.npm:
            shutil.copytree(sources.node_modules(case.project), path / "node_modules", symlinks=True)

    @property
    def intent(self) -> str:
        return self.git("log", "-1", "--format=%s", self._case.commit.id).decode().strip()

    def do_the_work(self) -> bytes:
        """Returns it as a patch."""
        bad = self._case.bad
        if bad and bad.onto == "tests":
            self._to_parent(with_tests=True)
        else:
            self.git("read-tree", "--reset", "-u", self._case.commit.id)
        for edit in bad.edits if bad else ():
            file = self.path / edit.path
            self.put(edit.path, edit.applied(file.read_bytes().decode() if file.exists() else ""))
        self.git("add", "-A")
        return self.git("diff", "--cached", "--binary")

    def failure(self) -> str:
        """The end of the check's output if it fails, with no Argus involved."""
        done = subprocess.run(
            ["bash", "-c", self._case.check],
            cwd=self.path,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_CHECK_SECONDS,
        )
        return f"exit {done.returncode}: {done.stdout[-600:]}{done.stderr[-600:]}" if done.returncode else ""

    def _to_parent(self, *, with_tests: bool) -> None:
        commit = self._case.commit.id
        self.git("read-tree", "--reset", "-u", f"{commit}^")
        if with_tests:
            self.git("restore", "--source", commit, "--staged", "--worktree", "--", *self._case.project.tests)
