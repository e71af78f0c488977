"""Asking the Manager for backlog items, in an ordinary session that has one mission's budget and no way to wait."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, FailureError

from argus.core import campaign_rules as rules
from argus.core import names, steps
from argus.core.briefs import Brief
from argus.core.budget import Amount, Slice
from argus.core.errors import InputError
from argus.core.evidence import Baseline
from argus.core.mission import Mission
from argus.core.proposals import ProposeItems
from argus.core.session import (
    MOST_ADVISORY_TURNS,
    Ask,
    Attention,
    Directive,
    Permission,
    Response,
    Session,
    SessionResult,
    WorkingModel,
)
from argus.core.text import count, headline
from argus.core.workspace import Base, Site, Workspace
from argus.workflows.campaign_office import Office
from argus.workflows.link import StepFailed


class _Silent(Exception):
    """The Manager could not be heard, through no fault of its own, so the next wave asks again."""


class Manager:
    def __init__(self, office: Office) -> None:
        self._office = office
        self.asks: list[Ask] = []

    async def hear(self, site: Site, base: Base, baseline: Baseline) -> None:
        office = self._office
        try:
            session = await self._briefed(site, base, baseline)
            self._adopt(await self._paid_for(session))
        except (_Silent, StepFailed, ChildWorkflowError, InputError) as error:
            office.campaign = office.campaign.reporting(f"The Manager added nothing. {headline(str(error), 600)}")

    async def _briefed(self, site: Site, base: Base, baseline: Baseline) -> Session:
        campaign = self._office.campaign
        charter = campaign.pattern.but(site=site)
        setting = Mission.begun(charter, workflow.now()).but(base=base, baseline=baseline)
        thread = await self._office.call(steps.BRIEF, Brief(mission=setting, job="backlog"), "Brief the Manager")
        return Session(
            id=f"{site.mission}-manager",
            mission=campaign.id,
            job="backlog",
            site=site,
            policy=charter.policy,
            route=charter.routes["manager"],
            thread=thread.told(rules.digest(campaign), pinned=True),
            workspace=Workspace(name="manager"),
            tree=base.tree,
            most_turns=MOST_ADVISORY_TURNS,
            room=Slice(amount=charter.limits, last=True),
        )

    async def _paid_for(self, session: Session) -> SessionResult:
        office = self._office
        office.campaign = office.campaign.but(purse=office.campaign.purse.reserve(session.id, session.room.amount))
        try:
            result, need = await self._supervise(session)
        except ChildWorkflowError:
            self._settle(session, session.room.amount)  # what it spent is unknown, which is never zero
            raise
        self._settle(session, result.unsettled)
        if isinstance(need, WorkingModel | Attention):
            raise _Silent(need.fault.message if isinstance(need, WorkingModel) else need.problem)
        if result.broken:
            raise _Silent(result.reason)
        return result.but(reason="It spent one mission's budget before it had an answer.") if need else result

    async def _supervise(self, session: Session) -> tuple[SessionResult, object]:
        """The session's result, and what it was stopped for want of, if anything."""
        link, need = self._office.link, None
        child = await workflow.start_child_workflow(
            names.SESSION, session, id=session.id, result_type=SessionResult, static_summary="Manager: backlog"
        )
        while not child.done():
            await workflow.wait_condition(lambda: child.done() or bool(self.asks) or link.interrupted)
            ask = self.asks.pop() if self.asks else None
            left = self._charge(session, ask.spent if ask else Amount())
            with suppress(FailureError):  # it has ended in the meantime
                if ask and isinstance(ask.request, Permission):
                    refusal = Response(number=ask.number, granted=False, room=Slice(amount=left, last=True))
                    await child.signal("respond", refusal)
                elif not child.done():
                    need = ask and ask.request
                    await child.signal("direct", Directive(stop=True))
                    break
        return await child, need

    def _charge(self, session: Session, more: Amount) -> Amount:
        """Returns what the session has left."""
        campaign = self._office.campaign
        so_far = campaign.purse.holds[session.id].spent + more
        purse = campaign.purse.charge(session.id, so_far, campaign.day(workflow.now()))
        self._office.campaign = campaign.but(purse=purse).with_wave(manager_spent=so_far)
        return session.room.amount - so_far

    def _settle(self, session: Session, more: Amount) -> None:
        self._charge(session, more + sum((ask.spent for ask in self.asks), Amount()))
        self.asks.clear()
        self._office.campaign = self._office.campaign.but(purse=self._office.campaign.purse.release(session.id))

    def _adopt(self, result: SessionResult) -> None:
        campaign = self._office.campaign = self._office.campaign.but(proposed_at=self._office.campaign.tip)
        if not isinstance(result.proposal, ProposeItems):
            raise InputError(result.reason)
        backlog = campaign.backlog.adopting(result.proposal.items[: campaign.proposals])
        added = count(len(backlog.items.keys() - campaign.backlog.items.keys()), "item")
        note = f"The Manager added {added}: {headline(result.proposal.reason, 400)}"
        self._office.campaign = campaign.but(backlog=backlog).noting(note)
