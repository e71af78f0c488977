"""Which checks a repository gets when the user names none, and which projects it has."""

import json

import pytest

from argus.projects import discovery, suites
from argus.projects.files import Files

UNITTEST = "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_a(self):\n        pass\n"
PYTEST = "def test_a():\n    pass\n"
PROJECT = '[project]\nname = "app"\nversion = "1"\n'
JEST = json.dumps({"scripts": {"test": "jest"}})
MONOREPO = {
    "package.json": json.dumps({"workspaces": ["packages/*"]}),
    "packages/a/package.json": JEST,
    "packages/a/src/index.js": "",
    "packages/b/package.json": JEST,
}


def files(contents):
    return Files(contents, lambda path: contents[path].encode())


def workflow(*commands, folder="."):
    steps = [{"run": command, "working-directory": folder} for command in commands]
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"test": {"steps": steps}}})}


@pytest.mark.parametrize(
    ("contents", "commands"),
    [
        ({"package.json": JEST, "pnpm-lock.yaml": ""}, ["pnpm test"]),
        ({"package.json": "\ufeff" + JEST.replace(" ", "\r\n"), "yarn.lock": ""}, ["yarn test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}', "go.mod": ""}, ["go test ./..."]),
        ({"package.json": '{"scripts": {"test:unit": "vitest"}}'}, ["npm run test:unit"]),
        ({"package.json": '{"scripts": {"test": "react-scripts test"}}'}, ["CI=true npm test"]),
        ({"package.json": '{"scripts": []}', "pyproject.toml": "project = 3"}, []),
        ({"tests/test_a.py": PYTEST, "Makefile": "test:\n"}, ["python -m pytest -q"]),
        ({"tests/test_a.py": UNITTEST}, ["python -m unittest discover -s tests"]),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, ["python -m unittest discover"]),
        ({"tests/test_a.py": UNITTEST, "requirements-dev.txt": "pytest>=8\r\n"}, ["python -m pytest -q"]),
        ({"shop/tests.py": UNITTEST, "manage.py": ""}, ["python manage.py test"]),
        ({"Makefile": "test := 1\ncheck: all\n"}, ["make check"]),
        ({"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"README": "", "examples/a/package.json": JEST, "docs/test_a.py": PYTEST}, []),
        (
            {"api/pyproject.toml": PROJECT, "api/tests/test_a.py": PYTEST, "web/package.json": JEST},
            ["cd api && python -m pytest -q", "cd web && npm test"],
        ),
        ({"tests/test_a.py": PYTEST, "package.json": JEST}, ["python -m pytest -q", "npm test"]),
        (
            {"pyproject.toml": PROJECT, "test_a.py": PYTEST, "cli/pyproject.toml": PROJECT, "cli/test_b.py": PYTEST},
            ["python -m pytest -q --ignore=cli", "cd cli && .venv/bin/python -m pytest -q"],
        ),
        (MONOREPO, ["cd packages/a && npm test", "cd packages/b && npm test"]),
    ],
)
def test_each_suite_gets_its_usual_command(contents, commands):
    assert [each[0] for each in suites.find(files(contents))] == commands


@pytest.mark.parametrize(
    ("ci", "command"),
    [
        (workflow("pip install pytest\ncoverage run --branch -m unittest -v"), "python -m unittest"),
        (workflow("uv run --locked pytest -v --cov app --cov-report=xml tests/unit"), "python -m pytest -q tests/unit"),
        (workflow("pytest tests/a", "pytest tests/b"), "python -m pytest -q"),
        (workflow("pytest ${{ matrix.part }}"), "python -m pytest -q"),
        (workflow("python tests/runtests.py --fast"), "python tests/runtests.py --fast"),
        (workflow("python -m unittest", folder="elsewhere"), "python -m pytest -q"),
        ({".gitlab-ci.yml": "test:\n  script:\n    - python3 -m unittest tests.all\n"}, "python -m unittest tests.all"),
        (
            {"tox.ini": "[testenv]\ncommands = {envpython} -m pytest \\\n  {posargs:tests}\n"},
            "python -m pytest -q tests",
        ),
        ({".github/workflows/ci.yml": "jobs: ["}, "python -m pytest -q"),
    ],
)
def test_the_projects_ci_decides_where_it_is_clear(ci, command):
    [found] = suites.find(files({"tests/test_a.py": UNITTEST, "conftest.py": ""} | ci))
    assert found[0] == command


def test_a_unittest_project_never_falls_back_on_pytest():
    [found] = suites.find(files({"pyproject.toml": PROJECT, "src/app.py": "", "tests/test_a.py": UNITTEST}))
    assert len(found) > 1
    assert not any("pytest" in command for command in found)


@pytest.mark.parametrize(("start", "packages"), [("packages/a", "a"), ("packages/a/src", "a"), ("packages", "ab")])
def test_a_mission_that_starts_in_a_package_gets_its_tests(start, packages):
    found = suites.find(files(MONOREPO), start)
    assert [each[0] for each in found] == [f"cd packages/{name} && npm test" for name in packages]


def test_a_workspace_is_one_project_and_tool_settings_are_none():
    [project] = discovery.find(files(MONOREPO | {"pyproject.toml": "[tool.ruff]\nfix = true\n"}))
    assert (project.id, project.members) == ("node:", ("packages/a", "packages/b"))


@pytest.mark.parametrize(("script", "count"), [("from setuptools import setup\nsetup()\n", 1), ("make_tables()\n", 0)])
def test_a_setup_script_makes_a_project_only_if_it_packages_one(script, count):
    assert len(discovery.find(files({"setup.py": script}))) == count


@pytest.mark.parametrize(
    ("manifest", "differs"),
    [
        ('{"scripts": {"test": "vitest"}, "version": "2.0.0"}', False),
        ('{"dependencies": {"left-pad": "1"}}', True),
        ('{"scripts": ', True),
    ],
)
def test_only_what_is_installed_counts_as_a_change_of_a_manifest(manifest, differs):
    before, after = files(MONOREPO), files(MONOREPO | {"packages/a/package.json": manifest})
    prints = {discovery.fingerprint(each, *discovery.find(each)) for each in (before, after)}
    assert (len(prints) == 2) is differs
