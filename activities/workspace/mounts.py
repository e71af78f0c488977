"""Putting a layer into a sandbox's copy, by copying or mounting it, and reading back the layer that `setup` left."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from argus.activities.sandbox import Mount, Mounting, SandboxInstance, caches
from argus.repository.layers import COPYABLE_BYTES, Layer, Piece, copy_piece, is_cache, measured
from argus.repository.paths import obstructed, within
from argus.system.git import Git


def add_layer(
    instance: SandboxInstance, pieces: Iterable[Piece], mounting: Callable[[], Mounting]
) -> tuple[Mount, ...]:
    """Add a layer to a fresh copy, and return what is left for the sandbox to mount. The tree wins any clash."""
    mounts: list[Mount] = []
    for piece in pieces:
        target, source = instance.copy / piece.path, Path(piece.sources[0])
        if obstructed(instance.copy, piece.path) or not os.path.lexists(source):
            continue
        if piece.frozen and not target.is_symlink() and target.is_dir() == source.is_dir():
            if target.is_file():
                target.unlink()
        elif os.path.lexists(target):
            continue
        if mount := _mount_for(piece, instance.folder / "changes" / str(len(mounts)), mounting):
            mounts.append(mount)
            target.parent.mkdir(parents=True, exist_ok=True)
            (target.mkdir if source.is_dir() else target.touch)(exist_ok=True)
        else:
            copy_piece(piece, target)
    return tuple(mounts)


def _mount_for(piece: Piece, changes: Path, mounting: Callable[[], Mounting]) -> Mount | None:
    sources = tuple(map(Path, piece.sources))
    is_folder = sources[0].is_dir()
    if not (piece.large or (piece.frozen and is_folder)) or mounting() == "none":
        return None
    if piece.frozen or not is_folder:
        return Mount(piece.path, sources, masked=piece.masked)
    if mounting() == "overlay" and not changes.is_relative_to(sources[0]):  # Layers may not overlap.
        changes.mkdir(parents=True)
        return Mount(piece.path, sources, changes, piece.masked)
    return Mount(piece.path, sources, masked=piece.masked) if piece.size_bytes > COPYABLE_BYTES else None


def after_setup(instance: SandboxInstance, git: Git, before: Iterable[Piece]) -> tuple[Piece, ...]:
    """The layer that `setup` left in a sandbox: all that is in the copy and not in its tree."""
    mounts = {mount.path: mount for mount in instance.mounts}
    kept = {piece.path: piece for piece in before if piece.frozen or piece.path in mounts}
    for path, mount in mounts.items():
        if mount.changes:
            kept[path] = replace(kept[path], sources=(*kept[path].sources, str(mount.changes)))
    status = git.status()
    made = [path.rstrip("/") for path in (*status.ignored, *status.untracked)]
    fresh = [measured(path, instance.copy / path) for path in made if not within(path, kept) and not is_cache(path)]
    # Mounts go last: one of them may lie inside a folder that is copied.
    return (*fresh, *kept.values())


def cache_mounts(instance: SandboxInstance, layer: Layer, mounting: Callable[[], Mounting]) -> tuple[Mount, ...]:
    """The user's caches, with what installs have added on top. Without overlays, one that exists is read-only."""
    added, mounts = {piece.path: piece.sources for piece in layer.caches}, list[Mount]()
    for at, source in caches.of(instance.sandbox_spec, layer.toolchains):
        real, repo = source.resolve(), Path(instance.sandbox_spec.repo)
        if any(
            real.is_relative_to(place) or place.is_relative_to(real)
            for place in (*instance.hidden, repo, instance.folder)
        ):
            continue
        sources = (*[real] * real.is_dir(), *map(Path, added.get(str(at), ())))
        if not (sources or instance.setting_up):
            continue
        if not sources or mounting() == "overlay":
            (changes := instance.folder / "caches" / str(len(mounts))).mkdir(parents=True)
            mounts.append(Mount(str(at), sources, changes))
        else:
            mounts.append(Mount(str(at), sources[-1:]))
    return tuple(mounts)


def caches_after_setup(instance: SandboxInstance, before: Iterable[Piece]) -> tuple[Piece, ...]:
    added = {piece.path: piece.sources for piece in before}
    for mount in instance.caches:
        if mount.changes and any(mount.changes.iterdir()):
            added[mount.path] = (*added.get(mount.path, ()), str(mount.changes))
    return tuple(Piece(path, sources) for path, sources in added.items())
