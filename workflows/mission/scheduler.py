"""Starts and tracks the task runs that go on side by side. Each `AttemptState` says which of its runs may start.

A run only produces a `RunResult`. The stages judge the results, one attempt at a time.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from temporalio import workflow

from argus.core import activities
from argus.core.mission import events as e
from argus.core.mission.attempts import RunResult
from argus.core.plan.attempt_state import AttemptState
from argus.workflows.calls import Interrupted, Scope, history_is_long
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.task_runner import TaskRunner

_GATHERING = -1
_EVENTS_WHILE_WAITING = 25_000


class Scheduler:
    def __init__(self, ctx: MissionContext, task_runner: TaskRunner) -> None:
        self._ctx, self._task_runner = ctx, task_runner
        self._scopes: dict[tuple[int, int], Scope] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._scopes)

    async def next_finished(self) -> AttemptState | None:
        """None if nothing is under way: the plan is over, or it is time to continue as new."""
        ctx = self._ctx
        self.advance()
        await ctx.calls.until(lambda: self._finished() or not self.busy)
        if ctx.state.stops:
            raise Interrupted
        return self._finished()

    async def stop_all(self) -> None:
        for scope in self._scopes.values():
            scope.stopped = True
        await workflow.wait_condition(lambda: not self.busy)

    def stop_unwanted(self) -> None:
        attempt_states = self._ctx.mission.attempt_states
        for (number, _), scope in self._scopes.items():
            scope.stopped |= number not in attempt_states or attempt_states[number].finished

    def resume(self) -> None:
        """After an upgrade, pick up the runs that the state records as under way."""
        for number, attempt_state in self._ctx.mission.attempt_states.items():
            for index, run in attempt_state.runs.items():
                if not (run.run_result or attempt_state.finished or (number, index) in self._scopes):
                    self._spawn((number, index), partial(self._run, attempt_state, index))

    def advance(self) -> None:
        """Stop what is no longer wanted, and start what is due."""
        ctx = self._ctx
        self.stop_unwanted()
        if ctx.state.stops or self._draining:
            return
        while task := ctx.mission.next_task:
            ctx.emit(e.AttemptStarted(task=task.id))
        for number in ctx.mission.attempt_states:
            while (index := ctx.mission.attempt_states[number].due) is not None:
                ctx.emit(e.RunStarted(attempt=number, index=index))
                self._spawn((number, index), partial(self._run, ctx.mission.attempt_states[number], index))
            if ctx.mission.attempt_states[number].ready_to_gather and (number, _GATHERING) not in self._scopes:
                self._spawn((number, _GATHERING), partial(self._gather, ctx.mission.attempt_states[number]))

    @property
    def _draining(self) -> bool:
        """Whether to start nothing new, because a mission can continue as new only with nothing under way.

        A wait may last days, so the history may grow longer while one is open.
        """
        length = workflow.info().get_current_history_length()
        return history_is_long() and not (self._ctx.mission.waits and self.busy and length < _EVENTS_WHILE_WAITING)

    def _finished(self) -> AttemptState | None:
        return next((each for each in self._ctx.mission.attempt_states.values() if each.finished), None)

    def _spawn(self, key: tuple[int, int], body: Callable[[], Awaitable[None]]) -> None:
        scope = self._scopes[key] = Scope()

        async def scoped() -> None:
            try:
                with scope.entered(), suppress(Interrupted):
                    await body()
                del self._scopes[key]
                self.advance()
            except Exception as error:
                self._scopes.pop(key, None)
                self._ctx.state.stop(error)

        task = asyncio.create_task(scoped())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, attempt_state: AttemptState, index: int) -> None:
        workspace = attempt_state.runs[index].workspace
        try:
            run_result = await self._task_runner.run(
                attempt_state.attempt_at(index), attempt_state.first_tree, workspace
            )
        except Interrupted:
            if self._ctx.state.stops:
                raise
            used_workspace = workspace if attempt_state.task.edits else None
            run_result = RunResult(tree=attempt_state.start, failure="It was cancelled.", workspace=used_workspace)
        self._ctx.emit(e.RunEnded(attempt=attempt_state.attempt.number, index=index, run_result=run_result))

    async def _gather(self, attempt_state: AttemptState) -> None:
        number, trees = attempt_state.attempt.number, [each.tree for each in attempt_state.ready_to_gather]
        merged = await self.merge(attempt_state, attempt_state.run_result.tree, trees)
        if (now := self._ctx.mission.attempt_states.get(number)) and not now.finished:
            self._ctx.emit(
                e.RunsGathered(
                    attempt=number,
                    task=attempt_state.task.id,
                    number=len(trees),
                    so_far=attempt_state.gathered + len(trees),
                    of=len(attempt_state.items),
                    tree=merged.tree,
                    conflicts=merged.conflicts,
                )
            )

    async def merge(self, attempt_state: AttemptState, into: str, trees: list[str]) -> activities.Merged:
        changed = tuple(tree for tree in trees if tree != attempt_state.start)
        if not changed or (into == attempt_state.start and len(changed) == 1):
            return activities.Merged(tree=changed[0] if changed else into)
        sandbox_spec, task = self._ctx.mission.spec.sandbox_spec, attempt_state.task.id
        request = activities.Merge(
            sandbox_spec=sandbox_spec, start=attempt_state.start, into=into, trees=changed, label=task
        )
        return await self._ctx.call(activities.MERGE, request, f"Merge the work of {task}")
