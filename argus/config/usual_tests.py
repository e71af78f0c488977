"""Finding a repository's usual test command, for a mission that is given no check."""

import json
import re
import shutil
from pathlib import Path

_PYTEST_SETTINGS = {
    "pytest.ini": "",
    "conftest.py": "",
    "pyproject.toml": "[tool.pytest",
    "setup.cfg": "[tool:pytest]",
    "tox.ini": "[pytest]",
}
_PYTHON_TESTS = (
    "test_*.py",
    "*_test.py",
    "test*/test_*.py",
    "test*/*_test.py",
    "test*/*/test_*.py",
    "*/tests/test_*.py",
)
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "pom.xml": "mvn -o -q test",
    "gradlew": "./gradlew --offline test",
}


def usual_test_command(repo: Path, path: str) -> str | None:
    """The runner itself comes before `make test`, which often installs things, and the sandbox has no network."""
    return _node(repo) or _compiled(repo) or _python(repo, path) or _make(repo)


def _text(file: Path) -> str | None:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else None


def _python(repo: Path, path: str) -> str | None:
    configured = any(
        (text := _text(repo / name)) is not None and mark in text for name, mark in _PYTEST_SETTINGS.items()
    )
    if not configured and not any(any(repo.glob(pattern)) for pattern in _PYTHON_TESTS):
        return None
    # `python -m` puts the root on the import path, which a project that is not installed needs.
    for venv in (".venv", "venv"):
        if (repo / venv / "bin/pytest").exists():
            return f"{venv}/bin/python -m pytest -q"
    pytest = shutil.which("pytest", path=path)
    for python in ("python", "python3"):
        if pytest and (found := shutil.which(python, path=path)) and Path(found).parent == Path(pytest).parent:
            return f"{python} -m pytest -q"
    return "pytest -q" if pytest else _make(repo) or "python3 -m unittest discover"


def _node(repo: Path) -> str | None:
    try:
        script = json.loads(_text(repo / "package.json") or "{}")["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in str(script):
        return None
    return next(
        (
            f"{tool} test"
            for tool, lock in (("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"))
            if (repo / lock).exists()
        ),
        "npm test",
    )


def _compiled(repo: Path) -> str | None:
    return next((command for name, command in _BY_FILE.items() if (repo / name).exists()), None)


def _make(repo: Path) -> str | None:
    makefile = _text(repo / "Makefile") or ""
    return next(
        (f"make {target}" for target in ("test", "check") if re.search(rf"^{target}\s*:(?!=)", makefile, re.MULTILINE)),
        None,
    )
