"""However a transcript is shortened, it stays valid, keeps what is pinned, and shows nothing that was not there."""

from hypothesis import given
from hypothesis import strategies as st

from argus.core.session import context
from argus.core.session.conversation import (
    AssistantMessage,
    NativeBlocks,
    ToolCall,
    ToolMessage,
    ToolResult,
    UserMessage,
)
from argus.core.session.ledger import Ledger
from argus.core.session.transcript import Opening, Transcript
from argus.core.workspace import SandboxSpec

SITE = SandboxSpec(mission="m", repo="/r", path="", user_home="/h")
TEXTS = ["ok", *(letter * 900 for letter in "abcd")]
TOOLS = "read_file", "grep"
SIGNED = NativeBlocks(model="anthropic:x", blocks_json='[{"signature": "s"}]')


def results(transcript):
    return {
        each.call_id: each.text for message in transcript.messages if message.role == "tool" for each in message.results
    }


def take_turn(transcript, number, texts, truth):
    """As `acting` does it: results come one at a time, and a text that is still in context becomes a pointer."""
    calls = tuple(
        ToolCall(id=f"c{number}_{index}", name=TOOLS[(number + index) % 2], arguments={}) for index in range(len(texts))
    )
    transcript = transcript.saying([AssistantMessage(calls=calls, native=SIGNED)])
    for call, text in zip(calls, texts, strict=True):
        truth[call.id] = text
        if len(text) > 200 and (holder := transcript.holder_of(text)):
            transcript, text = (
                transcript.but(pointers=transcript.pointers | {call.id: holder}),
                context.pointer_to(holder),
            )
        transcript = transcript.saying(
            [ToolMessage(results=(ToolResult(call_id=call.id, text=text),)), UserMessage(text="aside")]
        )
    return transcript


@given(
    st.lists(
        st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3) | st.sampled_from(["shed", "press", "compact", "pin"]),
        max_size=40,
    ),
    st.integers(100, 3_000),
)
def test_any_mix_of_turns_and_cuts(script, tokens):
    limits, truth = context.ContextLimits(0, tokens, tokens, tokens, tokens), {}
    pinned = [UserMessage(text="the contract", pinned=True)]
    transcript = Transcript(
        opening=Opening(sandbox_spec=SITE, system="", tools=()), messages=tuple(pinned), ledger=Ledger(tree="t")
    )
    latest = []
    for number, step in enumerate(script):
        if step in ("shed", "press"):
            transcript = context.drop_old_output(transcript, limits, tokens + (step == "press")) or transcript
        elif step == "compact":
            transcript = context.replace_past(transcript, limits, "A summary that leaves out the goal.")
        elif step == "pin":
            pinned.append(UserMessage(text=f"guidance {number}", pinned=True))
            transcript = transcript.saying(pinned[-1:])
        else:
            transcript = take_turn(transcript, number, step, truth)
            latest = list(transcript.last_calls)

        messages, shown = transcript.messages, results(transcript)
        assert [each for each in messages if each.role == "user" and each.pinned] == pinned
        for at, message in enumerate(messages):
            if message.role == "assistant":
                assert message.native == SIGNED
                assert [each.call_id for each in messages[at + 1].results] == [call.id for call in message.calls]
            assert message.role != "tool" or messages[at - 1].role == "assistant"
        for call_id, text in shown.items():
            target = transcript.pointers.get(call_id)
            assert target is None or text == context.pointer_to(target)
            meant = shown[target] if target else text
            assert meant == truth[call_id] or (meant.startswith("[Dropped") and not target and call_id not in latest)


def test_files_outlast_other_results_until_the_window_presses():
    transcript = Transcript(
        opening=Opening(sandbox_spec=SITE, system="", tools=()), messages=(), ledger=Ledger(tree="t")
    )
    for number in range(10):
        transcript = take_turn(transcript, number, [str(number) * 900], {})
    limits = context.ContextLimits(reply=0, prompt=9_000, observations=500, drop=2_000, compact=8_000)

    def kept(tokens):
        return [
            text[0]
            for text in results(context.drop_old_output(transcript, limits, tokens)).values()
            if "Dropped" not in text
        ]

    assert (kept(1_999), kept(2_001)) == (["0", "2", "4", "6", "8", "9"], ["8", "9"])
