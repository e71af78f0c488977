"""The mission: it walks the stage table, and is the one writer of its contract, budget, leases and waits."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, assert_never, cast

from pydantic import ValidationError, validate_call
from temporalio import workflow
from temporalio.exceptions import FailureError

from argus.core import events as e
from argus.core import names, steps, watch_blame
from argus.core.leases import Grant
from argus.core.mission import MissionInput
from argus.core.narration import debrief, notice
from argus.core.proposals import RequestAmendment, RequestCall, RequestEffect, RunChecks
from argus.core.results import effects_not_done
from argus.core.session import Ask, Attention, MoreBudget, Permission, Response, WorkingModel
from argus.core.text import clip, sendable
from argus.core.waits import LONGEST_GUIDANCE, Answer, Approve, Resolve, Resume, Say
from argus.core.workspace import Snapshot
from argus.workflows import notices
from argus.workflows.amendments import request_amendment
from argus.workflows.authority import Authority
from argus.workflows.campaign_herald import keep_campaign_told, tell_campaign
from argus.workflows.checks import Checks
from argus.workflows.desk import Desk, Seat, Stop
from argus.workflows.link import Interrupted, Link, StepFailed, history_is_long
from argus.workflows.stages import Stages

P = ParamSpec("P")


def _typed_by_hand(handler: Callable[P, None]) -> Callable[P, None]:
    """Ignore a signal with the wrong number of inputs. As an error it would fail the workflow task for ever."""
    signature = inspect.signature(handler)

    @functools.wraps(handler)
    def lenient(*inputs: Any) -> None:
        inputs = inputs[:1] if len(signature.parameters) == 1 else inputs
        try:
            bound = signature.bind(*inputs)
        except TypeError:
            workflow.logger.warning("The signal %s came with %d inputs.", handler.__name__, len(inputs) - 1)
        else:
            handler(*bound.args, **bound.kwargs)

    return cast(Callable[P, None], lenient)


@workflow.defn(name=names.MISSION)
class MissionWorkflow:
    @workflow.init
    def __init__(self, given: MissionInput) -> None:
        self._desk = Desk(given)
        self._unsent: steps.Announce | None = None
        self._checks = Checks(self._desk)
        self._authority = Authority(self._desk, self._checks)
        self._stages = Stages(self._desk, self._authority, self._checks)

    @workflow.run
    async def run(self, given: MissionInput) -> e.MissionEnded:
        desk = self._desk
        for signal in given.restart.signals:
            with suppress(AttributeError, ValidationError):  # typed by hand, and wrongly
                validate_call(getattr(self, signal.name))(*signal.inputs)
        herald = asyncio.create_task(keep_campaign_told(lambda: desk.mission))
        while True:
            await desk.link.run(self._walk(), on_cancel=self.cancel)
            if desk.mission.ending:
                await herald
                await tell_campaign(desk.mission)
                await self._archive()
                return desk.mission.ending
            if not desk.stop:
                workflow.continue_as_new(MissionInput(start=desk.mission, outbox=desk.link.outbox))

    async def _walk(self) -> None:
        """Go from stage to stage. Between two, if no task is running, the run may continue as new."""
        desk = self._desk
        try:
            await desk.waits.see_out_inherited()
            if desk.mission.stage not in ("delivery", "end") and not desk.stop:
                self._stages.crew.resume()
        except Exception as error:
            await self._stop(error)
        while desk.mission.stage != "end":
            if history_is_long() and not desk.stop and not self._stages.crew.busy:
                return
            try:
                if desk.mission.stage != "delivery":
                    await desk.unpaused()
                desk.emit(e.StageEnded(trigger=await self._stages[desk.mission.stage]()))
                if desk.mission.stage == "allocation" and desk.legacy and desk.legacy.standing:
                    desk.emit(e.WorkInherited(standing=desk.legacy.standing))
            except Exception as error:
                await self._stop(error)
        if not desk.mission.ending:
            await self._end()

    async def _stop(self, cause: Exception) -> None:
        desk = self._desk
        desk.halt(cause)
        await self._stages.crew.stand_down()
        await workflow.wait_condition(workflow.all_handlers_finished)
        assert desk.stop
        ending = desk.stop.ending
        desk.emit(e.MissionStopped(ending=ending))
        if not desk.mission.result:
            await self._keep_unfinished()
        failed = ending.status == "failed" and not ending.refused
        if failed and (blame := watch_blame.for_ending(desk.mission, ending.reason)):
            desk.emit(e.CulpritNamed(blame=blame))
        delivering = desk.mission.result and desk.mission.stage != "delivery"
        if delivering:
            desk.stop, desk.link.interrupted = None, False
            if desk.cancelled:  # it delivers if it can, but runs no effect and does not wait
                self.cancel()
        desk.emit(e.StageEnded(trigger="stop_with_result" if delivering else "stop"))

    async def _keep_unfinished(self) -> None:
        """Work that never came up for judgement may be the best draft that there is."""
        desk, mission = self._desk, self._desk.mission
        left = [
            (each.task, each.product.tree) for each in mission.guardians.values() if each.product.tree != each.start
        ]
        for task, tree in [*left, *desk.unfinished]:
            request = steps.Describe(
                site=mission.charter.site, base=mission.captured, previous=mission.tree, snapshot=Snapshot(tree=tree)
            )
            with suppress(StepFailed):
                done = await desk.link.call(steps.DESCRIBE, request, "Take the diff", steady=True)
                desk.emit(e.WorkKept(task=task, work=done.result))

    async def _end(self) -> None:
        desk, mission = self._desk, self._desk.mission
        if mission.result and (mission.delivery or mission.result.status == "answered"):
            notes = mission.delivery.notes if mission.delivery else ()
            reason = " ".join([mission.result.reason, *notes, *effects_not_done(mission)])
            ending = e.MissionEnded(status=mission.result.status, reason=reason)
        else:
            assert mission.stop
            ending = mission.stop
            if mission.result:
                kept = f"Its work had passed and is on no branch: `argus apply {mission.id}` takes it."
                ending = ending.but(reason=f"{ending.reason} {kept}")
        # Neither of these can change how the mission ended, and `argus gc` clears what is left.
        with suppress(StepFailed):
            if change := debrief(mission, ending):
                request = steps.Revise(project=mission.charter.project, id=mission.id, change=change)
                await desk.link.call(steps.REVISE, request, "Tell the project how it went", steady=True)
        with suppress(StepFailed):
            await desk.link.call(steps.CLEAR, mission.charter.site, "Clear the workspaces", steady=True)
        desk.emit(ending)
        self._unsent = await desk.announce("end", ending.status, notice(desk.mission))

    async def _archive(self) -> None:
        mission = self._desk.mission.id
        await workflow.start_child_workflow(
            names.ARCHIVE,
            steps.Archiving(mission=mission, unsent=self._unsent),
            id=f"{mission}-archive",
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            static_summary="Export the closed histories",
        )

    # From sessions

    @workflow.signal
    async def ask(self, ask: Ask) -> None:
        desk = self._desk
        if not (seat := desk.seats.get(ask.session)):
            return
        desk.emit(e.BudgetSpent(session=ask.session, amount=ask.spent))
        try:
            with seat.scope.entered():
                response = await self._respond(ask, seat)
        except Exception as error:
            if not (isinstance(error, Interrupted) and seat.scope.stopped):
                desk.halt(error)
            return
        if ask.session not in desk.seats:
            return
        room = desk.reserve(ask.session, response.room if isinstance(ask.request, MoreBudget) else None)
        with suppress(FailureError):  # the session was stopped in the meantime
            session = workflow.get_external_workflow_handle(ask.session)
            await session.signal("respond", response.but(number=ask.number, room=room))

    async def _respond(self, ask: Ask, seat: Seat) -> Response:
        desk, request, role = self._desk, ask.request, seat.role
        match request:
            case MoreBudget():
                return Response(room=await desk.afford(request.need))
            case WorkingModel():
                await desk.waits.ask("provider", request.fault.message)
                return Response(route=seat.route(desk.mission))
            case Attention():
                await desk.waits.ask("question", request.problem)
                return Response()
            case Permission():
                answer = await desk.waits.ask(
                    "approval", f"May the {role.capitalize()} do this in its sandbox?\n{request.call}"
                )
                return Response(granted=answer.reply == "approve")
            case RequestAmendment():
                return request_amendment(desk, request.paths, request.reason)
            case RunChecks():
                assert seat.attempt, "only an Engineer has the tool"
                return await self._checks.on_request(ask, seat.attempt)
            case RequestEffect():
                return await self._authority.request(request, ask.tree)
            case RequestCall():
                return await self._authority.call_out(request.action, ask.tree, ask.workspace)
            case _:
                assert_never(request)

    # From the operator. Each is a plain signal, so Temporal's own UI and CLI can send it too.

    @workflow.signal
    @_typed_by_hand
    def approve(self, approval: str | Approve) -> None:
        given = Approve(wait=approval) if isinstance(approval, str) else approval
        self._desk.waits.answer(
            given.wait, Answer(reply="approve", uses=given.uses, expires_in_seconds=given.expires_in_seconds)
        )

    @workflow.signal
    @_typed_by_hand
    def deny(self, wait: str) -> None:
        self._desk.waits.answer(wait, Answer(reply="deny"))

    @workflow.signal
    @_typed_by_hand
    def resolve(self, resolution: Resolve) -> None:
        self._desk.waits.answer(resolution.wait, Answer(reply="happened" if resolution.happened else "did_not_happen"))

    @workflow.signal
    @_typed_by_hand
    def answer(self, said: Say) -> None:
        self._desk.waits.answer(
            said.wait, Answer(reply="answer", text=clip(sendable(said.text.strip()), LONGEST_GUIDANCE))
        )

    @workflow.signal
    @_typed_by_hand
    def pause(self) -> None:
        self._record(e.PauseChanged(paused=True))

    @workflow.signal
    @_typed_by_hand
    def resume(self, resume: Resume | None = None) -> None:
        desk, resume = self._desk, resume or Resume()
        if (limits := resume.applied_to(desk.mission.budget.limits)) != desk.mission.budget.limits:
            self._record(e.LimitsChanged(limits=limits))
        if resume.routes:
            routes = desk.mission.charter.routes | {role: route for role, route in resume.routes.items() if route}
            self._record(e.RoutesChanged(routes=routes, named_models=resume.named_models))
        if desk.mission.paused:
            self._record(e.PauseChanged(paused=False))
        for wait in list(desk.mission.waits):
            desk.waits.answer(wait, Answer(reply="resume"))

    @workflow.signal
    @_typed_by_hand
    def steer(self, text: str) -> None:
        if text.strip():
            self._record(e.MissionSteered(text=clip(sendable(text.strip()), LONGEST_GUIDANCE)))

    @workflow.signal
    @_typed_by_hand
    def cancel(self) -> None:
        self._desk.cancelled = True
        self._desk.halt(Stop("cancelled", "The operator cancelled the mission."))

    @workflow.signal
    @_typed_by_hand
    def grant(self, grant: Grant) -> None:
        if not self._desk.mission.ending and grant.action.effect in self._desk.mission.contract.effects:
            self._authority.issue(grant)

    @workflow.signal
    @_typed_by_hand
    def revoke(self, lease: str) -> None:
        if lease in self._desk.mission.leases:
            self._record(e.LeaseRevoked(lease=lease))

    def _record(self, event: e.MissionEvent) -> None:
        if not self._desk.mission.ending:
            self._desk.emit(event)


@workflow.defn(name=names.ARCHIVE)
class ArchiveWorkflow:
    """Outlives its mission, because a history can be exported whole only once it is closed."""

    @workflow.run
    async def run(self, request: steps.Archiving) -> None:
        link = Link(request.mission, e.Outbox())
        await link.call(steps.ARCHIVE, request, "Export the histories to the store")
        if request.unsent:
            await notices.retry(link, request.unsent, lambda seconds: link.until(lambda: False, seconds))
            await link.call(steps.ARCHIVE, request.but(unsent=None), "Forget the credentials")
