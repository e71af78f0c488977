"""The watch in a mission: it looks at each handoff, has the doubtful ones explained, and traces failures.

All of it only adds evidence, so no trouble of its own stops the mission, or makes it wait for the operator.
"""

from contextlib import suppress

from argus.core import activities
from argus.core.activities import ActivitySpec, In, Out
from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.mission.evidence import Finding
from argus.core.plan.graph import Task
from argus.core.session.proposals import Explain
from argus.core.text import headline
from argus.core.watch import blame, handoffs
from argus.core.watch.findings import MOST_INVESTIGATIONS, investigators_share, unseen
from argus.core.watch.handoffs import StepOutput
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.sessions import Objection

_INVESTIGATION_SECONDS = 90


class MissionWatch:
    def __init__(self, ctx: MissionContext) -> None:
        self._ctx = ctx

    async def check_proposal(self, step_output: StepOutput) -> None:
        """Inspect a role's proposal. A critical finding sends it back to that role."""
        if critical := [each.message for each in await self._look(step_output) if each.severity == "critical"]:
            raise Objection("\n".join(critical))

    async def check_work(self, *, in_doubt: bool) -> None:
        """Work that the checks have already turned down is not worth an investigation."""
        await self._look(handoffs.of_work(self._ctx.mission), in_doubt=in_doubt)

    async def trace(self, task: Task, reason: str) -> None:
        ctx = self._ctx
        with suppress(ActivityFailed):
            for _ in range(blame.MOST_PROBES_FOR_A_FAILURE):
                if not (request := blame.next_probe(ctx.mission)):
                    break
                inspection = await self._call(
                    activities.INSPECT, request, "Run the failing check on an earlier snapshot"
                )
                ctx.emit(e.SnapshotProbed(evidence=inspection.evidence[0]))
        ctx.emit(e.CulpritNamed(blame=blame.for_failure(ctx.mission, task, reason)))

    async def _look(self, step_output: StepOutput, *, in_doubt: bool = True) -> list[Finding]:
        ctx, spec = self._ctx, self._ctx.mission.spec
        may_ask = in_doubt and spec.watch.investigate and ctx.mission.investigations < MOST_INVESTIGATIONS
        request = activities.WatchHandoff(
            sandbox_spec=spec.sandbox_spec,
            project=spec.project,
            policy=spec.watch,
            step_output=step_output,
            may_ask=may_ask,
        )
        try:
            seen = await self._call(activities.WATCH_HANDOFF, request, f"Watch the {step_output.kind}")
        except ActivityFailed as failure:
            seen = activities.HandoffFindings(findings={step_output.kind: (unseen(str(failure)),)})
        for kind in step_output.kinds:
            ctx.emit(e.HandoffWatched(step=step_output.step, handoff=kind, findings=seen.findings.get(kind, ())))
        if seen.doubt:
            await self._investigate(request, seen.doubt)
        return [finding for findings in seen.findings.values() for finding in findings]

    async def _investigate(self, look: activities.WatchHandoff, doubt: activities.UnsureFinding) -> None:
        ctx, event = self._ctx, e.DoubtInvestigated(step=look.step_output.step, handoff=doubt.handoff)
        with suppress(ActivityFailed):
            if opinion := await self._ask(doubt):
                event = event.but(explanation=headline(opinion.explanation, 600))
                if proposal := opinion.signature:
                    good = tuple(each.summary for each in ctx.mission.accepted[-10:])
                    request = activities.LearnSignature(look=look, proposal=proposal, output=doubt.text, good=good)
                    learned = await self._call(activities.LEARN_SIGNATURE, request, "Propose a signature")
                    event = event.but(candidate=learned.candidate)
        ctx.emit(event)

    async def _ask(self, doubt: activities.UnsureFinding) -> Explain | None:
        """One call, with no retry and no fallback. It is not made if it might cost more than its share."""
        ctx, mission = self._ctx, self._ctx.mission
        name, model = f"{mission.id}-investigator-{mission.investigations + 1}", mission.route("reviewer")[0]
        request = activities.ModelRequest(
            key=f"{name}/0",
            mission=mission.id,
            job="investigate",
            thread=doubt.thread,
            model=model.but(deadline_seconds=min(model.deadline_seconds, _INVESTIGATION_SECONDS)),
            room=ctx.budget.reserve(name, investigators_share(mission.budget)),
            context=mission.spec.policy.context.but(ledger=False),
        )
        model_result = activities.ModelResult(head=doubt.thread.head)
        try:
            model_result = await self._call(activities.CALL_MODEL, request, f"Investigator thinks ({model.name})")
        finally:
            ctx.emit(e.BudgetSpent(session=name, amount=Amount.of(model_result.usage, 0)))
        if not model_result.need:
            turn = e.TurnTaken(
                role="reviewer", model=model.label, usage=model_result.usage, seconds=0, head=model_result.head
            )
            ctx.calls.emit(turn.but(actions=("investigates a finding",), fault=model_result.fault, aside=True))
        return next((call.proposal for call in model_result.calls if isinstance(call.proposal, Explain)), None)

    async def _call(self, activity: ActivitySpec[In, Out], request: In, summary: str) -> Out:
        return self._ctx.budget.charged(await self._ctx.calls.call(activity, request, summary))
