"""Durable questions to the operator, and what the operator can say."""

from datetime import datetime
from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from argus.core.authority.effects import Action
from argus.core.budget import Amount
from argus.core.mission.attempts import Changeset, Patch, Review
from argus.core.mission.evidence import ChangedTests, Evidence, Finding, Inspection
from argus.core.models import ModelSettings
from argus.core.session.proposals import GiveVerdict, Role
from argus.core.units import LONGEST_SECONDS
from argus.core.values import Tree, Value

WaitKind: TypeAlias = Literal["approval", "unknown_outcome", "budget", "provider", "amendment", "question"]
Reply: TypeAlias = Literal["approve", "deny", "expired", "resume", "happened", "did_not_happen", "answer", "withdrawn"]

LONGEST_GUIDANCE = 20_000

_REPLIES: dict[WaitKind, tuple[Reply, ...]] = {
    "approval": ("approve", "deny", "expired"),
    "amendment": ("approve", "deny", "expired"),
    "unknown_outcome": ("happened", "did_not_happen"),
    "budget": ("resume",),
    "provider": ("resume",),
    "question": ("resume",),
}


class ApprovalEvidence(Value):
    """What the operator is shown with an effect or an amendment. All of it is about one snapshot."""

    action: Action | None = None
    tree: Tree
    patch: Patch
    evidence: tuple[Evidence, ...]
    findings: tuple[Finding, ...] = ()
    changed_tests: ChangedTests = ChangedTests()
    opinion: GiveVerdict | None = None

    @classmethod
    def of(cls, work: Changeset, inspection: Inspection, review: Review | None = None) -> Self:
        return cls(
            tree=work.tree,
            patch=work.whole,
            evidence=inspection.evidence,
            findings=inspection.findings,
            changed_tests=inspection.changed_tests,
            opinion=review.opinion if review else None,
        )


class Wait(Value):
    id: str
    mission: str
    kind: WaitKind
    question: str
    hint: str = ""
    """Flags to go with the answer, such as `--max-tokens 120000`."""
    approval_evidence: ApprovalEvidence | None = None
    choices: tuple[str, ...] | None = None
    """Set if the answer is text: one of these, or any text if this is empty."""
    paths: tuple[str, ...] = ()
    """The files that an amendment would release."""
    opened_at: datetime
    expires_at: datetime | None = None
    resumes_at: datetime | None = None
    """Set if it needs no answer: a usage limit resets then, and the mission goes on by itself."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """In format 1, an amendment named its files only in the question."""
        if isinstance(stored, dict) and stored.get("kind") == "amendment" and "paths" not in stored:
            listed = stored["question"].partition("?\n")[0].partition(": ")[2]
            return {**stored, "paths": listed.split(", ")}
        return stored

    @property
    def replies(self) -> tuple[Reply, ...]:
        return _REPLIES[self.kind] if self.choices is None else ("answer", "expired")

    def takes(self, answer: "Answer") -> bool:
        fits = answer.reply != "answer" or (answer.text.lower() in self.choices if self.choices else bool(answer.text))
        return answer.reply in self.replies and fits

    @property
    def commands(self) -> tuple[str, ...]:
        """What to type to answer it."""
        match self.kind:
            case "approval" | "amendment":
                return f"argus approve {self.id}", f"argus deny {self.id}"
            case "unknown_outcome":
                return f"argus resolve {self.id} --happened", f"argus resolve {self.id} --did-not-happen"
            case _ if self.choices is not None:
                return tuple(f"argus answer {self.id} {choice}" for choice in self.choices or ("TEXT",))
            case _:
                return (f"argus resume {self.mission} {self.hint}".strip(),)


class Approve(Value):
    wait: str
    uses: int = Field(1, ge=1)
    expires_in_seconds: float | None = Field(None, gt=0, le=LONGEST_SECONDS)


class Resolve(Value):
    wait: str
    happened: bool


class Say(Value):
    wait: str
    text: str


class Resume(Value):
    max_tokens: int | None = Field(None, gt=0)
    max_cost_usd: float | None = Field(None, gt=0)
    max_seconds: float | None = Field(None, gt=0, le=LONGEST_SECONDS)
    routes: dict[Role, tuple[ModelSettings, ...]] | None = None
    named_models: dict[str, ModelSettings] = {}
    """Goes with `routes`."""

    def applied_to(self, limits: Amount) -> Amount:
        return Amount(
            tokens=self.max_tokens or limits.tokens,
            cost_usd=self.max_cost_usd or limits.cost_usd,
            seconds=self.max_seconds or limits.seconds,
        )


class Answer(Value):
    reply: Reply
    text: str = ""
    uses: int = 1
    expires_in_seconds: float | None = None
