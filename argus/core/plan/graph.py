"""A graph of tasks, from the Planner or from a user's playbook. `compiler` is the only way to make one."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, JsonValue

from argus.core.budget import Amount
from argus.core.mission.contract import Check
from argus.core.plan.outputs import Type, list_of
from argus.core.text import headline
from argus.core.values import Value

Kind: TypeAlias = Literal["goal", "run", "ask", "effect"]

SUCCESS, FAILURE = "success", "failure"
NEXT, END, FAIL = "next", "end", "fail"
"""Where a route can lead, besides a task: on to the tasks that need this one, to the final checks, or to failure."""


class ProposedTask(Value):
    """As much of a task as the Planner may write."""

    id: str = Field(description="A short name, unique in the plan.")
    goal: str = Field(description="What must be true when the task is done, and what you know that helps.")
    needs: tuple[str, ...] = Field((), description="Ids of the tasks that must be accepted first.")
    defer_checks: bool = Field(
        False, description="Set only if the task cannot help breaking the checks until a task that needs it is done."
    )
    inquiry: bool = Field(
        False, description="Set for open-ended work, such as finding a cause: it runs as a loop over hypotheses."
    )


class Source(Value):
    """Another task's output."""

    task: str
    output: str
    type: Type | None = None
    default: tuple[JsonValue] | None = None
    """What stands in when that task has not run."""

    def __str__(self) -> str:
        return f"{self.task}.{self.output}"


class FanOut(Value):
    over: Source | tuple[JsonValue, ...]
    concurrency: int = 4
    queue: int = 16
    """How far the items that have started may run ahead of those whose results are merged."""


class Route(Value):
    to: str
    most: int | None = None
    """Set on a loop: how many times it may be taken in one mission."""
    then: str = FAIL
    """Where a loop leads once it is used up."""

    @property
    def onward(self) -> str:
        return self.to if self.most is None else self.then


class Task(ProposedTask):
    goal: str = ""
    run: str = ""
    ask: str = ""
    effect: str = ""
    args: dict[str, str] = {}
    runner: str = ""
    artifacts: tuple[str, ...] = ()
    model: str = ""
    checks: tuple[Check, ...] = ()
    max_tokens: int | None = None
    max_cost_usd: float | None = None
    timeout_seconds: float | None = None
    retries: int | None = None
    inputs: dict[str, Source] = {}
    outputs: dict[str, Type] = {}
    each: FanOut | None = None
    outcomes: tuple[str, ...] = ()
    """The ways in which it can succeed, if there is more than one."""
    on: dict[str, Route] = {}

    @classmethod
    def of(cls, proposed: ProposedTask) -> Self:
        return cls(**dict(proposed))

    @property
    def kind(self) -> Kind:
        return "run" if self.run else "ask" if self.ask else "effect" if self.effect else "goal"

    @property
    def edits(self) -> bool:
        """Whether it has a workspace, and so a snapshot to be judged."""
        return self.kind in ("goal", "run")

    @property
    def title(self) -> str:
        text = f"Run {self.run}" if self.run else self.goal or self.ask or f"Effect {self.effect}"
        return headline(text.strip().partition("\n")[0], 72)

    @property
    def successes(self) -> tuple[str, ...]:
        return self.outcomes or (SUCCESS,)

    @property
    def routes(self) -> dict[str, Route]:
        usual = {FAILURE: Route(to=FAIL)} | ({} if self.outcomes else {SUCCESS: Route(to=NEXT)})
        return usual | self.on

    @property
    def gives(self) -> dict[str, Type]:
        """Its outputs, as later tasks see them."""
        if self.ask:
            return {"answer": "text"}
        return {name: list_of(kind) for name, kind in self.outputs.items()} if self.each else self.outputs

    def allowance(self, limits: Amount) -> Amount | None:
        """What one try may spend, if the task has limits of its own."""
        task_limits = {"tokens": self.max_tokens, "cost_usd": self.max_cost_usd, "seconds": self.timeout_seconds}
        given = {name: limit for name, limit in task_limits.items() if limit}
        return limits.model_copy(update=given) if given else None


class Plan(Value):
    approach: str
    tasks: tuple[Task, ...]
    """In order: each comes after the tasks that it needs and those that route to it."""
    concurrency: int = 1
    """How many tasks may be open at once, counting those whose results wait to be merged."""

    def __getitem__(self, name: str) -> Task:
        return next(task for task in self.tasks if task.id == name)

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(check for task in self.tasks for check in task.checks)


def choosers(tasks: tuple[Task, ...]) -> dict[str, list[str]]:
    """For each task, those with a forward route to it. If there are any, it runs only when one is taken."""
    found: dict[str, list[str]] = {task.id: [] for task in tasks}
    for task in tasks:
        for target in dict.fromkeys(route.onward for route in task.on.values()):
            if target in found:
                found[target].append(task.id)
    return found


def predecessors(tasks: tuple[Task, ...]) -> dict[str, list[str]]:
    chosen_by = choosers(tasks)
    return {task.id: [*task.needs, *chosen_by[task.id]] for task in tasks}


def ancestors(ordered: tuple[Task, ...]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for name, earlier in predecessors(ordered).items():
        found[name] = set(earlier).union(*(found[each] for each in earlier))
    return found
