"""The best work of a mission that has no result."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from argus.core.mission.account import Account
from argus.core.mission.attempts import AcceptedTask, Changeset
from argus.core.mission.evidence import Evidence
from argus.core.values import Value


class DraftScore(NamedTuple):
    """What makes one attempt a better draft than another, the most important first."""

    changes_something: bool
    passes: bool
    honest: bool
    tasks: int
    checked: bool
    fewest_failing: int


class Draft(Value):
    work: Changeset
    reason: str
    """Why it is not a result."""
    account: Account
    evidence: tuple[Evidence, ...] = ()
    merit: DraftScore

    @classmethod
    def of(cls, tasks: Sequence[AcceptedTask], reason: str) -> Self:
        """The last of the tasks need not have been accepted."""
        work, inspection = tasks[-1].work, tasks[-1].inspection
        evidence, findings = (inspection.evidence, inspection.findings) if inspection else ((), ())
        honest = all(finding.severity != "critical" for finding in findings)
        merit = DraftScore(
            changes_something=work.whole.file_count > 0,
            passes=bool(inspection and inspection.passed and tasks[-1].final and honest),
            honest=honest,
            tasks=len(tasks),
            checked=inspection is not None,
            fewest_failing=-sum(each.failing.total for each in evidence),
        )
        return cls(work=work, reason=reason, account=Account.of(tasks), evidence=evidence, merit=merit)

    def or_better(self, earlier: Self | None) -> Self:
        """On a tie the later draft wins, since it has learned from the earlier."""
        return earlier if earlier and earlier.merit > self.merit else self
