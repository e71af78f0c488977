"""The state of one attempt at a task: which of its runs may start, and in what order their results count.

A plain task is a fan-out of one. Results are gathered in the order of the items, whatever order they come in, and no
item starts more than `queue` places ahead of the first that is not yet gathered.
"""

from typing import Self

from pydantic import JsonValue

from argus.core.mission.attempts import Attempt, RunResult
from argus.core.plan import outputs
from argus.core.plan.compiler import MOST_ITEMS
from argus.core.plan.graph import FanOut, Source, Task
from argus.core.plan.progress import PlanProgress
from argus.core.session.proposals import MOST_LISTED_ITEMS, Submit
from argus.core.text import count, headline
from argus.core.values import Tree, Value
from argus.core.workspace import Workspace

_ONE = FanOut(over=(None,), concurrency=1, queue=1)
_MOST_LISTED = 50
_MOST_ACCOUNTS = 200
_LONGEST_ACCOUNT = 600


class TaskRun(Value):
    workspace: Workspace
    tries: int = 1
    run_result: RunResult | None = None
    """None while it runs."""


class AttemptState(Value):
    attempt: Attempt
    start: Tree
    items: tuple[JsonValue, ...]
    runs: dict[int, TaskRun] = {}
    """The runs that have started and are not yet gathered, by the item's index."""
    gathered: int = 0
    run_result: RunResult
    """The combined result of the runs that are gathered."""

    @classmethod
    def of(cls, task: Task, number: int, progress: PlanProgress, start: Tree, seed: Tree | None = None) -> Self:
        over = (task.each or _ONE).over
        sources = [*task.inputs.values(), *([over] if isinstance(over, Source) else [])]
        inputs = {name: found[0] for name, each in task.inputs.items() if (found := progress.value(each))}
        items = (progress.value(over) or ([],))[0] if isinstance(over, Source) else over
        assert isinstance(items, list | tuple), "the compiler and the check of outputs see to that"
        run_result = RunResult(tree=start, outputs={name: [] for name in task.outputs})
        if missing := next((each for each in sources if not progress.value(each)), None):
            run_result = run_result.but(
                failure=f"It reads {missing}, which that task did not give, and has no `default`."
            )
        elif len(items) > MOST_ITEMS:
            run_result = run_result.but(
                failure=f"It fans out over {len(items):,} items, and the limit is {MOST_ITEMS:,}."
            )
        final = progress.is_last_edit(task, task.successes[0])
        attempt = Attempt(number=number, task=task, inputs=inputs, final=final, seed=seed)
        return cls(
            attempt=attempt, start=start, items=() if run_result.failure else tuple(items), run_result=run_result
        )

    @property
    def task(self) -> Task:
        return self.attempt.task

    @property
    def first_tree(self) -> Tree:
        """What its runs find in their workspaces. Their changes count from `start` all the same."""
        return self.attempt.seed or self.start

    @property
    def finished(self) -> bool:
        return bool(self.run_result.failure) or self.gathered == len(self.items)

    @property
    def due(self) -> int | None:
        """The item to start now, if any may. One that failed goes before a new one."""
        limits = self.task.each or _ONE
        if self.finished or sum(run.run_result is None for run in self.runs.values()) >= limits.concurrency:
            return None
        failed = [index for index, run in self.runs.items() if run.run_result and run.run_result.failure]
        fresh = self.gathered + len(self.runs)
        return min(failed, default=fresh if fresh < len(self.items) and len(self.runs) < limits.queue else None)

    @property
    def ready_to_gather(self) -> list[RunResult]:
        """The results that are next in order."""
        results: list[RunResult] = []
        while not self.finished and (run := self.runs.get(self.gathered + len(results))):
            if not run.run_result or run.run_result.failure:
                break
            results.append(run.run_result)
        return results

    def attempt_at(self, index: int) -> Attempt:
        """The attempt as one run sees it."""
        if not self.task.each:
            return self.attempt
        return self.attempt.but(
            item=(self.items[index],), final=False, most_bytes=outputs.MOST_BYTES // len(self.items)
        )

    def started(self, index: int, workspace: Workspace) -> Self:
        tries = self.runs[index].tries + 1 if index in self.runs else 1
        return self.but(runs={**self.runs, index: TaskRun(workspace=workspace, tries=tries)})

    def ended(self, index: int, run_result: RunResult) -> Self:
        if not self.task.each:
            return self.but(runs={}, gathered=1, run_result=run_result)
        run = self.runs[index].but(run_result=run_result.but(thread=None))
        attempt_state = self.but(runs={**self.runs, index: run})
        if not run_result.failure or run.tries <= (self.task.retries or 0) or self.finished:
            return attempt_state
        item = f"Item {index + 1} of {len(self.items):,} ({headline(outputs.as_text(self.items[index]))})"
        return attempt_state.but(
            run_result=self.run_result.but(failure=f"{item} failed {count(run.tries, 'time')}. {run_result.failure}")
        )

    def gather(self, number: int, tree: Tree, conflicts: tuple[str, ...]) -> Self:
        """The next `number` results have been merged into this tree."""
        results, so_far, gathered = self.ready_to_gather[:number], self.run_result, self.gathered + number
        lists = {name: values for name, values in so_far.outputs.items() if isinstance(values, list)}
        run_result = so_far.but(
            tree=tree,
            conflicts=tuple(dict.fromkeys(so_far.conflicts + conflicts)),
            outputs={name: [*values, *(each.outputs[name] for each in results)] for name, values in lists.items()},
            notes=tuple(dict.fromkeys(so_far.notes + sum((each.notes for each in results), ())))[:_MOST_LISTED],
            accounts=self._accounts(results),
            submission=self._caveats(results),
        )
        runs = {index: run for index, run in self.runs.items() if index >= gathered}
        return self.but(runs=runs, gathered=gathered, run_result=run_result)

    def _accounts(self, results: list[RunResult]) -> dict[str, str]:
        """The items' summaries. They enter history, so only short, distinct ones are kept. A bare refusal is short."""
        accounts = dict(self.run_result.accounts)
        for number, each in enumerate(results, self.gathered + 1):
            said = each.submission.summary if each.submission and not each.silent else ""
            if 0 < len(said) <= _LONGEST_ACCOUNT and len(accounts) < _MOST_ACCOUNTS and said not in accounts.values():
                accounts[f"Item {number:,}"] = said
        return accounts

    def _caveats(self, results: list[RunResult]) -> Submit:
        """What any item left undone or assumed is true of the whole task."""
        said = [each.submission for each in (self.run_result, *results) if each.submission]
        undone, assumed = (
            tuple(dict.fromkeys(item for each in said for item in getattr(each, name)))[:MOST_LISTED_ITEMS]
            for name in ("left_undone", "assumptions")
        )
        return Submit(summary=f"Done for {count(len(self.items), 'item')}.", left_undone=undone, assumptions=assumed)

    @property
    def result(self) -> RunResult:
        if not self.task.each or self.run_result.failure:
            return self.run_result
        return self.run_result.but(submission=self._caveats([]), silent=True)
