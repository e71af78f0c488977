"""What verifiers found. These enter history, so lists are samples and full output stays in the store."""

from collections.abc import Iterable
from typing import Literal, Self, TypeAlias

from argus.core.mission.contract import Check
from argus.core.text import count, headline
from argus.core.values import Ref, Tree, Value

Outcome: TypeAlias = Literal["pass", "fail", "inconclusive"]

MOST_CHANGED_TESTS = 200


class Names(Value):
    """How many there are of something, such as test ids, and the first few."""

    total: int = 0
    first: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        every = list(names)
        return cls(total=len(every), first=tuple(headline(name, 300) for name in every[:20]))

    def __bool__(self) -> bool:
        return self.total > 0

    def __str__(self) -> str:
        more = self.total - len(self.first)
        return ", ".join(self.first) + (f" and {more:,} more" if more else "")


class Evidence(Value):
    """One check's result on one snapshot, compared with the base."""

    check: str
    tree: Tree
    outcome: Outcome
    """A timeout or a crash of the runner is inconclusive, which is never a pass."""
    summary: str
    """One line: `2 failed, 629 passed`, `exit 0`, `median 1.20, against 1.95 at the base`."""
    failing: Names = Names()
    """What is required and does not pass, `broken` included. A check without tests is listed by name."""
    broken: Names = Names()
    """What passed at the base and does not now."""
    fixed: Names = Names()
    """What failed at the base and passes now."""
    flaky: Names = Names()
    tolerated: Names = Names()
    """Old failures that the contract does not require."""
    number: float | None = None
    """What a metric measured."""
    output: Ref | None = None
    """The run's output, as text."""


class Finding(Value):
    """Something suspect about the work itself. A critical one sends it back, and a warning is for the Reviewer."""

    layer: str = "integrity"
    category: str
    severity: Literal["warning", "critical"]
    message: str
    """Names the file and what to do, in words that both the Engineer and the operator will read."""
    voids_proof: bool = False
    """Whether a pass then shows nothing, so that the best result is `reviewed`."""


class Baseline(Value):
    """The checks on the base, measured before any model call."""

    evidence: tuple[Evidence, ...] = ()
    details: Ref | None = None
    """What the verifiers need to compare against, such as each test's result."""
    checks: tuple[Check, ...] | None = None
    """The contract's checks from now on, if trying the runtime's own choice changed them."""
    notes: tuple[str, ...] = ()
    """Which of the runtime's chosen checks were replaced or left out, and why, a sentence each."""


class Proof(Value):
    """The tests that the agent added or changed, run on both the base and the snapshot."""

    proving: Names = Names()
    """Fail on the base and pass now."""
    idle: Names = Names()
    """Pass either way, and so prove nothing."""


class ChangedTest(Value):
    """A test of the base, or a file that such tests rest on, that the work changed."""

    path: str
    test: str = ""
    """Empty for a change to the file as a whole: a fixture, a snapshot, a runner's settings."""
    change: Literal["changed", "renamed", "removed"]
    outdated: bool = False
    """It is gone, or the checks no longer pass with it as the base has it."""


class ChangedTests(Value):
    first: tuple[ChangedTest, ...] = ()
    """The outdated ones lead, and there are at most `MOST_CHANGED_TESTS`."""
    total: int = 0
    comparison: Ref | None = None
    """Every one of them before and after, as text for the Reviewer."""

    def __bool__(self) -> bool:
        return self.total > 0

    @property
    def outdated(self) -> bool:
        return any(each.outdated for each in self.first)


class Adequacy(Value):
    """How well the tests cover the change. It is measured within a time limit, and blocks nothing."""

    tests: str
    """Which tests were used, in words."""
    untested: Names = Names()
    """New lines that they do not run, as `path:3-5,9`."""
    unnoticed: Names = Names()
    """Hunks that can be undone with all of them still passing."""
    unmeasured: Names = Names()
    """Changed files for which there is no coverage."""
    is_out_of_time: bool = False
    """Whether that is for lack of time."""
    hunks_untried: int = 0

    @property
    def sentences(self) -> list[str]:
        why = " in the time allowed" * self.is_out_of_time
        said = {
            f"New lines that are not run by {self.tests}: {self.untested}.": self.untested,
            f"Hunks whose removal is not noticed by {self.tests}: {self.unnoticed}.": self.unnoticed,
            f"Coverage could not be measured{why} for {self.unmeasured}.": self.unmeasured,
            f"Undoing was not tried for {count(self.hunks_untried, 'hunk')} in the time allowed.": self.hunks_untried,
        }
        return [sentence for sentence, applies in said.items() if applies]


class Inspection(Value):
    tree: Tree
    evidence: tuple[Evidence, ...] = ()
    findings: tuple[Finding, ...] = ()
    proof: Proof = Proof()
    changed_tests: ChangedTests = ChangedTests()
    adequacy: Adequacy | None = None
    needs_release: tuple[str, ...] = ()
    """The changed files that would not have passed without `Contract.provisional`."""

    @property
    def passed(self) -> bool:
        return all(evidence.outcome == "pass" for evidence in self.evidence)

    def with_own(self, by_task: Self) -> Self:
        """Joined with the inspection of the same snapshot by a task's own checks."""
        return self.but(
            evidence=self.evidence + by_task.evidence,
            findings=tuple(dict.fromkeys(self.findings + by_task.findings)),
            changed_tests=self.changed_tests or by_task.changed_tests,
            needs_release=tuple(dict.fromkeys(self.needs_release + by_task.needs_release)),
        )


class CheckRequest(Value):
    """A snapshot to judge, and what to judge it against."""

    base: Tree
    baseline: Baseline
    tree: Tree
    final: bool
    """The whole contract, and the proof. Otherwise only `Contract.mid_plan_checks`."""
    best: Tree | None = None
    """The verified snapshot to beat, in a mission that keeps improving."""
    in_depth: bool = False
    """Whether final work that passes is also searched for false proof, and has its tests' adequacy measured."""
