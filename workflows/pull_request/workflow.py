"""The pull request: the one writer of all that Argus puts on a forge. It takes one step at a time, as `rules` says."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from temporalio import workflow

from argus.core import activities as mission_activities
from argus.core import names
from argus.core.authority.waits import Answer, Approve, Resume
from argus.core.knowledge import Propose
from argus.core.mission import events as e
from argus.core.mission.state import MissionInput
from argus.core.pull_request import activities, events, rules
from argus.core.pull_request.rounds import lessons
from argus.workflows import children
from argus.workflows.calls import ActivityFailed, history_is_long
from argus.workflows.mission.campaign_reports import report_to_campaign
from argus.workflows.pull_request import publishing, rounds
from argus.workflows.pull_request.context import PullRequestContext
from argus.workflows.signals import ignoring_malformed, take_over

_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 900
_MOST_FAILURES_BEFORE_IT_IS_OPEN = 8
_WINDING_UP_SECONDS = 2


async def _finish(ctx: PullRequestContext) -> None:
    mission, seen = ctx.mission, ctx.state.observation
    if seen and seen.request.state == "merged" and seen.comments:
        change = Propose(lessons=tuple(lessons(mission.id, seen.comments)))
        request = mission_activities.ReviseKnowledge(project=mission.spec.project, id=mission.workflow, change=change)
        with suppress(ActivityFailed):
            await ctx.call(mission_activities.REVISE_KNOWLEDGE, request, "Propose lessons from the review")
    for wait in ctx.mission.waits:
        ctx.emit(e.WaitClosed(wait=wait, answer=Answer(reply="withdrawn")))
    ctx.emit(events.FollowingEnded(reason=rules.why_to_stop(ctx.state, workflow.now())))


_STEPS: dict[rules.Step, Callable[[PullRequestContext], Awaitable[None]]] = {
    "push": publishing.push,
    "open": publishing.open_request,
    "reply": publishing.reply,
    "merge": rounds.merge,
    "revise": rounds.revise,
    "collect": rounds.collect,
    "settle": rounds.settle,
    "excuse": rounds.excuse,
    "finish": _finish,
}


@workflow.defn(name=names.PULL_REQUEST)
class PullRequestWorkflow:
    @workflow.init
    def __init__(self, given: MissionInput) -> None:
        self._ctx = PullRequestContext(given)
        self._digest = ""
        self._settled = False
        """Whether the last look at the forge found nothing new."""
        self._failures = 0

    @workflow.run
    async def run(self, given: MissionInput) -> None:
        ctx = self._ctx
        for wait in ctx.mission.waits.values():
            ctx.in_background(ctx.waits.answer_to(wait))
        take_over(self, given.restart.signals)
        await ctx.calls.run(self._work(), on_cancel=self.cancel)
        if not ctx.state.ending:
            workflow.continue_as_new(MissionInput(start=ctx.mission, outbox=ctx.calls.outbox))
        await report_to_campaign(ctx.mission)
        await children.start_archive()

    async def _work(self) -> None:
        ctx = self._ctx
        while not ctx.state.ending and not history_is_long():
            try:
                await self._advance()
            except ActivityFailed as failure:
                await self._after_failure(failure)
            except Exception as error:  # left alone, it would fail the workflow task for ever, unseen
                ctx.emit(events.FollowingEnded(reason=f"A fault in Argus: {error!r}"))

    async def _advance(self) -> None:
        """Take the next step. If there is none, or a round is still at work, look at the forge after a pause."""
        ctx = self._ctx
        if step := rules.next_step(ctx.state, workflow.now(), waiting=bool(ctx.mission.waits), settled=self._settled):
            await _STEPS[step](ctx)
            if step != "collect":
                self._succeeded()
            if step != "collect" or not ctx.state.round or ctx.state.round.outcome:
                return
        if rules.why_to_stop(ctx.state, workflow.now()):
            await workflow.sleep(_WINDING_UP_SECONDS)
            return
        usual, waiting = ctx.destination.forge.poll_seconds, bool(ctx.mission.waits)
        pause = rules.poll_seconds(ctx.state, usual, workflow.now(), waiting=waiting) if ctx.state.request else None
        is_unseen = ctx.state.request and not ctx.state.observation and not waiting
        if is_unseen or not await self._pause(pause):
            await self._observe()

    async def _pause(self, seconds: float | None) -> bool:
        """True if the user cut it short."""
        before = self._ctx.mission
        return await self._ctx.calls.until(lambda: self._ctx.mission is not before, seconds)

    async def _observe(self) -> None:
        ctx, known = self._ctx, self._digest if self._ctx.state.observation else ""
        request = activities.Observe(
            **ctx.on_forge, branch=ctx.branch, number=ctx.request.number, handled=ctx.state.handled, known=known
        )
        change = await ctx.call(activities.OBSERVE, request, "Look at the pull request")
        self._digest, before = change.digest, ctx.state.observation
        if change.observation and change.observation != before:
            ctx.emit(events.Observed(observation=change.observation))
        self._settled = bool(before and ctx.state.observation and before.is_like(ctx.state.observation))
        self._succeeded()

    def _succeeded(self) -> None:
        self._failures = 0
        if self._ctx.state.trouble:
            self._ctx.emit(events.TroubleChanged(trouble=""))

    async def _after_failure(self, failure: ActivityFailed) -> None:
        """A forge that is away is tried again. Anything else is the user's to mend."""
        ctx = self._ctx
        self._failures += 1
        will_pass = failure.kind == "unavailable"
        if will_pass and (ctx.state.request or self._failures < _MOST_FAILURES_BEFORE_IT_IS_OPEN):
            if not ctx.state.trouble:
                ctx.emit(events.TroubleChanged(trouble=str(failure)))
            back_off = min(_FIRST_PAUSE_SECONDS * 2 ** min(self._failures - 1, 20), _LONGEST_PAUSE_SECONDS)
            await self._pause(max(back_off, failure.retry_after_seconds))
        elif not ctx.mission.waits:
            self._failures = 0
            ctx.ask("question", f"{failure}\nThe work is kept on {ctx.branch}. A resume reads the token afresh.")
        else:
            await self._pause(_FIRST_PAUSE_SECONDS)

    @workflow.signal
    @ignoring_malformed
    def approve(self, approval: str | Approve) -> None:
        self._ctx.waits.answer(approval if isinstance(approval, str) else approval.wait, Answer(reply="approve"))

    @workflow.signal
    @ignoring_malformed
    def deny(self, wait: str) -> None:
        self._ctx.waits.answer(wait, Answer(reply="deny"))

    @workflow.signal
    @ignoring_malformed
    def resume(self, resume: Resume | None = None) -> None:
        if not self._ctx.state.ending:
            self._ctx.waits.resume(resume or Resume())
            self._ctx.in_background(rounds.pass_on(self._ctx, resume or Resume()))

    @workflow.signal
    @ignoring_malformed
    def update(self) -> None:
        self._record(events.UpdateWanted())

    @workflow.signal
    @ignoring_malformed
    def cancel(self) -> None:
        self._record(events.StopWanted(reason="The operator stopped Argus from following it."))

    def _record(self, event: events.PullRequestEvent) -> None:
        if not self._ctx.state.ending:
            self._ctx.emit(event)
