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

from argus.activities.sandbox import credentials, network, toolchains
from argus.activities.sandbox.backend import HISTORY, PYTHON, SCRATCH, SUPERVISOR, Cell, Inside, Mount, Mounting
from argus.activities.sandbox.supervisor.launch import PACKAGE, command_line
from argus.core.errors import InputError
from argus.system import programs
from argus.system.processes import Resident

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--as-pid-1")
_HARDWARE = ("/sys/devices/system/cpu", "/sys/devices/system/node")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CHOICES = "or pass `--sandbox docker`, or `--sandbox host` to run with no isolation at all."


class _Step(NamedTuple):
    """One option of bwrap's that puts something at a path."""

    at: Path
    options: tuple[str | Path, ...]


def _step(at: str | Path, *options: str | Path) -> _Step:
    return _Step(Path(at), (*options, at))


class Bubblewrap:
    own_system = False

    def diagnose(self) -> str | None:
        if sys.platform != "linux":
            return f"The bubblewrap sandbox needs Linux. Run Argus there, {_CHOICES}"
        try:
            complaint = _try()
        except InputError as error:
            return f"{error} Or pass `--sandbox host` to run with no isolation at all."
        if complaint is None:
            return None
        if _apparmor_forbids_namespaces():
            return (
                f"The bubblewrap sandbox cannot start here: {complaint}. AppArmor forbids user namespaces, as on "
                f"Ubuntu 24.04. Allow them for this one program:\n\n{_apparmor_fix(programs.ensure('bwrap'))}\n\n"
                f"Then try again, {_CHOICES}"
            )
        return (
            f"The bubblewrap sandbox cannot start here: {complaint}. It needs unprivileged user namespaces. Allow them "
            "(see the sysctls `user.max_user_namespaces` and `kernel.unprivileged_userns_clone`, or your "
            f"container's security options), {_CHOICES}"
        )

    def mounting(self, folder: Path) -> Mounting:
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            lower, upper, work = (tempfile.mkdtemp(dir=trial) for _ in range(3))
            return "read-only" if _try("--overlay-src", lower, "--overlay", upper, work, "/mnt") else "overlay"

    def inside(self, cell: Cell) -> Inside:
        return Inside(cell.site.repo, SCRATCH, HISTORY, cell.site.path, network.PROXY_ENV if cell.network else {})

    def start(self, cell: Cell, listener: int) -> Resident:
        if not cell.network:
            return _spawn(cell, [listener])
        doors = [network.PROXY_DOOR, *network.direct_doors(cell.network)]
        with network.proxy_for(cell) as tether:
            return _spawn(cell, [listener, tether], json.dumps(doors))

    def keep(self, cell: Cell) -> str:
        return ""

    def clear(self, folder: Path) -> None:
        pass

    def stop(self, cell: Cell, supervisor: Resident) -> None:
        supervisor.stop(grace_seconds=0)


def _spawn(cell: Cell, inherited: list[int], *arguments: str) -> Resident:
    supervisor = [*command_line("server", python=PYTHON, package=SUPERVISOR), *map(str, inherited), *arguments]
    options = [*_ISOLATION, *_arranged(_file_system(cell)), "--remount-ro", "/", "--chdir", cell.site.repo]
    told, tell = os.pipe()
    with open(told, "rb") as info:
        with open(tell, "wb"):
            argv = [str(programs.ensure("bwrap")), *options, "--info-fd", str(tell), "--", *supervisor]
            outer = Resident.spawn(argv, log=cell.log, env={}, cwd=cell.folder, pass_fds=[*inherited, tell])
        try:
            # Ending bwrap itself would leave the sandbox running. It is process 1 that takes everything along.
            return Resident.of(json.load(info)["child-pid"])
        except (ValueError, psutil.Error):
            return outer


def _try(*options: str) -> str | None:
    """bwrap's complaint about an empty sandbox with these options, if it has one."""
    argv = [str(programs.ensure("bwrap")), *_ISOLATION, *_arranged(list(_system())), *options, "/bin/sh", "-c", ":"]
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


def _arranged(steps: list[_Step]) -> list[str]:
    """Outer paths first, so that nothing is buried by a later mount. At one path, the later step wins."""
    return [str(option) for step in sorted(steps, key=lambda step: len(step.at.parts)) for option in step.options]


def _system() -> Iterator[_Step]:
    for folder in toolchains.SYSTEM:
        if folder.is_symlink():
            yield _step(folder, "--symlink", os.readlink(folder))
        elif folder.is_dir():
            yield _step(folder, "--ro-bind", folder)
    yield from (_step(folder, "--ro-bind-try", folder) for folder in _HARDWARE)
    yield _step("/proc", "--proc")
    yield _step("/dev", "--dev")


def _file_system(cell: Cell) -> list[_Step]:
    found = toolchains.find(cell.site, online=bool(cell.network), installing=cell.setting_up)
    places = [place for place in sorted(found.places) if not any(map(place.is_relative_to, cell.hidden))]
    home = Path(cell.site.user_home).resolve()
    private = {Path("/tmp"): "tmp", Path("/var/tmp"): "var-tmp", home: "home"}
    steps = [*_system()]
    for at, name in private.items():
        if at != Path("/") and (at.is_dir() or not any(map(at.is_relative_to, toolchains.SYSTEM))):
            (cell.folder / name).mkdir()
            steps.append(_step(at, "--bind", cell.folder / name))
    links = found.links | ({Path(cell.site.user_home): str(home)} if os.path.islink(cell.site.user_home) else {})
    caches = dict(_placed(cell.caches, links, read_only=[*places, *toolchains.SYSTEM]))
    return [
        *steps,
        *(_step(link, "--symlink", target) for link, target in links.items() if link not in private),
        *(_step(place, "--ro-bind", place) for place in places),
        *(step for at, mount in caches.items() for step in _cache(cell, at, mount)),
        *_secrets_masked(cell, places, covered=[home, Path(cell.site.repo)]),
        _step(SUPERVISOR, "--ro-bind", PACKAGE),
        _step(HISTORY, "--ro-bind", cell.history),
        _step(SCRATCH, "--bind", cell.scratch),
        _step(cell.site.repo, "--bind", cell.copy),
        *(step for mount in cell.mounts for step in _mounted(cell, mount)),
    ]


def _placed(caches: Iterable[Mount], links: Collection[Path], read_only: list[Path]) -> Iterator[tuple[Path, Mount]]:
    """bwrap mounts nothing through a link, and can make no mount point in what is read-only."""
    for mount in caches:
        at = Path(mount.path)
        at = at.resolve() if any(step in links for step in (at, *at.parents)) else at
        if at.is_dir() or not any(map(at.is_relative_to, read_only)):
            yield at, mount


def _cache(cell: Cell, at: Path, mount: Mount) -> Iterator[_Step]:
    yield _step(at, "--bind", mount.changes) if mount.changes and not mount.sources else _layered(cell, at, mount)
    for source in mount.sources[:1]:
        secrets = (secret for secret in credentials.beside_toolchain(source) if not secret.is_symlink())
        yield from (_step(at / each.relative_to(source), "--ro-bind", cell.blank(like=each)) for each in secrets)


def _secrets_masked(cell: Cell, places: list[Path], covered: list[Path]) -> Iterator[_Step]:
    secrets = {*cell.hidden, *credentials.in_configuration("/etc"), *credentials.in_configuration("/usr/local/etc")}
    secrets.update(secret.resolve() for place in places for secret in credentials.beside_toolchain(place))
    shown = {*toolchains.SYSTEM, *places}
    for secret in sorted(secrets):
        # The nearest mount above it decides whether it can be seen at all.
        nearest = next((above for above in secret.parents if above in shown or above in covered), None)
        if nearest in shown and secrets.isdisjoint(secret.parents) and os.path.exists(secret):
            yield _step(secret, "--ro-bind", cell.blank(like=secret))


def _mounted(cell: Cell, mount: Mount) -> Iterator[_Step]:
    at = Path(cell.site.repo, mount.path)
    yield _layered(cell, at, mount)
    yield from (_step(at / name, "--ro-bind", blank) for name, blank in mount.masks(cell))


def _layered(cell: Cell, at: Path, mount: Mount) -> _Step:
    if not mount.changes:
        return _step(at, "--ro-bind", mount.sources[0])
    work = tempfile.mkdtemp(dir=cell.folder, prefix="overlay-")
    layers = [option for source in mount.sources for option in ("--overlay-src", str(source))]
    return _step(at, *layers, "--overlay", mount.changes, work)
