"""What only the operator can allow: an effect, and a model's command where the mode asks about those."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow

from argus.core import activities
from argus.core.authority.allow_rules import uncovered
from argus.core.authority.effects import Action, Effect, EffectResult
from argus.core.authority.leases import Grant, Lease, standing
from argus.core.authority.permissions import RULINGS
from argus.core.authority.shell import command_parts
from argus.core.authority.waits import Answer, ApprovalEvidence, Wait
from argus.core.errors import InputError
from argus.core.mission import events as e
from argus.core.mission.evidence import Inspection
from argus.core.session.proposals import GiveVerdict, RequestEffect
from argus.core.session.state import Response
from argus.core.values import Tree
from argus.core.workspace import Snapshot, Workspace
from argus.workflows.calls import ActivityFailed, Interrupted
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import MissionContext

_MOST_RUNS = 2
"""How often an action is tried under one use of a lease, unless the operator asks for more."""
_DENIED = Response(
    granted=False,
    text="The user did not approve this action, so it was not run.",
    advice="Go on without it, and say so when you submit.",
)


class Authority:
    def __init__(self, ctx: MissionContext, checks: Checks) -> None:
        self._ctx, self._checks = ctx, checks
        self._locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def allows(self, command: str, purpose: str) -> bool:
        """Whether a command that a model proposed outside a tool call, such as a check, may run in the
        permission mode.
        """
        policy = self._ctx.mission.spec.policy
        ruling = RULINGS[policy.permission_mode]["command"]
        if ruling != "ask" or not uncovered(command_parts(command), policy.allow):
            return ruling != "deny"
        answer = await self._ctx.waits.ask("approval", f"May this run in the sandbox, {purpose}?\n{command}")
        return answer.reply == "approve"

    def issue_grants(self) -> None:
        for grant in self._ctx.mission.spec.grants:
            self.issue(grant)

    def issue(self, grant: Grant, tree: Tree | None = None) -> Lease:
        mission, lifetime = self._ctx.mission, grant.expires_in_seconds
        lease = Lease(
            id=f"{mission.id}-l{len(mission.leases) + 1}",
            action=grant.action,
            uses=grant.uses,
            expires_at=workflow.now() + timedelta(seconds=lifetime or mission.spec.policy.lease_seconds),
            tree=tree,
        )
        self._ctx.emit(e.LeaseIssued(lease=lease))
        return lease

    async def request(self, request: RequestEffect, tree: Tree) -> Response:
        try:
            action = self._ctx.mission.contract.requestable(request.name).action(request.args)
        except InputError as error:
            return Response(granted=False, news=False, text=str(error))
        return await self.request_action(action, tree)

    async def request_action(self, action: Action, tree: Tree, workspace: Workspace | None = None) -> Response:
        """With a workspace it is an MCP call. Requests for one action are serialised, so none runs twice."""
        ctx = self._ctx
        async with self._locks[action.key]:
            found = standing(ctx.mission.leases.values(), action, workflow.now())
            if isinstance(found, EffectResult):
                text = f"This action has already been run, and was not run again. {found.detail}"
                return Response(granted=found.outcome == "success", news=False, text=text)
            if not found and e.ActionDenied(action=action, tree=tree) in ctx.mission.denials:
                return _DENIED.but(news=False)
            if not (lease := await self._lease_for(action, tree, found)):
                return _DENIED
            result = await self._use(lease.id, tree, workspace)
            return Response(granted=result.outcome == "success", text=result.detail, images=result.images)

    async def run_acceptance_effects(self) -> None:
        """The branch is delivered by now, so a cancellation leaves the rest undone and takes nothing back."""
        for effect in self._ctx.mission.contract.effects.values():
            with suppress(Interrupted):
                if effect.when == "accepted" and not await self._run_on_acceptance(effect):
                    return  # a later effect may count on this one

    async def _run_on_acceptance(self, effect: Effect) -> bool:
        """After an upgrade, its approval, its denial or its result may be on record already."""
        mission, best = self._ctx.mission, self._ctx.mission.best
        assert best
        assert best.inspection
        assert mission.delivery
        action, tree = mission.spec.acceptance_action(effect, mission.delivery.branch), best.work.tree
        found = standing(mission.leases.values(), action, workflow.now())
        if isinstance(found, EffectResult):
            return found.outcome == "success"
        if e.ActionDenied(action=action, tree=tree) in mission.denials:
            return False
        caveats = _caveats(best.inspection)
        caveats += " Part of the intent is not done." * bool(mission.account.left_undone)
        caveats += " The branch holds work that you had not committed." * mission.captured.dirty
        caveats += "".join(f" {note}" for note in mission.delivery.notes)
        if wait := self._inherited_wait(action):
            found = self._approved(wait.approval_evidence, await self._ctx.waits.answer_to(wait))
        elif not found or (caveats and not found.tree):
            approval_evidence = ApprovalEvidence.of(best.work, best.inspection, best.review).but(action=action)
            found = await self._ask(approval_evidence, caveats, found)
        return found is not None and (await self._use(found.id, tree)).outcome == "success"

    async def _lease_for(self, action: Action, tree: Tree, found: Lease | None) -> Lease | None:
        """A lease that was given in advance does not cover a snapshot whose old tests had to change."""
        ctx = self._ctx
        if wait := self._inherited_wait(action):
            return self._approved(wait.approval_evidence, await ctx.waits.answer_to(wait))
        tests_may_change = ctx.mission.contract.old_tests == "review" or ctx.mission.contract.provisional
        if found and (found.tree or tree == ctx.mission.captured.tree or not tests_may_change):
            return found
        inspection = await self._checks.inspect(
            f"exhibit-{ctx.mission.sessions_started}", tree, final=True, in_depth=False
        )
        if found and not _caveats(inspection):
            return found
        approval_evidence = ApprovalEvidence.of(await ctx.describe(Snapshot(tree=tree)), inspection).but(action=action)
        advice = (await ctx.sessions.run("advise", tree, approval_evidence=approval_evidence)).proposal
        approval_evidence = approval_evidence.but(opinion=advice if isinstance(advice, GiveVerdict) else None)
        return await self._ask(approval_evidence, _caveats(inspection), found)

    def _inherited_wait(self, action: Action) -> Wait | None:
        return self._ctx.waits.inherited(
            lambda wait: wait.approval_evidence and wait.approval_evidence.action == action
        )

    async def _ask(self, approval_evidence: ApprovalEvidence, caveats: str, in_advance: Lease | None) -> Lease | None:
        """The answer takes the place of a lease that was given in advance, or the action could run under both."""
        action = approval_evidence.action
        assert action
        if in_advance:
            self._ctx.emit(e.LeaseRevoked(lease=in_advance.id))
        question = f"May the effect {action.effect} run, outside the sandbox?{caveats}\n{action}"
        return self._approved(
            approval_evidence, await self._ctx.waits.ask("approval", question, approval_evidence=approval_evidence)
        )

    def _approved(self, approval_evidence: ApprovalEvidence | None, answer: Answer) -> Lease | None:
        assert approval_evidence
        assert approval_evidence.action
        if answer.reply != "approve":
            self._ctx.emit(e.ActionDenied(action=approval_evidence.action, tree=approval_evidence.tree))
            return None
        grant = Grant(action=approval_evidence.action, uses=answer.uses, expires_in_seconds=answer.expires_in_seconds)
        return self.issue(grant, approval_evidence.tree)

    async def _use(self, lease_id: str, tree: Tree, workspace: Workspace | None = None) -> EffectResult:
        """Spend one use of the lease, and run its action.

        An action that did not happen is run again: once if a probe says so, and as often as the operator says so.
        """
        ctx, runs_left = self._ctx, _MOST_RUNS
        result = EffectResult(outcome="did_not_happen", detail="Its lease ended before it could run.")
        while runs_left and result.outcome == "did_not_happen":
            runs_left -= 1
            if not ctx.mission.leases[lease_id].prepared:
                await ctx.waits.unpaused()
                if ctx.mission.leases[lease_id].state(workflow.now()) != "ready":
                    break
                ctx.emit(e.LeasePrepared(lease=lease_id, tree=tree))
            result = await self._perform(ctx.mission.leases[lease_id], workspace)
            if asked := result.outcome == "unknown":
                with suppress(Interrupted):
                    result = await self._resolve(ctx.mission.leases[lease_id].action, result)
            ctx.emit(e.LeaseCommitted(lease=lease_id, result=result))
            if asked and result.outcome == "did_not_happen":
                lease_id, runs_left = self._renewed(ctx.mission.leases[lease_id]).id, runs_left or 1
        return result

    def _renewed(self, lease: Lease) -> Lease:
        """Replace a lease that expired while the operator was deciding to run its action again."""
        return self.issue(Grant(action=lease.action), lease.tree) if lease.state(workflow.now()) == "expired" else lease

    async def _perform(self, lease: Lease, workspace: Workspace | None) -> EffectResult:
        """Not cancellable: an action that has begun must run to its end, even in a cancelled mission."""
        mission = self._ctx.mission
        assert lease.tree
        run, sandbox_spec, action = f"{lease.id}-{lease.runs}", mission.spec.sandbox_spec, lease.action
        try:
            if workspace:
                location, server = (
                    activities.WorkspaceLocation(sandbox_spec=sandbox_spec, workspace=workspace, tree=lease.tree),
                    action.argv[0],
                )
                call = activities.CallMcpTool(
                    run=run, location=location, server=mission.spec.extensions.server(server), action=action
                )
                return await self._ctx.call(activities.CALL_MCP_TOOL, call, f"MCP: {action}", uncancellable=True)
            base, effect = mission.captured.tree, mission.contract.effects[action.effect]
            request = activities.PerformEffect(
                run=run, sandbox_spec=sandbox_spec, base=base, tree=lease.tree, effect=effect, action=action
            )
            return await self._ctx.call(activities.PERFORM_EFFECT, request, f"Effect: {action}", uncancellable=True)
        except (ActivityFailed, Interrupted) as failure:
            return EffectResult(outcome="unknown", detail=str(failure))

    async def _resolve(self, action: Action, result: EffectResult) -> EffectResult:
        question = f"Did this action happen? If it did not, it is run again.\n{action}\n{result.detail}"
        if (await self._ctx.waits.ask("unknown_outcome", question)).reply == "happened":
            return result.but(outcome="success", detail="It was interrupted, and the user says that it happened.")
        return result.but(
            outcome="did_not_happen", detail="It was interrupted, and the user says that it did not happen."
        )


def _caveats(inspection: Inspection) -> str:
    return " Old tests had to change." * bool(inspection.changed_tests.outdated or inspection.needs_release)
