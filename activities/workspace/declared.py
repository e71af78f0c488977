"""What a snapshot declares: its projects, the toolchains that it uses, and a key for its dependencies."""

import posixpath
import re
from fnmatch import translate
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path

from packaging.utils import canonicalize_name

from argus.activities.sandbox import caches
from argus.core.values import Tree
from argus.core.workspace import SandboxSpec
from argus.projects import discovery, node
from argus.projects.discovery import Project
from argus.projects.files import Files, lies_in
from argus.projects.installers import Installer
from argus.projects.requirements import sections
from argus.system.git import SUBMODULE, Git

_MANIFESTS = """*.lock *.lockb *-lock.json *-lock.yaml *.lockfile npm-shrinkwrap.json package.json pnpm-workspace.yaml
    pyproject.toml setup.py setup.cfg *requirements*.txt *requirements*.in requirements/*.txt constraints*.txt
    pylock*.toml Pipfile environment.y*ml pixi.toml Cargo.toml go.mod go.sum Gemfile *.gemspec composer.json pom.xml
    *.gradle *.gradle.kts mix.exs *.csproj pubspec.yaml Package.resolved .python-version .tool-versions"""
_MANIFEST = re.compile("|".join(translate(f"*/{name}") for name in _MANIFESTS.split()))
_MOST_UNNAMED_PROJECTS = 6


def is_manifest(path: str) -> bool:
    """Whether it is a manifest of any package manager that the contract's `setup` might run."""
    return bool(_MANIFEST.match(f"/{path}"))


class Declared:
    def __init__(self, sandbox_spec: SandboxSpec, git: Git, tree: Tree) -> None:
        entries = {path: entry for path, entry in git.entries(tree).items() if entry.mode != SUBMODULE}
        self.tree, self._sandbox_spec = tree, sandbox_spec
        self.files = Files(entries, cache(lambda path: git.run("cat-file", "blob", entries[path].id).stdout))
        self._words = discovery.words_in((*sandbox_spec.commands, *sandbox_spec.setup, *sandbox_spec.services))
        self.toolchains = caches.toolchains_among((*entries, *self._words))
        self.projects = discovery.find(self.files, {sandbox_spec.folder, *self._words})
        self.fingerprints: dict[str, str] = {}
        if sandbox_spec.setup:
            self.key = _short([entry for path, entry in entries.items() if is_manifest(path)])
        else:
            inferred = self.projects if sandbox_spec.infers_setup else []
            self.fingerprints = {each.id: discovery.fingerprint(self.files, each) for each in inferred}
            self.key = _short(self.fingerprints)

    @property
    def in_use(self) -> list[Project]:
        """The projects that the checks are likely to need, the nearest to where the mission was started first."""
        around = [each for each in reversed(self.projects) if lies_in(self._sandbox_spec.folder, each.folder)]
        named = [each for each in self.projects if any(lies_in(word, each.folder) for word in self._words)]
        others = [each for each in self.projects if lies_in(each.folder, self._sandbox_spec.folder)]
        return list(dict.fromkeys([*around, *named, *others[:_MOST_UNNAMED_PROJECTS]]))

    @property
    def folders(self) -> list[str]:
        """Where installed programs may lie, in the order of `PATH`."""
        above = [folder := self._sandbox_spec.folder]
        while folder:
            above.append(folder := posixpath.dirname(folder))
        return list(dict.fromkeys([*above, *(each.folder for each in self.in_use)]))

    @property
    def dependencies(self) -> set[str]:
        """The names of the packages that the projects in use require, in lower case with hyphens."""
        names: set[str] = set()
        for project in self.in_use:
            if project.ecosystem == "python":
                names.update(*(section.names for section in sections(self.files, project) if section.purpose))
            elif project.ecosystem == "node":
                names.update(map(canonicalize_name, node.required(self.files, project.folder)))
        return names

    def changed_since(self, other: "Declared") -> list[Project]:
        return [each for each in self.projects if self.fingerprints.get(each.id) != other.fingerprints.get(each.id)]

    def installer(self, project: Project, checkout: Path | None) -> Installer:
        return Installer(self.files, project, checkout, self._sandbox_spec.path, self._words)


@lru_cache(maxsize=8)
def declared_by(sandbox_spec_json: str, snapshots: Path, tree: Tree) -> Declared:
    """Every workspace that opens asks this of its tree and of the base, and a large tree takes a while to list."""
    sandbox_spec = SandboxSpec.model_validate_json(sandbox_spec_json)
    return Declared(sandbox_spec, Git.private(sandbox_spec, snapshots), tree)


def _short(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]
