"""Starting a mission's server so that, where the user's checkout would be, it finds the mission's copy.

It runs outside the sandbox, so it must not run what an agent wrote. The program comes from the user's
checkout, read-only, and the copy's `.git`, whose configuration can name programs, is hidden.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from argus.activities.workspace.programs import environment
from argus.activities.workspace.programs import programs as run_by
from argus.core.extensions import McpLaunch
from argus.core.workspace import SandboxSpec
from argus.system import programs

ENVIRONMENTS = (".venv", "venv", "node_modules")


def on_the_copy(launch: McpLaunch, sandbox_spec: SandboxSpec, copy: Path, stand_in: Path | None = None) -> McpLaunch:
    """`stand_in` has the user's files, on a machine that does not have their checkout."""
    repo = Path(sandbox_spec.repo)
    checkout = stand_in or repo
    path = [each for each in sandbox_spec.path.split(os.pathsep) if os.path.isabs(each)]
    env = {**environment(sandbox_spec), "PATH": os.pathsep.join(path), "PYTHONSAFEPATH": "1", **launch.env}
    own = _programs(launch, repo, checkout)
    if sandbox_spec.sandbox != "bubblewrap":

        def moved(word: str) -> str:
            name = os.path.relpath(repo / word, repo)
            return str(checkout / name) if name in own else word.replace(sandbox_spec.repo, str(copy))

        env |= {name: moved(value) for name, value in launch.env.items()}
        return launch.but(command=moved(launch.command), args=tuple(map(moved, launch.args)), env=env)
    used = {name for name in ENVIRONMENTS if (checkout / name).is_dir() and not (copy / name).is_symlink()}
    pinned = [*used, *(name for name in own if name.partition("/")[0] not in used)]
    options = [
        *_machine_with_room_for(repo),
        *("--bind", str(copy), sandbox_spec.repo, "--chdir", sandbox_spec.repo, "--die-with-parent"),
        *(("--tmpfs", f"{sandbox_spec.repo}/.git") if (copy / ".git").is_dir() else ()),
        *(word for name in pinned for word in ("--ro-bind", str(checkout / name), str(repo / name))),
    ]
    return launch.but(
        command=str(programs.ensure("bwrap")), args=(*options, "--", launch.command, *launch.args), env=env
    )


def _machine_with_room_for(repo: Path) -> Iterator[str]:
    """A missing mount point would be made on the machine itself, so the folder above it is rebuilt in memory."""
    if os.path.isdir(repo):
        yield from ("--dev-bind", "/", "/")
        return
    above = next(folder for folder in repo.parents if os.path.isdir(folder)).resolve()
    if above != Path("/"):
        yield from ("--dev-bind", "/", "/", "--tmpfs", str(above))
    with suppress(PermissionError):  # such as another user's home
        for entry in map(str, above.iterdir()):
            is_link = os.path.islink(entry)
            yield from ("--symlink", os.readlink(entry), entry) if is_link else ("--dev-bind-try", entry, entry)


def _programs(launch: McpLaunch, repo: Path, checkout: Path) -> set[str]:
    words = [word.removeprefix(f"{repo}/") for word in (launch.command, *launch.args)]
    files = {os.path.normpath(word) for word in words if not os.path.isabs(word) and os.path.isfile(checkout / word)}
    return run_by(words, files, {})
