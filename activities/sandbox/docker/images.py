"""What a container starts from: the contract's image, made fit for this user, with the result of `setup` on top."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from argus.activities.sandbox.docker.engine import Engine, docker_errors
from argus.core.errors import InputError
from argus.system import programs

HOME = "/home/argus"
FALLBACK_PYTHON = "/run/argus/python"
_PYTHON = "argus.python"
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Docker Desktop shows a mount as another user's, and git then refuses it. Older versions of git read `safe.directory`
# from files alone, and a git that was built with another prefix does not read /etc/gitconfig.
_PREPARE = """
mkdir -p {home}
for file in /etc/gitconfig {home}/.gitconfig; do printf '\\n[safe]\\n\\tdirectory = *\\n' >> "$file"; done
chown {user} {home} {home}/.gitconfig
grep -q '^[^:]*:[^:]*:{uid}:' /etc/passwd || echo 'argus:x:{user}::{home}:/bin/sh' >> /etc/passwd
python3 -I -c 'import ctypes, sys; assert sys.version_info >= (3, 11); print(sys._base_executable)' && exit
for loader in /lib64/ld-linux*.so.* /lib/ld-linux*.so.*; do [ -e "$loader" ] && echo {spare}/bin/python3 && exit; done
"""


class BaseImage(NamedTuple):
    id: str
    python: str
    """The supervisor's interpreter."""
    path: str


def prepared(engine: Engine, name: str) -> BaseImage:
    """With a home and an account for this user. It is made once for an image, and shared by all missions."""
    import docker.errors

    with docker_errors(f"The image {name} cannot be used"):
        try:
            image = engine.api.inspect_image(name)
        except docker.errors.NotFound:
            engine.api.pull(name)
            image = engine.api.inspect_image(name)
        script = _PREPARE.format(home=HOME, user=engine.user, uid=engine.user.partition(":")[0], spare=FALLBACK_PYTHON)
        tag = sha256(f"{image['Id']} {script}".encode()).hexdigest()[:16]
        with suppress(docker.errors.NotFound):
            return _base(engine.api.inspect_image(f"argus-base:{tag}"))
        container, python = engine.run(image["Id"], script, None)
        try:
            if not python.strip():
                raise InputError(
                    f"The image {name} has neither Python 3.11 nor glibc. Use one that is based on Debian."
                )
            made = engine.api.commit(container, "argus-base", tag, conf={"Labels": {_PYTHON: python.strip()}})
        finally:
            engine.remove(container)
        return _base(engine.api.inspect_image(made["Id"]))


def committed(engine: Engine, container: str) -> str:
    """The image is tagged so that `docker image prune` keeps it, and labelled so that Argus can remove it."""
    with docker_errors("The result of `setup` could not be kept"):
        engine.api.exec_start(engine.api.exec_create(container, ["chown", "-hR", engine.user, HOME], user="0:0"))
        return str(engine.api.commit(container, "argus-setup", token_hex(8))["Id"])


def fallback_python() -> Path:
    """For an image that has no Python of its own."""
    return programs.ensure("linux-python").parents[1]


def _base(image: dict[str, Any]) -> BaseImage:
    variables = dict(each.partition("=")[::2] for each in image["Config"].get("Env") or ())
    return BaseImage(image["Id"], image["Config"]["Labels"][_PYTHON], variables.get("PATH") or _USUAL_PATH)
