"""All that a model can say to the control plane. Each class is a tool, and the model reads its docstring."""

import posixpath
import re
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from argus.core.authority.effects import Action
from argus.core.campaign.backlog import ProposedItem
from argus.core.knowledge import ProposedLesson
from argus.core.plan.graph import ProposedTask
from argus.core.values import AnyCase, Value
from argus.core.watch import signatures

Role: TypeAlias = Literal["manager", "planner", "engineer", "reviewer"]
Verdict: TypeAlias = Literal["accept", "revise", "reject"]

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]

MOST_LISTED_ITEMS = 20
_NOTHING = ("", "-", "none", "nothing", "n/a", "no", "[]")


def _listed(said: object) -> object:
    """Models write a lone item without its list, and say "None." where they mean an empty one."""
    items = [said] if isinstance(said, str) else said
    if not isinstance(items, list | tuple):
        return items
    return [each for each in items if not (isinstance(each, str) and each.strip(" .\n").lower() in _NOTHING)]


Items = Annotated[
    tuple[Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000)], ...],
    Field(max_length=MOST_LISTED_ITEMS),
    BeforeValidator(_listed),
]


class Leads(Value):
    """What you learned by looking, so that the next role need not look again."""

    files: Items = Field((), description="Paths that the Engineer must read. Short ones are put in its brief.")
    commands: Items = Field((), description="Commands that worked.")
    findings: Items = ()
    assumptions: Items = ()

    def then(self, later: "Leads") -> "Leads":
        """Both, with the later ones first."""
        merged = {name: tuple(dict.fromkeys(items + getattr(self, name)))[:MOST_LISTED_ITEMS] for name, items in later}
        return Leads.model_validate(merged)


class ProposeContract(Value):
    """Propose the contract for this mission. This ends your session."""

    tool: SkipJsonSchema[Literal["propose_contract"]] = "propose_contract"
    objective: Words = Field(description="The outcome that would satisfy the intent, concretely.")
    constraints: tuple[Words, ...] = Field((), max_length=20, description="Further limits that the intent implies.")
    checks: tuple[Words, ...] = Field(
        (), max_length=5, description="Shell commands that must exit 0. They are added to the contract's checks."
    )
    must_pass: tuple[Words, ...] = Field(
        (), max_length=200, description="Ids of tests, or their files, that fail now and that the intent is about."
    )
    one_task: bool = Field(False, description="One Engineer can do it as one commit, so it needs no plan.")
    leads: Leads = Leads()


class Decide(Value):
    """Say how the mission should go on after a rollback. This ends your session."""

    tool: SkipJsonSchema[Literal["decide"]] = "decide"
    decision: Annotated[Literal["persist", "pivot", "stop"], AnyCase]
    reason: Words = Field(description="What in the evidence leads to this.")
    objective: str = Field("", max_length=20_000, description="For a pivot: the new objective, under the same intent.")
    undo_tasks: int = Field(0, ge=0, description="For a pivot: how many of the latest accepted tasks to roll back.")
    retry_if: str = Field("", max_length=4_000, description="What would justify trying the rejected route again.")
    keep_patch: bool = Field(False, description="Start the next attempt from the rejected patch, to mend it.")


class ProposePlan(Value):
    """Propose the plan. This ends your session, unless the plan does not compile."""

    tool: SkipJsonSchema[Literal["propose_plan"]] = "propose_plan"
    approach: Words = Field(description="The idea in a few sentences, and how it differs from any rejected route.")
    tasks: tuple[ProposedTask, ...]
    parallel: bool = Field(False, description="Run tasks that do not need each other side by side.")
    leads: Leads = Leads()


class Submit(Value):
    """Hand the workspace over for inspection. This ends your turn at the task."""

    tool: SkipJsonSchema[Literal["submit"]] = "submit"
    summary: Words = Field(description="What you changed and why, and what you ran. The user reads this.")
    title: str = Field("", max_length=300, description="The commit's subject, in the style of this repository.")
    left_undone: Items = Field((), description="Each part of your task that is not done, and what is in the way.")
    assumptions: Items = Field((), description="Choices that you made where the intent was unclear.")
    answer: Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)] = Field(
        "", description="Only if the intent asks a question: the whole answer."
    )
    lessons: tuple[ProposedLesson, ...] = Field(
        (), max_length=8, description="Rarely: what a later mission in this repository would lose time finding out."
    )
    dispute: str = Field("", max_length=4_000, description="Only if a Reviewer's test is wrong: why.")
    replies: dict[str, Words] = Field({}, max_length=50, description="Only if the intent lists numbered comments.")
    outcome: Annotated[str, AnyCase] = Field("", description="Only if your task lists outcomes.")
    outputs: dict[str, Any] = Field({}, description="Only if your task lists outputs.")


class ProposedTest(Value):
    path: str = Field(max_length=300, description="A new file, where the checks will find it.")
    content: str = Field(min_length=1, max_length=20_000)

    @field_validator("path")
    @classmethod
    def _is_a_test_file(cls, path: str) -> str:
        path = posixpath.normpath(path.strip())
        if path.startswith(("/", "../")) or ".git" in path.lower().split("/") or not re.search("(?i)test|spec", path):
            raise ValueError("must be the relative path of a test file, such as tests/test_review.py")
        return path


class Remark(Value):
    path: str = Field(max_length=1_000)
    quote: str = Field("", max_length=2_000, description="The changed line that it is about, copied exactly.")
    text: str = Field(max_length=2_000)

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, given: object) -> object:
        """A remark decides nothing, so one that comes as bare text must not cost the verdict."""
        return {"path": "", "text": given} if isinstance(given, str) else given


class GiveVerdict(Value):
    """Give your verdict. This ends your session."""

    tool: SkipJsonSchema[Literal["give_verdict"]] = "give_verdict"
    verdict: Annotated[Verdict, AnyCase]
    reason: Words = Field(description="What you found. For revise: exactly what must change.")
    left_undone: Items = Field((), description="With accept: parts of the intent that the work does not do.")
    asks: Items = Field((), description="Each thing that the intent asks for, with how the work meets it or does not.")
    remarks: Annotated[tuple[Remark, ...], BeforeValidator(_listed)] = Field(
        (), max_length=20, description="For the user, shown beside the lines."
    )
    test: ProposedTest | None = Field(None, description="If you suspect a fault: a test that shows it. It is run.")
    admit: tuple[int, ...] = Field((), description="The indexes, from 0, of the proposed lessons worth keeping.")


class ProposeItems(Value):
    """Propose items for the campaign's backlog. This ends your session."""

    tool: SkipJsonSchema[Literal["propose_items"]] = "propose_items"
    items: tuple[ProposedItem, ...] = Field(max_length=50, description="The most valuable first. None is fine.")
    reason: Words = Field(description="Why these, or why nothing is left to do. The user reads this.")


class Explain(Value):
    """Say what the result is."""

    tool: SkipJsonSchema[Literal["explain"]] = "explain"
    failed: bool = Field(description="Whether the step failed without saying so.")
    explanation: Words = Field(description="One or two plain sentences, for a person who has not seen the result.")
    quote: str = Field("", description="Only if it failed: a few words, copied exactly, that give the failure away.")
    category: signatures.Category = Field("filler", description="The kind of failure that the quote shows.")

    @property
    def signature(self) -> signatures.ProposedSignature | None:
        if not (self.failed and self.quote.strip()):
            return None
        return signatures.ProposedSignature(category=self.category, quote=self.quote, explanation=self.explanation)


class RequestEffect(Value):
    """Ask for one of the contract's effects to be run, outside the sandbox, on the workspace as it is now."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    tool: SkipJsonSchema[Literal["request_effect"]] = "request_effect"
    name: Words
    args: dict[str, str] = Field({}, description="A value for each of the effect's parameters.")


class RequestAmendment(Value):
    """Ask to change protected files. You may then change them at once; the user is asked when the work is done."""

    tool: SkipJsonSchema[Literal["request_amendment"]] = "request_amendment"
    paths: tuple[Words, ...] = Field(min_length=1, max_length=20, description="Paths or globs, as narrow as can be.")
    reason: Words = Field(description="Why the intent cannot be met while these stay as they are.")


class RunChecks(Value):
    """Run the runtime's checks on a fresh copy of your files, as it will when you submit, and see what it finds."""

    tool: SkipJsonSchema[Literal["run_checks"]] = "run_checks"


class Install(Value):
    """Install the dependencies that the manifests now declare, and update their lock files. Jobs are ended."""

    tool: SkipJsonSchema[Literal["install"]] = "install"


class RequestCall(Value):
    """A call of an MCP tool in a mission. The model sees the server's tool, and not this."""

    tool: Literal["request_call"] = "request_call"
    action: Action


class Delegate(Value):
    """A job for a sub-agent, from the tool `task`."""

    tool: Literal["delegate"] = "delegate"
    prompt: str


class Reply(Value):
    """A turn with no tool call, which is how a chat or a sub-agent finishes."""

    tool: Literal["reply"] = "reply"
    text: str


Closing: TypeAlias = ProposeContract | Decide | ProposePlan | Submit | GiveVerdict | ProposeItems | Explain | Reply
Proposal: TypeAlias = Annotated[
    Closing | RequestEffect | RequestAmendment | RequestCall | RunChecks | Install | Delegate,
    Field(discriminator="tool"),
]

Job: TypeAlias = Literal[
    "contract", "decide", "plan", "work", "review", "advise", "backlog", "chat", "compact", "assist", "investigate"
]
"""What a session is for.

`advise` is a Reviewer's opinion of an effect that awaits approval, `compact` summarises a chat, `assist` is a
sub-agent's job, and `investigate` is the watch's one call about a doubtful handoff.
"""

JOBS: dict[Job, tuple[Role, type[Closing]]] = {
    "contract": ("manager", ProposeContract),
    "decide": ("manager", Decide),
    "plan": ("planner", ProposePlan),
    "work": ("engineer", Submit),
    "review": ("reviewer", GiveVerdict),
    "advise": ("reviewer", GiveVerdict),
    "backlog": ("manager", ProposeItems),
    "chat": ("engineer", Reply),
    "compact": ("engineer", Reply),
    "assist": ("engineer", Reply),
    "investigate": ("reviewer", Explain),
}


def tool_name(proposal: type[Value]) -> str:
    return str(proposal.model_fields["tool"].default)
