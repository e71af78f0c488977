"""A running mission's state: the fold of its events, and whether it has been told to stop."""

from contextlib import suppress

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from argus.core import activities, names
from argus.core.mission import events as e
from argus.core.mission.fold import fold
from argus.core.mission.narration import details
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission, MissionInput
from argus.core.plan.graph import Task
from argus.core.values import Tree
from argus.core.workspace import Workspace
from argus.workflows.calls import ActivityCaller, ActivityFailed

_STATUS = SearchAttributeKey.for_keyword(names.STATUS_ATTRIBUTE)


class Stop(Exception):
    """The mission goes no further."""

    def __init__(self, status: e.Ending, reason: str, *, refused: bool = False, broken: bool = False) -> None:
        self.ending = e.MissionEnded(status=status, reason=reason, refused=refused, broken=broken)


class MissionState:
    def __init__(self, given: MissionInput) -> None:
        start = given.start
        self.mission = Mission.begun(start, workflow.now()) if isinstance(start, MissionSpec) else start
        self.calls = ActivityCaller(self.mission.id, given.outbox, lambda: bool(self.stops), sequence=self.mission.id)
        self.stops: list[Stop] = []
        """Why it must stop, if it must. The first reason is the one that it ends with."""
        self.unfinished: list[tuple[Task, Tree]] = []
        """The last snapshot of each task that the stop cut short."""
        if isinstance(start, MissionSpec):
            self.calls.emit(e.MissionStarted(spec=start))

    def emit(self, event: e.MissionEvent) -> None:
        """The only way in which the state changes."""
        before, self.mission = self.mission, fold(self.mission, event, workflow.now())
        self.calls.emit(event)
        workflow.set_current_details(details(self.mission))
        if self.mission.status != before.status and self.mission.spec.searchable:
            workflow.upsert_search_attributes([_STATUS.value_set(self.mission.status)])

    def stop(self, cause: Exception) -> None:
        """The one way to stop: whatever is under way is interrupted.

        Any error becomes a named ending. Left to Temporal, it would fail the workflow task for ever, unseen.
        """
        reason = str(cause) if isinstance(cause, ActivityFailed) else f"A fault in Argus: {cause!r}"
        self.stops.append(cause if isinstance(cause, Stop) else Stop("failed", reason, broken=True))

    def go_on_to_deliver(self) -> None:
        """Clear the stops. A cancel stays: the branch is still written, but no effect runs and nothing is
        waited for.
        """
        self.stops = [stop for stop in self.stops if stop.ending.status == "cancelled"]

    async def close_workspace(self, workspace: Workspace, tree: Tree) -> None:
        """A later activity that needs it finds it lost, and opens a new one."""
        location = activities.WorkspaceLocation(
            sandbox_spec=self.mission.spec.sandbox_spec, workspace=workspace, tree=tree
        )
        with suppress(ActivityFailed):
            await self.calls.call(activities.CLOSE_WORKSPACE, location, "Close the workspace", uncancellable=True)
