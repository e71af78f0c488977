"""Spend as it happens. The mission hears of a session's spend only now and then; this adds up every turn."""

from collections.abc import Iterable
from functools import reduce
from typing import Self

from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.models import Usage
from argus.core.session.proposals import Role
from argus.core.values import Value


class Spend(Value):
    by_role: dict[Role, Usage] = {}
    turns: int = 0
    seconds: float = 0
    action: str = ""

    @property
    def usage(self) -> Usage:
        return sum(self.by_role.values(), Usage())

    @property
    def amount(self) -> Amount:
        return Amount.of(self.usage, self.seconds)

    @classmethod
    def of(cls, envelopes: Iterable[e.Envelope]) -> Self:
        return reduce(cls.after, (each.event for each in envelopes), cls())

    def after(self, event: e.Event) -> Self:
        match event:
            case e.TurnTaken(role=role):
                return self.but(
                    by_role={**self.by_role, role: self.by_role.get(role, Usage()) + event.usage},
                    turns=self.turns + 1,
                    seconds=self.seconds + event.seconds,
                    action=f"{role}: {event.fault.message if event.fault else '; '.join(event.actions)}",
                )
            case e.SessionNoted():
                return self.but(action=f"{event.role}: {event.text}")
            case e.BudgetSpent(session=None):
                return self.but(seconds=self.seconds + event.amount.seconds)
            case e.SessionStarted() | e.SessionEnded():
                return self.but(action="")
            case _:
                return self
