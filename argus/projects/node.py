"""Installing a Node project with npm, pnpm or Yarn."""

import json
import posixpath
from pathlib import Path

from argus.projects.discovery import Project
from argus.projects.files import Files, at, content_of, parsed, table
from argus.system.encoding import decode

_OPTIONS = {
    "npm": "--no-audit --no-fund --no-update-notifier",
    # Left to itself, pnpm would make a store inside the copy, which is a mount of its own.
    "pnpm": '--no-frozen-lockfile --config.confirmModulesPurge=false --store-dir "$HOME/.local/share/pnpm/store"',
    "yarn": "",
}


def script(project: Project) -> str:
    tool = project.tool
    if tool == "npm":
        return f"npm install {_OPTIONS[tool]}{'' if project.locks else ' --no-package-lock'}"
    return (
        f'command -v {tool} >/dev/null || {tool}() {{ corepack {tool} "$@"; }}\n'
        f"COREPACK_ENABLE_DOWNLOAD_PROMPT=0 COREPACK_ENABLE_AUTO_PIN=0 {tool} install {_OPTIONS[tool]}"
    )


def required(files: Files, folder: str) -> dict[str, object]:
    manifest = files.json(posixpath.join(folder, "package.json"))
    declared = table(manifest, "dependencies") | table(manifest, "devDependencies")
    return {name: wanted for name, wanted in declared.items() if name not in table(manifest, "optionalDependencies")}


def is_installed(files: Files, project: Project, checkout: Path | None) -> bool:
    """Whether every direct dependency is there, in the version that the lock file has."""
    wanted = [
        (folder, *each) for folder in (project.folder, *project.members) for each in required(files, folder).items()
    ]
    if not checkout or not wanted:
        return not wanted
    if (checkout / project.path(".pnp.cjs")).exists():
        return True
    if project.tool == "pnpm" and project.locks:  # It keeps a copy of the lock file that it installed.
        kept = Files.in_folder(checkout, [path := project.path("node_modules/.pnpm/lock.yaml")])
        if kept.text(path) and kept.text(path) != files.text(project.locks[0]):
            return False
    locked = table(files.json(project.path("package-lock.json")), "packages") if project.tool == "npm" else {}
    yarn_lock = files.text(project.path("yarn.lock")) if project.tool == "yarn" else ""
    for folder, name, _ in wanted:
        places = (posixpath.join(each, "node_modules", name) for each in (folder, project.folder))
        if not (place := next((each for each in places if (checkout / each / "package.json").is_file()), None)):
            return False
        version = parsed(json.loads, decode(content_of(checkout / place / "package.json"))).get("version")
        if at(locked, posixpath.relpath(place, project.folder or "."), "version") not in (None, version):
            return False
        in_yarn_lock = f'version "{version}"' in yarn_lock or f"version: {version}\n" in yarn_lock
        if yarn_lock and not in_yarn_lock and not (checkout / place).is_symlink():
            return False
    return True
