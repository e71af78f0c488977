"""A mission's attempts, rebuilt from its events. Its state keeps how each one ended, and not its earlier rounds."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias

from argus.core.mission import events as e
from argus.core.mission.attempts import Patch
from argus.core.mission.evidence import Adequacy, Evidence, Finding, Proof
from argus.core.mission.replay_seed import InheritedWork
from argus.core.mission.state import WHOLE, Mission
from argus.core.plan.graph import FAILURE
from argus.core.session.proposals import Decide, GiveVerdict, Verdict
from argus.core.values import Tree, Value

AttemptState: TypeAlias = Literal["open", "accepted", "rolled_back", "undone", "done", "failed", "dropped"]

TOLD_BY = (
    "work.inherited",
    "plan.compiled",
    "attempt.started",
    "plan.finished",
    "work.left",
    "work.inspected",
    "work.reviewed",
    "verdict.reached",
    "route.rejected",
    "decision.made",
    "task.settled",
    "result.reached",
)


class RoundView(Value):
    """One submission of the work, and what came of it."""

    at: datetime
    summary: str = ""
    tree: Tree
    patch: Patch
    """From the last accepted snapshot."""
    conflicts: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    findings: tuple[Finding, ...] = ()
    proof: Proof = Proof()
    adequacy: Adequacy | None = None
    opinion: GiveVerdict | None = None
    verdict: Verdict | None = None
    reason: str = ""


class AttemptView(Value):
    number: int
    task: str
    plan: int
    state: AttemptState = "open"
    """A question or an effect is `done` or `failed`. `undone` was accepted, and then given up in a pivot."""
    started_at: datetime
    ended_at: datetime | None = None
    rounds: tuple[RoundView, ...] = ()
    outcome: str = ""
    decision: Decide | None = None
    """The Manager's, after its rollback."""


def from_events(mission: Mission, envelopes: Iterable[e.Envelope]) -> list[AttemptView]:
    """`envelopes` are the mission's own, of the kinds in `TOLD_BY`."""
    log = _AttemptLog()
    for each in envelopes:
        log.on_event(each.event, each.at)
    alive = set() if mission.ending else {attempt.number for attempt in mission.open_attempts}
    return [
        each.but(state="dropped") if each.state == "open" and number not in alive else each
        for number, each in log.attempts.items()
        if number <= mission.attempts_made  # the events may have been read a moment after the state
    ]


class _AttemptLog:
    def __init__(self) -> None:
        self.attempts: dict[int, AttemptView] = {}
        self._plans = self._begun = self._judged = self._verified = 0
        self._accepted: list[int | None] = []
        """As `Mission.accepted`, by number. None is an earlier mission's, which a replay took over."""

    def on_event(self, event: e.Event, at: datetime) -> None:  # noqa: C901 - a table, in effect
        match event:
            case e.WorkInherited():
                self._inherit(event.standing, at)
            case e.PlanCompiled():
                self._plans += 1
            case e.AttemptStarted():
                self._begin(event.task, at)
            case e.PlanFinished():
                self._hand_in(self._begin(WHOLE.id, at), RoundView(at=at, tree=event.work.tree, patch=event.work.whole))
            case e.WorkLeft(run_result=run_result):
                summary = run_result.submission.summary if run_result.submission else ""
                handed = RoundView(
                    at=at, summary=summary, tree=event.work.tree, patch=event.work.step, conflicts=event.conflicts
                )
                self._hand_in(event.attempt, handed)
            case e.WorkInspected(inspection=inspection):
                self._judge(
                    evidence=inspection.evidence,
                    findings=inspection.findings,
                    proof=inspection.proof,
                    adequacy=inspection.adequacy,
                )
            case e.WorkReviewed():
                self._judge(opinion=event.opinion)
            case e.VerdictReached():
                self._judge(verdict=event.verdict, reason=event.reason)
                if event.verdict == "accept":
                    self._accepted.append(self._judged)
                    self._change(self._judged, state="accepted", ended_at=at)
            case e.RolledBack():
                self._change(self._judged, state="rolled_back", ended_at=at)
            case e.DecisionMade():
                self._decide(event.decision)
            case e.TaskSettled():
                self._settle(event, at)
            case e.ResultReached():
                self._verified = event.result.tasks

    def _inherit(self, standing: InheritedWork, at: datetime) -> None:
        self._plans, self._begun = standing.plans_made, standing.attempts_made
        self._accepted = [None] * len(standing.accepted)
        self._verified = standing.result.tasks if standing.result else 0
        if (attempt := standing.attempt) and attempt.work:
            number, summary = attempt.number, attempt.submission.summary if attempt.submission else ""
            self.attempts[number] = AttemptView(number=number, task=attempt.task.id, plan=self._plans, started_at=at)
            self._hand_in(number, RoundView(at=at, summary=summary, tree=attempt.work.tree, patch=attempt.work.step))

    def _begin(self, task: str, at: datetime) -> int:
        number = self._begun = self._begun + 1
        self.attempts[number] = AttemptView(number=number, task=task, plan=self._plans, started_at=at)
        return number

    def _hand_in(self, number: int, handed: RoundView) -> None:
        self._judged = number
        self._change(number, rounds=(*self.attempts[number].rounds, handed))

    def _judge(self, **findings: Any) -> None:
        *earlier, last = self.attempts[self._judged].rounds
        self._change(self._judged, rounds=(*earlier, last.but(**findings)))

    def _decide(self, decision: Decide) -> None:
        self._change(self._judged, decision=decision)
        if decision.decision == "pivot":
            keep = max(len(self._accepted) - decision.undo_tasks, self._verified)
            for number in filter(None, self._accepted[keep:]):
                self._change(number, state="undone")
            del self._accepted[keep:]

    def _settle(self, event: e.TaskSettled, at: datetime) -> None:
        attempt = next(each for each in reversed(self.attempts.values()) if each.task == event.task)
        self._change(attempt.number, outcome=event.outcome)
        if attempt.state == "open":
            self._change(attempt.number, state="failed" if event.outcome == FAILURE else "done", ended_at=at)

    def _change(self, number: int, **changes: Any) -> None:
        self.attempts[number] = self.attempts[number].but(**changes)
