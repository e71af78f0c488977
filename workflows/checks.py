"""Running a mission's checks: for a verdict, for an approval, or because the Engineer asks."""

from argus.core import steps
from argus.core.briefs import Brief
from argus.core.budget import Need
from argus.core.contract import Contract
from argus.core.evidence import Inspection, Trial
from argus.core.plan import Task
from argus.core.session import Ask, Response
from argus.core.values import Tree
from argus.core.work import Attempt
from argus.workflows.desk import Desk
from argus.workflows.link import StepFailed


class Checks:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._passed_on_request: tuple[tuple[Contract, Trial, Task], Inspection] | None = None

    async def inspect(self, name: str, tree: Tree, *, final: bool, task: Task | None = None) -> Inspection:
        """What has just passed at the Engineer's request is not run again when it submits."""
        mission, kept = self._desk.mission, self._passed_on_request
        trial = mission.trial(tree, final=final)
        if kept and kept[0] == (mission.contract, trial, task):
            self._passed_on_request = None
            return kept[1]
        return await self._run(name, mission.contract, trial, task)

    async def on_request(self, ask: Ask, attempt: Attempt) -> Response:
        """Held-out checks are not run, or the Engineer could try one change after another against them."""
        desk = self._desk
        await desk.afford(Need())
        contract, trial = desk.mission.contract.visible, desk.mission.trial(ask.tree, final=attempt.final)
        task = attempt.task.but(checks=()) if attempt.item else attempt.task  # they are for all the items together
        try:
            inspection = await self._run(f"asked-{attempt.number}-{ask.number}", contract, trial, task)
        except StepFailed as failure:
            if failure.trouble != "input":
                raise
            return Response(granted=False, text=f"The checks could not run on your files. {failure}")
        if inspection.passed:
            self._passed_on_request = (contract, trial, task), inspection
        brief = Brief.of(desk.mission, "work", attempt.but(task=task, inspection=inspection))
        report = await desk.call(steps.REPORT_CHECKS, brief, "Report the checks")
        return Response(text=report.text)

    async def _run(self, name: str, contract: Contract, trial: Trial, task: Task | None) -> Inspection:
        """By the contract's checks, and then by the task's own."""
        desk = self._desk
        request = steps.Inspect(site=desk.mission.charter.site, contract=contract, trial=trial, name=name)
        inspection = await desk.call(steps.INSPECT, request, "Run the checks on a fresh copy")
        if not (task and task.checks):
            return inspection
        trial = trial.but(baseline=desk.mission.task_baseline, final=False, best=None)
        request = request.but(contract=contract.only(task.checks), trial=trial)
        return inspection.with_own(await desk.call(steps.INSPECT, request, "Run the task's own checks"))
