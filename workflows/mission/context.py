"""What every stage of a mission works with: its state, its steps, its waits and its sessions."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from temporalio import workflow
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import ChildWorkflowError, FailureError

from argus.core import activities, names
from argus.core.activities import ActivityResult, ActivitySpec, In, Out
from argus.core.authority.waits import ApprovalEvidence
from argus.core.budget import Amount, Need, Slice
from argus.core.mission import events as e
from argus.core.mission.attempts import Attempt, Changeset, Thread
from argus.core.mission.briefs import Brief
from argus.core.mission.fold import fold
from argus.core.mission.narration import details
from argus.core.mission.spec import MissionSpec, ModelRoute
from argus.core.mission.state import Mission, MissionInput
from argus.core.plan.graph import Task
from argus.core.session.proposals import JOBS, Closing, Job, Role
from argus.core.session.state import (
    MOST_ADVISORY_TURNS,
    MOST_INQUIRY_TURNS,
    Directive,
    Session,
    SessionResult,
    TaskAssignment,
)
from argus.core.text import headline
from argus.core.upgrade.restart import session_slot
from argus.core.values import Tree
from argus.core.workspace import Snapshot, Workspace
from argus.workflows import notify
from argus.workflows.calls import ActivityCaller, ActivityFailed, Interrupted, Scope
from argus.workflows.mission.waits import Waits

P = TypeVar("P", bound=Closing)
T = TypeVar("T")

_STATUS = SearchAttributeKey.for_keyword(names.STATUS_ATTRIBUTE)
_MOST_PROPOSALS = 4
_MOST_STALLS = 2
_MOMENT_SECONDS = 0.001
"""Timers are no finer than this."""


class Stop(Exception):
    """The mission goes no further."""

    def __init__(self, status: e.Ending, reason: str, *, refused: bool = False, broken: bool = False) -> None:
        self.ending = e.MissionEnded(status=status, reason=reason, refused=refused, broken=broken)


class Objection(Exception):
    """Why a proposal cannot be adopted, in words for the role that made it."""


class LiveSession(NamedTuple):
    """An open session, as its mission knows it."""

    role: Role
    attempt: Attempt | None
    scope: Scope

    def route(self, mission: Mission) -> ModelRoute:
        return mission.route(self.role, self.attempt.task if self.attempt else None)


class MissionContext:
    def __init__(self, given: MissionInput) -> None:
        start = given.start
        self.mission = Mission.begun(start, workflow.now()) if isinstance(start, MissionSpec) else start
        self.calls = ActivityCaller(self.mission.id, given.outbox)
        self.replay_seed = given.replay_seed
        self.stop: Stop | None = None
        self.cancelled = False
        """It may have stopped for another reason first."""
        self.live_sessions: dict[str, LiveSession] = {}
        self.unfinished: list[tuple[Task, Tree]] = []
        """How far each task had come that the mission's stop cut short."""
        self.waits = Waits(self)
        self.open_commands = dict(given.restart.commands)
        self._open_sessions, self._guidance_at_restart = dict(given.restart.sessions), len(self.mission.guidance)
        if isinstance(start, MissionSpec):
            self.calls.emit(e.MissionStarted(spec=start))

    def emit(self, event: e.MissionEvent) -> None:
        """The only way in which the state changes."""
        before, self.mission = self.mission, fold(self.mission, event, workflow.now())
        self.calls.emit(event)
        workflow.set_current_details(details(self.mission))
        if self.mission.status != before.status and self.mission.spec.searchable:
            workflow.upsert_search_attributes([_STATUS.value_set(self.mission.status)])

    def halt(self, cause: Exception) -> None:
        """Interrupt whatever is under way. Every error becomes a named ending, or it would fail for ever, unseen."""
        if not self.stop:
            reason = str(cause) if isinstance(cause, ActivityFailed) else f"A fault in Argus: {cause!r}"
            self.stop = cause if isinstance(cause, Stop) else Stop("failed", reason, broken=True)
        self.calls.interrupted = True

    async def unpaused(self) -> None:
        stopped = self.calls.stopping()
        await self.idle_until(lambda: not self.mission.paused and not stopped())

    async def idle_until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """A person may take days, and until then no workspace is kept open for the next task."""
        sandbox_spec, began = self.mission.spec.sandbox_spec, workflow.time()

        def left() -> float | None:
            return None if seconds is None else seconds - (workflow.time() - began)

        while (rest := left()) is None or rest > _MOMENT_SECONDS:
            if not self.mission.workspace_pool.open:  # a task that runs beside the wait may give one up at any time
                await self.calls.until(lambda: condition() or self.mission.workspace_pool.open, rest)
                if condition():
                    return True
                continue
            if rest and rest <= sandbox_spec.park_seconds:
                return await self.calls.until(condition, rest)
            if await self.calls.until(condition, sandbox_spec.park_seconds):
                return True
            workspace_pool = self.mission.workspace_pool.open
            self.emit(e.WorkspacesParked())
            for pooled in workspace_pool:
                await self.close(pooled.workspace, self.mission.tree)
        return condition()

    # Steps and the budget

    async def call(self, step: ActivitySpec[In, Out], request: In, summary: str, *, uncancellable: bool = False) -> Out:
        while True:
            try:
                done = await self.calls.call(step, request, summary, uncancellable=uncancellable)
            except ActivityFailed as failure:
                if failure.failure_kind != "disk_full":
                    raise
                await self.waits.ask("question", str(failure))
            else:
                return self.charged(done)

    def charged(self, done: ActivityResult[Out]) -> Out:
        if done.seconds >= 0.5:
            self.emit(e.BudgetSpent(session=None, amount=Amount(seconds=done.seconds)))
        return done.result

    async def describe(
        self, snapshot: Snapshot, *, since: Tree | None = None, conflicts: tuple[str, ...] = ()
    ) -> Changeset:
        mission = self.mission
        request = activities.DescribeWork(
            sandbox_spec=mission.spec.sandbox_spec,
            base=mission.captured,
            previous=since or mission.tree,
            snapshot=snapshot,
            conflicts=conflicts,
        )
        return await self.call(activities.DESCRIBE_WORK, request, "Take the diff")

    async def close(self, workspace: Workspace, tree: Tree) -> None:
        """Whoever needs it after all finds it lost, and opens it anew."""
        location = activities.WorkspaceLocation(
            sandbox_spec=self.mission.spec.sandbox_spec, workspace=workspace, tree=tree
        )
        with suppress(ActivityFailed):
            await self.calls.call(activities.CLOSE_WORKSPACE, location, "Close the workspace", uncancellable=True)

    async def afford(self, need: Need) -> Slice:
        """A slice that meets the need, once the operator has raised the budget if that is what it takes."""
        while True:
            budget, ways = self.mission.budget, self.mission.ways
            room, alone = budget.slice_for(need, ways), budget.but(reserved={}).slice_for(need)
            if room and alone and (alone.last or not room.last):
                return room
            if alone:  # another session may not need all that it holds, so no reply is cut short for its sake
                await self._budget_changed()
                continue
            why, flag = self.mission.budget.shortfall(need)
            if self.mission.result:
                self.halt(Stop("failed", f"{why}."))
                raise Interrupted
            await self.waits.ask("budget", f"{why}.", hint=flag)

    async def _budget_changed(self) -> None:
        budget = self.mission.budget
        await self.calls.until(lambda: self.mission.budget != budget)

    def reserve(self, session: str, room: Slice | None = None) -> Slice:
        room = room or self.mission.budget.slice_for(Need(), self.mission.ways) or Slice()
        self.emit(e.BudgetReserved(session=session, amount=room.amount))
        return room

    async def announce(self, key: str, status: str, text: str) -> activities.Notice | None:
        """Returns what is left to send."""
        spec = self.mission.spec
        if not (channels := spec.policy.notify):
            return None
        notice = activities.Notice(key=key, sandbox_spec=spec.sandbox_spec, notify=channels, status=status, text=text)
        return await notify.announce(self.calls, notice)

    # Sessions

    async def brief(
        self, job: Job, attempt: Attempt | None = None, approval_evidence: ApprovalEvidence | None = None
    ) -> Thread:
        request = Brief.of(self.mission, job, attempt, approval_evidence)
        return await self.call(activities.BRIEF, request, f"Brief the {JOBS[job][0].capitalize()}")

    async def session(
        self,
        job: Job,
        tree: Tree,
        *,
        thread: Thread | None = None,
        approval_evidence: ApprovalEvidence | None = None,
        assignment: TaskAssignment | None = None,
    ) -> SessionResult:
        """Run one role's session to its end, from a fresh brief unless it is given a thread to go on with."""
        role, attempt = JOBS[job][0], assignment.attempt if assignment else self.mission.attempt
        if session := self._open_sessions.pop(
            session_slot(job, assignment.workspace.name if assignment else "", tree), None
        ):
            heard = self._guidance_at_restart
        else:
            heard = len(self.mission.guidance)
            session = await self._new_session(job, tree, thread, approval_evidence, assignment)
        name = session.id
        self.emit(e.SessionStarted(session=name, job=job))
        live_session = self.live_sessions[name] = LiveSession(role, attempt, Scope.current())
        session = session.but(
            route=live_session.route(self.mission),
            room=self.reserve(name),
            paused=self.mission.paused,
            guidance=session.guidance + self.mission.guidance[heard:],
        )
        result = await self._supervise(session, live_session, _title(session, attempt))
        del self.live_sessions[name]
        self.emit(e.BudgetSpent(session=name, amount=result.unsettled))
        self.emit(e.SessionEnded(session=name))
        if assignment and (self.calls.interrupted or result.broken) and result.tree != tree:
            self.unfinished.append((assignment.attempt.task, result.tree))
        if self.calls.interrupted:
            raise Interrupted
        if result.broken:
            raise Stop("failed", result.reason, broken=True)
        return result

    async def _new_session(
        self,
        job: Job,
        tree: Tree,
        thread: Thread | None,
        approval_evidence: ApprovalEvidence | None,
        assignment: TaskAssignment | None,
    ) -> Session:
        begins = not thread and not (assignment and assignment.attempt.thread)
        thread = thread or await self.brief(job, assignment.attempt if assignment else None, approval_evidence)
        mission = self.mission
        label = f"{mission.sessions_started + 1}-{JOBS[job][0]}"
        return Session(
            id=f"{mission.id}-{label}",
            mission=mission.id,
            job=job,
            sandbox_spec=mission.spec.sandbox_spec,
            policy=mission.spec.policy,
            route=(),
            thread=thread,
            workspace=assignment.workspace if assignment else Workspace(name=label),
            tree=tree,
            most_turns=_most_turns(assignment),
            allowance=assignment.allowance if assignment else None,
            hooked=mission.spec.extensions.events,
            source="startup" if begins else "",
            prompt=mission.contract.intent if begins and job == "contract" and mission.spec.extensions.hooks else "",
        )

    async def _supervise(self, session: Session, live_session: LiveSession, title: str) -> SessionResult:
        """Relay the operator's will to a session until it ends."""
        told, stopped, must_stop = self.mission, False, self.calls.stopping()

        def news() -> Directive:
            route = live_session.route(self.mission)
            return Directive(
                route=None if route == live_session.route(told) else route,
                paused=None if self.mission.paused == told.paused else self.mission.paused,
                guidance="\n\n".join(self.mission.guidance[len(told.guidance) :]) or None,
                stop=must_stop() and not stopped,
            )

        child = await workflow.start_child_workflow(
            names.SESSION, session, id=session.id, result_type=SessionResult, static_summary=title
        )
        while True:
            await workflow.wait_condition(lambda: child.done() or news() != Directive())
            if child.done():
                break
            directive, told, stopped = news(), self.mission, must_stop()
            with suppress(FailureError):  # it has ended in the meantime
                await child.signal("direct", directive)
        try:
            result: SessionResult = await child
        except ChildWorkflowError as error:
            reason = f"The session {session.id} was ended from outside: {error.cause}."
            raise Stop("failed", reason, broken=True) from error
        return result

    async def consult(self, job: Job, kind: type[P], tree: Tree, adopt: Callable[[P], Awaitable[T]]) -> T:
        """Get a proposal from a role and adopt it. After an `Objection`, the role hears why and tries again."""
        thread, objections, stalls = None, 0, 0
        while True:
            result, thread = await self.session(job, tree, thread=thread), None
            if not isinstance(result.proposal, kind):
                stalls += 1
                if stalls >= _MOST_STALLS:
                    await self._give_up_on(job, result.reason)
                continue
            try:
                return await adopt(result.proposal)
            except Objection as objection:
                objections += 1
                if objections >= _MOST_PROPOSALS:
                    role = JOBS[job][0].capitalize()
                    await self._give_up_on(job, f"The {role} made {objections} unusable proposals:\n{objection}")
                    continue
                thread = result.thread.told(f"That was not accepted:\n{objection}\nMend it, and propose again.")

    async def _give_up_on(self, job: Job, reason: str) -> None:
        """Work that passes its checks is not thrown away for want of a verdict."""
        if job != "review":
            raise Stop("failed", reason)
        await self.waits.ask("provider", f"{reason} The work awaits its verdict. Resume, perhaps with another --model.")


def _most_turns(assignment: TaskAssignment | None) -> int | None:
    if not assignment:
        return MOST_ADVISORY_TURNS
    return MOST_INQUIRY_TURNS if assignment.attempt.task.inquiry else None


def _title(session: Session, attempt: Attempt | None) -> str:
    about = f"{attempt.task.id}, attempt {attempt.number}" if attempt else session.job
    return f"{session.role.capitalize()}: {headline(about)}"
