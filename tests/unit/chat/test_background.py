from argus.activities.mission.briefs import render
from argus.chat.background import background_of
from argus.core.session.conversation import AssistantMessage, ToolMessage, ToolResult, UserMessage
from argus.core.session.ledger import CommandRan, Ledger
from argus.core.session.transcript import Transcript


def test_a_mission_is_told_the_words_the_summary_and_what_ran_but_no_output():
    messages = (
        UserMessage(text=render("handover", summary="The parser is at fault.", ledger="", files={"a.py": "SOURCE"})),
        UserMessage(text="Planning mode is off."),
        UserMessage(text="Keep the old name.", typed=True),
        AssistantMessage(text="Agreed."),
        ToolMessage(results=(ToolResult(call_id="1", text="OUTPUT"),)),
    )
    ledger = Ledger(tree="0" * 40).after([CommandRan(command="make check", outcome="exit 2")])
    assert background_of(Transcript.model_construct(messages=messages, ledger=ledger)).split("\n\n") == [
        "Summary of the earlier turns: The parser is at fault.",
        "User: Keep the old name.",
        "Agent: Agreed.",
        "Ran `make check`: exit 2 (current)",
    ]
