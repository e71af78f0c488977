"""What a campaign's actions share: its state, its activity calls, and copies of its branch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from temporalio import workflow

from argus.core import activities
from argus.core.activities import ActivitySpec, In, Out
from argus.core.campaign import activities as campaign_activities
from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.rules import problems
from argus.core.campaign.state import Campaign
from argus.core.mission.contract import Contract
from argus.core.mission.events import Outbox
from argus.core.mission.evidence import Baseline
from argus.core.text import clip
from argus.core.workspace import Base, SandboxSpec
from argus.workflows import notify
from argus.workflows.calls import ActivityCaller, ActivityFailed, Interrupted

_LONGEST_PAUSE_SECONDS = 600


class CampaignContext:
    """Signals and orders change `campaign` during any await, so no copy of it may be written back across one."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.calls = ActivityCaller(campaign.id, Outbox(), must_stop=lambda: self.campaign.deleting)
        self._published: Campaign | None = None
        self._recorded: Campaign | None = None
        self._revision = campaign.revision
        self._tries = 0

    @property
    def carried(self) -> Campaign:
        return self.campaign.but(revision=self._revision)

    async def call(
        self, activity: ActivitySpec[In, Out], request: In, summary: str, *, uncancellable: bool = True
    ) -> Out:
        return (await self.calls.call(activity, request, summary, uncancellable=uncancellable)).result

    # The record that `show` reads

    async def keep_published(self) -> None:
        """Runs alongside the campaign's actions, so that an order shows at once even while checks run for an hour."""
        pause_seconds = 1
        while True:
            await workflow.wait_condition(lambda: self.campaign is not self._published)
            campaign, self._revision = self.campaign, self._revision + 1
            try:
                await self._publish(self.carried)
                self._published, pause_seconds = campaign, 1
            except ActivityFailed as failure:
                workflow.logger.warning("The campaign's record was not written: %s", failure)
            self._tries += 1
            if self._published is not campaign:
                await workflow.sleep(pause_seconds)
                pause_seconds = min(2 * pause_seconds, _LONGEST_PAUSE_SECONDS)

    async def _publish(self, campaign: Campaign) -> None:
        """Send only the changes, except the first time and whenever the record may differ from what was last sent."""
        last, self._recorded = self._recorded, None
        if last:
            with suppress(ActivityFailed):
                await self.call(
                    campaign_activities.PUBLISH_CHANGES, CampaignChanges.between(last, campaign), "Update the record"
                )
                self._recorded = campaign
                return
        await self.call(campaign_activities.PUBLISH, campaign, "Write the record")
        self._recorded = campaign

    async def announce_problems(self) -> None:
        """Notify the operator of each new problem. Missions announce their own waits and endings."""
        pattern, known, retries = self.campaign.pattern, problems(self.campaign), set[asyncio.Task[None]]()
        while channels := pattern.policy.notify:
            await workflow.wait_condition(partial(self._has_other_problems, known))
            before, known = known, problems(self.campaign)
            for problem in (each for each in known if each not in before):
                name, key = self.campaign.name, f"problem-{workflow.uuid4().hex[:8]}"
                text = f"Argus campaign {name} has a problem.\n{clip(problem, 1_000)}\nargus campaign show {name}"
                notice = activities.Notice(
                    key=key, sandbox_spec=pattern.sandbox_spec, notify=channels, status="problem", text=text
                )
                unsent = await notify.announce(self.calls, notice)
                retries.add(
                    task := asyncio.create_task(notify.retry(self.calls, unsent, partial(self._passes, problem)))
                )
                task.add_done_callback(retries.discard)

    def _has_other_problems(self, known: tuple[str, ...]) -> bool:
        return problems(self.campaign) != known

    async def _passes(self, problem: str, seconds: float) -> bool:
        with suppress(Interrupted):
            return await self.calls.until(lambda: problem not in problems(self.campaign), seconds)
        return True

    async def published(self) -> None:
        """Return once the record has the current state, or a write that began after this call has failed."""
        enough = self._tries + 2
        await workflow.wait_condition(lambda: self.campaign is self._published or self._tries >= enough)

    # The branch

    async def merge(self, theirs: str | None, message: str = "") -> campaign_activities.MergedBranch:
        campaign = self.campaign
        request = campaign_activities.MergeBranch(
            sandbox_spec=campaign.pattern.sandbox_spec,
            branch=campaign.branch,
            last_tip=campaign.tip,
            theirs=theirs,
            message=message,
            when=workflow.now(),
        )
        merged = await self.call(campaign_activities.MERGE, request, message or "Find the branch")
        self.campaign = self.campaign.but(tip=merged.tip)
        return merged

    async def advance(self, merged: campaign_activities.MergedBranch) -> None:
        campaign = self.campaign
        if merged.commit != merged.tip:
            request = campaign_activities.Advance(
                sandbox_spec=campaign.pattern.sandbox_spec, branch=campaign.branch, old=merged.tip, new=merged.commit
            )
            await self.call(campaign_activities.ADVANCE, request, "Advance the branch")
            self.campaign = self.campaign.but(tip=merged.commit)

    @asynccontextmanager
    async def copy(self, commit: str, commands: tuple[str, ...]) -> AsyncIterator[tuple[SandboxSpec, Base]]:
        """A temporary copy of a commit, in which the campaign can run these commands."""
        campaign = self.campaign = self.campaign.but(branch_copies=self.campaign.branch_copies + 1)
        name, sandbox_spec = f"{campaign.id}-b{campaign.branch_copies}", campaign.pattern.sandbox_spec
        sandbox_spec = sandbox_spec.but(mission=name, start=commit, commands=(*sandbox_spec.commands, *commands))
        clear = campaign_activities.BranchCopy(campaign=campaign.id, sandbox_spec=sandbox_spec)
        try:
            await self.call(
                campaign_activities.PREPARE_COPY,
                campaign_activities.CampaignMission(campaign=campaign.id, id=name),
                "Make room for a copy",
            )
            yield (
                sandbox_spec,
                await self.call(activities.CAPTURE_BASE, sandbox_spec, "Copy the branch", uncancellable=False),
            )
        except (ActivityFailed, Interrupted):  # and not `finally`, which would also run when the worker evicts this run
            await self._clear(clear)
            raise
        await self._clear(clear)

    async def _clear(self, copy: campaign_activities.BranchCopy) -> None:
        with suppress(ActivityFailed):  # `argus gc` clears what is left
            await self.call(campaign_activities.CLEAR_COPY, copy, "Throw the copy away")

    async def measure(self, sandbox_spec: SandboxSpec, base: Base, contract: Contract, summary: str) -> Baseline:
        provider = self.campaign.pattern.routes["manager"][0].provider
        request = activities.MeasureBaseline(
            sandbox_spec=sandbox_spec, contract=contract, base=base.tree, provider=provider
        )
        return await self.call(activities.MEASURE_BASELINE, request, summary, uncancellable=False)
