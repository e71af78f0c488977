"""Getting an independent Reviewer's verdict, and running the test that it may hand in with that."""

from argus.core.budget import Need
from argus.core.mission import events as e
from argus.core.mission import verdicts
from argus.core.mission.attempts import Review
from argus.core.mission.verdicts import Ruling
from argus.core.session.proposals import GiveVerdict, ProposedTest
from argus.core.watch import handoffs
from argus.core.workspace import Snapshot
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.checks import Checks
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.watch import MissionWatch


class Reviews:
    def __init__(self, ctx: MissionContext, checks: Checks, watcher: MissionWatch) -> None:
        self._ctx, self._checks, self._watcher = ctx, checks, watcher

    async def rule(self) -> Ruling:
        """Each part is done only if the state lacks it, so that an upgrade repeats none."""
        ctx, work = self._ctx, self._ctx.mission.current.work
        assert work
        if not ctx.mission.current.review:
            ctx.emit(e.ReviewRouted(review=verdicts.route_review(ctx.mission)))
        if not self._review.independent:
            return Ruling("accept", "The checks raise nothing against it.")
        opinion = self._review.opinion or await ctx.sessions.consult("review", GiveVerdict, work.tree, self._adopt)
        if opinion.test and not self._review.test_result:
            ctx.emit(await self._try(opinion.test))
        return verdicts.on_opinion(ctx.mission, opinion)

    @property
    def _review(self) -> Review:
        review = self._ctx.mission.current.review
        assert review
        return review

    async def _adopt(self, opinion: GiveVerdict) -> GiveVerdict:
        await self._watcher.check_proposal(handoffs.of_review(self._ctx.mission, opinion))
        self._ctx.emit(e.WorkReviewed(opinion=opinion))
        return opinion

    async def _try(self, test: ProposedTest) -> e.ReviewerTestTried:
        """Run the checks with the Reviewer's test added. The work passed without it, so any failure is due to
        the test.
        """
        ctx, attempt = self._ctx, self._ctx.mission.current
        assert attempt.work
        await ctx.budget.afford(Need())
        try:
            work = await ctx.describe(Snapshot(tree=attempt.work.tree, notes=attempt.work.notes), new_test=test)
        except ActivityFailed as failure:
            if failure.kind != "input":
                raise
            return e.ReviewerTestTried(test=test, result="not_run")
        name = f"reviewer-test-{attempt.number}-{attempt.revisions}"
        inspection = await self._checks.inspect(name, work.tree, final=attempt.final, task=attempt.task, in_depth=False)
        if not verdicts.objections(ctx.mission, attempt, inspection):
            return e.ReviewerTestTried(test=test, result="passed")
        return e.ReviewerTestTried(test=test, result="failed", work=work, inspection=inspection)
