"""A campaign's daily and total budgets. They hold by reservation: nothing starts unless all that it may spend fits.

What a holder has yet to spend counts against every day until it ends, so the day on which it spends does not matter.
"""

from datetime import date
from typing import Literal, Self

from argus.core.budget import Amount
from argus.core.values import Value


class Cap(Value):
    """None is no limit."""

    tokens: int | None = None
    cost_usd: float | None = None

    def __bool__(self) -> bool:
        return self != Cap()

    def exceeded_by(self, amount: Amount) -> Literal["tokens", "cost"] | None:
        if self.tokens is not None and amount.tokens > self.tokens:
            return "tokens"
        return "cost" if self.cost_usd is not None and round(amount.cost_usd - self.cost_usd, 9) > 0 else None

    def overridden(self, other: Self) -> Self:
        return self.but(**other.model_dump(exclude_none=True))

    def share(self, parts: int, most: Amount) -> Amount:
        return most.but(
            tokens=min(most.tokens, max(1, self.tokens // parts)) if self.tokens else most.tokens,
            cost_usd=min(most.cost_usd, self.cost_usd / parts) if self.cost_usd else most.cost_usd,
        )


class Reservation(Value):
    limits: Amount
    spent: Amount = Amount()


class CampaignBudget(Value):
    daily: Cap = Cap()
    total: Cap = Cap()
    spent: Amount = Amount()
    day: date = date.min
    spent_that_day: Amount = Amount()
    holds: dict[str, Reservation] = {}

    @property
    def reserved(self) -> Amount:
        return sum((hold.limits - hold.spent for hold in self.holds.values()), Amount())

    def spent_on(self, day: date) -> Amount:
        return self.spent_that_day if day <= self.day else Amount()

    def refusal(self, limits: Amount, day: date) -> str | None:
        """Why `limits` cannot be reserved, or None if they can."""
        for name, cap, taken in self._budgets(day):
            if unit := cap.exceeded_by(taken + limits):
                return f"The {name} budget has no room for another mission's {_figure(limits, unit)} (--{name}-{unit})."
        return None

    def overrun(self, day: date) -> str | None:
        """A message if a budget is exceeded, as when the operator raises a mission's or lowers the campaign's."""
        for name, cap, taken in self._budgets(day):
            if unit := cap.exceeded_by(taken):
                return (
                    f"The {name} budget of {_figure(cap, unit)} is passed: what is spent or reserved comes to "
                    f"{_figure(taken, unit)}. Nothing more starts until there is room (--{name}-{unit})."
                )
        return None

    def most_for(self, holder: str, day: date) -> Cap:
        """How far a holder's limits can be raised before a budget is exceeded."""
        limits, budgets = self.holds[holder].limits, self._budgets(day)
        tokens = [limits.tokens + cap.tokens - taken.tokens for _, cap, taken in budgets if cap.tokens]
        costs = [limits.cost_usd + cap.cost_usd - taken.cost_usd for _, cap, taken in budgets if cap.cost_usd]
        return Cap(tokens=max(0, min(tokens)) if tokens else None, cost_usd=max(0, min(costs)) if costs else None)

    def _budgets(self, day: date) -> tuple[tuple[str, Cap, Amount], ...]:
        """Each budget's name and cap, and how much of it is spent or reserved."""
        reserved = self.reserved
        return ("total", self.total, self.spent + reserved), ("daily", self.daily, self.spent_on(day) + reserved)

    def reserve(self, holder: str, limits: Amount) -> Self:
        return self.but(holds={**self.holds, holder: Reservation(limits=limits)})

    def charge(self, holder: str, so_far: Amount, day: date, limits: Amount | None = None) -> Self:
        """`so_far` is all that the holder has spent, so a repeated or late report changes nothing."""
        hold = self.holds[holder]
        more = so_far - hold.spent
        return self.but(
            spent=self.spent + more,
            day=max(day, self.day),
            spent_that_day=self.spent_on(day) + more,
            holds={**self.holds, holder: Reservation(limits=limits or hold.limits, spent=hold.spent + more)},
        )

    def release(self, holder: str) -> Self:
        return self.but(holds={name: hold for name, hold in self.holds.items() if name != holder})


def _figure(amount: Amount | Cap, unit: str) -> str:
    return f"{amount.tokens:,} tokens" if unit == "tokens" else f"${amount.cost_usd:.2f}"
