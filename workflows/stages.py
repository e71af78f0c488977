"""What happens in each stage. Each returns the trigger that `core.stages` turns into the next."""

from collections.abc import Awaitable, Callable

from temporalio import workflow

from argus.core import events as e
from argus.core import steps, verdicts, watch_handoffs
from argus.core.budget import Need
from argus.core.commits import commits
from argus.core.compiler import PlanError, compile_plan
from argus.core.guardian import Guardian
from argus.core.knowledge import Admit
from argus.core.mission import WHOLE
from argus.core.narration import evidence_line
from argus.core.plan import FAILURE, Task
from argus.core.proposals import Decide, GiveVerdict, ProposePlan
from argus.core.results import result_of
from argus.core.stages import Stage, Trigger
from argus.core.text import count
from argus.core.verdicts import Ruling
from argus.core.work import Product
from argus.core.workspace import Delivery, Snapshot
from argus.workflows.amendments import ask_for_release
from argus.workflows.authority import Authority
from argus.workflows.checks import Checks
from argus.workflows.contracting import Contracting
from argus.workflows.crew import Crew
from argus.workflows.desk import Desk, Objection, Stop
from argus.workflows.hands import Hands
from argus.workflows.link import StepFailed
from argus.workflows.lookout import Lookout

MOST_PLANS = 30
_PLANNED_AT_ONCE = 4


class Stages:
    def __init__(self, desk: Desk, authority: Authority, checks: Checks) -> None:
        self._desk = desk
        self._authority, self._checks = authority, checks
        self._hands = Hands(desk, authority)
        self._lookout = Lookout(desk)
        self.crew = Crew(desk, self._hands)
        self._site = desk.mission.charter.site

    def __getitem__(self, stage: Stage) -> Callable[[], Awaitable[Trigger]]:
        handler: Callable[[], Awaitable[Trigger]] = getattr(self, stage)
        return handler

    async def contract(self) -> Trigger:
        await Contracting(self._desk, self._authority).agree()
        return "agreed"

    async def allocation(self) -> Trigger:
        mission = self._desk.mission
        request = steps.Retrieve(
            project=mission.charter.project,
            site=self._site,
            base=mission.captured.tree,
            query=f"{mission.contract.intent[:4_000]}\n{mission.contract.objective[:4_000]}",
            tokens=mission.charter.policy.context.knowledge_tokens,
        )
        allocation = await self._desk.call(steps.RETRIEVE, request, "Choose what earlier missions learned")
        self._desk.emit(e.KnowledgeAllocated(allocation=allocation))
        return "allocated"

    async def dispatch(self) -> Trigger:
        desk = self._desk
        if playbook := desk.mission.charter.playbook:
            desk.emit(e.PlanCompiled(plan=playbook))
            return "planned"
        if desk.mission.plans_made >= MOST_PLANS and not desk.mission.result:
            raise Stop("failed", f"{MOST_PLANS} plans did not meet the contract.")

        async def adopt(proposal: ProposePlan) -> None:
            tasks, at_once = [Task.of(each) for each in proposal.tasks], _PLANNED_AT_ONCE if proposal.parallel else 1
            try:
                plan = compile_plan(proposal.approach, tasks, at_once)
            except PlanError as error:
                raise Objection(error) from error
            await self._lookout.hear(watch_handoffs.of_plan(desk.mission, proposal))
            desk.emit(e.PlanCompiled(plan=plan))

        await desk.consult("plan", ProposePlan, desk.mission.seed or desk.mission.tree, adopt)
        return "planned"

    async def execution(self) -> Trigger:
        """Tasks run side by side, and come up for judgement one at a time."""
        desk = self._desk
        if desk.mission.attempt:
            return await self._revise()
        if failure := desk.mission.planned.failure:
            raise Stop("failed", failure)
        if guardian := await self.crew.next_finished():
            return await self._take_up(guardian)
        if desk.mission.planned.remaining:
            return "go_on"
        if desk.mission.is_complete:
            self._conclude()
            return "complete"
        desk.emit(e.PlanFinished(work=await desk.describe(Snapshot(tree=desk.mission.tree))))
        return "submitted"

    async def _take_up(self, guardian: Guardian) -> Trigger:
        desk, product, number = self._desk, guardian.result, guardian.attempt.number
        if not guardian.task.edits:
            if product.failure:
                await self._lookout.trace(guardian.task, product.failure)
            self._settle(guardian.task, product, product.failure)
            return "go_on"
        if product.failure:
            work = await desk.describe(Snapshot(tree=product.tree), since=guardian.start)
            desk.emit(e.WorkLeft(attempt=number, product=product, work=work))
            return self._handed_in(product)
        merged = await self.crew.merge(guardian, desk.mission.tree, [product.tree])
        conflicts = tuple(dict.fromkeys(product.conflicts + merged.conflicts))
        work = await desk.describe(Snapshot(tree=merged.tree, notes=product.notes))
        desk.emit(e.WorkLeft(attempt=number, product=product, work=work, conflicts=conflicts))
        return "go_on" if conflicts else "submitted"

    async def _revise(self) -> Trigger:
        desk, attempt = self._desk, self._desk.mission.current
        product = await self._hands.remake(attempt)
        work = await desk.describe(Snapshot(tree=product.tree, notes=product.notes), conflicts=attempt.conflicts)
        desk.emit(e.WorkLeft(attempt=attempt.number, product=product, work=work))
        return self._handed_in(product)

    def _handed_in(self, product: Product) -> Trigger:
        if not product.failure:
            return "submitted"
        self._desk.emit(e.VerdictReached(verdict="reject", reason=product.failure))
        return "stalled"

    def _settle(self, task: Task, product: Product, failure: str = "") -> None:
        outcome, outputs = (FAILURE, {}) if failure else (product.outcome, product.outputs)
        self._desk.emit(e.TaskSettled(task=task.id, outcome=outcome, outputs=outputs, reason=failure))
        self.crew.stop_unwanted()  # at once, or an effect that the route has dropped could still be approved

    def _conclude(self) -> None:
        if not (result := result_of(self._desk.mission)):
            raise Stop("failed", "No check proves the result, so it would take a Reviewer, and review is off.")
        self._desk.emit(e.ResultReached(result=result))

    async def inspection(self) -> Trigger:
        desk = self._desk
        by_checks = verdicts.before_checks(desk.mission) or await self._verify()
        ruling = await self._watch(by_checks) or await self._review()
        if ruling.verdict == "accept":
            ruling = await ask_for_release(desk) or ruling
        attempt = desk.mission.current
        assert attempt.product
        desk.emit(e.VerdictReached(verdict=ruling.verdict, reason=ruling.reason))
        if ruling.verdict == "accept" and attempt.task != WHOLE:
            self._settle(attempt.task, attempt.product)
        if ruling.verdict == "accept" and desk.mission.is_complete:
            self._conclude()
        return ruling.verdict

    async def _verify(self) -> Ruling | None:
        desk, attempt = self._desk, self._desk.mission.current
        assert attempt.work
        if attempt.inspection:
            return verdicts.on_evidence(desk.mission, attempt.inspection)
        await desk.afford(Need())
        name = f"inspect-{attempt.number}-{attempt.revisions}"
        inspection = await self._checks.inspect(name, attempt.work.tree, final=attempt.final, task=attempt.task)
        desk.emit(e.WorkInspected(inspection=inspection))
        return verdicts.on_evidence(desk.mission, inspection)

    async def _watch(self, by_checks: Ruling | None) -> Ruling | None:
        attempt = self._desk.mission.current
        if attempt.task != WHOLE and not attempt.review:
            await self._lookout.see_work(in_doubt=not by_checks or by_checks.verdict == "accept")
        return verdicts.on_findings(self._desk.mission, by_checks)

    async def _review(self) -> Ruling:
        desk, work = self._desk, self._desk.mission.current.work
        assert work
        if not (review := desk.mission.current.review):
            desk.emit(e.ReviewRouted(review=(review := verdicts.route_review(desk.mission))))
        if review.opinion:
            return verdicts.on_opinion(desk.mission, review.opinion)
        if not review.independent:
            return Ruling("accept", "The checks raise nothing against it.")

        async def adopt(opinion: GiveVerdict) -> Ruling:
            await self._lookout.hear(watch_handoffs.of_review(desk.mission, opinion))
            desk.emit(e.WorkReviewed(opinion=opinion))
            return verdicts.on_opinion(desk.mission, opinion)

        return await desk.consult("review", GiveVerdict, work.tree, adopt)

    async def rollback(self) -> Trigger:
        """The next attempt opens a new workspace from the last accepted snapshot, which ends this one."""
        desk = self._desk
        if attempt := desk.mission.attempt:
            assert attempt.product
            await self._lookout.trace(attempt.task, attempt.reason)
            desk.emit(e.RolledBack(retry_if=verdicts.retry_condition(attempt)))
            if attempt.task == WHOLE:
                raise Stop("failed", f"The playbook ran to its end, and did not meet the contract. {attempt.reason}")
            if desk.mission.charter.playbook:  # its routes decide, and no model is asked
                if desk.mission.planned.failures[attempt.task.id] > desk.mission.retries(attempt.task):
                    self._settle(attempt.task, attempt.product, attempt.reason)
                return "reroute"
        mission = desk.mission
        await self.crew.stand_down()
        if mission.failures_in_a_row >= mission.charter.policy.max_attempts:
            attempts = count(mission.failures_in_a_row, "attempt")
            raise Stop("failed", f"{attempts} failed, which is the limit. {mission.rejected_routes[-1].reason}")

        async def adopt(decision: Decide) -> Trigger:
            if decision.undo_tasks > len(mission.accepted):
                raise Objection(f"undo_tasks is {decision.undo_tasks}, but {len(mission.accepted)} are accepted.")
            if decision.keep_patch and decision.undo_tasks:
                raise Objection("The rejected patch builds on the accepted tasks, so it cannot be kept without them.")
            desk.emit(e.DecisionMade(decision=decision))
            if decision.decision == "stop":
                raise Stop("no_go", decision.reason)
            return "replan"

        return await desk.consult("decide", Decide, mission.tree, adopt)

    async def gating(self) -> Trigger:
        """The Reviewer chose among the lessons with its verdict. What it chose must still stand up."""
        desk, accepted = self._desk, self._desk.mission.accepted[-1]
        opinion = accepted.review.opinion if accepted.review else None
        chosen = []
        for index, lesson in enumerate(accepted.lessons):
            admitted, tried = opinion and index in opinion.admit, lesson.kind == "procedure"
            if admitted and (not tried or await self._authority.allows(lesson.runs, "to try a lesson")):
                chosen.append(lesson)
        if opinion and accepted.inspection and chosen:
            evidence = "; ".join([*map(evidence_line, accepted.inspection.evidence), f"the Reviewer: {opinion.reason}"])
            name = f"gate-{desk.mission.attempts_made}"
            request = steps.Gate(
                site=self._site, name=name, work=accepted.work, lessons=tuple(chosen), evidence=evidence
            )
            gated = await desk.call(steps.GATE, request, "Try the lessons")
            desk.emit(e.LessonsGated(admitted=gated.admitted, refused=gated.refused))
        return "judged"

    async def admission(self) -> Trigger:
        desk, mission = self._desk, self._desk.mission
        if mission.gated:
            change = Admit(lessons=mission.gated)
            request = steps.Revise(project=mission.charter.project, id=mission.gated[0].id, change=change)
            revised = await desk.call(steps.REVISE, request, "Admit the lessons", steady=True)
            desk.emit(e.LessonsAdmitted(version=revised.version))
        if not mission.is_complete or self.crew.busy:
            return "next_task"
        improvable = mission.contract.keeps_improving and mission.tree != mission.unchanged_tree
        return "improve" if improvable and not mission.charter.playbook else "complete"

    async def delivery(self) -> Trigger:
        desk, mission = self._desk, self._desk.mission
        if mission.result and mission.result.status == "answered":
            return "delivered"
        if not mission.delivery:
            request = steps.Deliver(
                site=self._site,
                base=mission.captured,
                commits=commits(mission),
                branch=mission.charter.branch,
                when=mission.stage_began_at or workflow.now(),  # the same time makes the same commits
            )
            desk.emit(e.BranchDelivered(delivery=await self._deliver(request)))
        await self._authority.run_acceptance_effects()
        return "delivered"

    async def _deliver(self, request: steps.Deliver) -> Delivery:
        """The work has passed, so whatever keeps it from its branch is waited out."""
        desk = self._desk
        while True:
            try:
                return await desk.call(steps.DELIVER, request, "Deliver the branch", steady=True)
            except StepFailed as failure:
                kept = f"The work has passed: `argus diff {desk.mission.id}` prints it, and a resume tries again."
                await desk.waits.ask("question", f"{failure}\n{kept}")
