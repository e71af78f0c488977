"""What every stage of a mission works with."""

from typing import TypedDict, Unpack

from argus.core import activities
from argus.core.mission.attempts import Attempt, Changeset
from argus.core.mission.state import Mission, MissionInput
from argus.core.session.proposals import ProposedTest
from argus.core.values import Tree
from argus.core.workspace import Snapshot
from argus.workflows.mission.budget import MissionBudget
from argus.workflows.mission.sessions import Sessions
from argus.workflows.mission.state import MissionState
from argus.workflows.mission.waits import Waits


class _Description(TypedDict, total=False):
    conflicts: tuple[str, ...]
    with_tests: tuple[ProposedTest, ...]
    without_tests: tuple[ProposedTest, ...]
    new_test: ProposedTest


class MissionContext:
    def __init__(self, given: MissionInput) -> None:
        self.state = MissionState(given)
        self.waits = Waits(self.state)
        self.budget = MissionBudget(self.state, self.waits)
        self.sessions = Sessions(self.state, self.waits, self.budget, given.restart)
        self.emit, self.calls, self.call = self.state.emit, self.state.calls, self.budget.call
        self.replay_seed = given.replay_seed
        self.open_commands = dict(given.restart.commands)

    @property
    def mission(self) -> Mission:
        return self.state.mission

    async def describe(
        self, snapshot: Snapshot, *, since: Tree | None = None, **more: Unpack[_Description]
    ) -> Changeset:
        mission = self.mission
        request = activities.DescribeWork(
            sandbox_spec=mission.spec.sandbox_spec,
            base=mission.captured,
            previous=since or mission.tree,
            snapshot=snapshot,
            **more,
        )
        return await self.call(activities.DESCRIBE_WORK, request, "Take the diff")

    async def describe_submission(self, snapshot: Snapshot, attempt: Attempt) -> Changeset:
        """The Reviewers' tests are put back as they were written, or taken out while the Engineer disputes them."""
        tests = self.mission.tests_for(attempt)
        kept, disputed = ((), tests) if attempt.disputes else (tests, ())
        conflicts = attempt.conflicts + (self.mission.adopted.conflicts if self.mission.adopted else ())
        return await self.describe(snapshot, conflicts=conflicts, with_tests=kept, without_tests=disputed)
