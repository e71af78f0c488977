"""How a project of any kind is installed, and whether it has to be."""

import shlex
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from argus.projects import node
from argus.projects.discovery import Project, fingerprint
from argus.projects.files import Files
from argus.projects.python import Python


@dataclass(frozen=True)
class Installer:
    files: Files
    project: Project
    checkout: Path | None
    """The user's, if what is installed there and on their machine can be used."""
    path: str
    words: Collection[str]
    """Those of the checks."""

    def has_nothing_to_do(self) -> bool:
        project = self.project
        if self.checkout:
            in_checkout = Files.in_folder(self.checkout, self.files.paths)
            if fingerprint(in_checkout, project) != fingerprint(self.files, project):
                return False
        match project.ecosystem:
            case "python" if project.tool == "uv" and project.locks and shutil.which("uv", path=self.path):
                return False  # `uv run` builds the project again in each copy, so its cache must have what that takes.
            case "python":
                return self._python().is_installed()
            case "node":
                return node.is_installed(self.files, project, self.checkout)
            case "cargo":  # Only the tool can tell what its cache lacks, and it is quick about it.
                return not any("dependencies" in self.files.text(path) for path in project.manifests)
            case "go":
                return self._is_vendored() or "require" not in self.files.text(project.path("go.mod"))

    def script(self, before: Files | None, *, on_request: bool) -> str:
        """A shell script, for the repository's root. One that runs `on_request` may change manifests too."""
        match self.project.ecosystem:
            case "python":
                body = self._python().script(before)
            case "node":
                body = node.script(self.project)
            case "cargo":
                body = "cargo fetch"
            case "go" if on_request:  # `go mod tidy` would drop a requirement that no file imports yet.
                body = "go get -t ./...\ngo mod download" + "\ngo mod vendor" * self._is_vendored()
            case "go":
                body = "go list ./... >/dev/null" if self._is_vendored() else "go mod download"
        return f"set -e\ncd ./{shlex.quote(self.project.folder)}\n{body}"

    @property
    def outputs(self) -> tuple[str, ...]:
        """The files and folders of the tree that an install keeps up to date."""
        more = {"go": ("go.mod", "vendor"), "yarn": (".pnp.cjs", ".yarn/cache")}.get(self.project.tool, ())
        tracked = (path for path in map(self.project.path, more) if path in self.files.paths or self.files.under(path))
        return (*self.project.locks, *tracked)

    def foreign_commands(self) -> list[str]:
        """The project's own commands that, without an install, would be those of another copy of it."""
        if self.project.ecosystem != "python" or not self.checkout or (python := self._python()).own_venv:
            return []
        return sorted(name for name in python.commands if shutil.which(name, path=self.path))

    def _python(self) -> Python:
        return Python(self.files, self.project, self.checkout, self.path, self.words)

    def _is_vendored(self) -> bool:
        return self.project.path("vendor/modules.txt") in self.files.paths
