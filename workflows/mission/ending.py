"""How a mission stops early, and how it ends."""

from contextlib import suppress

from temporalio import workflow

from argus.core import activities
from argus.core.mission import events as e
from argus.core.mission.narration import debrief, notice
from argus.core.mission.results import effects_not_done
from argus.core.watch import blame
from argus.core.workspace import Snapshot
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.scheduler import Scheduler


async def wind_down(ctx: MissionContext, scheduler: Scheduler, cause: Exception) -> None:
    """Stop all work and keep what there is. A mission that has a result still goes on to deliver it."""
    ctx.state.stop(cause)
    await scheduler.stop_all()
    await workflow.wait_condition(workflow.all_handlers_finished)
    ending = ctx.state.stops[0].ending
    ctx.emit(e.MissionStopped(ending=ending))
    if not ctx.mission.result:
        await _keep_unfinished(ctx)
    failed = ending.status == "failed" and not ending.refused
    if failed and (culprit := blame.for_ending(ctx.mission, ending.reason)):
        ctx.emit(e.CulpritNamed(blame=culprit))
    delivering = ctx.mission.result and ctx.mission.stage != "delivery"
    if delivering:
        ctx.state.go_on_to_deliver()
    ctx.emit(e.StageEnded(trigger="stop_with_result" if delivering else "stop"))


async def _keep_unfinished(ctx: MissionContext) -> None:
    """Record the work that was never judged, since it may be the best draft."""
    mission = ctx.mission
    left = [
        (each.task, each.run_result.tree)
        for each in mission.attempt_states.values()
        if each.run_result.tree != each.start
    ]
    for task, tree in [*left, *ctx.state.unfinished]:
        request = activities.DescribeWork(
            sandbox_spec=mission.spec.sandbox_spec,
            base=mission.captured,
            previous=mission.tree,
            snapshot=Snapshot(tree=tree),
        )
        with suppress(ActivityFailed):
            done = await ctx.calls.call(activities.DESCRIBE_WORK, request, "Take the diff", uncancellable=True)
            ctx.emit(e.WorkKept(task=task, work=done.result))


async def end(ctx: MissionContext) -> activities.Notice | None:
    """Record how the mission ended. Returns the notification if it still has to be sent to some channel."""
    mission = ctx.mission
    if mission.result and (mission.delivery or mission.result.status == "answered"):
        notes = mission.delivery.notes if mission.delivery else ()
        reason = " ".join([mission.result.reason, *notes, *effects_not_done(mission)])
        opens_request = bool(mission.spec.destination and mission.delivery and not ctx.state.stops)
        ending = e.MissionEnded(status=mission.result.status, reason=reason, opens_request=opens_request)
    else:
        assert mission.stop
        ending = mission.stop
        if mission.result:
            kept = f"Its work had passed and is on no branch: `argus apply {mission.id}` takes it."
            ending = ending.but(reason=f"{ending.reason} {kept}")
    # Neither of these can change how the mission ended, and `argus gc` clears what is left.
    with suppress(ActivityFailed):
        if change := debrief(mission, ending):
            request = activities.ReviseKnowledge(project=mission.spec.project, id=mission.id, change=change)
            await ctx.calls.call(
                activities.REVISE_KNOWLEDGE, request, "Tell the project how it went", uncancellable=True
            )
    with suppress(ActivityFailed):
        await ctx.calls.call(
            activities.CLEAR_WORKSPACES, mission.spec.sandbox_spec, "Clear the workspaces", uncancellable=True
        )
    ctx.emit(ending)
    return await ctx.waits.announce("end", ending.status, notice(ctx.mission))
