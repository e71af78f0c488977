"""The one agent loop. A turn is two activities: call the model, then run the tools that the gate lets through.

A session has no authority of its own. For more budget, a working model, an effect or a permission it asks its
mission, and waits. A chat's session answers one prompt, and asks the person at the terminal.
"""

from temporalio import workflow

from argus.core import names, steps
from argus.core.budget import Amount
from argus.core.events import TurnTaken
from argus.core.models import ModelFault
from argus.core.permissions import RULINGS
from argus.core.proposals import Closing, Delegate, Reply
from argus.core.recovery import recover
from argus.core.session import (
    MOST_STOPS_REFUSED,
    Directive,
    MoreBudget,
    OpenTurn,
    Response,
    Session,
    SessionResult,
    WorkingModel,
)
from argus.core.units import format_seconds
from argus.workflows.gate import Gate
from argus.workflows.link import Interrupted, StepFailed, history_is_long
from argus.workflows.sitting import Halted, Sitting

_FOR_THE_OPERATOR = {
    "refused": "The model refused, or the provider's filter did.",
    "truncated": "Its replies keep running into the output limit.",
}


@workflow.defn(name=names.SESSION)
class SessionWorkflow:
    @workflow.init
    def __init__(self, session: Session) -> None:
        self._sitting = Sitting(session)
        self._link, self._update = self._sitting.link, self._sitting.update
        self._sub_agents = list(session.open_turn.sub_agents if session.open_turn else ())

    @property
    def state(self) -> Session:
        return self._sitting.state

    @workflow.run
    async def run(self, session: Session) -> SessionResult:
        result = await self._link.run(self._converse(), on_cancel=lambda: self.direct(Directive(stop=True)))
        if result is None and not self._link.interrupted:
            workflow.continue_as_new(self.state.but(outbox=self._link.outbox))
        return result or self.state.result(None, "The session was stopped.")

    @workflow.signal
    def respond(self, response: Response) -> None:
        self._sitting.responses[response.number] = response

    @workflow.signal
    def direct(self, directive: Directive) -> None:
        self._link.interrupted |= directive.stop
        if directive.paused is not None:
            self._update(paused=directive.paused)
        if directive.route:
            self._sitting.state = self.state.routed(directive.route)
        if directive.guidance:
            self._update(guidance=(*self.state.guidance, directive.guidance))

    async def _converse(self) -> SessionResult | None:
        """Take turns until the role proposes or stalls. None means that it is time to continue as new."""
        try:
            await self._begin()
            while not history_is_long():
                proposal = await self._turn()
                if (proposal and await self._may_stop()) or (not proposal and self.state.stall):
                    notes = await self._leave()
                    return self.state.result(proposal, "" if proposal else self.state.stall or "").but(notes=notes)
        except Interrupted:
            pass
        except Halted as halt:
            return self.state.result(None, str(halt))
        except StepFailed as failure:
            return self.state.result(None, str(failure)).but(broken=failure.trouble != "input")
        except Exception as error:  # left alone, it would fail the workflow task for ever, unseen
            return self.state.result(None, f"A fault in Argus ended the session: {error!r}").but(broken=True)
        return None

    async def _begin(self) -> None:
        """A prompt enters the conversation only once the hooks have let it."""
        sitting, source, prompt = self._sitting, self.state.source, self.state.prompt
        for notice in self.state.thread.notices:
            sitting.note(notice)
        self._update(source="", prompt="", thread=self.state.thread.but(notices=()))
        if source:
            await sitting.hook("SessionStart", {"source": source})
        if prompt and (heard := await sitting.hook("UserPromptSubmit", {"prompt": prompt})).blocks:
            raise Halted(f"A hook blocked the prompt: {heard.reason}")
        if prompt and self.state.attended:
            self._update(thread=self.state.thread.asked(prompt))

    async def _turn(self) -> Closing | None:
        await self._sitting.wait(lambda: not self.state.paused)
        if self.state.job != "assist":
            for text in self.state.guidance:
                self._sitting.tell(f"Guidance from the user:\n{text}", pinned=True)
            self._update(guidance=())
        thought = await self._next_thought()
        if thought.said is not None or (self.state.job == "compact" and thought.compacted):
            return Reply(text=thought.said or "")
        if not thought.calls:
            return None
        proposal = await Gate(self._sitting, self._delegate).admit(thought.calls)
        if not proposal and (warning := self.state.warning):
            self._sitting.tell(warning)
        return proposal

    async def _may_stop(self) -> bool:
        refused = self.state.stops_refused
        if self.state.job not in ("work", "chat") or refused >= MOST_STOPS_REFUSED:
            return True
        heard = await self._sitting.hook("Stop", {"stop_hook_active": refused > 0})
        if heard.blocks:
            self._sitting.note(f"A Stop hook sends it back: {heard.reason}")
            self._sitting.tell(f"The user's hook says that you are not done yet:\n{heard.reason}")
            self._update(stops_refused=refused + 1)
        return not heard.blocks

    async def _delegate(self, request: Delegate) -> Response:
        """A sub-agent takes turns in this same session, so it meets the same gate and spends the same budget."""
        if self._sub_agents:
            begun = self._sub_agents.pop(0)
            thread = begun.thread
            self._update(calls=begun.next_key, open_turn=begun.turn)
        else:
            fork = steps.Fork(thread=self.state.thread, tree=self.state.tree, prompt=request.prompt)
            thread = await self._sitting.call(steps.FORK, fork, "Brief a sub-agent")
        outer = self.state
        inner = self._sitting.state = outer.delegating(thread)
        reply = None
        try:
            while not (reply or self.state.stall):
                reply = await self._turn()
        except Exception:
            self._sitting.state = self.state.back_in(outer, inner)
            raise
        stall, self._sitting.state = self.state.stall, self.state.back_in(outer, inner)
        return Response(text=reply.text) if isinstance(reply, Reply) else Response(granted=False, text=stall or "")

    # The model's half of a turn

    async def _next_thought(self) -> steps.Thought:
        """The model is not asked again for a turn that an earlier run left open."""
        turn = self.state.open_turn or OpenTurn()
        self._update(open_turn=None)
        if turn.calls or turn.said is not None:
            return steps.Thought(head=self.state.thread.head, calls=turn.calls, said=turn.said)
        return await self._think(retried=turn.called)

    async def _think(self, *, retried: bool) -> steps.Thought:
        key, state = self._sitting.key(), self.state
        model = state.model
        request = steps.Think(
            key=key,
            mission=state.mission,
            job=state.job,
            thread=state.thread,
            model=model,
            room=state.spendable,
            context=state.policy.context,
            window_cap=state.window_cap,
            truncations=state.truncations,
            show_calls="ask" in RULINGS[state.policy.permission_mode].values(),
            retried=retried,
        )
        thought = await self._call_model(request, f"{state.role.capitalize()} thinks ({model.name})")
        self._update(thread=state.thread.but(head=thought.head, pending=()))
        if thought.usage.tokens or not thought.need:
            self._report(model.label, thought)
        if thought.need:
            if self.state.allowance and self.state.allowance.lacks(thought.need.least):
                self._update(exhausted=True)
            else:
                await self._sitting.ask(MoreBudget(need=thought.need), "The budget for one prompt is spent.")
            return thought
        if thought.fault and self.state.route != state.route:
            return thought  # the operator has changed the models meanwhile, and the fault is none of theirs
        if thought.fault:
            await self._recover(thought.fault, thought.estimated_tokens)
        elif thought.calls or thought.said is not None:
            self._update(failures=0, overflows=0, missteps=0, refused=False, returns=0, turns=state.turns + 1)
        elif not thought.compacted:
            self._misstep(f"A reply with no tool call does nothing. Use a tool, or {state.way_out}.")
        return thought

    async def _call_model(self, request: steps.Think, summary: str) -> steps.Thought:
        """The workspace's worker has the transcript in memory, but any other will do."""
        try:
            return await self._sitting.call(steps.THINK, request, summary, near=self.state.workspace)
        except StepFailed as failure:
            if failure.trouble != "lost":
                raise
        self._sitting.note("lost its worker, and goes on elsewhere from the last snapshot")
        self._sitting.let_go()
        return await self._sitting.call(steps.THINK, request.but(retried=True), summary)

    def _report(self, model: str, thought: steps.Thought) -> None:
        state = self.state.spending(Amount.of(thought.usage, 0))
        actions = ("summarises its context",) if thought.compacted else tuple(call.summary for call in thought.calls)
        turn = TurnTaken(
            role=state.role,
            model=model,
            usage=thought.usage,
            seconds=state.unreported_seconds,
            head=thought.head,
            actions=actions[:20],
            fault=thought.fault,
            aside=state.job == "assist",
        )
        self._link.emit(turn)
        self._sitting.state = state.but(unreported_seconds=0, usage=state.usage + thought.usage)

    async def _recover(self, fault: ModelFault, estimated_tokens: int) -> None:
        route, label = self.state.route, self.state.model.label
        step, self._sitting.state, delay = recover(self.state, fault, estimated_tokens, workflow.time())
        if step == "advise":
            self._sitting.tell(fault.message)
        elif step == "fall back":
            self._sitting.note(f"falls back to {self.state.model.label}")
        elif step == "ask":
            blamed = fault.but(message=f"{label}: {_FOR_THE_OPERATOR.get(fault.kind, fault.message)}")
            response = await self._sitting.ask(WorkingModel(fault=blamed), blamed.message)
            self._sitting.state = self.state.routed(response.route)
        elif delay:
            self._sitting.note(f"tries again in {format_seconds(delay)}")
            await self._link.until(lambda: self.state.route != route, delay)

    def _misstep(self, advice: str) -> None:
        self._sitting.tell(advice)
        self._update(failures=0, missteps=self.state.missteps + 1)

    async def _leave(self) -> tuple[str, ...]:
        """End the session's processes. The Engineer's workspace stays, and every other role's is thrown away."""
        sitting = self._sitting
        if not self.state.opened or self.state.attended:
            return ()
        if self.state.job != "work":
            await sitting.close()
            return ()
        try:
            snapshot = await sitting.call(steps.SETTLE, sitting.place, "Take the last snapshot")
        except StepFailed as failure:
            if failure.trouble != "lost":
                raise
            self._update(workspace=self.state.workspace.next_epoch())
            return ()
        self._update(tree=snapshot.tree)
        return snapshot.notes
