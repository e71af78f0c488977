"""Full disks, power cuts, the quota, and copies that git cannot take."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from argus.activities.workspace import FileProblem
from argus.core.errors import WorkspaceLost
from argus.core.workspace import Workspace
from argus.system.git import GitFailed
from support import need

pytestmark = pytest.mark.anyio

PAGE = 4096


class SmallDisk:
    def __init__(self, path):
        self.path = path

    def fill(self, *, leaving_pages=0):
        with open(self.path / "ballast", "wb", buffering=0) as ballast:
            with suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
            ballast.truncate(max(0, ballast.tell() - leaving_pages * PAGE))

    def free(self):
        (self.path / "ballast").unlink()


@pytest.fixture
async def disk(sandbox, tmp_path):
    """A tmpfs that holds the test's `ARGUS_HOME`."""
    (place := tmp_path / "small").mkdir()
    if system("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", place):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this user cannot mount a tmpfs")
    sandbox.argus_home = place / "home"
    try:
        yield SmallDisk(place)
        await sandbox.close()
        sandbox.workspaces = None
    finally:
        system("umount", "--lazy", place)


def system(program, *args):
    return subprocess.run([need(program), *args], capture_output=True).returncode


async def with_ever_more_room(disk, operation):
    """Fail it at one write after another, until it succeeds."""
    complaints = []
    for pages in range(200):
        disk.fill(leaving_pages=pages)
        try:
            result = await operation()
            break
        except (OSError, GitFailed) as error:
            complaints.append(str(error))
    disk.free()
    assert 0 < len(complaints) < 200
    assert [each for each in complaints if "No space left on device" not in each] == []
    return result


async def test_a_write_to_a_full_disk_leaves_no_torn_file(sandbox, disk):
    live = await sandbox.start()
    await sandbox.sh("echo old > single; echo old > linked; ln linked twin")
    before = await sandbox.sh("ls -A; cat single linked")
    disk.fill(leaving_pages=2)
    for name in ("single", "linked", "new"):
        with pytest.raises(FileProblem, match="no space left"):
            await live.write(name, name, bytes(10 * PAGE))
    assert await sandbox.sh("ls -A; cat single linked") == before
    disk.free()
    await live.write("again", "linked", bytes(10 * PAGE))
    assert await live.read("r", "twin") == bytes(10 * PAGE)


async def test_a_snapshot_says_that_the_disk_is_full_and_is_whole_once_there_is_room(sandbox, disk):
    live = await sandbox.start()
    await live.write("w", "deep/new", content := os.urandom(3 * PAGE))
    tree = await with_ever_more_room(disk, sandbox.tree)
    await sandbox.reopen(tree)
    assert await sandbox.live.read("r", "deep/new") == content


async def test_capture_and_open_say_that_the_disk_is_full_and_work_once_there_is_room(sandbox, disk):
    sandbox.repo.put("uncommitted", "work")
    workspaces = sandbox.configure()
    sandbox.base = await with_ever_more_room(disk, workspaces.capture)
    sandbox.live = await with_ever_more_room(disk, lambda: workspaces.open(Workspace(name="work"), sandbox.base.tree))
    assert await sandbox.changed() == {}
    assert await sandbox.sh("git status --short; cat uncommitted") == "work"


@pytest.fixture
def flushed(monkeypatch):
    """The paths that Argus itself flushes."""
    paths, fsync = set(), os.fsync

    def recording(descriptor):
        paths.add(Path(os.readlink(f"/proc/self/fd/{descriptor}")))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", recording)
    return paths


async def test_a_tree_is_flushed_before_its_id_is_returned_and_only_once(sandbox, flushed):
    await sandbox.start()
    objects = (sandbox.folder / "origin/snapshots.git/objects").resolve()
    assert {sandbox.folder, *objects.glob("pack/*")} <= flushed
    await sandbox.sh("echo new > new")
    tree = await sandbox.tree()
    assert objects / tree[:2] in flushed
    flushed.clear()
    assert await sandbox.tree() == tree
    assert not flushed
    delivery = await sandbox.deliver(tree)
    assert {
        sandbox.repo.path / ".git" / name for name in (f"objects/{delivery.commit[:2]}", "refs/heads/argus")
    } <= flushed


@pytest.mark.parametrize("pipe", [".gitignore", "tests/.gitattributes"])
async def test_a_pipe_where_git_reads_rules_is_named_and_the_rest_is_kept(sandbox, pipe):
    live = await sandbox.start()
    await sandbox.sh(f"rm -f {pipe}; mkfifo {pipe}; echo work > tests/new")
    snapshot = await live.snapshot()
    assert snapshot.notes == (f"Not in the snapshot, because they are pipes: {pipe}.",)
    assert await sandbox.workspaces.snapshots.read(snapshot.tree, "tests/new") == b"work\n"


@pytest.mark.parametrize(
    "command",
    [
        "truncate -s 20G tests/.gitignore",
        "truncate -s 20G .gitattributes; echo more >> stats.py",
        "for n in $(seq 22); do git init -q --template= n && cd n; done; touch file",
        "for n in $(seq 25); do mkdir $(printf %0200d 0) && cd $_; done; touch file",
    ],
    ids=["huge ignore rules", "huge attributes", "deep repositories", "long path"],
)
async def test_a_copy_that_git_cannot_take_gives_a_note_or_is_lost(sandbox, command):
    live = await sandbox.start()
    await sandbox.sh(command)
    with suppress(WorkspaceLost):
        assert (await live.snapshot()).notes
    await sandbox.reopen(sandbox.base.tree)
    assert await sandbox.changed() == {}


async def test_what_cannot_be_read_is_named_and_keeps_its_last_content(sandbox):
    live = await sandbox.start()
    await sandbox.sh("echo more >> stats.py; touch new; chmod 0 stats.py tests")
    if os.access(sandbox.folder / "workspaces/work/1/copy/stats.py", os.R_OK):
        pytest.skip("this user can read anything")
    assert await sandbox.changed() == {"new": "added"}
    assert "cannot be read: stats.py, tests/test_stats.py" in (await live.snapshot()).notes[0]


async def test_past_the_quota_large_new_files_are_left_out_and_named(sandbox):
    sandbox.repo.commit({"base.bin": os.urandom(3_000_000)})
    live = await sandbox.start(max_snapshot_bytes=2_000_000)
    await sandbox.live.keep("*")
    await sandbox.sh("head -c 1200000 /dev/urandom > first")
    assert await sandbox.changed() == {"first": "added"}
    await sandbox.sh("head -c 1200000 /dev/urandom > second; touch small")
    assert await sandbox.changed() == {"first": "added", "small": "added"}
    [note] = (await live.snapshot()).notes
    assert note.endswith("2,000,000 bytes: second.")
