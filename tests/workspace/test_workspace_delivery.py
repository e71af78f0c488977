"""From snapshots to a branch in the user's repository."""

import subprocess

import pytest

from argus.core.errors import InputError
from support.repo import Repo

pytestmark = pytest.mark.anyio


def subjects(repo):
    return repo.git("log", "--format=%s", "argus/m1").decode().splitlines()


async def test_the_branch_holds_the_users_work_then_each_task(bench):
    repo = bench.repo
    repo.put("notes.txt", "mine")
    await bench.start()
    await bench.sh(r"printf '\211PNG\0' > logo.png; echo x > run.sh; chmod +x run.sh")
    first = await bench.tree()
    await bench.sh("echo more >> stats.py; git rm -rq tests; echo file > tests")
    second = await bench.tree()
    delivery = await bench.deliver(first, first, second)
    assert subjects(repo) == ["Task 3", "Task 1", "Uncommitted work from before the mission", "Work"]
    assert repo.git("rev-parse", "argus/m1", "argus/m1^{tree}").decode().split() == [delivery.commit, second]
    assert await bench.deliver(first, first, second) == delivery
    repo.git("fsck", "--strict")


async def test_only_objects_and_one_ref_are_written_and_no_hook_runs(bench, tmp_path):
    repo = bench.repo
    for hook in ("reference-transaction", "post-index-change"):
        repo.put(f".git/hooks/{hook}", "#!/bin/sh\ntouch hooked\n")
    await bench.start()
    await bench.sh("echo more >> stats.py")
    repo.commit({"later.txt": "the user goes on"})
    for hook in (repo.path / ".git/hooks").iterdir():
        hook.chmod(0o755)
    repo.git("config", "commit.gpgSign", "true")

    def state():
        return {
            path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file() and "objects" not in path.parts
        }

    before = state()
    delivery = await bench.deliver(await bench.tree())
    assert state() == before | {repo.path / ".git/refs/heads/argus/m1": f"{delivery.commit}\n".encode()}
    assert repo.git("rev-parse", "argus/m1^").decode().strip() == bench.base.head


async def test_there_is_a_branch_even_with_no_change(bench):
    await bench.start()
    assert (await bench.deliver(bench.base.tree)).commit == bench.base.head
    assert subjects(bench.repo) == ["Work"]


async def test_a_branch_of_the_same_name_is_not_overwritten(bench):
    await bench.start()
    bench.repo.git("branch", "argus/m1")
    await bench.sh("touch new")
    with pytest.raises(InputError, match="git branch NAME"):
        await bench.deliver(await bench.tree())
    assert subjects(bench.repo) == ["Work"]


@pytest.mark.parametrize("shape", ["worktree", "shallow", "unborn", "empty", "detached", "sha256"])
async def test_any_shape_of_repository_takes_a_delivery(bench, tmp_path, shape):
    origin, path = bench.repo, tmp_path / "shaped"
    origin.commit({"second.txt": ""})
    making = {
        "worktree": ("worktree", "add", "-q", path),
        "detached": ("worktree", "add", "-q", "--detach", path),
        "shallow": ("clone", "-q", "--depth=1", origin.path.as_uri(), path),
        "sha256": ("init", "-q", "--object-format=sha256", path),
    }
    origin.git(*making.get(shape, ("init", "-q", path)))
    bench.repo = Repo(path)
    if shape == "sha256":
        bench.repo.commit({"first.txt": ""})
    if shape != "empty":
        bench.repo.put("mine.txt", "")
    await bench.start()
    await bench.sh("git log > /dev/null && touch new")
    tree = await bench.tree()
    assert (await bench.deliver(tree)).tree == tree
    assert subjects(bench.repo)[0] == "Task 1"
    bench.repo.git("fsck")


@pytest.mark.parametrize("how", ["autocrlf", "attributes"])
async def test_line_endings_are_stored_as_the_users_git_would(bench, how):
    repo = bench.repo
    repo.commit({"legacy.txt": "committed with\r\n"})
    if how == "autocrlf":
        repo.git("config", "core.autocrlf", "true")
    else:
        repo.commit({".gitattributes": "*.txt text=auto eol=crlf\n"})
    repo.commit({"edited.txt": "one\r\n", "untouched.txt": "one\r\n"})
    await bench.start()
    assert not bench.base.dirty
    await bench.sh(r"printf 'two\r\n' | tee -a edited.txt legacy.txt > new.txt")
    tree = await bench.tree()
    delivery = await bench.deliver(tree)
    assert subjects(repo)[:2] == ["Task 1", "Work"]
    patch = await bench.patch(tree)
    apply(repo, patch)
    assert (repo.path / "edited.txt").read_bytes() == b"one\r\ntwo\r\n"
    repo.git("add", "-A")
    assert repo.git("write-tree").decode().strip() == delivery.tree
    assert repo.git("show", "argus/m1:edited.txt", "argus/m1:legacy.txt") == b"one\ntwo\ncommitted with\r\ntwo\r\n"


async def test_the_patch_reproduces_the_snapshot_in_a_dirty_checkout(bench):
    bench.repo.put("stats.py", "uncommitted\n")
    await bench.start()
    await bench.sh(
        r"echo more >> stats.py; printf '\0\1' > image; touch run; chmod +x run; ln -s run link; rm -r tests"
    )
    tree = await bench.tree()
    apply(bench.repo, await bench.patch(tree))
    bench.repo.git("add", "-A")
    assert bench.repo.git("write-tree").decode().strip() == tree


def apply(repo, patch):
    subprocess.run(["git", "apply"], cwd=repo.path, input=patch, check=True)
