"""History, the store and the journal: what they hold, and what can be done with them afterwards."""

import asyncio
import gzip
import json
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest
from temporalio.api.history.v1 import History

from argus import ArgusError
from argus.core.mission.events import VerdictReached
from argus.core.upgrade.session import at_last_turn
from argus.store import histories
from argus.temporal.runs import read_run
from argus.upkeep.audit import audit, audit_bundle, replay
from argus.upkeep.gc import collect
from support.home import KEY, eventually
from support.model import BREAK, FIX, SUBMIT, bash, plan, write


def sizes(runs):
    return [event.ByteSize() for run in runs for event in run.events]


@pytest.mark.slow
def test_huge_values_stay_out_of_history_in_both_directions(argus, repo, model):
    huge = "0123456789abcdef\n" * 180_000
    tasks = {"approach": "Go.", "tasks": [{"id": "a", "goal": huge}]}
    scripted = model(write("table", huge), bash("cat table"), FIX, SUBMIT, propose_plan=tasks)
    done = argus.run(repo, scripted, f"Fix mean. {huge} That is all.", max_tokens="500M")
    assert (done.status, len(done.intent) > len(huge)) == ("verified", True)
    assert repo.git("show", f"{done.branch}:table").decode() == huge
    assert max(sizes(argus.archived(done.id))) < 70_000
    assert max(len(each.raw) for each in scripted.requests) < 500_000


def test_secrets_enter_no_history_store_journal_or_log(argus, repo, model, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-3344-secret")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:hunter2hunter2@db/app")
    scripted = model(bash("env"), write("stats.py", "[secret DEPLOY_TOKEN]"), FIX, SUBMIT)
    terms = {"env": ["DEPLOY_TOKEN", "DATABASE_URL"], "quick": "echo $DEPLOY_TOKEN"}
    held = argus.run(repo, scripted, terms=terms, max_tokens=100)
    assert {file.stat().st_mode & 0o777 for file in (argus.path / "credentials/v1" / held.id).iterdir()} == {0o600}
    runs = argus.archived(argus.settled(argus.resume(held.id, max_tokens="1M").id).id)
    shown = scripted.result_of(0).splitlines()
    assert {"DEPLOY_TOKEN=[secret DEPLOY_TOKEN]", "DATABASE_URL=postgres://app:[secret DATABASE_URL]@db/app"} < set(
        shown
    )
    assert "only masks a value" in scripted.result_of(1)
    kept = [
        file.read_bytes()
        for part in ("store", "logs", "temporal")
        for file in (argus.path / part).rglob("*")
        if file.is_file()
    ]
    kept += [
        (argus.path / "journal.sqlite").read_bytes(),
        *(History(events=run.events).SerializeToString() for run in runs),
    ]
    assert not [
        secret
        for secret in (KEY, "tok-3344-secret", "hunter2hunter2")
        for content in kept
        if secret.encode() in content
    ]
    assert not (argus.path / "credentials/v1" / held.id).exists()
    assert argus.path.stat().st_mode & 0o777 == 0o700


def test_a_committed_key_is_in_no_stored_patch_and_the_work_still_applies(argus, repo, model):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    repo.commit({"settings.py": f'TOKEN = "{key}"\nRETRIES = 1\n'})
    done = argus.run(repo, model(bash("sed -i s/RETRIES/TRIES/ settings.py"), FIX, SUBMIT))
    assert done.status == "verified"
    assert b' TOKEN = "[secret]"\n-RETRIES' in argus.diff(done.id, masked=True)
    stored = [file for file in (argus.path / "store").rglob("*") if file.is_file()]
    assert [file for file in stored if key.encode() in file.read_bytes()] == []

    argus.archived(done.id)
    collect(argus._records, older_than_seconds=0)
    assert f' TOKEN = "{key}"\n-RETRIES'.encode() in argus.diff(done.id)
    argus.apply(done.id)
    assert (repo.path / "settings.py").read_text() == f'TOKEN = "{key}"\nTRIES = 1\n'


def test_the_keys_of_a_mission_that_temporal_refuses_are_forgotten(argus, repo, model, monkeypatch):
    monkeypatch.setattr("argus.core.names.MISSION", "x" * 2_000)
    before = set(argus.path.glob("credentials/*/*"))
    with pytest.raises(ArgusError, match="length exceeds"):
        argus.launch(repo, model())
    assert set(argus.path.glob("credentials/*/*")) <= before


@pytest.mark.slow
def test_a_mission_continues_as_new_between_sessions_and_keeps_its_state(argus, repo, model):
    held = argus.run(
        repo, model(write("a", "1"), SUBMIT, FIX, SUBMIT, propose_plan=plan({"id": "a"}, {"id": "b"})), max_tokens=100
    )
    argus.lengthen_history(held.id)
    done = argus.settled(argus.resume(held.id, max_tokens="1M").id)
    assert (done.status, done.limits.tokens, done.accepted_tasks) == ("verified", 1_000_000, ("a", "b"))
    assert sum(run.workflow_id == done.id for run in argus.archived(done.id)) == 2
    assert audit(argus._records, done.id).problems == ()


def activities_of(run):
    """In order. A local one is in brackets."""
    for event in run.events:
        if name := event.activity_task_scheduled_event_attributes.activity_type.name:
            yield name
        elif "result" in (marker := event.marker_recorded_event_attributes).details:
            yield f"({json.loads(marker.details['result'].payloads[0].data)['activity']})"


def test_a_long_command_is_handed_to_an_ordinary_activity_and_runs_once(argus, repo, model):
    done = argus.run(repo, model(bash("echo begun >> log; sleep 2; echo ended >> log"), FIX, SUBMIT))
    assert repo.git("show", f"{done.branch}:log").split() == [b"begun", b"ended"]
    (session,) = (run for run in argus.archived(done.id) if "engineer" in run.workflow_id)
    assert list(activities_of(session))[:5] == [
        "call_model",
        "open_workspace",
        "(run_tools)",
        "run_tools",
        "call_model",
    ]
    assert audit(argus._records, done.id).problems == ()


def test_an_upgrade_reads_local_activities_and_the_turn_that_a_session_handed_back(argus, repo, model):
    done = argus.run(repo, model(FIX, SUBMIT))
    mission, *sessions, reviewer = (read_run(argus._records.store, run) for run in argus.archived(done.id))
    assert at_last_turn(sessions[-1], mission).tree == done.tree
    assert [at_last_turn(reviewer, parent).turns for parent in (None, mission)] == [0, 1]


def test_only_a_missions_end_takes_an_empty_activity_and_the_log_is_in_order(argus, repo, model):
    done = argus.run(repo, model(bash("echo a"), FIX, SUBMIT))
    mission, *sessions = (list(activities_of(run)) for run in argus.archived(done.id))
    assert (mission.count("record"), mission[-1]) == (1, "record")
    assert [each for each in sessions if "record" in each] == []
    kinds = [line.kind for line in argus.log(done.id)]
    assert kinds[kinds.index("plan.compiled") :][:3] == ["plan.compiled", "attempt.started", "turn.taken"]


def test_temporals_ui_tells_the_story(argus, repo, model):
    held = argus.run(repo, model(FIX, SUBMIT), max_tokens=100)
    remote = argus._records.remote

    async def found(status):
        query = f"ArgusStatus = '{status}' AND ArgusProject IS NOT NULL AND WorkflowId = '{held.id}'"
        return [each async for each in remote._client.list_workflows(query)]

    eventually(lambda: remote.run(found("waiting")))
    metadata = remote.run(remote._client.get_workflow_handle(held.id).query("__temporal_workflow_metadata"))
    assert "Stage: `contract`" in metadata.current_details
    runs = argus.archived(argus.settled(argus.resume(held.id, max_tokens="1M").id).id)
    eventually(lambda: remote.run(found("verified")))
    scheduled = [
        each
        for run in runs
        for each in run.events
        if each.WhichOneof("attributes").startswith(("activity_task_scheduled", "marker_recorded"))
    ]
    summaries = {each.user_metadata.summary.data for each in scheduled}
    assert b"" not in summaries
    assert b'"edit_file stats.py"' in summaries


@pytest.mark.slow
def test_the_record_outlives_the_server_the_journal_and_collection(own_home, repo, model, tmp_path):
    argus, records = own_home, own_home._records
    done = argus.run(repo, model(bash("seq 20000"), BREAK, SUBMIT, FIX, SUBMIT), terms={"max_revisions": 0})
    live = argus.run(repo, model(bash("seq 9"), FIX, SUBMIT), max_tokens=5_000)
    argus.archived(done.id)
    before = argus.missions(), argus.report(done.id), argus.diff(done.id), argus.log(done.id)

    litter = records.store.put(b"nobody refers to this")
    for file in (argus.path / "store").rglob("*"):
        os.utime(file, (0, 0))
    assert collect(records, older_than_seconds=0).missions == 1
    assert litter not in records.store
    assert [folder.name for folder in (argus.path / "missions").iterdir()] == [live.id]

    for damage in (lambda file: file.unlink(), lambda file: file.write_text("not a database" * 100)):
        damage(argus.path / "journal.sqlite")
        assert (argus.missions(), argus.report(done.id), argus.diff(done.id), argus.log(done.id)) == before
    assert argus.settled(argus.resume(live.id, max_tokens="1M").id).status == "verified"
    argus.archived(live.id)

    assert argus.cli("down", "--json").json == {"server": None, "workers": [], "sandboxes": []}
    (argus.path / "journal.sqlite").unlink()
    assert argus.mission(done.id) == before[0][1]
    checked = audit(records, done.id, export=tmp_path / "bundle.zip")
    assert (checked.problems, checked.replayed) == ((), checked.runs)
    assert audit_bundle(tmp_path / "bundle.zip") == checked
    assert argus.cli("status", "--json").json == {"server": None, "workers": [], "sandboxes": []}


@pytest.mark.slow
def test_an_audit_notices_tampering_anywhere(own_home, repo, model, tmp_path):
    argus, records = own_home, own_home._records
    mission = argus.run(repo, model(FIX, SUBMIT)).id
    runs = argus.archived(mission)
    assert audit(records, mission, export=tmp_path / "good.zip").ok

    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b"+    return total", b"+    return magic"))
    assert "has been altered" in audit_bundle(tmp_path / "bad.zip").problems[0]

    recorded = histories.envelopes(records.store, mission, runs)
    forged = [
        each.but(event=each.event.but(reason="Bribed.")) if isinstance(each.event, VerdictReached) else each
        for each in recorded
    ]
    assert "(verdict.reached) comes out differently" in asyncio.run(replay(records.store, runs, forged))[0]

    with closing(sqlite3.connect(argus.path / "journal.sqlite")) as db, db:
        db.execute("UPDATE missions SET state = replace(state, 'Do what', 'Undo what')")
    assert "does not follow from its events" in audit(records, mission).problems[0]
    with closing(sqlite3.connect(argus.path / "journal.sqlite")) as db, db:
        db.execute("UPDATE events SET envelope = replace(envelope, 'Do what', 'Undo what')")
    assert "is not what history records" in audit(records, mission).problems[0]
    (argus.path / "journal.sqlite").unlink()

    (patch,) = (
        file for file in (argus.path / "store").rglob("*") if file.is_file() and file.read_bytes().startswith(b"diff")
    )
    patch.write_bytes(gzip.compress(b"something else"))
    assert "has been altered" in audit(records, mission).problems[0]
    patch.unlink()
    finished = argus.cli("audit", mission)
    assert (finished.code, "has no content" in finished.stdout) == (1, True)


def test_a_committed_key_is_masked_and_the_fake_keys_of_tests_are_not(argus, repo, model):
    real, old, new = ("sk_live_" + letters * 8 for letters in ("a1B", "c2D", "e3F"))
    repo.commit({"deploy.py": f"KEY = '{real}'\n", "tests/keys.txt": f"{old}\n"})
    scripted = model(write("tests/more.txt", new), bash("cat deploy.py tests/*.txt"), FIX, SUBMIT)
    done = argus.run(repo, scripted)
    assert f"KEY = '[secret]'\n{old}\n{new}" in scripted.result_of(1)
    assert not any(real in request.text for request in scripted.requests)
    assert repo.git("show", f"{done.branch}:tests/more.txt").decode().strip() == new


def test_a_large_file_that_the_engineer_keeps_is_delivered_and_shown_to_no_model(argus, repo, model):
    build = bash("head -c 2000000 /dev/urandom | tee logo.png > build.bin")
    scripted = model(build, ("keep_file", {"path": "logo.png"}), FIX, SUBMIT)
    done = argus.run(repo, scripted)
    assert repo.git("diff", "--name-only", "main", done.branch).split() == [b"logo.png", b"stats.py"]
    assert "keep_file" in scripted.result_of(0)
    assert not any("GIT binary patch" in request.text for request in scripted.requests)
