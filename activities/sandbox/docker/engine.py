"""The Docker engine. Whatever Argus makes there carries the folder that it is for, and nothing else is ever removed."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from argus.core.errors import InputError
from argus.core.text import headline
from argus.system import sandboxes

FOLDER_LABEL = "argus.cell"
ROOT_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"]
"""What a package manager needs."""
_REMOVAL_SECONDS = 30


@contextmanager
def docker_errors(what: str) -> Iterator[None]:
    import docker.errors

    try:
        yield
    except (docker.errors.DockerException, OSError) as error:
        raise InputError(
            f"{what}: {headline(str(getattr(error, 'explanation', None) or error), 400).rstrip('.')}."
        ) from error


class Engine:
    def __init__(self, host: str) -> None:
        self.host = host

    @cached_property
    def api(self) -> Any:
        return sandboxes.docker_api(self.host)

    @cached_property
    def user(self) -> str:
        """Who a container must run as for its files to be this user's. Under a rootless engine, that is root."""
        rootless = any("rootless" in option for option in self.api.info().get("SecurityOptions") or ())
        return "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"

    def run(
        self, image: str, script: str, folder: Path | None, mounts: Sequence[dict[str, Any]] = ()
    ) -> tuple[str, str]:
        """Run a script as root, with no network. Returns the stopped container, and what it printed."""
        host_config = self.api.create_host_config(
            mounts=list(mounts),
            network_mode="none",
            cap_drop=["ALL"],
            cap_add=ROOT_CAPABILITIES,
            log_config={"type": "json-file"},
        )
        labels = {FOLDER_LABEL: str(folder.resolve()) if folder else ""}
        made = self.api.create_container(
            image, entrypoint=["/bin/sh", "-c"], command=[script], user="0:0", labels=labels, host_config=host_config
        )["Id"]
        try:
            self.api.start(made)
            self.api.wait(made)
            return made, self.api.logs(made, stderr=False).decode(errors="replace")
        except BaseException:
            self.remove(made)
            raise

    def remove(self, container: str) -> None:
        """Returns once it is gone. With the engine down, so are its containers."""
        import docker.errors

        deadline = time.monotonic() + _REMOVAL_SECONDS
        with suppress(docker.errors.DockerException, OSError):
            while time.monotonic() < deadline:
                try:
                    self.api.remove_container(container, force=True, v=True)
                    return
                except docker.errors.APIError as error:
                    if error.status_code != 409:  # the engine is removing it already
                        raise
                    time.sleep(0.02)

    def reap(self, folder: Path, *, only_orphans: bool = False) -> int:
        """Remove what was made for any folder below this one, or only for those that are gone."""
        import docker.errors

        def ours(found: list[dict[str, Any]]) -> list[str]:
            labelled = ((each["Id"], Path(each["Labels"][FOLDER_LABEL])) for each in found)
            below = ((name, place) for name, place in labelled if place.is_relative_to(folder.resolve()))
            return [name for name, place in below if not (only_orphans and place.exists())]

        with suppress(docker.errors.DockerException, OSError):
            containers = ours(self.api.containers(all=True, filters={"label": FOLDER_LABEL}))
            for container in containers:
                self.remove(container)
            for image in ours(self.api.images(filters={"label": FOLDER_LABEL})):
                with suppress(docker.errors.APIError):
                    self.api.remove_image(image, noprune=True)
            return len(containers)
        return 0
