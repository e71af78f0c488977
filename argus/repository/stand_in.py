"""Stand-ins for the user's checkout, on a machine that has only what the store carries. No agent can write to one."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from argus.core.workspace import SandboxSpec
from argus.repository import layers, paths
from argus.repository.origin import Origin
from argus.repository.shared_branch import SharedBranch
from argus.system import durability
from argus.system.files import delete_tree
from argus.system.git import Git


def base_files(sandbox_spec: SandboxSpec, origin: Origin, folder: Path) -> None:
    """A mission's base, with the ignored files that came along."""
    _build_once(folder, lambda draft: _write_files(sandbox_spec, origin, draft))


def repository(sandbox_spec: SandboxSpec, origin: Origin, shared: SharedBranch, folder: Path) -> None:
    """The commit that a campaign began from, checked out with its history and the user's settings.

    Its files never change, so the attributes and ignore rules that count are the user's and never an agent's.
    """

    def build(draft: Path) -> None:
        settings, snapshots = shared.settings(), Git.private(sandbox_spec, origin.snapshots)
        _write_files(sandbox_spec, origin, draft)
        git, object_format = Git.unconfigured(draft), snapshots.text("rev-parse", "--show-object-format")
        git.run("init", "-q", "--template=", f"--object-format={object_format}", "-b", origin.base().branch or "main")
        for key, value in settings.config.items():
            git.run("config", key, value)
        if settings.shallow:
            (draft / ".git/shallow").write_text(settings.shallow)
        shared.receive(git, settings.start)
        refs = "".join(f"update {name} {to}\n" for name, to in {"HEAD": settings.start, **settings.tags}.items())
        git.run("update-ref", "--stdin", stdin=os.fsencode(refs))
        git.run("read-tree", settings.start)
        git.attempt("update-index", "-q", "--refresh")
        ignored = "".join(f"{paths.exclusion(piece.path)}\n" for piece in origin.pieces() if not piece.frozen)
        (draft / ".git/info").mkdir(exist_ok=True)
        (draft / ".git/info/exclude").write_bytes(origin.excludes.read_bytes() + os.fsencode(ignored))

    _build_once(folder, build)


def _write_files(sandbox_spec: SandboxSpec, origin: Origin, folder: Path) -> None:
    with Git.private(sandbox_spec, origin.snapshots).working_in(folder).with_spare_index(folder.parent) as git:
        git.run("read-tree", origin.base().tree)
        git.run("checkout-index", "--all")
    for piece in origin.pieces():
        if not paths.obstructed(folder, piece.path) and (piece.frozen or not os.path.lexists(folder / piece.path)):
            layers.copy_piece(piece, folder / piece.path)


def _build_once(folder: Path, build: Callable[[Path], None]) -> None:
    if folder.exists():
        return
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=f"{folder.name}~"))
    try:
        build(draft)
        durability.flush_tree(draft)
        draft.rename(folder)
    except OSError:
        if not folder.exists():  # otherwise another activity was quicker
            raise
    finally:
        delete_tree(draft)
