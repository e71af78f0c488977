import io

from rich.console import Console

from argus.activities.runtime.observer import Edit
from argus.activities.turn.gate import as_call
from argus.activities.turn.tools import tool_spec
from argus.chat.terminal.drawing import diff, safe, whole_blocks
from argus.core.session.conversation import ToolCall
from argus.core.session.transcript import Opening
from argus.core.workspace import SandboxSpec


def test_a_streamed_reply_is_cut_only_between_blocks():
    text = "One.\n\n```\na\n\nb\n```\n\n- item\n\n  more\n\nTw"
    cuts = {text[: whole_blocks(text[:end])][-6:] for end in range(len(text) + 1)}
    assert cuts == {"", "One.\n\n", "\n```\n\n", "more\n\n"}


def test_an_escape_sequence_hides_nothing_from_whoever_is_asked(tmp_path):
    hidden = "ls \x1b]0; touch hidden; \x07"
    sandbox_spec = SandboxSpec(mission="c", repo=str(tmp_path), path="", user_home=str(tmp_path))
    opening = Opening(sandbox_spec=sandbox_spec, system="", tools=(tool_spec("bash"),))
    call = as_call(ToolCall(id="1", name="bash", arguments={"command": hidden}), opening, show=True)
    assert "touch hidden" in safe(call.shown)
    console = Console(file=io.StringIO(), width=80)
    console.print(diff(Edit("run.sh", b"ls \n", f"{hidden}\n".encode()), None))
    assert "+ ls \\x1b]0; touch hidden; \\x07" in console.file.getvalue()
