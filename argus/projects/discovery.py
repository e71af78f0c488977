"""Finding a repository's projects: the folders in which a package manager is run."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any, Literal, TypeAlias

from argus.projects.files import Files, at, lies_in, strings, table

Ecosystem: TypeAlias = Literal["python", "node", "cargo", "go"]

REQUIREMENTS = re.compile(r"(?:tests?/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt")

_MARKS: dict[str, Ecosystem] = {
    **dict.fromkeys(("pyproject.toml", "setup.py", "requirements.txt", "requirements-dev.txt"), "python"),
    "package.json": "node",
    "Cargo.toml": "cargo",
    "go.mod": "go",
}
_MANIFESTS: dict[Ecosystem, tuple[str, ...]] = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "uv.toml", "constraints.txt"),
    "node": ("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml"),
    "cargo": ("Cargo.toml",),
    "go": ("go.mod", "go.work"),
}
_LOCKS: dict[Ecosystem, dict[str, str]] = {
    "python": {"uv.lock": "uv", "poetry.lock": "poetry"},
    "node": {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"},
    "cargo": {"Cargo.lock": "cargo"},
    "go": {"go.sum": "go"},
}
_DECLARING = {
    "package.json": """name bin dependencies devDependencies optionalDependencies peerDependencies overrides resolutions
        workspaces packageManager pnpm scripts.preinstall scripts.install scripts.postinstall scripts.prepare""",
    "pyproject.toml": """project.name project.version project.requires-python project.dependencies project.dynamic
        project.optional-dependencies project.scripts project.gui-scripts project.entry-points dependency-groups
        build-system tool.uv tool.poetry tool.setuptools tool.hatch.build tool.flit""",
}
_AUXILIARY = re.compile(
    r"(?:^|/)(?:\.[^/]*|docs?|documentation|examples?|samples?|demos?|templates?|tests?|__tests__|testdata|test[-_]data"
    r"|_*fixtures?_*|e2e|fuzz(?:er|ing)?|bench(?:es|marks?)?|profiler|scripts|vendor|third[-_]party|node_modules)(?:/|$)"
)
_DEEPEST = 3


@dataclass(frozen=True)
class Project:
    folder: str
    """Empty for the repository's root."""
    ecosystem: Ecosystem
    tool: str
    members: tuple[str, ...] = ()
    """The folders of the other packages of its workspace."""
    manifests: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    @property
    def id(self) -> str:
        return f"{self.ecosystem}:{self.folder}"

    def __str__(self) -> str:
        return f"the {self.tool} project in {self.folder or 'the root'}"


def find(files: Files, named: Collection[str] = ()) -> list[Project]:
    """Outer ones first. Examples, fixtures and the like count only if a path in `named` leads into them."""
    marked = {(posixpath.dirname(path), kind) for path in files.paths if (kind := _MARKS.get(path.rpartition("/")[2]))}
    marked |= {("", "python") for path in files.paths if REQUIREMENTS.fullmatch(path)}
    projects: dict[tuple[str, Ecosystem], Project] = {}
    for folder, kind in sorted(marked, key=lambda each: (len(each[0]), each)):
        outer = (each for each in reversed(projects.values()) if each.ecosystem == kind)
        if owner := next((each for each in outer if _owns(files, each, folder)), None):
            projects[owner.folder, kind] = replace(owner, members=(*owner.members, folder))
        elif _matters(folder, named) and _declares(files, folder, kind):
            projects[folder, kind] = Project(folder, kind, _tool(files, folder, kind))
    return [_with_files(files, project) for project in projects.values()]


def fingerprint(files: Files, project: Project) -> str:
    """The same for two trees that would install the same. Linter settings and test scripts have no part in it."""
    declared = [(path, _declaring_part(files, path)) for path in (*project.manifests, *project.locks)]
    return sha256(json.dumps(declared, sort_keys=True, default=str).encode()).hexdigest()


def words_in(commands: Iterable[str]) -> set[str]:
    """The programs and paths that commands may name."""
    return {word.removeprefix("./") for command in commands for word in re.findall(r"[^\s;&|()='\"]+", command)}


def has_setup_script(files: Files, folder: str) -> bool:
    """An application may have a `setup.py` that has nothing to do with packaging."""
    return bool(re.search(r"setuptools|distutils|skbuild", files.text(posixpath.join(folder, "setup.py"))))


def is_auxiliary(folder: str) -> bool:
    return bool(_AUXILIARY.search(folder))


def _matters(folder: str, named: Collection[str]) -> bool:
    if not is_auxiliary(folder) and folder.count("/") < _DEEPEST:
        return True
    # `pytest tests/unit` names a folder of tests, whose requirements belong to the project above it.
    return folder not in ("test", "tests") and any(lies_in(path, folder) for path in named)


def _declares(files: Files, folder: str, kind: Ecosystem) -> bool:
    """A `pyproject.toml` may hold nothing but the settings of tools."""
    if kind != "python":
        return True
    path = posixpath.join(folder, "pyproject.toml")
    data = files.toml(path)
    is_broken = not data and bool(re.search(r"^\s*[^#\s]", files.text(path), re.M))
    tables = ("project", "build-system", "dependency-groups", "tool.poetry", "tool.uv")
    has_others = has_setup_script(files, folder) or any(map(REQUIREMENTS.fullmatch, files.under(folder)))
    return is_broken or has_others or any(at(data, *name.split(".")) for name in tables)


def _tool(files: Files, folder: str, kind: Ecosystem) -> str:
    if kind == "node":
        chosen = str(files.json(posixpath.join(folder, "package.json")).get("packageManager")).partition("@")[0]
        if chosen in _LOCKS[kind].values():
            return chosen
    if locked := [tool for name, tool in _LOCKS[kind].items() if posixpath.join(folder, name) in files.paths]:
        return locked[0]
    if kind == "python":
        tools = table(files.toml(posixpath.join(folder, "pyproject.toml")), "tool")
        return next((tool for tool in ("uv", "poetry") if tool in tools), "pip")
    if kind == "node":
        return "pnpm" if posixpath.join(folder, "pnpm-workspace.yaml") in files.paths else "npm"
    return kind


def _owns(files: Files, outer: Project, folder: str) -> bool:
    if not lies_in(folder, outer.folder) or outer.ecosystem == "go":
        return False
    if outer.ecosystem == "cargo":
        is_apart = f"{folder}/Cargo.lock" in files.paths or "[workspace]" in files.text(f"{folder}/Cargo.toml")
        return not is_apart
    if outer.ecosystem == "python":
        globs = strings(files.toml(outer.path("pyproject.toml")), "tool", "uv", "workspace", "members")
    else:
        manifest = files.json(outer.path("package.json"))
        globs = strings(manifest, "workspaces") + strings(manifest, "workspaces", "packages")
        globs += strings(files.yaml(outer.path("pnpm-workspace.yaml")), "packages")
    relative = posixpath.relpath(folder, outer.folder or ".")

    def fits(glob: str) -> bool:
        glob = posixpath.normpath(glob)
        return fnmatchcase(relative, glob) and ("**" in glob or glob.count("/") == relative.count("/"))

    return any(map(fits, globs)) and not any(fits(glob[1:]) for glob in globs if glob.startswith("!"))


def _with_files(files: Files, project: Project) -> Project:
    kind, folders = project.ecosystem, (project.folder, *project.members)
    manifests = [posixpath.join(folder, name) for folder in folders for name in _MANIFESTS[kind]]
    if kind == "python":
        manifests += [project.path(name) for name in files.under(project.folder) if REQUIREMENTS.fullmatch(name)]
    if kind == "node":  # as pnpm and patch-package keep them
        manifests += [project.path(f"patches/{name}") for name in files.under(project.path("patches"))]
    # Go cannot build without its sums, so they belong in the tree even if it has none yet.
    locks = [path for path in map(project.path, _LOCKS[kind]) if path in files.paths or kind == "go"]
    return replace(project, manifests=tuple(path for path in manifests if path in files.paths), locks=tuple(locks))


def _declaring_part(files: Files, path: str) -> Any:
    keys = _DECLARING.get(posixpath.basename(path))
    data = keys and (files.json(path) if path.endswith(".json") else files.toml(path))
    return [at(data, *key.split(".")) for key in keys.split()] if keys and data else files.text(path)
