"""How a campaign differs from its last published state. A backlog is large, and a change touches little of it."""

from collections.abc import Mapping
from typing import Self, TypeVar

from argus.core.campaign.state import Campaign
from argus.core.values import Value

K = TypeVar("K")
T = TypeVar("T")


class CampaignChanges(Value):
    since: int
    """The revision that these changes apply to."""
    campaign: Campaign
    """With only those items, assignments and waves that are new or different."""
    gone_items: tuple[str, ...] = ()
    gone_assignments: tuple[str, ...] = ()
    gone_waves: tuple[int, ...] = ()

    @classmethod
    def between(cls, old: Campaign, new: Campaign) -> Self:
        old_waves, new_waves = ({wave.number: wave for wave in each.waves} for each in (old, new))
        return cls(
            since=old.revision,
            campaign=new.but(
                backlog=new.backlog.but(items=_different(old.backlog.items, new.backlog.items)),
                assignments=_different(old.assignments, new.assignments),
                waves=tuple(_different(old_waves, new_waves).values()),
            ),
            gone_items=tuple(name for name in old.backlog.items if name not in new.backlog.items),
            gone_assignments=tuple(name for name in old.assignments if name not in new.assignments),
            gone_waves=tuple(number for number in old_waves if number not in new_waves),
        )

    def applied_to(self, old: Campaign) -> Campaign:
        new = self.campaign
        old_waves, new_waves = ({wave.number: wave for wave in each.waves} for each in (old, new))
        return new.but(
            backlog=new.backlog.but(items=_merged(old.backlog.items, new.backlog.items, self.gone_items)),
            assignments=_merged(old.assignments, new.assignments, self.gone_assignments),
            waves=tuple(_merged(old_waves, new_waves, self.gone_waves).values()),
        )


def _different(old: Mapping[K, T], new: Mapping[K, T]) -> dict[K, T]:
    return {key: value for key, value in new.items() if old.get(key) is not value and old.get(key) != value}


def _merged(old: Mapping[K, T], new: Mapping[K, T], gone: tuple[K, ...]) -> dict[K, T]:
    return {key: value for key, value in {**old, **new}.items() if key not in gone}
