"""Each real program behind `complete`."""

import asyncio
import tempfile
from pathlib import Path

import pytest

from argus.activities.turn.models.programs import end_sessions
from argus.core.models import ModelError
from argus.core.session.conversation import Image, ToolSpec, UserMessage, showing
from argus.core.session.proposals import ProposePlan
from support.agent_programs import EXPORTED_KEY, SECRET, ClaudeCodeUser, OpenCodeUser, only
from support.home import eventually
from support.program_model import INPUT_TOKENS, OUTPUT_TOKENS
from support.provider_server import PROMPT, Status, after
from support.provider_wire import Turn

pytestmark = [pytest.mark.agents, pytest.mark.anyio]

COMMAND = {"type": "object", "properties": {"command": {"type": "string"}}}
BASH = ToolSpec(name="bash", description=f"Run a command. {'And so on. ' * 500}THE-END", parameters=COMMAND)
ASKED = PROMPT.but(tools=(BASH,), cache_key="mission-engineer")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
LS, PWD = ("bash", {"command": "ls"}), ("bash", {"command": "pwd"})


@pytest.fixture(autouse=True)
async def nothing_is_left(user):
    yield
    folders = {Path(process.cwd()).parent for process in user.processes()}
    asked = len(user.server.requests)
    end_sessions("mission")
    await asyncio.to_thread(eventually, lambda: not user.processes())
    assert not any(folder.exists() for folder in folders)
    assert len(user.server.requests) == asked


async def fault_of(user, prompt):
    with pytest.raises(ModelError) as caught:
        await user.ask(prompt)
    return caught.value.fault


async def test_it_has_only_the_prompts_tools_and_none_of_the_users_settings_or_keys(user, server, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(user.above))
    server.play(user.own_calls(), [LS])
    mentions = UserMessage(text=f"/own Read @{user.secret} with $own. {{file:{user.secret}}}")

    reply = await user.ask(ASKED.but(messages=(mentions,), system=f"Be exact. {{file:{user.secret}}}"))

    assert [(call.name, call.arguments) for call in reply.message.calls] == [LS]
    first, second = server.requests
    assert [tool.rpartition("_")[2] for tool in first.tools] == ["bash"]
    assert all(text in first.text for text in ("Be exact.", "THE-END", "/own Read"))
    assert second.text.count(str(user.secret)) > first.text.count(str(user.secret))
    assert SECRET not in second.text
    assert EXPORTED_KEY not in str(second.headers)
    await asyncio.sleep(3)  # plugins load in the background
    assert not user.trace.exists()
    assert reply.usage.input_tokens == 2 * INPUT_TOKENS if user.reports_usage else reply.usage.estimated_calls


async def test_one_process_carries_a_conversation_and_a_new_one_carries_on_from_the_transcript(user, server):
    server.play([LS, PWD], Turn("Both ran."), [LS], Turn("Done."))
    output = "".join(f"line {number} of the output\n" for number in range(4_000))
    prompt, calls, spent = ASKED, [], []
    while (reply := await user.ask(prompt)).message.calls:
        calls, spent = [*calls, *reply.message.calls], [*spent, reply.usage]
        prompt = after(prompt, reply.message, output).but(tail="The tail.")

    assert sorted(call.arguments["command"] for call in calls) == ["ls", "pwd"]
    assert reply.message.text == "Both ran."
    assert server.requests[-1].text.count("of the output") == 8_000
    assert server.requests[-1].text.count("The tail.") == 1
    if user.reports_usage:
        assert sum(usage.tokens for usage in spent) == reply.usage.tokens == INPUT_TOKENS + OUTPUT_TOKENS

    prompt = after(prompt, reply.message)
    reply = await user.ask(prompt)
    assert "its record follows" not in server.requests[-1].text

    for process in user.processes():
        if "argus-guard" not in process.cmdline():
            process.kill()
    await asyncio.sleep(3)
    reply = await user.ask(after(prompt, reply.message, "The last output."))
    assert reply.message.text == "Done."
    assert all(text in server.requests[-1].text for text in ("its record follows", "Both ran.", "The last output."))
    assert len(server.requests) == 4


async def test_a_results_image_reaches_the_model_and_a_users_guidance_comes_as_the_users(user, server):
    server.play([LS], [PWD], Turn("Done."))
    first = (await user.ask(ASKED)).message
    prompt, shown = after(ASKED, first), showing("call", (Image(media_type="image/png", ref="pixel"),))
    prompt = prompt.but(messages=(*prompt.messages, shown), images={"pixel": PIXEL})
    prompt = after(prompt, (await user.ask(prompt)).message)
    await user.ask(prompt.but(messages=(*prompt.messages, UserMessage(text="Use tabs.", pinned=True))))

    _, live, retold = (request.text for request in server.requests)
    assert ("its record follows" in live, "its record follows" in retold) == (False, True)
    assert all(PIXEL[:16] in text for text in (live, retold))
    assert "Use tabs." in retold


async def test_a_tool_keeps_a_long_name_and_a_large_schema(user, server):
    schema = ProposePlan.model_json_schema()
    schema["properties"]["notes"] = {"type": "string", "description": f"{'At length. ' * 800}LAST-WORD"}
    tool = ToolSpec(name=f"mcp__shop__{'x' * 53}", description="Plan.", parameters=schema)
    server.respond = lambda request: request.calling((request.tools[0], {"approach": "Any.", "tasks": []}))

    (call,) = (await user.ask(ASKED.but(tools=(tool,)))).message.calls

    assert call.name == tool.name
    assert len(server.requests[0].tools[0]) <= 64
    assert all(word in server.requests[0].text for word in ("goal", "LAST-WORD"))


async def test_a_prompt_with_no_tools_is_answered_and_its_process_ends(user, server):
    server.play(Turn("The notes."))
    assert (await user.ask(PROMPT.but(tools=()))).message.text == "The notes."
    assert server.requests[0].tools == []
    await asyncio.to_thread(eventually, lambda: not user.processes())


async def test_a_usage_limit_says_when_it_resets_even_days_ahead(user, server):
    server.play(user.limit(200_000))
    fault = await fault_of(user, ASKED)
    assert (fault.kind, fault.usage.tokens) == ("transient", 0)
    assert fault.retry_after_seconds == pytest.approx(200_000, abs=120)
    assert "usage limit" in fault.message


async def test_a_refused_or_missing_login_names_the_command_to_run(user, server):
    server.play(Status(401, {"type": "error", "error": {"type": "authentication_error", "message": "Expired."}}))
    fault = await fault_of(user, ASKED)
    assert fault.kind == ("quota" if user.is_subscriber else "fatal")
    assert user.sign_in in fault.message

    user.login.unlink()
    fault = await fault_of(user, ASKED)
    assert fault.kind == "quota"
    assert user.sign_in in fault.message


async def test_a_model_that_keeps_calling_unknown_tools_is_stopped_and_its_usage_counts(user, server):
    server.respond = lambda request: request.calling(("missing", {"try": len(server.requests)}))
    fault = await fault_of(user, ASKED)
    assert fault.kind == "malformed"
    assert fault.usage.tokens
    await asyncio.to_thread(eventually, lambda: not user.processes())
    assert len(server.requests) < 15  # this model is instant, so it gets a few more in while the process ends


@only(ClaudeCodeUser)
async def test_a_plan_that_would_go_on_for_money_waits_for_its_reset_instead(user, server):
    server.reply_headers = user.limit(5_000).headers | {"anthropic-ratelimit-unified-overage-status": "allowed"}
    fault = await fault_of(user, ASKED)
    assert fault.retry_after_seconds == pytest.approx(5_000, abs=120)
    assert fault.usage.input_tokens == INPUT_TOKENS


@only(OpenCodeUser)
async def test_a_configured_agent_that_still_has_its_tools_is_stopped_when_it_uses_one(user, server):
    user.model = user.model.replace("opencode", "mine")
    user.settings["programs"]["mine"] = user.settings["programs"]["opencode"] | {"run": ["opencode", "acp", "--pure"]}
    server.play([("glob", {"pattern": "*"})])
    fault = await fault_of(user, ASKED)
    assert (fault.kind, "a tool of its own (glob)" in fault.message) == ("fatal", True)
    await asyncio.to_thread(eventually, lambda: not user.processes())
