"""The folders in which toolchains keep what they download. A sandbox gets each as a private, writable layer."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from argus.core.workspace import SandboxSpec

_MARKERS = {
    "python": "pyproject.toml setup.py requirements.txt uv uvx pip poetry tox nox",
    "node": "package.json npm npx pnpm yarn corepack",
    "cargo": "Cargo.toml cargo",
    "go": "go.mod go",
    "java": "pom.xml gradlew build.gradle build.gradle.kts mvn mvnw gradle",
    "hooks": ".pre-commit-config.yaml pre-commit",
}
_AT_HOME = {
    "python": ".cache/uv .cache/pip .cache/pypoetry .local/share/uv/python .cache/ms-playwright",
    "node": """.npm/_cacache .npm/_npx .cache/node/corepack .cache/node-gyp .local/share/pnpm .cache/pnpm .cache/yarn
        .yarn/berry .cache/ms-playwright .cache/puppeteer .cache/Cypress""",
    "cargo": ".cargo",
    "go": "go/pkg .cache/go-build",
    "java": ".m2/repository .m2/wrapper .gradle/caches .gradle/wrapper",
    "hooks": ".cache/pre-commit",
}
_MOVED_BY = {
    ".cache/uv": "UV_CACHE_DIR",
    ".cache/pip": "PIP_CACHE_DIR",
    ".cache/node/corepack": "COREPACK_HOME",
    ".cache/ms-playwright": "PLAYWRIGHT_BROWSERS_PATH",
    ".cache/go-build": "GOCACHE",
    ".cache": "XDG_CACHE_HOME",
    ".local/share": "XDG_DATA_HOME",
    ".npm": "npm_config_cache",
}
_PASSED_IN = {".cargo": ("CARGO_HOME",), "go/pkg": ("GOPATH", "GOMODCACHE")}


class Cache(NamedTuple):
    at: Path
    """Where tools in the sandbox look for it."""
    source: Path
    """Where the user has it, if they do."""


def toolchains_among(names: Iterable[str]) -> tuple[str, ...]:
    """Those that some files or commands' words point to. No other's cache is shown."""
    present = {name.rpartition("/")[2] for name in names}
    return tuple(kind for kind, signs in _MARKERS.items() if not present.isdisjoint(signs.split()))


def of(sandbox_spec: SandboxSpec, toolchains: Collection[str]) -> list[Cache]:
    names = dict.fromkeys(name for kind in toolchains for name in _AT_HOME[kind].split())
    found = {cache for name in names for cache in _located(sandbox_spec, name)}
    return sorted(cache for cache in found if not any(other.at in cache.at.parents for other in found))


def _located(sandbox_spec: SandboxSpec, name: str) -> Iterator[Cache]:
    usual, variables = Path(sandbox_spec.user_home, name), _PASSED_IN.get(name, ())
    passed = [sandbox_spec.toolchain_env.get(variable, "").split(os.pathsep)[0] for variable in variables]
    yield from (Cache(Path(each), Path(each)) for each in passed if os.path.isabs(each))
    if not (passed and passed[0]):
        moves = ((sandbox_spec.cache_env.get(variable, ""), start) for start, variable in _MOVED_BY.items())
        moved = (
            Path(to, Path(name).relative_to(start))
            for to, start in moves
            if os.path.isabs(to) and Path(name).is_relative_to(start)
        )
        yield Cache(usual, next(moved, usual))
