import json
import os
import subprocess
import urllib.request
from pathlib import Path

import pytest

from argus import Client
from argus.demo.loopback import HttpResponse, serving
from support import ROOT, need
from support.fleet import WORKERS_KEY, free_ports
from support.holds import HOLD, HeldCall, held, release
from support.home import TestHome, eventually
from support.model import FIX, SUBMIT, bash, effect, write
from support.playbooks import MEND, in_a_row, write_playbook
from support.repo import FIXED

pytestmark = pytest.mark.fleet


def test_every_mission_is_verified_though_a_worker_and_its_disk_are_lost(start_worker, repo, model, tmp_path):
    workers, client = start_worker(3), TestHome(tmp_path / "client")
    repo.put("uncommitted.txt", "mine")
    repo.put("scratch/ignored", "travels")
    steps = write("early.txt", "kept"), bash(f"cat scratch/ignored >> log; {HOLD}"), FIX, SUBMIT
    models = [model(*steps) for _ in range(4)]
    missions = [client.launch(repo, each, review="always") for each in models]
    away = repo.path.rename(tmp_path / "out of the workers' reach")

    def holders(mission):
        return [each for each in workers if any(each.path.glob(f"missions/{mission}/workspaces/*/*~*/tmp/held"))]

    [lost_worker], *_ = [eventually(lambda mission=mission: holders(mission), 180) for mission in missions]
    lost_worker.destroy()
    for mission in missions:
        release(held(eventually(lambda mission=mission: holders(mission), 180)[0], mission))
    eventually(lambda: all(client.mission(mission).ended_at for mission in missions), 240)
    away.rename(repo.path)

    for mission in missions:
        view = client.settled(mission)
        assert (view.status, repo.git("rev-parse", view.branch).decode().strip()) == ("verified", view.commit)
        files = [repo.git("show", f"{view.branch}:{name}").decode() for name in ("early.txt", "log", "stats.py")]
        assert files == ["kept", "travels", FIXED]
    assert "restored from its last snapshot" in models[0].seen_by("submit")[-1].text
    assert {request.key for each in models for request in each.requests} == {WORKERS_KEY}
    assert not (client.path / "credentials").exists()

    stranger = TestHome(tmp_path / "stranger")
    assert [(each.id, each.status) for each in stranger.missions()] == [(each, "verified") for each in missions[::-1]]
    assert stranger.mission(missions[0]).commit == client.mission(missions[0]).commit
    subprocess.run(["git", "clone", "-q", repo.path, tmp_path / "clone"], check=True)
    assert stranger.fetch(missions[0], repo=tmp_path / "clone").commit == client.mission(missions[0]).commit
    stranger.archived(missions[0])
    assert stranger.cli("audit", missions[0]).code == 0


def test_a_result_is_shown_and_can_be_fetched_after_its_repository_has_moved(start_worker, repo, model, tmp_path):
    start_worker(1)
    client, call = TestHome(tmp_path / "client"), HeldCall(0)
    mission = client.launch(repo, model(FIX, SUBMIT, intercept=call))
    repo.path = repo.path.rename(tmp_path / "moved")
    call.released.set()
    view = client.settled(mission)
    assert (view.status, view.commit) == ("verified", None)
    assert f"argus fetch {mission}" in client.cli("show", mission).stderr
    assert repo.git("show", f"{client.fetch(mission, repo=repo.path).branch}:stats.py").decode() == FIXED


def test_an_effect_in_flight_on_a_lost_worker_is_unknown_and_is_not_repeated(start_worker, repo, model, tmp_path):
    [first], client, log = start_worker(1), TestHome(tmp_path / "client"), tmp_path / "log"
    run = ["sh", "-c", f"echo ran >> {log}; until [ -e {tmp_path}/go ]; do sleep 0.1; done"]
    terms = {"effects": {"publish": {"run": run}}, "leases": ["publish"]}
    mission = client.launch(repo, model(FIX, effect("publish"), SUBMIT), terms=terms)
    try:
        eventually(log.exists, 120)
        first.destroy()
        start_worker(1)
        [wait] = client.settled(mission).waits
    finally:
        (tmp_path / "go").touch()
    assert wait.kind == "unknown_outcome"
    client.resolve(wait.id, happened=True)
    assert (client.settled(mission).status, log.read_text()) == ("verified", "ran\n")


def test_a_playbooks_commands_run_where_a_retry_or_a_cancel_will_find_them(start_worker, repo, model, tmp_path):
    start_worker(2)
    client = TestHome(tmp_path / "client")
    tasks = in_a_row({"id": "fan", "run": "touch $ITEM", "each": ["a", "b"]}, {"id": "mend", "run": MEND})
    view = client.settled(client.launch(repo, model(), playbook=write_playbook(tmp_path, *tasks)))
    assert view.status == "verified"
    assert {b"a", b"b"} <= set(repo.git("ls-tree", "--name-only", view.branch).split())
    steps = [e.activity_task_scheduled_event_attributes for run in client.archived(view.id) for e in run.events]
    assert sum(each.activity_type.name == "execute" and "@" in each.task_queue.name for each in steps) == 3


def test_a_worker_drains_and_reports_and_doctor_says_what_the_cluster_lacks(start_worker, repo, model, tmp_path):
    [port], spans = free_ports(1), []
    with serving(lambda raw, _: spans.append(raw) or HttpResponse(b"", headers={})) as collector:
        [worker] = start_worker(
            1, "--metrics", f"127.0.0.1:{port}", "--slots", 4, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=collector
        )
        client = TestHome(tmp_path / "client")
        checks = {
            each["name"]: each
            for each in client.cli("doctor", "--json", env={"ARGUS_MODEL": "openai:m"}).json["checks"]
        }
        assert (checks["store"]["status"], checks["temporal"]["status"]) == ("ok", "note")
        assert all(words in checks["temporal"]["detail"] for words in ("1 worker", "search attributes", "a month"))
        scripted = model(bash(f"{HOLD}; echo once >> log"), FIX, SUBMIT)
        mission = client.launch(repo, scripted)
        tmp = held(worker, mission)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b'role="engineer"' in direct.open(f"http://127.0.0.1:{port}/metrics").read()
        worker.process.terminate()
        release(tmp)
        assert worker.process.wait(60) == 0
    assert b"RunActivity:call_model" in b"".join(spans)
    start_worker(1)
    view = client.settled(mission)
    assert repo.git("show", f"{view.branch}:log") == b"once\n"
    assert [request.step for request in scripted.seen_by("submit")] == [0, 1, 2]
    assert client.cli("up", "--json").json["cluster"]["namespace"] == "missions"
    assert "search attributes" not in client.cli("doctor").stdout


def test_one_machine_can_use_a_cluster_from_a_profile_with_its_own_store(cluster, repo, model, tmp_path, monkeypatch):
    (tmp_path / "temporal.toml").write_text(f'[profile.work]\naddress = "{cluster}"\nnamespace = "missions"\n')
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "temporal.toml"))
    TestHome(tmp_path / "home").configure(temporal={"profile": "work", "task_queue": "alone"})
    home = TestHome(tmp_path / "home")
    try:
        assert home.run(repo, model(FIX, SUBMIT)).commit
        assert not home.pids("server")
    finally:
        home.close()
    assert Client(home.path).mission("last").status == "verified"


def test_the_compose_file_is_valid_and_opens_only_loopback_ports():
    env = os.environ | dict.fromkeys(("POSTGRES_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "x")
    file = ROOT / "temporal/compose.yaml"
    argv = [need("docker-compose"), "-f", file, "config", "--format", "json"]
    services = json.loads(subprocess.run(argv, env=env, capture_output=True, check=True).stdout)["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    build = services["worker"]["build"]
    assert Path(build["context"], build["dockerfile"]).is_file()
