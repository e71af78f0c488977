"""What a model's address and name tell about the requests it takes."""

import re
from urllib.parse import urlsplit

from argus.core.models import ModelSettings

_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_CLAUDE_VERSION = re.compile(r"claude-[a-z]+-(\d+)(?:[-.](\d{1,2})(?!\d))?")


def base_url(model: ModelSettings) -> str:
    """Always given to the SDK, which would otherwise take one from the worker's environment."""
    if model.provider == "anthropic":
        # This SDK adds the version itself, unlike OpenAI's. Take the address either way.
        return (model.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
    return model.base_url or "https://api.openai.com/v1"


def is_local(model: ModelSettings) -> bool:
    return _host(model) in ("localhost", "::1") or re.fullmatch(r"127(\.\d+){3}", _host(model)) is not None


def is_first_party(model: ModelSettings) -> bool:
    return f".{_host(model)}".endswith((".api.openai.com", ".api.anthropic.com"))


def takes_cache_hints(model: ModelSettings) -> bool:
    return is_first_party(model) if model.cache_hints is None else model.cache_hints


def needs_cache_breakpoints(model: ModelSettings) -> bool:
    """From GPT-5.6 the cache is written only at breakpoints, and the default one would come after the tail."""
    return takes_cache_hints(model) and _version(_GPT_VERSION, model.name) >= (5, 6)


def binds_thinking(model: ModelSettings) -> bool:
    """From Claude 5.1 a thinking block's signature covers the whole conversation before it."""
    return _version(_CLAUDE_VERSION, model.name) >= (5, 1)


def _host(model: ModelSettings) -> str:
    return urlsplit(base_url(model)).hostname or ""


def _version(pattern: re.Pattern[str], name: str) -> tuple[int, int]:
    match = pattern.search(name)
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)
