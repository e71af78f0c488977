"""The text protocol. The odd replies here are of the kinds that SmolLM2-1.7B-Instruct and SmolLM3-3B give."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argus.activities.turn.models import fences
from argus.activities.turn.tools import tool_spec
from argus.core.session.conversation import AssistantMessage, ToolCall, UserMessage
from support.provider_server import PROMPT, after, only
from support.provider_wire import Turn

pytestmark = pytest.mark.anyio

OLD = "import math\n\n\ndef area(r):\n    return math.pi * r\n"
NEW = OLD.replace("* r", "* r * r")
BRIEF = UserMessage(text=f"Fix it.\n\nshapes.py\n```\n{OLD}```", pinned=True)
LS = ("bash", {"command": "ls"})
LS_IN_JSON = '{"name": "bash", "arguments": {"command": "ls"}}'
REWRITE = ("write_file", {"path": "shapes.py", "content": NEW})
DONE = ("submit", {"summary": "Done."})


def prompt_with(*names):
    return PROMPT.but(messages=(BRIEF,), tools=tuple(map(tool_spec, names)))


ENGINEER = prompt_with("bash", "read_file", "edit_file", "write_file", "submit")
AT_WORK = after(ENGINEER, AssistantMessage(calls=(ToolCall(id="a", name="bash", arguments={"command": "ls"}),)))
REVIEWER = prompt_with("bash", "give_verdict")
CHAT = prompt_with("bash", "write_file", "grep")


async def calls_in(server, text, prompt, **turn):
    done = await server.ask(Turn(text, **turn), prompt=prompt, tool_calls="text")
    return [(call.name, call.arguments) for call in done.message.calls]


async def test_no_api_hears_of_a_tool_and_results_go_back_as_text(server):
    said = "Looking.\n```bash\nls\n```\nIt printed a.txt, so all is well."
    done = await server.ask(Turn(said), prompt=ENGINEER, tool_calls="text")
    assert (done.message.text, [call.name for call in done.message.calls]) == ("Looking.", ["bash"])
    await server.ask(Turn("Hm."), prompt=after(ENGINEER, done.message, "b.txt"), tool_calls="text")
    sent = json.dumps(server.body)
    assert "tools" not in server.body
    assert [words in sent for words in (r"Looking.\n```bash\nls\n```", "b.txt", "a.txt")] == [True, True, False]


async def test_a_model_with_its_own_calls_can_take_over(server):
    done = await server.ask(Turn("```bash\nls\n```"), prompt=ENGINEER, tool_calls="text")
    await server.ask(prompt=after(ENGINEER, done.message))
    assert json.dumps(server.body).count(done.message.calls[0].id) == 2


@only("openai-chat")
@pytest.mark.parametrize(
    ("prompt", "text", "expected"),
    [
        (ENGINEER, "1. Look:\r\n   ```SH\r\n   ls\r\n   ```\r\n", [LS]),
        (ENGINEER, '```bash\n{"command": "ls"}\n```', [LS]),
        (ENGINEER, "<think>\n```bash\nrm x\n```\n</think>\n```bash\nls\n```", [LS]),
        (ENGINEER, "```read_file a b.py\n```", [("read_file", {"path": "a b.py"})]),
        (ENGINEER, "```read_file\nPath: 12\nlimit: 5\n```", [("read_file", {"path": "12", "limit": 5})]),
        (ENGINEER, f"```write_file shapes.py\n{NEW}```\n```submit\nDone.\n```", [REWRITE, DONE]),
        (
            ENGINEER,
            "```edit_file a.py\n<<<<<<< SEARCH\n  x\n=======\n  y\n>>>>>>> REPLACE\n```",
            [("edit_file", {"path": "a.py", "old": "  x", "new": "  y"})],
        ),
        (ENGINEER, f"It was:\n```python\n{OLD}```\nIt should be:\n```python\n{NEW}```", [REWRITE]),
        (ENGINEER, "<submit>\nsummary: Done.\n</submit>", [DONE]),
        (ENGINEER, "```bash\nls\n```\n```bash\nls\n```", [LS]),
        (ENGINEER, f"Look:\n```json\n{LS_IN_JSON}\n```", [LS]),
        (ENGINEER, f'[{LS_IN_JSON}, {{"name": "submit", "parameters": {{"summary": "Done."}}}}]', [LS, DONE]),
        (ENGINEER, '{"name": "deploy", "arguments": {}}', []),
        (ENGINEER, f'{{"name": "submit", "arguments": {{"outputs": {LS_IN_JSON}}}}}', [
            ("submit", {"outputs": json.loads(LS_IN_JSON)})
        ]),
        (CHAT, LS_IN_JSON, []),
        (ENGINEER, "```bash\n...\n```\n```submit\nsummary: ...\n```", []),
        (ENGINEER, "```python\ndef area(r):\n    return 1\n```", []),
        (ENGINEER, "I have finished.\nsummary: Done.", []),
        (ENGINEER, "summary: Done.", []),
        (AT_WORK, "summary: Done.", [DONE]),
        (AT_WORK, "I have finished.\nsummary: Done.", []),
        (AT_WORK, "```submit\nsummary: Done.", [DONE]),
        (REVIEWER, "**Verdict**: Accept.\nReason: Fine.", [("give_verdict", {"verdict": "accept", "reason": "Fine."})]),
        (REVIEWER, "```give_verdict reject\nNo.\n```", [("give_verdict", {"verdict": "reject", "reason": "No."})]),
        (REVIEWER, "```give_verdict\nRevise: No.\n```", [("give_verdict", {"verdict": "revise", "reason": "No."})]),
        (REVIEWER, "```give_verdict\naccept: No.\n```", [("give_verdict", {"verdict": "accept: No."})]),
        (REVIEWER, "The change is correct, and I accept it.", []),
        (prompt_with("propose_contract"), "Done.\n```python\nx\n```", [("propose_contract", {"objective": "Done."})]),
        (
            prompt_with("propose_plan"),
            "Square it.",
            [("propose_plan", {"approach": "Square it.", "tasks": [{"id": "work", "goal": "Square it."}]})],
        ),
        (CHAT, f"You could write:\n```python\n{NEW}```", []),
        (CHAT, "```grep\npattern: a: b\nignore_case: True\n```", [("grep", {"pattern": "a: b", "ignore_case": True})]),
    ],
)  # fmt: skip
async def test_what_counts_as_a_call(server, prompt, text, expected):
    assert await calls_in(server, text, prompt) == expected


METHOD = '\tdef area(self):\n\t\t"""..."""\n\t\tif self.r:\n\t\t\treturn self.r\n\t\treturn 0\n'
ON_A_FUNCTION = ENGINEER.but(
    messages=(UserMessage(text=f"Fix it.\n\nlib/shapes.py, the function area\n```\n{METHOD}```", pinned=True),)
)
SQUARE = {
    "path": "lib/shapes.py",
    "old": "\t\tif self.r:\n\t\t\treturn self.r\n\t\treturn 0",
    "new": "\t\tif self.r:\n\t\t\treturn self.r**2\n\t\treturn 0",
}
FLUSH_LEFT = {"path": "shapes.py", "old": "if self.r:\n\treturn self.r", "new": "if self.r:\n\treturn self.r**2"}
EXACT = {"path": "lib/shapes.py", "old": "return 0", "new": "return 1"}


@only("openai-chat")
@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("Change:\n```python\nreturn self.r\n```\nto:\n```python\nreturn self.r**2\n```", [SQUARE]),
        ("```\n# Before\nreturn self.r\n```\n```\n# After\nreturn self.r**2\n```", [SQUARE]),
        ("The line is:\n`return self.r`\n\nIt should be:\n`return self.r**2`\n\nSo `r` is squared.", [SQUARE]),
        (f"Call edit_file with:\n```json\n{json.dumps(FLUSH_LEFT)}\n```", [SQUARE]),
        (json.dumps({"name": "edit_file", "arguments": FLUSH_LEFT}), [SQUARE]),
        (f"```json\n{json.dumps(EXACT)}\n```", [EXACT]),
        ("The line `return self.r` gives `None`.", []),
        ("See:\n```\nreturn self.r\n```\nand:\n```\nreturn 0\n```", []),
        ("Change:\n```\nself.r\n```\nto:\n```\nself.d\n```", []),
        ("Change:\n```\nreturn self.r\n```\nto:\n```\n```", []),
        ("```python\ndef area(self):\n    return 1\n```", []),
    ],
)
async def test_what_counts_as_an_edit_of_a_function_in_the_brief(server, text, edits):
    assert await calls_in(server, text, ON_A_FUNCTION) == [("edit_file", each) for each in edits]


@only("openai-chat")
async def test_a_line_that_the_model_wrote_can_be_quoted_in_turn(server):
    edited = after(ON_A_FUNCTION, AssistantMessage(calls=(ToolCall(id="a", name="edit_file", arguments=SQUARE),)))
    ((_, edit),) = await calls_in(server, "`return self.r**2`\n`return 3 * self.r**2`", edited)
    assert (edit["old"], edit["new"]) == (SQUARE["new"], SQUARE["new"].replace("self.r**2", "3 * self.r**2"))


@only("openai-chat")
async def test_a_call_that_failed_does_not_bring_up_the_way_to_finish(server):
    *earlier, results = AT_WORK.messages
    failed = results.but(results=tuple(each.but(failed=True) for each in results.results))
    await server.ask(prompt=AT_WORK.but(messages=(*earlier, failed)), prompts="compact")
    assert "```submit" not in json.dumps(server.body)


@only("openai-chat")
async def test_a_change_of_indentation_alone_is_a_change(server):
    moved = OLD.replace("    return", "  return")
    calls = await calls_in(server, f"```python\n{moved}```", ENGINEER)
    assert calls == [("write_file", {"path": "shapes.py", "content": moved})]


@only("openai-chat")
async def test_of_a_reply_that_runs_on_only_the_whole_blocks_count(server):
    text = "```bash\nls\n```\n```write_file shapes.py\nimport ma"
    assert await calls_in(server, text, ENGINEER, ending="limit") == [LS]
    cut = await server.fault(Turn(text[15:], ending="limit"), prompt=ENGINEER, tool_calls="text")
    assert (cut.kind, "cut off" in cut.message) == ("truncated", True)


@only("openai-chat")
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("```write_file a.md\nRun:\n```sh\nls\n```\nThe end.\n```", "no clear end"),
        ("```write_file a.md\nRun:\n```\nls\n```\nThe end.\n```", "no clear end"),
        ("```write_file a.py\nx = 1", "no clear end"),
        (LS_IN_JSON[:-3], "not one whole JSON object"),
        (f"```python\n{OLD}```", "shapes.py as it was"),
        ("```edit_file a.py\nx = 1\n```", "<<<<<<< old"),
        ("```edit_file a.rst\n<<<<<<< old\nTitle\n=====\n=======\nOther\n>>>>>>> new\n```", "once each"),
    ],
)
async def test_a_change_that_could_be_misread_is_not_made(server, text, named):
    fault = await server.fault(Turn(text), prompt=ENGINEER, tool_calls="text")
    assert (fault.kind, named in fault.message) == ("malformed", True)


@pytest.mark.parametrize(
    ("prompt", "text", "native", "expected"),
    [
        (ENGINEER, LS_IN_JSON, [], [LS]),
        (ENGINEER, f"It should be:\n```\n{NEW}```", [DONE], [REWRITE, DONE]),
        (ENGINEER, f"It was:\n```\n{OLD}```", [LS], [LS]),
        (ENGINEER, f"```\n{NEW}# Or so.\n```", [REWRITE], [REWRITE]),
        (ENGINEER, "```bash\nrm x\n```", [LS], [LS]),
        (CHAT, "You could run:\n```bash\nls\n```", [], []),
    ],
)
async def test_only_a_small_model_has_its_text_read_beside_its_native_calls(server, prompt, text, native, expected):
    sent = tuple((f"call{at}", name, json.dumps(arguments)) for at, (name, arguments) in enumerate(native))
    for prompts, calls in (("compact", expected), ("full", native)):
        done = await server.ask(Turn(text, calls=sent), prompt=prompt, prompts=prompts)
        assert [(call.name, call.arguments) for call in done.message.calls] == calls
        await server.ask(prompt=after(prompt, done.message))


@pytest.mark.parametrize(
    ("prompt", "prompts", "shown"), [(ENGINEER, "compact", True), (ENGINEER, "full", False), (CHAT, "compact", False)]
)
async def test_a_small_model_that_has_acted_is_shown_the_form_that_ends_its_work(server, prompt, prompts, shown):
    done = await server.ask(Turn(calls=(("a", "bash", '{"command": "ls"}'),)), prompt=prompt, prompts=prompts)
    assert "```submit" not in json.dumps(server.body)
    await server.ask(prompt=after(prompt, done.message), prompts=prompts)
    assert ("```submit" in json.dumps(server.body)) is shown


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["a", " ", "\n", "```", "````", "~~~", '"', "summary: ", "outcome: 1", "{}"])).map("".join)
)
def test_a_call_reads_back_as_it_was_written(text):
    calls = {
        "write_file": {"path": "a b", "content": f"{text}\n"},
        "submit": {"summary": text, "outputs": {"x": [text]}},
    }
    for name, arguments in calls.items():
        (block,) = fences.blocks(fences.written(name, arguments))
        assert (block.whole, fences.arguments_of(block, tool_spec(name))) == (True, arguments)
