import pytest

from argus.activities.turn.tools import Refusal, parse, tool_spec
from argus.core.session.conversation import ToolCall
from argus.core.session.transcript import Opening


def parsed(name, **arguments):
    opening = Opening.model_construct(tools=(tool_spec(name),))
    return parse(ToolCall(id="1", name=name, arguments=arguments), opening)


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("bash", {"command": "rm a", "cwd": "b"}, "cwd: No such argument. It takes: command, timeout_seconds"),
        ("submit", {"summary": "Done.", "left_undon": ["Half."]}, "left_undon: No such argument"),
        ("propose_plan", {"approach": "So.", "tasks": [{"id": "a", "goal": "A", "after": "b"}]}, "tasks.0.after: No"),
    ],
)
def test_an_unknown_argument_is_named_and_nothing_is_run(name, arguments, said):
    with pytest.raises(Refusal, match=said):
        parsed(name, **arguments)


def test_a_remark_and_a_null_are_let_be():
    assert parsed("bash", command="ls", description="Lists the files.", cwd=None).command == "ls"
    assert parsed("update_plan", plan=[], explanation="Why.").explanation == "Why."
