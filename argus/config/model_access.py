"""What a model needs of the user's environment besides its key. The worker's own may be days older."""

import os
import re
from collections.abc import Mapping
from typing import Any

from argus.config.settings import ModelEntry
from argus.core.errors import InputError
from argus.core.models import CERTIFICATE_VARIABLES, Provider

_PROXIES = tuple(spell(f"{kind}_proxy") for kind in ("https", "http", "all", "no") for spell in (str.lower, str.upper))
_LOGINS = {
    "bedrock": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"),
}
_LOGIN_FILES = {
    "bedrock": ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
    "vertex": ("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"),
}
_PLACES: dict[str, dict[str, tuple[str, ...]]] = {
    "bedrock": {"region": ("AWS_REGION", "AWS_DEFAULT_REGION")},
    "vertex": {"region": ("CLOUD_ML_REGION",), "project": ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")},
}
_SECRET_HEADER = re.compile("auth|key|token|secret|passw|cookie", re.IGNORECASE)
_LONGEST_WORD = 20
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def connection_variables(provider: Provider, env: Mapping[str, str]) -> dict[str, str]:
    """Paths are made absolute, since the worker runs in another folder."""
    values = {name: env[name] for name in (*_PROXIES, *_LOGINS.get(provider, ())) if env.get(name)}
    paths = (name for name in (*CERTIFICATE_VARIABLES, *_LOGIN_FILES.get(provider, ())) if env.get(name))
    return values | {name: os.pathsep.join(map(os.path.abspath, env[name].split(os.pathsep))) for name in paths}


def cloud_place(provider: Provider, entry: ModelEntry, env: Mapping[str, str]) -> dict[str, Any]:
    """The region, and for Vertex the project."""
    place = {}
    for field, variables in _PLACES.get(provider, {}).items():
        place[field] = getattr(entry, field) or next(filter(None, map(env.get, variables)), "")
        if not place[field]:
            raise InputError(f"{entry.model} needs a {field}. Export {variables[0]}, or set `{field}` on the model.")
    return place


def header_value(header: str, written: str, env: Mapping[str, str]) -> str:
    if missing := [name for name in _VARIABLE.findall(written) if not env.get(name)]:
        raise InputError(f"The header {header} needs {missing[0]}, which is not set. Export it.")
    return _VARIABLE.sub(lambda match: env[match[1]], written)


def looks_like_a_key(header: str, value: str) -> bool:
    """Keys are masked in all that the agent reads, which would spoil its files if one were only a team's name."""
    return _SECRET_HEADER.search(header) is not None or len(value) > _LONGEST_WORD


def header_variable(header: str, written: str) -> str:
    """For a fleet, where no secret travels with a mission."""
    if match := _VARIABLE.fullmatch(written):
        return match[1]
    raise InputError(f"In a fleet, write the header {header} as ${{VARIABLE}}, and export that on every worker.")
