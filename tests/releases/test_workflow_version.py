"""Workflow code cannot change while the version stays, and no build uses a home that a newer one has used."""

import ast
import hashlib
import shutil
import subprocess
import sys

import pytest

from argus import Client, InputError
from argus.core.version import WORKFLOW_VERSION
from argus.system.release import PACKAGE

DIGESTS = {
    2: "4eb51e79cb32ece6",
    3: "a08bda5ff4777e30",
    4: "6a467e4fda9321a5",
    5: "ecd162ec86116a95",
    6: "9e0250a75443e110",
}
"""Of each version's workflows, with all of Argus that they import. Add a line for a new version, and change none."""


def imported(package, module):
    """The modules of Argus that one imports, at any depth, by name."""
    found, pending = {}, [module]
    while pending:
        name = pending.pop()
        stem = package.parent.joinpath(*name.split("."))
        file = next((each for each in (stem.with_suffix(".py"), stem / "__init__.py") if each.is_file()), None)
        if file and name not in found and name.startswith("argus."):
            found[name] = tree = ast.parse(file.read_bytes())
            for node in (each for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)):
                pending += [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
    return found


def code_of(node):
    """Without comments, docstrings or layout, and the same in every version of Python."""
    if isinstance(node, list):
        return [
            code_of(each) for each in node if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        ]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: code_of(value) for name, value in ast.iter_fields(node) if value is not None}
    return type(node).__name__, {name: value for name, value in fields.items() if value != []}


def digest(package=PACKAGE):
    modules = {}
    for workflow in ("mission", "session", "campaign", "pull_request"):
        modules |= imported(package, f"argus.workflows.{workflow}.workflow")
    del modules["argus.core.version"]
    return hashlib.sha256(repr([(name, code_of(modules[name])) for name in sorted(modules)]).encode()).hexdigest()[:16]


def test_workflow_code_is_that_of_its_version():
    assert DIGESTS.get(WORKFLOW_VERSION) == digest(), (
        f"The workflows or their rules have changed. Raise WORKFLOW_VERSION, and add {digest()} to DIGESTS."
    )


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "argus", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("core/mission/verdicts.py", "SMALL_DIFF_LINES = ", "SMALL_DIFF_LINES = 1 + ", True),
        ("workflows/mission/stages.py", "MOST_PLANS = ", "MOST_PLANS = 1 + ", True),
        ("core/mission/verdicts.py", '"""From evidence', '# Reworded.\n"""Of evidence', False),
        ("client/views/report.py", "_MOST_FILES = ", "_MOST_FILES = 1 + ", False),
    ],
)
@pytest.mark.slow
def test_the_digest_follows_what_workflows_run_and_nothing_else(package, file, old, new, counts):
    source = (package / file).read_text()
    assert old in source
    (package / file).write_text(source.replace(old, new))
    assert (digest(package) != digest()) is counts


def test_a_home_that_a_newer_build_has_used_is_refused_by_name(tmp_path):
    (home := tmp_path / "home").mkdir(mode=0o700)
    (home / "version").write_text(f"{WORKFLOW_VERSION + 1} 9.4.0\n")
    with pytest.raises(InputError, match=r"last used by Argus 9\.4\.0"):
        Client(home).missions()
    assert [each.name for each in home.iterdir()] == ["version"]


def test_a_running_process_goes_on_with_the_code_that_it_started_with(package):
    program = f"""
import pathlib
from argus.system.preload import preload
preload()
pathlib.Path({str(package / "core/plan/mermaid.py")!r}).write_text("raise SystemExit('the new file was read')")
from argus.core.plan import mermaid
print(mermaid.__file__)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=package.parent, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (str(package / "core/plan/mermaid.py"), "")
