"""Commands, jobs, services and epochs, on every back end."""

import asyncio
import shlex
import signal
import sys

import pytest

from argus.activities.sandbox.supervisor.server import Memo
from argus.activities.workspace import FileProblem, SetupFailed
from argus.core.errors import WorkspaceLost
from argus.core.workspace import Workspace
from argus.system.processes import BackgroundProcess

pytestmark = pytest.mark.anyio

DAEMON = "-c 'import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(300)'"


def processes_of(bench):
    return [BackgroundProcess.of(child.pid) for child in bench.supervisor.process().children(recursive=True)]


async def test_a_command_runs_in_the_root_with_its_input_and_variables(each):
    live = await each.start()
    result = await each.run('pwd -P; cat; echo "$ONE" >&2; exit 3', env={"ONE": "1"}, stdin=b"fed\n")
    assert (result.exit_code, result.output) == (3, f"{live.root}\nfed\n1\n".encode())
    await each.sh(f"echo kept > {shlex.quote(live.scratch)}/result")
    assert await live.read("r", f"{live.scratch}/result") == b"kept\n"
    assert await each.changed() == {}


async def test_a_signal_is_reported_as_a_shell_would(each):
    await each.start()
    assert (await each.run("kill -9 $$")).exit_code == 137
    assert (await each.run("kill 0")).exit_code == 143
    assert await each.sh("yes | head -1") == "y\n"


@pytest.mark.parametrize("command", ["cat", "git log", "git commit --allow-empty", "read x < /dev/tty"])
async def test_nothing_waits_for_a_person(each, command):
    await each.start()
    assert (await each.run(command)).exit_code is not None


async def test_a_flood_keeps_its_head_and_tail(each):
    await each.start()
    result = await each.run("seq 1 3000000")
    assert result.output.startswith(b"1\n2\n")
    assert result.output.endswith(b"\n3000000\n")
    assert len(result.output) < 1_100_000 < result.dropped_bytes


async def test_a_command_may_be_longer_than_an_argument_but_holds_no_nul(each):
    await each.start()
    assert (await each.sh(f"echo {'x' * 500_000} | wc -c")).strip() == "500001"
    with pytest.raises(FileProblem, match="could not be started"):
        await each.run("echo \0")


async def test_a_child_that_holds_the_pipe_does_not_hold_the_call(each):
    await each.start()
    assert await each.sh("sleep 300 & echo done") == "done\n"


async def test_a_deadline_ends_the_whole_tree_and_nothing_else(each):
    live = await each.start(commands=(each.python,))
    await live.start_job("bystander", "sleep 300")
    result = await each.run(f"trap '' TERM; {each.python} {DAEMON}; while :; do sleep 0.05; done", timeout_seconds=1)
    assert (result.exit_code, result.output) == (None, b"")
    assert len(processes_of(each)) == 1
    assert (await live.wait_job("w", "bystander", timeout_seconds=0)).exit_code is None


async def test_a_call_id_runs_once_however_it_is_repeated(each):
    live = await each.start()
    command = "echo once >> log; while [ ! -e go ]; do sleep 0.01; done; echo $RANDOM"
    dropped = asyncio.create_task(live.run("call", command, timeout_seconds=60))
    await each.sh("while [ ! -e log ]; do sleep 0.01; done")
    dropped.cancel()
    other_worker = each.configure().attach(each.workspace)
    attached = asyncio.create_task(other_worker.run("call", command, timeout_seconds=60))
    await each.sh("touch go")
    assert await attached == await live.run("call", command, timeout_seconds=60)
    assert await each.sh("cat log") == "once\n"


WORKER = """
import asyncio, pathlib, sys
from argus.activities.workspace import Workshop
from argus.core.workspace import Site, Workspace

async def work(folder, site, command):
    workshop = Workshop(pathlib.Path(folder), Site.model_validate_json(site), {})
    live = await workshop.open(Workspace(name="work"), (await workshop.capture()).tree)
    running = asyncio.create_task(live.run("call", command, timeout_seconds=60))
    await live.run("probe", "while [ ! -e log ]; do sleep 0.01; done", timeout_seconds=60)
    print("running", flush=True)
    await running

asyncio.run(work(*sys.argv[1:]))
"""


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
async def test_a_command_outlives_the_worker_that_started_it(each, fate):
    each.configure()
    command = "echo once >> log; while [ ! -e go ]; do sleep 0.01; done; cat log"
    arguments = ("-c", WORKER, each.folder, each.sandbox_spec.model_dump_json(), command)
    worker = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=asyncio.subprocess.PIPE)
    try:
        assert await worker.stdout.readline() == b"running\n"
        worker.send_signal(fate)
        live = await each.start()
        await each.sh("touch go")
        assert (await live.run("call", command, timeout_seconds=60)).output == b"once\n"
        assert await each.changed() == {"go": "added", "log": "added"}
    finally:
        if worker.returncode is None:
            worker.kill()
        await worker.wait()


def test_a_forgotten_result_is_not_made_again():
    memo = Memo(kept_bytes=10)
    memo.once("first", lambda: b"12345678")
    memo.once("second", lambda: b"abcdefgh")
    assert b"already run" in memo.once("first", pytest.fail)
    assert memo.once("second", pytest.fail) == b"abcdefgh"


async def test_a_job_is_waited_on_and_stopped(each):
    live = await each.start()
    for _ in range(2):
        await live.start_job("server", "echo ready; while [ ! -e go ]; do sleep 0.01; done; echo serving; sleep 300")
    first = await live.wait_job("1", "server", timeout_seconds=60, until="ready")
    await each.sh("touch go")
    second = await live.wait_job("2", "server", timeout_seconds=60, until="serving")
    assert [(r.exit_code, r.output) for r in (first, second)] == [(None, b"ready\n"), (None, b"serving\n")]
    assert await live.wait_job("1", "server", timeout_seconds=60, until="ready") == first
    assert (await live.stop_job("3", "server")).exit_code == 143
    assert processes_of(each) == []
    with pytest.raises(FileProblem, match="The jobs are: server"):
        await live.wait_job("4", "nonesuch", timeout_seconds=1)


async def test_a_sweep_spares_only_the_services(each):
    live = await each.start(commands=(each.python,), services=("touch started; exec sleep 301",))
    await each.sh(f"set -e; test -e started; {each.python} {DAEMON}; env -i sleep 300 &")
    await live.start_job("job", "sleep 300")
    await live.sweep()
    assert [left.process().cmdline() for left in processes_of(each)] == [["sleep", "301"]]


async def test_a_service_that_fails_is_named_with_its_output(each):
    with pytest.raises(SetupFailed, match=r"(?s)service.*code 7.*port taken"):
        await each.start(services=("echo port $(echo taken); exit 7",))


async def test_a_later_epoch_ends_the_earlier_for_good(each):
    old = await each.start()
    await each.sh("echo x > leftover; sleep 300 &")
    processes = [each.supervisor, *processes_of(each)]
    in_flight = asyncio.create_task(old.run("long", "sleep 300", timeout_seconds=300))
    await each.reopen(each.base.tree)
    assert not any(process.alive for process in processes)
    assert await each.changed() == {}
    for late in (
        old.write("w", "late", b""),
        old.snapshot(),
        each.workspaces.open(Workspace(name="work"), each.base.tree),
    ):
        with pytest.raises(WorkspaceLost):
            await late
    with pytest.raises(WorkspaceLost):
        await in_flight
    await each.sh("true")


async def test_a_dead_supervisor_is_a_lost_workspace_and_leaves_no_orphans(each):
    live = await each.start()
    await each.sh("echo kept > work.txt; sleep 300 &")
    tree, orphans = await each.tree(), processes_of(each)
    each.supervisor.process().kill()
    for call in (each.run("true"), live.snapshot(), each.workspaces.open(each.workspace, tree)):
        with pytest.raises(WorkspaceLost):
            await call
    await each.reopen(tree)
    assert await each.sh("cat work.txt") == "kept\n"
    assert not any(orphan.alive for orphan in orphans)


async def test_racing_workers_share_one_base_and_one_workspace(each):
    workshops = [each.configure() for _ in range(3)]
    [base] = set(await asyncio.gather(*(workspaces.capture() for workspaces in workshops)))
    lives = await asyncio.gather(*(workspaces.open(Workspace(name="work"), base.tree) for workspaces in workshops))
    for number, live in enumerate(lives):
        result = await live.run(str(number), "echo x >> log; cat log", timeout_seconds=60)
    assert result.output == b"x\nx\nx\n"
    assert len(set(await asyncio.gather(*(live.snapshot() for live in lives * 3)))) == 1
    assert len(list(each.folder.glob("workspaces/work/1~*"))) == 1


async def test_closing_is_for_good_and_keeps_the_snapshots(each):
    await each.start()
    await each.sh("echo new > new.txt; mkdir -p scratch/locked/in; chmod 0 scratch/locked")
    tree, supervisor = await each.tree(), each.supervisor
    for _ in range(2):
        await each.workspaces.close(each.workspace)
    assert not supervisor.alive
    assert not list(each.folder.glob("workspaces/work/1*"))
    with pytest.raises(WorkspaceLost):
        await each.workspaces.open(each.workspace, tree)
    await each.workspaces.close_all()
    with pytest.raises(WorkspaceLost):
        await each.workspaces.open(Workspace(name="other"), tree)
    assert await each.workspaces.snapshots.read(tree, "new.txt") == b"new\n"
    assert (await each.deliver(tree)).tree == tree


async def test_a_supervisor_leaves_when_its_folder_is_deleted(each):
    await each.start()
    await each.sh("sleep 300 &")
    processes = [each.supervisor, *processes_of(each)]
    (each.folder / "workspaces/work/1/supervisor.log").unlink()
    async with asyncio.timeout(30):
        while any(process.alive for process in processes):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
