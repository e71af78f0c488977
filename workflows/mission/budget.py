"""Spending a mission's budget: reserving slices for sessions, charging time, and waiting when it is spent."""

from argus.core.activities import ActivityResult, ActivitySpec, In, Out
from argus.core.budget import Amount, Need, Slice
from argus.core.mission import events as e
from argus.workflows.calls import ActivityFailed, Interrupted
from argus.workflows.mission.state import MissionState, Stop
from argus.workflows.mission.waits import Waits


class MissionBudget:
    def __init__(self, state: MissionState, waits: Waits) -> None:
        self._state, self._waits = state, waits

    async def afford(self, need: Need) -> Slice:
        """A slice that meets the need, once the operator has raised the budget if that is what it takes."""
        while True:
            budget, time_shares = self._state.mission.budget, self._state.mission.time_shares
            room, alone = budget.slice_for(need, time_shares), budget.but(reserved={}).slice_for(need)
            if room and alone and (alone.last or not room.last):
                return room
            if alone:  # wait for other sessions to return what they have reserved, rather than cut a reply short
                await self._budget_changed()
                continue
            why, flag = self._state.mission.budget.shortfall(need)
            if self._state.mission.result:
                self._state.stop(Stop("failed", f"{why}."))
                raise Interrupted
            await self._waits.ask("budget", f"{why}.", hint=flag)

    async def _budget_changed(self) -> None:
        budget = self._state.mission.budget
        await self._state.calls.until(lambda: self._state.mission.budget != budget)

    def reserve(self, session: str, room: Slice | None = None) -> Slice:
        room = room or self._state.mission.budget.slice_for(Need(), self._state.mission.time_shares) or Slice()
        self._state.emit(e.BudgetReserved(session=session, amount=room.amount))
        return room

    def charged(self, done: ActivityResult[Out]) -> Out:
        if done.seconds >= 0.5:
            self._state.emit(e.BudgetSpent(session=None, amount=Amount(seconds=done.seconds)))
        return done.result

    async def call(
        self, activity: ActivitySpec[In, Out], request: In, summary: str, *, uncancellable: bool = False
    ) -> Out:
        """Run an activity and charge its time. A full disk is waited out."""
        while True:
            try:
                done = await self._state.calls.call(activity, request, summary, uncancellable=uncancellable)
            except ActivityFailed as failure:
                if failure.kind != "disk_full":
                    raise
                await self._waits.ask("question", str(failure))
            else:
                return self.charged(done)
