"""A campaign's terms, as the user types them."""

import os
import re
from datetime import date, datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field

from argus.config.documents import Count, Number, Seconds, Section
from argus.config.settings import Dollars
from argus.core.campaign.budget import Cap
from argus.core.campaign.state import CampaignSchedule
from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.units import parse_seconds
from argus.core.values import AnyCase

Money = Annotated[Dollars, Field(gt=0)]


def _name(written: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", written) or written == "last":
        raise ValueError("must be up to 40 letters, digits and hyphens, and not `last`")
    return written


def _zone(written: str) -> str:
    if zone := next((each for each in available_timezones() if each.lower() == written.strip().lower()), None):
        return zone
    raise ValueError(f"{headline(written)!r} is not a time zone such as Europe/Berlin or UTC")


def _local_zone() -> str:
    """Temporal needs the zone's name, which the standard library cannot give."""
    named = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    zone = os.path.realpath(named).rpartition("zoneinfo/")[2] if os.path.isabs(named) else named
    return zone if zone in available_timezones() else "UTC"


class BudgetFlags(Section):
    daily_tokens: Count | None = None
    daily_cost: Money | None = None
    total_tokens: Count | None = None
    total_cost: Money | None = None

    @property
    def daily(self) -> Cap:
        return Cap(tokens=self.daily_tokens, cost_usd=self.daily_cost)

    @property
    def total(self) -> Cap:
        return Cap(tokens=self.total_tokens, cost_usd=self.total_cost)


class CampaignFlags(BudgetFlags):
    name: Annotated[str, AnyCase, AfterValidator(_name)] | None = None
    cron: Annotated[str, Field(max_length=200)] | None = None
    every: Annotated[Seconds, Field(ge=1)] | None = None
    time_zone: Annotated[str, AfterValidator(_zone)] | None = None
    until: str | None = None
    parallel: Annotated[Count, Field(le=16)] = 1
    wave_size: Annotated[Count, Field(le=100)] = 5
    propose: Annotated[int, Number, Field(ge=0, le=20)] = 0

    def timetable(self, now: datetime) -> CampaignSchedule:
        cron, zone = " ".join((self.cron or "").split()), self.time_zone or _local_zone()
        if bool(cron) == bool(self.every):
            raise InputError("Say when waves run, with either --every 6h or --cron '0 2 * * *'.")
        # Temporal would take a sixth field for the year, and others take it for seconds.
        if cron and not cron.startswith("@") and len(cron.split()) != 5:
            raise InputError("--cron takes five fields: minute, hour, day, month and weekday, such as '0 2 * * *'.")
        until = _end(self.until.strip(), ZoneInfo(zone), now) if self.until else None
        if until and until <= now:
            raise InputError(f"--until {self.until} has already passed.")
        return CampaignSchedule(cron=cron or None, every_seconds=self.every, time_zone=zone, until=until)


def _end(written: str, zone: ZoneInfo, now: datetime) -> datetime:
    """A date alone includes all of that day."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", written):
            return datetime.combine(date.fromisoformat(written), time(23, 59, 59), zone)
        if re.match(r"\d{4}-", written):
            moment = datetime.fromisoformat(written)
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
        return now + timedelta(seconds=parse_seconds(written))
    except ValueError:
        raise InputError(
            f"--until {headline(written)!r} is not a date such as 2030-03-31, a time such as 2030-03-31T18:00, "
            "or a duration such as 14d."
        ) from None
