"""One budget for the whole mission. Sessions spend slices that are reserved out of it.

Whatever the order of events, what is spent and what is reserved stay within the limits together.
"""

from typing import Literal, Self

from argus.core.models import Price, Usage
from argus.core.units import format_seconds
from argus.core.values import Value

SHORTEST_REPLY_TOKENS = 1_024
_SLICES = 4
_SHORTEST_SHARE_SECONDS = 5


class Amount(Value):
    tokens: int = 0
    cost_usd: float = 0
    seconds: float = 0
    """Working time. Waiting, a crash and a sleeping machine do not count."""

    @classmethod
    def of(cls, usage: Usage, seconds: float) -> Self:
        return cls(tokens=usage.tokens, cost_usd=usage.cost_usd, seconds=seconds)

    def __add__(self, other: Self) -> Self:
        return self.but(**{name: amount + getattr(other, name) for name, amount in self})

    def __sub__(self, other: Self) -> Self:
        return self.but(**{name: max(0, amount - getattr(other, name)) for name, amount in self})

    def lacks(self, need: Self) -> Literal["tokens", "cost", "time"] | None:
        if self.tokens < need.tokens:
            return "tokens"
        if self.cost_usd < need.cost_usd:
            return "cost"
        return "time" if self.seconds <= 0 else None


DEFAULT_LIMITS = Amount(tokens=100_000_000, cost_usd=25, seconds=8 * 3_600)


class Need(Value):
    """What the next call costs: at least, and if the reply is as long as the model may make it."""

    least: Amount = Amount()
    most: Amount = Amount()


class Slice(Value):
    amount: Amount = Amount()
    last: bool = False
    """It is less than was wanted, so a reply has to be cut to fit."""


class Budget(Value):
    limits: Amount
    spent: Amount = Amount()
    reserved: dict[str, Amount] = {}

    @property
    def unspent(self) -> Amount:
        return self.limits - self.spent

    @property
    def free(self) -> Amount:
        return self.unspent - sum(self.reserved.values(), Amount())

    def slice_for(self, need: Need, time_shares: int = 1) -> Slice | None:
        """A share of what is free, or None if that is less than `need.least`. `time_shares` runs share the time."""
        free = self.free
        if free.lacks(need.least):
            return None
        amount = Amount(
            seconds=self.seconds_for_one_of(time_shares),
            tokens=min(free.tokens, max(free.tokens // _SLICES, need.most.tokens)),
            cost_usd=min(free.cost_usd, max(free.cost_usd / _SLICES, need.most.cost_usd)),
        )
        return Slice(amount=amount, last=amount.lacks(need.most) is not None)

    def seconds_for_one_of(self, time_shares: int) -> float:
        """One command may need all the time that there is, so it is divided only among those who work side by side."""
        return min(self.free.seconds, max(self.unspent.seconds / time_shares, _SHORTEST_SHARE_SECONDS))

    def reserve(self, holder: str, amount: Amount) -> Self:
        return self.but(reserved={**self.reserved, holder: amount})

    def settle(self, holder: str | None, spent: Amount) -> Self:
        """Count what was spent, and take back the rest of the holder's slice."""
        others = {name: amount for name, amount in self.reserved.items() if name != holder}
        return self.but(spent=self.spent + spent, reserved=others)

    def shortfall(self, need: Need) -> tuple[str, str]:
        """Why the next call cannot be paid for, and the flag that would raise that limit."""
        spent, limits, least = self.spent, self.limits, need.least
        match self.free.lacks(least):
            case "tokens":
                why = (
                    f"{spent.tokens:,} of {limits.tokens:,} tokens are spent, and the next call needs {least.tokens:,}"
                )
                return why, f"--max-tokens {2 * max(limits.tokens, least.tokens)}"
            case "cost":
                why = f"${spent.cost_usd:.2f} of ${limits.cost_usd:.2f} is spent, and the next call may pass the rest"
                return why, f"--max-cost {max(1, 2 * limits.cost_usd, 2 * least.cost_usd):.2f}"
            case _:
                twice = format_seconds(2 * limits.seconds).replace(" ", "")
                return f"The time budget of {format_seconds(limits.seconds)} is spent", f"--max-time {twice}"


def _worst_case(price: Price | None, input_tokens: int, output_tokens: int) -> Amount:
    dollars = 0.0
    if price := price and price.for_input(input_tokens):
        dollars = (input_tokens * max(price.input, price.cache_write or 0) + output_tokens * price.output) / 1e6
    return Amount(tokens=input_tokens + output_tokens, cost_usd=dollars)


def fit_reply(room: Slice, price: Price | None, input_tokens: int, longest_reply: int) -> int | Need:
    """The longest reply that a slice can pay for, or what to ask the mission for before the call is made."""
    need = Need(
        least=_worst_case(price, input_tokens, min(SHORTEST_REPLY_TOKENS, longest_reply)),
        most=_worst_case(price, input_tokens, longest_reply),
    )
    if not room.amount.lacks(need.most):
        return longest_reply
    if not room.last or room.amount.lacks(need.least):
        return need
    left = room.amount - _worst_case(price, input_tokens, 0)
    per_million = price.for_input(input_tokens).output if price else 0
    by_cost = int(left.cost_usd * 1e6 / per_million) if per_million else longest_reply
    return min(longest_reply, left.tokens, by_cost)
