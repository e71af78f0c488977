"""Secrets and build output stay out of the base and of snapshots, and so out of the checks and the branch."""

import os
import subprocess
from contextlib import suppress

import pytest

from argus.core.errors import InputError

pytestmark = pytest.mark.anyio

KEY, OTHER = "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dd", "ghp_" + "26C7e42F292c6912E7710c838347Ae178B4a"


async def in_base(bench, path):
    return await bench.workspaces.snapshots.read(bench.base.tree, path)


@pytest.mark.parametrize("ignored", [True, False])
async def test_a_private_file_comes_with_its_secrets_masked(bench, ignored):
    bench.repo.commit({".gitignore": "local_settings.py\n" * ignored})
    bench.repo.put("local_settings.py", f"DEBUG = True\nSTRIPE = '{KEY}'\nDB_PASSWORD = 'hunter22'\n")
    await bench.start()
    masked = "DEBUG = True\nSTRIPE = 'masked-by-argus'\nDB_PASSWORD = 'masked-by-argus'\n"
    assert (await bench.sh("cat local_settings.py"), await in_base(bench, "local_settings.py")) == (masked, None)
    assert "local_settings.py" in " ".join(bench.base.notes)
    assert KEY in (bench.repo.path / "local_settings.py").read_text()


async def test_a_secret_typed_into_a_tracked_file_is_left_out_and_other_work_is_not(bench):
    bench.repo.commit({".env": "PIN=0\n", "app.py": "KEY = ''\n", "old.py": f"A = '{OTHER}'\n"})
    changes = {".env": "PIN=4711\n", "app.py": f"KEY = '{KEY}'\n", "staged.py": f"KEY = '{KEY}'\n"}
    kept = {"old.py": f"B = '{OTHER}'\n", "tests/test_new.py": "FAKE = 'sk_live_" + "a1" * 12 + "'\n"}
    for name, text in (changes | kept).items():
        bench.repo.put(name, text)
    bench.repo.git("add", "staged.py", "app.py")
    await bench.start()
    assert [await in_base(bench, name) for name in changes] == [b"PIN=0\n", b"KEY = ''\n", None]
    assert {name: (await in_base(bench, name)).decode() for name in kept} == kept
    assert (await bench.run(f"grep -r {KEY} .")).exit_code == 1


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
async def test_a_change_that_git_overlooks_is_left_out(bench, flag):
    bench.repo.commit({"local.txt": "shared\n"})
    bench.repo.git("update-index", flag, "local.txt")
    bench.repo.put("local.txt", "mine\n")
    await bench.start()
    assert (await in_base(bench, "local.txt"), bench.base.dirty) == (b"shared\n", False)


async def test_a_snapshot_takes_no_secret_that_the_base_lacks(bench):
    bench.repo.commit({"old.py": f"A = '{OTHER}'\n", "app.py": "A = 1\n"})
    bench.repo.put(".env", "PASSWORD=hunter22\n")
    await bench.start(variables={"SERVICE_TOKEN": "plain-words"}, carry=(".env",))
    await bench.sh(
        f"echo {KEY} | tee -a app.py new.py tests/test_fake.py; mv old.py moved.py;"
        "echo $SERVICE_TOKEN > tests/test_passed.py; cut -d= -f2 .env > tests/test_carried.py"
    )
    assert await bench.changed() == {"old.py": "deleted", "moved.py": "added", "tests/test_fake.py": "added"}
    [note] = (await bench.live.snapshot()).notes
    assert "app.py, new.py, tests/test_carried.py, tests/test_passed.py" in note


async def test_large_new_binaries_are_left_out_unless_they_are_kept(bench):
    bench.repo.put("dump.bin", os.urandom(2_000_000))
    await bench.start()
    assert (await in_base(bench, "dump.bin"), await bench.sh("wc -c < dump.bin")) == (None, "2000000\n")
    await bench.sh("mkdir out art; head -c 2000000 /dev/urandom | tee out/a.bin > art/b.bin; seq 400000 > table.csv")
    assert list(await bench.changed()) == ["table.csv"]
    assert "art/b.bin, out/a.bin" in (await bench.live.snapshot()).notes[0]
    await bench.live.keep("art")
    await bench.reopen(await bench.tree())
    await bench.sh("echo more >> art/b.bin")
    assert list(await bench.changed()) == ["art/b.bin", "table.csv"]


@pytest.mark.parametrize(
    "command",
    [("merge", "--no-ff", "--no-commit", "side"), ("rebase", "--exec", "false", "side"), ("revert", "-n", "HEAD")],
)
async def test_a_command_that_git_has_not_finished_is_refused(bench, command):
    bench.repo.git("checkout", "-qb", "side")
    bench.repo.commit({"side.txt": "side\n"})
    bench.repo.git("checkout", "-q", "main")
    bench.repo.commit({"main.txt": "main\n"})
    with suppress(subprocess.CalledProcessError):
        bench.repo.git(*command)
    with pytest.raises(InputError, match=f"git {command[0]} --abort"):
        await bench.start()
