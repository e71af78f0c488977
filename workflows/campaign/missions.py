"""A campaign's missions: starting one, learning how it ended, and landing its result on the branch."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import FailureError

from argus.core import activities
from argus.core.campaign import activities as campaign_activities
from argus.core.campaign import issues, rules
from argus.core.campaign.state import MissionOutcome
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import CheckRequest
from argus.core.pull_request.activities import READ_ISSUE, IssueText, ReadIssue
from argus.core.pull_request.state import workflow_id
from argus.workflows import children
from argus.workflows.calls import ActivityFailed, Interrupted
from argus.workflows.campaign.context import CampaignContext


class Missions:
    def __init__(self, ctx: CampaignContext) -> None:
        self._ctx = ctx

    async def start(self, item: str) -> None:
        ctx, mission = self._ctx, workflow.uuid4().hex[:8]
        issue = await self._read_issue(item)
        if ctx.campaign.backlog.items[item].state != "queued":
            return
        spec = ctx.campaign.spec_for(ctx.campaign.backlog.items[item], mission, issue)
        ctx.campaign = rules.assigned(ctx.campaign, item, mission)
        try:
            await ctx.call(
                campaign_activities.REGISTER_MISSION,
                campaign_activities.CampaignMission(campaign=ctx.campaign.id, id=mission),
                f"Enlist {mission}",
            )
            await children.start_mission(spec)
        except (ActivityFailed, FailureError) as error:
            outcome = MissionOutcome(status="failed", reason=f"Its mission could not be started: {error}")
            ctx.campaign = rules.concluded(ctx.campaign, mission, outcome, workflow.now())

    async def _read_issue(self, item: str) -> IssueText | None:
        """An issue that may not be worked on now is dropped until the next wave."""
        ctx, pattern = self._ctx, self._ctx.campaign.pattern
        if not (pattern.destination and (number := issues.number_of(ctx.campaign.backlog.items[item]))):
            return None
        request = ReadIssue(
            sandbox_spec=pattern.sandbox_spec, destination=pattern.destination, number=number, label=ctx.campaign.label
        )
        try:
            issue = await ctx.call(READ_ISSUE, request, f"Read issue {number}")
            objection = issue.objection
        except ActivityFailed as failure:
            issue, objection = None, str(failure)
        if objection and ctx.campaign.backlog.items[item].state == "queued":
            ctx.campaign = issues.refused(ctx.campaign, item, objection)
        return issue

    async def look(self, mission: str) -> None:
        ctx = self._ctx
        ctx.campaign = ctx.campaign.with_assignment(mission, due=False)
        assignment = ctx.campaign.assignments[mission]
        ending = assignment.has_ended
        if not ending and (ctx.campaign.deleting or (assignment.is_unwanted and not assignment.is_followed)):
            with suppress(FailureError):  # it has closed
                name = workflow_id(mission, 1) if assignment.is_followed else mission
                await workflow.get_external_workflow_handle(name).signal("cancel")
        try:
            found = await ctx.call(
                campaign_activities.FIND_MISSION,
                campaign_activities.FindMission(mission=mission, ending=ending),
                f"Look at {mission}",
            )
        except ActivityFailed as failure:
            ctx.campaign = rules.on_unreadable_history(ctx.campaign, mission, str(failure), workflow.now())
            return
        if found.outcome:
            ctx.campaign = rules.concluded(ctx.campaign, mission, found.outcome, workflow.now())

    async def land(self, mission: str) -> None:
        ctx = self._ctx
        ctx.campaign = ctx.campaign.with_assignment(mission, due=False)
        try:
            await self._land(mission)
        except ActivityFailed as failure:
            ctx.campaign = rules.landing_postponed(ctx.campaign, mission, str(failure), failed=True)
        except Interrupted:
            ctx.campaign = rules.landing_refused(ctx.campaign, mission, "The campaign was deleted before it landed.")

    async def _land(self, mission: str) -> None:
        ctx, outcome = self._ctx, self._ctx.campaign.assignments[mission].outcome
        assert outcome
        assert outcome.contract
        try:
            merged = await ctx.merge(outcome.commit, f"Merge argus/{mission} into {ctx.campaign.branch}")
        except ActivityFailed as failure:
            self._wait_for_repository(mission, str(failure))
            return
        if merged.obstacle:
            self._wait_for_repository(mission, merged.obstacle)
            return
        objection = merged.conflicts and f"It conflicts with what the branch gained meanwhile, in {merged.conflicts}."
        if merged.commit not in (merged.tip, outcome.commit):
            objection = await self._check_again(merged, outcome.contract)
        if objection:
            ctx.campaign = rules.landing_refused(ctx.campaign, mission, objection)
            return
        try:
            await ctx.advance(merged)
        except ActivityFailed as failure:
            self._wait_for_repository(mission, str(failure))
            return
        ctx.campaign = rules.landed(ctx.campaign, mission, merged.commit)

    def _wait_for_repository(self, mission: str, obstacle: str) -> None:
        """Postpone the landing with no limit on tries, since redoing the work would meet the same obstacle."""
        self._ctx.campaign = rules.landing_postponed(self._ctx.campaign, mission, obstacle, failed=False)

    async def _check_again(self, merged: campaign_activities.MergedBranch, contract: Contract) -> str:
        """Judge the merge against the branch, as the result was judged against its base. Returns any objection."""
        ctx = self._ctx
        commands = tuple(check.run for check in contract.all_checks if check.run and not check.held_out)
        async with ctx.copy(merged.tip, commands) as (sandbox_spec, base):
            baseline = await ctx.measure(sandbox_spec, base, contract, "Run the checks on the branch")
            adopted = await ctx.call(
                campaign_activities.ADOPT,
                campaign_activities.Adopt(sandbox_spec=sandbox_spec, commit=merged.commit),
                "Copy the merge",
            )
            check_request = CheckRequest(base=base.tree, baseline=baseline, tree=adopted.tree, final=True)
            request = activities.Inspect(
                sandbox_spec=sandbox_spec, contract=contract, check_request=check_request, name="merge"
            )
            inspection = await ctx.call(activities.INSPECT, request, "Run the checks on the merge", uncancellable=False)
        faults = rules.faults(inspection, contract)
        return faults and f"Merged with what the branch gained meanwhile, it does not pass: {faults}"
