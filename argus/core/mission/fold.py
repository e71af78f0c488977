"""How each event changes a mission. The workflow decides from this fold and the journal shows it, so they agree."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import reduce
from typing import assert_never

from argus.core.authority.leases import Lease
from argus.core.mission import events as e
from argus.core.mission.attempts import Attempt, RejectedRoute, ReviewerTest, RunResult
from argus.core.mission.draft import Draft
from argus.core.mission.stages import STAGE_MARK, Stage, advance
from argus.core.mission.state import WHOLE, Mission
from argus.core.plan.attempt_state import AttemptState
from argus.core.plan.graph import FAILURE
from argus.core.plan.progress import PlanProgress
from argus.core.plan.workspace_pool import WorkspacePool
from argus.core.pull_request import events as pull_request
from argus.core.session.proposals import Decide, Submit
from argus.core.watch.findings import explaining, noting

_CONFLICT = "It conflicts with work that was merged in the meantime."
_UNJUDGED = "The mission ended before this work was judged."
_UNFINISHED = "The mission ended in the middle of this work, and it has not been checked."
_ONLY_ACCEPTED = "These tasks were accepted, but the mission ended before the rest."


def fold(mission: Mission, event: e.MissionEvent, at: datetime) -> Mission:  # noqa: C901 - a table, in effect
    if isinstance(event, pull_request.PullRequestEvent):
        return _with_pull_request(mission, event, at)
    match event:
        case e.MissionStarted():
            return Mission.begun(event.spec, at)
        case e.StageEnded():
            return _entering(mission, advance(mission.stage, event.trigger)).but(stage_began_at=at)
        case e.WorkInherited(standing=standing):
            inherited = standing.but(stage=mission.stage, guidance=standing.guidance + mission.guidance)
            return _entering(mission.but(**dict(inherited)), standing.stage)
        case e.BaseCaptured():
            return mission.but(base=event.base)
        case e.BranchAdopted():
            return mission.but(adopted=event.branch)
        case e.BaselineMeasured(of_tasks=True):
            return mission.but(task_baseline=event.baseline)
        case e.BaselineMeasured(baseline=baseline):
            checks = mission.contract.checks if baseline.checks is None else baseline.checks
            baseline = baseline.but(notes=tuple(dict.fromkeys(mission.baseline.notes + baseline.notes)))
            return mission.but(baseline=baseline, contract=mission.contract.but(checks=checks))
        case e.ContractAgreed():
            contract = event.contract.but(intent=mission.contract.intent)
            return mission.but(contract=contract, agreed=True, one_task=event.one_task, leads=event.leads)
        case e.AmendmentRequested():
            contract = mission.contract.but(
                provisional=tuple(dict.fromkeys(mission.contract.provisional + event.globs))
            )
            return mission.but(contract=contract, requested_amendments=(*mission.requested_amendments, event))
        case e.ContractAmended():
            contract = mission.contract.releasing(event.released)
            return mission.but(contract=contract, amendments=(*mission.amendments, event))
        case e.AmendmentRefused():
            contract = mission.contract.but(provisional=())
            return mission.but(contract=contract, refused_amendments=(*mission.refused_amendments, event.globs))
        case e.KnowledgeAllocated():
            return mission.but(allocation=event.allocation)
        case e.PlanCompiled():
            leads = mission.leads.then(event.leads)
            return mission.but(progress=PlanProgress(plan=event.plan), plans_made=mission.plans_made + 1, leads=leads)
        case e.AttemptStarted():
            number = mission.attempts_made + 1
            attempt_state = AttemptState.of(
                mission.planned.plan[event.task], number, mission.planned, mission.tree, mission.seed
            )
            return _with_attempt_state(_beginning(mission, event.task), attempt_state).but(
                attempts_made=number, seed=None
            )
        case e.RunStarted():
            return _run_started(mission, mission.attempt_states[event.attempt], event.index)
        case e.RunEnded():
            return _run_ended(mission, event)
        case e.RunsGathered():
            return _with_attempt_state(
                mission, mission.attempt_states[event.attempt].gather(event.number, event.tree, event.conflicts)
            )
        case e.WorkLeft():
            return _work_left(mission, event)
        case e.WorkKept():
            return _considering(mission, Attempt(number=0, task=event.task, final=False, work=event.work), _UNFINISHED)
        case e.PlanFinished():
            run_result = RunResult(tree=mission.tree, submission=Submit(summary="The playbook's tasks are done."))
            attempt = Attempt(
                number=mission.attempts_made + 1, task=WHOLE, final=True, run_result=run_result, work=event.work
            )
            return mission.but(attempt=attempt, attempts_made=attempt.number)
        case e.WorkspacesParked():
            return mission.but(workspace_pool=mission.workspace_pool.closed())
        case e.TaskSettled():
            return _settled(mission, event)
        case e.WorkInspected():
            notes = noting(mission.notes, mission.current.task.id, "inspection", event.inspection.findings)
            return mission.but(attempt=mission.current.but(inspection=event.inspection), notes=notes)
        case e.HandoffWatched():
            return mission.but(notes=noting(mission.notes, event.step, event.handoff, event.findings))
        case e.DoubtInvestigated():
            notes = explaining(mission.notes, event.step, event.handoff, event.explanation)
            return mission.but(notes=notes, investigations=mission.investigations + 1)
        case e.SnapshotProbed():
            return mission.but(probes=(*mission.probes, event.evidence))
        case e.CulpritNamed():
            return mission.but(culprit=event.blame)
        case e.ReviewRouted():
            return mission.but(attempt=mission.current.but(review=event.review))
        case e.ReviewerTestTried():
            return _test_tried(mission, event)
        case e.UntestedLinesShown():
            return mission.but(untested_lines_shown=True)
        case e.WorkReviewed():
            review = mission.current.review
            return mission.but(attempt=mission.current.but(review=review and review.but(opinion=event.opinion)))
        case e.VerdictReached():
            reason = _ONLY_ACCEPTED if event.verdict == "accept" else event.reason
            return _judged(_considering(mission, mission.current, reason), event)
        case e.RolledBack():
            return _rolled_back(mission, event)
        case e.DecisionMade():
            return _decided(mission, event.decision)
        case e.LessonsGated():
            return mission.but(gated=event.admitted)
        case e.LessonsAdmitted():
            return mission.but(gated=(), learned=mission.learned + mission.gated)
        case e.ResultReached():
            return mission.but(result=event.result, culprit=None)
        case e.BranchDelivered():
            return mission.but(delivery=event.delivery, culprit=None)
        case e.MissionEnded():
            mission = _with_unjudged(mission)
            return mission.but(ending=event, ended_at=at, waits={}, sessions={}, attempt_states={}, paused=False)
        case e.MissionStopped():
            return mission.but(stop=event.ending)
        case e.MissionRestarted():
            return mission
        case e.SessionStarted():
            sessions = {**mission.sessions, event.session: event.job}
            return mission.but(sessions=sessions, sessions_started=mission.sessions_started + 1)
        case e.SessionEnded():
            return mission.but(sessions={name: job for name, job in mission.sessions.items() if name != event.session})
        case e.BudgetReserved():
            return mission.but(budget=mission.budget.reserve(event.session, event.amount))
        case e.BudgetSpent():
            return mission.but(budget=mission.budget.settle(event.session, event.amount))
        case e.LimitsChanged():
            return mission.but(budget=mission.budget.but(limits=event.limits))
        case e.RoutesChanged():
            return mission.but(spec=mission.spec.but(routes=event.routes, named_models=event.named_models))
        case e.WaitOpened():
            return mission.but(
                waits={**mission.waits, event.wait.id: event.wait}, waits_opened=mission.waits_opened + 1
            )
        case e.WaitClosed():
            if mission.pull_request:
                mission = mission.but(
                    pull_request=mission.pull_request.answered(mission.waits[event.wait], event.answer)
                )
            return mission.but(waits={name: wait for name, wait in mission.waits.items() if name != event.wait})
        case e.PauseChanged():
            return mission.but(paused=event.paused)
        case e.MissionSteered():
            return mission.but(guidance=(*mission.guidance, event.text))
        case e.LeaseIssued():
            return _with_lease(mission, event.lease)
        case e.LeasePrepared():
            return _with_lease(mission, mission.leases[event.lease].prepare(event.tree, at))
        case e.LeaseCommitted():
            return _with_lease(mission, mission.leases[event.lease].commit(event.result))
        case e.LeaseRevoked():
            return _with_lease(mission, mission.leases[event.lease].but(revoked=True))
        case e.ActionDenied():
            return mission.but(denials=(*mission.denials, event))
        case _:
            assert_never(event)


def states(envelopes: Iterable[e.Envelope]) -> Iterator[Mission]:
    """The mission after each of its own events, which must be in order."""
    state = None
    for envelope in envelopes:
        if isinstance(envelope.event, e.MissionStarted):
            state = Mission.begun(envelope.event.spec, envelope.at)
        elif state and isinstance(envelope.event, e.MissionEvent):
            state = fold(state, envelope.event, envelope.at)
        if state:
            yield state


def folded(envelopes: Iterable[e.Envelope]) -> Mission | None:
    return next(iter(deque(states(envelopes), maxlen=1)), None)


def _with_pull_request(mission: Mission, event: pull_request.PullRequestEvent, at: datetime) -> Mission:
    mission = mission.but(pull_request=pull_request.fold(mission.pull_request, event, at))
    match event:
        case pull_request.Requested():
            return mission.but(spec=event.spec, waits={}, workspace_pool=WorkspacePool())
        case pull_request.RoundEnded():
            return mission.but(budget=mission.budget.settle(None, event.outcome.spent))
        case pull_request.FollowingEnded():
            return mission.but(waits={})
        case _:
            return mission


def _beginning(mission: Mission, step: str) -> Mission:
    return mission.but(begun_steps={**mission.begun_steps, step: mission.begun_steps.get(step, 0) + 1})


def _entering(mission: Mission, stage: Stage) -> Mission:
    return (mission if stage in (mission.stage, "end") else _beginning(mission, STAGE_MARK + stage)).but(stage=stage)


def _with_lease(mission: Mission, lease: Lease) -> Mission:
    return mission.but(leases={**mission.leases, lease.id: lease})


def _with_attempt_state(mission: Mission, attempt_state: AttemptState) -> Mission:
    return mission.but(attempt_states={**mission.attempt_states, attempt_state.attempt.number: attempt_state})


def _run_started(mission: Mission, attempt_state: AttemptState, index: int) -> Mission:
    task = attempt_state.task
    fresh = task.goal and mission.spec.runner_for(task)
    workspace, workspace_pool = mission.workspace_pool.take(None if fresh else attempt_state.first_tree)
    return _with_attempt_state(
        mission.but(workspace_pool=workspace_pool) if task.edits else mission, attempt_state.started(index, workspace)
    )


def _run_ended(mission: Mission, event: e.RunEnded) -> Mission:
    """A task keeps its workspace for revisions. An item gives it up, and so does a run that is no longer wanted."""
    attempt_state = mission.attempt_states.get(event.attempt)
    if not attempt_state or attempt_state.task.each:
        mission = mission.but(workspace_pool=mission.workspace_pool.given(event.run_result))
    return (
        _with_attempt_state(mission, attempt_state.ended(event.index, event.run_result)) if attempt_state else mission
    )


def _work_left(mission: Mission, event: e.WorkLeft) -> Mission:
    attempt_states, run_result = dict(mission.attempt_states), event.run_result
    attempt = attempt_states.pop(event.attempt).attempt if event.attempt in attempt_states else mission.current
    attempt = attempt.but(
        run_result=run_result,
        work=event.work,
        conflicts=event.conflicts or attempt.conflicts,
        reason=_CONFLICT if event.conflicts else attempt.reason,
        final=attempt.final if run_result.failure else mission.planned.is_last_edit(attempt.task, run_result.outcome),
        inspection=None,
        review=None,
        judged=False,
    )
    return mission.but(attempt=attempt, attempt_states=attempt_states)


def _settled(mission: Mission, event: e.TaskSettled) -> Mission:
    """Attempts that began from what a loop has undone are dropped, and so are all if the plan is cut short."""
    before = mission.planned
    progress = before.after(event.task, event.outcome, event.outputs, event.reason)
    looped = progress.loops != before.loops
    over = before.downstream(before.plan[event.task].routes[event.outcome].to) if looped else {event.task}
    workspace_pool, attempt_states = mission.workspace_pool, {}
    for number, attempt_state in mission.attempt_states.items():
        if progress.ended or attempt_state.task.id in over:
            workspace_pool = workspace_pool.given(attempt_state.run_result)
        else:
            attempt_states[number] = attempt_state
    made_good = mission.culprit and mission.culprit.chain[-1] == event.task and event.outcome != FAILURE
    culprit = None if made_good else mission.culprit
    return mission.but(progress=progress, attempt_states=attempt_states, workspace_pool=workspace_pool, culprit=culprit)


def _considering(mission: Mission, attempt: Attempt, reason: str) -> Mission:
    draft = Draft.of([*mission.accepted, attempt.as_accepted], reason)
    return mission.but(best_attempt=draft.or_better(mission.best_attempt))


def _with_unjudged(mission: Mission) -> Mission:
    """Tasks that a replay took over count too, though it has no verdict on them."""
    if mission.accepted and not mission.best_attempt:
        mission = mission.but(best_attempt=Draft.of(mission.accepted, _ONLY_ACCEPTED))
    attempt = mission.attempt
    return _considering(mission, attempt, _UNJUDGED) if attempt and attempt.work and not attempt.judged else mission


def _test_tried(mission: Mission, event: e.ReviewerTestTried) -> Mission:
    attempt = mission.current
    assert attempt.review
    attempt = attempt.but(review=attempt.review.but(test_result=event.result))
    if event.result != "failed":
        return mission.but(attempt=attempt)
    others = (each for each in mission.reviewer_tests if each.test.path != event.test.path)
    return mission.but(
        attempt=attempt.but(work=event.work, inspection=event.inspection),
        reviewer_tests=(*others, ReviewerTest(task=attempt.task.id, test=event.test)),
    )


def _judged(mission: Mission, event: e.VerdictReached) -> Mission:
    attempt = mission.current
    if event.verdict != "accept":
        revisions = attempt.revisions + (event.verdict == "revise" and not event.advice)
        attempt = attempt.but(reason=event.reason, revisions=revisions, judged=True, advised=event.advice)
        return mission.but(attempt=attempt, untested_lines_shown=mission.untested_lines_shown or event.advice)
    assert attempt.work
    assert attempt.run_result
    # A task that changed nothing is no progress, or a plan that opens with one could fail for ever.
    progressed = attempt.work.tree != mission.tree
    withdrawn = mission.tests_for(attempt) if attempt.disputes else ()
    return mission.but(
        accepted=(*mission.accepted, attempt.as_accepted),
        rejected_routes=tuple(
            each.but(overcome=True) if progressed and each.task.id == attempt.task.id else each
            for each in mission.rejected_routes
        ),
        reviewer_tests=tuple(each for each in mission.reviewer_tests if each.test not in withdrawn),
        attempt=None,
        workspace_pool=mission.workspace_pool.given(attempt.run_result),
        failures_in_a_row=0 if progressed else mission.failures_in_a_row,
    )


def _rolled_back(mission: Mission, event: e.RolledBack) -> Mission:
    attempt = mission.current
    assert attempt.run_result
    route = RejectedRoute(
        attempt=attempt.number,
        task=attempt.task,
        approach=mission.plan.approach if mission.plan else "",
        summary=attempt.submission.summary if attempt.submission else "",
        reason=attempt.reason,
        retry_if=event.retry_if,
        work=attempt.work,
        evidence=attempt.inspection.evidence if attempt.inspection else (),
        final=attempt.final,
        released=mission.contract.released,
        by_the_watch=any(note.finding.severity == "critical" for note in mission.suspicions),
    )
    mission = mission.but(
        rejected_routes=(*mission.rejected_routes, route),
        attempt=None,
        failures_in_a_row=mission.failures_in_a_row + 1,
        workspace_pool=mission.workspace_pool.given(attempt.run_result.but(reusable=False)),
        progress=mission.planned.failed_once_more(attempt.task.id),
    )
    if mission.spec.playbook:
        return mission
    # The Planner starts again from what is accepted, so the rest of its plan is dropped.
    workspace_pool = reduce(
        WorkspacePool.given, (each.run_result for each in mission.attempt_states.values()), mission.workspace_pool
    )
    return mission.but(attempt_states={}, workspace_pool=workspace_pool, progress=mission.planned.but(ended=True))


def _decided(mission: Mission, decision: Decide) -> Mission:
    *earlier, last = mission.rejected_routes
    routes = (*earlier, last.but(retry_if=decision.retry_if or last.retry_if))
    seed = last.work.tree if decision.keep_patch and last.work and not decision.undo_tasks else None
    mission = mission.but(decision=decision, rejected_routes=routes, seed=seed)
    if decision.decision != "pivot":
        return mission
    # No pivot gives up a result that is already verified.
    keep = max(len(mission.accepted) - decision.undo_tasks, mission.result.tasks if mission.result else 0)
    contract = mission.contract.but(objective=decision.objective or mission.contract.objective)
    return mission.but(contract=contract, accepted=mission.accepted[:keep])
