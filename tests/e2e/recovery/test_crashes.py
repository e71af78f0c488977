"""The worker, the server and the sandbox are killed at the worst moments."""

import time

import pytest
from temporalio.api.enums.v1 import PendingActivityState

from support import processes
from support.holds import HOLD, HeldCall, delivered, finish, held, release, repeated_calls
from support.home import IS_FIXED, eventually
from support.model import FIX, SUBMIT, bash

slow = pytest.mark.slow

# An ignored file is in no snapshot, so it tells a workspace that was kept from one that was restored.
BEFORE = bash("echo before >> log.txt; mkdir scratch; touch scratch/kept")
BATCH = [bash("echo first >> log.txt"), bash(f"echo second >> log.txt; {HOLD}; echo third >> log.txt; ls scratch")]
LOG = "before\nfirst\nsecond\nthird\n"
HELD_CHECK = {"verify": [f"{IS_FIXED} && {{ {HOLD}; }}"]}


@pytest.mark.parametrize(
    "parts",
    [["workers"], pytest.param(["server"], marks=slow), pytest.param(["workers", "server"], marks=slow)],
    ids="+".join,
)
def test_a_command_that_outlives_a_crash_is_attached_to(argus, repo, model, parts):
    scripted = model(BEFORE, BATCH, FIX, SUBMIT)
    mission = argus.launch(repo, scripted, max_attempts=1)
    command = held(argus, mission)
    argus.kill(*parts)
    argus.up()
    release(command)

    assert delivered(repo, argus.settled(mission), "log.txt") == LOG
    assert scripted.result_of(1).split() == ["kept", "[exit", "0]"]
    assert repeated_calls(scripted) == []


@pytest.mark.parametrize("parts", [[], pytest.param(["workers", "server"], marks=slow)], ids=["sandbox", "everything"])
def test_a_command_that_dies_with_its_sandbox_is_undone_and_run_again(argus, repo, model, parts):
    scripted = model(BEFORE, BATCH, FIX, SUBMIT)
    mission = argus.launch(repo, scripted, max_attempts=1)
    first = held(argus, mission)
    processes.kill(processes.services(argus, *parts) + processes.sandboxes(argus, mission))
    argus.up()
    release(held(argus, mission, other_than=first))

    assert delivered(repo, argus.settled(mission), "log.txt") == LOG
    assert "kept" not in scripted.result_of(1)
    assert "restored from its last snapshot" in scripted.seen_by("submit")[-1].text
    assert repeated_calls(scripted) == []
    assert argus.cli("audit", mission).code == 0


@slow
def test_a_command_that_keeps_losing_its_sandbox_is_reported_and_leaves_nothing(argus, repo, model):
    scripted = model(BEFORE, BATCH, FIX, SUBMIT)
    mission, command = argus.launch(repo, scripted, max_attempts=1), None
    for _ in range(3):
        command = held(argus, mission, other_than=command)
        processes.kill(processes.sandboxes(argus, mission))

    assert delivered(repo, argus.settled(mission), "log.txt") == "before\n"
    assert "The sandbox died each time" in scripted.result_of(1)


@slow
def test_a_model_call_that_is_cut_off_is_the_only_one_made_again_and_is_counted(argus, repo, model):
    call = HeldCall(step=1)
    scripted = model(BEFORE, FIX, SUBMIT, intercept=call)
    mission = argus.launch(repo, scripted)
    assert call.arrived.wait(60)
    argus.kill("workers")
    call.released.set()
    argus.up()
    view = argus.settled(mission)

    assert delivered(repo, view, "log.txt") == "before\n"
    assert repeated_calls(scripted) == [1]
    reported = sum(len(raw) // 4 for raw in {request.raw for request in scripted.requests})
    assert view.usage.input_tokens > reported


@slow
def test_a_reply_that_temporal_never_heard_of_is_not_paid_for_again(argus, repo, model):
    call = HeldCall(step=1)
    scripted = model(BEFORE, FIX, SUBMIT, intercept=call)
    mission = argus.launch(repo, scripted)
    assert call.arrived.wait(60)

    def replies():
        return len(argus._records.store.names(f"missions/{mission}/replies"))

    earlier, (server,) = replies(), processes.services(argus, "server")
    server.suspend()
    try:
        call.released.set()
        eventually(lambda: replies() > earlier)
    finally:
        argus.kill("workers", "server")
    argus.up()

    assert argus.settled(mission).status == "verified"
    assert repeated_calls(scripted) == []


@slow
def test_a_model_call_is_not_thrown_away_when_the_server_dies_under_it(argus, repo, model):
    call = HeldCall(step=1)
    scripted = model(BEFORE, FIX, SUBMIT, intercept=call)
    mission = argus.launch(repo, scripted)
    assert call.arrived.wait(60)
    (worker,) = processes.services(argus, "workers")
    worker.suspend()  # or a heartbeat might reach the new server before it gives up on the try
    try:
        argus.kill("server")
        argus.up()
        eventually(lambda: current_step(argus, mission).attempt > 1)
    finally:
        worker.resume()
    eventually(lambda: current_step(argus, mission).state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED)
    call.released.set()

    assert argus.settled(mission).status == "verified"
    assert repeated_calls(scripted) == []


def current_step(home, mission):
    remote, (session,) = home._records.remote, home._records.entry(mission).mission.sessions
    pending = remote.run(remote._client.get_workflow_handle(session).describe()).raw_description.pending_activities
    return next(step for step in pending if step.activity_type.name == "call_model")


@pytest.mark.parametrize("killed", ["sandbox", pytest.param("workers", marks=slow)])
def test_an_inspection_that_is_cut_off_starts_afresh_and_blames_nobody(argus, repo, model, killed):
    scripted = model(FIX, SUBMIT)
    mission = argus.launch(repo, scripted, terms=HELD_CHECK, max_attempts=1)
    first = held(argus, mission)
    checking = processes.sandboxes(argus, mission, "inspect-*")
    processes.kill(checking if killed == "sandbox" else processes.services(argus, killed))
    argus.up()
    held(argus, mission, other_than=first)

    assert checking
    assert not processes.alive(checking)
    assert finish(argus, mission).status == "verified"
    assert [request.step for request in scripted.seen_by("submit")] == [0, 1]


@slow
def test_crashes_do_not_use_up_the_tries_that_a_step_has_for_its_own_errors(argus, repo, model):
    mission, check = argus.launch(repo, model(FIX, SUBMIT), terms=HELD_CHECK, max_attempts=1), None
    for _ in range(5):
        check = held(argus, mission, other_than=check)
        argus.kill("workers")
        argus.up()
    held(argus, mission, other_than=check)
    processes.kill(processes.sandboxes(argus, mission, "inspect-*"))

    assert finish(argus, mission).status == "verified"


@slow
def test_down_loses_nothing_and_the_time_until_up_is_not_charged(argus, repo, model):
    began, outage_seconds = time.monotonic(), 20
    scripted = model(BEFORE, BATCH, FIX, SUBMIT)
    mission = argus.launch(repo, scripted, max_attempts=1)
    command = held(argus, mission)
    [sandbox] = processes.sandboxes(argus, mission)
    assert f"Sandbox  pid {sandbox.pid}, of {mission}\n" in argus.cli("down").stdout
    left = argus.cli("status", "--json").json
    assert (left["server"], left["workers"]) == (None, [])
    time.sleep(outage_seconds)  # a keeper that had survived would have acted by now
    assert argus.pids("server", "workers") == []
    assert argus.cli("up").code == 0
    release(command)
    view = argus.settled(mission)

    assert delivered(repo, view, "log.txt") == LOG
    assert "kept" in scripted.result_of(1)
    assert repeated_calls(scripted) == []
    assert view.seconds < time.monotonic() - began - outage_seconds
