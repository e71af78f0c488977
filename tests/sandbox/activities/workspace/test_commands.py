"""Commands, jobs, services and epochs, on every back end."""

import asyncio
import shlex
import signal
import sys

import psutil
import pytest

from argus.activities.sandbox.supervisor.server import ReplyCache
from argus.activities.workspace import FileProblem, SetupFailed
from argus.activities.workspace.launcher import SandboxLauncher
from argus.core.errors import WorkspaceLost
from argus.core.workspace import Workspace
from argus.system.processes import BackgroundProcess
from support.home import eventually

pytestmark = pytest.mark.anyio

DAEMON = "-c 'import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(300)'"


def processes_of(sandbox):
    return [BackgroundProcess.of(child.pid) for child in sandbox.supervisor.process().children(recursive=True)]


async def test_a_command_runs_in_the_root_with_its_input_and_variables(any_sandbox):
    live = await any_sandbox.start()
    result = await any_sandbox.run('pwd -P; cat; echo "$ONE" >&2; exit 3', env={"ONE": "1"}, stdin=b"fed\n")
    assert (result.exit_code, result.output) == (3, f"{live.root}\nfed\n1\n".encode())
    await any_sandbox.sh(f"echo kept > {shlex.quote(live.scratch)}/result")
    assert await live.read("r", f"{live.scratch}/result") == b"kept\n"
    assert await any_sandbox.changed() == {}


async def test_a_signal_is_reported_as_a_shell_would(any_sandbox):
    await any_sandbox.start()
    assert (await any_sandbox.run("kill -9 $$")).exit_code == 137
    assert (await any_sandbox.run("kill 0")).exit_code == 143
    assert await any_sandbox.sh("yes | head -1") == "y\n"


@pytest.mark.parametrize("command", ["cat", "git log", "git commit --allow-empty", "read x < /dev/tty"])
async def test_nothing_waits_for_a_person(any_sandbox, command):
    await any_sandbox.start()
    assert (await any_sandbox.run(command)).exit_code is not None


async def test_a_flood_keeps_its_head_and_tail(any_sandbox):
    await any_sandbox.start()
    result = await any_sandbox.run("seq 1 3000000")
    assert result.output.startswith(b"1\n2\n")
    assert result.output.endswith(b"\n3000000\n")
    assert len(result.output) < 1_100_000 < result.dropped_bytes


async def test_a_command_may_be_longer_than_an_argument_but_holds_no_nul(any_sandbox):
    await any_sandbox.start()
    assert (await any_sandbox.sh(f"echo {'x' * 500_000} | wc -c")).strip() == "500001"
    with pytest.raises(FileProblem, match="could not be started"):
        await any_sandbox.run("echo \0")


async def test_a_child_that_holds_the_pipe_does_not_hold_the_call(any_sandbox):
    await any_sandbox.start()
    assert await any_sandbox.sh("sleep 300 & echo done") == "done\n"


async def test_a_deadline_ends_the_whole_tree_and_nothing_else(any_sandbox):
    live = await any_sandbox.start(commands=(any_sandbox.python,))
    await live.start_job("bystander", "sleep 300")
    result = await any_sandbox.run(
        f"trap '' TERM; {any_sandbox.python} {DAEMON}; while :; do sleep 0.05; done", timeout_seconds=1
    )
    assert (result.exit_code, result.output) == (None, b"")
    assert len(processes_of(any_sandbox)) == 1
    assert (await live.wait_job("w", "bystander", timeout_seconds=0)).exit_code is None


async def test_a_call_id_runs_once_however_it_is_repeated(any_sandbox):
    live = await any_sandbox.start()
    command = "echo once >> log; while [ ! -e go ]; do sleep 0.01; done; echo $RANDOM"
    dropped = asyncio.create_task(live.run("call", command, timeout_seconds=60))
    await any_sandbox.sh("while [ ! -e log ]; do sleep 0.01; done")
    dropped.cancel()
    other_worker = any_sandbox.configure().attach(any_sandbox.workspace)
    attached = asyncio.create_task(other_worker.run("call", command, timeout_seconds=60))
    await any_sandbox.sh("touch go")
    assert await attached == await live.run("call", command, timeout_seconds=60)
    assert await any_sandbox.sh("cat log") == "once\n"


WORKER = """
import asyncio, pathlib, sys
from argus.activities.workspace import Workspaces
from argus.core.workspace import SandboxSpec, Workspace

async def work(folder, spec, command):
    workspaces = Workspaces(pathlib.Path(folder), SandboxSpec.model_validate_json(spec), {})
    live = await workspaces.open(Workspace(name="work"), (await workspaces.capture()).tree)
    running = asyncio.create_task(live.run("call", command, timeout_seconds=60))
    await live.run("probe", "while [ ! -e log ]; do sleep 0.01; done", timeout_seconds=60)
    print("running", flush=True)
    await running

asyncio.run(work(*sys.argv[1:]))
"""


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
async def test_a_command_outlives_the_worker_that_started_it(any_sandbox, fate):
    any_sandbox.configure()
    command = "echo once >> log; while [ ! -e go ]; do sleep 0.01; done; cat log"
    arguments = ("-c", WORKER, any_sandbox.folder, any_sandbox.sandbox_spec.model_dump_json(), command)
    worker = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=asyncio.subprocess.PIPE)
    try:
        assert await worker.stdout.readline() == b"running\n"
        worker.send_signal(fate)
        live = await any_sandbox.start()
        await any_sandbox.sh("touch go")
        assert (await live.run("call", command, timeout_seconds=60)).output == b"once\n"
        assert await any_sandbox.changed() == {"go": "added", "log": "added"}
    finally:
        if worker.returncode is None:
            worker.kill()
        await worker.wait()


def test_a_forgotten_result_is_not_made_again():
    memo = ReplyCache(kept_bytes=10)
    memo.once("first", lambda: b"12345678")
    memo.once("second", lambda: b"abcdefgh")
    assert b"already run" in memo.once("first", pytest.fail)
    assert memo.once("second", pytest.fail) == b"abcdefgh"


async def test_a_job_is_waited_on_and_stopped(any_sandbox):
    live = await any_sandbox.start()
    for _ in range(2):
        await live.start_job("server", "echo ready; while [ ! -e go ]; do sleep 0.01; done; echo serving; sleep 300")
    first = await live.wait_job("1", "server", timeout_seconds=60, until="ready")
    await any_sandbox.sh("touch go")
    second = await live.wait_job("2", "server", timeout_seconds=60, until="serving")
    assert [(r.exit_code, r.output) for r in (first, second)] == [(None, b"ready\n"), (None, b"serving\n")]
    assert await live.wait_job("1", "server", timeout_seconds=60, until="ready") == first
    assert (await live.stop_job("3", "server")).exit_code == 143
    assert processes_of(any_sandbox) == []
    with pytest.raises(FileProblem, match="The jobs are: server"):
        await live.wait_job("4", "nonesuch", timeout_seconds=1)


async def test_a_sweep_spares_only_the_services(any_sandbox):
    live = await any_sandbox.start(commands=(any_sandbox.python,), services=("touch started; exec sleep 301",))
    await any_sandbox.sh(f"set -e; test -e started; {any_sandbox.python} {DAEMON}; env -i sleep 300 &")
    await live.start_job("job", "sleep 300")
    await live.sweep()
    assert [left.process().cmdline() for left in processes_of(any_sandbox)] == [["sleep", "301"]]


async def test_a_service_that_fails_is_named_with_its_output(any_sandbox):
    with pytest.raises(SetupFailed, match=r"(?s)service.*code 7.*port taken"):
        await any_sandbox.start(services=("echo port $(echo taken); exit 7",))


async def test_a_later_epoch_ends_the_earlier_for_good(any_sandbox):
    old = await any_sandbox.start()
    await any_sandbox.sh("echo x > leftover; sleep 300 &")
    processes = [any_sandbox.supervisor, *processes_of(any_sandbox)]
    in_flight = asyncio.create_task(old.run("long", "sleep 300", timeout_seconds=300))
    await any_sandbox.reopen(any_sandbox.base.tree)
    assert not any(process.alive for process in processes)
    assert await any_sandbox.changed() == {}
    for late in (
        old.write("w", "late", b""),
        old.snapshot(),
        any_sandbox.workspaces.open(Workspace(name="work"), any_sandbox.base.tree),
    ):
        with pytest.raises(WorkspaceLost):
            await late
    with pytest.raises(WorkspaceLost):
        await in_flight
    await any_sandbox.sh("true")


async def test_a_dead_supervisor_is_a_lost_workspace_and_leaves_no_orphans(any_sandbox):
    live = await any_sandbox.start()
    await any_sandbox.sh("echo kept > work.txt; sleep 300 &")
    tree, orphans = await any_sandbox.tree(), processes_of(any_sandbox)
    any_sandbox.supervisor.process().kill()
    for call in (any_sandbox.run("true"), live.snapshot(), any_sandbox.workspaces.open(any_sandbox.workspace, tree)):
        with pytest.raises(WorkspaceLost):
            await call
    await any_sandbox.reopen(tree)
    assert await any_sandbox.sh("cat work.txt") == "kept\n"
    assert not any(orphan.alive for orphan in orphans)


async def test_racing_workers_share_one_base_and_one_workspace(any_sandbox):
    workshops = [any_sandbox.configure() for _ in range(3)]
    [base] = set(await asyncio.gather(*(workspaces.capture() for workspaces in workshops)))
    lives = await asyncio.gather(*(workspaces.open(Workspace(name="work"), base.tree) for workspaces in workshops))
    for number, live in enumerate(lives):
        result = await live.run(str(number), "echo x >> log; cat log", timeout_seconds=60)
    assert result.output == b"x\nx\nx\n"
    assert len(set(await asyncio.gather(*(live.snapshot() for live in lives * 3)))) == 1
    assert len(list(any_sandbox.folder.glob("workspaces/work/1~*"))) == 1


async def test_closing_is_for_good_and_keeps_the_snapshots(any_sandbox):
    await any_sandbox.start()
    await any_sandbox.sh("echo new > new.txt; mkdir -p scratch/locked/in; chmod 0 scratch/locked")
    tree, supervisor = await any_sandbox.tree(), any_sandbox.supervisor
    for _ in range(2):
        await any_sandbox.workspaces.close(any_sandbox.workspace)
    assert not supervisor.alive
    assert not list(any_sandbox.folder.glob("workspaces/work/1*"))
    with pytest.raises(WorkspaceLost):
        await any_sandbox.workspaces.open(any_sandbox.workspace, tree)
    await any_sandbox.workspaces.close_all()
    with pytest.raises(WorkspaceLost):
        await any_sandbox.workspaces.open(Workspace(name="other"), tree)
    assert await any_sandbox.workspaces.snapshots.read(tree, "new.txt") == b"new\n"
    assert (await any_sandbox.deliver(tree)).tree == tree


async def test_a_supervisor_leaves_when_its_folder_is_deleted(any_sandbox):
    await any_sandbox.start()
    await any_sandbox.sh("sleep 300 &")
    processes = [any_sandbox.supervisor, *processes_of(any_sandbox)]
    (any_sandbox.folder / "workspaces/work/1/supervisor.log").unlink()
    async with asyncio.timeout(30):
        while any(process.alive for process in processes):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_a_sandbox_whose_worker_dies_as_it_starts_leaves_no_process(sandbox, tmp_path, monkeypatch):
    spawn, gate, spawned = BackgroundProcess.spawn, tmp_path / "gate", []

    def spawn_and_die(argv, **options):
        held = ["/bin/sh", "-c", 'until [ -e "$0" ]; do /bin/sleep 0.05; done; exec "$@"', str(gate)]
        spawned.append(spawn([*held, *argv], **options))
        raise ProcessLookupError

    def of_bwrap():
        found = (each.info for each in psutil.process_iter(["pid", "cmdline"]))
        lines = {each["pid"]: each["cmdline"] or [""] for each in found}
        return {pid for pid, line in lines.items() if line[0].endswith("bwrap") and str(tmp_path) in " ".join(line)}

    with monkeypatch.context() as patch:
        patch.setattr(BackgroundProcess, "spawn", spawn_and_die)
        patch.setattr(SandboxLauncher, "discard", lambda *_: None)
        with pytest.raises(ProcessLookupError):
            await sandbox.start()
    outer = spawned[0].process()
    gate.touch()
    eventually(lambda: not spawned[0].alive or (of_bwrap() and outer.children()))
    await sandbox.workspaces.close_all()

    eventually(lambda: not of_bwrap(), 20)
