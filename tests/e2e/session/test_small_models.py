"""Whole missions by small models, with tool calls of their own and without."""

import json

import pytest

from argus.demo.loopback import reply, serving
from support.home import INTENT
from support.model import BREAK, FIX, SUBMIT
from support.repo import BUGGY


@pytest.fixture
def small_model(own_home):
    """Its settings, and the requests that it gets."""
    requests = []

    def respond(raw, authorization):
        requests.append(json.loads(raw))
        system, brief, *rest = (message["content"] for message in requests[-1]["messages"])
        if "Reviewer" in system:
            return reply(raw, text="```give_verdict\nverdict: accept\nreason: It divides by the length.\n```")
        if "```submit" not in system:
            return reply(raw, text="The function mean in stats.py divides by the length of the list.")
        shown = brief.partition("stats.py\n```\n")[2].partition("```")[0]
        mended = f"It adds one.\n```python\n{shown.replace('(len(xs) + 1)', 'len(xs)')}```"
        return reply(raw, text="```submit\nsummary: It now divides by the length.\n```" if rest else mended)

    with serving(respond) as url:
        yield {"model": "llama.cpp:small", "base_url": url, "tool_calls": "Text"}, requests


@pytest.mark.slow
def test_a_mission_in_fenced_blocks_and_compact_prompts(own_home, repo, model, small_model):
    for intent, approach in ((INTENT, "Scale the total, DE-1."), (f"{INTENT} Soon.", "Scale the total, DE-2.")):
        plan = {"approach": approach, "tasks": [{"id": "a", "goal": "Scale."}]}
        assert own_home.run(repo, model(BREAK, SUBMIT, propose_plan=plan), intent, max_attempts=1).status == "failed"
    settings, requests = small_model
    own_home.configure(model=settings)
    done = own_home.run(repo, None, terms={"constraints": ["Keep the names."]})
    assert done.status == "verified"
    assert "+    return total(xs) / len(xs)" in own_home.diff(done.id).decode()
    assert len(requests) == 4
    assert "Reviewer" in requests[-1]["messages"][0]["content"]
    assert [each in json.dumps(requests) for each in ("DE-1", "DE-2", "<intent>")] == [True, False, False]
    for request in requests:
        assert "tools" not in request
        assert "Keep the names." in request["messages"][1]["content"]
        assert INTENT in request["messages"][1]["content"]
        assert len(json.dumps(request["messages"])) < 4_000


def test_a_small_model_with_its_own_calls_gets_a_short_brief_few_tools_and_no_planner(argus, repo, model):
    scripted = model(FIX, SUBMIT)
    argus.configure(model={"model": "llama.cpp:SmolLM3-3B", "base_url": scripted.url})
    assert argus.run(repo, None).status == "verified"
    assert [each.closing for each in scripted.requests] == ["propose_contract", "submit", "submit", "give_verdict"]
    offered = [json.loads(each.raw)["tools"][-1]["function"]["parameters"]["properties"] for each in scripted.requests]
    assert list(map(list, offered)) == [["objective"], ["summary"], ["summary"], ["verdict", "reason"]]
    assert max(len(each.raw) for each in scripted.requests) < 6_000


def test_in_a_long_file_a_small_model_is_shown_one_function_and_reads_in_short_pages(argus, repo, model):
    filler = "".join(f"\n\ndef helper_{number}():\n    return {number}\n" for number in range(600))
    repo.commit({"stats.py": BUGGY + filler})
    astray = {"objective": "All is well with helper_7()."}
    scripted = model(("read_file", {"path": "stats.py"}), FIX, SUBMIT, propose_contract=astray)
    argus.configure(model={"model": "llama.cpp:SmolLM3-3B", "base_url": scripted.url})
    assert argus.run(repo, None, "mean() is too low.").status == "verified"
    manager, engineer, *_ = (each.messages[1]["content"] for each in scripted.requests)
    assert "stats.py" not in manager
    assert "stats.py, the function mean\n```\ndef mean(xs):" in engineer
    assert "def helper_" not in engineer
    assert len(scripted.result_of(0)) < 7_000
