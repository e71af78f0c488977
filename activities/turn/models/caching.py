"""Prompt caching: where the cached prefix is marked, and where the tail goes that changes on each turn."""

import hashlib
from typing import TYPE_CHECKING

from argus.activities.turn.models.adapter import Json
from argus.activities.turn.models.endpoints import needs_cache_breakpoints, takes_cache_hints
from argus.core.models import ModelSettings
from argus.core.session.conversation import Prompt

if TYPE_CHECKING:
    from anthropic.types.beta import BetaCacheControlEphemeralParam

OPENAI_BREAKPOINT: Json = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_LONGEST_KEY = 64


def claude_breakpoint(model: ModelSettings) -> "BetaCacheControlEphemeralParam":
    return {"type": "ephemeral", "ttl": "1h"} if model.caches_for_an_hour else {"type": "ephemeral"}


def cache_fields(model: ModelSettings, prompt: Prompt) -> Json:
    fields: Json = {}
    if (key := prompt.cache_key) and takes_cache_hints(model):
        fields["prompt_cache_key"] = key if len(key) <= _LONGEST_KEY else hashlib.sha256(key.encode()).hexdigest()
    if needs_cache_breakpoints(model):
        fields["prompt_cache_options"] = {"mode": "explicit"}
    return fields


def mark_breakpoints(items: list[Json], part_type: str, mark: Json) -> None:
    """Mark the system prompt, where the last request ended (to read) and where this one ends (to write)."""
    ours = [item.get("role") in ("system", "user", "tool") or "output" in item for item in items]
    ends = [n for n, is_ours in enumerate(ours) if is_ours and not any(ours[n + 1 : n + 2])]
    system = [0] if items and items[0].get("role") == "system" else []
    for n in {*system, *ends[-2:]}:
        name = "output" if "output" in items[n] else "content"
        items[n][name] = [{"type": part_type, "text": items[n][name], **mark}]


def with_tail(items: list[Json], tail: str, part_type: str) -> list[Json]:
    """After a tool call it joins the last result. A user message would end the turn, and the reasoning with it."""
    if not tail:
        return items
    last = items[-1] if items else {}
    if last.get("role") != "tool" and "output" not in last:
        return [*items, {"role": "user", "content": tail}]
    name = "output" if "output" in last else "content"
    last[name] += f"\n\n{tail}" if isinstance(last[name], str) else [{"type": part_type, "text": tail}]
    return items
