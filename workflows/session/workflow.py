"""The one agent loop. A turn has two halves: call the model, then run the tools that the gate lets through.

A session has no authority of its own. For more budget, a working model, an effect or a permission it asks its
mission, and waits. A chat's session answers one prompt, and asks the person at the terminal.
"""

from datetime import timedelta

from temporalio import workflow

from argus.core import activities, names
from argus.core.authority.permissions import RULINGS
from argus.core.budget import Amount
from argus.core.mission.events import ModelRetry, TurnTaken
from argus.core.models import ModelFault
from argus.core.session.proposals import Closing, Delegate, Reply
from argus.core.session.recovery import recover
from argus.core.session.state import (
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
from argus.workflows.calls import ActivityFailed, Interrupted, history_is_long
from argus.workflows.session.context import Halted, SessionContext
from argus.workflows.session.gate import Gate
from argus.workflows.session.hosts import ChatHost, MissionHost

_FOR_THE_OPERATOR = {
    "refused": "The model refused, or the provider's filter did.",
    "truncated": "Its replies keep running into the output limit.",
}


@workflow.defn(name=names.SESSION)
class SessionWorkflow:
    @workflow.init
    def __init__(self, session: Session) -> None:
        self._ctx = SessionContext(session, ChatHost if session.attended else MissionHost)
        self._calls, self._update = self._ctx.calls, self._ctx.update
        self._sub_agents = list(session.open_turn.sub_agents if session.open_turn else ())

    @property
    def state(self) -> Session:
        return self._ctx.state

    @workflow.run
    async def run(self, session: Session) -> SessionResult:
        result = await self._calls.run(
            self._converse(),
            on_cancel=lambda: self.direct(Directive(stop=True)),
            parent_delivers=lambda result: bool(result) and session.parent_delivers,
        )
        if result is None and not self._ctx.stopped:
            workflow.continue_as_new(self.state.but(outbox=self._calls.outbox))
        return (result or self.state.result(None, "The session was stopped.")).but(unsent=self._calls.outbox.unsent)

    @workflow.signal
    def respond(self, response: Response) -> None:
        self._ctx.responses[response.number] = response

    @workflow.signal
    def direct(self, directive: Directive) -> None:
        self._ctx.stopped |= directive.stop
        if directive.paused is not None:
            self._update(paused=directive.paused)
        if directive.route:
            self._ctx.state = self.state.routed(directive.route)
        if directive.guidance:
            self._update(guidance=(*self.state.guidance, directive.guidance))

    async def _converse(self) -> SessionResult | None:
        """Take turns until the role proposes or stalls. None means that it is time to continue as new."""
        try:
            await self._begin()
            while not history_is_long():
                proposal = await self._turn()
                if (proposal and await self._may_stop()) or (not proposal and self.state.stall):
                    notes = await self._ctx.host.finish()
                    return self.state.result(proposal, "" if proposal else self.state.stall or "").but(notes=notes)
        except Interrupted:
            pass
        except Halted as halt:
            return self.state.result(None, str(halt))
        except ActivityFailed as failure:
            return self.state.result(None, str(failure)).but(broken=failure.kind != "input")
        except Exception as error:  # left alone, it would fail the workflow task for ever, unseen
            return self.state.result(None, f"A fault in Argus ended the session: {error!r}").but(broken=True)
        return None

    async def _begin(self) -> None:
        """A prompt enters the conversation only once the hooks have let it."""
        ctx, source, prompt = self._ctx, self.state.source, self.state.prompt
        for notice in self.state.thread.notices:
            ctx.note(notice)
        self._update(source="", prompt="", thread=self.state.thread.but(notices=()))
        if source:
            await ctx.hook("SessionStart", {"source": source})
        if prompt and (hook_result := await ctx.hook("UserPromptSubmit", {"prompt": prompt})).blocks:
            raise Halted(f"A hook blocked the prompt: {hook_result.reason}")
        if prompt:
            ctx.host.accept_prompt(prompt)

    async def _turn(self) -> Closing | None:
        await self._ctx.wait(lambda: not self.state.paused)
        if self.state.job != "assist":
            for text in self.state.guidance:
                self._ctx.tell(f"Guidance from the user:\n{text}", pinned=True)
            self._update(guidance=())
        model_result = await self._next_reply()
        if model_result.said is not None or (self.state.job == "compact" and model_result.compacted):
            return Reply(text=model_result.said or "")
        if not model_result.calls:
            return None
        proposal = await Gate(self._ctx, self._delegate).admit(model_result.calls)
        if not proposal and (warning := self.state.warning):
            self._ctx.tell(warning)
        return proposal

    async def _may_stop(self) -> bool:
        refused = self.state.stops_refused
        if self.state.job not in ("work", "chat") or refused >= MOST_STOPS_REFUSED:
            return True
        hook_result = await self._ctx.hook("Stop", {"stop_hook_active": refused > 0})
        if hook_result.blocks:
            self._ctx.note(f"A Stop hook sends it back: {hook_result.reason}")
            self._ctx.tell(f"The user's hook says that you are not done yet:\n{hook_result.reason}")
            self._update(stops_refused=refused + 1)
        return not hook_result.blocks

    async def _delegate(self, request: Delegate) -> Response:
        """A sub-agent takes turns in this same session, so it meets the same gate and spends the same budget."""
        if self._sub_agents:
            begun = self._sub_agents.pop(0)
            thread = begun.thread
            self._update(calls=begun.next_key, open_turn=begun.turn)
        else:
            fork = activities.BriefSubAgent(thread=self.state.thread, tree=self.state.tree, prompt=request.prompt)
            thread = await self._ctx.call(activities.BRIEF_SUB_AGENT, fork, "Brief a sub-agent")
        outer = self.state
        inner = self._ctx.state = outer.delegating(thread)
        reply = None
        try:
            while not (reply or self.state.stall):
                reply = await self._turn()
        except Exception:
            self._ctx.state = self.state.back_in(outer, inner)
            raise
        stall, self._ctx.state = self.state.stall, self.state.back_in(outer, inner)
        return Response(text=reply.text) if isinstance(reply, Reply) else Response(granted=False, text=stall or "")

    # The model's half of a turn

    async def _next_reply(self) -> activities.ModelResult:
        """The model is not asked again for a turn that an earlier run left open."""
        turn = self.state.open_turn or OpenTurn()
        self._update(open_turn=None)
        if turn.calls or turn.said is not None:
            return activities.ModelResult(head=self.state.thread.head, calls=turn.calls, said=turn.said)
        return await self._ask_model(retried=turn.called)

    async def _ask_model(self, *, retried: bool) -> activities.ModelResult:
        key, state = self._ctx.key(), self.state
        model = state.model
        request = activities.ModelRequest(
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
        model_result = await self._call_model(request, f"{state.role.capitalize()} thinks ({model.name})")
        self._update(thread=state.thread.but(head=model_result.head, pending=()))
        if model_result.usage.tokens or not model_result.need:
            self._report(model.label, model_result)
        if model_result.need:
            if self.state.allowance and self.state.allowance.lacks(model_result.need.least):
                self._update(exhausted=True)
            else:
                await self._ctx.host.ask(MoreBudget(need=model_result.need), "The budget for one prompt is spent.")
            return model_result
        if model_result.fault and self.state.route != state.route:
            return model_result  # the operator has switched models meanwhile, so the fault no longer applies
        if model_result.fault:
            await self._recover(model_result.fault, model_result.estimated_tokens)
        elif model_result.calls or model_result.said is not None:
            self._update(failures=0, overflows=0, missteps=0, refused=False, returns=0, turns=state.turns + 1)
        elif not model_result.compacted:
            self._misstep(f"A reply with no tool call does nothing. Use a tool, or {state.how_to_finish}.")
        return model_result

    async def _call_model(self, request: activities.ModelRequest, summary: str) -> activities.ModelResult:
        """The workspace's worker has the transcript in memory, but any other will do."""
        try:
            return await self._ctx.call(activities.CALL_MODEL, request, summary, near=self.state.workspace)
        except ActivityFailed as failure:
            if failure.kind != "lost":
                raise
        self._ctx.note("lost its worker, and goes on elsewhere from the last snapshot")
        self._ctx.release_workspace()
        return await self._ctx.call(activities.CALL_MODEL, request.but(retried=True), summary)

    def _report(self, model: str, model_result: activities.ModelResult) -> None:
        state = self.state.spending(Amount.of(model_result.usage, 0))
        actions = (
            ("summarises its context",)
            if model_result.compacted
            else tuple(call.summary for call in model_result.calls)
        )
        turn = TurnTaken(
            role=state.role,
            model=model,
            usage=model_result.usage,
            seconds=state.unreported_seconds,
            head=model_result.head,
            actions=actions[:20],
            fault=model_result.fault,
            aside=state.job == "assist",
        )
        self._calls.emit(turn)
        self._ctx.state = state.but(unreported_seconds=0, usage=state.usage + model_result.usage)

    async def _recover(self, fault: ModelFault, estimated_tokens: int) -> None:
        route, label = self.state.route, self.state.model.label
        step, self._ctx.state, delay = recover(self.state, fault, estimated_tokens, workflow.time())
        if step == "advise":
            self._ctx.tell(fault.message)
        elif step == "fall back":
            self._ctx.note(f"falls back to {self.state.model.label}")
        elif step == "ask":
            blamed = fault.but(message=f"{label}: {_FOR_THE_OPERATOR.get(fault.kind, fault.message)}")
            response = await self._ctx.host.ask(WorkingModel(fault=blamed), blamed.message)
            self._ctx.state = self.state.routed(response.route)
        elif step == "sleep":
            limit = ModelFault(kind="transient", message=f"{self.state.model.label} has reached a usage limit.")
            await self._ctx.host.sleep(limit, delay)
        elif delay:
            due = workflow.now() + timedelta(seconds=delay)
            retry = ModelRetry(model=label, cause=fault.message, failures=self.state.failures, at=due)
            self._ctx.note(f"tries again in {format_seconds(delay)}", retry)
            await self._calls.until(lambda: self.state.route != route, delay)

    def _misstep(self, advice: str) -> None:
        self._ctx.tell(advice)
        self._update(failures=0, missteps=self.state.missteps + 1)
