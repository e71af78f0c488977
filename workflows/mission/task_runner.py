"""One run of a task, by whoever does that kind: the Engineer, an outside runner, the shell or the operator."""

from contextlib import suppress

from temporalio import workflow

from argus.core import activities
from argus.core.budget import Need
from argus.core.mission.attempts import Attempt, RunResult, Thread
from argus.core.plan.graph import SUCCESS
from argus.core.plan.outputs import as_text
from argus.core.runners import Runner
from argus.core.session.proposals import RequestEffect, Submit
from argus.core.session.state import MOST_RESTORES, TaskAssignment
from argus.core.text import clip, headline
from argus.core.values import Tree
from argus.core.workspace import Workspace
from argus.workflows.calls import ActivityFailed, Interrupted
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.context import MissionContext

_MOST_SUBMISSIONS = 3
_COMMAND_SECONDS = 3_600


class TaskRunner:
    def __init__(self, ctx: MissionContext, authority: Authority) -> None:
        self._ctx, self._authority = ctx, authority

    async def run(self, attempt: Attempt, tree: Tree, workspace: Workspace) -> RunResult:
        await self._ctx.waits.unpaused()
        if attempt.task.ask:
            return await self._ask(attempt, tree)
        if attempt.task.effect:
            return await self._effect(attempt, tree)
        if not attempt.by_model:
            return await self._execute(attempt, tree, workspace)
        if runner := self._ctx.mission.spec.runner_for(attempt.task):
            return await self._execute(
                attempt, tree, workspace, runner, await self._ctx.sessions.brief("work", attempt)
            )
        return await self._engineer(attempt, tree, workspace)

    async def revise(self, attempt: Attempt) -> RunResult:
        """Work that was sent back goes on in its own workspace, which is reopened if a merge has changed the
        snapshot.
        """
        last, work = attempt.run_result, attempt.work
        assert last
        assert work
        workspace = last.workspace or Workspace(name=f"mend-{attempt.number}")
        intact = last.reusable and last.tree == work.tree
        by_runner = self._ctx.mission.spec.runner_for(attempt.task)
        run_result = await self.run(
            attempt, work.tree, workspace if intact and not by_runner else workspace.next_epoch()
        )
        return run_result if attempt.reports else run_result.but(outcome=last.outcome, outputs=last.outputs)

    async def _engineer(self, attempt: Attempt, tree: Tree, workspace: Workspace) -> RunResult:
        ctx = self._ctx
        left = attempt.run_result.allowance if attempt.run_result else None
        assignment = TaskAssignment(attempt, workspace, left or attempt.task.allowance(ctx.mission.budget.limits))
        thread = None
        for _ in range(_MOST_SUBMISSIONS):
            result = await ctx.sessions.run("work", tree, thread=thread, assignment=assignment)
            run_result = RunResult(
                tree=result.tree,
                notes=result.notes,
                thread=result.thread,
                workspace=result.workspace,
                allowance=result.allowance,
            )
            if not isinstance(submission := result.proposal, Submit):
                await self._close(result.workspace, result.tree)
                return run_result.but(failure=result.reason)
            outcome = submission.outcome if attempt.task.outcomes else SUCCESS
            values = submission.outputs if attempt.task.outputs else {}
            if not (faults := attempt.reports and attempt.faults(outcome, values)):
                return run_result.but(
                    submission=submission.but(outputs={}), outcome=outcome, outputs=values, reusable=True
                )
            thread = result.thread.told(f"That was not accepted. {faults} Submit again.")
            tree, assignment = result.tree, TaskAssignment(attempt, result.workspace, result.allowance)
        return run_result.but(failure=f"The Engineer did not report as the task requires. {faults}")

    async def _execute(
        self,
        attempt: Attempt,
        tree: Tree,
        workspace: Workspace,
        runner: Runner | None = None,
        thread: Thread | None = None,
    ) -> RunResult:
        """Run a command or a runner. If its sandbox dies, it starts again from the same snapshot under a new epoch."""
        ctx, task = self._ctx, attempt.task
        sandbox_spec, summary = ctx.mission.spec.sandbox_spec, f"Runner: {runner.name}" if runner else task.title
        seconds = task.timeout_seconds or (runner.timeout_seconds if runner else _COMMAND_SECONDS)
        for _ in range(MOST_RESTORES):
            await ctx.budget.afford(Need())
            key = f"run-{workflow.uuid4().hex[:12]}"
            if started := ctx.open_commands.pop(workspace.name, None):
                key, workspace = started.key, started.workspace
            request = activities.Execute(
                key=key,
                location=activities.WorkspaceLocation(sandbox_spec=sandbox_spec, workspace=workspace, tree=tree),
                attempt=attempt.but(run_result=attempt.run_result and attempt.run_result.but(thread=None, outputs={})),
                seconds=min(seconds, ctx.mission.budget.seconds_for_one_of(ctx.mission.time_shares)),
                runner=runner,
                thread=thread,
            )
            try:
                run_result = await ctx.call(activities.EXECUTE, request, summary)
                if run_result.unstarted and run_result.workspace:
                    workspace = run_result.workspace
                    request = request.but(location=request.location.but(workspace=workspace))
                    run_result = await ctx.call(activities.EXECUTE, request, summary)
            except Interrupted:
                await self._keep_unfinished(attempt, request.location)
                await self._close(workspace, tree)
                return RunResult(tree=tree, failure="It was cancelled.", workspace=workspace)
            except ActivityFailed as failure:
                if failure.kind == "input":
                    return RunResult(tree=tree, failure=str(failure), workspace=workspace)
                if failure.kind != "lost":
                    raise
                workspace = workspace.next_epoch()
            else:
                if runner:
                    await self._close(run_result.workspace or workspace, tree)
                return run_result
        return RunResult(tree=tree, failure="Its sandbox died each time that it ran.", workspace=workspace)

    async def _close(self, workspace: Workspace, tree: Tree) -> None:
        await self._ctx.state.close_workspace(workspace, tree)
        if self._ctx.state.stops:
            raise Interrupted

    async def _keep_unfinished(self, attempt: Attempt, location: activities.WorkspaceLocation) -> None:
        """Snapshot a stopped runner's work, since an outside program takes no snapshots as it goes."""
        if self._ctx.state.stops and attempt.by_model:
            with suppress(ActivityFailed):
                done = await self._ctx.calls.call(
                    activities.FINAL_SNAPSHOT, location, "Take the last snapshot", uncancellable=True
                )
                self._ctx.state.unfinished.append((attempt.task, done.result.tree))

    async def _ask(self, attempt: Attempt, tree: Tree) -> RunResult:
        task = attempt.task
        given = (f"{name}: {clip(as_text(value), 4_000)}" for name, value in attempt.inputs.items())
        answer = await self._ctx.waits.ask(
            "question", "\n".join([task.ask, *given]), choices=task.outcomes, seconds=task.timeout_seconds
        )
        if answer.reply != "answer":
            return RunResult(tree=tree, failure="Nobody answered in time.")
        outcome = answer.text.lower() if task.outcomes else SUCCESS
        return RunResult(tree=tree, outcome=outcome, outputs={"answer": outcome if task.outcomes else answer.text})

    async def _effect(self, attempt: Attempt, tree: Tree) -> RunResult:
        args = attempt.task.args | {name: as_text(value) for name, value in attempt.inputs.items()}
        response = await self._authority.request(RequestEffect(name=attempt.task.effect, args=args), tree)
        said = headline(response.text, 1_000)
        return RunResult(tree=tree, failure="" if response.granted else said or "It failed.")
