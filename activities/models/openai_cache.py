"""Prompt caching, as OpenAI's two APIs have it."""

import hashlib

from argus.activities.models.adapter import Json
from argus.activities.models.endpoints import needs_cache_breakpoints, takes_cache_hints
from argus.core.conversation import Prompt
from argus.core.models import ModelSettings

_LONGEST_KEY = 64


def cache_fields(model: ModelSettings, prompt: Prompt) -> Json:
    fields: Json = {}
    if (key := prompt.cache_key) and takes_cache_hints(model):
        fields["prompt_cache_key"] = key if len(key) <= _LONGEST_KEY else hashlib.sha256(key.encode()).hexdigest()
    if needs_cache_breakpoints(model):
        fields["prompt_cache_options"] = {"mode": "explicit"}
    return fields


def mark_breakpoints(items: list[Json], part_type: str) -> None:
    """Mark the system prompt, where the last request ended (to read) and where this one ends (to write)."""
    ours = [item.get("role") in ("system", "user", "tool") or "output" in item for item in items]
    ends = [n for n, is_ours in enumerate(ours) if is_ours and not any(ours[n + 1 : n + 2])]
    system = [0] if items and items[0].get("role") == "system" else []
    for n in {*system, *ends[-2:]}:
        name = "output" if "output" in items[n] else "content"
        items[n][name] = [{"type": part_type, "text": items[n][name], "prompt_cache_breakpoint": {"mode": "explicit"}}]
