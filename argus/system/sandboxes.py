"""Which sandboxes this machine can run."""

import os
import sys
from contextlib import suppress
from typing import Any

from argus.core.errors import InputError
from argus.system import programs

_ENGINE_SECONDS = 900
"""Keeping the result of a large `setup` takes minutes."""


def bubblewrap_works() -> bool:
    if sys.platform != "linux":
        return False
    with suppress(InputError, OSError):
        return programs.can_isolate(programs.ensure("bwrap"))
    return False


def docker_host() -> str:
    """Where this shell's `docker` would find its engine. Empty for the usual socket."""
    import docker
    import docker.errors

    if host := os.environ.get("DOCKER_HOST"):
        return host
    with suppress(docker.errors.DockerException, OSError, ValueError):
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        return context.Host or "" if context and context.Name != "default" else ""
    return ""


def docker_api(host: str) -> Any:
    import docker
    import docker.utils

    options = docker.utils.kwargs_from_env({**os.environ, "DOCKER_HOST": host or docker_host()})
    api: Any = docker.APIClient(version="auto", timeout=_ENGINE_SECONDS, **options)
    # Otherwise the SDK puts the user's proxies, with their passwords, in containers.
    api._proxy_configs = type(api._proxy_configs)()
    return api
