"""What the Engineer can have the runtime do before it submits, and what is no loop."""

import json

import pytest

from support import need
from support.home import IS_FIXED, PYTEST
from support.model import FIX, SUBMIT, bash, edit, write

RUN_CHECKS, INSTALL = ("run_checks", {}), ("install", {})


def test_run_checks_tells_what_a_submission_would_meet_and_costs_no_revision(argus, repo, model):
    scripted = model(RUN_CHECKS, FIX, RUN_CHECKS, SUBMIT)
    done = argus.run(repo, scripted, verify=[PYTEST], terms={"max_revisions": 0}, max_attempts=1)
    assert done.status == "verified"
    assert all(words in scripted.result_of(0) for words in ("assert 2.0 == 3", "it would be sent back"))
    assert "Nothing here would send it back" in scripted.result_of(2)
    started = [event.activity_task_scheduled_event_attributes for event in argus.archived(done.id)[0].events]
    assert sum(each.activity_type.name == "inspect" for each in started) == 2, "what has just passed is not run again"


def test_run_checks_says_nothing_of_a_held_out_check_which_still_decides(argus, repo, model):
    scripted = model(FIX, RUN_CHECKS, SUBMIT)
    done = argus.run(repo, scripted, terms={"held_out": "test -f whisper", "max_revisions": 0}, max_attempts=1)
    assert ("Nothing here would send it back" in scripted.result_of(1), "fail" in scripted.result_of(1)) == (
        True,
        False,
    )
    assert "A held-out check does not pass" in done.reason


@pytest.mark.slow
def test_running_the_checks_again_and_again_is_a_loop(argus, repo, model):
    done = argus.run(repo, model(RUN_CHECKS), verify=[IS_FIXED], max_attempts=1)
    assert "made no progress" in done.reason


@pytest.mark.slow
def test_looking_at_its_own_running_job_is_no_loop_until_the_job_is_over(argus, repo, model):
    look, start = bash("cat /tmp/log"), ("start_job", {"command": "echo busy > /tmp/log; sleep 500"})
    assert argus.run(repo, model(start, *[look] * 12, FIX, SUBMIT), max_attempts=1).status == "verified"
    ended = "start_job", {"command": "echo busy > /tmp/log"}
    assert "made no progress" in argus.run(repo, model(ended, *[look] * 12, FIX, SUBMIT), max_attempts=1).reason


@pytest.mark.slow
def test_install_brings_a_new_dependency_into_the_workspace_and_the_lock_file(argus, repo, model):
    need("npm")
    manifest = {"name": "app", "dependencies": {}}
    repo.commit({".gitignore": "node_modules/\n", "package.json": json.dumps(manifest)})
    repo.commit(
        {
            "vendor/shout/package.json": '{"name": "shout", "version": "1.0.0"}',
            "vendor/shout/index.js": "exports.word = 'LOUD'",
        }
    )
    use = "node -p \"require('shout').word\""
    add = edit("package.json", "{}", '{"shout": "file:vendor/shout"}')
    scripted = model(write("kept", "x"), add, INSTALL, bash(f"{use}; cat kept"), SUBMIT)
    done = argus.run(repo, scripted, verify=[use], max_attempts=1)
    assert scripted.result_of(3).split() == ["LOUD", "x", "[exit", "0]"]
    assert (done.status, (repo.path / "node_modules").exists()) == ("verified", False)
