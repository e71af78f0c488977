"""From snapshots to a branch in the user's repository."""

import subprocess
import tracemalloc

import pytest

from argus.core.errors import InputError
from argus.repository.ancestry import BASE_SUBJECT
from support.repo import IGNORED, Repo

pytestmark = pytest.mark.anyio


def subjects(repo):
    return repo.git("log", "--format=%s", "argus/m1").decode().splitlines()


async def with_new_file(sandbox):
    await sandbox.start()
    await sandbox.sh("touch new")
    return await sandbox.tree()


async def test_the_branch_holds_the_users_work_then_each_task(sandbox):
    repo = sandbox.repo
    repo.put("notes.txt", "mine")
    await sandbox.start()
    await sandbox.sh(r"printf '\211PNG\0' > logo.png; echo x > run.sh; chmod +x run.sh")
    first = await sandbox.tree()
    await sandbox.sh("echo more >> stats.py; git rm -rq tests; echo file > tests")
    second = await sandbox.tree()
    delivery = await sandbox.deliver(first, first, second)
    assert subjects(repo) == ["Task 3", "Task 1", "Uncommitted work from before the mission", "Work"]
    assert repo.git("rev-parse", "argus/m1", "argus/m1^{tree}").decode().split() == [delivery.commit, second]
    assert await sandbox.deliver(first, first, second) == delivery
    repo.git("fsck", "--strict")


async def test_only_objects_and_one_ref_are_written_and_no_hook_runs(sandbox, tmp_path):
    repo = sandbox.repo
    for hook in ("reference-transaction", "post-index-change"):
        repo.put(f".git/hooks/{hook}", "#!/bin/sh\ntouch hooked\n")
    await sandbox.start()
    await sandbox.sh("echo more >> stats.py")
    repo.commit({"later.txt": "the user goes on"})
    for hook in (repo.path / ".git/hooks").iterdir():
        hook.chmod(0o755)
    repo.git("config", "commit.gpgSign", "true")

    def state():
        return {
            path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file() and "objects" not in path.parts
        }

    before = state()
    delivery = await sandbox.deliver(await sandbox.tree())
    assert state() == before | {repo.path / ".git/refs/heads/argus/m1": f"{delivery.commit}\n".encode()}
    assert repo.git("rev-parse", "argus/m1^").decode().strip() == sandbox.base.head


async def test_there_is_a_branch_even_with_no_change(sandbox):
    await sandbox.start()
    assert (await sandbox.deliver(sandbox.base.tree)).commit == sandbox.base.head
    assert subjects(sandbox.repo) == ["Work"]


@pytest.mark.parametrize(
    ("taken", "free"),
    [(["argus/m1"], "argus-m1"), (["argus"], "argus-m1"), (["argus/m1/old", "argus-m1"], "argus-m1-2")],
)
async def test_a_name_that_is_taken_or_blocked_gives_way_to_a_free_one(sandbox, taken, free):
    repo, tree = sandbox.repo, await with_new_file(sandbox)
    for name in taken:
        repo.git("branch", name)
    delivery = await sandbox.deliver(tree)
    assert (delivery.branch, free in delivery.notes[0]) == (free, True)
    assert repo.git("rev-parse", free, *taken).decode().split() == [delivery.commit, *[sandbox.base.head] * len(taken)]
    assert await sandbox.deliver(tree) == delivery
    repo.git("branch", "-D", *taken)
    assert (await sandbox.deliver(tree)).branch == free


@pytest.mark.parametrize(
    ("older", "edit", "expected", "said"),
    [
        (0, False, ["Task 1", "Rewritten"], "which has the same files"),
        (1, True, ["Task 1", BASE_SUBJECT, "Work"], "nearest ancestor"),
        (105, True, ["Task 1", BASE_SUBJECT, "Older"], "nearest ancestor"),
        (0, True, ["Task 1", BASE_SUBJECT], "shares no history"),
    ],
)
async def test_work_is_delivered_after_its_base_commit_was_pruned(sandbox, older, edit, expected, said):
    repo = sandbox.repo
    for _ in range(older - 1):
        repo.git("commit", "-qm", "Older", "--allow-empty")
    if older:
        repo.commit({"dropped.txt": "only in the base"})
    tree = await with_new_file(sandbox)
    if edit:
        repo.git("rm", "-q", "dropped.txt" if older else "stats.py")
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewritten")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    delivery = await sandbox.deliver(tree)
    assert (delivery.tree, subjects(repo)[:3]) == (tree, expected)
    assert said in delivery.notes[0]
    assert await sandbox.deliver(tree) == delivery
    repo.git("fsck", "--strict")


@pytest.mark.parametrize("unborn", [False, True])
@pytest.mark.parametrize("instead", ["nothing", "a folder in a clone", "an empty repository", "another project"])
async def test_whatever_has_taken_the_repositorys_place_is_not_written(sandbox, tmp_path, instead, unborn):
    outer = Repo(tmp_path / "outer")
    outer.git("fetch", "-q", sandbox.repo.path, "main:kept")
    sandbox.repo.path = path = sandbox.repo.path.rename(outer.path / "inner")
    if unborn:
        sandbox.repo.git("update-ref", "-d", "HEAD")
    tree = await with_new_file(sandbox)
    path.rename(tmp_path / "moved")
    if instead == "a folder in a clone":
        path.mkdir()
    elif instead == "an empty repository":
        Repo(path)
    elif instead == "another project":
        Repo(path).commit({".gitignore": IGNORED, "other.py": ""})
    before = set(outer.path.rglob("*"))
    with pytest.raises(InputError, match="Put the repository back"):
        await sandbox.deliver(tree)
    assert set(outer.path.rglob("*")) == before


async def test_a_locked_branch_is_named_and_delivered_once_it_is_free(sandbox):
    tree = await with_new_file(sandbox)
    sandbox.repo.put(lock := ".git/refs/heads/argus/m1.lock", "")
    with pytest.raises(InputError, match=r"m1\.lock"):
        await sandbox.deliver(tree)
    (sandbox.repo.path / lock).unlink()
    assert (await sandbox.deliver(tree)).branch == "argus/m1"


async def test_a_converted_file_is_not_held_in_memory(sandbox):
    sandbox.repo.commit({".gitattributes": "*.txt text=auto\n", "long.txt": "line\n" * 1_000_000})
    await sandbox.start()
    await sandbox.sh("echo more >> long.txt")
    tree = await sandbox.tree()
    tracemalloc.start()
    try:
        assert (await sandbox.deliver(tree)).tree == tree
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", ["worktree", "shallow", "unborn", "empty", "detached", "sha256"])
async def test_any_shape_of_repository_takes_a_delivery(sandbox, tmp_path, shape):
    origin, path = sandbox.repo, tmp_path / "shaped"
    origin.commit({"second.txt": ""})
    making = {
        "worktree": ("worktree", "add", "-q", path),
        "detached": ("worktree", "add", "-q", "--detach", path),
        "shallow": ("clone", "-q", "--depth=1", origin.path.as_uri(), path),
        "sha256": ("init", "-q", "--object-format=sha256", path),
    }
    origin.git(*making.get(shape, ("init", "-q", path)))
    sandbox.repo = Repo(path)
    if shape == "sha256":
        sandbox.repo.commit({"first.txt": ""})
    if shape != "empty":
        sandbox.repo.put("mine.txt", "")
    await sandbox.start()
    await sandbox.sh("git log > /dev/null && touch new")
    tree = await sandbox.tree()
    assert (await sandbox.deliver(tree)).tree == tree
    assert subjects(sandbox.repo)[0] == "Task 1"
    sandbox.repo.git("fsck")


@pytest.mark.parametrize("how", ["autocrlf", "attributes"])
async def test_line_endings_are_stored_as_the_users_git_would(sandbox, how):
    repo = sandbox.repo
    repo.commit({"legacy.txt": "committed with\r\n"})
    if how == "autocrlf":
        repo.git("config", "core.autocrlf", "true")
    else:
        repo.commit({".gitattributes": "*.txt text=auto eol=crlf\n"})
    repo.commit({"edited.txt": "one\r\n", "untouched.txt": "one\r\n"})
    await sandbox.start()
    assert not sandbox.base.dirty
    await sandbox.sh(r"printf 'two\r\n' | tee -a edited.txt legacy.txt > new.txt")
    tree = await sandbox.tree()
    delivery = await sandbox.deliver(tree)
    assert subjects(repo)[:2] == ["Task 1", "Work"]
    patch = await sandbox.patch(tree)
    apply(repo, patch)
    assert (repo.path / "edited.txt").read_bytes() == b"one\r\ntwo\r\n"
    repo.git("add", "-A")
    assert repo.git("write-tree").decode().strip() == delivery.tree
    assert repo.git("show", "argus/m1:edited.txt", "argus/m1:legacy.txt") == b"one\ntwo\ncommitted with\r\ntwo\r\n"


async def test_the_patch_reproduces_the_snapshot_in_a_dirty_checkout(sandbox):
    sandbox.repo.put("stats.py", "uncommitted\n")
    await sandbox.start()
    await sandbox.sh(
        r"echo more >> stats.py; printf '\0\1' > image; touch run; chmod +x run; ln -s run link; rm -r tests"
    )
    tree = await sandbox.tree()
    apply(sandbox.repo, await sandbox.patch(tree))
    sandbox.repo.git("add", "-A")
    assert sandbox.repo.git("write-tree").decode().strip() == tree


def apply(repo, patch):
    subprocess.run(["git", "apply"], cwd=repo.path, input=patch, check=True)
