"""One run of a task, by whoever does that kind: the Engineer, an outside runner, the shell or the operator."""

from contextlib import suppress

from temporalio import workflow

from argus.core import steps
from argus.core.budget import Need
from argus.core.outputs import as_text
from argus.core.plan import SUCCESS
from argus.core.proposals import RequestEffect, Submit
from argus.core.runners import Runner
from argus.core.session import MOST_RESTORES, Post
from argus.core.text import clip, headline
from argus.core.values import Tree
from argus.core.work import Attempt, Product, Thread
from argus.core.workspace import Workspace
from argus.workflows.authority import Authority
from argus.workflows.desk import Desk
from argus.workflows.link import Interrupted, StepFailed

_MOST_SUBMISSIONS = 3
_COMMAND_SECONDS = 3_600


class Hands:
    def __init__(self, desk: Desk, authority: Authority) -> None:
        self._desk, self._authority = desk, authority

    async def make(self, attempt: Attempt, tree: Tree, workspace: Workspace) -> Product:
        await self._desk.unpaused()
        if attempt.task.ask:
            return await self._ask(attempt, tree)
        if attempt.task.effect:
            return await self._effect(attempt, tree)
        if not attempt.by_model:
            return await self._execute(attempt, tree, workspace)
        if runner := self._desk.mission.charter.runner_for(attempt.task):
            return await self._execute(attempt, tree, workspace, runner, await self._desk.brief("work", attempt))
        return await self._engineer(attempt, tree, workspace)

    async def remake(self, attempt: Attempt) -> Product:
        """Work that was sent back goes on in its own workspace, unless a merge has left that behind."""
        last, work = attempt.product, attempt.work
        assert last
        assert work
        workspace = last.workspace or Workspace(name=f"mend-{attempt.number}")
        intact = last.reusable and last.tree == work.tree
        by_runner = self._desk.mission.charter.runner_for(attempt.task)
        product = await self.make(attempt, work.tree, workspace if intact and not by_runner else workspace.next_epoch())
        return product if attempt.reports else product.but(outcome=last.outcome, outputs=last.outputs)

    async def _engineer(self, attempt: Attempt, tree: Tree, workspace: Workspace) -> Product:
        desk = self._desk
        left = attempt.product.allowance if attempt.product else None
        post = Post(attempt, workspace, left or attempt.task.allowance(desk.mission.budget.limits))
        thread = None
        for _ in range(_MOST_SUBMISSIONS):
            result = await desk.session("work", tree, thread=thread, post=post)
            product = Product(
                tree=result.tree,
                notes=result.notes,
                thread=result.thread,
                workspace=result.workspace,
                allowance=result.allowance,
            )
            if not isinstance(submission := result.proposal, Submit):
                await self._close(result.workspace, result.tree)
                return product.but(failure=result.reason)
            outcome = submission.outcome if attempt.task.outcomes else SUCCESS
            values = submission.outputs if attempt.task.outputs else {}
            if not (faults := attempt.reports and attempt.faults(outcome, values)):
                return product.but(
                    submission=submission.but(outputs={}), outcome=outcome, outputs=values, reusable=True
                )
            thread = result.thread.told(f"That was not accepted. {faults} Submit again.")
            tree, post = result.tree, Post(attempt, result.workspace, result.allowance)
        return product.but(failure=f"The Engineer did not report as the task requires. {faults}")

    async def _execute(
        self,
        attempt: Attempt,
        tree: Tree,
        workspace: Workspace,
        runner: Runner | None = None,
        thread: Thread | None = None,
    ) -> Product:
        """If its sandbox dies, it starts again from the same snapshot, under an epoch that fences the first."""
        desk, task = self._desk, attempt.task
        site, summary = desk.mission.charter.site, f"Runner: {runner.name}" if runner else task.title
        seconds = task.timeout_seconds or (runner.timeout_seconds if runner else _COMMAND_SECONDS)
        for _ in range(MOST_RESTORES):
            await desk.afford(Need())
            key = f"run-{workflow.uuid4().hex[:12]}"
            if started := desk.open_commands.pop(workspace.name, None):
                key, workspace = started.key, started.workspace
            request = steps.Execute(
                key=key,
                place=steps.Place(site=site, workspace=workspace, tree=tree),
                attempt=attempt.but(product=attempt.product and attempt.product.but(thread=None, outputs={})),
                seconds=min(seconds, desk.mission.budget.seconds_for_one_of(desk.mission.ways)),
                runner=runner,
                thread=thread,
            )
            try:
                product = await desk.call(steps.EXECUTE, request, summary)
                if product.unstarted and product.workspace:
                    workspace = product.workspace
                    request = request.but(place=request.place.but(workspace=workspace))
                    product = await desk.call(steps.EXECUTE, request, summary)
            except Interrupted:
                await self._keep_unfinished(attempt, request.place)
                await self._close(workspace, tree)
                return Product(tree=tree, failure="It was cancelled.", workspace=workspace)
            except StepFailed as failure:
                if failure.trouble == "input":
                    return Product(tree=tree, failure=str(failure), workspace=workspace)
                if failure.trouble != "lost":
                    raise
                workspace = workspace.next_epoch()
            else:
                if runner:
                    await self._close(product.workspace or workspace, tree)
                return product
        return Product(tree=tree, failure="Its sandbox died each time that it ran.", workspace=workspace)

    async def _close(self, workspace: Workspace, tree: Tree) -> None:
        await self._desk.close(workspace, tree)
        if self._desk.link.interrupted:
            raise Interrupted

    async def _keep_unfinished(self, attempt: Attempt, place: steps.Place) -> None:
        """An outside program leaves no snapshots as it goes."""
        if self._desk.link.interrupted and attempt.by_model:
            with suppress(StepFailed):
                done = await self._desk.link.call(steps.SETTLE, place, "Take the last snapshot", steady=True)
                self._desk.unfinished.append((attempt.task, done.result.tree))

    async def _ask(self, attempt: Attempt, tree: Tree) -> Product:
        task = attempt.task
        given = (f"{name}: {clip(as_text(value), 4_000)}" for name, value in attempt.inputs.items())
        answer = await self._desk.waits.ask(
            "question", "\n".join([task.ask, *given]), choices=task.outcomes, seconds=task.timeout_seconds
        )
        if answer.reply != "answer":
            return Product(tree=tree, failure="Nobody answered in time.")
        outcome = answer.text.lower() if task.outcomes else SUCCESS
        return Product(tree=tree, outcome=outcome, outputs={"answer": outcome if task.outcomes else answer.text})

    async def _effect(self, attempt: Attempt, tree: Tree) -> Product:
        args = attempt.task.args | {name: as_text(value) for name, value in attempt.inputs.items()}
        response = await self._authority.request(RequestEffect(name=attempt.task.effect, args=args), tree)
        # The rest of a denial is advice for an Engineer.
        said = headline(response.text.partition(" Go on without it")[0], 1_000)
        return Product(tree=tree, failure="" if response.granted else said or "It failed.")
