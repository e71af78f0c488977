"""The typed state of open-ended work. The model revises it; code picks the next probe and bounds the loop."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from argus.core.values import Value

MOST_PROBES = 8
"""The most tool calls between two revisions."""

_Sentence = Annotated[str, StringConstraints(min_length=1, max_length=500)]


class Hypothesis(Value):
    claim: _Sentence
    status: Literal["open", "supported", "refuted"] = "open"
    evidence: str = Field("", max_length=500, description="What you observed. Needed unless the status is open.")


class Unknown(Value):
    question: _Sentence
    weight: int = Field(ge=1, le=5, description="How much your next decision depends on the answer.")


class Inquiry(Value):
    hypotheses: tuple[Hypothesis, ...] = ()
    unknowns: tuple[Unknown, ...] = ()
    probes: int = 0

    @property
    def overdue(self) -> bool:
        return self.probes >= MOST_PROBES

    def view(self) -> str:
        lines = [f"[{each.status}] {each.claim} {each.evidence}".rstrip() for each in self.hypotheses]
        if self.unknowns:
            first, *rest = sorted(self.unknowns, key=lambda unknown: -unknown.weight)
            lines += [f"Probe next: {first.question}", *(f"Also unknown: {each.question}" for each in rest)]
        lines.append(f"Call update_inquiry within {max(0, MOST_PROBES - self.probes)} more calls.")
        return "\n".join(lines)
