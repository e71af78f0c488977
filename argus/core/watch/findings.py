"""What the watch is shown at a handoff, and what it says."""

from collections.abc import Iterable
from typing import Literal, Self, TypeAlias

from argus.core.budget import Amount, Budget, Slice
from argus.core.mission.evidence import Finding
from argus.core.session.ledger import Ledger
from argus.core.text import headline
from argus.core.values import Value

HandoffKind: TypeAlias = Literal["contract", "plan", "output", "submission", "review"]
Layer: TypeAlias = Literal["signature", "anomaly", "claim", "paraphrase"]
Occasion: TypeAlias = HandoffKind | Literal["inspection"]
"""Where a finding was made. Those of an inspection are the verifiers' own."""

MOST_INVESTIGATIONS = 5
_INVESTIGATORS_SHARE = 0.05
_MOST_NOTES = 60


class WatchPolicy(Value):
    """The operator's settings, as a mission carries them."""

    ignore: tuple[str, ...] = ()
    embeddings: bool = True
    model_folder: str | None = None
    investigate: bool = True


class Facts(Value):
    """What code recorded about the snapshot that is handed over. Claims are checked against it."""

    changed: tuple[str, ...] = ()
    """Every path that the work added, changed or removed."""
    passed: tuple[str, ...] = ()
    """The commands whose last run was on this snapshot, and exited 0."""
    failed: tuple[str, ...] = ()
    verified: bool = False
    """The contract's own checks passed on this snapshot, which backs a claim that the tests do."""

    @classmethod
    def of(cls, ledger: Ledger, changed: Iterable[str], *, verified: bool = False) -> Self:
        """`changed` comes from the snapshots, because a ledger forgets, and does not see an edit undone."""
        current = {command: tried.outcome for command, tried in ledger.commands.items() if tried.tree == ledger.tree}
        return cls(
            changed=tuple(changed),
            passed=tuple(command for command, outcome in current.items() if outcome == "exit 0"),
            failed=tuple(command for command, outcome in current.items() if outcome != "exit 0"),
            verified=verified,
        )


class ObservedCall(Value):
    output: str
    call: str = ""
    failed: bool = False
    """The tool said so itself, so its failure is not silent."""


class Handoff(Value):
    kind: HandoffKind = "output"
    prose: str | None = None
    """What the step wrote, as text or JSON. None if it owed nothing, which is not the same as writing nothing."""
    diff: str = ""
    """A unified diff of the work."""
    earlier: tuple[str, ...] = ()
    """What the same step wrote before, oldest first."""
    expects_json: bool = False
    tool_results: tuple[ObservedCall, ...] = ()
    """The results that the handoff rests on, and not every one that the session saw."""
    facts: Facts | None = None
    """Without them, no claim is checked."""


class WatchResult(Value):
    findings: tuple[Finding, ...] = ()
    """Critical ones first."""

    @property
    def critical(self) -> bool:
        return any(finding.severity == "critical" for finding in self.findings)

    @property
    def unsure(self) -> bool:
        """Something looks wrong and no signature says what. Only then is a model's opinion worth its cost."""
        layers = {finding.layer for finding in self.findings}
        return "signature" not in layers and bool(layers & {"anomaly", "paraphrase"})


def warning(layer: Layer, category: str, message: str) -> Finding:
    return Finding(layer=layer, category=category, severity="warning", message=message)


def unseen(why: str) -> Finding:
    """What was not looked at must not pass for clean."""
    message = f"The watch could not look at this. {headline(why, 200)}"
    return Finding(layer="watch", category="unwatched", severity="warning", message=message)


def investigators_share(budget: Budget) -> Slice:
    free = budget.free
    tokens, cost_usd = int(free.tokens * _INVESTIGATORS_SHARE), free.cost_usd * _INVESTIGATORS_SHARE
    return Slice(amount=Amount(tokens=tokens, cost_usd=cost_usd, seconds=free.seconds), last=True)


class Note(Value):
    """A finding in a mission's record."""

    step: str
    occasion: Occasion
    finding: Finding
    superseded: bool = False
    """The step has handed over something else since."""
    explanation: str = ""
    """The investigator's."""

    def stands_on(self, step: str, *occasions: Occasion) -> bool:
        return not self.superseded and self.step == step and self.occasion in occasions


def noting(notes: tuple[Note, ...], step: str, occasion: Occasion, findings: Iterable[Finding]) -> tuple[Note, ...]:
    new = [Note(step=step, occasion=occasion, finding=finding) for finding in findings]
    old = (note.but(superseded=True) if note.stands_on(step, occasion) else note for note in notes)
    again = {note.but(superseded=True) for note in new}
    return (*(note for note in old if note.but(explanation="") not in again), *new)[-_MOST_NOTES:]


def explaining(notes: tuple[Note, ...], step: str, occasion: Occasion, explanation: str) -> tuple[Note, ...]:
    """The first of the handoff's findings carries it."""
    first = next((note for note in notes if note.stands_on(step, occasion)), None)
    return tuple(note.but(explanation=explanation) if note is first else note for note in notes)
