"""What came of one task in one arm, read from its mission's events."""

from collections.abc import Sequence

from argus.core.mission import events as e
from argus.core.mission.attempts import Changeset
from argus.core.values import Value
from argus.evaluation.arms import Arm
from argus.store.journal import MissionEntry


class Grade(Value):
    resolved: bool
    visible: bool | None = None
    """Whether the checks that the agent could see pass. None where the grader knows of none."""
    detail: str = ""


NOTHING_TO_GRADE = Grade(resolved=False, detail="There is no patch.")


class CaseOutcome(Value):
    task: str
    arm: Arm
    wave: int
    mission: str
    status: str
    """The mission's ending; `waited:KIND` if it was cancelled at a wait; `submitted` or `stalled` in the direct arm."""
    reason: str
    claimed: bool
    """Whether the arm said that the task is done."""
    grade: Grade | None = None
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    seconds: float
    self_reviews: int
    independent_reviews: int
    setbacks: int
    """How often work was sent back or rolled back."""
    vetoes: int
    """Those of the setbacks that were the Reviewer's."""
    lessons_used: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def resolved(self) -> bool:
        return bool(self.grade and self.grade.resolved)

    @property
    def false_accept(self) -> bool:
        return self.claimed and self.grade is not None and not self.grade.resolved

    @property
    def line(self) -> str:
        graded = "resolved" if self.resolved else "FALSE ACCEPT" if self.false_accept else "not resolved"
        return f"{graded if self.grade else 'not graded'} ({self.status}, {self.tokens:,} tokens, {self.mission})"


def read(
    task: str, arm: Arm, wave: int, entry: MissionEntry, events: Sequence[e.Event], waited: str
) -> tuple[CaseOutcome, Changeset | None]:
    """Of a mission that has ended, with the work that the arm hands in. `waited` is the wait that ended it, if any."""
    mission, usage = entry.mission, entry.tally.usage
    assert mission.ending
    status, reason = str(mission.ending.status), mission.ending.reason
    if waited:
        wait = next(each.wait for each in events if isinstance(each, e.WaitOpened) and each.wait.id == waited)
        status, reason = f"waited:{wait.kind}", wait.question
    if arm == "direct":  # What Argus went on to make of the work is no part of this arm.
        left = next((each for each in events if isinstance(each, e.WorkLeft)), None)
        work, claimed, events = left.work if left else None, bool(left and left.run_result.submission), ()
        if left:
            submission = left.run_result.submission
            status, reason = ("submitted", submission.summary) if submission else ("stalled", left.run_result.failure)
    else:
        # With review off, work that no check proves is accepted and is no result. It is that arm's claim all the same.
        accepted = mission.best or (mission.accepted[-1] if mission.progress and mission.is_complete else None)
        work = accepted.work if accepted else None
        claimed = bool(accepted) and status not in ("partial", "answered")
    routed = [each.review.independent for each in events if isinstance(each, e.ReviewRouted)]
    outcome = CaseOutcome(
        task=task,
        arm=arm,
        wave=wave,
        mission=mission.id,
        status=status,
        reason=reason,
        claimed=claimed,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=None if usage.unpriced_calls else round(usage.cost_usd, 6),
        seconds=round(max(entry.tally.seconds, mission.budget.spent.seconds), 1),
        self_reviews=routed.count(False),
        independent_reviews=routed.count(True),
        setbacks=sum(
            isinstance(each, e.VerdictReached) and each.verdict != "accept" and not each.advice for each in events
        ),
        vetoes=sum(isinstance(each, e.WorkReviewed) and each.opinion.verdict != "accept" for each in events),
        lessons_used=len(mission.allocation.lessons),
    )
    return outcome, work
