"""A workflow around a local activity, on a real server, and again in replay."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
from temporalio import activity, workflow
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner, Worker

from argus.core.activities import ActivityResult, ActivitySpec, Text
from argus.core.mission.events import Outbox
from argus.system.home import Home
from argus.temporal.connection import connect
from argus.temporal.local import Local
from argus.workflows.calls import ActivityCaller

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

SLEEP = ActivitySpec("sleep", Text, Text, is_quick=True)
TASK_SECONDS = 4
CLOCK_READINGS = []


@activity.defn(name=SLEEP.quick_name)
async def sleep(request: Text):
    await asyncio.sleep(float(request.text))
    return SLEEP.quick_result(activity=SLEEP.name, request=request, done=ActivityResult(result=request, seconds=0))


@workflow.defn
class ReadsTheClock:
    def __init__(self):
        self.readings = []

    @workflow.signal
    def read(self):
        self.readings.append(workflow.now())

    @workflow.run
    async def run(self, seconds: str):
        self.read()
        await ActivityCaller("mission", Outbox(), lambda: False).call(SLEEP, Text(text=seconds), "Sleep")
        CLOCK_READINGS.append([*self.readings, workflow.now()])


@pytest.mark.parametrize(
    ("seconds", "signals"),
    [(0, 0), (TASK_SECONDS, 0), (4 * TASK_SECONDS, 1)],
    ids=["within its task", "outlasting its task", "with a signal in a later task"],
)
async def test_the_clock_reads_the_same_in_replay(argus, seconds, signals):
    argus.up()
    client, queue = await connect(Home(argus.path), Local(Home(argus.path)).address()), uuid4().hex
    parts = {"workflows": [ReadsTheClock], "workflow_runner": UnsandboxedWorkflowRunner()}
    async with Worker(client, task_queue=queue, activities=[sleep], **parts):
        handle = await client.start_workflow(
            ReadsTheClock.run, str(seconds), id=queue, task_queue=queue, task_timeout=timedelta(seconds=TASK_SECONDS)
        )
        for _ in range(signals):
            await asyncio.sleep(1.2 * TASK_SECONDS)
            await handle.signal(ReadsTheClock.read)
        await handle.result()
    live, history = CLOCK_READINGS[-1], await handle.fetch_history()
    CLOCK_READINGS.clear()

    await Replayer(data_converter=client.data_converter, **parts).replay_workflow(history)

    assert [live] == CLOCK_READINGS
