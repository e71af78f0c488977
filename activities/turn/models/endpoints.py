"""What a model's address and name tell about the requests it takes."""

import re
from urllib.parse import urlsplit

from argus.core.model_names import claude_version, gpt_version
from argus.core.models import ModelSettings

_VERTEX_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


def base_url(model: ModelSettings) -> str:
    """Always given to the SDK, which would otherwise take one from the worker's environment."""
    if model.provider == "anthropic":
        # This SDK adds the version itself, unlike OpenAI's. Take the address either way.
        return (model.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
    if model.provider == "bedrock":
        return model.base_url or f"https://bedrock-runtime.{model.region}.amazonaws.com"
    if model.provider == "vertex":
        host = _VERTEX_HOSTS.get(model.region or "", f"{model.region}-aiplatform")
        return model.base_url or f"https://{host}.googleapis.com/v1"
    return model.base_url or "https://api.openai.com/v1"


def is_local(model: ModelSettings) -> bool:
    return _host(model) in ("localhost", "::1") or re.fullmatch(r"127(\.\d+){3}", _host(model)) is not None


def is_first_party(model: ModelSettings) -> bool:
    return f".{_host(model)}".endswith((".api.openai.com", ".api.anthropic.com"))


def takes_cache_hints(model: ModelSettings) -> bool:
    return is_first_party(model) if model.cache_hints is None else model.cache_hints


def needs_cache_breakpoints(model: ModelSettings) -> bool:
    """From GPT-5.6 the cache is written only at breakpoints, and the default one would come after the tail."""
    return takes_cache_hints(model) and gpt_version(model.name) >= (5, 6)


def binds_thinking(model: ModelSettings) -> bool:
    """From Claude 5.1 a thinking block's signature covers the whole conversation before it."""
    return claude_version(model.name) >= (5, 1)


def _host(model: ModelSettings) -> str:
    return urlsplit(base_url(model)).hostname or ""
