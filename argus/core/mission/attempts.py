"""The record of work on tasks: the attempt under way, and how earlier ones ended."""

from typing import Literal, Self, TypeAlias

from pydantic import JsonValue

from argus.core.budget import Amount
from argus.core.knowledge import ProposedLesson
from argus.core.mission.evidence import Evidence, Inspection
from argus.core.plan import outputs
from argus.core.plan.graph import SUCCESS, Task
from argus.core.plan.outputs import Values
from argus.core.session.conversation import Image, Message, ToolMessage, ToolResult, UserMessage, showing
from argus.core.session.proposals import GiveVerdict, ProposedTest, Submit
from argus.core.values import Ref, Tree, Value
from argus.core.workspace import FileChange, Workspace

MOST_FILES_LISTED = 200


class Thread(Value):
    """A transcript: the head of its chain in the store, and what has yet to be added to it."""

    head: Ref
    pending: tuple[Message, ...] = ()
    notices: tuple[str, ...] = ()
    """For the operator: what was left out of the brief."""

    def told(self, text: str, *, pinned: bool = False) -> Self:
        return self.but(pending=(*self.pending, UserMessage(text=text, pinned=pinned)))

    def shown(self, call_id: str, images: tuple[Image, ...]) -> Self:
        return self.but(pending=(*self.pending, showing(call_id, images)))

    def asked(self, prompt: str, images: tuple[Image, ...] = ()) -> Self:
        return self.but(pending=(*self.pending, UserMessage(text=prompt, typed=True, images=images)))

    def answered(self, call_id: str, text: str, *, failed: bool = False) -> Self:
        results = ToolMessage(results=(ToolResult(call_id=call_id, text=text, failed=failed),))
        return self.but(pending=(*self.pending, results))


class Patch(Value):
    ref: Ref
    without_binaries: Ref | None = None
    masked: bool = False
    """It quoted a secret that the repository holds, so as stored it does not apply."""
    files: tuple[FileChange, ...] = ()
    """The first `MOST_FILES_LISTED`. The counts are of all of them."""
    file_count: int = 0
    added_lines: int = 0
    removed_lines: int = 0

    @property
    def readable(self) -> Ref:
        return self.without_binaries or self.ref


class Changeset(Value):
    """A snapshot, and how it differs from what came before."""

    tree: Tree
    step: Patch
    """The diff from the last accepted snapshot."""
    whole: Patch
    """The diff from the base, in the form that applies to the user's working tree."""
    notes: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    """Files that still hold the markers of a merge conflict."""


class RunResult(Value):
    """What a run of a task left: an Engineer's session, a runner, a command, an answer or an effect."""

    tree: Tree
    failure: str = ""
    submission: Submit | None = None
    silent: bool = False
    """The submission's summary is Argus's own: the command printed nothing, or it was a fan-out."""
    accounts: dict[str, str] = {}
    """For a fan-out: the summaries of some of its items."""
    outcome: str = SUCCESS
    outputs: Values = {}
    conflicts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    thread: Thread | None = None
    workspace: Workspace | None = None
    reusable: bool = False
    """Whether the workspace is still open, at `tree`, and fit for the next task."""
    unstarted: bool = False
    """A fleet's worker has only taken the workspace, and the run is to be sent there."""
    allowance: Amount | None = None
    """What is left of the task's own limits."""


TestResult: TypeAlias = Literal["passed", "failed", "not_run"]


class Review(Value):
    reasons: tuple[str, ...]
    """Why this work got the kind of review that it did."""
    independent: bool
    with_tools: bool = True
    """Without them, the Reviewer has one call with the diff and the evidence."""
    opinion: GiveVerdict | None = None
    test_result: TestResult | None = None
    """The result of the test that came with the opinion."""


class ReviewerTest(Value):
    """A Reviewer's test that failed on the work of a task. It must pass from then on, unless a Reviewer upholds a
    dispute.
    """

    task: str
    test: ProposedTest


class Attempt(Value):
    number: int
    task: Task
    final: bool
    """Whether no task is due to change files after it, so that it must meet the whole contract."""
    inputs: Values = {}
    item: tuple[JsonValue] | None = None
    most_bytes: int = outputs.MOST_BYTES
    seed: Tree | None = None
    """The rejected snapshot that it starts from, in place of the last accepted one."""
    revisions: int = 0
    run_result: RunResult | None = None
    work: Changeset | None = None
    """The run's result, merged with all accepted work."""
    conflicts: tuple[str, ...] = ()
    inspection: Inspection | None = None
    review: Review | None = None
    reason: str = ""
    """The reason for its latest verdict."""
    judged: bool = False
    """Whether that verdict is on `work`, and not on what a revision has replaced."""
    advised: bool = False
    """Whether that verdict only passes on advice, about work that is fit for review as it is."""

    @property
    def submission(self) -> Submit | None:
        return self.run_result.submission if self.run_result else None

    @property
    def disputes(self) -> bool:
        return bool(self.submission and self.submission.dispute.strip())

    @property
    def thread(self) -> Thread | None:
        return self.run_result.thread if self.run_result else None

    @property
    def by_model(self) -> bool:
        """Whether there is an Engineer to send it back to."""
        return bool(self.task.goal or self.conflicts)

    @property
    def reports(self) -> bool:
        """Whether this run gives the task's outputs. One that only mends what others made does not."""
        return self.run_result is None or bool(self.task.goal and not self.task.each)

    @property
    def as_accepted(self) -> "AcceptedTask":
        """Its work as it stands, whatever the verdict."""
        assert self.work
        kept = ("summary", "title", "lessons", "left_undone", "assumptions", "answer", "replies")
        said = {name: getattr(self.submission, name) for name in kept} if self.submission else {"summary": ""}
        return AcceptedTask(
            task=self.task, work=self.work, inspection=self.inspection, review=self.review, final=self.final, **said
        )

    def faults(self, outcome: str, values: Values) -> str:
        """What is wrong with the outcome and the outputs that a run reports. Only a compiled route can be taken."""
        found = list(outputs.faults(values, self.task.outputs, self.most_bytes))
        if outcome not in self.task.successes:
            found.append(f"`outcome` must be one of: {', '.join(self.task.successes)}.")
        return " ".join(found[:10])


class AcceptedTask(Value):
    task: Task
    summary: str
    left_undone: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    answer: str = ""
    title: str = ""
    replies: dict[str, str] = {}
    lessons: tuple[ProposedLesson, ...] = ()
    work: Changeset
    inspection: Inspection | None
    """None if the plan deferred its checks."""
    review: Review | None
    final: bool = False


class RejectedRoute(Value):
    attempt: int
    task: Task
    approach: str
    summary: str
    """The Engineer's own account."""
    reason: str
    retry_if: str
    work: Changeset | None
    evidence: tuple[Evidence, ...]
    final: bool
    released: tuple[str, ...]
    """The contract's `released` at the time. Under another, the same patch may fare differently."""
    by_the_watch: bool = False
    """The watch may have objected only to the summary, so the same patch is judged afresh."""
    overcome: bool = False
    """Its task has since been accepted, so no role needs to hear of it."""


class MissionResult(Value):
    """A snapshot that passed the contract's checks, and was accepted."""

    status: Literal["verified", "reviewed", "answered", "partial"]
    reason: str
    tasks: int
    """How many of the accepted tasks lead up to it."""
