import os

import mcp
import pytest

from argus.core.skills import Skill, read_skill
from support.holds import HOLD, held, release
from support.home import ARGUS, INTENT, IS_FIXED
from support.model import FIX, SUBMIT, bash

pytestmark = pytest.mark.anyio


async def test_an_agent_hands_over_a_mission_and_reads_it_but_can_approve_nothing(argus, repo, model):
    scripted = model(bash(HOLD), FIX, SUBMIT)
    argus.configure(model="openai-chat:scripted", base_url=scripted.url, verify=[IS_FIXED])
    env = {**os.environ, "ARGUS_HOME": str(argus.path)}
    async with mcp.Client(mcp.StdioServerParameters(command=ARGUS, args=["mcp"], env=env, cwd=repo.path)) as client:
        tools = {tool.name: set(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
        assert set(tools) == {"start", "list", "show", "report", "diff", "steer"}
        assert tools["start"] == {"intent", "repo", "follows"}

        mission = (await client.call_tool("start", {"intent": INTENT})).structured_content["mission"]["id"]
        command = held(argus, mission)
        await client.call_tool("steer", {"mission": "last", "text": "Mind the docs. GD-3"})
        release(command)
        argus.settled(mission)
        assert "GD-3" in scripted.seen_by("submit")[-1].text

        assert (await client.call_tool("show", {})).structured_content["status"] == "verified"
        assert (await client.call_tool("list", {"limit": 1})).structured_content["result"][0]["id"] == mission
        assert "**Verified.**" in (await client.call_tool("report", {})).content[0].text
        assert "+    return total(xs) / len(xs)" in (await client.call_tool("diff", {})).content[0].text
        refusal = await client.call_tool("steer", {"mission": mission, "text": "More."})
        assert (refusal.is_error, "has already ended" in refusal.content[0].text) == (True, True)


def test_the_skill_is_one_that_loads(argus):
    assert isinstance(read_skill(argus.cli("mcp", "skill").stdout), Skill)
