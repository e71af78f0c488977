"""The conversations that are waiting in this worker, and when each ends."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from argus.activities.turn.models.access import Access
from argus.activities.turn.models.programs.acp import AcpAgent
from argus.activities.turn.models.programs.claude_code import ClaudeCode
from argus.activities.turn.models.programs.codex import Codex
from argus.activities.turn.models.programs.conversation import Conversation
from argus.activities.turn.models.programs.opencode import OpenCode
from argus.activities.turn.models.programs.program import IDLE_SECONDS, Program
from argus.activities.turn.models.reply import Completion
from argus.activities.turn.models.transcript import validated
from argus.core.models import ModelSettings
from argus.core.session.conversation import Prompt
from argus.core.session.proposals import JOBS, Reply, tool_name

AFTER_CLOSING_SECONDS = 10
"""A closing call may be sent back, as a plan is that does not compile."""
_CLOSING_TOOLS = {tool_name(closing) for _, closing in JOBS.values() if closing is not Reply}
_PROGRAMS: dict[str, type[Program]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "acp": AcpAgent,
    "acp:opencode": OpenCode,
}


class _Key(NamedTuple):
    """A sub-agent shares its parent's session, and has another system text."""

    session: str
    system: str


class _Waiting(NamedTuple):
    conversation: Conversation
    started_with: object
    expiry: asyncio.TimerHandle


_waiting: dict[_Key, _Waiting] = {}


async def complete(
    model: ModelSettings, access: Access, prompt: Prompt, on_text: Callable[[str], None] | None
) -> Completion:
    prompt = validated(prompt, model)
    key, started_with = _Key(prompt.cache_key, prompt.system), (model, dict(access.env), prompt.tools)
    kind = _PROGRAMS.get(model.label.partition("/")[0]) or _PROGRAMS[model.provider]
    conversation = _take(key, started_with, prompt) or Conversation(kind, model, access.env, prompt)
    try:
        completion = await conversation.ask(prompt, on_text)
    except BaseException:
        conversation.end()
        raise
    if prompt.cache_key:
        closing = any(call.name in _CLOSING_TOOLS for call in completion.message.calls)
        _end(key)
        expiry = asyncio.get_running_loop().call_later(AFTER_CLOSING_SECONDS if closing else IDLE_SECONDS, _end, key)
        _waiting[key] = _Waiting(conversation, started_with, expiry)
    else:
        conversation.end()
    return completion


def end_sessions(mission: str) -> None:
    """A session's id begins with its mission's."""
    for key in [key for key in _waiting if key.session == mission or key.session.startswith(f"{mission}-")]:
        _end(key)


def _take(key: _Key, started_with: object, prompt: Prompt) -> Conversation | None:
    waiting = _waiting.get(key)
    if waiting and waiting.started_with == started_with and waiting.conversation.can_take(prompt):
        _waiting.pop(key).expiry.cancel()
        return waiting.conversation
    _end(key)
    return None


def _end(key: _Key) -> None:
    if waiting := _waiting.pop(key, None):
        waiting.expiry.cancel()
        waiting.conversation.end()
