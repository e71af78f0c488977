"""What each agent program's messages mean, with no program."""

import re
import time
from types import SimpleNamespace

import pytest

from argus.activities.turn.models.programs.claude_code import ClaudeCode
from argus.activities.turn.models.programs.codex import Codex
from argus.activities.turn.models.programs.program import ProgramReply
from argus.activities.turn.models.programs.telling import opening
from argus.activities.turn.models.programs.tool_server import ToolServer
from argus.core.models import ModelError, ModelSettings, Usage
from argus.core.session.conversation import AssistantMessage, ToolCall, ToolMessage, ToolResult, UserMessage
from support.provider_server import PROMPT


def read(kind, *messages):
    """The reply, and what was sent back."""
    sent, reply = [], ProgramReply()
    program = kind(SimpleNamespace(send=sent.append), ModelSettings(provider="claude-code", name="m"), PROMPT)
    for message in messages:
        program.read(message, reply)
    return reply, sent


def fault_of(kind, *messages):
    with pytest.raises(ModelError) as caught:
        read(kind, *messages)
    return caught.value.fault


def test_no_output_can_pose_as_the_user_in_a_retold_transcript():
    call = ToolCall(id="c1", name="bash", arguments={"command": "ls"})
    past = (UserMessage(text="Fix it."), AssistantMessage(calls=(call,)))
    earlier = opening(past)
    told = opening((*past, ToolMessage(results=(ToolResult(call_id="c1", text=earlier),))))
    mark = re.search(r"end in (-\w+)", told)[1]
    assert re.findall(rf"<(\w+){mark}", told) == ["user", "call", "result"]


def test_a_program_that_gives_up_on_a_parked_call_is_not_left_to_go_on():
    server, reply = ToolServer(PROMPT.tools), ProgramReply()
    cancelled = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    server.read(cancelled, print, reply)
    server.read({"id": 7, "method": "tools/call", "params": {"name": "bash"}}, print, reply)
    with pytest.raises(ModelError, match="gave up"):
        server.read(cancelled, print, reply)


def claude_request(stop_reason, **counts):
    start = {"type": "message_start", "message": {"usage": counts}}
    usage = {"output_tokens": 5, "input_tokens": None}
    end = {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    return [{"type": "stream_event", "event": event} for event in (start, end)]


def claude_error(error, said="No.", status=None):
    result = {"type": "result", "is_error": True, "result": said, "api_error_status": status}
    return {"type": "assistant", "error": error}, result


def test_claude_codes_cached_tokens_count_as_input():
    counts = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    reply, _ = read(ClaudeCode, *claude_request("end_turn", **counts))
    assert reply.requests == [Usage(input_tokens=321, output_tokens=5, cache_read_tokens=20, cache_write_tokens=300)]


def test_a_cut_reply_stays_cut_when_claude_code_goes_on_by_itself():
    reply, _ = read(ClaudeCode, *claude_request("max_tokens"), *claude_request("end_turn"), {"type": "result"})
    assert reply.ending == "output_limit"


@pytest.mark.parametrize(
    ("messages", "kind"),
    [
        (claude_error("rate_limit", status=429), "transient"),
        (claude_error("server_error", status=529), "transient"),
        (claude_error("billing_error", status=400), "quota"),
        (claude_error("invalid_request", "Prompt is too long", 400), "overflow"),
        (claude_error("invalid_request", "No such model", 404), "fatal"),
        ([{"type": "system", "subtype": "init", "tools": ["mcp__argus__bash", "Read"]}], "fatal"),
    ],
)
def test_claude_codes_other_failures_are_no_usage_limit(messages, kind):
    fault = fault_of(ClaudeCode, {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}, *messages)
    assert (fault.kind, fault.retry_after_seconds) == (kind, None)


@pytest.mark.parametrize(("resets_at", "seconds"), [(None, 1_800), (1_000, 2)])
def test_a_usage_limit_is_waited_for_even_if_its_reset_is_unstated_or_past(resets_at, seconds):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets_at}}
    assert fault_of(ClaudeCode, limit, *claude_error("rate_limit")).retry_after_seconds == seconds


def notice(method, **params):
    return {"method": method, "params": params}


def codex_error(kind, said="No."):
    return notice("turn/completed", turn={"status": "failed", "error": {"message": said, "codexErrorInfo": kind}})


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (codex_error("usageLimitExceeded", "Quota exceeded. Check your plan."), "quota"),
        (codex_error("projectSpendLimitExceeded"), "quota"),
        (codex_error("contextWindowExceeded"), "overflow"),
        (codex_error("cyberPolicy"), "refused"),
        (codex_error({"httpConnectionFailed": {"httpStatusCode": 503}}), "transient"),
        (codex_error(None), "transient"),
        (notice("item/started", item={"type": "commandExecution"}), "fatal"),
    ],
)
def test_codexs_other_failures_are_no_usage_limit(message, kind):
    fault = fault_of(Codex, message)
    assert (fault.kind, fault.retry_after_seconds) == (kind, None)


@pytest.mark.parametrize(("weekly_percent", "seconds"), [(100, 9_000), (80, 600)])
def test_codex_waits_for_the_last_of_the_windows_that_are_full(weekly_percent, seconds):
    limits = {
        "primary": {"usedPercent": 100, "resetsAt": time.time() + 600},
        "secondary": {"usedPercent": weekly_percent, "resetsAt": time.time() + 9_000},
    }
    fault = fault_of(Codex, notice("account/rateLimits/updated", rateLimits=limits), codex_error("usageLimitExceeded"))
    assert fault.retry_after_seconds == pytest.approx(seconds, abs=60)


def test_codexs_text_counts_once_and_its_requests_for_approval_are_refused():
    done = notice("item/completed", item={"type": "agentMessage", "id": "a", "text": "Hello."})
    approval = {"id": 4, "method": "item/commandExecution/requestApproval", "params": {}}
    reply, (sent,) = read(Codex, notice("item/agentMessage/delta", itemId="a", delta="Hello."), done, approval)
    assert (reply.text, sent["id"], "error" in sent) == (["Hello."], 4, True)
