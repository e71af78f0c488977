"""The back end for any machine with a Docker engine: one long-lived container for each workspace.

engine   reaching the engine, and finding what is ours by its labels
images   what a container starts from
bridge   the local process that relays a container's connections
"""

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from argus.activities.sandbox import network
from argus.activities.sandbox.backend import HISTORY, SCRATCH, SUPERVISOR, InnerPaths, Mounting, SandboxInstance
from argus.activities.sandbox.bubblewrap import Bubblewrap
from argus.activities.sandbox.docker import images
from argus.activities.sandbox.docker.engine import FOLDER_LABEL, ROOT_CAPABILITIES, Engine, docker_errors
from argus.activities.sandbox.supervisor.launch import PACKAGE, command_line
from argus.core.errors import InputError
from argus.core.workspace import SandboxSpec
from argus.system.processes import BackgroundProcess

_MOST_PROCESSES = 4_096
_SHARED_MEMORY = "1g"
_AS_ROOT = "as-root"
_TRUST_ANY_OWNER = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}
"""The image's git configuration says the same, but test suites often tell git to ignore it."""


class Docker:
    own_system = True

    def __init__(self, sandbox_spec: SandboxSpec) -> None:
        self._sandbox_spec, self._engine = sandbox_spec, Engine(sandbox_spec.docker_host)

    def diagnose(self) -> str | None:
        try:
            with docker_errors("Docker does not answer"):
                self._engine.api.ping()
        except InputError as error:
            # Docker is the default where bubblewrap cannot run, and that may be the easier one to fix.
            other = Bubblewrap().diagnose() if sys.platform == "linux" else None
            advice = "Start it, set DOCKER_HOST, or pass `--sandbox host` to run with no isolation at all."
            return " ".join(filter(None, [str(error), advice, other]))
        return None

    def mounting(self, folder: Path) -> Mounting:
        return "read-only"

    def system_version(self, sandbox_spec: SandboxSpec) -> str | None:
        return images.prepared(self._engine, sandbox_spec.image).id

    def inside(self, instance: SandboxInstance) -> InnerPaths:
        env = {"HOME": images.HOME, **(network.PROXY_ENV if instance.network else {})}
        if "GIT_CONFIG_COUNT" not in instance.sandbox_spec.env:
            env |= _TRUST_ANY_OWNER
        return InnerPaths(instance.repo, SCRATCH, HISTORY, None, env)

    def start(self, instance: SandboxInstance, listener: int) -> BackgroundProcess:
        base, sandbox_spec = images.prepared(self._engine, self._sandbox_spec.image), self._sandbox_spec
        addresses = [network.PROXY_ADDRESS, *network.forwarded_ports(instance.network)] if instance.network else []
        local = (f"{sandbox_spec.repo}/{folder}" for folder in (".venv/bin", "node_modules/.bin"))
        if instance.setting_up:
            (instance.folder / _AS_ROOT).write_text(base.id)
        with docker_errors(f"A container of {sandbox_spec.image} could not be made"):
            self._engine.api.create_container(
                instance.image or base.id,
                name=_name(instance),
                entrypoint=command_line("contained", python=base.python, package=SUPERVISOR),
                command=[json.dumps(addresses)],
                user="0:0" if instance.setting_up else self._engine.user,
                working_dir=sandbox_spec.repo,
                environment={"PATH": ":".join([*local, base.path])},
                labels={FOLDER_LABEL: str(instance.folder.resolve())},
                stdin_open=True,
                healthcheck={"test": ["NONE"]},
                host_config=self._host_config(instance, base),
            )
        settings = network.ProxySettings.for_instance(instance, listener).model_dump_json()
        argv = [sys.executable, "-P", "-m", f"{__name__}.bridge", sandbox_spec.docker_host, _name(instance), settings]
        env = {name: value for name, value in os.environ.items() if name.startswith(("HOME", "PYTHONPATH", "DOCKER_"))}
        return BackgroundProcess.spawn(
            argv, log=instance.log, env=env | network.proxies_env(instance), cwd=Path("/"), pass_fds=[listener]
        )

    def save_image(self, instance: SandboxInstance) -> str:
        return images.committed(self._engine, _name(instance))

    def stop(self, instance: SandboxInstance, supervisor: BackgroundProcess) -> None:
        """What `setup` made as root is given to the user, who could not otherwise even delete it."""
        self._engine.remove(_name(instance))
        supervisor.stop(grace_seconds=0)
        with suppress(FileNotFoundError):
            image = (instance.folder / _AS_ROOT).read_text()
            folders = [instance.copy, instance.scratch, instance.folder / "tmp"]
            mounts = [_bind(folder, f"/mnt/{number}", writable=True) for number, folder in enumerate(folders)]
            with docker_errors(f"The files that `setup` made as root in {instance.folder} could not be given to you"):
                script = f"chown -hR {self._engine.user} /mnt/*"
                self._engine.remove(self._engine.run(image, script, instance.folder, mounts)[0])
            (instance.folder / _AS_ROOT).unlink()

    def clear(self, folder: Path) -> None:
        self._engine.reap(folder)

    def _host_config(self, instance: SandboxInstance, base: images.BaseImage) -> Any:
        limits = self._sandbox_spec.limits
        memory = limits.memory_mb and limits.memory_mb * 1024 * 1024
        return self._engine.api.create_host_config(
            mounts=_mounts(instance, base),
            network_mode="none",
            cap_drop=["ALL"],
            cap_add=ROOT_CAPABILITIES if instance.setting_up else None,
            security_opt=["no-new-privileges"],
            pids_limit=limits.processes or _MOST_PROCESSES,
            mem_limit=memory,
            memswap_limit=memory,
            nano_cpus=limits.cpus and int(limits.cpus * 1e9),
            shm_size=_SHARED_MEMORY,
            device_requests=[gpu_request(limits.gpus)] if limits.gpus else None,
            auto_remove=True,
            init=False,
            log_config={"type": "none"},
        )


def gpu_request(gpus: int | str) -> dict[str, Any]:
    """As `docker run --gpus` makes it."""
    return {"Driver": "", "Count": -1 if gpus == "all" else gpus, "Capabilities": [["gpu"]]}


def _name(instance: SandboxInstance) -> str:
    return f"argus-{sha256(os.fsencode(instance.folder.resolve())).hexdigest()[:16]}"


def _bind(source: Path | str, target: str, *, writable: bool = False) -> dict[str, Any]:
    return {"Type": "bind", "Source": os.path.realpath(source), "Target": target, "ReadOnly": not writable}


def _mounts(instance: SandboxInstance, base: images.BaseImage) -> list[dict[str, Any]]:
    (tmp := instance.folder / "tmp").mkdir()
    tmp.chmod(0o1777)
    if Path(instance.repo).is_relative_to("/tmp"):  # or the engine would make the way to it, as root
        (tmp / Path(instance.repo).relative_to("/tmp")).mkdir(parents=True)
    mounts = [
        _bind(tmp, "/tmp", writable=True),
        _bind(instance.copy, instance.repo, writable=True),
        _bind(instance.scratch, SCRATCH, writable=True),
        _bind(instance.history, HISTORY),
        _bind(PACKAGE, SUPERVISOR),
        *(
            [_bind(images.fallback_python(), images.FALLBACK_PYTHON)]
            if base.python.startswith(images.FALLBACK_PYTHON)
            else []
        ),
    ]
    for mount in instance.mounts:
        at = f"{instance.repo}/{mount.path}"
        mounts.append(_bind(mount.sources[0], at))
        mounts += [_bind(blank, f"{at}/{name}") for name, blank in mount.masks(instance)]
    return mounts
