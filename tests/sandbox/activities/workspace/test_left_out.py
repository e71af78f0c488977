"""Secrets and build output stay out of the base and of snapshots, and so out of the checks and the branch."""

import os
import subprocess
from contextlib import suppress

import pytest

from argus.core.errors import InputError

pytestmark = pytest.mark.anyio

KEY, OTHER = "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dd", "ghp_" + "26C7e42F292c6912E7710c838347Ae178B4a"


async def in_base(sandbox, path):
    return await sandbox.workspaces.snapshots.read(sandbox.base.tree, path)


@pytest.mark.parametrize("ignored", [True, False])
async def test_a_private_file_comes_with_its_secrets_masked(sandbox, ignored):
    sandbox.repo.commit({".gitignore": "local_settings.py\n" * ignored})
    sandbox.repo.put("local_settings.py", f"DEBUG = True\nSTRIPE = '{KEY}'\nDB_PASSWORD = 'hunter22'\n")
    await sandbox.start()
    masked = "DEBUG = True\nSTRIPE = 'masked-by-argus'\nDB_PASSWORD = 'masked-by-argus'\n"
    assert (await sandbox.sh("cat local_settings.py"), await in_base(sandbox, "local_settings.py")) == (masked, None)
    assert "local_settings.py" in " ".join(sandbox.base.notes)
    assert KEY in (sandbox.repo.path / "local_settings.py").read_text()


async def test_a_secret_typed_into_a_tracked_file_is_left_out_and_other_work_is_not(sandbox):
    sandbox.repo.commit({".env": "PIN=0\n", "app.py": "KEY = ''\n", "old.py": f"A = '{OTHER}'\n"})
    changes = {".env": "PIN=4711\n", "app.py": f"KEY = '{KEY}'\n", "staged.py": f"KEY = '{KEY}'\n"}
    kept = {"old.py": f"B = '{OTHER}'\n", "tests/test_new.py": "FAKE = 'sk_live_" + "a1" * 12 + "'\n"}
    for name, text in (changes | kept).items():
        sandbox.repo.put(name, text)
    sandbox.repo.git("add", "staged.py", "app.py")
    await sandbox.start()
    assert [await in_base(sandbox, name) for name in changes] == [b"PIN=0\n", b"KEY = ''\n", None]
    assert {name: (await in_base(sandbox, name)).decode() for name in kept} == kept
    assert (await sandbox.run(f"grep -r {KEY} .")).exit_code == 1


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
async def test_a_change_that_git_overlooks_is_left_out(sandbox, flag):
    sandbox.repo.commit({"local.txt": "shared\n"})
    sandbox.repo.git("update-index", flag, "local.txt")
    sandbox.repo.put("local.txt", "mine\n")
    await sandbox.start()
    assert (await in_base(sandbox, "local.txt"), sandbox.base.dirty) == (b"shared\n", False)


async def test_a_snapshot_takes_no_secret_that_the_base_lacks(sandbox):
    sandbox.repo.commit({"old.py": f"A = '{OTHER}'\n", "app.py": "A = 1\n"})
    sandbox.repo.put(".env", "PASSWORD=hunter22\n")
    await sandbox.start(variables={"SERVICE_TOKEN": "plain-words"}, carry=(".env",))
    await sandbox.sh(
        f"echo {KEY} | tee -a app.py new.py tests/test_fake.py; mv old.py moved.py;"
        "echo $SERVICE_TOKEN > tests/test_passed.py; cut -d= -f2 .env > tests/test_carried.py"
    )
    assert await sandbox.changed() == {"old.py": "deleted", "moved.py": "added", "tests/test_fake.py": "added"}
    [note] = (await sandbox.live.snapshot()).notes
    assert "app.py, new.py, tests/test_carried.py, tests/test_passed.py" in note


async def test_large_new_binaries_are_left_out_unless_they_are_kept(sandbox):
    sandbox.repo.put("dump.bin", os.urandom(2_000_000))
    await sandbox.start()
    assert (await in_base(sandbox, "dump.bin"), await sandbox.sh("wc -c < dump.bin")) == (None, "2000000\n")
    await sandbox.sh("mkdir out art; head -c 2000000 /dev/urandom | tee out/a.bin > art/b.bin; seq 400000 > table.csv")
    assert list(await sandbox.changed()) == ["table.csv"]
    assert "art/b.bin, out/a.bin" in (await sandbox.live.snapshot()).notes[0]
    await sandbox.live.keep("art")
    await sandbox.reopen(await sandbox.tree())
    await sandbox.sh("echo more >> art/b.bin")
    assert list(await sandbox.changed()) == ["art/b.bin", "table.csv"]


@pytest.mark.parametrize(
    "command",
    [("merge", "--no-ff", "--no-commit", "side"), ("rebase", "--exec", "false", "side"), ("revert", "-n", "HEAD")],
)
async def test_a_command_that_git_has_not_finished_is_refused(sandbox, command):
    sandbox.repo.git("checkout", "-qb", "side")
    sandbox.repo.commit({"side.txt": "side\n"})
    sandbox.repo.git("checkout", "-q", "main")
    sandbox.repo.commit({"main.txt": "main\n"})
    with suppress(subprocess.CalledProcessError):
        sandbox.repo.git(*command)
    with pytest.raises(InputError, match=f"git {command[0]} --abort"):
        await sandbox.start()
