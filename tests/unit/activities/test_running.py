"""Joining an activity that runs in this worker already. Every call here has the same activity id."""

import asyncio

import pytest
from temporalio.testing import ActivityEnvironment

from argus.activities.runtime.running import RunningActivities


class Work:
    def __init__(self, outcome="done"):
        self.starts, self.may_end, self._outcome = 0, asyncio.Event(), outcome

    async def __call__(self):
        self.starts += 1
        await self.may_end.wait()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


def in_an_activity(scenario):
    asyncio.run(ActivityEnvironment().run(scenario, RunningActivities()))


@pytest.mark.parametrize("ends_first", [False, True])
def test_work_that_outlasts_a_local_activity_is_joined_and_not_started_again(ends_first):
    async def scenario(running):
        work = Work()
        assert await running.attempt("request", work, 0.01) is None
        assert running.idle_seconds == 0
        work.may_end.set()
        if ends_first:
            await asyncio.sleep(0.01)
        assert (await running.join("request", work), work.starts) == ("done", 1)

    in_an_activity(scenario)


def test_a_local_activitys_error_is_left_for_the_ordinary_one_to_report():
    async def scenario(running):
        work = Work(OSError("full"))
        work.may_end.set()
        assert await running.attempt("request", work, 60) is None
        with pytest.raises(OSError, match="full"):
            await running.join("request", work)
        assert work.starts == 1

    in_an_activity(scenario)


def test_another_request_under_the_same_id_never_gets_the_first_ones_result():
    async def scenario(running):
        lost, other = Work("lost"), Work("other")
        assert await running.attempt("first", lost, 0.01) is None
        lost.may_end.set()
        other.may_end.set()
        assert await running.attempt("second", other, 60) == "other"

    in_an_activity(scenario)
