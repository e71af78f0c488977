"""A mission's snapshots on their way to a replay. What the user's repository has already is left out."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from argus.core.values import Tree
from argus.core.workspace import Base, SandboxSpec
from argus.store.snapshot_packs import SnapshotPacks
from argus.system.git import Git


class SnapshotPack(NamedTuple):
    base: Base
    pack: bytes


def inherited(
    packs: SnapshotPacks, mission: str, sandbox_spec: SandboxSpec, base: Base, trees: Iterable[Tree]
) -> SnapshotPack:
    """The earlier mission's folder is only read. If `gc` clears it meanwhile, the next try finds the pack."""
    repository = packs.repository(mission)
    return SnapshotPack(base, packed(sandbox_spec, repository, base, trees) if repository else packs.pack(mission))


def packed(sandbox_spec: SandboxSpec, repository: Path, base: Base, trees: Iterable[Tree]) -> bytes:
    git = Git.private(sandbox_spec, repository)
    wanted = [base.tree, *trees, *([f"^{base.head}^{{tree}}"] if base.head else [])]
    objects = git.run("rev-list", "--objects", "--missing=allow-any", "--stdin", stdin="\n".join(wanted).encode())
    return git.run("pack-objects", "--stdout", "-q", stdin=objects.stdout).stdout
