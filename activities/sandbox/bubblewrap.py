"""The Linux back end: new namespaces of every kind, no capabilities, and a file system put together from nothing."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from argus.activities.sandbox import network, toolchains
from argus.activities.sandbox.backend import (
    HISTORY,
    PYTHON,
    SCRATCH,
    SUPERVISOR,
    InnerPaths,
    Mount,
    Mounting,
    SandboxInstance,
)
from argus.activities.sandbox.supervisor.launch import PACKAGE, command_line
from argus.core.errors import InputError
from argus.core.workspace import SandboxSpec
from argus.system import programs, secret_files
from argus.system.processes import BackgroundProcess

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL")
_HARDWARE = ("/sys/devices/system/cpu", "/sys/devices/system/node")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CHOICES = "or pass `--sandbox docker`, or `--sandbox host` to run with no isolation at all."


class _MountStep(NamedTuple):
    """One option of bwrap's that puts something at a path."""

    at: Path
    options: tuple[str | Path, ...]


def _step(at: str | Path, *options: str | Path) -> _MountStep:
    return _MountStep(Path(at), (*options, at))


class Bubblewrap:
    own_system = False

    def diagnose(self) -> str | None:
        if sys.platform != "linux":
            return f"The bubblewrap sandbox needs Linux. Run Argus there, {_CHOICES}"
        try:
            problem = _trial_error()
        except InputError as error:
            return f"{error} Or pass `--sandbox host` to run with no isolation at all."
        if problem is None:
            return None
        if _apparmor_forbids_namespaces():
            return (
                f"The bubblewrap sandbox cannot start here: {problem}. AppArmor forbids user namespaces, as on "
                f"Ubuntu 24.04. Allow them for this one program:\n\n{_apparmor_fix(programs.ensure('bwrap'))}\n\n"
                f"Then try again, {_CHOICES}"
            )
        return (
            f"The bubblewrap sandbox cannot start here: {problem}. It needs unprivileged user namespaces. Allow them "
            "(see the sysctls `user.max_user_namespaces` and `kernel.unprivileged_userns_clone`, or your "
            f"container's security options), {_CHOICES}"
        )

    def mounting(self, folder: Path) -> Mounting:
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            lower, upper, work = (tempfile.mkdtemp(dir=trial) for _ in range(3))
            return "read-only" if _trial_error("--overlay-src", lower, "--overlay", upper, work, "/mnt") else "overlay"

    def system_version(self, sandbox_spec: SandboxSpec) -> str | None:
        return repr(toolchains.last_installs(sandbox_spec))

    def inside(self, instance: SandboxInstance) -> InnerPaths:
        env = network.PROXY_ENV if instance.network else {}
        return InnerPaths(instance.repo, SCRATCH, HISTORY, instance.sandbox_spec.path, env)

    def start(self, instance: SandboxInstance, listener: int) -> BackgroundProcess:
        if not instance.network:
            return _spawn(instance, [listener])
        addresses = [network.PROXY_ADDRESS, *network.forwarded_ports(instance.network)]
        with network.proxy_for(instance) as control:
            return _spawn(instance, [listener, control], json.dumps(addresses))

    def save_image(self, instance: SandboxInstance) -> str:
        return ""

    def clear(self, folder: Path) -> None:
        pass

    def stop(self, instance: SandboxInstance, supervisor: BackgroundProcess) -> None:
        supervisor.stop(grace_seconds=0)


def one_command(instance: SandboxInstance, folder: Path, command: str) -> list[str]:
    """What runs a shell command in a sandbox of its own, which ends with it."""
    options = [*_options(instance), "--die-with-parent", "--chdir", str(folder), "--setenv", "TMPDIR", "/tmp"]
    return [str(programs.ensure("bwrap")), *options, "--", "bash", "-c", command]


def _options(instance: SandboxInstance) -> list[str]:
    return [*_ISOLATION, *_in_mount_order(_file_system(instance)), "--remount-ro", "/"]


def _spawn(instance: SandboxInstance, inherited: list[int], *arguments: str) -> BackgroundProcess:
    supervisor = [*command_line("server", python=PYTHON, package=SUPERVISOR), *map(str, inherited), *arguments]
    options = [*_options(instance), "--as-pid-1", "--chdir", instance.repo]
    info_reader, info_writer = _unbreakable_pipe()
    with open(info_reader, "rb") as info:
        with open(info_writer, "wb"):
            argv = [str(programs.ensure("bwrap")), *options, "--info-fd", str(info_writer), "--", *supervisor]
            outer = BackgroundProcess.spawn(
                argv, log=instance.log, env={}, cwd=instance.folder, pass_fds=[*inherited, info_writer]
            )
        try:
            # Ending bwrap itself would leave the sandbox running. It is process 1 that takes everything along.
            return BackgroundProcess.of(json.load(info)["child-pid"])
        except (ValueError, psutil.Error):
            return outer


def _unbreakable_pipe() -> tuple[int, int]:
    """If the worker died before it read, SIGPIPE would end bwrap, whose child would wait for it for ever."""
    reader, writer = os.pipe()
    with open(writer, "wb"):
        return reader, os.open(f"/proc/self/fd/{writer}", os.O_RDWR)


def _trial_error(*options: str) -> str | None:
    """bwrap's complaint about an empty sandbox with these options, if it has one."""
    argv = [
        str(programs.ensure("bwrap")),
        *_ISOLATION,
        *_in_mount_order(list(_system())),
        *options,
        "/bin/sh",
        "-c",
        ":",
    ]
    try:
        done = subprocess.run(argv, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace").strip().rstrip(".") or f"exit code {done.returncode}"


def _apparmor_forbids_namespaces() -> bool:
    return os.access(_APPARMOR_SWITCH, os.R_OK) and _APPARMOR_SWITCH.read_text().strip() == "1"


def _apparmor_fix(bwrap: Path) -> str:
    profile = f'abi <abi/4.0>, profile argus-bwrap "{bwrap.resolve()}" flags=(unconfined) {{ userns, }}'
    file = "/etc/apparmor.d/argus-bwrap"
    return f"  echo {shlex.quote(profile)} | sudo tee {file}\n  sudo apparmor_parser -r {file}"


def _in_mount_order(steps: list[_MountStep]) -> list[str]:
    """Outer paths first, so that nothing is buried by a later mount. At one path, the later step wins."""
    return [str(option) for step in sorted(steps, key=lambda step: len(step.at.parts)) for option in step.options]


def _system() -> Iterator[_MountStep]:
    for folder in toolchains.SYSTEM:
        if folder.is_symlink():
            yield _step(folder, "--symlink", os.readlink(folder))
        elif folder.is_dir():
            yield _step(folder, "--ro-bind", folder)
    yield from (_step(folder, "--ro-bind-try", folder) for folder in _HARDWARE)
    yield _step("/proc", "--proc")
    yield _step("/dev", "--dev")


def _file_system(instance: SandboxInstance) -> list[_MountStep]:
    found = toolchains.find(instance.sandbox_spec, online=bool(instance.network), installing=instance.setting_up)
    places = [place for place in sorted(found.places) if not any(map(place.is_relative_to, instance.hidden))]
    home = Path(instance.sandbox_spec.user_home).resolve()
    private = {Path("/tmp"): "tmp", Path("/var/tmp"): "var-tmp", home: "home"}
    steps = [*_system()]
    for at, name in private.items():
        if at != Path("/") and (at.is_dir() or not any(map(at.is_relative_to, toolchains.SYSTEM))):
            (instance.folder / name).mkdir(exist_ok=True)
            steps.append(_step(at, "--bind", instance.folder / name))
    user_home = instance.sandbox_spec.user_home
    links = found.links | ({Path(user_home): str(home)} if os.path.islink(user_home) else {})
    caches = dict(_mount_points(instance.caches, links, read_only=[*places, *toolchains.SYSTEM]))
    return [
        *steps,
        *(_step(link, "--symlink", target) for link, target in links.items() if link not in private),
        *(_step(place, "--ro-bind", place) for place in places),
        *(step for at, mount in caches.items() for step in _cache(instance, at, mount)),
        *_secrets_masked(instance, places, covered=[home, Path(instance.repo)]),
        _step(SUPERVISOR, "--ro-bind", PACKAGE),
        _step(HISTORY, "--ro-bind", instance.history),
        _step(SCRATCH, "--bind", instance.scratch),
        _step(instance.repo, "--bind", instance.copy),
        *(step for mount in instance.mounts for step in _mounted(instance, mount)),
    ]


def _mount_points(
    caches: Iterable[Mount], links: Collection[Path], read_only: list[Path]
) -> Iterator[tuple[Path, Mount]]:
    """bwrap mounts nothing through a link, and can make no mount point in what is read-only."""
    for mount in caches:
        at = Path(mount.path)
        at = at.resolve() if any(step in links for step in (at, *at.parents)) else at
        if at.is_dir() or not any(map(at.is_relative_to, read_only)):
            yield at, mount


def _cache(instance: SandboxInstance, at: Path, mount: Mount) -> Iterator[_MountStep]:
    yield _step(at, "--bind", mount.changes) if mount.changes and not mount.sources else _layered(instance, at, mount)
    for source in mount.sources[:1]:
        secrets = (secret for secret in secret_files.beside_toolchain(source) if not secret.is_symlink())
        yield from (_step(at / each.relative_to(source), "--ro-bind", instance.blank(like=each)) for each in secrets)


def _secrets_masked(instance: SandboxInstance, places: list[Path], covered: list[Path]) -> Iterator[_MountStep]:
    secrets = {
        *instance.hidden,
        *secret_files.in_configuration("/etc"),
        *secret_files.in_configuration("/usr/local/etc"),
    }
    secrets.update(secret.resolve() for place in places for secret in secret_files.beside_toolchain(place))
    shown = {*toolchains.SYSTEM, *places}
    for secret in sorted(secrets):
        # The nearest mount above it decides whether it can be seen at all.
        nearest = next((above for above in secret.parents if above in shown or above in covered), None)
        if nearest in shown and secrets.isdisjoint(secret.parents) and os.path.exists(secret):
            yield _step(secret, "--ro-bind", instance.blank(like=secret))


def _mounted(instance: SandboxInstance, mount: Mount) -> Iterator[_MountStep]:
    at = Path(instance.repo, mount.path)
    yield _layered(instance, at, mount)
    yield from (_step(at / name, "--ro-bind", blank) for name, blank in mount.masks(instance))


def _layered(instance: SandboxInstance, at: Path, mount: Mount) -> _MountStep:
    if not mount.changes:
        return _step(at, "--ro-bind", mount.sources[0])
    work = tempfile.mkdtemp(dir=instance.folder, prefix="overlay-")
    layers = [option for source in mount.sources for option in ("--overlay-src", str(source))]
    return _step(at, *layers, "--overlay", mount.changes, work)
