"""Taking the user's working tree as a mission's base. The user's repository is only read."""

import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from argus.core.errors import InputError
from argus.core.mission.commits import TRAILER
from argus.core.text import headline, printable, sendable
from argus.core.values import Tree
from argus.core.workspace import Base, SandboxSpec
from argus.repository import committed, conversion, history, layers, paths, private_files
from argus.repository.layers import Piece
from argus.repository.origin import Origin
from argus.repository.paths import naming, within
from argus.repository.snapshot_pack import SnapshotPack
from argus.system.git import SUBMODULE, SYMLINK, Entry, Git, Status, create, joined
from argus.system.secret_patterns import find_secrets, holds_samples

_ENVIRONMENTS = (".venv", "node_modules")
_MOST_SUBJECTS = 15
_UNFINISHED = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
"""The files by which git remembers a command that has stopped half way."""


def capture(
    sandbox_spec: SandboxSpec, origin: Origin, hidden: Sequence[Path], snapshot_pack: SnapshotPack | None = None
) -> None:
    """With a `snapshot_pack` the base is an earlier mission's, and only ignored files come from the checkout."""
    user = Git.of_user(sandbox_spec)
    _require_repository(user, sandbox_spec.repo)
    head = _present(user, sandbox_spec, snapshot_pack.base.head) if snapshot_pack else _head(user, sandbox_spec)
    object_format = user.text("rev-parse", "--show-object-format")
    snapshots, past = (create(sandbox_spec, folder, object_format) for folder in (origin.snapshots, origin.history))
    if head:
        history.copy_ancestry(user, head, past, origin.history)
        # With HEAD's blobs at hand, an unchanged file is hashed and need not be stored again.
        shutil.copytree(origin.history / "objects/pack", origin.snapshots / "objects/pack", dirs_exist_ok=True)
    try:
        checkout = _Checkout(sandbox_spec, user, origin, hidden, head)
        tree = checkout.inherit(snapshots, snapshot_pack) if snapshot_pack else checkout.tree(snapshots)
        pieces = checkout.layer()
    except PermissionError as error:
        raise InputError(
            f"{error.filename} cannot be read. Make it readable or move it out of the repository."
        ) from error
    checked_out = user.optional("symbolic-ref", "-q", "HEAD") or ""
    branch = checked_out or "refs/heads/main"
    history.put_base_on_top(snapshots, past, origin.history, head=head, tree=tree, branch=branch)
    differences = [] if sandbox_spec.start else snapshots.differences(head or snapshots.empty_tree(), tree)
    uncommitted = _uncommitted(user, differences, checkout.status)
    if snapshot_pack:  # today's status says nothing of what was uncommitted then
        uncommitted = [new.path for _, new in differences if snapshot_pack.base.dirty]
    base = Base(head=head, tree=tree, dirty=bool(uncommitted), notes=tuple(checkout.notes))
    branch = snapshot_pack.base.branch if snapshot_pack else sendable(checked_out.removeprefix("refs/heads/"))
    base = base.but(branch=branch, subjects=_subjects(user, head) if head else ())
    origin.record(base, pieces, uncommitted, snapshots.stored_bytes())


def _subjects(user: Git, head: str) -> tuple[str, ...]:
    """Of commits by people. Bots have a style of their own."""
    options = ("--no-merges", "--no-show-signature", "--max-count=100", "--invert-grep", f"--grep=^{TRAILER}:")
    rows = (row.partition("\n") for row in user.records("log", "-z", *options, "--format=%an%n%s", head, "--"))
    return tuple(headline(subject, 100) for name, _, subject in rows if not name.endswith("[bot]"))[:_MOST_SUBJECTS]


def _require_repository(user: Git, repo: str) -> None:
    if not os.path.isdir(repo):
        raise InputError(f"{repo} is not a folder. Name a git repository with `--repo`.")
    found = user.attempt("rev-parse", "--show-toplevel")
    if found.returncode:
        raise InputError(
            f"{repo} is not a git working tree that can be used ({printable(found.stderr).strip()}). "
            "Run `git init` there, or name another folder with `--repo`."
        )
    if not os.path.samefile(top := os.fsdecode(found.stdout).removesuffix("\n"), repo):
        raise InputError(f"{repo} is not the top of its repository. Pass `--repo {top}`.")


def _present(user: Git, sandbox_spec: SandboxSpec, commit: str | None) -> str | None:
    if commit and user.optional("cat-file", "-e", commit) is None:
        raise InputError(f"The commit {commit[:12]} is no longer in {sandbox_spec.repo}.")
    return commit


def _head(user: Git, sandbox_spec: SandboxSpec) -> str | None:
    if sandbox_spec.start:
        return _present(user, sandbox_spec, sandbox_spec.start)
    if unmerged := {record.split("\t", 1)[1] for record in user.records("ls-files", "-z", "--unmerged")}:
        [conflicts] = naming(unmerged, f"{sandbox_spec.repo} has unmerged paths")
        raise InputError(f"{conflicts} Resolve them or abort the merge; `git status` says how.")
    for mark, command in _UNFINISHED.items():
        if (user.cwd / user.text("rev-parse", "--git-path", mark)).exists():
            raise InputError(
                f"{sandbox_spec.repo} has a {command} in progress, which a new branch could not carry on. "
                f"Finish it with `git {command} --continue`, or drop it with `git {command} --abort`."
            )
    return user.optional("rev-parse", "-q", "--verify", "HEAD^{commit}")


def _uncommitted(user: Git, differences: list[tuple[Entry, Entry]], status: Status) -> list[str]:
    """A file that differs from its blob only by conversion is no work of the user's."""
    quiet = [new.path for old, new in differences if old.mode == new.mode and new.path not in status.changed]
    only_converted = conversion.converted(user, quiet)
    return [new.path for _, new in differences if new.path not in only_converted]


class _Checkout:
    """Sorts the user's files into those of the base tree, those of its layer, and those that stay behind."""

    def __init__(
        self, sandbox_spec: SandboxSpec, user: Git, origin: Origin, hidden: Sequence[Path], head: str | None
    ) -> None:
        self._sandbox_spec, self._user, self._origin, self._hidden, self._head = (
            sandbox_spec,
            user,
            origin,
            hidden,
            head,
        )
        self._root = Path(sandbox_spec.repo)
        self._hidden_paths = {str(place.relative_to(self._root)) for place in hidden if self._root in place.parents}
        self._tracked: dict[str, Entry] = {}
        self._as_indexed: set[str] = set()
        """Taken from the index, whatever the working tree has."""
        self._read_index()
        self._write_excludes()
        self.status = user.configured({"core.excludesFile": origin.excludes}).status()
        self._carried = self._find_carried()
        self._frozen = self._find_frozen()
        self._untracked_for_layer: list[str] = []
        self._withheld: list[str] = []
        self._masked: list[str] = []
        self.notes: list[str] = []
        if sandbox_spec.start:
            self._keep_to(user.entries(sandbox_spec.start))

    def inherit(self, snapshots: Git, snapshot_pack: SnapshotPack) -> Tree:
        snapshots.run("unpack-objects", "-q", stdin=snapshot_pack.pack)
        self._keep_to(snapshots.entries(snapshot_pack.base.tree))
        self._new_files()  # called for its side effect: it lists the untracked files that go into the layer
        self._untracked_for_layer = [path for path in self._untracked_for_layer if path not in self._tracked]
        return snapshot_pack.base.tree

    def tree(self, snapshots: Git) -> Tree:
        if self._sandbox_spec.start:
            return committed.snapshot_of(self._sandbox_spec.start, self._user, snapshots, self._origin.folder)
        self._leave_out_secret_changes()
        as_indexed = {*self._frozen, *self._as_indexed}
        files = {path: paths.storable(self._root, path) for path in self._tracked if path not in as_indexed}
        present = {path: found for path, found in files.items() if found} | self._new_files()
        if closed := [path for path, found in present.items() if paths.unreadable(self._root, path, found)]:
            [problem] = naming(closed, "These files cannot be read")
            raise InputError(f"{problem} Make them readable, or have git ignore them.")
        kept = [entry for path, entry in self._tracked.items() if path in as_indexed or path in present]
        self._user.send({each.id for each in kept if each.path in as_indexed and each.mode != SUBMODULE}, snapshots)
        # Where the file system cannot be trusted with modes and links, the user's index has them.
        trust = {
            key: self._user.optional("config", "--bool", key) or "true" for key in ("core.fileMode", "core.symlinks")
        }
        with snapshots.working_in(self._root).configured(trust).with_spare_index(self._origin.folder) as git:
            git.stage(kept)
            git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=joined(present))
            return git.text("write-tree")

    def layer(self) -> list[Piece]:
        ignored = [path for path in self.status.ignored if not layers.is_cache(path) and not self._stays_behind(path)]
        pieces = [self._piece(path) for path in (*ignored, *self._untracked_for_layer)]
        pieces += [replace(self._piece(path), frozen=what) for path, what in self._frozen.items()]
        taken = {piece.path for piece in pieces} | self._tracked.keys()
        for path in sorted(self._carried):
            if not within(path, taken):
                pieces.append(layers.stored(Piece(path, (os.path.realpath(self._root / path),)), self._origin.store))
                taken.add(path)
        carried = (private_files.secrets_under(self._origin.store / path, all_settings=True) for path in self._carried)
        self._origin.record_secrets({value for found in carried for _, values in found for value in values})
        self.notes += naming(self._masked, "Secrets are masked in these files; list any that are needed under `carry`")
        self.notes += naming(
            self._withheld, "Left out because they look secret; list any that are needed under `carry`"
        )
        self.notes += naming(self._frozen, "Submodules and LFS files can be read but not changed")
        return pieces

    def _read_index(self) -> None:
        for record in self._user.records("ls-files", "-z", "--stage", "-v"):
            details, path = record.split("\t", 1)
            tag, mode, blob, _ = details.split()
            self._tracked[path] = Entry(mode, blob, path)
            if tag == "S" or tag.islower():  # skip-worktree or assume-unchanged: git would commit no change to it
                self._as_indexed.add(path)

    def _leave_out_secret_changes(self) -> None:
        """A tracked file into which a secret has been typed is taken as HEAD has it."""
        changed = self.status.changed - self._as_indexed - self._frozen.keys()
        changed = {path for path in changed if paths.storable(self._root, path)}
        by_name = {path for path in changed if paths.is_secret(self._root, path) and not holds_samples(path)}
        secret = by_name | self._adding_secrets(changed)
        committed = self._user.entries(self._head, *secret) if self._head and secret else {}
        self._tracked = {path: entry for path, entry in self._tracked.items() if path not in secret} | committed
        self._as_indexed |= committed.keys()
        self._untracked_for_layer += [path for path in secret - committed.keys() if not self._stays_behind(path)]
        self.notes += naming(committed, "Uncommitted changes are left out, because they may hold a secret")

    def _adding_secrets(self, files: Iterable[str]) -> set[str]:
        texts = ((path, private_files.text_of(self._root / path)) for path in files if not holds_samples(path))
        found = {path: find_secrets(text, in_settings=paths.is_settings(path)) for path, text in texts}
        old = private_files.holders(self._user, self._head, set().union(*found.values()))
        return {path for path, values in found.items() if values - old.keys()}

    def _keep_to(self, entries: dict[str, Entry]) -> None:
        """The checkout's submodules and LFS files stand in for a commit's only where they are the same version."""
        other = [path for path in self._frozen if entries.get(path) != self._tracked[path]]
        self.notes += naming(
            [path for path in other if path in entries], "The checkout has another version, so these have no content"
        )
        self._frozen = {path: what for path, what in self._frozen.items() if path not in other}
        self._tracked = entries

    def _write_excludes(self) -> None:
        config_home = self._user.env.get("XDG_CONFIG_HOME") or Path(self._sandbox_spec.user_home, ".config")
        personal = self._user.optional("config", "--path", "core.excludesFile") or Path(config_home, "git/ignore")
        files = [self._root / personal, self._root / self._user.text("rev-parse", "--git-path", "info/exclude")]
        # Caches and installed packages are nobody's work, unless this project commits them.
        in_use = {name for path in self._tracked for name in path.split("/")}
        usual = [name for name in (*sorted(layers.CACHES), *_ENVIRONMENTS) if name not in in_use]
        rules = [os.fsencode(rule) for rule in (*usual, ".argus-draft-*", *map(paths.exclusion, self._hidden_paths))]
        self._origin.excludes.write_bytes(b"\n".join([*rules, *(f.read_bytes() for f in files if f.is_file()), b""]))

    def _find_carried(self) -> set[str]:
        carried = set()
        for pattern in self._sandbox_spec.carry:
            relative = os.path.normpath(pattern)
            if os.path.isabs(relative) or relative.split("/")[0] in (".", "..", ".git"):
                raise InputError(f"`carry` lists {pattern}, which is not a file of the project. Give a relative path.")
            literal = self._root / relative
            found = [literal] if literal.exists() else [path for path in self._root.glob(relative) if path.exists()]
            if not found:
                raise InputError(f"`carry` lists {pattern}, which is not in {self._root}. Create it or take it off.")
            carried |= {str(path.relative_to(self._root)) for path in found}
        return {path for path in carried if not within(path, {".git", *self._hidden_paths})}

    def _find_frozen(self) -> dict[str, str]:
        frozen = {}
        filters = conversion.attributes(self._user, self._tracked, "filter")
        for mode, _, path in self._tracked.values():
            if mode == SUBMODULE and (self._root / path).is_dir():
                frozen[path] = f"{printable(path)} is a submodule"
            elif mode == SUBMODULE:
                self._as_indexed.add(path)
            elif filters.get(path) == {"filter": "lfs"} and mode != SYMLINK and paths.storable(self._root, path):
                frozen[path] = f"{printable(path)} is stored in Git LFS"
        return frozen

    def _new_files(self) -> dict[str, os.stat_result]:
        new = [path for path in self.status.untracked if not self._stays_behind(path.rstrip("/"))]
        nested = [path.rstrip("/") for path in new if path.endswith("/")]
        files = {path: found for path in new if (found := paths.storable(self._root, path))}
        readable = {path: found for path, found in files.items() if not paths.unreadable(self._root, path, found)}
        large = {path for path, found in readable.items() if paths.is_bulky(self._root, path, found)}
        large |= {path for path, found in files.items() if found.st_size > self._sandbox_spec.max_file_bytes}
        secret = self._adding_secrets(files.keys() - large)
        self._untracked_for_layer += [*nested, *large, *secret]
        self.notes += naming(nested, "Nested repositories can be read, but changes to them are not kept")
        self.notes += naming(
            large, "Large untracked files can be read, but are not committed; `git add` any that belong"
        )
        return {path: found for path, found in files.items() if path not in large | secret}

    def _stays_behind(self, path: str) -> bool:
        """Whether an untracked path is kept out of both the tree and the layer. Carried ones are added separately."""
        if within(path, self._hidden_paths) or within(path, self._carried):
            return True
        if secret := paths.is_secret(self._root, path):
            self._withheld.append(path)
        return secret

    def _piece(self, path: str) -> Piece:
        def carried(inner: Path) -> bool:
            relative = str(inner.relative_to(self._root))
            return within(relative, self._carried) or any(within(each, {relative}) for each in self._carried)

        source = self._root / path
        masked = layers.private_parts(source, self._hidden, carried)
        private = (f"{path}/{name}" for name in masked if os.path.basename(name) != ".git")
        self._withheld += [secret for secret in private if secret not in self._hidden_paths]
        piece = replace(layers.measured(path, source), masked=masked)
        # A submodule's `.git` must be absent, not blank, or git refuses to work in the copy around it.
        is_submodule = path in self._frozen and source.is_dir()
        if piece.large and not is_submodule:
            return piece
        piece = layers.stored(piece, self._origin.store)
        if path not in self._frozen and not layers.is_environment(piece):
            self._mask_secrets(path)
        return piece

    def _mask_secrets(self, path: str) -> None:
        """In the stored copy, so that code which imports a settings file still runs, and no sandbox has the values."""
        found = {
            relative: values
            for file, values in private_files.secrets_under(self._origin.store / path)
            if not within(relative := str(file.relative_to(self._origin.store)), self._carried)
        }
        committed = private_files.holders(self._user, self._head, set().union(*found.values()))
        for relative, values in found.items():
            if new := values - committed.keys():
                private_files.mask_in_place(self._origin.store / relative, new)
                self._masked.append(relative)
