"""Changes to protected files. The work goes on without an answer, and the operator is asked last, with the evidence."""

from argus.core.authority.waits import ApprovalEvidence
from argus.core.mission import events as e
from argus.core.mission import verdicts
from argus.core.mission.verdicts import Ruling
from argus.core.session.state import Response
from argus.core.text import clip
from argus.workflows.mission.context import MissionContext

_MOST_REQUESTS = 20
_MOST_REFUSALS = 3
"""After this many refusals, the operator is not asked again."""
_NOT_RELEASED = "The user did not release these files. Leave them as they are, and do not ask again."


def request_amendment(ctx: MissionContext, globs: tuple[str, ...], reason: str) -> Response:
    mission = ctx.mission
    if set(globs) <= set(mission.contract.released):
        return Response(text="You may change these already.", news=False)
    refused = mission.refused_amendments
    too_many = len(refused) >= _MOST_REFUSALS or len(mission.requested_amendments) >= _MOST_REQUESTS
    if too_many or any(set(globs) <= set(earlier) for earlier in refused):
        return Response(granted=False, news=False, text=_NOT_RELEASED)
    ctx.emit(e.AmendmentRequested(globs=globs, reason=clip(reason, 2_000)))
    return Response(
        text=f"Go on, and change {', '.join(globs)} as little as the intent needs. "
        "The user will see that change with your reason, and nothing is delivered unless they agree."
    )


async def ask_for_release(ctx: MissionContext) -> Ruling | None:
    """Ask the operator about protected files that accepted final work changed. None if it may be delivered."""
    mission, attempt = ctx.mission, ctx.mission.current
    if not (attempt.final and attempt.work and attempt.inspection):
        return None
    paths = tuple(path for path in attempt.inspection.needs_release if path not in mission.contract.may_change)
    if not paths:
        return None
    if refused := [path for path in paths if any(path in earlier for earlier in mission.refused_amendments)]:
        return verdicts.on_refusal(mission, refused)
    if attempt.run_result and attempt.run_result.workspace:
        await ctx.state.close_workspace(
            attempt.run_result.workspace, attempt.work.tree
        )  # the answer may take all night
    reasons = "\n".join(dict.fromkeys(each.reason for each in mission.requested_amendments))
    answer = await ctx.waits.ask(
        "amendment",
        f"May these protected files change: {clip(', '.join(paths), 2_000)}?\n{clip(reasons, 4_000)}",
        paths=paths,
        approval_evidence=ApprovalEvidence.of(attempt.work, attempt.inspection, attempt.review),
    )
    return None if answer.reply == "approve" else verdicts.on_refusal(ctx.mission, paths)
