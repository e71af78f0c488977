"""A mission's line to the campaign that started it."""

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
    """Each run begins by telling, since a signal that was under way may not survive a continue-as-new."""
    told = current()

    def changed() -> bool:
        return (current().status, current().budget.limits) != (told.status, told.budget.limits)

    while told.spec.campaign and not told.ending:
        await report_to_campaign(told)
        await workflow.wait_condition(changed)
        told = current()
