"""What only the operator can allow: an effect, and a looser contract."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow

from argus.core import events as e
from argus.core import steps
from argus.core.allowing import command_parts, uncovered
from argus.core.effects import Action, EffectResult
from argus.core.errors import InputError
from argus.core.leases import Grant, Lease, standing
from argus.core.permissions import RULINGS
from argus.core.proposals import GiveVerdict, RequestEffect
from argus.core.session import Response
from argus.core.values import Tree
from argus.core.waits import Exhibit
from argus.core.workspace import Snapshot, Workspace
from argus.workflows.desk import Desk
from argus.workflows.link import Interrupted, StepFailed

_MOST_RUNS = 2
"""Under one use of a lease. There is a second only if the first is known not to have happened."""
_MOST_REFUSALS = 3
"""Of amendments. After these, the operator is not asked again."""
_NOT_RELEASED = "The user did not release these files. Leave them as they are, and do not ask again."
_DENIED = "The user did not approve this action, so it was not run. Go on without it, and say so when you submit."


class Authority:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._turnstiles: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def amend(self, globs: tuple[str, ...], reason: str) -> Response:
        desk = self._desk
        if set(globs) <= set(desk.mission.contract.may_change):
            return Response(text="These are released already.", news=False)
        refused = desk.mission.refused_amendments
        if len(refused) >= _MOST_REFUSALS or any(set(globs) <= set(earlier) for earlier in refused):
            return Response(granted=False, news=False, text=_NOT_RELEASED)
        answer = await desk.waits.ask(
            "amendment", f"May these protected files change: {', '.join(globs)}?\n{reason}", paths=globs
        )
        if answer.reply != "approve":
            return Response(granted=False, text=_NOT_RELEASED)
        return Response(text=f"The user released {', '.join(globs)}. You may now change them.")

    async def allows(self, command: str, purpose: str) -> bool:
        """Whether the permission mode lets a model's command run where no tool call is behind it."""
        policy = self._desk.mission.charter.policy
        ruling = RULINGS[policy.permission_mode]["command"]
        if ruling != "ask" or not uncovered(command_parts(command), policy.allow):
            return ruling != "deny"
        answer = await self._desk.waits.ask("approval", f"May this run in the sandbox, {purpose}?\n{command}")
        return answer.reply == "approve"

    def issue_grants(self) -> None:
        for grant in self._desk.mission.charter.grants:
            self.issue(grant)

    def issue(self, grant: Grant, tree: Tree | None = None) -> Lease:
        mission, lifetime = self._desk.mission, grant.expires_in_seconds
        lease = Lease(
            id=f"{mission.id}-l{len(mission.leases) + 1}",
            action=grant.action,
            uses=grant.uses,
            expires_at=workflow.now() + timedelta(seconds=lifetime or mission.charter.policy.lease_seconds),
            tree=tree,
        )
        self._desk.emit(e.LeaseIssued(lease=lease))
        return lease

    async def request(self, request: RequestEffect, tree: Tree) -> Response:
        try:
            action = self._desk.mission.contract.requestable(request.name).action(request.args)
        except InputError as error:
            return Response(granted=False, news=False, text=str(error))
        return await self.call_out(action, tree)

    async def call_out(self, action: Action, tree: Tree, workspace: Workspace | None = None) -> Response:
        """With a workspace it is an MCP call. Requests for one action take turns, so each sees what the last did."""
        desk = self._desk
        async with self._turnstiles[action.key]:
            found = standing(desk.mission.leases.values(), action, workflow.now())
            if isinstance(found, EffectResult):
                text = f"This action has already been run, and was not run again. {found.detail}"
                return Response(granted=found.outcome == "success", news=False, text=text)
            if not found and e.ActionDenied(action=action, tree=tree) in desk.mission.denials:
                return Response(granted=False, news=False, text=_DENIED)
            lease = found or await self._approve(await self._exhibit(action, tree))
            if not lease:
                return Response(granted=False, text=_DENIED)
            result = await self._use(lease.id, tree, workspace)
            return Response(granted=result.outcome == "success", text=result.detail)

    async def run_acceptance_effects(self) -> None:
        """The branch is delivered by now, so a cancellation leaves the rest undone and takes nothing back."""
        mission = self._desk.mission
        best = mission.best
        assert best
        assert best.inspection
        for effect in mission.contract.effects.values():
            if effect.when != "accepted":
                continue
            action = mission.charter.acceptance_action(effect)
            found = standing(self._desk.mission.leases.values(), action, workflow.now())
            exhibit = Exhibit(
                action=action,
                tree=best.work.tree,
                patch=best.work.whole,
                evidence=best.inspection.evidence,
                findings=best.inspection.findings,
                opinion=best.review.opinion if best.review else None,
            )
            caveat = " The branch holds work that you had not committed." if mission.captured.dirty else ""
            with suppress(Interrupted):
                lease = found if isinstance(found, Lease) and not caveat else await self._approve(exhibit, caveat)
                if not lease or (await self._use(lease.id, best.work.tree)).outcome != "success":
                    return  # a later effect may count on this one

    async def _exhibit(self, action: Action, tree: Tree) -> Exhibit:
        desk = self._desk
        work = await desk.describe(Snapshot(tree=tree))
        inspection = await desk.inspect(f"exhibit-{desk.mission.sessions_started}", tree, final=True)
        exhibit = Exhibit(
            action=action, tree=tree, patch=work.whole, evidence=inspection.evidence, findings=inspection.findings
        )
        advice = (await desk.session("advise", tree, exhibit=exhibit)).proposal
        return exhibit.but(opinion=advice if isinstance(advice, GiveVerdict) else None)

    async def _approve(self, exhibit: Exhibit, caveat: str = "") -> Lease | None:
        action = exhibit.action
        question = f"May the effect {action.effect} run, outside the sandbox?{caveat}\n{action}"
        answer = await self._desk.waits.ask("approval", question, exhibit=exhibit)
        if answer.reply != "approve":
            self._desk.emit(e.ActionDenied(action=action, tree=exhibit.tree))
            return None
        return self.issue(
            Grant(action=action, uses=answer.uses, expires_in_seconds=answer.expires_in_seconds), exhibit.tree
        )

    async def _use(self, lease_id: str, tree: Tree, workspace: Workspace | None = None) -> EffectResult:
        desk = self._desk
        result = EffectResult(outcome="did_not_happen", detail="Its lease ended before it could run.")
        for _ in range(_MOST_RUNS):
            if result.outcome != "did_not_happen":
                break
            if not desk.mission.leases[lease_id].prepared:
                await desk.unpaused()
                if desk.mission.leases[lease_id].state(workflow.now()) != "ready":
                    break
                desk.emit(e.LeasePrepared(lease=lease_id, tree=tree))
            result = await self._perform(desk.mission.leases[lease_id], workspace)
            if result.outcome == "unknown":
                with suppress(Interrupted):
                    result = await self._resolve(desk.mission.leases[lease_id].action, result)
            desk.emit(e.LeaseCommitted(lease=lease_id, result=result))
        return result

    async def _perform(self, lease: Lease, workspace: Workspace | None) -> EffectResult:
        """Steady, because an action that has begun must be seen to its end, even by a cancelled mission."""
        mission = self._desk.mission
        assert lease.tree
        run, site, action = f"{lease.id}-{lease.runs}", mission.charter.site, lease.action
        try:
            if workspace:
                place, server = steps.Place(site=site, workspace=workspace, tree=lease.tree), action.argv[0]
                call = steps.CallOut(run=run, place=place, server=mission.charter.kit.server(server), action=action)
                return await self._desk.call(steps.CALL_OUT, call, f"MCP: {action}", steady=True)
            base, effect = mission.captured.tree, mission.contract.effects[action.effect]
            request = steps.Perform(run=run, site=site, base=base, tree=lease.tree, effect=effect, action=action)
            return await self._desk.call(steps.PERFORM, request, f"Effect: {action}", steady=True)
        except (StepFailed, Interrupted) as failure:
            return EffectResult(outcome="unknown", detail=str(failure))

    async def _resolve(self, action: Action, result: EffectResult) -> EffectResult:
        question = f"Did this action happen? If it did not, it is run again.\n{action}\n{result.detail}"
        if (await self._desk.waits.ask("unknown_outcome", question)).reply == "happened":
            return result.but(outcome="success", detail="It was interrupted, and the user says that it happened.")
        return result.but(
            outcome="did_not_happen", detail="It was interrupted, and the user says that it did not happen."
        )
