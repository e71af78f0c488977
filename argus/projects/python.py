"""Installing a Python project with uv, Poetry or pip, into a virtualenv in its own folder."""

import shlex
from collections.abc import Collection, Iterable
from importlib import resources
from pathlib import Path

from packaging.utils import canonicalize_name

from argus.projects import virtualenvs
from argus.projects.discovery import Project, has_setup_script
from argus.projects.files import Files, at, table
from argus.projects.requirements import RequirementGroup, allows, locked_versions, sections

_PIP = """
if "$VIRTUAL_ENV/bin/python" -c 'import pip' 2>/dev/null || ! command -v uv >/dev/null; then
  pip() {
    "$VIRTUAL_ENV/bin/python" -c 'import pip' 2>/dev/null || "$VIRTUAL_ENV/bin/python" -m ensurepip >/dev/null
    "$VIRTUAL_ENV/bin/python" -m pip --disable-pip-version-check --no-input "$@"
  }
  yes=-y
else
  pip() { uv pip "$@"; }
  yes=
fi"""


class Python:
    """`words` are those of the checks, which may name a tool that only an optional section requires."""

    def __init__(
        self, files: Files, project: Project, checkout: Path | None, path: str, words: Collection[str]
    ) -> None:
        self._files, self._project, self._checkout, self._words = files, project, checkout, words
        self._pyproject = files.toml(project.path("pyproject.toml"))
        folders = [checkout / project.path(name) for name in virtualenvs.NAMES] if checkout else []
        self.own_venv = next((folder for folder in folders if (folder / "pyvenv.cfg").is_file()), None)
        self._installed = virtualenvs.packages_in(self.own_venv or (virtualenvs.on_path(path) if checkout else None))
        self._sections = sections(files, project)
        self._runs_pytest = not {"pytest", "py.test"}.isdisjoint(words)

    @property
    def commands(self) -> set[str]:
        """The programs that the project itself installs."""
        return {*table(self._pyproject, "project", "scripts"), *table(self._pyproject, "tool", "poetry", "scripts")}

    def is_installed(self) -> bool:
        versions, locked = self._installed.versions, locked_versions(self._files, self._project)
        if not all(each.is_met_by(versions) for each in self._needed()):
            return False
        if self._runs_pytest and "pytest" not in versions:
            return False
        if any(versions.get(name, version) != version for name, version in locked.items()):
            return False
        if self._checkout and (self._checkout / self._project.folder).resolve() in self._installed.editable:
            return True
        # Without an editable install, only code that lies in the project's own folder is imported from the copy.
        has_src = any(name.endswith(".py") for name in self._files.under(self._project.path("src")))
        is_opaque = has_setup_script(self._files, self._project.folder)
        return not (self._is_package() and (has_src or is_opaque or self.commands or not self._checkout))

    def script(self, before: Files | None) -> str:
        """`before` is the tree that the environment was made for, if that is another."""
        earlier = sections(before, self._project) if before else self._sections
        chosen, tool = self._chosen(earlier), self._project.tool
        venv = self.own_venv.name if self.own_venv else ".venv"
        lines = [f'export VIRTUAL_ENV="$PWD/{venv}" UV_PROJECT_ENVIRONMENT="$PWD/{venv}"']
        # A link leads to an environment of the user's, which is inherited from and must stay as it is.
        lines += [f"[ ! -L {venv} ] || {{ python=$(cd -P {venv} && pwd)/bin/python; rm {venv}; }}"]
        by_pip = "\n".join(self._by_pip(chosen))
        by_tool = {"uv": self._by_uv, "poetry": self._by_poetry}.get(tool)
        is_there = f"[ -x {venv}/bin/python ]"
        lines += [f"{is_there} || command -v {tool} >/dev/null ||" if tool == "uv" else f"{is_there} ||", _making(venv)]
        lines += [_PIP]
        # Whatever is still needed for another's sake comes back with the install.
        if dropped := sorted(_names(earlier) - _names(self._sections) - {"pip", self._name()}):
            lines += [f"! {is_there} || pip uninstall $yes {shlex.join(dropped)}"]
        if by_tool:
            absent = f"echo '{tool} is not installed, so pip stands in for it and leaves the lock file as it is.'"
            lines += [f"if command -v {tool} >/dev/null; then\n{by_tool(chosen)}\nelse\n{absent}\n{by_pip}\nfi"]
        else:
            lines += [by_pip]
        if self._runs_pytest and "pytest" not in _names(chosen):
            lines += [f"{venv}/bin/python -c 'import pytest' 2>/dev/null || pip install pytest"]
        return "\n".join(lines)

    def _needed(self) -> list[RequirementGroup]:
        for_tests = "test" if any(each.purpose == "test" for each in self._sections) else "dev"
        needed = [each for each in self._sections if each.purpose in ("main", for_tests)]
        # An exported `requirements.txt` may lag behind the lock file that it was made from.
        return [each for each in needed if each.kind != "file" or not self._project.locks]

    def _chosen(self, earlier: list[RequirementGroup]) -> list[RequirementGroup]:
        """What the tests need, what the checks name, what the user has installed, and what the work has added to."""
        chosen, before = self._needed(), {each[:2]: each for each in earlier}
        for section in self._sections:
            old = before.get(section[:2]) or section._replace(requirements=())
            is_certain = any(not each.marker for each in old.requirements)
            in_use = self.own_venv and is_certain and old.is_met_by(self._installed.versions)
            has_grown = (section.purpose or section.kind == "extra") and section.names - old.names
            is_named = not (section.names - _names(chosen)).isdisjoint(self._words)
            is_exported = section.kind == "file" and self._project.locks
            if section not in chosen and not is_exported and (in_use or has_grown or is_named):
                chosen.append(section)
        return chosen

    def _by_uv(self, chosen: list[RequirementGroup]) -> str:
        options = [f"--{each.kind}={each.name}" for each in chosen if each.kind in ("extra", "group")]
        options += ["--all-packages"] * bool(self._project.members)
        listed = [f"--requirement={each.name}" for each in chosen if each.kind == "file"]
        more = f"\nuv pip install {shlex.join(listed)}" if listed else ""
        return f"export UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy\nuv sync --inexact {shlex.join(options)}{more}"

    def _by_poetry(self, chosen: list[RequirementGroup]) -> str:
        options = [
            f"--{'extras' if e.kind == 'extra' else 'with'}={e.name}" for e in chosen if e.kind in ("extra", "group")
        ]
        # Before version 2, `poetry lock` upgrades everything unless it is told not to.
        relock = "poetry check --lock >/dev/null 2>&1 || poetry lock --no-update 2>/dev/null || poetry lock"
        return f"export POETRY_KEYRING_ENABLED=false\n{relock}\npoetry install --no-interaction {shlex.join(options)}"

    def _by_pip(self, chosen: list[RequirementGroup]) -> Iterable[str]:
        # Apart from the rest, since a file with hashes allows nothing beside it.
        yield from (f"pip install -r {shlex.quote(each.name)}" for each in chosen if each.kind == "file")
        is_package = self._is_package()
        loose = [each for each in chosen if each.kind == "group" or (each.kind != "file" and not is_package)]
        wanted = [str(requirement) for each in loose for requirement in each.requirements]
        if is_package:
            extras = ",".join(each.name for each in chosen if each.kind == "extra")
            wanted += ["-e", f".[{extras}]" if extras else "."]
            if "setuptools" in str(at(self._pyproject, "build-system", "build-backend") or "setuptools"):
                # Its usual kind of editable install is looked at last, after an inherited copy of the project.
                yield "export PIP_CONFIG_SETTINGS=editable_mode=compat"
        wanted += [
            word
            for member in self._project.members
            for word in ("-e", f"./{Path(member).relative_to(self._project.folder)}")
        ]
        if wanted:
            yield f"pins=$VIRTUAL_ENV/locked.txt; printf '%s\\n' {shlex.join(self._pins() or [''])} > \"$pins\""
            yield f'pip install -c "$pins" {shlex.join(wanted)}'

    def _pins(self) -> list[str]:
        """The lock file's versions, but for those that the manifest has moved on from."""
        locked = locked_versions(self._files, self._project)
        for requirement in (each for section in self._sections for each in section.requirements):
            if not allows(requirement, locked.get(name := canonicalize_name(requirement.name))):
                locked.pop(name, None)
        return [f"{name}=={version}" for name, version in locked.items()]

    def _name(self) -> str:
        return canonicalize_name(str(at(self._pyproject, "project", "name")))

    def _is_package(self) -> bool:
        data = self._pyproject
        if False in (at(data, "tool", "uv", "package"), at(data, "tool", "poetry", "package-mode")):
            return False
        # One that cannot be read counts, so that the installer says what is wrong with it.
        is_broken = not data and self._project.path("pyproject.toml") in self._files.paths
        has_setup = has_setup_script(self._files, self._project.folder)
        has_src = bool(self._files.under(self._project.path("src")))
        is_buildable = "project" in data and self._project.tool != "uv" and (has_src or self.commands)
        return bool(is_broken or has_setup or is_buildable or ("build-system" in data and self._has_metadata()))

    def _has_metadata(self) -> bool:
        in_cfg = "metadata" in self._files.ini(self._project.path("setup.cfg"))
        return in_cfg or any(at(self._pyproject, *keys) for keys in (["project"], ["tool", "poetry"], ["tool", "flit"]))


def _names(chosen: Iterable[RequirementGroup]) -> set[str]:
    return {name for each in chosen for name in each.names}


def _making(venv: str) -> str:
    source = (resources.files(__package__) / "make_venv.py").read_text()
    # Python would put the project's folder first on its path, where a `venv` or a `site` may lie.
    source = f"import sys; sys.path[:] = filter(None, sys.path)\n{source}"
    return f"\"${{python:-$(command -v python || echo python3)}}\" - {venv} <<'END'\n{source}END"
