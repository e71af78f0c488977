"""The effects on a forge. The user's `--pr` approves this branch and this request, and nothing else."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio import workflow

from argus.core.authority.effects import Action, EffectResult
from argus.core.authority.leases import Lease, standing
from argus.core.mission import events as e
from argus.core.pull_request import activities, events, rounds
from argus.core.values import Tree
from argus.workflows import notify
from argus.workflows.calls import ActivityFailed
from argus.workflows.pull_request.context import PullRequestContext

T = TypeVar("T")


async def push(ctx: PullRequestContext) -> None:
    unpushed, work, source = ctx.state.unpushed, ctx.state.round, ctx.destination.source
    assert unpushed
    if unpushed.approved is False:
        refused = "The push was not approved, so nothing was pushed."
        ctx.emit(rounds.settled(work, pushed=False) if work else events.StopWanted(reason=refused))
        return
    action = Action(effect="push", argv=("git", "push", source.clone_url, f"{unpushed.commit}:refs/heads/{ctx.branch}"))
    base = None if work else ctx.mission.captured.head
    request = activities.Push(**ctx.on_forge, branch=ctx.branch, commit=unpushed.commit, base=base, is_first=not work)
    if not unpushed.approved and not standing(ctx.mission.leases.values(), action, workflow.now()):
        found = await ctx.call(activities.INSPECT_PUSH, request, "See what the push would publish")
        if found.concerns:
            question = " ".join([f"May {ctx.branch} be pushed to {source.path}?", *found.concerns])
            ctx.ask("approval", f"{question}\n{action}", approval_evidence=unpushed.evidence.but(action=action))
            return

    async def perform() -> tuple[activities.PushResult, EffectResult]:
        result = await ctx.call(activities.PUSH, request, f"Push {ctx.branch}")
        overtaken = EffectResult(outcome="failure", detail="Someone else pushed first.")
        return result, overtaken if result.overtaken else EffectResult(outcome="success", detail="Pushed.")

    if (await _leased(ctx, action, unpushed.evidence.tree, perform)).overtaken:
        ctx.emit(events.RoundDropped(reason="The branch gained commits during the round, so the next builds on them."))
    else:
        ctx.emit(events.Pushed(commit=unpushed.commit))


async def open_request(ctx: PullRequestContext) -> None:
    mission, destination = ctx.mission, ctx.destination
    places = f"{destination.source.path}:{ctx.branch}", f"{destination.target.path}:{destination.base_branch}"
    action = Action(effect="pull_request", argv=("pull-request", destination.forge.url, *places))

    async def perform() -> tuple[events.Opened, EffectResult]:
        request = activities.OpenRequest(**ctx.on_forge, mission=mission)
        opened = await ctx.call(activities.OPEN_REQUEST, request, "Open the pull request")
        return events.Opened(request=opened), EffectResult(outcome="success", detail=opened.url)

    ctx.emit(await _leased(ctx, action, mission.tree, perform))
    ctx.in_background(_announce(ctx, f"Argus mission {mission.id} has a pull request.\n{ctx.request.url}"))


async def _announce(ctx: PullRequestContext, text: str) -> None:
    unsent = await ctx.waits.announce(ctx.mission.workflow, "pull_request", text)
    await notify.retry(ctx.calls, unsent, lambda seconds: ctx.calls.until(lambda: False, seconds))


async def reply(ctx: PullRequestContext) -> None:
    first = ctx.state.replies[0]
    request = activities.PostReply(**ctx.on_forge, number=ctx.request.number, reply=first)
    await ctx.call(activities.POST_REPLY, request, "Reply on the pull request")
    ctx.emit(events.Replied(key=first.key))


async def _leased(
    ctx: PullRequestContext, action: Action, tree: Tree, perform: Callable[[], Awaitable[tuple[T, EffectResult]]]
) -> T:
    """`perform` probes before it acts. So a lease whose outcome nobody knows stays prepared, and is tried again."""
    lease = standing(ctx.mission.leases.values(), action, workflow.now())
    if not isinstance(lease, Lease):
        lease = Lease(id=f"{ctx.mission.id}-l{len(ctx.mission.leases) + 1}", action=action, uses=1, tree=tree)
        ctx.emit(e.LeaseIssued(lease=lease))
    if not lease.prepared:
        ctx.emit(e.LeasePrepared(lease=lease.id, tree=tree))
    try:
        value, result = await perform()
    except ActivityFailed as failure:
        if failure.kind == "input":
            ctx.emit(
                e.LeaseCommitted(lease=lease.id, result=EffectResult(outcome="did_not_happen", detail=str(failure)))
            )
        raise
    ctx.emit(e.LeaseCommitted(lease=lease.id, result=result))
    return value
