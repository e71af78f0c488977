"""A mission's plan as a graph, with how each task stands."""

from collections.abc import Iterable, Iterator
from typing import Literal, Self, TypeAlias

from argus.client.views.attempts import AttemptState, AttemptView
from argus.core.mission.state import Mission
from argus.core.plan.graph import END, FAIL, FAILURE, NEXT, Kind, Plan, Task
from argus.core.plan.progress import Standing
from argus.core.values import Value

TaskState: TypeAlias = Literal[
    "pending", "working", "checking", "waiting", "paused", "done", "undone", "failed", "skipped"
]

_AFTER: dict[AttemptState, TaskState] = {
    "accepted": "done",
    "done": "done",
    "undone": "undone",
    "rolled_back": "failed",
    "failed": "failed",
}


class TaskView(Value):
    id: str
    kind: Kind
    text: str
    """Its goal, command, question or effect."""
    state: TaskState
    outcome: str | None = None
    items: tuple[int, int] | None = None
    """For a fan-out that is under way: how many are done, and how many there are."""

    @classmethod
    def of(cls, task: Task, standing: Standing, mission: Mission) -> Self:
        settled = mission.planned.settled.get(task.id)
        fans = (each for each in mission.attempt_states.values() if task.each and each.task.id == task.id)
        return cls(
            id=task.id,
            kind=task.kind,
            text=_text(task),
            state=_state(task, standing, mission),
            outcome=settled.outcome if settled else None,
            items=next(((each.gathered, len(each.items)) for each in fans), None),
        )


class Edge(Value):
    source: str
    target: str
    outcome: str = ""
    """For a route: the outcome that takes it."""
    most: int | None = None
    """For a loop back: how many times it may be taken."""


class PlanView(Value):
    number: int
    approach: str
    tasks: tuple[TaskView, ...]
    """Each after all that lead to it, loops aside."""
    edges: tuple[Edge, ...]

    @classmethod
    def replaced(cls, number: int, plan: Plan, attempts: Iterable[AttemptView]) -> Self:
        """A plan that was given up. Each task stands as its last attempt under that plan left it."""
        ends = {each.task: _AFTER.get(each.state, "skipped") for each in attempts if each.plan == number}
        tasks = (
            TaskView(id=each.id, kind=each.kind, text=_text(each), state=ends.get(each.id, "skipped"))
            for each in plan.tasks
        )
        edges = (edge for task in plan.tasks for edge in _edges(task))
        return cls(number=number, approach=plan.approach, tasks=tuple(tasks), edges=tuple(edges))

    @classmethod
    def of(cls, mission: Mission) -> Self | None:
        if not mission.progress:
            return None
        plan, standings = mission.progress.plan, mission.progress.standings
        return cls(
            number=mission.plans_made,
            approach=plan.approach,
            tasks=tuple(TaskView.of(task, standings[task.id], mission) for task in plan.tasks),
            edges=tuple(edge for task in plan.tasks for edge in _edges(task)),
        )


def _text(task: Task) -> str:
    return task.run or task.ask or task.effect or task.goal


def _state(task: Task, standing: Standing, mission: Mission) -> TaskState:
    progress, judged = mission.planned, mission.attempt
    if settled := progress.settled.get(task.id):
        return "failed" if settled.outcome == FAILURE else "done"
    if not mission.ending and any(attempt.task.id == task.id for attempt in mission.open_attempts):
        if mission.paused:
            return "paused"
        if judged and judged.task.id == task.id and mission.stage == "inspection":
            return "checking"
        return "waiting" if task.ask or (mission.questions and len(mission.open_attempts) == 1) else "working"
    if mission.ending or standing in ("skipped", "blocked"):
        return "failed" if progress.failures.get(task.id) else "skipped"
    return "pending"


def _edges(task: Task) -> Iterator[Edge]:
    yield from (Edge(source=need, target=task.id) for need in task.needs)
    for outcome, route in task.on.items():
        if route.most:
            yield Edge(source=task.id, target=route.to, outcome=outcome, most=route.most)
        if route.onward not in (NEXT, END, FAIL):
            yield Edge(source=task.id, target=route.onward, outcome=outcome)
