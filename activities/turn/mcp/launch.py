"""Starting a mission's server so that, where the user's checkout would be, it finds the mission's copy.

It runs outside the sandbox, so it must not run what an agent wrote. The program comes from the user's
checkout, read-only, and the copy's `.git`, whose configuration can name programs, is hidden.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from argus.activities.workspace.programs import environment
from argus.activities.workspace.programs import programs as run_by
from argus.core.extensions import McpLaunch
from argus.core.workspace import SandboxSpec
from argus.system import programs

_ENVIRONMENTS = (".venv", "venv", "node_modules")


def on_the_copy(launch: McpLaunch, sandbox_spec: SandboxSpec, copy: Path) -> McpLaunch:
    repo = Path(sandbox_spec.repo)
    path = [each for each in sandbox_spec.path.split(os.pathsep) if os.path.isabs(each)]
    env = {**environment(sandbox_spec), "PATH": os.pathsep.join(path), "PYTHONSAFEPATH": "1", **launch.env}
    own = set(_programs(launch, repo))
    if sandbox_spec.sandbox != "bubblewrap":

        def moved(word: str) -> str:
            return str(repo / word) if repo / word in own else word.replace(sandbox_spec.repo, str(copy))

        env |= {name: moved(value) for name, value in launch.env.items()}
        return launch.but(command=moved(launch.command), args=tuple(map(moved, launch.args)), env=env)
    used = {repo / name for name in _ENVIRONMENTS if (repo / name).is_dir() and not (copy / name).is_symlink()}
    pinned = [*used, *(file for file in own if used.isdisjoint(file.parents))]
    options = [
        *(
            "--dev-bind",
            "/",
            "/",
            "--bind",
            str(copy),
            sandbox_spec.repo,
            "--chdir",
            sandbox_spec.repo,
            "--die-with-parent",
        ),
        *(("--tmpfs", f"{sandbox_spec.repo}/.git") if (copy / ".git").is_dir() else ()),
        *(word for each in pinned for word in ("--ro-bind", str(each), str(each))),
    ]
    return launch.but(
        command=str(programs.ensure("bwrap")), args=(*options, "--", launch.command, *launch.args), env=env
    )


def _programs(launch: McpLaunch, repo: Path) -> Iterator[Path]:
    words = [word.removeprefix(f"{repo}/") for word in (launch.command, *launch.args)]
    files = {os.path.normpath(word) for word in words if not os.path.isabs(word) and os.path.isfile(repo / word)}
    return (repo / name for name in run_by(words, files, {}))
