"""Replay: the earlier mission's events are folded up to the moment when a step began, and work goes on from there.

A step is a task's id or a stage's name. `NAME@2` is the second time that it began, and `NAME@last` the latest.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple, get_args

from pydantic import JsonValue

from argus.core.errors import InputError
from argus.core.mission import events as e
from argus.core.mission.attempts import Attempt
from argus.core.mission.fold import states
from argus.core.mission.replay_seed import InheritedWork, ReplaySeed
from argus.core.mission.stages import STAGE_MARK, Stage
from argus.core.mission.state import Mission
from argus.core.plan import outputs
from argus.core.plan.graph import Plan, Source, Task
from argus.core.session.proposals import ProposeContract
from argus.core.text import clip, count, headline
from argus.core.values import Tree

_ITEMS = "each"
_OPERATOR = "(edited)"
"""No task can have this id, so an input that reads from it always takes its default."""


class ReplayStep(NamedTuple):
    key: str
    """As in `Mission.begun_steps`."""
    time: int

    @property
    def task(self) -> str | None:
        return None if self.key.startswith(STAGE_MARK) else self.key


def steps_of(mission: Mission) -> dict[str, str]:
    """The steps that have begun, by the name to type. A stage keeps its prefix only if a task has the same name."""
    begun = mission.begun_steps if mission.base else {}
    plain = {key: key.removeprefix(STAGE_MARK) for key in begun}
    return {key if name != key and name in begun else name: key for key, name in plain.items()}


def find_step(mission: Mission, written: str) -> ReplayStep:
    if not mission.base:
        raise InputError(f"Mission {mission.id} has not taken its base, so it has nothing to replay. Use `argus run`.")
    (name, _, which), known = written.strip().partition("@"), steps_of(mission)
    if (key := known.get(name, name)) not in mission.begun_steps:
        raise InputError(f"{_why_not(mission, name)} This one can be replayed from: {', '.join(known)}.")
    times = mission.begun_steps[key]
    numbers = {"": 1, "last": times} | {str(number): number for number in range(1, times + 1)}
    if which not in numbers:
        raise InputError(f"{name} began {count(times, 'time')}. After the @, write a number up to that, or `last`.")
    return ReplayStep(key, numbers[which])


def _why_not(mission: Mission, name: str) -> str:
    if name not in (*get_args(Stage), *(task.id for task in (mission.plan.tasks if mission.plan else ()))):
        return f"Mission {mission.id} has no step {headline(name)!r}."
    earlier = f" For an earlier step, replay {replay.mission}." if (replay := mission.spec.replay) else ""
    return f"The step {name} has not begun in mission {mission.id}.{earlier}"


def state_at(step: ReplayStep, envelopes: Iterable[e.Envelope]) -> Mission:
    """`envelopes` are those of the mission's own workflow, in order."""
    return next(state for state in states(envelopes) if state.base and state.begun_steps.get(step.key, 0) >= step.time)


def snapshots_in(envelopes: Iterable[e.Envelope]) -> set[Tree]:
    """The snapshots that some replay or follow-up might go on from."""
    events = [each.event for each in envelopes]
    inherited = {tree for each in events if isinstance(each, e.WorkInherited) for tree in each.standing.trees}
    for earlier in (each.spec.predecessor for each in events if isinstance(each, e.MissionStarted)):
        inherited.update((earlier.tree, earlier.delivered) if earlier else ())
    return inherited | {each.work.tree for each in events if isinstance(each, e.WorkLeft | e.WorkKept)}


def seed_for(then: Mission, step: ReplayStep, intent: str | None = None) -> ReplaySeed:
    """`intent` is a new one, which the Manager's objective and constraints were not written for."""
    if then.stage == "contract":
        return ReplaySeed(base=then.captured)
    if intent and then.result:
        raise InputError(
            "The result was already judged by then, so a new intent would change nothing. Go back further."
        )
    contract = then.contract
    proposal = ProposeContract(
        objective=clip(intent or contract.objective.strip() or contract.intent, 19_000),
        constraints=() if intent else contract.added_constraints,
        checks=tuple(check.run for check in contract.checks if check.author == "manager"),
        must_pass=() if intent else contract.added_must_pass,
    )
    standing = InheritedWork(**{name: getattr(then, name) for name in InheritedWork.model_fields}).but(
        stage="execution" if step.task else then.stage,
        attempt=None if step.task else _without_session(then.attempt),
        seed=then.seed or next((each.seed for each in then.open_attempts if each.task.id == step.task), None),
        progress=then.progress and then.progress.but(failures={}),
    )
    released = (*contract.provisional, *(glob for amendment in then.amendments for glob in amendment.released))
    return ReplaySeed(base=then.captured, proposal=proposal, released=released, standing=standing)


def _without_session(attempt: Attempt | None) -> Attempt | None:
    """Its workspace and its transcript stay with the earlier mission, so a revision starts from a new brief."""
    if not (attempt and attempt.run_result):
        return attempt
    return attempt.but(run_result=attempt.run_result.but(thread=None, workspace=None, reusable=False, allowance=None))


def reworded(task: Task, text: str) -> Task:
    if task.effect:
        raise InputError(f"The task {task.id} is an effect, and has no text. Change an argument with --input.")
    return task.model_copy(update={task.kind: text})


def with_inputs(task: Task, plan: Plan, given: Mapping[str, str]) -> Task:
    """Only this task sees the values. Text is taken as it is, and any other type as JSON."""
    for name, text in given.items():
        if source := task.inputs.get(name):
            kind = source.type or plan[source.task].gives[source.output]
            fixed = Source(task=_OPERATOR, output=name, type=kind, default=(_parsed(name, text, kind),))
            task = task.but(inputs={**task.inputs, name: fixed})
        elif name in task.args:
            task = task.but(args={**task.args, name: text})
        elif name == _ITEMS and task.each:
            items = _parsed(name, text, "list[json]")
            assert isinstance(items, list)
            task = task.but(each=task.each.but(over=tuple(items)))
        else:
            names = ", ".join([*task.inputs, *task.args, *[_ITEMS] * bool(task.each)]) or "none"
            raise InputError(f"The task {task.id} has no input {headline(name)!r}. It has: {names}.")
    return task


def _parsed(name: str, text: str, kind: outputs.Type) -> JsonValue:
    try:
        value: JsonValue = text if kind == "text" else json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"The input {name} must be {kind}, written as JSON, and not {headline(text)!r}.") from None
    if any(outputs.faults({name: value}, {name: kind}, outputs.MOST_BYTES)):
        raise InputError(f"The input {name} must be {kind}, of at most {outputs.MOST_BYTES:,} bytes.")
    return value


def replacing(plan: Plan, task: Task) -> Plan:
    return plan.but(tasks=tuple(task if each.id == task.id else each for each in plan.tasks))
