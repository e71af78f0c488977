"""What a campaign hears from its missions and from its Schedule."""

from datetime import datetime
from typing import Self

from argus.core.budget import Amount
from argus.core.mission.state import Mission, Status
from argus.core.values import Value


class MissionProgress(Value):
    """From a mission, whenever its status or its limits change."""

    mission: str
    status: Status
    limits: Amount
    spent: Amount
    is_followed: bool = False

    @classmethod
    def of(cls, mission: Mission) -> Self:
        return cls(
            mission=mission.id,
            status=mission.status,
            limits=mission.budget.limits,
            spent=mission.budget.spent,
            is_followed=mission.is_followed,
        )


class Wake(Value):
    due_at: datetime
    """The time that the Schedule meant, which after a sleep is long past."""
