"""A repository's test suites, for a mission that is given no check. Each is a list of commands, the likeliest first."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator

from argus.projects import ci, discovery
from argus.projects.discovery import Project
from argus.projects.files import Files, lies_in, table
from argus.projects.requirements import sections

_PYTEST_SETTINGS = {
    "pytest.ini": "",
    "pytest.toml": "",
    "conftest.py": "",
    "pyproject.toml": "[tool.pytest",
    "setup.cfg": "[tool:pytest]",
    "tox.ini": "[pytest]",
}
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests?)\.py$|(?:^|/)tests?/test[^/]*\.py$")
_NOT_A_SUITE = re.compile(r"(?:\.[^/]*|docs?|examples?|samples?|templates?|vendor|third[-_]party|benchmarks?)/")
_PYTEST_STYLE = re.compile(r"^(?:import pytest|from pytest|(?:async )?def test|class Test\w*(?:\(\))?:)", re.M)
_PYTHON_SCRIPT = r"python[\d.]* +(?:\S*/)?(?:manage\.py test|run_?tests?\.py)"
_TEST_SCRIPTS = ("test", "test:unit", "test:ci", "unit", "tests")
_BY_FILE = {"pom.xml": "mvn -o -q test", "gradlew": "./gradlew --offline test"}
_MOST_SNIFFED = 30


def find(files: Files, start: str = "", python: str = "python") -> list[tuple[str, ...]]:
    """Those of the package that `start` lies in, or else all. The commands are for the repository's root."""
    projects = discovery.find(files, {start})
    finder = _SuiteFinder(files, projects, python)
    packages = {folder for each in projects for folder in (each.folder, *each.members)}
    around = sorted((each for each in packages if each and lies_in(start, each)), key=len, reverse=True)
    scopes = [start] * any(lies_in(each, start) for each in packages) + around + [""]
    return next((found for scope in scopes if (found := list(finder.within(scope)))), [])


def run_in(folder: str, command: str) -> str:
    return f"cd {shlex.quote(f'./{folder}' if folder.startswith('-') else folder)} && {command}" if folder else command


class _SuiteFinder:
    def __init__(self, files: Files, projects: list[Project], python: str) -> None:
        self._files, self._projects, self._python = files, projects, python
        self._steps = ci.steps(files)

    def within(self, scope: str) -> Iterator[tuple[str, ...]]:
        """`make test` comes after the runner itself, since it often installs things, and a check has no network."""
        found = [(folder, commands) for folder, commands in self._suites(scope) if commands]
        for folder, commands in found:
            is_alone = sum(other == folder for other, _ in found) == 1
            commands = [*commands, *self._make(folder) * is_alone]
            yield tuple(dict.fromkeys(each if each.startswith("cd ") else run_in(folder, each) for each in commands))
        if not found and (made := self._make(scope)):
            yield (run_in(scope, made[0]),)

    def _suites(self, scope: str) -> Iterator[tuple[str, list[str]]]:
        projects = self._projects
        if not any((each.folder, each.ecosystem) == ("", "python") for each in projects):
            projects = [Project("", "python", "pip"), *projects]  # Tests need no manifest.
        for project in projects:
            commands = {"python": self._of_python, "node": self._node, "cargo": self._cargo, "go": self._go}
            of = commands[project.ecosystem]
            if lies_in(project.folder, scope) and (whole := of(project, project.folder)):
                yield project.folder, whole
            else:
                members = (each for each in project.members if lies_in(each, scope))
                yield from (
                    (each, of(project, each)) for each in members if each == scope or not discovery.is_auxiliary(each)
                )
        yield from ((scope, [command]) for name, command in _BY_FILE.items() if self._has(scope, name))

    def _of_python(self, project: Project, folder: str) -> list[str]:
        files = self._files
        others = [each.folder for each in self._projects if each.ecosystem == "python" and each != project]
        apart = [posixpath.relpath(each, folder or ".") for each in others if each and lies_in(each, folder)]
        tests = [name for name in files.under(folder) if _PYTHON_TEST.search(name) and not _NOT_A_SUITE.match(name)]
        excluded = [each for each in apart if any(lies_in(name, each) for name in tests)]
        tests = [name for name in tests if not any(lies_in(name, each) for each in apart)]
        is_configured = any(
            self._has(folder, name) and mark in files.text(posixpath.join(folder, name))
            for name, mark in _PYTEST_SETTINGS.items()
        )
        is_workspace = folder == project.folder and project.members and not is_configured
        if is_workspace:  # Its members' tests are run in their own folders, unless it has tests of its own.
            tests = [name for name in tests if not any(lies_in(project.path(name), each) for each in project.members)]
        if not (tests or (is_configured and not excluded)):
            return []
        commands = self._python_commands(project, folder, tests, is_configured, excluded)
        # Only the first of several virtualenvs is the `python` on PATH.
        own = [f"{posixpath.relpath(project.path('.venv'), folder or '.')}/bin/python"] if others and folder else []
        pythons = [*own, "python", self._python] if project.manifests else [self._python]
        commands = [each.replace("{python}", python) for each in commands for python in pythons]
        top = posixpath.commonpath([posixpath.dirname(name) for name in tests] or [""]).partition("/")[0]
        if top and not top.startswith("test"):  # The code may lie beside the tests, one folder down.
            commands.append(run_in(posixpath.join(folder, top), commands[0]))
        return commands

    def _python_commands(
        self, project: Project, folder: str, tests: list[str], is_configured: bool, excluded: list[str]
    ) -> list[str]:
        declared = {name for section in sections(self._files, project) for name in section.names}
        sources = (self._files.text(posixpath.join(folder, name)) for name in tests[:_MOST_SNIFFED])
        in_ci = {runner: self._in_ci(folder, runner) for runner in ("pytest", "unittest", _PYTHON_SCRIPT)}
        scripts = ["{python} " + each.partition(" ")[2] for each in _sole(in_ci[_PYTHON_SCRIPT])]
        wants_pytest = is_configured or "pytest" in declared or any(map(_PYTEST_STYLE.search, sources))
        has_src = any(name.endswith(".py") for name in self._files.under(posixpath.join(folder, "src")))
        if in_ci["pytest"] or (wants_pytest and not (in_ci["unittest"] or scripts)):
            options = "".join(f" {shlex.quote(f'--ignore={each}')}" for each in excluded)
            options += " --benchmark-disable" * ("pytest-benchmark" in declared)
            plain = f"{{python}} -m pytest -q{options}"
            literal = [f"{plain}{each.removeprefix('pytest')}" for each in _sole(in_ci["pytest"])]
            # A pytest of another Python would not have what the project declares, or would have another copy of it.
            any_pytest = [] if project.manifests else ["pytest -q"]
            return [*literal, plain, *[f"PYTHONPATH=src {plain}"] * has_src, "{python} -m pytest -q", *any_pytest]
        literal = [f"{{python}} -m {each}" for each in _sole(in_ci["unittest"])]
        django = ["{python} manage.py test"] * self._has(folder, "manage.py")
        top = posixpath.commonpath([posixpath.dirname(name) for name in tests] or [""])
        pattern = "" if any(posixpath.basename(name).startswith("test") for name in tests) else " -p '*_test*.py'"
        usual = [f"{{python}} -m unittest discover{pattern}"]
        if top:
            inner = f"{usual[0]} -s {shlex.quote(top)}"
            usual = [*usual, inner] if self._has(folder, f"{top}/__init__.py") else [inner, *usual]
        return [*literal, *scripts, *django, *usual, *[f"PYTHONPATH=src {usual[0]}"] * has_src]

    def _node(self, project: Project, folder: str) -> list[str]:
        scripts = table(self._files.json(posixpath.join(folder, "package.json")), "scripts")
        names = [name for name in _TEST_SCRIPTS if scripts.get(name) and "no test specified" not in str(scripts[name])]
        ran = [step.command.split()[-1] for step in self._in_ci(folder, r"(?:npm|pnpm|yarn)(?: run)? [\w:-]+$")]
        if "test" not in ran:
            names.sort(key=lambda name: name not in ran)

        def command(tool: str, name: str) -> str:
            waits = re.search(r"react-scripts|craco", str(scripts[name]))  # These watch for changes, except in CI.
            return f"{'CI=true ' * bool(waits)}{tool} {'run ' * (name != 'test')}{name}"

        commands = [command(tool, name) for name in names for tool in (project.tool, "npm")]
        if commands and "build" in scripts:
            commands.insert(2, f"{project.tool} run build && {commands[0]}")
        return commands

    def _cargo(self, project: Project, folder: str) -> list[str]:
        is_workspace = "workspace" in self._files.toml(posixpath.join(folder, "Cargo.toml"))
        usual = "cargo test" + " --workspace" * is_workspace
        return [*_sole(self._in_ci(folder, r"cargo (?:\+\S+ )?test"), unless=r"\+|--target|--no-run"), usual]

    def _go(self, project: Project, folder: str) -> list[str]:
        return [*_sole(self._in_ci(folder, "go test")), "go test ./..."]

    def _make(self, folder: str) -> list[str]:
        makefile = self._files.text(posixpath.join(folder, "Makefile"))
        return [f"make {goal}" for goal in ("test", "check") if re.search(rf"^{goal}\s*:(?!=)", makefile, re.M)][:1]

    def _in_ci(self, folder: str, program: str) -> list[ci.CiStep]:
        return [step for step in self._steps if step.folder == folder and re.match(rf"{program}(?: |$)", step.command)]

    def _has(self, folder: str, name: str) -> bool:
        return posixpath.join(folder, name) in self._files.paths


def _sole(steps: Iterable[ci.CiStep], unless: str = "(?!)") -> list[str]:
    """CI's own command, if it has just one. Any one of several would be a part of the suite."""
    every = list(steps)
    return [step.command for step in every if len(every) == 1 and step.is_plain and not re.search(unless, step.command)]
