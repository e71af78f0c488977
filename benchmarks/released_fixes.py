"""Tasks for `argus eval tasks`, each a project's release with the tests of the next one, which fixed a bug."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

PYTEST = "pytest==9.2.0"


class Fix(NamedTuple):
    package: str
    broken: str
    fixed: str
    tests: str
    intent: str
    requires: Sequence[str] = ()
    deselect: Sequence[str] = ()
    """Tests that fail in both releases."""

    @property
    def contract(self) -> dict[str, object]:
        return {
            "intent": self.intent,
            "setup": ["python -m venv .venv", " ".join([".venv/bin/pip install -e .", PYTEST, *self.requires])],
            "verify": " --deselect ".join([f"python -m pytest -q {self.tests}", *self.deselect]),
        }


FIXES = {name: Fix(**each) for name, each in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items()}


def download(package: str, version: str, folder: Path) -> Path:
    """The folder of the unpacked source release."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", package]
    subprocess.run([*pip, "--dest", folder, f"{package}=={version}"], check=True)
    (archive,) = folder.iterdir()
    shutil.unpack_archive(archive, folder / "source", filter="data")
    (source,) = (folder / "source").iterdir()
    return source


def build(fix: Fix, task: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        broken, fixed = (download(fix.package, each, Path(scratch, each)) for each in (fix.broken, fix.fixed))
        shutil.rmtree(broken / fix.tests)
        shutil.move(fixed / fix.tests, broken / fix.tests)
        shutil.copytree(broken, task / "project", ignore=shutil.ignore_patterns("*.egg-info"), dirs_exist_ok=True)
    with (task / "project/.gitignore").open("a") as ignored:  # a source release seldom has the repository's
        ignored.write("\n__pycache__/\n*.egg-info/\n.coverage\n.venv/\n")
    (task / "contract.yaml").write_text(yaml.safe_dump(fix.contract))


def tasks_in(folder: Path) -> Path:
    """Build those that it lacks."""
    for name, fix in FIXES.items():
        if not (folder / name / "contract.yaml").exists():
            build(fix, folder / name)
    return folder
