"""What happens in each stage. Each returns the trigger that `core.mission.stages` turns into the next."""

from temporalio import workflow

from argus.core import activities
from argus.core.budget import Need
from argus.core.knowledge import Admit
from argus.core.mission import events as e
from argus.core.mission import verdicts
from argus.core.mission.attempts import RunResult
from argus.core.mission.commits import commits
from argus.core.mission.narration import evidence_line
from argus.core.mission.results import result_of
from argus.core.mission.stages import Trigger
from argus.core.mission.state import WHOLE
from argus.core.mission.verdicts import Ruling
from argus.core.plan.attempt_state import AttemptState
from argus.core.plan.compiler import PlanError, compile_plan
from argus.core.plan.graph import FAILURE, Task
from argus.core.session.proposals import Decide, ProposePlan
from argus.core.text import count
from argus.core.watch import handoffs
from argus.core.workspace import Delivery, Snapshot
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.amendments import ask_for_release
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.contract import ContractStage
from argus.workflows.mission.review import Reviews
from argus.workflows.mission.scheduler import Scheduler
from argus.workflows.mission.sessions import Objection
from argus.workflows.mission.state import Stop
from argus.workflows.mission.task_runner import TaskRunner
from argus.workflows.mission.watch import MissionWatch

MOST_PLANS = 30
_PLANNED_AT_ONCE = 4


class Stages:
    def __init__(self, ctx: MissionContext, authority: Authority, checks: Checks) -> None:
        self._ctx = ctx
        self._authority, self._checks = authority, checks
        self._task_runner = TaskRunner(ctx, authority)
        self._watcher = MissionWatch(ctx)
        self._reviews = Reviews(ctx, checks, self._watcher)
        self.scheduler = Scheduler(ctx, self._task_runner)
        self._sandbox_spec = ctx.mission.spec.sandbox_spec

    async def contract(self) -> Trigger:
        await ContractStage(self._ctx, self._authority).agree()
        return "agreed"

    async def allocation(self) -> Trigger:
        mission = self._ctx.mission
        request = activities.RetrieveKnowledge(
            project=mission.spec.project,
            sandbox_spec=self._sandbox_spec,
            base=mission.captured.tree,
            query=f"{mission.contract.intent[:4_000]}\n{mission.contract.objective[:4_000]}",
            tokens=mission.spec.policy.context.knowledge_tokens,
        )
        allocation = await self._ctx.call(
            activities.RETRIEVE_KNOWLEDGE, request, "Choose what earlier missions learned"
        )
        self._ctx.emit(e.KnowledgeAllocated(allocation=allocation))
        return "allocated"

    async def dispatch(self) -> Trigger:
        ctx = self._ctx
        if playbook := ctx.mission.spec.playbook:
            ctx.emit(e.PlanCompiled(plan=playbook))
            return "planned"
        # A small model's first plan only says the objective again.
        if (ctx.mission.one_task or ctx.mission.is_compact("planner")) and not ctx.mission.plans_made:
            objective = ctx.mission.contract.objective
            ctx.emit(e.PlanCompiled(plan=compile_plan(objective, [Task(id="work", goal=objective)], 1)))
            return "planned"
        if ctx.mission.plans_made >= MOST_PLANS and not ctx.mission.result:
            raise Stop("failed", f"{MOST_PLANS} plans did not meet the contract.")

        async def adopt(proposal: ProposePlan) -> None:
            tasks, at_once = [Task.of(each) for each in proposal.tasks], _PLANNED_AT_ONCE if proposal.parallel else 1
            try:
                plan = compile_plan(proposal.approach, tasks, at_once)
            except PlanError as error:
                raise Objection(error) from error
            await self._watcher.check_proposal(handoffs.of_plan(ctx.mission, proposal))
            ctx.emit(e.PlanCompiled(plan=plan, leads=proposal.leads))

        await ctx.sessions.consult("plan", ProposePlan, ctx.mission.seed or ctx.mission.tree, adopt)
        return "planned"

    async def execution(self) -> Trigger:
        """Tasks run side by side, and come up for judgement one at a time."""
        ctx = self._ctx
        if ctx.mission.attempt:
            return await self._revise()
        if failure := ctx.mission.planned.failure:
            raise Stop("failed", failure)
        if attempt_state := await self.scheduler.next_finished():
            return await self._take_up(attempt_state)
        if ctx.mission.planned.remaining:
            return "go_on"
        if ctx.mission.is_complete:
            self._conclude()
            return "complete"
        ctx.emit(e.PlanFinished(work=await ctx.describe(Snapshot(tree=ctx.mission.tree))))
        return "submitted"

    async def _take_up(self, attempt_state: AttemptState) -> Trigger:
        ctx, run_result, number = self._ctx, attempt_state.result, attempt_state.attempt.number
        if not attempt_state.task.edits:
            if run_result.failure:
                await self._watcher.trace(attempt_state.task, run_result.failure)
            self._settle(attempt_state.task, run_result, run_result.failure)
            return "go_on"
        if run_result.failure:
            work = await ctx.describe(Snapshot(tree=run_result.tree), since=attempt_state.start)
            ctx.emit(e.WorkLeft(attempt=number, run_result=run_result, work=work))
            return self._handed_in(run_result)
        merged = await self.scheduler.merge(attempt_state, ctx.mission.tree, [run_result.tree])
        conflicts = tuple(dict.fromkeys(run_result.conflicts + merged.conflicts))
        final = ctx.mission.planned.is_last_edit(attempt_state.task, run_result.outcome)
        attempt = attempt_state.attempt.but(run_result=run_result, final=final)
        work = await ctx.describe_submission(Snapshot(tree=merged.tree, notes=run_result.notes), attempt)
        ctx.emit(e.WorkLeft(attempt=number, run_result=run_result, work=work, conflicts=conflicts))
        return "go_on" if conflicts else "submitted"

    async def _revise(self) -> Trigger:
        ctx, attempt = self._ctx, self._ctx.mission.current
        run_result = await self._task_runner.revise(attempt)
        if run_result.failure and attempt.advised and attempt.run_result:  # the work was good enough without the advice
            assert attempt.work
            run_result = attempt.run_result.but(tree=attempt.work.tree, reusable=False, workspace=run_result.workspace)
        snapshot = Snapshot(tree=run_result.tree, notes=run_result.notes)
        work = await ctx.describe_submission(snapshot, attempt.but(run_result=run_result))
        ctx.emit(e.WorkLeft(attempt=attempt.number, run_result=run_result, work=work))
        return self._handed_in(run_result)

    def _handed_in(self, run_result: RunResult) -> Trigger:
        if not run_result.failure:
            return "submitted"
        self._ctx.emit(e.VerdictReached(verdict="reject", reason=run_result.failure))
        return "stalled"

    def _settle(self, task: Task, run_result: RunResult, failure: str = "") -> None:
        outcome, outputs = (FAILURE, {}) if failure else (run_result.outcome, run_result.outputs)
        self._ctx.emit(e.TaskSettled(task=task.id, outcome=outcome, outputs=outputs, reason=failure))
        self.scheduler.stop_unwanted()  # at once, or an effect that the route has dropped could still be approved

    def _conclude(self) -> None:
        if not (result := result_of(self._ctx.mission)):
            raise Stop("failed", "No check proves the result, so it would take a Reviewer, and review is off.")
        self._ctx.emit(e.ResultReached(result=result))

    async def inspection(self) -> Trigger:
        ctx = self._ctx
        by_checks = verdicts.before_checks(ctx.mission) or await self._verify()
        ruling = await self._watch(by_checks) or verdicts.on_untested_lines(ctx.mission) or await self._reviews.rule()
        if ruling.verdict == "accept":
            ruling = await ask_for_release(ctx) or ruling
        attempt = ctx.mission.current
        assert attempt.run_result
        ctx.emit(e.VerdictReached(verdict=ruling.verdict, reason=ruling.reason, advice=ruling.advice))
        if ruling.verdict == "accept" and attempt.task != WHOLE:
            self._settle(attempt.task, attempt.run_result)
        if ruling.verdict == "accept" and ctx.mission.is_complete:
            self._conclude()
        return ruling.verdict

    async def _verify(self) -> Ruling | None:
        ctx, attempt = self._ctx, self._ctx.mission.current
        assert attempt.work
        if attempt.inspection:
            return verdicts.on_evidence(ctx.mission, attempt.inspection)
        await ctx.budget.afford(Need())
        name = f"inspect-{attempt.number}-{attempt.revisions}"
        inspection = await self._checks.inspect(name, attempt.work.tree, final=attempt.final, task=attempt.task)
        ctx.emit(e.WorkInspected(inspection=inspection))
        return verdicts.on_evidence(ctx.mission, inspection)

    async def _watch(self, by_checks: Ruling | None) -> Ruling | None:
        attempt = self._ctx.mission.current
        if attempt.task != WHOLE and not attempt.review:
            await self._watcher.check_work(in_doubt=not by_checks or by_checks.verdict == "accept")
        return verdicts.on_findings(self._ctx.mission, by_checks)

    async def rollback(self) -> Trigger:
        """The next attempt opens a new workspace from the last accepted snapshot, which ends this one."""
        ctx = self._ctx
        if attempt := ctx.mission.attempt:
            assert attempt.run_result
            await self._watcher.trace(attempt.task, attempt.reason)
            ctx.emit(e.RolledBack(retry_if=verdicts.retry_condition(attempt)))
            if attempt.task == WHOLE:
                raise Stop("failed", f"The playbook ran to its end, and did not meet the contract. {attempt.reason}")
            if ctx.mission.spec.playbook:  # its routes decide, and no model is asked
                if ctx.mission.planned.failures[attempt.task.id] > ctx.mission.retries(attempt.task):
                    self._settle(attempt.task, attempt.run_result, attempt.reason)
                return "reroute"
        mission = ctx.mission
        await self.scheduler.stop_all()
        if mission.failures_in_a_row >= mission.spec.policy.max_attempts:
            attempts = count(mission.failures_in_a_row, "attempt")
            raise Stop("failed", f"{attempts} failed, which is the limit. {mission.rejected_routes[-1].reason}")

        async def adopt(decision: Decide) -> Trigger:
            if decision.undo_tasks > len(mission.accepted):
                raise Objection(f"undo_tasks is {decision.undo_tasks}, but {len(mission.accepted)} are accepted.")
            if decision.keep_patch and decision.undo_tasks:
                raise Objection("The rejected patch builds on the accepted tasks, so it cannot be kept without them.")
            ctx.emit(e.DecisionMade(decision=decision))
            if decision.decision == "stop":
                raise Stop("no_go", decision.reason)
            return "replan"

        return await ctx.sessions.consult("decide", Decide, mission.tree, adopt)

    async def gating(self) -> Trigger:
        """Try the lessons that the Reviewer admitted with its verdict. Only those that hold up are kept."""
        ctx, accepted = self._ctx, self._ctx.mission.accepted[-1]
        opinion = accepted.review.opinion if accepted.review else None
        chosen = []
        for index, lesson in enumerate(accepted.lessons):
            admitted, tried = opinion and index in opinion.admit, lesson.kind == "procedure"
            if admitted and (not tried or await self._authority.allows(lesson.runs, "to try a lesson")):
                chosen.append(lesson)
        if opinion and accepted.inspection and chosen:
            evidence = "; ".join([*map(evidence_line, accepted.inspection.evidence), f"the Reviewer: {opinion.reason}"])
            name = f"gate-{ctx.mission.attempts_made}"
            request = activities.GateLessons(
                sandbox_spec=self._sandbox_spec, name=name, work=accepted.work, lessons=tuple(chosen), evidence=evidence
            )
            gated = await ctx.call(activities.GATE_LESSONS, request, "Try the lessons")
            ctx.emit(e.LessonsGated(admitted=gated.admitted, refused=gated.refused))
        return "judged"

    async def admission(self) -> Trigger:
        ctx, mission = self._ctx, self._ctx.mission
        if mission.gated:
            change = Admit(lessons=mission.gated)
            request = activities.ReviseKnowledge(project=mission.spec.project, id=mission.gated[0].id, change=change)
            revised = await ctx.call(activities.REVISE_KNOWLEDGE, request, "Admit the lessons", uncancellable=True)
            ctx.emit(e.LessonsAdmitted(version=revised.version))
        if not mission.is_complete or self.scheduler.busy:
            return "next_task"
        improvable = mission.contract.keeps_improving and mission.tree != mission.unchanged_tree
        return "improve" if improvable and not mission.spec.playbook else "complete"

    async def delivery(self) -> Trigger:
        ctx, mission = self._ctx, self._ctx.mission
        if mission.result and mission.result.status == "answered":
            return "delivered"
        if not mission.delivery:
            request = activities.Deliver(
                sandbox_spec=self._sandbox_spec,
                base=mission.captured,
                commits=commits(mission),
                branch=mission.spec.branch,
                when=mission.stage_began_at or workflow.now(),  # the same time makes the same commits
                onto=mission.adopted,
            )
            ctx.emit(e.BranchDelivered(delivery=await self._deliver(request)))
        await self._authority.run_acceptance_effects()
        return "delivered"

    async def _deliver(self, request: activities.Deliver) -> Delivery:
        """The work has passed, so a failure to deliver it waits for the operator and does not end the mission."""
        ctx = self._ctx
        while True:
            try:
                return await ctx.call(activities.DELIVER, request, "Deliver the branch", uncancellable=True)
            except ActivityFailed as failure:
                kept = f"The work has passed: `argus diff {ctx.mission.id}` prints it, and a resume tries again."
                await ctx.waits.ask("question", f"{failure}\n{kept}")
