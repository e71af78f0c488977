"""SWE-bench instances made from real fixes: two consecutive source releases each, in an image like the official ones.

Like those, it has the repository at /testbed, installed editable in an environment that is not on PATH. Its history
goes on to the fix, which must stay hidden.
"""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from argus.activities.sandbox.docker.images import fallback_python
from argus.system.git import Git
from argus.system.sandboxes import docker_api
from support.engine import WITH_PYTHON

ENVIRONMENT = "opt/miniconda3/envs/testbed"
HINT = "A maintainer's hint, written after the issue."
_PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


class Fix(NamedTuple):
    package: str
    old: str
    new: str
    source: str
    imported_from: str
    tests: str
    problem: str
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...]


PARSE = Fix(
    "parse",
    "1.20.1",
    "1.20.2",
    "parse.py",
    "/testbed",
    "tests/test_parse.py",
    "A field whose name has a hyphen, as in '{user-id}', is not taken for a named field.",
    ("test_hyphen_inside_field_name", "test_hyphen_inside_field_name_collision_handling"),
    ("test_no_match", "test_named"),
)
# It cannot be imported without a generated file that git ignores, nor at all but through the editable install.
HUMANIZE = Fix(
    "humanize",
    "4.12.2",
    "4.12.3",
    "src/humanize/filesize.py",
    "/testbed/src",
    "tests/test_filesize.py",
    "naturalsize(1.0) gives '1.0 Byte'. It should give '1 Byte', as it does for the integer.",
    ("test_naturalsize[test_args58-1 Byte]", "test_naturalsize[test_args59-1 Byte]"),
    ("test_naturalsize[test_args0-300 Bytes]",),
)


def build(fix, folder, host):
    """The instance. Its image is left in the engine."""
    repo, new = _release(fix, fix.old, folder, folder / "root/testbed"), _release(fix, fix.new, folder, folder / "new")
    Git.unconfigured(repo).init_with_files("The base")
    git = Git.unconfigured(repo)
    base = git.text("rev-parse", "HEAD")
    for path in (fix.source, fix.tests):
        shutil.copy(new / path, repo / path)
    patch, test_patch = (git.run("diff", "--", path).stdout.decode() for path in (fix.source, fix.tests))
    git.run("commit", "-qam", "The upstream fix")
    git.run("checkout", "-q", base)
    script = [
        "#!/bin/bash",
        "set -uxo pipefail",
        "cd /testbed",
        f"git checkout {base} {fix.tests}",
        f"git apply - <<'END_OF_PATCH'\n{test_patch}END_OF_PATCH",
        ": '>>>>> Start Test Output'",
        f"/{ENVIRONMENT}/bin/python -m pytest -rA --color=no {fix.tests}",
        ": '>>>>> End Test Output'",
    ]
    return {
        "instance_id": f"{fix.package}__{fix.package}-1",
        "repo": f"{fix.package}/{fix.package}",
        "version": fix.old,
        "base_commit": base,
        "problem_statement": fix.problem,
        "hints_text": HINT,
        "patch": patch,
        "test_patch": test_patch,
        # The official parser cuts an id at its first space.
        "FAIL_TO_PASS": json.dumps([f"{fix.tests}::{name.split()[0]}" for name in fix.fail_to_pass]),
        "PASS_TO_PASS": json.dumps([f"{fix.tests}::{name.split()[0]}" for name in fix.pass_to_pass]),
        "image": _image(fix, folder / "root", host),
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
        "eval_script": "\n".join(script),
    }


def _release(fix, version, folder, into):
    download = [sys.executable, "-m", "pip", "-q", "download", "--no-deps", "--no-binary", fix.package]
    subprocess.run([*download, "--dest", folder, f"{fix.package}=={version}"], check=True, capture_output=True)
    with tarfile.open(folder / f"{fix.package}-{version}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return Path(shutil.move(folder / f"{fix.package}-{version}", into))


def _image(fix, root, host):
    api = docker_api(host)
    container = api.create_container(WITH_PYTHON, ["sh"])
    python = Path("/usr/local/bin", (fallback_python() / "bin/python3").resolve().name)
    packages = root / ENVIRONMENT / "lib" / python.name / "site-packages"
    packages.mkdir(parents=True)
    for name in _PYTEST:
        for file in distribution(name).files:
            if ".." not in file.parts and file.suffix != ".pyc":
                (packages / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), packages / file)
    (packages / "editable.pth").write_text(fix.imported_from)
    (root / ENVIRONMENT / "pyvenv.cfg").write_text(f"home = {python.parent}\n")
    (root / ENVIRONMENT / "bin").mkdir()
    (root / ENVIRONMENT / "bin/python").symlink_to(python)
    (root / "tmp").mkdir()
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for each in root.iterdir():
            archive.add(each, each.name, filter=lambda member: member.replace(uid=0, gid=0, deep=False))
    api.put_archive(container, "/", packed.getvalue())
    api.commit(container, "argus-test", fix.package)
    api.remove_container(container)
    return f"argus-test:{fix.package}"
