"""Telling the operator. A channel that fails is tried again, and one that worked is not."""

from collections.abc import Awaitable, Callable

from argus.core import steps
from argus.workflows.link import Link, StepFailed

RETRY_SECONDS = (10, 30, 120, 600, 1_800, *[3_600] * 12)


async def announce(link: Link, notice: steps.Announce) -> steps.Announce | None:
    """Returns the notice for the channels that failed, if any did."""
    try:
        done = await link.call(steps.ANNOUNCE, notice, f"Announce: {notice.status}", steady=True)
    except StepFailed:
        return notice
    return notice.but(only=done.result.failed) if done.result.failed else None


async def retry(link: Link, unsent: steps.Announce | None, moot: Callable[[float], Awaitable[bool]]) -> None:
    """`moot` waits for up to so many seconds, and says whether the notice is no longer needed."""
    for seconds in RETRY_SECONDS:
        if not unsent or await moot(seconds):
            return
        unsent = await announce(link, unsent)
