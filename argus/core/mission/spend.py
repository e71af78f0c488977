"""Spend as it happens. The mission hears of a session's spend only now and then; this adds up every turn."""

from typing import Self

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
