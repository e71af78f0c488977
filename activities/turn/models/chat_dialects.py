"""How Chat Completions servers differ. Each difference is learned from the server's own refusal."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from argus.activities.turn.models.adapter import Json
from argus.activities.turn.models.endpoints import base_url, is_first_party
from argus.activities.turn.models.faults import ABOUT_THE_VALUE, ServerError, kind_of
from argus.core.model_names import is_claude
from argus.core.models import ModelSettings

_OTHER_SPELLING = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_MISTRAL_RULES = re.compile(r"tool call id|role .{1,2}user.{1,2} after role .{1,2}tool", re.IGNORECASE)
_MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google documents for a call that Gemini did not make."""


@dataclass(frozen=True)
class Dialect:
    max_tokens_field: str
    takes_cache_control: bool
    takes_stream_options: bool = True
    has_mistral_rules: bool = False
    needs_signatures: bool = False

    def adapted(self, messages: list[Json]) -> list[Json]:
        if self.needs_signatures:
            for message in messages:
                for call in message.get("tool_calls", [])[:1]:
                    call.setdefault("extra_content", _NO_SIGNATURE)
        return list(_for_mistral(messages)) if self.has_mistral_rules else messages


_learned: dict[tuple[str, str], Dialect] = {}


def dialect_of(model: ModelSettings) -> Dialect:
    guess = Dialect(
        # Some servers ignore the newer spelling in silence, while those that dropped the older one say so.
        max_tokens_field="max_completion_tokens" if is_first_party(model) else "max_tokens",
        takes_cache_control=is_claude(model.name) and model.cache_hints is not False,
    )
    learned = _learned.get((base_url(model), model.name), guess)
    return replace(learned, takes_cache_control=learned.takes_cache_control and guess.takes_cache_control)


def learn(model: ModelSettings, dialect: Dialect, error: ServerError) -> bool:
    text, spelling = error.text, dialect.max_tokens_field
    if kind_of(error) != "fatal":
        return False
    if dialect.takes_stream_options and re.search("stream_options|include_usage", text):
        dialect = replace(dialect, takes_stream_options=False)
    elif not model.max_tokens_field and spelling in text and not ABOUT_THE_VALUE.search(text):
        dialect = replace(dialect, max_tokens_field=_OTHER_SPELLING[spelling])
    elif dialect.takes_cache_control and re.search("cache_control|content.{0,40}string", text):
        dialect = replace(dialect, takes_cache_control=False)
    elif _MISTRAL_RULES.search(text):
        dialect = replace(dialect, has_mistral_rules=True)
    elif re.search("thought_?signature", text, re.IGNORECASE):
        dialect = replace(dialect, needs_signatures=True)
    else:
        return False
    _learned[base_url(model), model.name] = dialect
    return True


def _for_mistral(messages: list[Json]) -> Iterator[Json]:
    """Call ids are nine letters and digits, and only the assistant may speak after a tool."""
    previous = None
    for message in messages:
        if (previous, message["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": "I have the results."}
        for call in message.get("tool_calls", []):
            call["id"] = _mistral_id(call["id"])
        if (previous := message["role"]) == "tool":
            message["tool_call_id"] = _mistral_id(message["tool_call_id"])
        yield message


def _mistral_id(call_id: str) -> str:
    return call_id if _MISTRAL_ID.fullmatch(call_id) else hashlib.sha256(call_id.encode()).hexdigest()[:9]
