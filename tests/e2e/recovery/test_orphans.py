"""Every process ends with its session or its mission."""

import re

import pytest

from support import processes
from support.holds import HOLD, held, release
from support.home import eventually
from support.model import FIX, SUBMIT, bash

JOB = "start_job", {"command": "exec sleep 7001"}
DAEMON = bash("(setsid sleep 7002 > /dev/null 2>&1 &)")
SERVICE = {"services": ["exec sleep 7003"]}


def sleepers(home, mission):
    """The three above, by command line, once all are there."""

    def found():
        family = processes.with_descendants(processes.sandboxes(home, mission, "work"))
        named = {
            line: process for process in family if (line := processes.command_line(process)).startswith("sleep 700")
        }
        return len(named) == 3 and named

    return eventually(found)


def test_jobs_end_with_the_session_and_services_with_the_mission(argus, repo, model):
    alive_at_review = []

    def look(request):
        if request.closing == "give_verdict":
            alive_at_review.extend(name for name, process in started.items() if processes.alive([process]))

    scripted = model([JOB, DAEMON, FIX, bash(HOLD)], SUBMIT, intercept=look)
    mission = argus.launch(repo, scripted, terms=SERVICE, review="always")
    command = held(argus, mission)
    started, sandboxes = sleepers(argus, mission), processes.sandboxes(argus, mission)
    release(command)

    assert argus.settled(mission).status == "verified"
    assert alive_at_review == ["sleep 7003"]
    assert processes.alive([*started.values(), *sandboxes]) == []
    eventually(lambda: not processes.strays(argus, mission))


@pytest.mark.parametrize("crash", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["calm", "after a crash"])
def test_cancelling_in_mid_command_leaves_nothing_running(argus, repo, model, crash):
    mission = argus.launch(repo, model([JOB, DAEMON, bash(HOLD)]), terms=SERVICE)
    held(argus, mission)
    sleepers(argus, mission)
    everything = processes.with_descendants(processes.sandboxes(argus, mission))
    if crash:
        argus.kill("workers", "server")

    assert argus.cancel(mission).status == "cancelled"
    assert processes.alive(everything) == []
    eventually(lambda: not processes.strays(argus, mission))


@pytest.mark.slow
def test_a_job_and_the_wait_for_it_outlive_the_worker(argus, repo, model):
    def wait_for_it(request):
        return "wait_job", {"job": re.search(r"job-\w+", request.results[-1])[0]}

    scripted = model(("start_job", {"command": f"echo began; {HOLD}; echo built"}), wait_for_it, FIX, SUBMIT)
    mission = argus.launch(repo, scripted)
    job = held(argus, mission)
    eventually(lambda: any("wait_job" in line.text for line in argus.log(mission)))
    argus.kill("workers")
    argus.up()
    release(job)

    assert argus.settled(mission).status == "verified"
    assert scripted.result_of(1).split() == ["began", "built", "[exit", "0]"]
    assert [request.step for request in scripted.seen_by("submit")] == [0, 1, 2, 3]
