"""Real linters, found where a project names them and installed as it declares them. Each has old findings."""

import json

import pytest

from support import need
from support.home import IS_FIXED
from support.model import FIX, SUBMIT, bash, write

pytestmark = pytest.mark.slow

PYPROJECT = "[project]\nname = 'stats'\nversion = '1'\n[dependency-groups]\ndev = ['black', 'flake8', 'mypy']\n"
MAKEFILE = """PYTHON ?= python
SOURCES = *.py
lint:
\t$(PYTHON) -m flake8 $(SOURCES)
\t.venv/bin/mypy $(SOURCES)
format:
\tblack $(SOURCES)
"""
HOOKS = """repos:
  - repo: local
    hooks:
      - {id: style, name: style, entry: python -m flake8 --max-line-length 100, language: system, types: [python]}
      - {id: layout, name: layout, entry: black, language: system, types: [python]}
      - {id: types, name: types, entry: mypy ., language: system, pass_filenames: false}
      - {id: licences, name: licences, entry: ./licences.sh, language: script}
"""
OWN_HOOKS = r"""repos:
  - repo: local
    hooks:
      - {id: no-print, name: no print, entry: 'print\(', language: pygrep, types: [python]}
      - {id: headers, name: headers, entry: sh headers.sh, language: system, types: [python]}
      - {id: absent, name: absent, entry: no-such-program, language: system}
  - {repo: ./no-such-repository, rev: v1, hooks: [{id: trailing-whitespace}]}
"""
HEADERS = 'for file; do grep -q "^#" "$file" || { echo "$file has no header"; code=1; }; done; exit ${code:-0}\n'
SECTIONS = "[tool.black]\nline-length = 100\n[tool.mypy]\npretty = true\n"
UNTIDY_PYTHON = "import os\nlimit: int = 'none'\n"

PACKAGE = {
    "scripts": {"lint": "eslint . --max-warnings 0", "format": "prettier --write src", "typecheck": "tsc -p ."},
    "devDependencies": {"eslint": "^9", "prettier": "^3", "typescript": "^5"},
}
NODE_SETTINGS = {
    ".gitignore": "node_modules/\n",
    "eslint.config.mjs": 'export default [{ rules: { "no-unused-vars": "warn" } }];\n',
    "tsconfig.json": '{"compilerOptions": {"checkJs": true, "allowJs": true, "types": []}, "include": ["src"]}',
}
UNTIDY_JAVASCRIPT = "const unused = 'a' * 2\nexport {}\n"


def complaints(argus, repo, model, path, untidy):
    """The checks of a mission that is sent back once for `untidy`, and what its Engineer was told."""
    scripted = model(FIX, write(path, untidy), SUBMIT, bash(f"rm {path}"), SUBMIT)
    done = argus.settled(argus.launch(repo, scripted, verify=[IS_FIXED]), seconds=600)
    assert done.status == "verified", done.reason
    assert len(done.checks) == 4, argus.report(done.id)
    assert ("pre-commit run licences" in argus.report(done.id)) is (repo.path / ".pre-commit-config.yaml").exists()
    return scripted.seen_by("submit")[3].text


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": MAKEFILE, "pyproject.toml": PYPROJECT},
        {".pre-commit-config.yaml": HOOKS, "Makefile": "lint:\n\tpre-commit run -a\n", "pyproject.toml": PYPROJECT},
        {"pyproject.toml": PYPROJECT + SECTIONS, "setup.cfg": "[flake8]\nmax-line-length = 100\n"},
    ],
    ids=["makefile", "pre-commit", "settings"],
)
def test_flake8_black_and_mypy(argus, repo, model, files):
    repo.commit({**files, "old.py": UNTIDY_PYTHON, ".gitignore": ".venv/\n__pycache__/\n"})
    told = complaints(argus, repo, model, "new.py", UNTIDY_PYTHON)
    assert [
        each for each in ("new.py: F401", "new.py: would reformat", "new.py: error: Incomp") if each not in told
    ] == []


def test_pre_commit_runs_the_local_hooks_and_the_remote_ones_are_named(argus, repo, model):
    project = PYPROJECT.replace("'black', 'flake8', 'mypy'", "'pre-commit'")
    files = {"pyproject.toml": project, ".pre-commit-config.yaml": OWN_HOOKS, "headers.sh": HEADERS}
    repo.commit({**files, "old.py": "print(1)\n", ".gitignore": ".venv/\n__pycache__/\n"})
    scripted = model(FIX, write("new.py", "print(2)\n"), SUBMIT, bash("rm new.py"), SUBMIT)
    done = argus.settled(argus.launch(repo, scripted, verify=[IS_FIXED]), seconds=600)
    assert done.status == "verified", done.reason
    told, report = scripted.seen_by("submit")[3].text, argus.report(done.id)
    assert [each for each in ("no-print: new.py:N:print(N)", "headers: new.py has no header") if each not in told] == []
    assert "does not run them: trailing-whitespace" in report
    assert "no-such-program" in report


def test_pre_commit_as_the_users_own_check_sees_new_files_and_keeps_its_hooks(argus, repo, model):
    project = PYPROJECT.replace("'black', 'flake8', 'mypy'", "'pre-commit'")
    hooks = OWN_HOOKS[: OWN_HOOKS.index("      - {id: headers")]
    repo.commit({"pyproject.toml": project, ".pre-commit-config.yaml": hooks, ".gitignore": ".venv/\n__pycache__/\n"})
    scripted = model(
        FIX, write("new.py", "print(2)\n"), SUBMIT, write(".pre-commit-config.yaml", "repos: []\n"), SUBMIT
    )
    done = argus.settled(argus.launch(repo, scripted, verify=[IS_FIXED, "pre-commit run -a"]), seconds=600)
    assert "new.py:1:print(2)" in scripted.seen_by("submit")[3].text
    assert done.status == "reviewed", done.reason
    assert ".pre-commit-config.yaml" in argus.report(done.id)


def test_a_check_whose_hooks_cannot_be_fetched_stops_the_mission_before_any_model_call(argus, repo, model):
    project = PYPROJECT.replace("'black', 'flake8', 'mypy'", "'pre-commit'")
    repo.commit({"pyproject.toml": project, ".pre-commit-config.yaml": OWN_HOOKS, ".gitignore": ".venv/\n"})
    scripted = model(FIX, SUBMIT)
    done = argus.settled(argus.launch(repo, scripted, verify=[IS_FIXED, "pre-commit run -a"]), seconds=600)
    assert ("could not fetch a repository of hooks" in done.reason, scripted.seen_by("submit")) == (True, [])


def test_eslint_prettier_and_tsc(argus, repo, model):
    need("npm")
    repo.commit({"package.json": json.dumps(PACKAGE), **NODE_SETTINGS, "src/old.js": UNTIDY_JAVASCRIPT})
    told = complaints(argus, repo, model, "src/new.js", UNTIDY_JAVASCRIPT)
    assert [
        each for each in ("new.js: warning 'unused'", "[warn] src/new.js", "new.js: error TS") if each not in told
    ] == []
