"""A campaign's missions: starting one, learning how it ended, and landing its result on the branch."""

from contextlib import suppress

from temporalio import workflow
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes
from temporalio.exceptions import FailureError

from argus.core import activities, names
from argus.core.campaign import activities as campaign_activities
from argus.core.campaign import rules
from argus.core.campaign.state import MissionOutcome
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import CheckRequest
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import MissionInput
from argus.core.text import headline
from argus.workflows.calls import ActivityFailed, Interrupted
from argus.workflows.campaign.context import CampaignContext


class Missions:
    def __init__(self, ctx: CampaignContext) -> None:
        self._ctx = ctx

    async def start(self, item: str) -> None:
        ctx, mission = self._ctx, workflow.uuid4().hex[:8]
        spec = ctx.campaign.spec_for(ctx.campaign.backlog.items[item], mission)
        ctx.campaign = rules.assigned(ctx.campaign, item, mission)
        try:
            await ctx.call(
                campaign_activities.REGISTER_MISSION,
                campaign_activities.CampaignMission(campaign=ctx.campaign.id, id=mission),
                f"Enlist {mission}",
            )
            await _launch(spec)
        except (ActivityFailed, FailureError) as error:
            outcome = MissionOutcome(status="failed", reason=f"Its mission could not be started: {error}")
            ctx.campaign = rules.concluded(ctx.campaign, mission, outcome, workflow.now())

    async def look(self, mission: str) -> None:
        ctx = self._ctx
        ctx.campaign = ctx.campaign.with_assignment(mission, due=False)
        ending = ctx.campaign.assignments[mission].has_ended
        if ctx.campaign.deleting and not ending:
            with suppress(FailureError):  # it has closed
                await workflow.get_external_workflow_handle(mission).signal("cancel")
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


async def _launch(spec: MissionSpec) -> None:
    """Start the mission as an abandoned child, so that it survives the campaign's continue-as-new."""
    attributes = {names.PROJECT_ATTRIBUTE: spec.project, names.STATUS_ATTRIBUTE: "running"}
    pairs = [SearchAttributePair(SearchAttributeKey.for_keyword(name), value) for name, value in attributes.items()]
    await workflow.start_child_workflow(
        names.MISSION,
        MissionInput(start=spec),
        id=spec.id,
        parent_close_policy=workflow.ParentClosePolicy.ABANDON,
        cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
        search_attributes=TypedSearchAttributes(pairs) if spec.searchable else None,
        static_summary=headline(spec.contract.intent),
    )
