"""A mission in words, from its recorded facts: log lines and notices."""

from argus.core.authority.waits import Wait
from argus.core.budget import Amount
from argus.core.knowledge import DeadEnd, Debrief
from argus.core.mission import events as e
from argus.core.mission.attempts import Patch, Review, RunResult
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import ChangedTests, Evidence, Names
from argus.core.mission.state import Mission
from argus.core.mission.verdicts import reviewer_test_sentence
from argus.core.plan.graph import SUCCESS
from argus.core.pull_request import narration as pull_request
from argus.core.pull_request.events import PullRequestEvent
from argus.core.text import clip, count, first_paragraph, headline
from argus.core.units import format_seconds

_REPLIES = {"approve": "approved", "deny": "denied", "resume": "resumed", "did_not_happen": "did not happen"}
_VERDICTS = {"accept": "Accepted", "revise": "Sent back", "reject": "Rejected"}


def evidence_line(evidence: Evidence) -> str:
    return f"{headline(evidence.check, 100)}: {evidence.outcome} ({evidence.summary})"


def patch_line(patch: Patch) -> str:
    return f"{count(patch.file_count, 'file')}, +{patch.added_lines:,} -{patch.removed_lines:,}"


def changed_tests_line(changed: ChangedTests) -> str:
    named = [f"{each.path}::{each.test}" if each.test else each.path for each in changed.first[:10]]
    return str(Names(total=changed.total, first=tuple(headline(name, 200) for name in named)))


def advice_on_a_red_base(contract: Contract, evidence: tuple[Evidence, ...]) -> tuple[str, ...]:
    """A user who names a check may not know that it has failures which the intent is not about."""
    strict = {check.name for check in contract.visible.checks if check.author == "operator" and not contract.must_pass}
    return tuple(
        f"`{headline(each.check, 100)}` has {count(each.failing.total, 'failing test')} at the base, and every one is "
        f"required: {each.failing}. If the intent is about some of them only, start again with `--must-pass TEST_ID`."
        for each in evidence
        if each.check in strict and each.failing and each.failing.first != (each.check,)
    )


def amount_line(amount: Amount) -> str:
    return f"{amount.tokens:,} tokens, ${amount.cost_usd:.2f}, {format_seconds(amount.seconds)}"


def sleep_line(wait: Wait) -> str:
    assert wait.resumes_at
    length = format_seconds((wait.resumes_at - wait.opened_at).total_seconds())
    return f"{wait.question} It sleeps for {length}, until {wait.resumes_at:%Y-%m-%d %H:%M} UTC, and then goes on."


def review_kind(review: Review) -> str:
    if not review.independent:
        return "No review"
    return "Independent review" if review.with_tools else "Independent review of the diff"


def narrate(event: e.Event) -> list[str]:  # noqa: C901 - a table, in effect
    """What a person following the mission is told of an event. Bookkeeping gets no line."""
    if isinstance(event, PullRequestEvent):
        return pull_request.narrate(event)
    match event:
        case e.MissionStarted(spec=spec):
            replay = [f"A replay of {spec.replay.mission}, from {spec.replay.step}"] if spec.replay else []
            follows = [f"It follows up {spec.predecessor.mission}"] if spec.predecessor else []
            follows += [f"It builds on {spec.round.branch}, at {spec.round.head[:10]}"] if spec.round else []
            return [f"Mission {spec.id}: {first_paragraph(spec.contract.intent, 200)}", *replay, *follows]
        case e.WorkInherited(standing=standing) if standing.progress and standing.progress.settled:
            return [f"Reused: {headline(', '.join(standing.progress.settled), 300)}"]
        case e.BaseCaptured(base=base):
            return ["The base includes your uncommitted work."] * base.dirty + list(base.notes)
        case e.BaselineMeasured(baseline=baseline):
            return [
                *(f"At the base, {evidence_line(each)}" for each in baseline.evidence),
                *baseline.notes,
                *event.advice,
            ]
        case e.ContractAgreed(contract=contract):
            required = [f"Required: {Names.of(contract.added_must_pass)}"] * bool(contract.added_must_pass)
            return [f"Objective: {headline(contract.objective, 300)}", *required]
        case e.AmendmentRequested():
            return [f"The work goes on as if these were released, and you are asked last: {', '.join(event.globs)}"]
        case e.ContractAmended():
            return [f"Released: {', '.join(event.released)}"]
        case e.KnowledgeAllocated(allocation=given) if given.lessons or given.dead_ends:
            lessons, dead_ends = count(len(given.lessons), "lesson"), count(len(given.dead_ends), "dead end")
            return [f"From earlier missions: {lessons}, {dead_ends}"]
        case e.PlanCompiled(plan=plan):
            return [f"Plan ({', '.join(task.id for task in plan.tasks)}): {headline(plan.approach, 300)}"]
        case e.AttemptStarted():
            return [f"Starting on task {event.task}"]
        case e.RunsGathered() if event.so_far == event.of or event.so_far // 50 > (event.so_far - event.number) // 50:
            return [f"Task {event.task}: {event.so_far:,} of {count(event.of, 'item')} done"]
        case e.WorkLeft(conflicts=conflicts) if conflicts:
            return [f"It conflicts with other work, and goes to an Engineer: {headline(', '.join(conflicts), 300)}"]
        case e.WorkLeft(run_result=RunResult(submission=submission), work=work) if submission:
            undone = [f"Left undone: {headline(each, 300)}" for each in submission.left_undone]
            return [f"Submitted ({patch_line(work.step)}): {headline(submission.summary, 200)}", *undone, *work.notes]
        case e.WorkKept():
            return [f"Kept the unfinished work on task {event.task.id} ({patch_line(event.work.step)})"]
        case e.PlanFinished():
            return ["No task is left. Checking the whole contract."]
        case e.TaskSettled(outcome=outcome) if outcome != SUCCESS or event.reason:
            return [f"Task {event.task}: {outcome}. {headline(event.reason, 300)}".strip()]
        case e.WorkInspected(inspection=inspection):
            findings = [f"Finding ({each.severity}): {each.message}" for each in inspection.findings]
            changed = [f"Old tests changed: {changed_tests_line(inspection.changed_tests)}"] * bool(
                inspection.changed_tests
            )
            return [f"Now, {evidence_line(each)}" for each in inspection.evidence] + changed + findings
        case e.HandoffWatched():
            return [f"Finding ({each.severity}) in the {event.handoff}: {each.message}" for each in event.findings]
        case e.DoubtInvestigated() if event.explanation:
            candidate = f"It proposes the signature {event.candidate}. See `argus signatures candidates`."
            return [f"The investigator: {event.explanation}", *[candidate] * bool(event.candidate)]
        case e.SnapshotProbed(evidence=evidence):
            return [f"On the earlier snapshot {evidence.tree[:10]}, {evidence_line(evidence)}"]
        case e.CulpritNamed(blame=blame) if len(blame.chain) > 1:
            return [f"Culprit: {blame.culprit} ({' -> '.join(blame.chain)}). {blame.reason}"]
        case e.ReviewRouted(review=review):
            return [f"{review_kind(review)}: {'; '.join(review.reasons)}"]
        case e.ReviewerTestTried():
            return [reviewer_test_sentence(event.test, event.result)]
        case e.VerdictReached():
            return [f"{_VERDICTS[event.verdict]}. {headline(event.reason, 400)}"]
        case e.RolledBack():
            return ["Rolled back to the last accepted snapshot."]
        case e.DecisionMade(decision=decision):
            kept = ["The next attempt starts from the rejected patch."] * decision.keep_patch
            return [f"The Manager decides to {decision.decision}: {headline(decision.reason, 300)}", *kept]
        case e.LessonsGated():
            return [f"Learned: {headline(each.content.text, 200)}" for each in event.admitted] + list(event.refused)
        case e.BranchDelivered(delivery=delivery):
            return [f"Delivered {delivery.branch} at {delivery.commit[:10]}"]
        case e.MissionEnded():
            return [f"Ended: {event.status}"]
        case e.MissionRestarted():
            return ["Argus was upgraded, and the mission goes on from where it was."]
        case e.LimitsChanged():
            return [f"The budget is now {amount_line(event.limits)}"]
        case e.WaitOpened(wait=wait) if wait.resumes_at:
            return [sleep_line(wait)]
        case e.WaitOpened(wait=wait):
            return [f"Waiting ({wait.kind}, {wait.id}): {headline(wait.question, 300)}"]
        case e.WaitClosed():
            return [f"{event.wait}: {_REPLIES.get(event.answer.reply, event.answer.reply)}"]
        case e.PauseChanged():
            return ["Paused" if event.paused else "Resumed"]
        case e.MissionSteered():
            return [f"Guidance: {headline(event.text, 300)}"]
        case e.LeaseIssued(lease=lease):
            return [f"Lease {lease.id}, for {count(lease.uses, 'use')}: {headline(str(lease.action), 200)}"]
        case e.LeasePrepared():
            return [f"Running under lease {event.lease}"]
        case e.LeaseCommitted(result=result):
            return [f"Lease {event.lease}: {result.outcome.replace('_', ' ')}. {headline(result.detail, 200)}"]
        case e.LeaseRevoked():
            return [f"Lease {event.lease} is revoked"]
        case e.TurnTaken(fault=fault) if fault:
            return [f"  {event.role}: {fault.kind} fault from {event.model}: {headline(fault.message, 200)}"]
        case e.TurnTaken():
            return [f"  {event.role}: {action}" for action in event.actions or ("replied with no tool call",)]
        case e.SessionNoted():
            return [f"  {event.role}: {event.text}"]
        case _:
            return []


def stage_line(mission: Mission) -> str:
    """Stage and task, on one line."""
    tasks = [f"task {attempt.task.id} (attempt {attempt.number})" for attempt in mission.open_attempts]
    return ", ".join([mission.stage, *tasks])


def details(mission: Mission) -> str:
    """Markdown for Temporal's UI. What users and models wrote stays out, or inside a code span."""
    lines = [f"**{mission.status}**", f"Stage: `{stage_line(mission)}`", f"Spent: {amount_line(mission.budget.spent)}"]
    return "\n\n".join(lines + [f"Waits for: {wait.kind} `{wait.id}`" for wait in mission.waits.values()])


def notice(mission: Mission, wait: Wait | None = None) -> str:
    """What a notification says of a wait, or of the end."""
    title = f"Argus mission {mission.id} ({first_paragraph(mission.contract.intent)})"
    if wait and wait.resumes_at:
        return "\n".join([f"{title} is asleep.", sleep_line(wait), f"argus resume {mission.id} --model OTHER"])
    if wait:
        return "\n".join([f"{title} is waiting.", clip(wait.question, 1_000), *wait.commands])
    reason = clip(mission.ending.reason, 1_000) if mission.ending else ""
    return "\n".join([f"{title} ended: {mission.status}.", reason, f"argus report {mission.id}"])


def debrief(mission: Mission, ending: e.MissionEnded) -> Debrief | None:
    """What the project keeps of a mission, besides its lessons. A cancelled mission scores no lesson."""
    used = () if ending.status == "cancelled" else tuple(lesson.id for lesson in mission.allocation.lessons)
    if not used and not dead_ends(mission):
        return None
    succeeded = bool(mission.result and ending.status == mission.result.status)
    return Debrief(mission=mission.id, used=used, succeeded=succeeded, dead_ends=dead_ends(mission))


def dead_ends(mission: Mission) -> tuple[DeadEnd, ...]:
    found = (
        DeadEnd(
            mission=mission.id,
            intent=DeadEnd.label(mission.contract.intent),
            approach=headline(route.approach, 400),
            reason=headline(route.reason, 400),
            retry_if=headline(route.retry_if, 200),
        )
        for route in mission.rejected_routes[-5:]
        if route.task.goal
    )
    return tuple(dict.fromkeys(found))
