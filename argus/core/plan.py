"""The graph compiler: proposed tasks go in, and out come either an order to run them in or all that is wrong."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from pydantic import Field

from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.values import Value

MOST_TASKS = 50
_ID = re.compile(r"\w[\w .-]{0,63}")


class Task(Value):
    id: str = Field(description="A short name, unique in the plan.")
    goal: str = Field(description="What must be true when the task is done, and what you know that helps.")
    needs: tuple[str, ...] = Field((), description="Ids of the tasks that must be accepted first.")
    defer_checks: bool = Field(
        False, description="Set only if the task cannot help breaking the checks until a task that needs it is done."
    )
    inquiry: bool = Field(
        False, description="Set for open-ended work, such as finding a cause: it runs as a loop over hypotheses."
    )

    @property
    def title(self) -> str:
        return headline(self.goal.strip().partition("\n")[0], 72)


class Plan(Value):
    approach: str
    tasks: tuple[Task, ...]
    """Each after all that it needs."""


class PlanError(InputError):
    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(f"- {problem}" for problem in problems))


def compile_plan(approach: str, tasks: Sequence[Task]) -> Plan:
    if not 1 <= len(tasks) <= MOST_TASKS:
        raise PlanError([f"A plan has from 1 to {MOST_TASKS} tasks, and this one has {len(tasks)}."])
    if problems := list(_problems(tasks)):
        raise PlanError(problems)
    return Plan(approach=approach, tasks=tuple(_in_order(tasks)))


def _problems(tasks: Sequence[Task]) -> Iterator[str]:
    ids = Counter(task.id for task in tasks)
    needed = {need for task in tasks for need in task.needs}
    yield from (f"The id {name!r} is used {times} times." for name, times in ids.items() if times > 1)
    for task in tasks:
        if not _ID.fullmatch(task.id):
            yield f"The id {task.id[:80]!r} must be 1 to 64 letters, digits, spaces, dots or hyphens."
        if not task.goal.strip():
            yield f"Task {task.id!r} has no goal."
        if task.defer_checks and task.id not in needed:
            yield f"Task {task.id!r} defers its checks, but no task needs it."
        yield from (f"Task {task.id!r} needs {need!r}, which is not a task." for need in task.needs if need not in ids)
    try:
        TopologicalSorter({task.id: task.needs for task in tasks}).prepare()
    except CycleError as error:
        yield f"These tasks need each other in a cycle: {' -> '.join(error.args[1])}."


def _in_order(tasks: Sequence[Task]) -> Iterator[Task]:
    """As written, except where a task comes before one that it needs."""
    done: set[str] = set()
    while len(done) < len(tasks):
        ready = next(task for task in tasks if task.id not in done and done.issuperset(task.needs))
        done.add(ready.id)
        yield ready
