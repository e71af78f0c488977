"""Starting a round on a pull request's branch, and learning how it ended."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import FailureError

from argus.core.activities import MissionId
from argus.core.authority.waits import Resume
from argus.core.budget import Amount, Need
from argus.core.campaign.activities import REGISTER_MISSION, CampaignMission
from argus.core.mission.round import Round
from argus.core.pull_request import activities, events, intents, rounds, rules
from argus.core.pull_request.state import OpenRound
from argus.core.text import count
from argus.workflows import children
from argus.workflows.pull_request.context import PullRequestContext

_LEAST = Need(least=Amount(tokens=20_000, cost_usd=0.05))
"""With less than this, a round would only begin and then wait."""


async def merge(ctx: PullRequestContext) -> None:
    assert ctx.state.observation
    tips, base_branch = ctx.state.observation.tips, ctx.request.base_branch
    request = activities.PrepareRound(**ctx.on_forge, branch=ctx.branch, base_branch=base_branch, merge=True)
    prepared = await ctx.call(activities.PREPARE_ROUND, request, f"Try merging {base_branch}")
    is_needed = prepared.is_behind and (prepared.conflicts is not None or ctx.state.update_wanted)
    if is_needed and not _may_start(ctx):
        return
    ctx.emit(events.MergeTried(tips=tips))
    if is_needed:
        work = _new(ctx, prepared, intents.of_merge(base_branch, prepared.conflicts or ()))
        ctx.emit(events.RoundStarted(round=work.but(round=work.round.but(merges=base_branch))))


async def revise(ctx: PullRequestContext) -> None:
    if not _may_start(ctx):
        return
    comments, jobs, seen = rules.open_comments(ctx.state), rules.failing_jobs(ctx.state, workflow.now()), ctx.request
    request = activities.PrepareRound(**ctx.on_forge, branch=ctx.branch, base_branch=seen.base_branch, jobs=jobs)
    prepared = await ctx.call(activities.PREPARE_ROUND, request, "Fetch the branch and the logs")
    if jobs and prepared.head != seen.head:  # they failed on a commit that has since been built on
        ctx.emit(events.Handled(keys=tuple(rules.job_key(seen.head, job.name) for job in jobs), replies=()))
        return
    work = _new(ctx, prepared, intents.of_revision(comments, jobs, prepared.logs))
    ctx.emit(events.RoundStarted(round=work.but(comments=comments, jobs=tuple(job.name for job in jobs))))


def _may_start(ctx: PullRequestContext) -> bool:
    state, budget = ctx.state, ctx.mission.budget
    if len(state.rounds) >= state.rounds_allowed:
        so_far = count(len(state.rounds), "round")
        ctx.ask("question", f"{ctx.request.url} needs more work, and has had {so_far}. A resume allows more.")
    elif budget.free.lacks(_LEAST.least):
        why, flag = budget.shortfall(_LEAST)
        ctx.ask("budget", f"{ctx.request.url} needs more work. {why}.", hint=flag)
    return not ctx.mission.waits


def _new(ctx: PullRequestContext, prepared: activities.PreparedRound, intent: str) -> OpenRound:
    mission = ctx.mission
    work = Round(
        mission=mission.id,
        intent=mission.contract.short_intent,
        branch=ctx.branch,
        head=prepared.head,
        base=prepared.base,
        for_request=True,
    )
    return OpenRound(id=workflow.uuid4().hex[:8], round=work, intent=intent, by_others=prepared.by_others)


async def collect(ctx: PullRequestContext) -> None:
    """Look in on the round's mission. It is started here, so that a crash just before its start loses nothing."""
    mission, work = ctx.mission, ctx.state.round
    assert work
    found = await ctx.call(activities.FIND_ROUND, MissionId(mission=work.id), f"Look at {work.id}")
    is_unwanted = rules.why_to_stop(ctx.state, workflow.now())
    if found.outcome:
        ctx.emit(events.RoundEnded(mission=work.id, outcome=found.outcome))
    elif is_unwanted and found.started:
        with suppress(FailureError):  # it has closed
            await workflow.get_external_workflow_handle(work.id).signal("cancel")
    elif is_unwanted:
        ctx.emit(events.RoundDropped(reason=f"Round {work.id} is not needed any more."))
    elif not found.started:
        await ctx.call(REGISTER_MISSION, CampaignMission(campaign=mission.id, id=work.id), f"Enlist {work.id}")
        await children.start_mission(rounds.round_spec(mission.spec, mission.contract, work, mission.budget.free))


async def pass_on(ctx: PullRequestContext, resume: Resume) -> None:
    """A round that is under way has what was left of the mission's budget, so a raise is its too."""
    if (work := ctx.state.round) and not work.outcome:
        free = ctx.mission.budget.free
        raised = resume.but(
            max_tokens=(resume.max_tokens and free.tokens) or None,
            max_cost_usd=(resume.max_cost_usd and free.cost_usd) or None,
            max_seconds=(resume.max_seconds and free.seconds) or None,
        )
        with suppress(FailureError):  # it has closed
            await workflow.get_external_workflow_handle(work.id).signal("resume", raised)


async def settle(ctx: PullRequestContext) -> None:
    work = ctx.state.round
    assert work
    assert work.outcome
    if not work.outcome.broken and work.outcome.status != "cancelled":
        ctx.emit(rounds.settled(work, pushed=bool(work.outcome.result)))
        return
    ctx.emit(events.RoundDropped(reason=f"Round {work.id} did not finish."))
    ctx.ask(
        "question", f"{ctx.request.url} needs more work, and mission {work.id} did not finish. {work.outcome.reason}"
    )


async def excuse(ctx: PullRequestContext) -> None:
    ctx.emit(rounds.excused(ctx.mission.id, rules.failing_at_base(ctx.state), ctx.request.base_branch))
