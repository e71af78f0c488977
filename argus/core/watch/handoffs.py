"""A mission's handoffs as the watch is shown them, and what counts as a fault in each.

The watch sees only the text. This module knows who wrote it and why, and so can excuse findings on honest work.
"""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from pydantic import JsonValue

from argus.core.mission.attempts import Patch
from argus.core.mission.evidence import Finding
from argus.core.mission.state import Mission
from argus.core.plan.outputs import Values
from argus.core.session.proposals import GiveVerdict, ProposeContract, ProposePlan
from argus.core.text import headline
from argus.core.values import Ref, Value
from argus.core.watch.findings import Facts, Handoff, HandoffKind, ObservedCall

Author: TypeAlias = Literal["role", "runner", "command"]

_MAY_BE_MEANT: dict[HandoffKind, tuple[str, ...]] = {
    "contract": ("leaked_error",),
    "plan": ("leaked_error",),
    "submission": (),
    "output": ("leaked_error", "empty"),
    "review": ("leaked_error",),
}
"""These only warn: an error may be the very thing to report, and `none` the right answer."""


class StepOutput(Value):
    """All that one step hands over at once."""

    step: str
    kind: HandoffKind
    purpose: str
    """What the step was for."""
    words: dict[str, str]
    """Each text, by its label. The main one has an empty label."""
    author: Author = "role"
    earlier: tuple[str, ...] = ()
    outputs: Values = {}
    patch: Patch | None = None
    transcript: Ref | None = None
    """Its ledger is what claims are checked against."""
    verified: bool = False
    blocked: bool = False
    """The Engineer has named what it left undone, so saying that it could not is an account, and no fault."""

    @property
    def kinds(self) -> tuple[HandoffKind, ...]:
        return (self.kind, "output") if self.outputs else (self.kind,)


class HandoffPart(NamedTuple):
    label: str
    handoff: Handoff

    @property
    def text(self) -> str:
        return self.handoff.prose or "".join(result.output for result in self.handoff.tool_results)


def of_contract(mission: Mission, proposal: ProposeContract) -> StepOutput:
    purpose = f"The Manager states the objective for this intent: {headline(mission.contract.intent, 1_000)}"
    return StepOutput(step="contract", kind="contract", purpose=purpose, words={"": proposal.objective})


def of_plan(mission: Mission, proposal: ProposePlan) -> StepOutput:
    purpose = f"The Planner plans for this objective: {headline(mission.contract.objective, 1_000)}"
    goals = {f"The goal of {task.id}": task.goal for task in proposal.tasks}
    return StepOutput(step="dispatch", kind="plan", purpose=purpose, words={"": proposal.approach, **goals})


def of_review(mission: Mission, opinion: GiveVerdict) -> StepOutput:
    task = mission.current.task
    purpose = f"The Reviewer gives the reason for its verdict, {opinion.verdict}, on this task: {task.title}"
    return StepOutput(step=task.id, kind="review", purpose=purpose, words={"": opinion.reason})


def of_work(mission: Mission) -> StepOutput:
    attempt = mission.current
    task, run_result, inspection = attempt.task, attempt.run_result, attempt.inspection
    assert run_result
    assert run_result.submission
    assert attempt.work
    author: Author = "command" if not attempt.by_model else "runner" if mission.spec.runner_for(task) else "role"
    in_full = attempt.final or not mission.contract.quick
    return StepOutput(
        step=task.id,
        kind="submission",
        purpose=f"The result of this task is handed over: {headline(task.goal or task.title, 1_000)}",
        words=run_result.accounts | ({} if run_result.silent else {"": run_result.submission.summary}),
        author=author,
        earlier=tuple(
            each.summary for each in mission.rejected_routes[-5:] if each.task.id == task.id and each.summary
        ),
        outputs=run_result.outputs,
        patch=attempt.work.step,
        transcript=run_result.thread.head if run_result.thread and author == "role" else None,
        verified=bool(inspection and inspection.evidence and inspection.passed and in_full),
        blocked=bool(run_result.submission.left_undone),
    )


def pieces(step_output: StepOutput, diff: str, facts: Facts | None) -> Iterator[HandoffPart]:
    """Each text is looked at alone, since one refusal among a hundred results is still wholly a refusal."""
    kind, printed = step_output.kind, step_output.author == "command"
    said = None if printed else step_output.words.get("")
    yield HandoffPart("", Handoff(kind=kind, prose=said, diff=diff, earlier=step_output.earlier, facts=facts))
    for label, text in step_output.words.items():
        if printed:
            yield HandoffPart(label, Handoff(kind=kind, tool_results=(ObservedCall(output=text),)))
        elif label:
            yield HandoffPart(label, Handoff(kind=kind, prose=text))
    for name, value in step_output.outputs.items():
        for label, text in _texts(f"The output {name}", value):
            if text.strip() or not printed:
                yield HandoffPart(label, Handoff(kind="output", prose=text))


def _texts(label: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for number, element in enumerate(value, 1):
            yield from _texts(f"{label}, item {number:,}", element)
    elif isinstance(value, str):
        yield label, value
    elif value and isinstance(value, dict):
        yield label, json.dumps(value, ensure_ascii=False)


def weighed(finding: Finding, piece: HandoffPart, step_output: StepOutput) -> Finding | None:
    """None if it is no fault here: an output may be one word, and a runner's account is often a log."""
    kind, author = piece.handoff.kind, step_output.author
    if finding.category == "low_information" or (finding.layer, kind, author) == ("anomaly", "submission", "runner"):
        return None
    admitted = step_output.blocked and kind == "submission" and finding.category in ("gave_up", "refusal")
    return finding.but(
        severity="warning" if admitted or finding.category in _MAY_BE_MEANT[kind] else finding.severity,
        message=f"{piece.label}: {finding.message}" if piece.label else finding.message,
    )
