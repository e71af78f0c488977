"""An agent from the user's configuration, whose own tools Argus cannot switch off."""

import json
import os
import sys
from pathlib import Path

import pytest

from argus.activities.turn.models import Access, complete
from argus.core.models import ModelError, ModelSettings
from support.provider_server import PROMPT

pytestmark = pytest.mark.anyio


async def ask(*script, program=sys.executable, name="mine"):
    command = (program, str(Path(__file__).with_name("scripted_agent.py")), json.dumps(script))
    model = ModelSettings(provider="acp", name=name, command=command)
    return await complete(model, Access(env={"PATH": os.defpath}), PROMPT)


async def fault_of(*script, **options):
    with pytest.raises(ModelError) as caught:
        await ask(*script, **options)
    return caught.value.fault


def permission(title):
    options = [{"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    params = {"toolCall": {"toolCallId": title, "title": title}, "options": options}
    return {"id": 1, "method": "session/request_permission", "params": params}


def tool_call(title, status):
    update = {"sessionUpdate": "tool_call", "toolCallId": "c", "title": title, "status": status}
    return {"method": "session/update", "params": {"update": update}}


async def test_it_is_refused_files_terminals_and_every_tool_but_argus_own():
    reply = await ask(
        *({"id": 1, "method": method, "params": {}} for method in ("fs/read_text_file", "terminal/create")),
        *map(permission, ("bash", "argus_bash; cat /etc/passwd", "bash (argus MCP Server)")),
    )
    read, run, *rulings = json.loads(reply.message.text)
    assert read["error"]["code"] == run["error"]["code"] == -32601
    assert [each["result"]["outcome"]["optionId"] for each in rulings] == ["reject_once", "reject_once", "allow_once"]
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.estimated_calls) == (42, 8, 0)


@pytest.mark.parametrize("status", ["in_progress", "completed"])
async def test_it_is_stopped_if_it_runs_a_tool_of_its_own(status):
    fault = await fault_of(tool_call("Read /etc/passwd", "pending"), tool_call("argus_bash", status))
    assert fault.kind == "fatal"
    assert "a tool of its own (Read /etc/passwd)" in fault.message


async def test_the_tools_socket_serves_only_who_has_the_password():
    stranger, agent = json.loads((await ask({"password": "guess"}, {"password": None})).message.text)
    assert not stranger
    assert [tool["name"] for tool in json.loads(agent)["result"]["tools"]] == ["bash"]


async def test_a_crash_is_retried_and_a_missing_program_or_model_is_not():
    crash = await fault_of({"exit": "Out of memory."})
    assert (crash.kind, "exit code 1. Out of memory." in crash.message) == ("transient", True)
    assert (await fault_of(program="no-such-agent")).kind == "quota"
    assert (await fault_of(name="mine/large")).kind == "fatal"
