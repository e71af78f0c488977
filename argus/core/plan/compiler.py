"""The one graph compiler: tasks go in, and out comes either a plan or all that is wrong with them."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from argus.core.authority.effects import Effect
from argus.core.budget import SHORTEST_REPLY_TOKENS, Amount
from argus.core.errors import InputError
from argus.core.plan import outputs
from argus.core.plan.graph import END, FAIL, FAILURE, NEXT, Kind, Plan, Source, Task, ancestors, predecessors
from argus.core.plan.progress import PlanProgress, Settled
from argus.core.text import headline

MOST_TASKS = 200
MOST_ITEMS = 10_000
MOST_AT_ONCE = 64
MOST_REPEATS = 100
_MOST_PATHS_EXPLORED = 2_000
_ID = re.compile(r"\w[\w .-]{0,63}")
_KEYWORDS = (NEXT, END, FAIL)

_EVERY_TASK = {"id", "needs", "inputs", "on"}
_IN_A_WORKSPACE = {"checks", "defer_checks", "timeout_seconds", "retries", "outputs", "each", "outcomes"}
_FIELDS: dict[Kind, set[str]] = {
    "goal": {"goal", "inquiry", "runner", "artifacts", "model", "max_tokens", "max_cost_usd", *_IN_A_WORKSPACE},
    "run": {"run", "artifacts", *_IN_A_WORKSPACE},
    "ask": {"ask", "outcomes", "timeout_seconds"},
    "effect": {"effect", "args"},
}
_AS_WRITTEN = {"checks": "verify", "timeout_seconds": "timeout", "max_cost_usd": "max_cost"}
_NOT_FOR_A_RUNNER = ("inquiry", "model", "max_tokens", "max_cost_usd")


class PlanProblem(NamedTuple):
    task: int | None
    """Its place among the tasks as they were written."""
    text: str


class PlanError(InputError):
    def __init__(self, problems: Sequence[PlanProblem]) -> None:
        super().__init__("\n".join(f"- {problem.text}" for problem in problems))
        self.problems = problems


class Setting(NamedTuple):
    """What a plan must fit. A part that is None is not known, and is not checked."""

    effects: dict[str, Effect] | None = None
    runners: Sequence[str] | None = None
    limits: Amount | None = None


def compile_plan(approach: str, tasks: Sequence[Task], concurrency: int = 1, setting: Setting | None = None) -> Plan:
    written = tuple(tasks)
    if not 1 <= len(written) <= MOST_TASKS:
        raise PlanError(
            [PlanProblem(None, f"A plan has from 1 to {MOST_TASKS} tasks, and this one has {len(written)}.")]
        )
    if not 1 <= concurrency <= MOST_AT_ONCE:
        raise PlanError([PlanProblem(None, f"`concurrency` must be from 1 to {MOST_AT_ONCE}, not {concurrency}.")])

    def refuse(found: dict[int, list[str]]) -> None:
        named = [PlanProblem(at, f"Task {written[at].id[:80]!r} {text}") for at in sorted(found) for text in found[at]]
        if named:
            raise PlanError(named)

    # Each pass counts on those before it.
    refuse({at: [*_task_problems(task, setting or Setting()), *_names(at, written)] for at, task in enumerate(written)})
    place = {task.id: at for at, task in enumerate(written)}
    refuse({place[name]: [text] for name, text in _cycle(written)})
    plan = Plan(approach=approach, tasks=tuple(_in_order(written)), concurrency=concurrency)
    before = ancestors(plan.tasks)
    refuse({at: [*_loops(task, before), *_data(task, plan, before)] for at, task in enumerate(written)})
    refuse({place[name]: ["is unreachable: no outcomes lead to it."] for name in _unreachable(plan)})
    return plan


def _task_problems(task: Task, setting: Setting) -> Iterator[str]:
    if not _ID.fullmatch(task.id):
        yield "must have an id of 1 to 64 letters, digits, spaces, dots or hyphens."
    if not (task.goal or task.run or task.ask or task.effect).strip():
        yield "has no goal. A task has one of `goal`, `run`, `ask` and `effect`."
        return
    given = [name for name, value in task if value != Task.model_fields[name].default]
    for name in (name for name in given if name not in _EVERY_TASK | _FIELDS[task.kind]):
        yield f"has `{task.kind}`, which does not go with `{_AS_WRITTEN.get(name, name)}`."
    for name in (name for name in _NOT_FOR_A_RUNNER if task.runner and name in given):
        yield f"has `{_AS_WRITTEN.get(name, name)}`, which Argus cannot enforce on a runner."
    if task.artifacts and task.goal and not task.runner:
        yield "has `artifacts`, which go with `runner` or `run`."
    if task.runner and setting.runners is not None and task.runner not in setting.runners:
        yield f"names the runner {headline(task.runner)!r}. There are: {', '.join(setting.runners)}."
    if task.defer_checks and task.checks:
        yield "both defers its checks and has its own."
    yield from _outcomes(task)
    yield from _limits(task, setting.limits)
    if task.effect and setting.effects is not None:
        yield from _effect(task, setting.effects)


def _outcomes(task: Task) -> Iterator[str]:
    if FAILURE in task.outcomes or len(set(task.outcomes)) < len(task.outcomes):
        yield f"must list each of its `outcomes` once. `{FAILURE}` is always one, and is not listed."
    if task.outcomes and task.each:
        yield "fans out, so it can only succeed or fail, and cannot have `outcomes`."
    if "outcome" in task.outputs:
        yield "has an output named `outcome`, which is kept for choosing among `outcomes`."
    known = (*task.successes, FAILURE)
    yield from (
        f"has no route for the outcome {each!r}. Add it under `on`." for each in known if each not in task.routes
    )
    yield from (
        f"routes {headline(each)!r}, which is none of its outcomes: {', '.join(known)}."
        for each in task.on
        if each not in known
    )


def _limits(task: Task, limits: Amount | None) -> Iterator[str]:
    ranges: list[tuple[str, float | None, float, float | None]] = [
        ("retries", task.retries, 0, MOST_REPEATS),
        ("max_tokens", task.max_tokens, 2 * SHORTEST_REPLY_TOKENS, limits.tokens if limits else None),
        ("max_cost", task.max_cost_usd, 0.001, limits.cost_usd if limits else None),
        ("timeout", task.timeout_seconds, 0.001, limits.seconds if limits and not task.ask else None),
        *(("max", route.most, 1, MOST_REPEATS) for route in task.on.values()),
    ]
    if each := task.each:
        ranges += [("concurrency", each.concurrency, 1, MOST_AT_ONCE), ("queue", each.queue, each.concurrency, 1_000)]
        if isinstance(each.over, tuple) and len(each.over) > MOST_ITEMS:
            yield f"fans out over {len(each.over):,} items, and the limit is {MOST_ITEMS:,}."
    for name, value, least, most in ranges:
        if value is not None and value < least:
            yield f"has an impossible `{name}`: {value:,g} is less than {least:,g}."
        elif value is not None and most is not None and value > most:
            yield f"has an impossible `{name}`: {value:,g} is more than the {most:,g} that the mission allows."


def _effect(task: Task, effects: dict[str, Effect]) -> Iterator[str]:
    if task.effect not in effects:
        yield f"names the effect {headline(task.effect)!r}. The contract declares: {', '.join(effects) or 'none'}."
    elif sorted(given := [*task.args, *task.inputs]) != sorted(wanted := effects[task.effect].parameters):
        takes = ", ".join(wanted) or "no arguments"
        yield f"gives {', '.join(given) or 'no arguments'}, and the effect {task.effect} takes {takes}."


def _names(at: int, tasks: tuple[Task, ...]) -> Iterator[str]:
    task, ids = tasks[at], [each.id for each in tasks]
    if task.id in ids[:at]:
        yield "has the same id as an earlier task."
    if task.id in _KEYWORDS and any(each.on for each in tasks):
        yield f"needs another id: in a route, `{task.id}` has a meaning of its own."
    if task.defer_checks and not any(task.id in each.needs and each.edits for each in tasks):
        yield "defers its checks, but no task that could answer for them needs it."
    yield from (f"needs {headline(need)!r}, which is not a task." for need in task.needs if need not in ids)
    for outcome, route in task.on.items():
        for target in (each for each in (route.to, route.then) if each not in (*ids, *_KEYWORDS)):
            yield f"routes {outcome!r} to {headline(target)!r}, which is not a task, `next`, `end` or `fail`."
    yield from (f"reads {each}, and {each.task!r} is not a task." for each in _sources(task) if each.task not in ids)


def _cycle(tasks: tuple[Task, ...]) -> Iterator[tuple[str, str]]:
    try:
        TopologicalSorter(predecessors(tasks)).prepare()
    except CycleError as error:
        path = error.args[1]
        remedy = " To loop, route back with `{to: TASK, max: N}`." * any(task.on for task in tasks)
        yield path[0], f"is in an unbounded cycle: {' -> '.join(path)}.{remedy}"


def _in_order(tasks: tuple[Task, ...]) -> Iterator[Task]:
    """As written, except where a task comes before one that leads to it."""
    earlier, done = predecessors(tasks), set[str]()
    while len(done) < len(tasks):
        ready = next(task for task in tasks if task.id not in done and done.issuperset(earlier[task.id]))
        done.add(ready.id)
        yield ready


def _loops(task: Task, before: dict[str, set[str]]) -> Iterator[str]:
    for outcome, route in task.on.items():
        if route.most is not None and route.to not in {task.id, *before[task.id]}:
            yield f"loops on {outcome!r} to {route.to!r}, which does not come before it. Drop `max`, or add a `needs`."
        if route.most is None and route.then != FAIL:
            yield f"has a `then` on {outcome!r}, which goes only with `max`."


def _sources(task: Task) -> list[Source]:
    return [*task.inputs.values(), *([task.each.over] if task.each and isinstance(task.each.over, Source) else [])]


def _data(task: Task, plan: Plan, before: dict[str, set[str]]) -> Iterator[str]:
    for source in _sources(task):
        gives = plan[source.task].gives
        if (kind := gives.get(source.output)) is None:
            yield f"reads {source}, and the outputs of {source.task!r} are: {', '.join(gives) or 'none'}."
        elif source.task not in before[task.id] and not source.default:
            yield f"reads {source}, which does not come before it. Add {source.task!r} to `needs`, or give a `default`."
        elif source.type and not outputs.fits(kind, source.type):
            yield f"takes {source} as {source.type}, and it is {kind}."
        elif source.default and not outputs.is_of(source.default[0], source.type or kind):
            yield f"has a `default` for {source} that is not {source.type or kind}."
        elif task.each and source is task.each.over and not outputs.element_of(kind):
            yield f"fans out over {source}, which is {kind} and not a list."
        elif task.effect and not outputs.is_scalar(kind):
            yield f"gives {source} to an effect, whose arguments cannot be {kind}."


def _unreachable(plan: Plan) -> list[str]:
    """Walks the plan by the rules that will run it. One with too many paths to walk is assumed reachable."""
    unseen, paths = dict.fromkeys(task.id for task in plan.tasks), [PlanProgress(plan=plan)]
    for _ in range(_MOST_PATHS_EXPLORED):
        if not unseen or not paths:
            return list(unseen)
        progress = paths.pop()
        for task in progress.ready[:1]:
            unseen.pop(task.id, None)
            ways = [Settled(outcome=outcome, to=route.onward) for outcome, route in task.routes.items()]
            onward = [way for way in ways if way.to not in (END, FAIL)] or ways[:1]
            paths += [progress.but(settled={**progress.settled, task.id: way}) for way in onward]
    return []
