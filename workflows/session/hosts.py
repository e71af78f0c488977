"""The two hosts that a session can have: a mission, or the person in a chat."""

from temporalio import workflow

from argus.core import activities
from argus.core.authority.allow_rules import uncovered
from argus.core.budget import Amount, Slice
from argus.core.models import ModelFault
from argus.core.plan.outputs import Values
from argus.core.session.gated_call import GatedCall
from argus.core.session.proposals import RequestCall, RunChecks
from argus.core.session.state import Ask, Permission, Request, Response, WorkingModel
from argus.core.units import format_seconds
from argus.workflows.calls import ActivityFailed
from argus.workflows.session.context import Halted, SessionContext


class MissionHost:
    restores_workspace = True

    def __init__(self, ctx: SessionContext) -> None:
        self._ctx = ctx
        self._exchanges = list(ctx.state.open_turn.exchanges if ctx.state.open_turn else ())

    def accept_prompt(self, prompt: str) -> None:
        """Nothing to do: the brief already holds the prompt."""

    async def ask(self, request: Request, otherwise: str = "") -> Response:
        if answered := next((each for each in self._exchanges if each.request == request), None):
            self._exchanges.remove(answered)
            return answered.response
        state, number = self._ctx.state, self._ctx.state.asks + 1
        self._ctx.update(asks=number, unsettled=Amount(), room=Slice())
        ask = Ask(
            session=state.id,
            number=number,
            spent=state.unsettled,
            tree=state.tree,
            workspace=state.workspace,
            request=request,
        )
        # Whoever sees the wait that this may open must also see the turns that led to it.
        await self._ctx.calls.flush()
        await workflow.get_external_workflow_handle(state.mission).signal("ask", ask)
        await self._ctx.wait(
            lambda: number in self._ctx.responses, park=not isinstance(request, RequestCall | RunChecks)
        )
        response = self._ctx.responses.pop(number)
        self._ctx.update(room=response.room)
        return response

    async def permit(self, call: GatedCall, updated: dict[str, Values]) -> Response:
        return await self.ask(Permission(call=call.shown))

    async def sleep(self, limit: ModelFault, seconds: float) -> None:
        """The operator may wake it early, and with another model."""
        response = await self.ask(WorkingModel(fault=limit, sleep_seconds=seconds))
        if response.route != self._ctx.state.route:
            self._ctx.state = self._ctx.state.routed(response.route)

    async def finish(self) -> tuple[str, ...]:
        """End the session's processes. The Engineer's workspace stays, and every other role's is thrown away."""
        ctx = self._ctx
        if not ctx.state.opened:
            return ()
        if ctx.state.job != "work":
            await ctx.close()
            return ()
        try:
            snapshot = await ctx.call(activities.FINAL_SNAPSHOT, ctx.location, "Take the last snapshot")
        except ActivityFailed as failure:
            if failure.kind != "lost":
                raise
            ctx.update(workspace=ctx.state.workspace.next_epoch())
            return ()
        ctx.update(tree=snapshot.tree)
        return snapshot.notes


class ChatHost:
    restores_workspace = False

    def __init__(self, ctx: SessionContext) -> None:
        self._ctx = ctx

    def accept_prompt(self, prompt: str) -> None:
        state = self._ctx.state
        self._ctx.update(thread=state.thread.asked(prompt, state.prompt_images), prompt_images=())

    async def ask(self, request: Request, otherwise: str = "") -> Response:
        raise Halted(otherwise or "Only a mission can grant that.")

    async def sleep(self, limit: ModelFault, seconds: float) -> None:
        route = self._ctx.state.route
        self._ctx.note(f"{limit.message} It tries again in {format_seconds(seconds)}")
        await self._ctx.calls.until(lambda: self._ctx.state.route != route, seconds)

    async def permit(self, call: GatedCall, updated: dict[str, Values]) -> Response:
        ctx, policy = self._ctx, self._ctx.state.policy
        rules = tuple(dict.fromkeys(part.rule for part in uncovered(call.parts, policy.allow)))
        response = await ctx.in_workspace(
            activities.ASK_USER,
            lambda turn_context: activities.AskUser(
                turn_context=turn_context.but(updated=updated), call=call, rules=rules
            ),
            f"Ask: {call.summary}",
        )
        if response and response.always:
            ctx.update(policy=policy.but(allow=policy.allow + rules))
        return response or Response(granted=False)

    async def finish(self) -> tuple[str, ...]:
        """The checkout and its jobs stay for the next prompt."""
        return ()
