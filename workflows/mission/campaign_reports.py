"""How a mission reports to the campaign that started it."""

from collections.abc import Callable
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import FailureError

from argus.core.campaign.signals import MissionProgress
from argus.core.mission.state import Mission


async def report_to_campaign(mission: Mission) -> None:
    if campaign := mission.spec.campaign:
        with suppress(FailureError):  # a mission outlives a campaign that was terminated
            await workflow.get_external_workflow_handle(campaign).signal("progress", MissionProgress.of(mission))


async def report_progress(current: Callable[[], Mission]) -> None:
    """Report each change of status or limits, and once at first, since a continue-as-new may have lost a signal."""
    reported = current()

    def changed() -> bool:
        return (current().status, current().budget.limits) != (reported.status, reported.budget.limits)

    while reported.spec.campaign and not reported.ending:
        await report_to_campaign(reported)
        await workflow.wait_condition(changed)
        reported = current()
