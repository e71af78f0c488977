"""Running a mission's checks: for a verdict, for an approval, or because the Engineer asks."""

from argus.core import activities
from argus.core.budget import Need
from argus.core.mission.attempts import Attempt
from argus.core.mission.briefs import Brief
from argus.core.mission.contract import Contract
from argus.core.mission.events import UntestedLinesShown
from argus.core.mission.evidence import CheckRequest, Inspection
from argus.core.plan.graph import Task
from argus.core.session.state import Ask, Response
from argus.core.values import Tree
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.context import MissionContext


class Checks:
    def __init__(self, ctx: MissionContext) -> None:
        self._ctx = ctx
        self._passed_on_request: tuple[tuple[Contract, CheckRequest, Task], Inspection] | None = None

    async def inspect(
        self, name: str, tree: Tree, *, final: bool, task: Task | None = None, in_depth: bool = True
    ) -> Inspection:
        """What has just passed at the Engineer's request is not run again when it submits."""
        mission, kept = self._ctx.mission, self._passed_on_request
        check_request = mission.check_request(tree, final=final).but(in_depth=in_depth)
        if kept and kept[0] == (mission.contract, check_request, task):
            self._passed_on_request = None
            return kept[1]
        return await self._run(name, mission.contract, check_request, task)

    async def on_request(self, ask: Ask, attempt: Attempt) -> Response:
        """Held-out checks are not run, or the Engineer could try one change after another against them."""
        ctx = self._ctx
        await ctx.budget.afford(Need())
        contract = ctx.mission.contract.visible
        check_request = ctx.mission.check_request(ask.tree, final=attempt.final).but(in_depth=True)
        # the task's checks apply to all the items together
        task = attempt.task.but(checks=()) if attempt.item else attempt.task
        try:
            inspection = await self._run(f"asked-{attempt.number}-{ask.number}", contract, check_request, task)
        except ActivityFailed as failure:
            if failure.kind != "input":
                raise
            return Response(granted=False, text=f"The checks could not run on your files. {failure}")
        if inspection.passed:
            self._passed_on_request = (contract, check_request, task), inspection
        if inspection.adequacy and inspection.adequacy.untested:
            ctx.emit(UntestedLinesShown())
        brief = Brief.of(ctx.mission, "work", attempt.but(task=task, inspection=inspection))
        report = await ctx.call(activities.REPORT_CHECKS, brief, "Report the checks")
        return Response(text=report.text)

    async def _run(self, name: str, contract: Contract, check_request: CheckRequest, task: Task | None) -> Inspection:
        """Run the contract's checks, and then the task's own."""
        ctx = self._ctx
        request = activities.Inspect(
            sandbox_spec=ctx.mission.spec.sandbox_spec, contract=contract, check_request=check_request, name=name
        )
        inspection = await ctx.call(activities.INSPECT, request, "Run the checks on a fresh copy")
        if not (task and task.checks):
            return inspection
        check_request = check_request.but(baseline=ctx.mission.task_baseline, final=False, best=None)
        request = request.but(contract=contract.only(task.checks), check_request=check_request)
        return inspection.with_own(await ctx.call(activities.INSPECT, request, "Run the task's own checks"))
