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

from argus.core import activities, names
from argus.core.authority.leases import Grant
from argus.core.authority.waits import LONGEST_GUIDANCE, Answer, Approve, Resolve, Resume, Say
from argus.core.mission import events as e
from argus.core.mission.narration import debrief, notice
from argus.core.mission.results import effects_not_done
from argus.core.mission.state import MissionInput
from argus.core.session.proposals import RequestAmendment, RequestCall, RequestEffect, RunChecks
from argus.core.session.state import Ask, Attention, MoreBudget, Permission, Response, WorkingModel
from argus.core.text import clip, sendable
from argus.core.watch import blame
from argus.core.workspace import Snapshot
from argus.workflows import notify
from argus.workflows.calls import ActivityCaller, ActivityFailed, Interrupted, history_is_long
from argus.workflows.mission.amendments import request_amendment
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.campaign_reports import report_progress, report_to_campaign
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import LiveSession, MissionContext, Stop
from argus.workflows.mission.stages import Stages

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
        self._ctx = MissionContext(given)
        self._unsent: activities.Notice | None = None
        self._checks = Checks(self._ctx)
        self._authority = Authority(self._ctx, self._checks)
        self._stages = Stages(self._ctx, self._authority, self._checks)

    @workflow.run
    async def run(self, given: MissionInput) -> e.MissionEnded:
        ctx = self._ctx
        for signal in given.restart.signals:
            with suppress(AttributeError, ValidationError):  # typed by hand, and wrongly
                validate_call(getattr(self, signal.name))(*signal.inputs)
        reporting = asyncio.create_task(report_progress(lambda: ctx.mission))
        while True:
            await ctx.calls.run(self._walk(), on_cancel=self.cancel)
            if ctx.mission.ending:
                await reporting
                await report_to_campaign(ctx.mission)
                await self._archive()
                return ctx.mission.ending
            if not ctx.stop:
                workflow.continue_as_new(MissionInput(start=ctx.mission, outbox=ctx.calls.outbox))

    async def _walk(self) -> None:
        """Go from stage to stage. Between two, if no task is running, the run may continue as new."""
        ctx = self._ctx
        try:
            await ctx.waits.await_inherited()
            if ctx.mission.stage not in ("delivery", "end") and not ctx.stop:
                self._stages.scheduler.resume()
        except Exception as error:
            await self._stop(error)
        while ctx.mission.stage != "end":
            if history_is_long() and not ctx.stop and not self._stages.scheduler.busy:
                return
            try:
                if ctx.mission.stage != "delivery":
                    await ctx.unpaused()
                ctx.emit(e.StageEnded(trigger=await self._stages[ctx.mission.stage]()))
                if ctx.mission.stage == "allocation" and ctx.replay_seed and ctx.replay_seed.standing:
                    ctx.emit(e.WorkInherited(standing=ctx.replay_seed.standing))
            except Exception as error:
                await self._stop(error)
        if not ctx.mission.ending:
            await self._end()

    async def _stop(self, cause: Exception) -> None:
        ctx = self._ctx
        ctx.halt(cause)
        await self._stages.scheduler.stop_all()
        await workflow.wait_condition(workflow.all_handlers_finished)
        assert ctx.stop
        ending = ctx.stop.ending
        ctx.emit(e.MissionStopped(ending=ending))
        if not ctx.mission.result:
            await self._keep_unfinished()
        failed = ending.status == "failed" and not ending.refused
        if failed and (culprit := blame.for_ending(ctx.mission, ending.reason)):
            ctx.emit(e.CulpritNamed(blame=culprit))
        delivering = ctx.mission.result and ctx.mission.stage != "delivery"
        if delivering:
            ctx.stop, ctx.calls.interrupted = None, False
            if ctx.cancelled:  # it delivers if it can, but runs no effect and does not wait
                self.cancel()
        ctx.emit(e.StageEnded(trigger="stop_with_result" if delivering else "stop"))

    async def _keep_unfinished(self) -> None:
        """Work that never came up for judgement may be the best draft that there is."""
        ctx, mission = self._ctx, self._ctx.mission
        left = [
            (each.task, each.run_result.tree)
            for each in mission.attempt_states.values()
            if each.run_result.tree != each.start
        ]
        for task, tree in [*left, *ctx.unfinished]:
            request = activities.DescribeWork(
                sandbox_spec=mission.spec.sandbox_spec,
                base=mission.captured,
                previous=mission.tree,
                snapshot=Snapshot(tree=tree),
            )
            with suppress(ActivityFailed):
                done = await ctx.calls.call(activities.DESCRIBE_WORK, request, "Take the diff", uncancellable=True)
                ctx.emit(e.WorkKept(task=task, work=done.result))

    async def _end(self) -> None:
        ctx, mission = self._ctx, self._ctx.mission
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
        with suppress(ActivityFailed):
            if change := debrief(mission, ending):
                request = activities.ReviseKnowledge(project=mission.spec.project, id=mission.id, change=change)
                await ctx.calls.call(
                    activities.REVISE_KNOWLEDGE, request, "Tell the project how it went", uncancellable=True
                )
        with suppress(ActivityFailed):
            await ctx.calls.call(
                activities.CLEAR_WORKSPACES, mission.spec.sandbox_spec, "Clear the workspaces", uncancellable=True
            )
        ctx.emit(ending)
        self._unsent = await ctx.announce("end", ending.status, notice(ctx.mission))

    async def _archive(self) -> None:
        mission = self._ctx.mission.id
        await workflow.start_child_workflow(
            names.ARCHIVE,
            activities.ArchiveRequest(mission=mission, unsent=self._unsent),
            id=f"{mission}-archive",
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            static_summary="Export the closed histories",
        )

    # From sessions

    @workflow.signal
    async def ask(self, ask: Ask) -> None:
        ctx = self._ctx
        if not (live_session := ctx.live_sessions.get(ask.session)):
            return
        ctx.emit(e.BudgetSpent(session=ask.session, amount=ask.spent))
        try:
            with live_session.scope.entered():
                response = await self._respond(ask, live_session)
        except Exception as error:
            if not (isinstance(error, Interrupted) and live_session.scope.stopped):
                ctx.halt(error)
            return
        if ask.session not in ctx.live_sessions:
            return
        room = ctx.reserve(ask.session, response.room if isinstance(ask.request, MoreBudget) else None)
        with suppress(FailureError):  # the session was stopped in the meantime
            session = workflow.get_external_workflow_handle(ask.session)
            await session.signal("respond", response.but(number=ask.number, room=room))

    async def _respond(self, ask: Ask, live_session: LiveSession) -> Response:
        ctx, request, role = self._ctx, ask.request, live_session.role
        match request:
            case MoreBudget():
                return Response(room=await ctx.afford(request.need))
            case WorkingModel():
                await ctx.waits.ask("provider", request.fault.message)
                return Response(route=live_session.route(ctx.mission))
            case Attention():
                await ctx.waits.ask("question", request.problem)
                return Response()
            case Permission():
                answer = await ctx.waits.ask(
                    "approval", f"May the {role.capitalize()} do this in its sandbox?\n{request.call}"
                )
                return Response(granted=answer.reply == "approve")
            case RequestAmendment():
                return request_amendment(ctx, request.paths, request.reason)
            case RunChecks():
                assert live_session.attempt, "only an Engineer has the tool"
                return await self._checks.on_request(ask, live_session.attempt)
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
        self._ctx.waits.answer(
            given.wait, Answer(reply="approve", uses=given.uses, expires_in_seconds=given.expires_in_seconds)
        )

    @workflow.signal
    @_typed_by_hand
    def deny(self, wait: str) -> None:
        self._ctx.waits.answer(wait, Answer(reply="deny"))

    @workflow.signal
    @_typed_by_hand
    def resolve(self, resolution: Resolve) -> None:
        self._ctx.waits.answer(resolution.wait, Answer(reply="happened" if resolution.happened else "did_not_happen"))

    @workflow.signal
    @_typed_by_hand
    def answer(self, said: Say) -> None:
        self._ctx.waits.answer(
            said.wait, Answer(reply="answer", text=clip(sendable(said.text.strip()), LONGEST_GUIDANCE))
        )

    @workflow.signal
    @_typed_by_hand
    def pause(self) -> None:
        self._record(e.PauseChanged(paused=True))

    @workflow.signal
    @_typed_by_hand
    def resume(self, resume: Resume | None = None) -> None:
        ctx, resume = self._ctx, resume or Resume()
        if (limits := resume.applied_to(ctx.mission.budget.limits)) != ctx.mission.budget.limits:
            self._record(e.LimitsChanged(limits=limits))
        if resume.routes:
            routes = ctx.mission.spec.routes | {role: route for role, route in resume.routes.items() if route}
            self._record(e.RoutesChanged(routes=routes, named_models=resume.named_models))
        if ctx.mission.paused:
            self._record(e.PauseChanged(paused=False))
        for wait in list(ctx.mission.waits):
            ctx.waits.answer(wait, Answer(reply="resume"))

    @workflow.signal
    @_typed_by_hand
    def steer(self, text: str) -> None:
        if text.strip():
            self._record(e.MissionSteered(text=clip(sendable(text.strip()), LONGEST_GUIDANCE)))

    @workflow.signal
    @_typed_by_hand
    def cancel(self) -> None:
        self._ctx.cancelled = True
        self._ctx.halt(Stop("cancelled", "The operator cancelled the mission."))

    @workflow.signal
    @_typed_by_hand
    def grant(self, grant: Grant) -> None:
        if not self._ctx.mission.ending and grant.action.effect in self._ctx.mission.contract.effects:
            self._authority.issue(grant)

    @workflow.signal
    @_typed_by_hand
    def revoke(self, lease: str) -> None:
        if lease in self._ctx.mission.leases:
            self._record(e.LeaseRevoked(lease=lease))

    def _record(self, event: e.MissionEvent) -> None:
        if not self._ctx.mission.ending:
            self._ctx.emit(event)


@workflow.defn(name=names.ARCHIVE)
class ArchiveWorkflow:
    """Outlives its mission, because a history can be exported whole only once it is closed."""

    @workflow.run
    async def run(self, request: activities.ArchiveRequest) -> None:
        calls = ActivityCaller(request.mission, e.Outbox())
        await calls.call(activities.ARCHIVE, request, "Export the histories to the store")
        if request.unsent:
            await notify.retry(calls, request.unsent, lambda seconds: calls.until(lambda: False, seconds))
            await calls.call(activities.ARCHIVE, request.but(unsent=None), "Forget the credentials")
