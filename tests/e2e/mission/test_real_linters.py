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
    assert ("does not run them: licences" in argus.report(done.id)) is (repo.path / ".pre-commit-config.yaml").exists()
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


def test_eslint_prettier_and_tsc(argus, repo, model):
    need("npm")
    repo.commit({"package.json": json.dumps(PACKAGE), **NODE_SETTINGS, "src/old.js": UNTIDY_JAVASCRIPT})
    told = complaints(argus, repo, model, "src/new.js", UNTIDY_JAVASCRIPT)
    assert [
        each for each in ("new.js: warning 'unused'", "[warn] src/new.js", "new.js: error TS") if each not in told
    ] == []
