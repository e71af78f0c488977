"""What a server's error means. Statuses alone do not say: a 429 may be a pause, an empty account or a long prompt."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from argus.core.models import FaultKind, ModelError, ModelFault

LONGEST_WAIT_SECONDS = 8 * 86_400
_MOST_CHARACTERS_READ = 8_000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SPENT = _any_of(
    r"insufficient[_ ](quota|balance|credits|funds)",
    r"billing_(error|hard_limit|not_active)",
    r"credit balance is too low",
    r"(reached|exceeded) your (specified )?(\w+ )?(api usage|spend(ing)?) (limit|cap)",
    r"exceeded_current_quota",
)
_BAD_KEY = _any_of(
    r"authentication_error|permission_error|invalid_api_key",
    r"api[_ ]key[_ ](not valid|invalid|expired)|(incorrect|invalid|pass a valid) api key",
)
_OVERFLOW = _any_of(
    r"(prompt|input) is too long|prompt too long|request_too_large|exceed context limit",  # Anthropic, Bedrock, Ollama
    r"context[_ ](length|window)[_ ]exceeded|maximum context length|exceeds? the context (window|length)",  # OpenAI
    r"input token count.{0,40}exceeds the maximum",  # Gemini
    r"maximum prompt length",  # xAI
    r"reduce the length of the messages",  # Groq, Cerebras
    r"exceed_context_size|exceeds the available context size|context size has been exceeded",  # llama.cpp
    r"(greater|longer) than the (model's )?(context|maximum model) length",  # LM Studio, SGLang, vLLM
    r"context length (is|of) only",  # LM Studio, vLLM
    r"exceeded model token limit|context window exceeds limit|range of input length",  # Moonshot, MiniMax, Alibaba
    r"prompt token count of \d+ exceeds|input tokens exceed the configured limit",  # Copilot, Azure
    r"`inputs` tokens \+ `max_new_tokens`",  # Together, TGI
)
_UNPARSED_CALL = _any_of(r"tool_use_failed|(error parsing|failed to parse) tool call")
_NEVER = _any_of(r"invalid_request_error|not_found_error|invalid_prompt|_policy\b|policy_violation|residency_mismatch")
_ABOUT_POLICY = _any_of(r"invalid_prompt|_policy\b|policy_?violation|content_filter|residency_mismatch")
_ABOUT_SIZE = _any_of(r"context|tokens|length|too (long|large|big)|out of memory")
_WINDOW = _any_of(
    r"context (?:length|size|window) (?:is |of )?(?:only )?\(?(\d{4,})",  # vLLM, OpenAI, LM Studio, llama.cpp
    r"(\d{4,}) maximum context length",  # Mistral
    r'"n_ctx": (\d{4,})',  # llama.cpp
)
_OUTPUT_LIMIT = _any_of(r"max_?(completion_|output_?|new_)?tokens|maximum tokens you requested")
_SHORTEST_OUTPUT_LIMIT = 1_000

ABOUT_THE_VALUE = _any_of(r"too (large|big|high)|less than|at (most|least)|range|exceed|[<>]=| > ")
UNPARSED_CALL = "Your tool call could not be parsed, so nothing was run. Send it again, with valid JSON arguments."


class ServerError(Exception):
    """An error in the server's own words. It has no status if it came in the middle of a stream."""

    def __init__(self, body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        self.body = body
        self.status = status
        self.headers = headers or {}
        self.text = (body if isinstance(body, str) else json.dumps(body))[:_MOST_CHARACTERS_READ]


def fault(kind: FaultKind, message: str) -> ModelError:
    return ModelError(ModelFault(kind=kind, message=message))


def to_fault(error: ServerError) -> ModelFault:
    kind = kind_of(error)
    if kind == "malformed":
        return ModelFault(kind=kind, message=UNPARSED_CALL)
    lead = f"The server answered {error.status}" if error.status else "The server broke off its reply"
    window = _WINDOW.search(error.text) if kind == "overflow" else None
    return ModelFault(
        kind=kind,
        message=f"{lead}: {_message(error)}",
        retry_after_seconds=_retry_after(error),
        may_be_overflow=kind in ("fatal", "transient") and _may_be_overflow(error),
        window_tokens=int(window[window.lastindex or 0]) if window else None,
    )


def lower_output_limit(error: ServerError, asked: int) -> int | None:
    """The limit to ask for instead, if the server refused this one as too high."""
    text = error.text
    if kind_of(error) != "fatal" or not (_OUTPUT_LIMIT.search(text) and ABOUT_THE_VALUE.search(text)):
        return None
    named = [int(number) for number in re.findall(r"(?<![\w-])\d{4,7}(?![\w-])", _message(error))]
    limit = max((number for number in named if number < asked), default=asked // 2)
    return limit if limit >= _SHORTEST_OUTPUT_LIMIT else None


def _may_be_overflow(error: ServerError) -> bool:
    """Every compatible server has its own words for it, and some answer 500."""
    status = error.status or _inner_status(error.body)
    if _ABOUT_POLICY.search(error.text):
        return False
    return status in (400, 422) or (status in (None, 500) and _ABOUT_SIZE.search(error.text) is not None)


def kind_of(error: ServerError) -> FaultKind:
    status = error.status or _inner_status(error.body)
    if status in (401, 402, 403) or _SPENT.search(error.text) or _BAD_KEY.search(error.text):
        return "quota"
    if status == 429:
        # One request that is over the allowance for a whole minute will not pass however long it waits.
        return "overflow" if "request too large" in error.text.lower() else "transient"
    if status == 413 or _OVERFLOW.search(error.text):
        return "overflow"
    if _UNPARSED_CALL.search(error.text):
        return "malformed"
    if status is None:
        return "fatal" if _NEVER.search(error.text) else "transient"
    return "transient" if status >= 500 or status in (408, 409, 425, 498, 499) else "fatal"


def _detail(body: object) -> Mapping[str, object]:
    """The error object, out of the list or envelope that it may have come in."""
    if isinstance(body, list) and body:
        return _detail(body[0])
    if not isinstance(body, dict):
        return {}
    return _detail(body["error"]) if isinstance(body.get("error"), dict) else body


def _inner_status(body: object) -> int | None:
    code = _detail(body).get("code")
    return code if isinstance(code, int) and 400 <= code < 600 else None


def _message(error: ServerError) -> str:
    detail = _detail(error.body)
    message = detail.get("message")
    # A router's message may say no more than "Provider returned error", with the cause in its metadata.
    return message if message and isinstance(message, str) and "metadata" not in detail else error.text


def _retry_after(error: ServerError) -> float | None:
    seconds = _number(error.headers.get("retry-after-ms"), unit=0.001)
    if seconds is None:
        seconds = _number(error.headers.get("retry-after"))
    if seconds is None:
        seconds = _seconds_until(error.headers.get("retry-after", ""))
    if seconds is None and (delay := re.search(r'"retryDelay": "([\d.]+)s"', error.text)):  # Gemini
        seconds = _number(delay[1])
    return None if seconds is None else min(max(seconds, 0), LONGEST_WAIT_SECONDS)


def _number(text: str | None, unit: float = 1) -> float | None:
    with suppress(ValueError):
        if text and math.isfinite(number := float(text)):
            return number * unit
    return None


def _seconds_until(date: str) -> float | None:
    try:
        then = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return (then.replace(tzinfo=then.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
