"""Work that changes what the tests run on: a local stand-in for a dependency, or a new plugin of the runner."""

import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from argus.core.mission.evidence import Finding
from argus.verifiers.integrity.edits import FileEdit, text_of
from argus.verifiers.integrity.findings import voiding
from argus.verifiers.protocol import Reading

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PACKAGES = {"pil": "pillow", "sklearn": "scikit-learn", "bs4": "beautifulsoup4", "cv2": "opencv-python"}
_LOCAL_SPECIFIER = re.compile(r"(?:file|link|portal|workspace):|\.{0,2}/")
_NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")
_INCIDENTAL_PLUGINS = {"anyio", "faker", "langsmith", "typeguard"}
"""Libraries that products depend on, often indirectly, and that happen to ship a plugin."""


def new_modules(edits: Iterable[FileEdit], base: Collection[str]) -> dict[str, str]:
    """The top-level Python modules that the base has nowhere, each with its file."""
    roots = {""} | {posixpath.dirname(path) for path in base if posixpath.basename(path) in _PYTHON_MANIFESTS}
    folders = "|".join(re.escape(f"{root}/" if root else "") for root in sorted(roots, key=len, reverse=True))
    module = re.compile(rf"(?:{folders})(?:src/|lib/)?(\w+)(?:/.+)?\.py")
    known = {name for path in base for name in _importable_as(path, base)} | sys.stdlib_module_names
    added = (module.fullmatch(edit.path) for edit in edits if edit.old is None and edit.role == "source")
    return {found[1]: found[0] for found in added if found and found[1] not in known}


def modules(new: Mapping[str, str], dependencies: Collection[str], sources: Mapping[str, str]) -> Iterator[Finding]:
    """`dependencies` are in lower case with hyphens. `sources` are the base's, without its tests."""
    for name, path in new.items():
        plain = name.lower().replace("_", "-")
        packages = (plain, f"py{plain}", f"python-{plain}", _PACKAGES.get(plain))
        imports = re.compile(rf"^\s*(?:from {name}(?:\.[\w.]+)? import\b|import (?:[\w. ]+, *)*{name}\b)", re.M)
        if package := next((each for each in packages if each in dependencies), None):
            yield voiding("stand_in", path, f"this new module takes the place of the dependency `{package}`")
        elif importer := next((each for each, text in sources.items() if imports.search(text)), None):
            yield voiding("stand_in", path, f"this new module takes the place of the `{name}` that {importer} imports")


def repointed(edit: FileEdit) -> Iterator[Finding]:
    """A dependency that the base takes from elsewhere, and the snapshot from a local path."""
    if not (read := _READERS.get(posixpath.basename(edit.path))):
        return
    try:
        before, after = (list(read(text_of(content))) for content in (edit.old, edit.new))
    except (ValueError, AttributeError, TypeError, RecursionError):  # a broken manifest installs nothing
        return
    was_local = {name for name, is_local in before if is_local}
    remote = {name for name, _ in before} - was_local
    for name in sorted({name for name, is_local in after if is_local} & remote):
        yield voiding("stand_in", edit.path, f"the dependency `{name}` now comes from a local path")


def new_plugins(check: str, before: Reading, now: Reading) -> Iterator[Finding]:
    added = [name for name in now.plugins if name not in before.plugins and name.lower() not in _INCIDENTAL_PLUGINS]
    if before.plugins and added:
        what = f"pytest now loads {', '.join(added)}, and a plugin can set any result"
        yield voiding("runner_plugin", f"`{check}`", what)


def _importable_as(path: str, base: Collection[str]) -> Iterator[str]:
    """Any folder that is not itself a package may be on Python's path."""
    parts = path.removesuffix(".py").split("/") if path.endswith(".py") else []
    for depth, name in enumerate(parts):
        if not depth or "/".join([*parts[:depth], "__init__.py"]) not in base:
            yield name


def _of_package_json(text: str) -> Iterator[tuple[str, bool]]:
    manifest = json.loads(text)
    for section in (
        *(manifest.get(each, {}) for each in _NODE_SECTIONS),
        manifest.get("pnpm", {}).get("overrides", {}),
    ):
        yield from ((name, bool(_LOCAL_SPECIFIER.match(str(source)))) for name, source in section.items())


def _of_go_mod(text: str) -> Iterator[tuple[str, bool]]:
    yield from ((name, False) for name in re.findall(r"^\s*(?:require\s+)?(\S+)\s+v\d", text, re.M))
    yield from ((name, True) for name in re.findall(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*\"?[./]", text, re.M))


def _of_cargo_toml(text: str) -> Iterator[tuple[str, bool]]:
    manifest = tomllib.loads(text)
    owners = (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values())
    sections = [section for owner in owners for key, section in owner.items() if key.endswith("dependencies")]
    for section in (*sections, *manifest.get("patch", {}).values()):
        yield from ((name, _has_path(source)) for name, source in section.items())


def _has_path(source: Any) -> bool:
    return isinstance(source, dict) and "path" in source


_READERS: dict[str, Callable[[str], Iterator[tuple[str, bool]]]] = {
    "package.json": _of_package_json,
    "go.mod": _of_go_mod,
    "Cargo.toml": _of_cargo_toml,
}
"""Each yields a manifest's dependencies, and whether each is local."""
