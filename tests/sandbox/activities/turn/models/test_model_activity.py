"""The activity that calls a model: what it reserves, what it books, and what it keeps."""

import asyncio
import dataclasses

import pytest
from temporalio.testing import ActivityEnvironment

from argus.activities.runtime import Runtime
from argus.activities.turn.call_model import call_model
from argus.core.activities import ModelRequest
from argus.core.budget import Amount, Slice
from argus.core.mission.attempts import Thread
from argus.core.mission.spec import ContextPolicy
from argus.core.session.conversation import AssistantMessage, ToolCall, ToolMessage, ToolResult, UserMessage
from argus.core.session.ledger import Ledger
from argus.core.session.transcript import Opening, Transcript
from argus.core.workspace import SandboxSpec
from argus.system.home import Home
from support.provider_server import BASH, Status, Stream
from support.provider_wire import Turn

pytestmark = pytest.mark.anyio

BRIEF = UserMessage(text="Fix it. " * 1_000, pinned=True)


@pytest.fixture
def provider():
    return "openai-chat"


@pytest.fixture
def runtime(tmp_path):
    (home := Home(tmp_path)).create()
    return Runtime(home)


@pytest.fixture
def call(runtime, server):
    async def run(thread, key, tokens=1_000_000, attempt=1, **fields):
        room = Slice(amount=Amount(tokens=tokens, seconds=60), last=True)
        request = ModelRequest(
            key=key, mission="m", job="chat", thread=thread, model=server.model, room=room, context=ContextPolicy()
        )
        environment = ActivityEnvironment()
        environment.info = dataclasses.replace(environment.info, attempt=attempt)
        return await environment.run(call_model, runtime, request.but(**fields))

    return run


def begin(runtime, *messages):
    opening = Opening(
        sandbox_spec=SandboxSpec(mission="m", repo="/repo", sandbox="host", path="", user_home="/"),
        system="Be exact.",
        tools=(BASH,),
    )
    transcript = Transcript(opening=opening, messages=(BRIEF, *messages), ledger=Ledger(tree="0" * 40))
    return Thread(head=runtime.transcripts.begin(transcript))


async def test_the_first_call_reserves_a_token_for_each_byte(runtime, server, call):
    assert (await call(begin(runtime), "s/0", tokens=4_500)).need.least.tokens > len(BRIEF.text)
    assert not server.seen


async def test_later_calls_reserve_what_the_server_counted_and_a_token_for_each_new_byte(runtime, server, call):
    server.script = [Turn("Well?", input_tokens=7_000)]
    first = await call(begin(runtime), "s/0")
    thread = Thread(head=first.head, pending=(UserMessage(text="9" * 2_000),))
    assert (await call(thread, "s/1", tokens=9_500)).need
    await call(thread, "s/2", tokens=12_000)
    assert 2_500 < server.body["max_tokens"] <= 12_000 - 7_000 - 2_000


async def test_retries_that_sent_nothing_book_nothing(runtime, server, call):
    server.script = [Turn("Done.", input_tokens=2_000)]
    usage = (await call(begin(runtime), "s/0", attempt=9, retried=True)).usage
    assert (usage.input_tokens, usage.estimated_calls) == (2_000, 0)


async def test_a_request_that_a_crash_cut_off_is_booked_once(runtime, server, call):
    server.script = [Stream(Turn("So", ending=None), "keep-alive"), Turn("Done.", input_tokens=2_000)]
    hook_result, thread = asyncio.Event(), begin(runtime)
    runtime.observer.text = lambda _: hook_result.set()
    crashed = asyncio.create_task(call(thread, "s/0"))
    await hook_result.wait()
    crashed.cancel()
    await asyncio.wait([crashed])
    usage = (await call(thread, "s/0", attempt=9)).usage
    assert usage.estimated_calls == 1
    assert 4_000 < usage.input_tokens < 4_500


async def test_a_transcript_that_was_shortened_on_a_guess_stays_whole_unless_that_helped(runtime, server, call):
    turns = []
    for name in "abc":
        turns.append(AssistantMessage(calls=(ToolCall(id=name, name="bash", arguments={}),)))
        turns.append(ToolMessage(results=(ToolResult(call_id=name, text=f"{name} line\n" * 2_000),)))
    server.script = [Status(400, {"error": {"message": "Nein."}})]
    thread = begin(runtime, *turns)
    refused = await call(thread, "s/0", window_cap=12_000)
    assert refused.fault.may_be_overflow
    assert runtime.transcripts.load(refused.head).messages == (BRIEF, *turns)
    taken = await call(Thread(head=refused.head), "s/1", window_cap=12_000)
    assert "Dropped" in runtime.transcripts.load(taken.head).messages[2].results[0].text
