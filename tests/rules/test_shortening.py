"""However a transcript is shortened, it stays valid, keeps what is pinned, and shows nothing that was not there."""

from hypothesis import given
from hypothesis import strategies as st

from argus.core import context
from argus.core.conversation import AssistantMessage, NativeBlocks, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.ledger import Ledger
from argus.core.transcript import Opening, Transcript
from argus.core.workspace import Site

SITE = Site(mission="m", repo="/r", path="", user_home="/h")
TEXTS = ["ok", *(letter * 900 for letter in "abcd")]
SIGNED = NativeBlocks(model="anthropic:x", blocks_json='[{"signature": "s"}]')


def results(transcript):
    return {
        each.call_id: each.text for message in transcript.messages if message.role == "tool" for each in message.results
    }


def take_turn(transcript, number, texts, truth):
    """As `acting` does it: results come one at a time, and a text that is still in context becomes a pointer."""
    calls = tuple(ToolCall(id=f"c{number}_{index}", name="read_file", arguments={}) for index in range(len(texts)))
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
        st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3) | st.sampled_from(["shed", "compact", "pin"]),
        max_size=40,
    ),
    st.integers(100, 3_000),
)
def test_any_mix_of_turns_and_cuts(script, tokens):
    limits, truth = context.Limits(0, tokens, tokens, tokens, tokens), {}
    pinned = [UserMessage(text="the contract", pinned=True)]
    transcript = Transcript(
        opening=Opening(site=SITE, system="", tools=()), messages=tuple(pinned), ledger=Ledger(tree="t")
    )
    latest = []
    for number, step in enumerate(script):
        if step == "shed":
            transcript = context.shed(transcript, limits, tokens + 1) or transcript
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
