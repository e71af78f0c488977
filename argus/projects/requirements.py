"""What a Python project requires, in whichever of the usual places it says so."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from argus.projects.discovery import REQUIREMENTS, Project
from argus.projects.files import Files, at, items, strings, table

_PURPOSES = {
    "main": {"", "base", "common", "main"},
    "test": {"test", "tests", "testing", "unittest", "pytest"},
    "dev": {"dev", "devel", "develop", "development"},
}


class RequirementGroup(NamedTuple):
    """Requirements that are installed together."""

    kind: Literal["main", "extra", "group", "file"]
    name: str
    requirements: tuple[Requirement, ...]

    @property
    def purpose(self) -> str:
        """`main`, `test`, `dev`, or empty for any other."""
        label = re.sub(r"requirements|\.txt$", "", self.name.lower()).strip("-_./")
        return next((purpose for purpose, labels in _PURPOSES.items() if label in labels), "")

    @property
    def names(self) -> set[str]:
        return {canonicalize_name(each.name) for each in self.requirements}

    def is_met_by(self, versions: Mapping[str, str]) -> bool:
        """One with a marker may be meant for another Python or system, so it is not held against the environment."""
        return all(
            allows(each, versions.get(canonicalize_name(each.name))) for each in self.requirements if not each.marker
        )


def allows(requirement: Requirement, version: str | None) -> bool:
    try:
        return version is not None and requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return True


def sections(files: Files, project: Project) -> list[RequirementGroup]:
    pyproject, cfg = files.toml(project.path("pyproject.toml")), files.ini(project.path("setup.cfg"))
    poetry, groups = table(pyproject, "tool", "poetry"), table(pyproject, "dependency-groups")
    main = strings(pyproject, "project", "dependencies") + _of_poetry(table(poetry, "dependencies"))
    main += table(cfg, "options").get("install_requires", "").splitlines()
    optional = table(pyproject, "project", "optional-dependencies")
    extras = {name: strings(optional, name) for name in optional}
    extras |= {name: lines.splitlines() for name, lines in table(cfg, "options.extras_require").items()}
    # What `setup.py` requires cannot be read without running it, but the names of its extras can be seen.
    in_setup = files.text(project.path("setup.py")).partition("extras")[2]
    extras |= {name: [] for name in re.findall(r"""["'](\w+)["']\s*:""", in_setup) if name not in extras}
    grouped = {name: list(_group(groups, name, set())) for name in groups}
    grouped |= {name: _of_poetry(table(poetry, "group", name, "dependencies")) for name in table(poetry, "group")}
    if older := strings(pyproject, "tool", "uv", "dev-dependencies") + _of_poetry(table(poetry, "dev-dependencies")):
        grouped["dev"] = grouped.get("dev", []) + older
    listed = [name for name in files.under(project.folder) if REQUIREMENTS.fullmatch(name)]
    return [
        RequirementGroup("main", "", _parsed(main)),
        *(RequirementGroup("extra", name, _parsed(lines)) for name, lines in extras.items()),
        *(RequirementGroup("group", name, _parsed(lines)) for name, lines in grouped.items()),
        *(RequirementGroup("file", name, _parsed(_lines(files, project.path(name), set()))) for name in listed),
    ]


def locked_versions(files: Files, project: Project) -> dict[str, str]:
    """Of the packages that come from a registry, and that the lock file has in one version only."""
    packages = [each for lock in project.locks[:1] for each in items(files.toml(lock), "package")]
    counts = Counter(str(at(each, "name")) for each in packages)
    return {
        canonicalize_name(name): str(each["version"])
        for each in packages
        if counts[name := str(at(each, "name"))] == 1 and at(each, "version")
        if not at(each, "source") or at(each, "source", "registry")
    }


def _parsed(lines: Iterable[str]) -> tuple[Requirement, ...]:
    found = []
    for line in lines:
        with suppress(InvalidRequirement):
            found.append(Requirement(line.strip()))
    return tuple(found)


def _of_poetry(dependencies: Mapping[str, Any]) -> list[str]:
    """Names alone, since Poetry has a syntax of its own for versions. Conditional ones are left out."""
    plain = (name for name, terms in dependencies.items() if isinstance(terms, str) or _is_plain(terms))
    return [name for name in plain if name != "python"]


def _is_plain(terms: Any) -> bool:
    return isinstance(terms, dict) and terms.keys() <= {"version", "extras"}


def _group(groups: Mapping[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    seen.add(name)
    for entry in items(groups, name):
        if isinstance(entry, str):
            yield entry
        elif (included := str(at(entry, "include-group"))) not in seen:
            yield from _group(groups, included, seen)


def _lines(files: Files, path: str, seen: set[str]) -> Iterator[str]:
    seen.add(path)
    for line in files.text(path).replace("\\\n", " ").splitlines():
        if not (included := re.match(r"\s*(?:-r|--requirement)[\s=]*(\S+)", line)):
            yield re.split(r"(?:^|\s)#|\s--", line)[0]
        elif (other := posixpath.normpath(posixpath.join(posixpath.dirname(path), included[1]))) not in seen:
            yield from _lines(files, other, seen)
