"""A small disk of our own fills up under a mission."""

import os
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest

from argus.system import disk
from support import need
from support.holds import HOLD, delivered, finish, held, next_wait, release, repeated_calls
from support.home import INTENT, IS_FIXED, TestHome, eventually
from support.model import FIX, SUBMIT, bash

pytestmark = pytest.mark.slow

COMMAND = bash(f"echo once >> log.txt; {HOLD}")


@contextmanager
def home_with_small_disk(path, *, at, size="64m"):
    (place := path / at).mkdir(parents=True)
    if subprocess.run(
        [need("mount"), "-t", "tmpfs", "-o", f"size={size}", "tmpfs", place], capture_output=True
    ).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this user cannot mount a tmpfs")
    home = TestHome(path)
    try:
        with closing(home):
            yield home
    finally:
        subprocess.run([need("umount"), "--lazy", place], check=True)


@contextmanager
def filled(place):
    with open(place / "ballast", "wb", buffering=0) as ballast, suppress(OSError):
        while True:
            ballast.write(bytes(1 << 20))
    try:
        yield
    finally:
        (place / "ballast").unlink()


def test_a_full_disk_under_the_workspace_is_a_wait_and_the_command_is_not_repeated(tmp_path, repo, model):
    with home_with_small_disk(tmp_path / "home", at="missions") as home:
        scripted = model(COMMAND, FIX, SUBMIT)
        mission = home.launch(repo, scripted, max_attempts=1)
        command = held(home, mission)
        with filled(home.path / "missions"):
            release(command)
            assert "is full" in next_wait(home, mission, "question").question
        home.resume(mission)

        assert delivered(repo, home.settled(mission), "log.txt") == "once\n"
        assert repeated_calls(scripted) == []


def test_a_full_disk_under_temporal_too_is_a_clear_error_and_loses_nothing(tmp_path, repo, model):
    with home_with_small_disk(tmp_path / "home", at=".") as home:
        scripted = model(COMMAND, FIX, SUBMIT)
        mission = home.launch(repo, scripted, max_attempts=1)
        command = held(home, mission)
        eventually((home.path / "reserve").exists)
        (home.path / "reserve").write_bytes(b"")  # as if that had been used up too
        with filled(home.path):
            release(command)
            eventually(lambda: not (command / "held").exists())
            shown, gc = home.cli("attach", mission), home.cli("gc")
            assert (shown.code, "is full" in shown.stdout, "is full" in home.cli("approvals").stdout) == (3, True, True)
            assert gc.code in (0, 1)
            flags = ("--verify", IS_FIXED, "--model", "openai-chat:scripted", "--base-url", scripted.url)
            refused = home.cli("run", INTENT, *flags, cwd=repo.path)
        assert refused.code
        assert "full" in refused.stderr or "No space left" in refused.stderr

        home.up()
        if finish(home, mission).waits:
            home.resume(mission)
        assert delivered(repo, finish(home, mission), "log.txt") == "once\n"
        assert home.cli("audit", mission).code == 0


def test_an_agent_that_fills_the_disk_gets_the_room_to_clear_up(tmp_path, repo, model):
    with home_with_small_disk(tmp_path / "home", at=".", size="400m") as home:
        home.up()
        eventually((home.path / "reserve").exists)
        mission = home.launch(repo, model(bash("cat /dev/zero > /tmp/big"), bash("rm /tmp/big"), FIX, SUBMIT))
        eventually(
            lambda: (view := home.mission(mission)).ended_at or (view.waits and not disk.is_full(home._home)), 240
        )
        if not home.mission(mission).ended_at:
            home.resume(mission)
        assert finish(home, mission).status == "verified"
