"""How far a plan has come. Which task may start follows from the outcomes so far, by compiled routes alone.

A task starts once all before it are settled. It is skipped if it lies on a branch that was not taken, and blocked if a
task that it needs was routed elsewhere. A loop forgets the outcomes from its target on.
"""

from typing import Literal, Self, TypeAlias

from pydantic import JsonValue

from argus.core.plan.graph import END, FAIL, NEXT, SUCCESS, Plan, Source, Task, ancestors, choosers
from argus.core.plan.outputs import Values
from argus.core.text import count
from argus.core.values import Value

Standing: TypeAlias = Literal["pending", "ready", "settled", "skipped", "blocked"]


class Settled(Value):
    outcome: str
    to: str

    @property
    def goes_on(self) -> bool:
        """Whether the tasks that need this one may start."""
        return self.to == NEXT or (self.outcome == SUCCESS and self.to not in (END, FAIL))


class PlanProgress(Value):
    plan: Plan
    settled: dict[str, Settled] = {}
    outputs: dict[str, Values] = {}
    """The latest outputs of each task. They outlive a loop."""
    failures: dict[str, int] = {}
    """Failed attempts at each task since it last settled."""
    loops: dict[str, int] = {}
    ended: bool = False
    """A route has cut the plan short."""
    failure: str | None = None
    """Why, if that route was to `fail`."""

    @property
    def standings(self) -> dict[str, Standing]:
        found: dict[str, Standing] = {}
        chosen_by = choosers(self.plan.tasks)
        for task in self.plan.tasks:
            found[task.id] = self._standing(task, chosen_by[task.id], found)
        return found

    @property
    def ready(self) -> list[Task]:
        """The tasks that may start, including those already under way."""
        standings = self.standings
        return [task for task in self.plan.tasks if standings[task.id] == "ready"]

    @property
    def remaining(self) -> list[Task]:
        standings = self.standings
        return [task for task in self.plan.tasks if standings[task.id] in ("ready", "pending")]

    def is_last_edit(self, task: Task, outcome: str) -> bool:
        """Whether no task is due to change files after this outcome, so that it must meet the whole contract."""
        then = self.after(task.id, outcome)
        return not then.failure and not any(each.edits for each in then.remaining)

    def value(self, source: Source) -> tuple[JsonValue] | None:
        given = self.outputs.get(source.task, {})
        return (given[source.output],) if source.output in given else source.default

    def failed_once_more(self, task: str) -> Self:
        return self.but(failures={**self.failures, task: self.failures.get(task, 0) + 1})

    def after(self, name: str, outcome: str, outputs: Values | None = None, reason: str = "") -> Self:
        """An outcome that the task does not have is a `KeyError`."""
        route, key = self.plan[name].routes[outcome], f"{name}: {outcome}"
        now = self.but(
            outputs={**self.outputs, name: outputs} if outputs else self.outputs, failures={**self.failures, name: 0}
        )
        if (taken := self.loops.get(key, 0)) < (route.most or 0):
            undone = self.downstream(route.to)
            settled = {task: each for task, each in self.settled.items() if task not in undone}
            return now.but(settled=settled, loops={**self.loops, key: taken + 1})
        now = now.but(settled={**self.settled, name: Settled(outcome=outcome, to=route.onward)})
        if route.onward == FAIL:
            spent = f", after {count(taken, 'loop')} back to {route.to}" * bool(taken)
            return now.but(ended=True, failure=f"The task {name} ended in {outcome}{spent}. {reason}".strip())
        return now.but(ended=self.ended or route.onward == END)

    def downstream(self, name: str) -> set[str]:
        return {name} | {task for task, earlier in ancestors(self.plan.tasks).items() if name in earlier}

    def _standing(self, task: Task, chosen_by: list[str], earlier: dict[str, Standing]) -> Standing:
        if task.id in self.settled:
            return "settled"
        if self.ended:
            return "skipped"
        if any(earlier[each] in ("pending", "ready") for each in (*task.needs, *chosen_by)):
            return "pending"
        chose = [each for each in chosen_by if each in self.settled and self.settled[each].to == task.id]
        if chosen_by and not chose:
            return "blocked" if all(earlier[each] == "blocked" for each in chosen_by) else "skipped"
        ran = [each for each in task.needs if each in self.settled]
        if any(earlier[each] == "blocked" for each in task.needs):
            return "blocked"
        if not all(self.settled[each].goes_on or each in chose for each in ran):
            return "blocked"
        return "skipped" if task.needs and not (ran or chose) else "ready"
