"""Telling the operator. A channel that fails is tried again, and one that worked is not."""

from collections.abc import Awaitable, Callable

from argus.core import activities
from argus.workflows.calls import ActivityCaller, ActivityFailed

RETRY_SECONDS = (10, 30, 120, 600, 1_800, *[3_600] * 12)


async def announce(calls: ActivityCaller, notice: activities.Notice) -> activities.Notice | None:
    """Returns the notice for the channels that failed, if any did."""
    try:
        done = await calls.call(activities.NOTIFY, notice, f"Announce: {notice.status}", uncancellable=True)
    except ActivityFailed:
        return notice
    return notice.but(only=done.result.failed) if done.result.failed else None


async def retry(
    calls: ActivityCaller, unsent: activities.Notice | None, moot: Callable[[float], Awaitable[bool]]
) -> None:
    """`moot` waits for up to the given seconds, and says whether the notice is no longer needed."""
    for seconds in RETRY_SECONDS:
        if not unsent or await moot(seconds):
            return
        unsent = await announce(calls, unsent)
