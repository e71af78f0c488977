"""What the bubblewrap sandbox shows, and what it does not. Every secret and server here is the test's own."""

import os
import shlex
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from argus.activities.sandbox import sandbox_of
from argus.activities.workspace import FileProblem, staged_content
from argus.core.errors import InputError
from argus.core.workspace import ResourceLimits
from argus.system import secret_files
from argus.system.git import FILE, Entry
from argus.system.processes import BackgroundProcess

pytestmark = pytest.mark.anyio

PYTHON = shlex.quote(sys.executable)


def put(path, content="private", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(mode)
    return path


def program(path, body):
    return put(path, f"#!/bin/sh\n{body}\n", 0o755)


def searching(*folders):
    return os.pathsep.join([*map(str, folders), os.defpath])


async def test_files_outside_are_out_of_reach_even_through_a_link(isolated_sandbox, tmp_path):
    outside, at_home = put(tmp_path / "outside.txt"), put(isolated_sandbox.user_home / "diary")
    live = await isolated_sandbox.start()
    await isolated_sandbox.sh(
        f"ln -s {outside} link; ! cat link {at_home} && ! ls {isolated_sandbox.argus_home} && touch ~/mine /tmp/mine"
    )
    with pytest.raises(FileProblem):
        await live.read("r", "link")
    with suppress(FileProblem):
        await live.write("w", "link", b"changed")
    assert outside.read_text() == "private"
    assert not (isolated_sandbox.user_home / "mine").exists()


@pytest.mark.parametrize(("is_still_a_link", "expected"), [(False, b"own\n"), (True, None)])
async def test_a_link_that_is_put_in_place_as_git_reads_brings_nothing_in(
    sandbox, tmp_path, monkeypatch, is_still_a_link, expected
):
    outside, confirm = put(tmp_path / "outside/notes"), staged_content.confirm
    await sandbox.start()
    await sandbox.sh("mkdir folder; echo own > folder/notes")

    def after_losing_the_race(git, root, paths):
        git.stage([Entry(FILE, git.text("hash-object", "-w", "--stdin", stdin=outside.read_bytes()), "folder/notes")])
        if is_still_a_link:
            (root / "folder").rename(tmp_path / "moved")
            (root / "folder").symlink_to(outside.parent)
        confirm(git, root, paths)

    monkeypatch.setattr(staged_content, "confirm", after_losing_the_race)
    assert await sandbox.workspaces.snapshots.read(await sandbox.tree(), "folder/notes") == expected


async def test_there_is_no_network_but_its_own_loopback(isolated_sandbox):
    await isolated_sandbox.start(commands=(isolated_sandbox.python,))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused = await isolated_sandbox.run(
            f'{isolated_sandbox.python} -c "import socket; socket.create_connection({listener.getsockname()})"'
        )
    assert b"ConnectionRefusedError" in refused.output
    own = "import socket as s; server = s.create_server(('127.0.0.1', 0)); s.create_connection(server.getsockname())"
    await isolated_sandbox.sh(f'{isolated_sandbox.python} -c "{own}"')


async def test_only_named_variables_come_in_and_none_by_a_command_line(sandbox, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "from-the-worker")
    await sandbox.start(variables={"DATABASE_URL": "named-value"}, toolchain_env={"LANG": "C"})
    shown = await sandbox.sh("env")
    assert {"DATABASE_URL=named-value", "LANG=C"} <= set(shown.splitlines())
    assert "from-the-worker" not in shown
    supervisor = BackgroundProcess.model_validate_json(
        (sandbox.folder / "workspaces/work/1/supervisor.json").read_bytes()
    )
    assert "named-value" not in " ".join(psutil.Process(supervisor.pid).parent().cmdline())


async def test_commands_have_no_privilege_over_the_system_or_the_supervisor(sandbox):
    put(sandbox.repo.path / "json.py", "raise SystemExit")
    live = await sandbox.start()
    status = set((await sandbox.sh("cat /proc/self/status")).splitlines())
    assert {f"CapPrm:\t{0:016}", f"CapEff:\t{0:016}", "NoNewPrivs:\t1"} <= status
    assert await sandbox.sh("echo $PPID") == "1\n"
    await sandbox.sh("test ! -w /usr -a ! -w /etc -a ! -w / && ! ls /proc/1/fd/0/ && kill -9 $PPID && kill $PPID")
    assert (await live.grep("g", "SystemExit")).lines


async def test_toolchains_are_seen_read_only_without_what_lies_beside_them(sandbox, tmp_path):
    home = sandbox.user_home
    program(home / ".cargo/bin/build", "cat ~/.rustup/version")
    put(home / ".rustup/version", "rust\n")
    program(home / ".pyenv/shims/shimmed", "cat ~/.pyenv/versions/3/version")
    put(home / ".pyenv/versions/3/version", "pyenv\n")
    program(tmp_path / "apps/tool-1.0/bin/tool", f"cat {tmp_path}/apps/current/lib/version")
    put(tmp_path / "apps/tool-1.0/lib/version", "tool\n")
    (tmp_path / "apps/current").symlink_to("tool-1.0")
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/tool").symlink_to(tmp_path / "apps/current/bin/tool")
    named = program(tmp_path / "else where/check", "echo named")
    beside = [home / ".cargo/credentials.toml", home / ".local/share/keys", home / "diary", named.with_name("notes")]
    for secret in beside:
        put(secret)
    path = searching(home / ".cargo/bin", home / ".pyenv/shims", home / ".local/bin", home, tmp_path, "/tmp", "/", ".")
    await sandbox.start(path=path, commands=(shlex.join([str(named), "--all"]),))
    assert await sandbox.sh(f"build; shimmed; tool; '{named}'; ! touch ~/.cargo/bin/x 2> /dev/null") == (
        "rust\npyenv\ntool\nnamed\n"
    )
    assert b"private" not in (await sandbox.run(shlex.join(["cat", *map(str, beside)]))).output


@pytest.mark.parametrize("place", ["venv", "my project/.venv"])
async def test_an_editable_install_resolves_to_the_copy(sandbox, tmp_path, place):
    venv = tmp_path / place
    make_venv(venv)
    put(next(venv.glob("lib/*/site-packages")) / "project.pth", f"{sandbox.repo.path}/src\n")
    put(sandbox.repo.path / "src/project.py", "print('original')")
    await sandbox.start(path=searching(venv / "bin"))
    assert await sandbox.sh("echo 'print(\"copy\")' > src/project.py; python -c 'import project'") == "copy\n"


@pytest.mark.parametrize("check", ["{venv}/bin/python -m installed", ". {venv}/bin/activate && python -m installed"])
async def test_a_virtualenv_that_only_a_check_names_is_the_one_that_runs(sandbox, tmp_path, check):
    make_venv(venv := tmp_path / "venv")
    put(next(venv.glob("lib/*/site-packages")) / "installed.py", "import sys; print(sys.prefix)")
    await sandbox.start(commands=(command := check.format(venv=venv),))
    assert await sandbox.sh(command) == f"{venv}\n"


def make_venv(path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", path], check=True)


@pytest.mark.parametrize("around", ["my project", "my project/scratch", "tools"])
async def test_the_argus_home_is_hidden_wherever_it_is(sandbox, tmp_path, around):
    program(tmp_path / "tools/tool", "true")
    for number in range(250):
        sandbox.repo.put(f"scratch/{number}", "")
    sandbox.argus_home = tmp_path / around / "argus"
    put(sandbox.argus_home / "history")
    await sandbox.start(path=searching(tmp_path / "tools"))
    assert not sandbox.base.dirty
    assert await sandbox.sh(f"tool; grep -rl private {tmp_path}; true") == ""


def test_configuration_is_masked_if_closed_or_holding_a_credential(tmp_path):
    folder = tmp_path / "etc"
    put(folder / "hosts", "127.0.0.1 localhost")
    put(folder / "npmrc", "registry=https://example.invalid/\n# _authToken=abc")
    masked = {
        put(folder / "shadow", mode=0o640),
        put(folder / "ssh/host_key", mode=0o600),
        put(folder / "pip.conf", "index-url = https://user:word@example.invalid/"),
    }
    (folder / "ssh").chmod(0o755)
    assert set(secret_files.in_configuration(str(folder))) == masked


async def test_a_sandbox_that_cannot_start_names_the_choices(sandbox, tmp_path, monkeypatch):
    assert sandbox_of(sandbox.configure().sandbox_spec).diagnose() is None
    program(tmp_path / "bin/bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    monkeypatch.setenv("PATH", searching(tmp_path / "bin"))
    with pytest.raises(InputError, match=r"No permissions.*user namespaces.*--sandbox host"):
        await sandbox.start()


async def test_memory_and_processors_are_limited(isolated_sandbox):
    await isolated_sandbox.start(limits=ResourceLimits(memory_mb=256, cpus=1), commands=(isolated_sandbox.python,))
    await isolated_sandbox.sh(f"{isolated_sandbox.python} -c 'b\"x\" * 50_000_000'")
    assert (await isolated_sandbox.run(f"{isolated_sandbox.python} -c 'b\"x\" * 600_000_000'")).exit_code
    quota = "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu*/cpu.cfs_quota_us 2> /dev/null; true"
    assert (await isolated_sandbox.sh(quota if isolated_sandbox.docker else "nproc")).split()[0] == (
        "100000" if isolated_sandbox.docker else "1"
    )
