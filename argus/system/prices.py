"""List prices and context windows, from the data bundled with genai-prices. Nothing is fetched."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from argus.core.models import Price, Provider

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# Models that only their makers serve. Under any other address such a name is a gateway to the maker,
# while an open model's name says nothing about what its host charges.
_CLOSED_MODELS = {
    "anthropic": r"claude-",
    "openai": r"(?<![a-z])(chatgpt-|gpt-(?=\d))|(?<![^/.])(o\d(?![a-z\d])|codex-)",
    "google": r"gemini-",
}
_SELLERS = {
    "openai-chat": "openai",
    "bedrock": "aws",
    "vertex": "google",
    "claude-code": "anthropic",
    "codex": "openai",
}
_OPEN_MODEL = re.compile(r"distill|gguf|qwen|llama|gemma|\d+b\b")
"""Fine-tunes are often named after the closed model that they learned from."""
_ADDED_BY_A_HOST = re.compile(r"(-v\d+)?[:@\[].*$|-v\d+$")
_ALIAS = re.compile(r"-(latest|thinking|\d{8}|\d{4}-\d\d-\d\d)$")


def known_price(provider: Provider, name: str, base_url: str | None) -> Price | None:
    """The price at this address if its owner is known, and otherwise the maker's price for a closed model."""
    if provider == "acp":  # nothing says whether its login is billed by use
        return None
    seller = _seller_at(base_url) if base_url else _SELLERS.get(provider, provider)
    model = _find(seller, name) or _closed_model(name)
    if model is None:
        return None
    listed = model.get_prices(datetime.now(UTC))
    rates = {
        field: getattr(listed, f"{field}_mtok", None) for field in ("input", "output", "cache_read", "cache_write")
    }
    if rates["input"] is None or rates["output"] is None:
        return None
    steps = {tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())}
    return _price_above(0, rates).but(above={tokens: _price_above(tokens, rates) for tokens in sorted(steps)})


def known_window(provider: Provider, name: str) -> int | None:
    """The context window of a closed model. An open model's window is whatever its server was started with."""
    model = _closed_model(name)
    return model.context_window if model else None


def _closed_model(name: str) -> "ModelInfo | None":
    """By any of its names, such as `us.anthropic.claude-haiku-4-5-20251001-v1:0` or `anthropic/claude-haiku-4.5`."""
    name = name.lower()
    for maker, pattern in _CLOSED_MODELS.items():
        if (match := re.search(pattern, name)) and not _OPEN_MODEL.search(name):
            bare = _ADDED_BY_A_HOST.sub("", name[match.start() :])
            bare = bare.replace(".", "-") if maker == "anthropic" else bare
            return _find(maker, bare) or _find(maker, _ALIAS.sub("", bare))
    return None


def _seller_at(base_url: str) -> str | None:
    from genai_prices.data import providers

    return next((seller.id for seller in providers if re.match(seller.api_pattern, base_url)), None)


def _find(seller_id: str | None, name: str) -> "ModelInfo | None":
    if seller_id is None:
        return None
    from genai_prices.data import providers

    seller = next(seller for seller in providers if seller.id == seller_id)
    spellings = (seller.find_model(spelling, all_providers=providers) for spelling in (name, name.rpartition("/")[2]))
    return next(filter(None, spellings), None)


def _price_above(tokens: int, rates: dict[str, Any]) -> Price:
    def applying(rate: Any) -> float:
        reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
        return float(reached[-1] if reached else getattr(rate, "base", rate))

    return Price.model_validate({field: applying(rate) for field, rate in rates.items() if rate is not None})
