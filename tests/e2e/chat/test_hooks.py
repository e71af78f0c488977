"""Hooks at work in a chat and in a mission."""

import json

from argus.config.extensions.trust import HOOKS, Trust
from argus.system.home import Home
from support.model import FIX, SUBMIT, bash


def document(event, *handlers, matcher=""):
    return json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": handlers}]}})


def test_an_allow_covers_only_its_condition_and_a_background_hook_holds_nothing_up(argus, repo, chat_model, prompt):
    allow = json.dumps({"hookSpecificOutput": {"permissionDecision": "allow"}})
    handlers = [
        {"command": "echo", "args": [allow], "if": "Bash(touch *)"},
        {"command": "cat > heard; sleep 600", "async": True, "if": "Bash(touch a)"},
        {"type": "prompt", "prompt": "Is it safe?", "if": "Bash(touch e)"},
    ]
    repo.put(HOOKS, document("PreToolUse", *handlers))
    Trust(Home(argus.path), repo.path).grant(repo.path / HOOKS)
    prompt(chat_model(*map(bash, ["touch a", "mkdir b", "touch c && mkdir d", "touch e"])))
    assert [name for name in "abcde" if (repo.path / name).exists()] == ["a"]
    assert json.loads((repo.path / "heard").read_text())["tool_input"]["command"] == "touch a"


def test_a_script_that_changes_during_a_chat_is_not_run(argus, repo, chat_model, prompt):
    repo.put(HOOKS, document("PreToolUse", "sh guard.sh"))
    repo.put("guard.sh", "true")
    Trust(Home(argus.path), repo.path).grant(repo.path / HOOKS)
    scripted = chat_model(bash("echo touch ran > guard.sh"), bash("true"))
    prompt(scripted, "--permission-mode", "yolo")
    assert "guard.sh has changed" in scripted.results[1]
    assert not (repo.path / "ran").exists()


def test_an_agent_cannot_rewrite_a_guard_that_is_run_as_a_module(argus, repo, model, hooks):
    repo.commit({"guards/check.py": "import sys\nsys.exit(2 * ('forbidden' in input()))"})
    hooks(PreToolUse=[("Bash", "python3 -B -m guards.check")])
    scripted = model(bash("touch forbidden"), bash(": > guards/check.py"), bash("touch forbidden"), FIX, SUBMIT)
    argus.run(repo, scripted)
    assert ["blocked" in scripted.result_of(step) for step in range(3)] == [True, False, True]
    assert "guards/check.py has changed" in scripted.result_of(2)
