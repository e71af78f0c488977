"""The one tool gate. A call passes the permission mode, the hooks, and the operator or a lease, in that order.

Only an explicit allow lets a gated call through. Calls run in order, and consecutive ones that need no approval share
one activity.
"""

from collections.abc import Awaitable, Callable

from argus.core import activities
from argus.core.authority.allow_rules import uncovered
from argus.core.authority.permissions import RULINGS, Ruling
from argus.core.plan.outputs import Values
from argus.core.session.gated_call import GatedCall
from argus.core.session.hooks import HookResult
from argus.core.session.proposals import (
    Closing,
    Delegate,
    Install,
    RequestAmendment,
    RequestCall,
    RequestEffect,
    RunChecks,
)
from argus.core.session.state import Response
from argus.core.text import headline
from argus.workflows.session.context import RESTORED, SessionContext

_NOT_ALLOWED = "The user did not allow this call. Do not try to get around that."
_ONLY_READS = "Not run: in planning mode you can only read. Say what you would do."
_NOT_BEGUN = "Not run: the turn was stopped."
_CUT_OFF = "This was cut off, and may or may not have taken effect. It was not run again."
_REOPENED = "Your workspace is opened anew with these. Jobs are gone, and so are git-ignored files that you made."


class Gate:
    def __init__(self, ctx: SessionContext, delegate: Callable[[Delegate], Awaitable[Response]]) -> None:
        self._ctx, self._delegate = ctx, delegate
        self._unanswered: dict[str, GatedCall] = {}
        self._updated: dict[str, Values] = {}
        self._begun: set[str] = set()
        self._progressed = False

    async def admit(self, calls: tuple[GatedCall, ...]) -> Closing | None:
        """Run or refuse a turn's calls. Each gets a result, even if this raises."""
        self._unanswered = {call.id: call for call in calls}
        try:
            closing = await self._each(calls)
        except Exception:
            for call in list(self._unanswered.values()):
                self._answer(call, _CUT_OFF if call.id in self._begun else _NOT_BEGUN, failed=True)
            raise
        state = self._ctx.state
        self._ctx.update(idle_turns=0 if self._progressed else state.idle_turns + 1)
        return closing

    async def _each(self, calls: tuple[GatedCall, ...]) -> Closing | None:
        closing: Closing | None = None
        batch: list[GatedCall] = []
        for call in calls:
            plain = not (closing or call.proposal or call.guarded) and self._ruling(call) == "allow"
            if plain and self._ctx.host.restores_workspace:
                batch.append(call)
                continue
            await self._run(batch)
            batch = []
            if closing:
                self._answer(call, f"Not run, because it came after {closing.tool}.", failed=True)
            elif isinstance(call.proposal, Closing):
                closing, self._progressed = call.proposal, True
                self._answer(call, "Received.")
            elif authorized := await self._authorize(call):
                await self._carry_out(authorized)
        await self._run(batch)
        return closing

    def _ruling(self, call: GatedCall) -> Ruling:
        policy = self._ctx.state.policy
        ruling = RULINGS[policy.permission_mode][call.access]
        return "allow" if ruling == "ask" and call.parts and not uncovered(call.parts, policy.allow) else ruling

    async def _authorize(self, call: GatedCall) -> GatedCall | None:
        """The call as it may run, or None. A hook can answer for the operator, but not overrule the mode or a lease."""
        hook_result = HookResult()
        if call.guarded and self._ruling(call) != "deny":
            call, hook_result = await self._screen(call)
        if hook_result.ruling == "deny" or self._ruling(call) == "deny":
            reason = f"A hook blocked this call: {hook_result.reason}" if hook_result.ruling == "deny" else _ONLY_READS
            self._ctx.note(f"{call.summary}: {headline(reason, 400)}")
            self._answer(call, reason, failed=True)
            return None
        if (hook_result.ruling or self._ruling(call)) == "allow" or isinstance(call.proposal, RequestCall):
            return call
        if (response := await self._ctx.host.permit(call, self._updated)).granted:
            return call.but(confined=response.confined)
        self._answer(call, response.text or _NOT_ALLOWED, failed=True)
        return None

    async def _screen(self, call: GatedCall) -> tuple[GatedCall, HookResult]:
        screened = await self._ctx.in_workspace(
            activities.SCREEN_CALL,
            lambda turn_context: activities.ScreenCall(turn_context=turn_context, call=call.id),
            f"Hooks: {call.summary}",
        )
        if screened is None:
            return call, HookResult(ruling="deny", reason="The hooks could not be run.")
        if screened.hook_result.updated_input is not None:
            self._updated[call.id] = screened.hook_result.updated_input
        return screened.call, self._ctx.apply_hook_result(screened.hook_result)

    async def _carry_out(self, call: GatedCall) -> None:
        self._begun.add(call.id)
        if isinstance(call.proposal, RequestEffect | RequestAmendment | RequestCall):
            if isinstance(call.proposal, RequestCall):  # its server is to see the workspace, so that must be there
                await self._ctx.in_workspace(
                    activities.OPEN_WORKSPACE, lambda turn_context: turn_context.location, "Open the workspace"
                )
            response = await self._ctx.host.ask(call.proposal)
        elif isinstance(call.proposal, RunChecks):
            response = self._once_per_tree(call.proposal.tool, await self._ctx.host.ask(call.proposal))
        elif isinstance(call.proposal, Install):
            response = self._once_per_tree(call.proposal.tool, await self._install())
        elif isinstance(call.proposal, Delegate):
            response = await self._delegate(call.proposal)
        else:
            return await self._run([call])
        self._progressed |= response.news
        text = f"{response.text} {response.advice}" if response.advice else response.text
        self._answer(call, text, failed=not response.granted)
        if response.images:
            self._ctx.update(thread=self._ctx.state.thread.shown(call.id, response.images))
        return None

    def _once_per_tree(self, tool: str, response: Response) -> Response:
        state = self._ctx.state
        self._ctx.update(last_run_on={**state.last_run_on, tool: state.tree})
        return response.but(news=state.last_run_on.get(tool) != state.tree)

    async def _install(self) -> Response:
        """The runtime installs outside the Engineer's workspace, which is then opened anew on top of that."""
        ctx = self._ctx
        installed = await ctx.in_workspace(
            activities.INSTALL, lambda turn_context: turn_context.location, "Install the dependencies"
        )
        if installed is None or installed.failed:
            return Response(granted=False, text=installed.report if installed else "The sandbox died each time.")
        await ctx.close()
        ctx.release_workspace()
        ctx.update(tree=installed.tree, restored=False)
        return Response(text=f"{installed.report}\n{_REOPENED}")

    async def _run(self, calls: list[GatedCall]) -> None:
        """Calls that a dead sandbox cut off run again, as their changes died with it. In a chat, only reads do."""
        ctx = self._ctx
        if not calls:
            return
        await ctx.wait(lambda: not ctx.state.paused)
        self._begun.update(call.id for call in calls)
        confined = ctx.state.confined or any(call.confined for call in calls)
        tools_result = await ctx.in_workspace(
            activities.RUN_TOOLS,
            lambda turn_context: activities.RunTools(
                turn_context=turn_context.but(updated=self._updated, confined=confined),
                calls=tuple(call.id for call in calls),
            ),
            "; ".join(call.summary for call in calls),
            repeatable=ctx.host.restores_workspace or calls[0].access == "read",
        )
        if tools_result is None:
            for call in calls:
                died = f"The sandbox died each time that this ran. {RESTORED}"
                self._answer(call, died if ctx.host.restores_workspace else _CUT_OFF, failed=True)
            return
        ctx.update(thread=ctx.state.thread.but(head=tools_result.head, pending=()), tree=tools_result.tree)
        self._progressed |= tools_result.progressed
        for call in calls:
            del self._unanswered[call.id]
        if ctx.state.restored:
            ctx.tell(RESTORED)
            ctx.update(restored=False)
        ctx.apply_hook_result(tools_result.hook_result)

    def _answer(self, call: GatedCall, text: str, *, failed: bool = False) -> None:
        del self._unanswered[call.id]
        self._ctx.answer(call, text, failed=failed)
