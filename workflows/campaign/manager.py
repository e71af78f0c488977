"""Asking the Manager for backlog items, in an ordinary session that has one mission's budget and no way to wait."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, FailureError

from argus.core import activities, names
from argus.core.budget import Amount, Slice
from argus.core.campaign import rules
from argus.core.errors import InputError
from argus.core.mission.briefs import Brief
from argus.core.mission.evidence import Baseline
from argus.core.mission.state import Mission
from argus.core.session.proposals import ProposeItems
from argus.core.session.state import (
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
from argus.core.workspace import Base, SandboxSpec, Workspace
from argus.workflows.calls import ActivityFailed
from argus.workflows.campaign.context import CampaignContext


class _ManagerUnavailable(Exception):
    """The Manager's session failed for an outside reason, so the next wave asks again."""


class Manager:
    def __init__(self, ctx: CampaignContext) -> None:
        self._ctx = ctx
        self.asks: list[Ask] = []

    async def ask_manager(self, sandbox_spec: SandboxSpec, base: Base, baseline: Baseline) -> None:
        ctx = self._ctx
        try:
            session = await self._briefed(sandbox_spec, base, baseline)
            self._adopt(await self._run_within_budget(session))
        except (_ManagerUnavailable, ActivityFailed, ChildWorkflowError, InputError) as error:
            ctx.campaign = ctx.campaign.reporting(f"The Manager added nothing. {headline(str(error), 600)}")

    async def _briefed(self, sandbox_spec: SandboxSpec, base: Base, baseline: Baseline) -> Session:
        campaign = self._ctx.campaign
        spec = campaign.pattern.but(sandbox_spec=sandbox_spec)
        setting = Mission.begun(spec, workflow.now()).but(base=base, baseline=baseline)
        thread = await self._ctx.call(activities.BRIEF, Brief(mission=setting, job="backlog"), "Brief the Manager")
        return Session(
            id=f"{sandbox_spec.mission}-manager",
            mission=campaign.id,
            job="backlog",
            sandbox_spec=sandbox_spec,
            policy=spec.policy,
            route=spec.routes["manager"],
            thread=thread.told(rules.digest(campaign), pinned=True),
            workspace=Workspace(name="manager"),
            tree=base.tree,
            most_turns=MOST_ADVISORY_TURNS,
            room=Slice(amount=spec.limits, last=True),
        )

    async def _run_within_budget(self, session: Session) -> SessionResult:
        ctx = self._ctx
        ctx.campaign = ctx.campaign.but(
            campaign_budget=ctx.campaign.campaign_budget.reserve(session.id, session.room.amount)
        )
        try:
            result, need = await self._supervise(session)
        except ChildWorkflowError:
            self._settle(session, session.room.amount)  # what it spent is unknown, so all of its reservation is charged
            raise
        self._settle(session, result.unsettled)
        if isinstance(need, WorkingModel | Attention):
            raise _ManagerUnavailable(need.fault.message if isinstance(need, WorkingModel) else need.problem)
        if result.broken:
            raise _ManagerUnavailable(result.reason)
        return result.but(reason="It spent one mission's budget before it had an answer.") if need else result

    async def _supervise(self, session: Session) -> tuple[SessionResult, object]:
        """The session's result, and the unmet request that it was stopped for, if any."""
        need = None
        child = await workflow.start_child_workflow(
            names.SESSION, session, id=session.id, result_type=SessionResult, static_summary="Manager: backlog"
        )
        while not child.done():
            await workflow.wait_condition(lambda: child.done() or bool(self.asks) or self._ctx.campaign.deleting)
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
        campaign = self._ctx.campaign
        so_far = campaign.campaign_budget.holds[session.id].spent + more
        campaign_budget = campaign.campaign_budget.charge(session.id, so_far, campaign.day(workflow.now()))
        self._ctx.campaign = campaign.but(campaign_budget=campaign_budget).with_wave(manager_spent=so_far)
        return session.room.amount - so_far

    def _settle(self, session: Session, more: Amount) -> None:
        self._charge(session, more + sum((ask.spent for ask in self.asks), Amount()))
        self.asks.clear()
        self._ctx.campaign = self._ctx.campaign.but(
            campaign_budget=self._ctx.campaign.campaign_budget.release(session.id)
        )

    def _adopt(self, result: SessionResult) -> None:
        campaign = self._ctx.campaign = self._ctx.campaign.but(proposed_at=self._ctx.campaign.tip)
        if not isinstance(result.proposal, ProposeItems):
            raise InputError(result.reason)
        backlog = campaign.backlog.adopting(result.proposal.items[: campaign.proposals])
        added = count(len(backlog.items.keys() - campaign.backlog.items.keys()), "item")
        note = f"The Manager added {added}: {headline(result.proposal.reason, 400)}"
        self._ctx.campaign = campaign.but(backlog=backlog).noting(note)
