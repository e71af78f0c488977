"""The one tool gate. A call passes the permission mode, the hooks, and the operator or a lease, in that order.

Only an explicit allow lets a gated call through. Calls run in order, and neighbours that need nobody's leave
share one activity.
"""

from collections.abc import Awaitable, Callable

from argus.core import steps
from argus.core.allowing import uncovered
from argus.core.calls import Call
from argus.core.hooks import Heard
from argus.core.outputs import Values
from argus.core.permissions import RULINGS, Ruling
from argus.core.proposals import Closing, Delegate, Install, RequestAmendment, RequestCall, RequestEffect, RunChecks
from argus.core.session import Permission, Response
from argus.core.text import headline
from argus.workflows.sitting import RESTORED, Sitting

_NOT_ALLOWED = "The user did not allow this call. Do not try to get around that."
_ONLY_READS = "Not run: in planning mode you can only read. Say what you would do."
_NOT_BEGUN = "Not run: the turn was stopped."
_CUT_OFF = "This was cut off, and may or may not have taken effect. It was not run again."
_REOPENED = "Your workspace is opened anew with these. Jobs are gone, and so are git-ignored files that you made."


class Gate:
    def __init__(self, sitting: Sitting, delegate: Callable[[Delegate], Awaitable[Response]]) -> None:
        self._sitting, self._delegate = sitting, delegate
        self._unanswered: dict[str, Call] = {}
        self._updated: dict[str, Values] = {}
        self._begun: set[str] = set()
        self._progressed = False

    async def admit(self, calls: tuple[Call, ...]) -> Closing | None:
        """However this ends, every call has its result."""
        self._unanswered = {call.id: call for call in calls}
        try:
            closing = await self._each(calls)
        except Exception:
            for call in list(self._unanswered.values()):
                self._answer(call, _CUT_OFF if call.id in self._begun else _NOT_BEGUN, failed=True)
            raise
        state = self._sitting.state
        self._sitting.update(idle_turns=0 if self._progressed else state.idle_turns + 1)
        return closing

    async def _each(self, calls: tuple[Call, ...]) -> Closing | None:
        closing: Closing | None = None
        batch: list[Call] = []
        for call in calls:
            plain = not (closing or call.proposal or call.guarded) and self._ruling(call) == "allow"
            if plain and not self._sitting.state.attended:
                batch.append(call)
                continue
            await self._run(batch)
            batch = []
            if closing:
                self._answer(call, f"Not run, because it came after {closing.tool}.", failed=True)
            elif isinstance(call.proposal, Closing):
                closing, self._progressed = call.proposal, True
                self._answer(call, "Received.")
            elif cleared := await self._clear(call):
                await self._carry_out(cleared)
        await self._run(batch)
        return closing

    def _ruling(self, call: Call) -> Ruling:
        policy = self._sitting.state.policy
        ruling = RULINGS[policy.permission_mode][call.access]
        return "allow" if ruling == "ask" and call.parts and not uncovered(call.parts, policy.allow) else ruling

    async def _clear(self, call: Call) -> Call | None:
        """The call as it may go ahead. A hook can answer for the operator, but cannot overrule the mode or a lease."""
        heard = Heard()
        if call.guarded and self._ruling(call) != "deny":
            call, heard = await self._screen(call)
        if heard.ruling == "deny" or self._ruling(call) == "deny":
            reason = f"A hook blocked this call: {heard.reason}" if heard.ruling == "deny" else _ONLY_READS
            self._sitting.note(f"{call.summary}: {headline(reason, 400)}")
            self._answer(call, reason, failed=True)
            return None
        if (heard.ruling or self._ruling(call)) == "allow" or isinstance(call.proposal, RequestCall):
            return call
        if (response := await self._permission(call)).granted:
            return call
        self._answer(call, response.text or _NOT_ALLOWED, failed=True)
        return None

    async def _screen(self, call: Call) -> tuple[Call, Heard]:
        screened = await self._sitting.at_work(
            steps.SCREEN, lambda scene: steps.Screen(scene=scene, call=call.id), f"Hooks: {call.summary}"
        )
        if screened is None:
            return call, Heard(ruling="deny", reason="The hooks could not be run.")
        if screened.heard.updated_input is not None:
            self._updated[call.id] = screened.heard.updated_input
        return screened.call, self._sitting.heed(screened.heard)

    async def _permission(self, call: Call) -> Response:
        sitting, policy = self._sitting, self._sitting.state.policy
        if not sitting.state.attended:
            return await sitting.ask(Permission(call=call.shown))
        rules = tuple(dict.fromkeys(part.rule for part in uncovered(call.parts, policy.allow)))
        response = await sitting.at_work(
            steps.CONSULT,
            lambda scene: steps.Consult(scene=scene.but(updated=self._updated), call=call, rules=rules),
            f"Ask: {call.summary}",
        )
        if response and response.always:
            sitting.update(policy=policy.but(allow=policy.allow + rules))
        return response or Response(granted=False)

    async def _carry_out(self, call: Call) -> None:
        self._begun.add(call.id)
        if isinstance(call.proposal, RequestEffect | RequestAmendment | RequestCall):
            if isinstance(call.proposal, RequestCall):  # its server is to see the workspace, so that must be there
                await self._sitting.at_work(steps.OPEN, lambda scene: scene.place, "Open the workspace")
            response = await self._sitting.ask(call.proposal)
        elif isinstance(call.proposal, RunChecks):
            response = self._once_per_tree(call.proposal.tool, await self._sitting.ask(call.proposal))
        elif isinstance(call.proposal, Install):
            response = self._once_per_tree(call.proposal.tool, await self._install())
        elif isinstance(call.proposal, Delegate):
            response = await self._delegate(call.proposal)
        else:
            return await self._run([call])
        self._progressed |= response.news
        return self._answer(call, response.text, failed=not response.granted)

    def _once_per_tree(self, tool: str, response: Response) -> Response:
        state = self._sitting.state
        self._sitting.update(last_run_on={**state.last_run_on, tool: state.tree})
        return response.but(news=state.last_run_on.get(tool) != state.tree)

    async def _install(self) -> Response:
        """The runtime installs outside the Engineer's workspace, which is then opened anew on top of that."""
        sitting = self._sitting
        installed = await sitting.at_work(steps.INSTALL, lambda scene: scene.place, "Install the dependencies")
        if installed is None or installed.failed:
            return Response(granted=False, text=installed.report if installed else "The sandbox died each time.")
        await sitting.close()
        sitting.let_go()
        sitting.update(tree=installed.tree, restored=False)
        return Response(text=f"{installed.report}\n{_REOPENED}")

    async def _run(self, calls: list[Call]) -> None:
        """If a sandbox dies, what the calls did dies with it, and they run again. In the user's checkout it stays."""
        sitting = self._sitting
        if not calls:
            return
        await sitting.wait(lambda: not sitting.state.paused)
        self._begun.update(call.id for call in calls)
        acted = await sitting.at_work(
            steps.ACT,
            lambda scene: steps.Act(scene=scene.but(updated=self._updated), calls=tuple(call.id for call in calls)),
            "; ".join(call.summary for call in calls),
            repeatable=not sitting.state.attended or calls[0].access == "read",
        )
        if acted is None:
            for call in calls:
                died = f"The sandbox died each time that this ran. {RESTORED}"
                self._answer(call, _CUT_OFF if sitting.state.attended else died, failed=True)
            return
        sitting.update(thread=sitting.state.thread.but(head=acted.head, pending=()), tree=acted.tree)
        self._progressed |= acted.progressed
        for call in calls:
            del self._unanswered[call.id]
        if sitting.state.restored:
            sitting.tell(RESTORED)
            sitting.update(restored=False)
        sitting.heed(acted.heard)

    def _answer(self, call: Call, text: str, *, failed: bool = False) -> None:
        del self._unanswered[call.id]
        self._sitting.answer(call, text, failed=failed)
