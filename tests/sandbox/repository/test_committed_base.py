"""A base that is taken from a commit, whatever state the checkout is in."""

import os
import subprocess

import pytest

from argus.activities.workspace import Workspaces
from argus.core.workspace import SandboxSpec

pytestmark = pytest.mark.anyio


def on_branch(repo, files):
    repo.git("switch", "-qc", "argus/campaign-c")
    repo.commit(files)
    repo.git("switch", "-q", "main")
    return repo.git("rev-parse", "argus/campaign-c").decode().strip()


def workspaces(repo, tmp_path, start):
    sandbox_spec = SandboxSpec(
        mission="m", repo=str(repo.path), start=start, path=os.environ["PATH"], user_home=str(tmp_path)
    )
    return Workspaces(tmp_path / "home/missions/m", sandbox_spec, {})


async def test_files_have_their_checked_out_bytes_by_the_users_attributes_alone(repo, tmp_path):
    repo.git("config", "filter.loud.smudge", "tr a-z A-Z")
    repo.commit({".gitattributes": "*.bat eol=crlf\n"})
    first = repo.git("rev-parse", "HEAD").decode().strip()
    files = {"run.bat": "echo\r\n", "sub/.gitattributes": "*.bat filter=loud\n", "sub/go.bat": "go\r\n"}
    commit = on_branch(repo, files)

    direct, earlier = workspaces(repo, tmp_path / "a", commit), workspaces(repo, tmp_path / "b", first)
    base, _ = await direct.capture(), await earlier.capture()

    assert (base.head, base.dirty) == (commit, False)
    assert {name: (await direct.snapshots.read(base.tree, name)).decode() for name in files} == files
    assert await earlier.adopt(commit) == base.tree
    assert await earlier.snapshots.read(base.tree, "sub/.gitattributes")


async def test_a_merge_in_the_checkout_and_another_lfs_version_do_not_reach_it(repo, tmp_path):
    repo.git("config", "filter.lfs.clean", "sed s/^/pointer-to-/")
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "same.bin": "weights\n"})
    repo.git("branch", "before")
    repo.commit({"stats.py": "ours\n", "other.bin": "ours\n"})
    commit = repo.git("rev-parse", "HEAD").decode().strip()
    repo.commit({"other.bin": "newer\n"})
    elsewhere = tmp_path / "elsewhere"
    repo.git("worktree", "add", "-q", elsewhere, "before")
    (elsewhere / "stats.py").write_text("theirs\n")
    repo.git("-C", elsewhere, "commit", "-qm", "Theirs", "stats.py")
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "before")
    assert "<<<<" in (repo.path / "stats.py").read_text()

    shop = workspaces(repo, tmp_path, commit)
    base = await shop.capture()

    assert await shop.snapshots.read(base.tree, "stats.py") == b"ours\n"
    assert [note.rpartition(" ")[2] for note in base.notes] == ["other.bin.", "same.bin."]
    assert "another version" in base.notes[0]
