"""Signatures, and the set of those that a home has learned or fetched."""

import hashlib
from typing import Annotated, Literal, Self, TypeAlias

from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.values import AnyCase, Value

Scope: TypeAlias = Annotated[Literal["prose", "json", "diff", "tool"], AnyCase]
Severity: TypeAlias = Annotated[Literal["warning", "critical"], AnyCase]
Tier: TypeAlias = Literal["bundled", "private", "community"]
State: TypeAlias = Literal["pending", "private", "shared", "rejected", "retired"]
Category: TypeAlias = Annotated[
    Literal[
        "refusal",
        "gave_up",
        "placeholder",
        "empty",
        "truncated",
        "broken_json",
        "leaked_error",
        "leaked_markup",
        "filler",
        "unfinished",
        "fabricated",
        "stub",
        "elided_code",
        "swallowed_error",
        "weakened_check",
        "tool_failure",
    ],
    AnyCase,
]

_MOVES: dict[State, tuple[State, ...]] = {
    "pending": ("private", "shared", "rejected"),
    "private": ("retired",),
    "shared": ("retired",),
    "rejected": (),
    "retired": (),
}


class Signature(Value):
    id: str
    category: Category
    severity: Severity
    scope: Scope
    message: str
    pattern: str
    """RE2, in any letter case, with `^` and `$` at each line."""
    matches: tuple[str, ...]
    spares: tuple[str, ...]
    """Examples that it must not match."""


class ProposedSignature(Value):
    """The words that give a silent failure away, as an investigator or a person points them out."""

    category: Category
    scope: Scope = "prose"
    quote: str
    """Copied from the output."""
    explanation: str = ""


class Candidate(Value):
    """A signature that was learned. Only `signature` ever leaves this home, and it holds none of the rest."""

    project: str
    signature: Signature
    evidence: tuple[str, ...]
    """The quotes that it was made from."""
    explanation: str = ""
    sources: tuple[str, ...] = ()
    """Where it was seen, such as missions' ids."""
    state: State = "pending"

    @property
    def id(self) -> str:
        """A hash of all that an approval would activate, so a decision cannot apply to content that has changed."""
        return hashlib.sha256(f"{self.project}\n{self.signature.model_dump_json()}".encode()).hexdigest()[:12]


class SignatureSet(Value):
    candidates: tuple[Candidate, ...] = ()
    community: tuple[Signature, ...] = ()
    """As of the last sync."""

    def candidate(self, candidate_id: str) -> Candidate:
        for candidate in self.candidates:
            if candidate.id == candidate_id.strip().lower():
                return candidate
        raise InputError(
            f"No candidate has the id {headline(candidate_id)!r}. An id changes when its pattern does. "
            "See `argus signatures candidates`."
        )

    def deciding(self, candidate_id: str, state: State) -> Self:
        """The same decision twice is one decision."""
        candidate = self.candidate(candidate_id)
        if state != candidate.state and state not in _MOVES[candidate.state]:
            raise InputError(
                f"Candidate {candidate.id} is {candidate.state}, and so cannot become {state}. "
                "See `argus signatures candidates --all`."
            )
        return self.replacing(candidate, candidate.but(state=state))

    def replacing(self, old: Candidate, new: Candidate) -> Self:
        return self.but(candidates=tuple(new if each == old else each for each in self.candidates))

    def approved(self) -> Self:
        """With only the candidates that are in use."""
        return self.but(candidates=tuple(each for each in self.candidates if each.state in ("private", "shared")))

    def tiers(self, project: str | None) -> dict[Tier, tuple[Signature, ...]]:
        """The signatures in use in a project. One that was shared from here applies before the community takes it."""
        private = [each.signature for each in self.candidates if (each.state, each.project) == ("private", project)]
        shared = [each.signature for each in self.candidates if each.state == "shared"]
        return {"private": tuple(private), "community": (*self.community, *shared)}
