"""Which model to call, what a call used, and the ways in which one fails."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, JsonValue

from argus.core.errors import ArgusError
from argus.core.model_names import claude_version, is_small
from argus.core.values import Value

Provider: TypeAlias = Literal["anthropic", "openai", "openai-chat", "bedrock", "vertex", "claude-code", "codex", "acp"]

CLOUDS: tuple[Provider, ...] = ("bedrock", "vertex")
PROGRAMS: tuple[Provider, ...] = ("claude-code", "codex", "acp")
"""Agent programs on the user's machine, which call a model under their own login."""
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")

DEFAULT_WINDOW_TOKENS = 128_000
_HOUR_CACHE_WRITE_FACTOR = 2
"""The price of a write to Anthropic's one-hour cache, as a multiple of the input price."""


class Price(Value):
    """US dollars per million tokens. A cache price that is not given is the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    above: dict[int, "Price"] = Field(default_factory=dict)
    """The price of the whole call once its input is longer than the key, in tokens."""

    def for_input(self, input_tokens: int) -> "Price":
        passed = [tokens for tokens in self.above if input_tokens > tokens]
        return self.above[max(passed)] if passed else self

    def with_hour_cache(self) -> "Price":
        above = {tokens: tier.with_hour_cache() for tokens, tier in self.above.items()}
        return self.but(cache_write=max(self.cache_write or 0, self.input * _HOUR_CACHE_WRITE_FACTOR), above=above)

    def cost(self, usage: "Usage") -> float:
        """What one call cost, in US dollars."""
        if (tier := self.for_input(usage.input_tokens)) is not self:
            return tier.cost(usage)
        uncached = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
        brief_writes = max(0, usage.cache_write_tokens - usage.hour_cache_write_tokens)
        return (
            uncached * self.input
            + usage.cache_read_tokens * (self.input if self.cache_read is None else self.cache_read)
            + brief_writes * (self.input if self.cache_write is None else self.cache_write)
            + usage.hour_cache_write_tokens * self.input * _HOUR_CACHE_WRITE_FACTOR
            + usage.output_tokens * self.output
        ) / 1_000_000


FREE = Price(input=0, output=0)
"""A subscription's."""


class ModelSettings(Value):
    """All that a worker needs to call one model. It enters history, so it holds the key's name and not the key."""

    provider: Provider
    name: str
    base_url: str | None = None
    credential: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    """Each with the name of the credential that holds its value."""
    env: dict[str, str] | None = None
    """Likewise the user's variables for proxies, certificates and a cloud's login. None takes the worker's."""
    command: tuple[str, ...] = ()
    """For an agent program. Its whole environment is `env`."""
    region: str | None = None
    project: str | None = None
    """With `region`, for Bedrock and Vertex."""
    window_tokens: int = DEFAULT_WINDOW_TOKENS
    max_output_tokens: int | None = None
    """None takes it from the model's name, and raises it after a reply is cut."""
    price: Price | None = None
    tool_calls: Literal["native", "text"] = "native"
    """`text` is for a model with no tool calls of its own. It writes fenced blocks."""
    prompts: Literal["full", "compact"] | None = None
    reasoning: str | None = None
    """The effort to ask for, in the provider's own words. None leaves it to the provider."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """Chat Completions servers differ. None finds out from the server."""
    cache_hints: bool | None = None
    """Whether to send cache fields in OpenAI's two APIs. None sends them to OpenAI, and for Claude at any server."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    stall_seconds: float = 300
    """The longest that a stream may go without progress. Keep-alives are not progress; hidden thinking is."""
    deadline_seconds: float = 3_600

    @property
    def label(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def is_compact(self) -> bool:
        """Given the full brief and all the tools, a small model copies the brief back and calls nothing."""
        return self.prompts == "compact" if self.prompts else self.tool_calls == "text" or is_small(self.name)

    @property
    def caches_for_an_hour(self) -> bool:
        """The hour is worth its price: one command that outlasts the five-minute cache would cost more."""
        return claude_version(self.name) >= (4, 5)

    @property
    def highest_price(self) -> Price | None:
        return self.price.with_hour_cache() if self.price and self.caches_for_an_hour else self.price

    def priced(self, usage: "Usage") -> "Usage":
        return usage.but(cost_usd=self.price.cost(usage)) if self.price else usage.but(unpriced_calls=1)


class Usage(Value):
    input_tokens: int = 0
    """All of them, those read from or written to a cache included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    hour_cache_write_tokens: int = 0
    """Those of the writes that are kept for an hour."""
    cost_usd: float = 0
    """The cost of the calls whose price is known."""
    unpriced_calls: int = 0
    estimated_calls: int = 0
    """Calls for which the provider reported no usage."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> Self:
        return self.but(**{name: amount + getattr(other, name) for name, amount in self})


FaultKind: TypeAlias = Literal[
    "transient",  # a rate limit, an outage, a stalled or broken stream: the same request may work later
    "quota",  # spent credit, or a key that is refused: the operator must act
    "overflow",  # the prompt does not fit the window
    "malformed",  # the reply is empty or not valid: tell the model and ask again
    "truncated",  # the reply reached the output limit
    "refused",  # the model declined, or the provider's filter stopped it
    "fatal",  # this request will never work
]
UNUSABLE_REPLY: tuple[FaultKind, ...] = ("malformed", "truncated", "refused")
"""Faults of the reply and not of the server. Their messages are written for the model."""


class ModelFault(Value):
    kind: FaultKind
    message: str
    retry_after_seconds: float | None = None
    may_be_overflow: bool = False
    """The server's error is not recognised, and a shorter request is worth a try."""
    window_tokens: int | None = None
    """The context window, if an overflow names it."""
    usage: Usage = Usage()
    """What the failed call cost all the same."""


class ModelError(ArgusError):
    def __init__(self, fault: ModelFault) -> None:
        super().__init__(fault.message)
        self.fault = fault
