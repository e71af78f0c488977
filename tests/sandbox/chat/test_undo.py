"""Undo may do too little, and say so. It must never take what is the user's."""

import asyncio
import os
import shutil
import subprocess
import sys

import pytest

from argus.activities.workspace.checkout import Checkout, CheckoutSnapshots, RecordedChange, Undone
from argus.activities.workspace.confinement import Confinement
from argus.core.workspace import SandboxSpec, Workspace
from support.repo import BUGGY


@pytest.fixture
def sandbox_spec(repo, tmp_path):
    return SandboxSpec(
        mission="c", repo=str(repo.path), path=os.environ["PATH"], user_home=str(tmp_path), max_file_bytes=1_000
    )


@pytest.fixture
def recorder(sandbox_spec, tmp_path):
    return CheckoutSnapshots(sandbox_spec, tmp_path / "snapshots")


def recorded(recorder, command, *paths):
    change = recorder.begin(paths)
    subprocess.run(command, shell=True, cwd=recorder.root, check=True)
    return RecordedChange.model_validate_json(recorder.end(change).model_dump_json())


@pytest.mark.parametrize(
    ("prepare", "command", "spared"),
    [
        ("rm -rf .git", "git init -q", "tests/test_stats.py"),
        ("echo mine > scratch/data", "git add -f scratch/data", "scratch/data"),
        ("echo mine > scratch/data", "echo more >> scratch/data; : > .gitignore", "scratch/data"),
        ("git init -q inner; echo mine > inner/data", "rm -rf inner/.git", "inner/data"),
        ("seq 1000 > large", "echo small > large", "large"),
        ("echo mine > ../only; touch -t 202001010000 ../only", "mv ../only data", "data"),
    ],
)
def test_a_file_that_only_came_into_view_is_not_deleted(repo, recorder, prepare, command, spared):
    subprocess.run(f"mkdir scratch; {prepare}", shell=True, cwd=repo.path, check=True)
    undone = recorder.undo([recorded(recorder, f"{command}; echo made > made")])
    assert (repo.path / spared).exists()
    assert "made" in undone.restored
    assert not (repo.path / "made").exists()


def test_a_rename_and_a_file_in_an_empty_folder_are_undone(repo, recorder):
    os.utime(repo.path / "stats.py", (0, 0))
    (repo.path / "empty").mkdir()
    change = recorded(recorder, "mv stats.py moved.py; echo made > empty/made")
    assert recorder.undo([change]) == Undone(restored=("empty/made", "moved.py", "stats.py"))


def test_a_file_that_cannot_be_written_is_named_and_the_rest_go_back(repo, recorder):
    change = recorded(recorder, "echo >> .gitignore; echo >> stats.py")
    (repo.path / ".gitignore").chmod(0o444)
    assert recorder.undo([change]) == Undone(restored=("stats.py",), kept=(".gitignore",))
    assert (repo.path / "stats.py").read_text() == BUGGY


def test_a_repository_that_git_refuses_is_a_plain_folder(repo, recorder):
    shutil.rmtree(repo.path / ".git")
    repo.put(".git", "gitdir: ../moved-away\n")
    assert recorder.undo([recorded(recorder, "echo >> stats.py", "stats.py")]) == Undone(restored=("stats.py",))


def records(checkout):
    return [RecordedChange.model_validate_json(file.read_bytes()) for file in checkout.changes.glob("*/*")]


@pytest.fixture
def checkout(repo, sandbox_spec, tmp_path):
    confinement = Confinement(sandbox_spec, tmp_path / "home", tmp_path / "chat/sandbox", ())
    return Checkout(tmp_path / "chat", tmp_path / "snapshots", sandbox_spec, repo.path, {}, confinement)


def call(checkout, act, *paths):
    async def run():
        async with checkout.attach(Workspace(name="checkout")).changing("chat-1/0", paths):
            act()

    asyncio.run(run())


def test_what_the_user_did_between_a_crash_and_the_resumption_stays(repo, checkout):
    with pytest.raises(SystemExit):
        call(checkout, sys.exit)
    repo.put("stats.py", "a day's work")
    checkout.settle(unwatched=True)
    call(checkout, lambda: None)
    assert checkout.recorder.undo(records(checkout)) == Undone(kept=("stats.py",))
    assert (repo.path / "stats.py").read_text() == "a day's work"


def test_a_deleted_link_comes_back(repo, checkout):
    (repo.path / "link").symlink_to("stats.py")
    call(checkout, (repo.path / "link").unlink, "link")
    assert checkout.recorder.undo(records(checkout)) == Undone(restored=("link",))


def test_undo_takes_back_the_agents_changes_and_none_of_the_users(repo, tmp_path):
    lines = "".join(f"{number}\r\n" for number in range(20))
    repo.commit({"shared": lines, "contested": "old\n", "gone": "was here", "tool": "#!", ".gitattributes": "* text"})
    repo.put("scratch/ignored", "before")
    index = (repo.path / ".git/index").read_bytes()
    sandbox_spec = SandboxSpec(mission="c", repo=str(repo.path), path=os.environ["PATH"], user_home=str(tmp_path))
    recorder = CheckoutSnapshots(sandbox_spec, tmp_path / "snapshots")
    before = recorder.take(["scratch/ignored"])
    for name, content in {
        "shared": "agent\r\n" + lines,
        "contested": "agent\n",
        "new/file": "x",
        "scratch/ignored": "",
    }.items():
        repo.put(name, content)
    (repo.path / "gone").unlink()
    (repo.path / "tool").chmod(0o755)
    change = RecordedChange(at=1, before=before, after=recorder.take())
    for name, content in {"shared": f"agent\r\n{lines}user\r\n", "contested": "user\n", "theirs": "user"}.items():
        repo.put(name, content)

    assert recorder.undo([change]) == Undone(
        restored=("gone", "new/file", "scratch/ignored", "shared", "tool"), kept=("contested",)
    )
    now = {
        name: (repo.path / name).read_bytes() for name in ("shared", "contested", "gone", "theirs", "scratch/ignored")
    }
    assert list(now.values()) == [f"{lines}user\r\n".encode(), b"user\n", b"was here", b"user", b"before"]
    assert not (repo.path / "new").exists()
    assert not os.access(repo.path / "tool", os.X_OK)
    assert (repo.path / ".git/index").read_bytes() == index
