"""What only the operator can allow: an effect, and a model's command where the mode asks about those."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow

from argus.core import events as e
from argus.core import steps
from argus.core.allowing import command_parts, uncovered
from argus.core.effects import Action, Effect, EffectResult
from argus.core.errors import InputError
from argus.core.evidence import Inspection
from argus.core.leases import Grant, Lease, standing
from argus.core.permissions import RULINGS
from argus.core.proposals import GiveVerdict, RequestEffect
from argus.core.session import Response
from argus.core.values import Tree
from argus.core.waits import Answer, Exhibit, Wait
from argus.core.workspace import Snapshot, Workspace
from argus.workflows.checks import Checks
from argus.workflows.desk import Desk
from argus.workflows.link import Interrupted, StepFailed

_MOST_RUNS = 2
"""Under one use of a lease, unless the operator asks for more."""
_DENIED = "The user did not approve this action, so it was not run. Go on without it, and say so when you submit."


class Authority:
    def __init__(self, desk: Desk, checks: Checks) -> None:
        self._desk, self._checks = desk, checks
        self._turnstiles: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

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
            if not (lease := await self._lease_for(action, tree, found)):
                return Response(granted=False, text=_DENIED)
            result = await self._use(lease.id, tree, workspace)
            return Response(granted=result.outcome == "success", text=result.detail)

    async def run_acceptance_effects(self) -> None:
        """The branch is delivered by now, so a cancellation leaves the rest undone and takes nothing back."""
        for effect in self._desk.mission.contract.effects.values():
            with suppress(Interrupted):
                if effect.when == "accepted" and not await self._run_on_acceptance(effect):
                    return  # a later effect may count on this one

    async def _run_on_acceptance(self, effect: Effect) -> bool:
        """After an upgrade, its approval, its denial or its result may be on record already."""
        mission, best = self._desk.mission, self._desk.mission.best
        assert best
        assert best.inspection
        assert mission.delivery
        action, tree = mission.charter.acceptance_action(effect, mission.delivery.branch), best.work.tree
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
            found = self._approved(wait.exhibit, await self._desk.waits.answer_to(wait))
        elif not found or (caveats and not found.tree):
            exhibit = Exhibit.of(best.work, best.inspection, best.review).but(action=action)
            found = await self._ask(exhibit, caveats, found)
        return found is not None and (await self._use(found.id, tree)).outcome == "success"

    async def _lease_for(self, action: Action, tree: Tree, found: Lease | None) -> Lease | None:
        """A lease that was given in advance does not cover a snapshot whose old tests had to change."""
        desk = self._desk
        if wait := self._inherited_wait(action):
            return self._approved(wait.exhibit, await desk.waits.answer_to(wait))
        tests_may_change = desk.mission.contract.old_tests == "review" or desk.mission.contract.provisional
        if found and (found.tree or tree == desk.mission.captured.tree or not tests_may_change):
            return found
        inspection = await self._checks.inspect(f"exhibit-{desk.mission.sessions_started}", tree, final=True)
        if found and not _caveats(inspection):
            return found
        exhibit = Exhibit.of(await desk.describe(Snapshot(tree=tree)), inspection).but(action=action)
        advice = (await desk.session("advise", tree, exhibit=exhibit)).proposal
        exhibit = exhibit.but(opinion=advice if isinstance(advice, GiveVerdict) else None)
        return await self._ask(exhibit, _caveats(inspection), found)

    def _inherited_wait(self, action: Action) -> Wait | None:
        return self._desk.waits.inherited(lambda wait: wait.exhibit and wait.exhibit.action == action)

    async def _ask(self, exhibit: Exhibit, caveats: str, in_advance: Lease | None) -> Lease | None:
        """The answer takes the place of a lease that was given in advance, or the action could run under both."""
        action = exhibit.action
        assert action
        if in_advance:
            self._desk.emit(e.LeaseRevoked(lease=in_advance.id))
        question = f"May the effect {action.effect} run, outside the sandbox?{caveats}\n{action}"
        return self._approved(exhibit, await self._desk.waits.ask("approval", question, exhibit=exhibit))

    def _approved(self, exhibit: Exhibit | None, answer: Answer) -> Lease | None:
        assert exhibit
        assert exhibit.action
        if answer.reply != "approve":
            self._desk.emit(e.ActionDenied(action=exhibit.action, tree=exhibit.tree))
            return None
        grant = Grant(action=exhibit.action, uses=answer.uses, expires_in_seconds=answer.expires_in_seconds)
        return self.issue(grant, exhibit.tree)

    async def _use(self, lease_id: str, tree: Tree, workspace: Workspace | None = None) -> EffectResult:
        """A run that did not happen is made again: once on a probe's word, and on the operator's however often."""
        desk, runs_left = self._desk, _MOST_RUNS
        result = EffectResult(outcome="did_not_happen", detail="Its lease ended before it could run.")
        while runs_left and result.outcome == "did_not_happen":
            runs_left -= 1
            if not desk.mission.leases[lease_id].prepared:
                await desk.unpaused()
                if desk.mission.leases[lease_id].state(workflow.now()) != "ready":
                    break
                desk.emit(e.LeasePrepared(lease=lease_id, tree=tree))
            result = await self._perform(desk.mission.leases[lease_id], workspace)
            if asked := result.outcome == "unknown":
                with suppress(Interrupted):
                    result = await self._resolve(desk.mission.leases[lease_id].action, result)
            desk.emit(e.LeaseCommitted(lease=lease_id, result=result))
            if asked and result.outcome == "did_not_happen":
                lease_id, runs_left = self._renewed(desk.mission.leases[lease_id]).id, runs_left or 1
        return result

    def _renewed(self, lease: Lease) -> Lease:
        """The operator has just said to run it again, and may have taken longer to say so than the lease lasted."""
        return self.issue(Grant(action=lease.action), lease.tree) if lease.state(workflow.now()) == "expired" else lease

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


def _caveats(inspection: Inspection) -> str:
    return " Old tests had to change." * bool(inspection.changed_tests.outdated or inspection.needs_release)
