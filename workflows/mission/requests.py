"""Answering what a session asks of its mission: more budget, a model, a permission, the checks or an effect."""

from contextlib import suppress
from typing import assert_never

from temporalio import workflow
from temporalio.exceptions import FailureError

from argus.core.mission import events as e
from argus.core.session.proposals import RequestAmendment, RequestCall, RequestEffect, RunChecks
from argus.core.session.state import Ask, Attention, MoreBudget, Permission, Response, WorkingModel
from argus.workflows.calls import Interrupted
from argus.workflows.mission.amendments import request_amendment
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.sessions import LiveSession


class SessionRequests:
    def __init__(self, ctx: MissionContext, authority: Authority, checks: Checks) -> None:
        self._ctx, self._authority, self._checks = ctx, authority, checks

    async def answer(self, ask: Ask) -> None:
        ctx = self._ctx
        if not (live_session := ctx.sessions.live.get(ask.session)):
            return
        ctx.emit(e.BudgetSpent(session=ask.session, amount=ask.spent))
        try:
            with live_session.scope.entered():
                response = await self._respond(ask, live_session)
        except Exception as error:
            if not (isinstance(error, Interrupted) and live_session.scope.stopped):
                ctx.state.stop(error)
            return
        if ask.session not in ctx.sessions.live:
            return
        room = ctx.budget.reserve(ask.session, response.room if isinstance(ask.request, MoreBudget) else None)
        with suppress(FailureError):  # the session was stopped in the meantime
            session = workflow.get_external_workflow_handle(ask.session)
            await session.signal("respond", response.but(number=ask.number, room=room))

    async def _respond(self, ask: Ask, live_session: LiveSession) -> Response:
        ctx, request, role = self._ctx, ask.request, live_session.role
        match request:
            case MoreBudget():
                return Response(room=await ctx.budget.afford(request.need))
            case WorkingModel(sleep_seconds=float(seconds)):
                await ctx.waits.sleep(request.fault.message, seconds)
                return Response(route=live_session.route(ctx.mission))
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
                return await self._authority.request_action(request.action, ask.tree, ask.workspace)
            case _:
                assert_never(request)
