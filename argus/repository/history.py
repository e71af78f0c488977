"""The `.git` that commands see: private, throw-away, and with no history beyond the base.

Its objects are packed once for the mission and borrowed by every copy. Argus never runs git on a
copy's `.git` from outside the sandbox.
"""

import os
import shutil
from pathlib import Path

from argus.core.values import Tree
from argus.system.git import Git, authorship

UNCOMMITTED = "Uncommitted work from before the mission"

_RECENT_COMMITS = 100
_MOST_COMMITS_TO_A_TAG = 2_000
_IDENTITY = "[user]\n\tname = Argus\n\temail = argus@localhost\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"


def copy_ancestry(user: Git, head: str, history: Git, folder: Path) -> None:
    """Copy HEAD's recent ancestors with their tags, and enough more for `git describe` to say what it says outside."""
    rows = user.text("rev-list", "--parents", f"--max-count={_RECENT_COMMITS}", head, "--").splitlines()
    if tag := user.optional("describe", "--tags", "--abbrev=0", head):
        since = user.text("rev-list", "--parents", f"--max-count={_MOST_COMMITS_TO_A_TAG}", head, f"^refs/tags/{tag}")
        if since.count("\n") + 1 < _MOST_COMMITS_TO_A_TAG:
            rows += [*since.splitlines(), user.text("rev-list", "--parents", "-1", f"refs/tags/{tag}", "--")]
    parents = {commit: others for commit, *others in map(str.split, rows)}
    listed = user.text("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags").split("\n")
    tags = {row[0]: row[1] for row in (line.split(" ") for line in listed if line) if (row[2] or row[1]) in parents}
    wanted = "".join(f"{name}\n" for name in (*parents, *tags.values())).encode()
    # A partial clone lacks old blobs. They are left out, not fetched.
    objects = user.text("rev-list", "--objects", "--no-walk", "--missing=allow-any", "--stdin", stdin=wanted)
    user.send(objects.split("\n"), history)
    is_shallow = user.text("rev-parse", "--is-shallow-repository") == "true"
    if edge := [commit for commit, its in parents.items() if set(its) - parents.keys() or (is_shallow and not its)]:
        (folder / "shallow").write_text("".join(f"{commit}\n" for commit in edge))
    (folder / "packed-refs").write_bytes(os.fsencode("".join(f"{target} {name}\n" for name, target in tags.items())))


def put_base_on_top(snapshots: Git, history: Git, folder: Path, *, head: str | None, tree: Tree, branch: str) -> None:
    """Make the base HEAD, so that `git diff` shows only the mission's work and a hard reset loses only that."""
    old_tree = history.text("rev-parse", f"{head}^{{tree}}") if head else None
    tip = head
    if tip is None or old_tree != tree:
        objects = snapshots.text("rev-list", "--objects", tree, *([f"^{old_tree}"] if old_tree else []))
        snapshots.send(objects.split("\n"), history)
        date = history.text("log", "-1", "--format=@%ct +0000", head) if head else "@946684800 +0000"
        parent = ("-p", head) if head else ()
        tip = history.using(**authorship(date)).text("commit-tree", *parent, "-m", UNCOMMITTED, tree)
    history.run("update-ref", branch, tip)
    history.run("symbolic-ref", "HEAD", branch)
    config = folder / "config"
    config.write_text(config.read_text().replace("bare = true", "bare = false") + _IDENTITY)


def install(folder: Path, copy: Path, *, objects_at: str, index: Path, excludes: Path) -> None:
    git_dir = copy / ".git"
    shutil.copytree(folder, git_dir, ignore=lambda at, _: ["objects"] if at == str(folder) else [])
    (git_dir / "objects/info").mkdir(parents=True)
    (git_dir / "objects/info/alternates").write_bytes(os.fsencode(objects_at) + b"\n")
    shutil.copy2(index, git_dir / "index")
    shutil.copyfile(excludes, git_dir / "info/exclude")
