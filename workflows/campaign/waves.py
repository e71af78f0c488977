"""The opening of a wave: merge the upstream, take a baseline, run the daemons, and ask the Manager for items."""

from temporalio import workflow

from argus.core.campaign import issues, rules
from argus.core.campaign.activities import MergedBranch
from argus.core.errors import InputError
from argus.core.mission.contract import Check, Contract
from argus.core.pull_request.activities import LIST_ISSUES, ListIssues
from argus.core.text import clip, headline
from argus.core.workspace import Base, SandboxSpec
from argus.workflows.calls import ActivityFailed
from argus.workflows.campaign.context import CampaignContext
from argus.workflows.campaign.manager import Manager

_LONGEST_PROBLEM = 1_500


class Waves:
    def __init__(self, ctx: CampaignContext, manager: Manager) -> None:
        self._ctx, self._manager = ctx, manager

    async def begin(self) -> None:
        ctx = self._ctx
        ctx.campaign = rules.wave_begun(ctx.campaign, workflow.now())
        try:
            merged = await self._merge_upstream()
            try:
                await self._measure_and_advance(merged)
            except ActivityFailed as failure:
                if merged.commit == merged.tip:
                    raise
                self._report(f"{ctx.campaign.upstream} was not merged. {failure}")
                await self._measure_and_advance(merged.but(commit=merged.tip))
        except ActivityFailed as failure:
            self._report(f"The wave has no baseline, so it starts nothing. {failure}")

    async def _merge_upstream(self) -> MergedBranch:
        upstream, branch = self._ctx.campaign.upstream, self._ctx.campaign.branch
        merged = await self._ctx.merge(
            await self._read_tracker() or upstream, f"Merge {upstream} into {branch}" if upstream else ""
        )
        if merged.conflicts:
            self._report(
                f"{upstream} was not merged, because it conflicts in {merged.conflicts}. "
                f"Merge it into {branch} by hand, and switch back to a branch of your own."
            )
        elif merged.obstacle:
            self._report(f"{upstream} was not merged. {merged.obstacle}")
        return merged

    async def _read_tracker(self) -> str | None:
        """Returns the tip of the base branch on the forge, which each pull request starts from."""
        ctx, pattern = self._ctx, self._ctx.campaign.pattern
        if not pattern.destination:
            return None
        request = ListIssues(
            sandbox_spec=pattern.sandbox_spec, destination=pattern.destination, label=ctx.campaign.label
        )
        listed = await ctx.call(LIST_ISSUES, request, "List the issues")
        ctx.campaign = issues.in_step(ctx.campaign, listed.titles)
        return listed.base_tip

    async def _measure_and_advance(self, merged: MergedBranch) -> None:
        """The branch takes the merge once its checks have run, even if they fail: the campaign may exist to fix
        them.
        """
        ctx = self._ctx
        commands = tuple(daemon.command for daemon in ctx.campaign.daemons)
        async with ctx.copy(merged.commit, commands) as (sandbox_spec, base):
            baseline = await ctx.measure(sandbox_spec, base, ctx.campaign.pattern.contract, "Take the wave's baseline")
            await ctx.advance(merged)
            ctx.campaign = ctx.campaign.with_wave(commit=merged.commit, baseline=baseline.evidence)
            if merged.commit != merged.tip:
                ctx.campaign = ctx.campaign.noting(f"Merged {ctx.campaign.upstream}.")
            for command in commands:
                await self._run_daemon(sandbox_spec, base, command)
            if rules.wants_proposals(ctx.campaign, workflow.now()):
                await self._manager.ask_manager(sandbox_spec, base, baseline)

    async def _run_daemon(self, sandbox_spec: SandboxSpec, base: Base, command: str) -> None:
        ctx, title = self._ctx, f"`{headline(command)}`"
        contract = Contract(intent=command, checks=(Check(name=command, run=command),))
        try:
            [evidence] = (await ctx.measure(sandbox_spec, base, contract, f"Run the daemon {title}")).evidence
            ctx.campaign = rules.daemon_ran(ctx.campaign, command, evidence)
        except (ActivityFailed, InputError) as failure:
            self._report(f"The daemon {title} gave no result. {failure}")

    def _report(self, problem: str) -> None:
        self._ctx.campaign = self._ctx.campaign.reporting(clip(problem, _LONGEST_PROBLEM))
