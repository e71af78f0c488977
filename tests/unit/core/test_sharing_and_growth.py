"""What parallel work shares, and what must not grow with a plan or a backlog."""

import asyncio
from datetime import UTC, datetime

from argus.core.budget import Amount, Budget, Need
from argus.core.mission import events as e
from argus.core.mission.attempts import Changeset, Patch, RunResult
from argus.core.mission.briefs import Brief
from argus.core.mission.contract import Contract
from argus.core.mission.fold import fold
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.plan.compiler import compile_plan
from argus.core.plan.graph import Task
from argus.core.session.proposals import Submit
from argus.core.workspace import Base, FileChange, SandboxSpec, Workspace
from argus.system.awake import hold_awake

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def after(mission, *events):
    for event in events:
        mission = fold(mission, event, NOW)
    return mission


def planned(tasks, at_once=1):
    sandbox_spec = SandboxSpec(mission="m", repo="/repo", path="", user_home="/home")
    spec = MissionSpec(
        id="m",
        project="p",
        contract=Contract(intent="Go."),
        sandbox_spec=sandbox_spec,
        routes={},
        limits=Amount(seconds=900),
    )
    plan = compile_plan("So.", [Task(id=f"t{number}", goal=f"Do {number}. " * 50) for number in range(tasks)], at_once)
    base = Base(head=None, tree="base", dirty=False)
    return after(Mission.begun(spec, NOW), e.BaseCaptured(base=base), e.PlanCompiled(plan=plan))


def worked_on(mission, number):
    """Up to the point at which its result is ready to be taken up."""
    workspace = Workspace(name=f"w{number}")
    run_result = RunResult(tree=f"tree-{number}", submission=Submit(summary="Done. " * 99), workspace=workspace)
    attempt = mission.attempts_made + 1
    started = e.AttemptStarted(task=f"t{number}"), e.RunStarted(attempt=attempt, index=0)
    return after(mission, *started, e.RunEnded(attempt=attempt, index=0, run_result=run_result))


def work_left(mission, attempt):
    run_result = mission.attempt_states[attempt].run_result
    patch = Patch(ref="r", files=tuple(FileChange(path=f"file-{n}", status="added") for n in range(attempt)))
    return after(
        mission,
        e.WorkLeft(
            attempt=attempt, run_result=run_result, work=Changeset(tree=run_result.tree, step=patch, whole=patch)
        ),
    )


def test_a_brief_is_no_larger_for_a_plan_of_200_tasks_than_for_one_of_40():
    def size(tasks):
        mission = planned(tasks)
        for number in range(tasks - 22):
            mission = work_left(worked_on(mission, number), number + 1)
            mission = after(
                mission,
                e.VerdictReached(verdict="accept", reason="."),
                e.TaskSettled(task=f"t{number}", outcome="success"),
            )
        mission = worked_on(mission, tasks - 22)
        return len(Brief.of(mission, "work", mission.open_attempts[0]).model_dump_json())

    assert size(200) < 1.1 * size(40)


def test_a_rollback_takes_back_the_workspace_of_a_task_that_had_finished_beside_it():
    mission = work_left(worked_on(worked_on(planned(2, at_once=2), 0), 1), 1)
    mission = after(mission, e.VerdictReached(verdict="reject", reason="No."), e.RolledBack(retry_if="Never."))
    assert {each.workspace.name for each in mission.workspace_pool.open} == {"w0", "w1"}


def test_work_side_by_side_shares_the_time_that_is_left_and_work_alone_has_it_all():
    mission = after(planned(2, at_once=2), e.AttemptStarted(task="t0"), e.RunStarted(attempt=1, index=0))
    assert mission.budget.slice_for(Need(), mission.time_shares).amount.seconds == 900
    mission = after(mission, e.AttemptStarted(task="t1"), e.RunStarted(attempt=2, index=0))
    budget = Budget(limits=mission.budget.limits)
    for holder in ("first", "second", "reviewer"):
        budget = budget.reserve(holder, budget.slice_for(Need(), mission.time_shares).amount)
    assert [each.seconds for each in budget.reserved.values()] == [300] * 3
    assert budget.slice_for(Need(), mission.time_shares) is None


def test_the_machine_is_held_awake_only_while_there_is_work(tmp_path):
    log, busy = tmp_path / "log", [False]
    program = f"echo held >> '{log}'; \"$0\"; echo free >> '{log}'"

    async def until(lines):
        while (log.read_text().split() if log.exists() else []) != lines:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    async def finished_home():
        holding = asyncio.create_task(hold_awake(lambda: busy[0], ["sh", "-c", program], 0.01))
        for busy[0], lines in ((False, []), (True, ["held"]), (False, ["held", "free"])):
            await asyncio.wait_for(until(lines), 30)
        holding.cancel()

    asyncio.run(finished_home())
    assert log.read_text().split() == ["held", "free"]
