"""What every chore of a campaign works with: its state, its steps, and copies of its branch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from temporalio import workflow

from argus.core import campaign_steps as own
from argus.core import steps
from argus.core.campaign import Campaign
from argus.core.campaign_changes import Changes
from argus.core.campaign_rules import problems
from argus.core.contract import Contract
from argus.core.events import Outbox
from argus.core.evidence import Baseline
from argus.core.steps import In, Out, Step
from argus.core.text import clip
from argus.core.workspace import Base, Site
from argus.workflows import notices
from argus.workflows.link import Interrupted, Link, StepFailed

_LONGEST_PAUSE_SECONDS = 600


class Office:
    """Signals and orders change `campaign` during any await, so no copy of it may be written back across one."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.link = Link(campaign.id, Outbox())
        self._published: Campaign | None = None
        self._recorded: Campaign | None = None
        self._revision = campaign.revision
        self._tries = 0

    @property
    def carried(self) -> Campaign:
        return self.campaign.but(revision=self._revision)

    async def call(self, step: Step[In, Out], request: In, summary: str, *, steady: bool = True) -> Out:
        return (await self.link.call(step, request, summary, steady=steady)).result

    # The record that `show` reads

    async def keep_published(self) -> None:
        """Beside the chores, so that an order shows at once even while checks run for an hour."""
        pause_seconds = 1
        while True:
            await workflow.wait_condition(lambda: self.campaign is not self._published)
            campaign, self._revision = self.campaign, self._revision + 1
            try:
                await self._publish(self.carried)
                self._published, pause_seconds = campaign, 1
            except StepFailed as failure:
                workflow.logger.warning("The campaign's record was not written: %s", failure)
            self._tries += 1
            if self._published is not campaign:
                await workflow.sleep(pause_seconds)
                pause_seconds = min(2 * pause_seconds, _LONGEST_PAUSE_SECONDS)

    async def _publish(self, campaign: Campaign) -> None:
        """All of it the first time, and whenever the record may not be what was last sent."""
        last, self._recorded = self._recorded, None
        if last:
            with suppress(StepFailed):
                await self.call(own.PUBLISH_CHANGES, Changes.between(last, campaign), "Update the record")
                self._recorded = campaign
                return
        await self.call(own.PUBLISH, campaign, "Write the record")
        self._recorded = campaign

    async def keep_operator_told(self) -> None:
        """Of each problem as it arises. Its missions announce their own waits and endings."""
        pattern, known, retries = self.campaign.pattern, problems(self.campaign), set[asyncio.Task[None]]()
        while notify := pattern.policy.notify:
            await workflow.wait_condition(partial(self._has_other_problems, known))
            before, known = known, problems(self.campaign)
            for problem in (each for each in known if each not in before):
                name, key = self.campaign.name, f"problem-{workflow.uuid4().hex[:8]}"
                text = f"Argus campaign {name} has a problem.\n{clip(problem, 1_000)}\nargus campaign show {name}"
                notice = steps.Announce(key=key, site=pattern.site, notify=notify, status="problem", text=text)
                unsent = await notices.announce(self.link, notice)
                retries.add(
                    task := asyncio.create_task(notices.retry(self.link, unsent, partial(self._passes, problem)))
                )
                task.add_done_callback(retries.discard)

    def _has_other_problems(self, known: tuple[str, ...]) -> bool:
        return problems(self.campaign) != known

    async def _passes(self, problem: str, seconds: float) -> bool:
        with suppress(Interrupted):
            return await self.link.until(lambda: problem not in problems(self.campaign), seconds)
        return True

    async def published(self) -> None:
        """Return once the record has the state as it is now, or cannot be written. The second try begins after now."""
        enough = self._tries + 2
        await workflow.wait_condition(lambda: self.campaign is self._published or self._tries >= enough)

    # The branch

    async def merge(self, theirs: str | None, message: str = "") -> own.Merged:
        campaign = self.campaign
        request = own.Merge(
            site=campaign.pattern.site,
            branch=campaign.branch,
            last_tip=campaign.tip,
            theirs=theirs,
            message=message,
            when=workflow.now(),
        )
        merged = await self.call(own.MERGE, request, message or "Find the branch")
        self.campaign = self.campaign.but(tip=merged.tip)
        return merged

    async def advance(self, merged: own.Merged) -> None:
        campaign = self.campaign
        if merged.commit != merged.tip:
            request = own.Advance(site=campaign.pattern.site, branch=campaign.branch, old=merged.tip, new=merged.commit)
            await self.call(own.ADVANCE, request, "Advance the branch")
            self.campaign = self.campaign.but(tip=merged.commit)

    @asynccontextmanager
    async def bench(self, commit: str, commands: tuple[str, ...]) -> AsyncIterator[tuple[Site, Base]]:
        """A site of the campaign's own, for as long as it takes to run some commands on a commit."""
        campaign = self.campaign = self.campaign.but(benches=self.campaign.benches + 1)
        name, site = f"{campaign.id}-b{campaign.benches}", campaign.pattern.site
        site = site.but(mission=name, start=commit, commands=(*site.commands, *commands))
        clear = own.Bench(campaign=campaign.id, site=site)
        try:
            await self.call(own.SET_BENCH, own.Member(campaign=campaign.id, id=name), "Make room for a copy")
            yield site, await self.call(steps.CAPTURE, site, "Copy the branch", steady=False)
        except (StepFailed, Interrupted):  # and not `finally`, which would also run when the worker evicts this run
            await self._clear(clear)
            raise
        await self._clear(clear)

    async def _clear(self, bench: own.Bench) -> None:
        with suppress(StepFailed):  # `argus gc` clears what is left
            await self.call(own.CLEAR_BENCH, bench, "Throw the copy away")

    async def measure(self, site: Site, base: Base, contract: Contract, summary: str) -> Baseline:
        provider = self.campaign.pattern.routes["manager"][0].provider
        request = steps.Measure(site=site, contract=contract, base=base.tree, provider=provider)
        return await self.call(steps.MEASURE, request, summary, steady=False)
