"""A worker is frozen, a second takes over, and the first wakes up still believing that the step is its own."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from argus.demo.loopback import reply
from support import processes
from support.effects import granted
from support.holds import HOLD, TIMEOUT_SECONDS, HeldCall, delivered, held, release, repeated_calls
from support.home import ARGUS, eventually
from support.model import FIX, SUBMIT, bash, effect, write

# Each poll that the frozen worker left open swallows a task, which has to time out before it moves on.
pytestmark = pytest.mark.slow


@contextmanager
def taken_over_by_second_worker(home, mission):
    """Afterwards the first worker is awake and alone, so whatever it had left to do, it gets to do."""
    (first,) = processes.services(home, "workers")
    first.suspend()
    second = subprocess.Popen([ARGUS, "worker"], env={**os.environ, "ARGUS_HOME": str(home.path)})
    try:
        yield
    finally:
        first.resume()
        second.terminate()
        second.wait()
    home.steer(mission, "Carry on.")
    assert home.pids("workers") == [first.pid]


def test_a_woken_worker_does_not_run_the_rest_of_its_calls_again(argus, repo, model):
    scripted = model(
        [bash(HOLD), write("note.txt", "old\n"), bash("echo once >> log.txt")],
        [write("note.txt", "new\n"), FIX],
        bash(f"{HOLD}; true"),
        SUBMIT,
    )
    mission = argus.launch(repo, scripted)
    command = held(argus, mission)
    with taken_over_by_second_worker(argus, mission):
        release(command)
        eventually(lambda: scripted.seen_by("submit")[-1].step == 2, TIMEOUT_SECONDS)
        held(argus, mission)
    release(command)
    view = argus.settled(mission)

    assert delivered(repo, view, "note.txt") == "new\n"
    assert delivered(repo, view, "log.txt") == "once\n"
    assert repeated_calls(scripted) == []


def test_the_reply_that_a_woken_worker_gets_is_never_acted_on(argus, repo, model):
    call = HeldCall(step=0, response=lambda request: reply(request.raw, bash("echo stale >> log.txt")))
    scripted = model(bash("echo fresh >> log.txt"), bash(HOLD), FIX, SUBMIT, intercept=call)
    mission = argus.launch(repo, scripted)
    assert call.arrived.wait(60)
    with taken_over_by_second_worker(argus, mission):
        call.released.set()
        command = held(argus, mission)
    release(command)

    assert delivered(repo, argus.settled(mission), "log.txt") == "fresh\n"
    assert not any("echo stale" in request.text for request in scripted.requests)
    assert argus.cli("audit", mission).code == 0


def test_a_woken_worker_neither_repeats_nor_reports_an_effect(argus, repo, model, publisher):
    publisher.stop_at("before")
    scripted = model(FIX, effect("publish", version="1"), bash(HOLD), SUBMIT)
    mission = argus.launch(repo, scripted, terms=publisher.terms([granted("1", uses=2)]))
    publisher.reached("before")
    with taken_over_by_second_worker(argus, mission):
        publisher.go_on()
        command = held(argus, mission)
    release(command)
    view = argus.settled(mission)

    assert view.status == "verified"
    assert publisher.lines("starts") == ["1"]
    assert [lease.outcomes for lease in view.leases] == [("success",)]
