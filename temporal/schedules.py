"""A campaign's Temporal Schedule."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from temporalio import client as temporal
from temporalio.service import RPCError, RPCStatusCode

from argus.core import names
from argus.core.campaign.activities import CampaignId, Scheduling
from argus.core.errors import InputError
from argus.temporal.errors import suppress_not_found

# However long the machine slept, the first time that it missed wakes the campaign, and the rest are skipped.
_POLICY = temporal.SchedulePolicy(overlap=temporal.ScheduleOverlapPolicy.SKIP, catchup_window=timedelta(days=365))


def schedule_id(campaign: str) -> str:
    return f"{campaign}-wake"


async def ensure(client: temporal.Client, wanted: Scheduling, queue: str) -> tuple[datetime, ...]:
    """Make the Schedule if it is missing, pause it or let it go, and return its next times."""
    name, action = schedule_id(wanted.campaign), _action(wanted.campaign, queue)
    try:
        with suppress(temporal.ScheduleAlreadyRunningError):
            await client.create_schedule(name, temporal.Schedule(action=action, spec=_spec(wanted), policy=_POLICY))
    except RPCError as error:
        if error.status != RPCStatusCode.INVALID_ARGUMENT:
            raise
        raise InputError(
            f"The schedule cannot be used: {error.message}. "
            "--cron takes minute, hour, day, month and weekday, such as '0 2 * * MON-FRI'."
        ) from None
    handle = client.get_schedule_handle(name)
    described = await handle.describe()
    if described.schedule.state.paused != wanted.paused:
        await (handle.pause if wanted.paused else handle.unpause)()
    return tuple(described.info.next_action_times)


async def redirect(client: temporal.Client, campaign: str, queue: str) -> None:
    """Make the Schedule start its workflows on another queue. A time that no worker of the old one served is kept."""

    def moved(given: temporal.ScheduleUpdateInput) -> temporal.ScheduleUpdate:
        return temporal.ScheduleUpdate(replace(given.description.schedule, action=_action(campaign, queue)))

    handle = client.get_schedule_handle(schedule_id(campaign))
    with suppress_not_found():
        await handle.update(moved)
        if (await handle.describe()).info.running_actions:
            await handle.trigger(overlap=temporal.ScheduleOverlapPolicy.TERMINATE_OTHER)


async def remove(client: temporal.Client, campaign: str) -> None:
    with suppress_not_found():
        await client.get_schedule_handle(schedule_id(campaign)).delete()


def _action(campaign: str, queue: str) -> temporal.ScheduleActionStartWorkflow:
    given = CampaignId(campaign=campaign)
    return temporal.ScheduleActionStartWorkflow(names.WAKE, given, id=schedule_id(campaign), task_queue=queue)


def _spec(wanted: Scheduling) -> temporal.ScheduleSpec:
    timetable = wanted.timetable
    spec = temporal.ScheduleSpec(time_zone_name=timetable.time_zone, end_at=timetable.until)
    if timetable.cron:
        spec.cron_expressions = [timetable.cron]
    if every := round(timetable.every_seconds or 0):
        # Temporal counts intervals from 1970, and people from when they began.
        offset = int(wanted.created_at.timestamp()) % every
        spec.intervals = [temporal.ScheduleIntervalSpec(timedelta(seconds=every), timedelta(seconds=offset))]
    return spec
