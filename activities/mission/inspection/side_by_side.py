"""Which checks share a copy, and so run in order. The others may run at the same time."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from argus.core.mission.contract import Check
from argus.core.workspace import SandboxSpec

T = TypeVar("T")


def copy_name(check: Check) -> str:
    """The user's checks share a copy, since one may need what an earlier one has built.

    A held-out check has its own, so that no other can come upon what it leaves. So has each suite that the runtime
    found, which was tried alone. The project's linters share one, or they would take what tests leave for findings.
    """
    if check.is_standard:
        return "standards"
    return check.name if check.held_out or check.author == "runtime" else ""


async def side_by_side(
    sandbox_spec: SandboxSpec, checks: Sequence[Check], run: Callable[[Check], Awaitable[T]]
) -> list[T]:
    """The results, in the order of the checks. If several raise, the first one's error is raised."""
    # Copies that share a network can meet at a port or in a database, and a metric may be a time.
    is_isolated = sandbox_spec.sandbox != "host" and not sandbox_spec.network
    if not is_isolated or any(check.kind.lower() == "metric" for check in checks):
        return [await run(check) for check in checks]
    processors, results = asyncio.Semaphore(os.cpu_count() or 1), dict[str, T]()

    async def in_order(copy: str) -> None:
        async with processors:
            for check in (each for each in checks if copy_name(each) == copy):
                results[check.name] = await run(check)

    for error in await asyncio.gather(*map(in_order, dict.fromkeys(map(copy_name, checks))), return_exceptions=True):
        if error:
            raise error
    return [results[check.name] for check in checks]
