import json
from urllib.parse import urlsplit

import pytest

from argus import InputError
from argus.demo.loopback import HttpResponse, serving
from support import need
from support.home import IS_FIXED
from support.playbooks import MEND, in_a_row, write_playbook


def test_a_runner_is_judged_like_an_engineer_and_needs_its_artifacts(argus, repo, model, monkeypatch):
    script = f"""prompt=$(cat); echo "my key is $AGENT_KEY"
        case $prompt in *"was sent back"*) {MEND}; date > "$0/report";; *"Rejected routes"*) touch draft; date > "$0/report";; esac"""  # noqa: E501
    agent = {"run": ["sh", "-c", script, "{out}"], "env": ["AGENT_KEY"], "artifacts": ["{out}/report"]}
    argus.configure(runners={"Mine": agent})
    monkeypatch.setenv("AGENT_KEY", "agent-secret-1234")
    scripted = model()
    view = argus.run(repo, scripted, runner="mine", verify=[IS_FIXED, 'test -z "$AGENT_KEY"'])
    assert view.status == "verified"
    assert "did not write the artifact {out}/report" in view.rejected_routes[0].reason
    assert not scripted.seen_by("submit")
    review = scripted.seen_by("give_verdict")[0].text
    assert "my key is [secret AGENT_KEY]" in review
    assert "An earlier version was sent back" in review


@pytest.mark.slow
def test_setup_has_no_runners_key_though_the_runner_is_the_first_to_need_it(argus, repo, model, monkeypatch, tmp_path):
    argus.configure(runners={"keyed": {"run": ["sh", "-c", f'test -n "$AGENT_KEY" && {MEND}'], "env": ["AGENT_KEY"]}})
    monkeypatch.setenv("AGENT_KEY", "agent-secret-1234")
    tasks = in_a_row(
        {"id": "pin", "run": "echo six > requirements.txt", "defer_checks": True},
        {"id": "fix", "goal": "Fix it.", "runner": "keyed", "retries": 0},
    )
    view = argus.run(
        repo, model(), playbook=write_playbook(tmp_path, *tasks), terms={"setup": ['test -z "$AGENT_KEY"']}
    )
    assert view.status == "verified", view.reason


@pytest.mark.parametrize(
    ("entry", "options", "complaint"),
    [
        ({}, {}, "no runner 'mine' with a `run`"),
        ({"run": "no-such-agent"}, {}, "missing or not executable"),
        ({"preset": "claud", "run": "sh"}, {}, "preset 'claud', which is none of"),
        ({"run": "sh {task}"}, {}, "{task}, which is none of"),
        ({"preset": "claude", "run": "sh"}, {}, "needs ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"),
        ({"run": "sh"}, {"permission_mode": "locked"}, "cannot hold the runner"),
    ],
)
def test_a_runner_that_cannot_work_is_refused_before_anything_starts(own_home, repo, model, entry, options, complaint):
    own_home.configure(runners={"mine": entry})
    with pytest.raises(InputError, match=complaint):
        own_home.launch(repo, model(), runner="mine", **options)


@pytest.mark.slow
def test_the_real_mini_swe_agent_fixes_a_bug_through_the_allow_list(argus, repo, model):
    need("mini")
    asked = []

    def respond(raw, authorization):
        asked.append(json.loads(raw))
        command = MEND if len(asked) == 1 else "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": f"c{len(asked)}", "type": "function", "function": function}],
        }
        body = {"id": "r", "model": "m", "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
        return HttpResponse(json.dumps(body).encode(), headers={"content-type": "application/json"})

    with serving(respond) as url:
        own = {"args": "--model openai/scripted", "set": {"OPENAI_API_BASE": url}, "network": urlsplit(url).netloc}
        argus.configure(runners={"mini-swe-agent": own})
        view = argus.run(repo, model(), runner="mini-swe-agent")
    assert view.status == "verified", view.reason
    assert "Make mean() return the mean." in asked[0]["messages"][1]["content"]
    assert len(asked) == 2
