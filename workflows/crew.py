"""The runs that are under way, side by side. The guardians say what may start, and this starts it.

A run only ever leaves a product. Judging it, and all that follows, is done one attempt at a time by the stages.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from temporalio import workflow

from argus.core import events as e
from argus.core import steps
from argus.core.guardian import Guardian
from argus.core.work import Product
from argus.workflows.desk import Desk
from argus.workflows.hands import Hands
from argus.workflows.link import Interrupted, Scope, history_is_long

_GATHERING = -1
_EVENTS_WHILE_WAITING = 25_000


class Crew:
    def __init__(self, desk: Desk, hands: Hands) -> None:
        self._desk, self._hands = desk, hands
        self._scopes: dict[tuple[int, int], Scope] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._scopes)

    async def next_finished(self) -> Guardian | None:
        """None if nothing is under way: the plan is over, or it is time to continue as new."""
        desk = self._desk
        self.advance()
        await desk.link.until(lambda: self._finished() or not self.busy)
        if desk.link.interrupted:
            raise Interrupted
        return self._finished()

    async def stand_down(self) -> None:
        for scope in self._scopes.values():
            scope.stopped = True
        await workflow.wait_condition(lambda: not self.busy)

    def stop_unwanted(self) -> None:
        guardians = self._desk.mission.guardians
        for (number, _), scope in self._scopes.items():
            scope.stopped |= number not in guardians or guardians[number].finished

    def resume(self) -> None:
        """Go on with the runs that the state has as under way, and that a run of an older version started."""
        for number, guardian in self._desk.mission.guardians.items():
            for index, run in guardian.runs.items():
                if not (run.product or guardian.finished or (number, index) in self._scopes):
                    self._spawn((number, index), partial(self._run, guardian, index))

    def advance(self) -> None:
        """Stop what is no longer wanted, and start what is due."""
        desk = self._desk
        self.stop_unwanted()
        if desk.link.interrupted or self._draining:
            return
        while task := desk.mission.next_task:
            desk.emit(e.AttemptStarted(task=task.id))
        for number in desk.mission.guardians:
            while (index := desk.mission.guardians[number].due) is not None:
                desk.emit(e.RunStarted(attempt=number, index=index))
                self._spawn((number, index), partial(self._run, desk.mission.guardians[number], index))
            if desk.mission.guardians[number].ripe and (number, _GATHERING) not in self._scopes:
                self._spawn((number, _GATHERING), partial(self._gather, desk.mission.guardians[number]))

    @property
    def _draining(self) -> bool:
        """A mission continues as new only with nothing under way. A wait may last days, so it is given more room."""
        length = workflow.info().get_current_history_length()
        return history_is_long() and not (self._desk.mission.waits and self.busy and length < _EVENTS_WHILE_WAITING)

    def _finished(self) -> Guardian | None:
        return next((each for each in self._desk.mission.guardians.values() if each.finished), None)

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
                self._desk.halt(error)

        task = asyncio.create_task(scoped())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, guardian: Guardian, index: int) -> None:
        workspace = guardian.runs[index].workspace
        try:
            product = await self._hands.make(guardian.attempt_at(index), guardian.first_tree, workspace)
        except Interrupted:
            if self._desk.link.interrupted:
                raise
            held = workspace if guardian.task.edits else None
            product = Product(tree=guardian.start, failure="It was cancelled.", workspace=held)
        self._desk.emit(e.RunEnded(attempt=guardian.attempt.number, index=index, product=product))

    async def _gather(self, guardian: Guardian) -> None:
        number, trees = guardian.attempt.number, [each.tree for each in guardian.ripe]
        merged = await self.merge(guardian, guardian.product.tree, trees)
        if (now := self._desk.mission.guardians.get(number)) and not now.finished:
            self._desk.emit(
                e.RunsGathered(
                    attempt=number,
                    task=guardian.task.id,
                    number=len(trees),
                    so_far=guardian.gathered + len(trees),
                    of=len(guardian.items),
                    tree=merged.tree,
                    conflicts=merged.conflicts,
                )
            )

    async def merge(self, guardian: Guardian, into: str, trees: list[str]) -> steps.Merged:
        changed = tuple(tree for tree in trees if tree != guardian.start)
        if not changed or (into == guardian.start and len(changed) == 1):
            return steps.Merged(tree=changed[0] if changed else into)
        site, task = self._desk.mission.charter.site, guardian.task.id
        request = steps.Merge(site=site, start=guardian.start, into=into, trees=changed, label=task)
        return await self._desk.call(steps.MERGE, request, f"Merge the work of {task}")
