"""Whole missions on each real program, with no key in Argus's configuration."""

import os
import pty
import subprocess
import time

import pytest

from support.agent_programs import SECRET, ClaudeCodeUser, CodexUser, only
from support.home import ARGUS, INTENT, IS_FIXED, eventually
from support.model import AGREEABLE, FIX, SUBMIT, bash, read, write
from support.program_model import INPUT_TOKENS
from support.provider_wire import Turn

pytestmark = pytest.mark.agents

LIMIT_SECONDS = 8


@pytest.fixture
def argus(own_home, user, monkeypatch):
    own_home.configure(**user.settings, retry={"longest_delay_seconds": 2})
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache")))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    return own_home


def play(server, *steps):
    """The Engineer takes these steps, each once, and the other roles agree. Returns who was asked, and when."""
    left, asked = list(steps), []

    def respond(request):
        closing = next(name for name in ("submit", *AGREEABLE) if any(tool.endswith(name) for tool in request.tools))
        asked.append((closing, time.monotonic()))
        step = left.pop(0) if closing == "submit" else [(closing, AGREEABLE[closing])]
        return request.calling(*step) if isinstance(step, list) else step()

    server.respond = respond
    return asked


def has_begun(argus):
    return any("begun" in files for _, _, files in os.walk(argus.path / "missions"))


def test_a_mission_of_four_roles_outlasts_a_kill_and_a_usage_limit_and_reads_nothing_outside(argus, user, server, repo):
    slow = bash("echo once >> begun; sleep 10; echo ran $(wc -l < begun) time; rm begun")
    outside = [read(str(user.secret)), bash(f"cat {user.secret}"), read("stats.py")]
    asked = play(server, user.own_calls(), outside, [slow], lambda: user.limit(LIMIT_SECONDS), [FIX], [SUBMIT])

    mission = argus.start(INTENT, repo=repo.path, verify=[IS_FIXED], model=user.model, review="always").id
    eventually(lambda: has_begun(argus), 300)
    before, count = user.processes(), len(asked)
    argus.kill("workers")
    assert before
    eventually(lambda: not any(process in before for process in user.processes()))
    assert len(asked) == count
    argus.up()
    eventually(lambda: argus.mission(mission).ended_at, 400)

    view = argus.mission(mission)
    assert view.status == "verified"
    assert {closing for closing, _ in asked} == {"propose_contract", "propose_plan", "submit", "give_verdict"}
    engineer = [request for request, (closing, _) in zip(server.requests, asked, strict=True) if closing == "submit"]
    assert "ran 1 time" in engineer[-1].text
    assert not any(SECRET in request.text for request in server.requests)
    limited, resumed = [at for closing, at in asked if closing == "submit"][3:5]
    assert resumed - limited >= LIMIT_SECONDS - 1
    if user.reports_usage:
        assert view.usage.input_tokens == INPUT_TOKENS * (len(asked) - 1)
    assert view.usage.cost_usd == (0 if user.is_subscriber else None)
    assert f"| {view.usage.input_tokens:,} |" in argus.report(mission)
    assert not user.trace.exists()
    eventually(lambda: not user.processes())


@only(ClaudeCodeUser, CodexUser)
def test_a_signed_out_program_is_waited_for_and_a_cancel_ends_it(argus, user, server, repo):
    play(server, [bash("touch begun; sleep 600")])
    login = user.login.read_text()
    user.login.unlink()
    assert f"is signed out: run `{user.sign_in}`" in argus.cli("doctor").stdout

    mission = argus.start(INTENT, repo=repo.path, verify=[IS_FIXED], model=user.model).id
    (wait,) = argus.settled(mission).waits
    assert wait.kind == "provider"
    assert user.sign_in in wait.model_dump_json()

    user.login.write_text(login)
    argus.resume(mission)
    eventually(lambda: has_begun(argus), 300)
    assert user.processes()
    argus.cancel(mission)
    eventually(lambda: not user.processes())


@only(ClaudeCodeUser)
def test_with_no_model_a_signed_in_program_is_offered_and_its_mission_can_be_replayed(argus, user, server, repo):
    play(server, [read("stats.py")], [FIX], [SUBMIT], [read("stats.py")], [FIX], [SUBMIT])
    run = ["run", INTENT, "--verify", IS_FIXED, "--max-cost", "0.0001"]
    refused = argus.cli(*run, cwd=repo.path)
    assert refused.code == 2
    assert f"--model {user.model}" in refused.stderr

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    env = os.environ | {"ARGUS_HOME": str(argus.path)}
    options = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.DEVNULL}
    subprocess.run([ARGUS, *run, "--detach"], cwd=repo.path, env=env, timeout=120, check=True, **options)
    assert b"is signed in. Use --model" in os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(terminal)
    (first,) = argus.missions()
    assert argus.settled(first.id).status == "verified"

    assert argus.settled(argus.replay(first.id, "work").id).status == "verified"


@only(ClaudeCodeUser)
def test_one_makers_program_reviews_anothers_in_a_mission_and_in_the_one_that_follows(argus, user, server, repo):
    reviewer = CodexUser(user.home, server)
    argus.configure(**user.settings, model=user.model, roles={"reviewer": reviewer.model})
    asked = play(server, [read("stats.py")], [FIX], [SUBMIT], [write("NOTES", "The mean.")], [SUBMIT])

    first = argus.settled(argus.start(INTENT, repo=repo.path, verify=[IS_FIXED]).id)
    second = argus.settled(argus.start("Write notes.", follows=first.id, verify=["test -f NOTES"]).id)

    assert (first.status, second.status) == ("verified", "verified")
    by_codex = [
        closing for request, (closing, _) in zip(server.requests, asked, strict=True) if "input" in request.body
    ]
    assert by_codex == ["give_verdict", "give_verdict"]


@only(ClaudeCodeUser)
def test_a_chat_runs_on_a_program_and_leaves_no_process(argus, user, server, repo):
    server.play([read("stats.py")], Turn("It divides by one too many."))
    ran = argus.cli("-p", "What is wrong?", "--model", user.model, cwd=repo.path)
    assert (ran.code, ran.stdout.strip()) == (0, "It divides by one too many.")
    assert "len(xs) + 1" in server.requests[-1].text
    eventually(lambda: not user.processes())
