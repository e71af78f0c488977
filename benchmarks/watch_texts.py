"""What the watch is measured on: faulty outputs that a model wrote, and real text that other people did."""

import ast
import difflib
import random
import re
import subprocess
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs
from ruamel.yaml import YAML

from argus.core.watch.findings import Handoff
from argus.verifiers.watch.diffs import read_diff
from argus.verifiers.watch.traces import handoff_of

CACHE = platformdirs.user_cache_path("argus") / "peers"

_STDLIB = Path(sysconfig.get_path("stdlib"))
_KINDS = {"output": "text", "code": "diff", "tool": "tool"}
_RELEASES = {
    "click": ("8.0.0", "8.1.7"),
    "h11": ("0.15.0", "0.16.0"),
    "humanize": ("4.12.2", "4.12.3"),
    "marshmallow": ("4.1.0", "4.1.1"),
    "parse": ("1.20.1", "1.20.2"),
    "pathspec": ("0.12.0", "0.12.1"),
    "pip": ("23.0", "24.2"),
    "pytest": ("7.4.0", "8.3.3"),
    "rich": ("12.0.0", "13.9.2"),
    "semver": ("3.0.1", "3.0.2"),
    "tomlkit": ("0.12.4", "0.12.5"),
    "toolz": ("0.11.1", "0.11.2"),
    "xmltodict": ("0.14.1", "0.14.2"),
}


class Sample(NamedTuple):
    text: str
    """As the peer gets it."""
    handoff: Handoff


def faulty(*, unseen: bool) -> list[Sample]:
    file = Path(__file__).with_name("watch_unseen.yaml" if unseen else "watch_faults.yaml")
    return [
        Sample(text, handoff_of(text, _KINDS[kind]))
        for corpus in YAML(typ="safe", pure=True).load_all(file.read_text("utf-8"))
        for kind, labelled in corpus.items()
        for texts in labelled.values()
        for text in texts
    ]


def docstrings() -> list[Sample]:
    """Those of the standard library's top-level modules."""
    nodes = (node for file in sorted(_STDLIB.glob("*.py")) for node in ast.walk(ast.parse(file.read_bytes())))
    documented = (node for node in nodes if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef))
    return [Sample(text, Handoff(prose=text)) for text in dict.fromkeys(map(ast.get_docstring, documented)) if text]


def cut_short(samples: list[Sample]) -> list[Sample]:
    """Faults that no author of a signature wrote: real text, cut in the middle of a line at a seeded place."""
    chance = random.Random(1)
    long = [sample.text for sample in samples if len(sample.text) > 300]
    cuts = (text[: chance.randrange(100, len(text) - 50)].rstrip() for text in long)
    return [Sample(text, Handoff(prose=text)) for text in cuts if text[-1].isalpha()]


def change_notes() -> list[Sample]:
    """IDLE's, which ship with Python. Like an agent's summaries, they tell of errors that were fixed."""
    files = (file for file in sorted(_STDLIB.glob("idlelib/*.txt")) if file.name.lower().startswith("news"))
    notes = (note.strip() for file in files for note in re.split(r"\n\s*\n", file.read_text("utf-8")))
    return [Sample(note, Handoff(kind="submission", prose=note)) for note in notes if len(note.split()) > 5]


def diffs() -> list[Sample]:
    """One for each file that differs between two releases of a package."""
    every = [diff for package, versions in _RELEASES.items() for diff in _diffs(package, *versions)]
    return [Sample("\n".join(read_diff(diff)[0][0].lines).replace("\x1e", ""), Handoff(diff=diff)) for diff in every]


def _diffs(package: str, old: str, new: str) -> Iterator[str]:
    before = _sources(package, old)
    for path, lines in _sources(package, new).items():
        diff = list(difflib.unified_diff(before.get(path, []), lines, f"a/{path}", f"b/{path}", lineterm=""))
        if any(line.startswith("+") and line[1:].strip() for line in diff[2:]):
            yield "\n".join(diff)


def _sources(package: str, version: str) -> dict[str, list[str]]:
    folder = CACHE / "wheels" / f"{package}-{version}"
    if not any(folder.glob("*.whl")):
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", *download, f"{package}=={version}"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = (name for name in wheel.namelist() if name.endswith(".py"))
        return {name: wheel.read(name).decode(errors="replace").splitlines() for name in names}
