"""A mission's life, as a table. A pair that is not in it is an error."""

from typing import Literal, TypeAlias

Stage: TypeAlias = Literal[
    "contract",
    "allocation",
    "dispatch",
    "execution",
    "inspection",
    "rollback",
    "gating",
    "admission",
    "delivery",
    "end",
]
Trigger: TypeAlias = Literal[
    "agreed",
    "allocated",
    "planned",
    "submitted",
    "stalled",
    "accept",
    "revise",
    "reject",
    "replan",
    "reroute",
    "go_on",
    "judged",
    "next_task",
    "improve",
    "complete",
    "delivered",
    "stop",
    "stop_with_result",
]

STAGE_MARK = "stage:"
"""The prefix that tells a stage from a task of the same name."""

TRANSITIONS: dict[tuple[Stage, Trigger], Stage] = {
    ("contract", "agreed"): "allocation",
    ("allocation", "allocated"): "dispatch",
    ("dispatch", "planned"): "execution",
    ("execution", "submitted"): "inspection",
    ("execution", "stalled"): "rollback",
    ("execution", "go_on"): "execution",
    ("execution", "complete"): "delivery",
    ("inspection", "accept"): "gating",
    ("inspection", "revise"): "execution",
    ("inspection", "reject"): "rollback",
    ("rollback", "replan"): "dispatch",
    ("rollback", "reroute"): "execution",
    ("gating", "judged"): "admission",
    ("admission", "next_task"): "execution",
    ("admission", "improve"): "dispatch",
    ("admission", "complete"): "delivery",
    ("delivery", "delivered"): "end",
}

_WORKING: tuple[Stage, ...] = ("dispatch", "execution", "inspection", "rollback", "gating", "admission")
_STOPS: dict[tuple[Stage, Trigger], Stage] = {
    **{(stage, "stop"): "end" for stage, _ in TRANSITIONS},
    **{(stage, "stop_with_result"): "delivery" for stage in _WORKING},
}


def advance(stage: Stage, trigger: Trigger) -> Stage:
    """Any stage can stop. One that stops with a verified result in hand still delivers it."""
    if following := TRANSITIONS.get((stage, trigger)) or _STOPS.get((stage, trigger)):
        return following
    raise ValueError(f"a mission cannot go on from {stage} by {trigger}")


def diagram() -> str:
    """The table in Mermaid, as docs/architecture.md shows it."""
    names = {"end": "[*]"}
    arrows = [f"    {start} --> {names.get(to, to)}: {trigger}" for (start, trigger), to in TRANSITIONS.items()]
    return "\n".join(["stateDiagram-v2", "    [*] --> contract", *arrows])
