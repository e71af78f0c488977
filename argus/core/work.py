"""The record of work on tasks: the attempt under way, and how earlier ones ended."""

from typing import Literal, Self

from argus.core.conversation import Message, ToolMessage, ToolResult, UserMessage
from argus.core.evidence import Evidence, Inspection
from argus.core.knowledge import ProposedLesson
from argus.core.plan import Task
from argus.core.proposals import GiveVerdict, Submit
from argus.core.values import Ref, Tree, Value
from argus.core.workspace import FileChange

MOST_FILES_LISTED = 200


class Thread(Value):
    """A transcript: the head of its chain in the store, and what has yet to be added to it."""

    head: Ref
    pending: tuple[Message, ...] = ()

    def told(self, text: str, *, pinned: bool = False) -> Self:
        return self.but(pending=(*self.pending, UserMessage(text=text, pinned=pinned)))

    def answered(self, call_id: str, text: str, *, failed: bool = False) -> Self:
        results = ToolMessage(results=(ToolResult(call_id=call_id, text=text, failed=failed),))
        return self.but(pending=(*self.pending, results))


class Patch(Value):
    ref: Ref
    files: tuple[FileChange, ...] = ()
    """The first `MOST_FILES_LISTED`. The counts are of all of them."""
    file_count: int = 0
    added_lines: int = 0
    removed_lines: int = 0


class Work(Value):
    """A snapshot, and how it differs from what came before."""

    tree: Tree
    step: Patch
    """From the last accepted snapshot."""
    whole: Patch
    """From the base, in the form that applies to the user's working tree."""
    notes: tuple[str, ...] = ()


class Review(Value):
    reasons: tuple[str, ...]
    """Why this work got the kind of review that it did."""
    independent: bool
    opinion: GiveVerdict | None = None


class Attempt(Value):
    number: int
    task: Task
    final: bool
    """Whether it is for the plan's last task, and so answers for the whole contract."""
    revisions: int = 0
    thread: Thread | None = None
    submission: Submit | None = None
    work: Work | None = None
    inspection: Inspection | None = None
    review: Review | None = None
    reason: str = ""
    """For its latest verdict."""


class AcceptedTask(Value):
    task: Task
    summary: str
    lessons: tuple[ProposedLesson, ...] = ()
    work: Work
    inspection: Inspection | None
    """None if the plan deferred its checks."""
    review: Review | None


class RejectedRoute(Value):
    attempt: int
    task: Task
    approach: str
    summary: str
    """The Engineer's own account."""
    reason: str
    retry_if: str
    work: Work | None
    evidence: tuple[Evidence, ...]
    final: bool
    released: tuple[str, ...]
    """The contract's `may_change` at the time. Under another, the same patch may fare differently."""


class Result(Value):
    """A snapshot that met the whole contract."""

    status: Literal["verified", "reviewed"]
    reason: str
    tasks: int
    """How many of the accepted tasks lead up to it."""
