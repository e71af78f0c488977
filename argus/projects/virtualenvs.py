"""What the user has installed for Python, read from the environment's files."""

import json
import os
import shutil
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from argus.projects.files import at, content_of, parsed
from argus.system.encoding import decode

NAMES = (".venv", "venv", "env", ".env")


class Packages(NamedTuple):
    versions: dict[str, str]
    editable: set[Path]
    """The folders that editable installs lead to."""


def packages_in(prefix: Path | None) -> Packages:
    folders = list(prefix.glob("lib/*/site-packages")) if prefix else []
    found = list(distributions(path=list(map(str, folders))))
    linked = [line for folder in folders for file in folder.glob("*.egg-link") for line in _egg_link(file)]
    return Packages(
        {canonicalize_name(name): str(each.version) for each in found if (name := _name(each))},
        {Path(os.path.realpath(source)) for source in (*map(_editable_source, found), *linked) if source},
    )


def on_path(path: str) -> Path | None:
    """The environment that `python` belongs to in the user's shell. A version manager's shim tells nothing."""
    python = shutil.which("python", path=path) or shutil.which("python3", path=path)
    return Path(python).parent.parent if python else None


def _name(distribution: Distribution) -> str:
    has_metadata = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO")
    return next(iter(distribution.metadata.get_all("Name") or ()), "") if has_metadata else ""


def _editable_source(distribution: Distribution) -> str:
    origin = parsed(json.loads, distribution.read_text("direct_url.json") or "")
    return unquote(urlsplit(str(origin.get("url"))).path) if at(origin, "dir_info", "editable") else ""


def _egg_link(file: Path) -> list[str]:
    """Its lines are the folder of the code, and the way from there to the project."""
    lines = decode(content_of(file)).splitlines()
    return [os.path.join(*lines[:2])] if lines else []
