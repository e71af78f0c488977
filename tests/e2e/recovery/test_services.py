"""Starting, replacing and reviving a home's server and worker."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Timer

import psutil
import pytest

import argus as package
from argus.system.home import Home
from argus.temporal.local import Local
from support import processes
from support.holds import HOLD, delivered, held, release, repeated_calls
from support.home import INTENT, IS_FIXED, eventually
from support.model import FIX, SUBMIT, bash

pytestmark = pytest.mark.slow

COMMAND = bash(f"echo once >> log.txt; {HOLD}")


def test_two_first_runs_at_the_same_moment_start_one_server_and_one_worker(own_home, repo, model):
    def run(scripted):
        flags = ("--verify", IS_FIXED, "--model", "openai-chat:scripted", "--base-url", scripted.url, "--json")
        return own_home.cli("run", INTENT, *flags, cwd=repo.path)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, [model(FIX, SUBMIT), model(FIX, SUBMIT)]))

    assert [(result.code, result.json["status"]) for result in results] == [(0, "verified")] * 2
    serving = [each.pid for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(own_home.path / "temporal")]
    assert sorted(serving) == sorted(
        each.pid for each in processes.with_descendants(processes.services(own_home, "server"))
    )
    assert len(serving) == 2, "the relay, and Temporal behind it"
    assert (own_home.path / "logs/worker.log").read_text().count("worker started") == 1


@pytest.mark.parametrize("lingers", [True, False], ids=["for a moment", "for good"])
def test_a_server_gives_up_its_port_and_worker_only_if_the_port_stays_taken(own_home, lingers):
    before = own_home.cli("up", "--json").json
    own_home.kill("server")
    with eventually(lambda: listen_at(before["server"]["address"])) as listener:
        if lingers:
            Timer(0.5, listener.close).start()
        own_home.up()
    after = own_home.cli("status", "--json").json

    assert len(after["workers"]) == 1
    assert (after["server"]["address"] == before["server"]["address"]) == lingers
    assert (after["workers"] == before["workers"]) == lingers


def test_a_worker_that_dies_as_it_starts_is_a_plain_error_and_the_next_up_works(own_home):
    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(own_home.cli, "up")
        eventually(lambda: own_home.pids("workers"))
        own_home.kill("workers")

    assert "The worker did not start" in starting.result().stderr
    assert len(own_home.cli("up", "--json").json["workers"]) == 1


def listen_at(address):
    host, port = address.split(":")
    with suppress(OSError):
        return socket.create_server((host, int(port)))
    return None


def test_the_keeper_brings_back_a_dead_worker_and_server_unasked(argus, repo, model):
    mission = argus.launch(repo, model(COMMAND, FIX, SUBMIT))
    command = held(argus, mission)
    argus.kill("workers", "server")
    release(command)
    eventually(lambda: argus.mission(mission).ended_at, 180)  # reading starts nothing

    assert delivered(repo, argus.mission(mission), "log.txt") == "once\n"


def test_up_brings_back_a_server_that_dies_while_the_worker_starts(own_home, monkeypatch):
    spawn = Local._spawn_python

    def spawn_after_a_crash(local, name, *args):
        if name == "worker":
            own_home.kill("server")
        return spawn(local, name, *args)

    monkeypatch.setattr(Local, "_spawn_python", spawn_after_a_crash)
    local = Local(Home(own_home.path))
    local.up()

    assert local.server().ready
    assert [worker.ready for worker in local.workers()] == [True]


def test_up_replaces_a_worker_that_runs_other_code_and_the_mission_goes_on(own_home, repo, model, tmp_path):
    upgrade = tmp_path / "upgrade"
    shutil.copytree(Path(package.__file__).parent, upgrade / "argus")
    with (upgrade / "argus/worker.py").open("a") as source:
        source.write("# A later release.\n")
    scripted = model(COMMAND, FIX, SUBMIT)
    mission = own_home.launch(repo, scripted)
    command, before = held(own_home, mission), own_home.cli("status", "--json").json

    assert own_home.cli("up", "--json").json == before
    after = own_home.cli("up", "--json", env={"PYTHONPATH": str(upgrade)}).json
    assert after["server"] == before["server"]
    assert len(after["workers"]) == 1
    assert after["workers"] != before["workers"]

    release(command)
    eventually(lambda: own_home.mission(mission).ended_at, 180)
    assert delivered(repo, own_home.mission(mission), "log.txt") == "once\n"
    assert repeated_calls(scripted) == []
