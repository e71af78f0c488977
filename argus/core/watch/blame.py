"""A mission's failure, set out for the correlator.

A broken test is followed back along the accepted snapshots, and anything else along the inputs of the tasks.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from argus.core import activities
from argus.core.mission.attempts import AcceptedTask
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Evidence
from argus.core.mission.state import Mission
from argus.core.plan.graph import FAIL, FAILURE, Source, Task
from argus.core.plan.outputs import Values
from argus.core.text import headline
from argus.core.values import Tree
from argus.core.watch.correlator import Blame, Shape, StepRecord, correlate, shapes

MOST_PROBES_FOR_A_FAILURE = 6
MOST_PROBES = 18


class FailureReport(NamedTuple):
    """A test that passed at the base, and fails on the snapshot that is being judged."""

    check: Check
    test: str

    @property
    def name(self) -> str:
        return "a held-out check" if self.check.held_out else self.test


def failure_report(mission: Mission) -> FailureReport | None:
    if not (mission.attempt and (inspection := mission.attempt.inspection)):
        return None
    checks = {check.name: check for check in (*mission.contract.all_checks, *mission.attempt.task.checks)}
    failed = (each for each in inspection.evidence if each.broken and each.outcome == "fail")
    return next((FailureReport(checks[each.check], each.broken.first[0]) for each in failed), None)


def next_probe(mission: Mission) -> activities.Inspect | None:
    """A run of the failing check on an accepted snapshot: the latest first, and then by bisection."""
    if not (broke := failure_report(mission)) or len(mission.probes) >= MOST_PROBES or mission.budget.free.seconds <= 0:
        return None
    tasks = _tasks_that_changed_files(mission)
    known = [_fails_on(mission, each.work.tree, broke) for each in tasks]
    sound = max((at for at, fails in enumerate(known) if fails is False), default=-1)
    unsound = next((at for at in range(sound + 1, len(tasks)) if known[at]), None)
    at = len(tasks) - 1 if unsound is None else (sound + unsound) // 2
    if at == sound:
        return None
    is_task_check = broke.check in mission.current.task.checks
    check_request = mission.check_request(tasks[at].work.tree, final=False).but(
        baseline=mission.task_baseline if is_task_check else mission.baseline, best=None
    )
    contract = mission.contract.only((broke.check,)).but(must_pass=() if is_task_check else mission.contract.must_pass)
    return activities.Inspect(
        sandbox_spec=mission.spec.sandbox_spec,
        contract=contract,
        check_request=check_request,
        name=f"probe-{len(mission.probes)}",
    )


def for_failure(mission: Mission, task: Task, reason: str) -> Blame:
    broke = failure_report(mission)
    blame = correlate(list(_by_snapshots(mission, task, broke) if broke else _by_inputs(mission, task, reason)))
    return blame if blame and (broke or len(blame.chain) > 1) else _own_fault(task.id, reason)


def for_ending(mission: Mission, reason: str) -> Blame | None:
    """For a mission that fails where no task's failure was traced."""
    if mission.stage in ("contract", "dispatch"):
        return _own_fault(mission.stage, reason)
    settled = mission.progress.settled if mission.progress else {}
    last = next((name for name, each in settled.items() if each.to == FAIL), None)
    return _own_fault(last, reason) if last and not (mission.culprit and mission.culprit.chain[-1] == last) else None


def _own_fault(step: str, reason: str) -> Blame:
    return Blame(culprit=step, reason=headline(reason, 300), chain=(step,))


def _tasks_that_changed_files(mission: Mission) -> list[AcceptedTask]:
    before = (mission.captured.tree, *(each.work.tree for each in mission.accepted))
    return [each for each, tree in zip(mission.accepted, before, strict=False) if each.work.tree != tree]


def _fails_on(mission: Mission, tree: Tree, broke: FailureReport) -> bool | None:
    """None if the check has not been run on it."""
    seen = [*mission.probes, *(e for each in mission.accepted if each.inspection for e in each.inspection.evidence)]
    evidence = next((each for each in seen if (each.tree, each.check) == (tree, broke.check.name)), None)
    return _shows(evidence, broke.test) if evidence else None


def _shows(evidence: Evidence, test: str) -> bool:
    """Only the first few names are kept, so a longer list may have it too."""
    return test in evidence.broken.first or evidence.broken.total > len(evidence.broken.first)


def _by_snapshots(mission: Mission, task: Task, broke: FailureReport) -> Iterator[StepRecord]:
    for each in _tasks_that_changed_files(mission):
        fails = _fails_on(mission, each.work.tree, broke)
        yield StepRecord(step=each.task.id, broken=None if fails is None else (broke.name,) * fails)
    yield StepRecord(step=task.id, broken=(broke.name,))


def _by_inputs(mission: Mission, task: Task, reason: str) -> Iterator[StepRecord]:
    progress = mission.planned
    for earlier in progress.plan.tasks:
        if earlier.id != task.id and (settled := progress.settled.get(earlier.id)):
            notes = mission.notes_on(earlier.id, "output")
            yield _step_record(mission, earlier).but(
                gives=_fields(progress.outputs.get(earlier.id, {})),
                findings=tuple(note.finding for note in notes),
                error="It failed, and so gave no outputs." if settled.outcome == FAILURE else "",
            )
    yield _step_record(mission, task).but(error=" ".join([reason, *_empty_and_read(mission, task)]) or "It failed.")


def _step_record(mission: Mission, task: Task) -> StepRecord:
    sources = [*task.inputs.values(), *([task.each.over] if task.each and isinstance(task.each.over, Source) else [])]
    given = {source.output: found[0] for source in sources if (found := mission.planned.value(source))}
    return StepRecord(step=task.id, needs=tuple(source.task for source in sources), takes=_fields(given))


def _fields(values: Values) -> dict[str, Shape]:
    """A record's fields go by their own names, because each task may call the record something else."""
    fields: dict[str, Shape] = {}
    for name, value in values.items():
        fields |= shapes(value if value and isinstance(value, dict) else {name: value})
    return fields


def _empty_and_read(mission: Mission, task: Task) -> Iterator[str]:
    """A shell seldom says which value it could not use, so an empty one that the command reads is suspect."""
    for name, source in task.inputs.items():
        found = mission.planned.value(source)
        if found and shapes({name: found[0]})[name] == "empty" and re.search(rf"\bINPUT_{name.upper()}\b", task.run):
            yield f"`{source.output}`"
