"""What every stage of a mission works with: its state, its steps, its waits and its sessions."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from temporalio import workflow
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import ChildWorkflowError, FailureError

from argus.core import events as e
from argus.core import names, steps
from argus.core.briefs import Brief
from argus.core.budget import Amount, Need, Slice
from argus.core.charter import Charter, Route
from argus.core.fold import fold
from argus.core.mission import Mission, MissionInput
from argus.core.narration import details
from argus.core.plan import Task
from argus.core.proposals import JOBS, Closing, Job, Role
from argus.core.restart import session_slot
from argus.core.session import MOST_ADVISORY_TURNS, MOST_INQUIRY_TURNS, Directive, Post, Session, SessionResult
from argus.core.steps import Done, In, Out, Step
from argus.core.text import headline
from argus.core.values import Tree
from argus.core.waits import Exhibit
from argus.core.work import Attempt, Thread, Work
from argus.core.workspace import Snapshot, Workspace
from argus.workflows import notices
from argus.workflows.link import Interrupted, Link, Scope, StepFailed
from argus.workflows.waits import Waits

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


class Seat(NamedTuple):
    """An open session, as its mission knows it."""

    role: Role
    attempt: Attempt | None
    scope: Scope

    def route(self, mission: Mission) -> Route:
        return mission.route(self.role, self.attempt.task if self.attempt else None)


class Desk:
    def __init__(self, given: MissionInput) -> None:
        start = given.start
        self.mission = Mission.begun(start, workflow.now()) if isinstance(start, Charter) else start
        self.link = Link(self.mission.id, given.outbox)
        self.legacy = given.legacy
        self.stop: Stop | None = None
        self.cancelled = False
        """It may have stopped for another reason first."""
        self.seats: dict[str, Seat] = {}
        self.unfinished: list[tuple[Task, Tree]] = []
        """How far each task had come that the mission's stop cut short."""
        self.waits = Waits(self)
        self.open_commands = dict(given.restart.commands)
        self._open_sessions, self._guidance_at_restart = dict(given.restart.sessions), len(self.mission.guidance)
        if isinstance(start, Charter):
            self.link.emit(e.MissionStarted(charter=start))

    def emit(self, event: e.MissionEvent) -> None:
        """The only way in which the state changes."""
        before, self.mission = self.mission, fold(self.mission, event, workflow.now())
        self.link.emit(event)
        workflow.set_current_details(details(self.mission))
        if self.mission.status != before.status and self.mission.charter.searchable:
            workflow.upsert_search_attributes([_STATUS.value_set(self.mission.status)])

    def halt(self, cause: Exception) -> None:
        """Interrupt whatever is under way. Every error becomes a named ending, or it would fail for ever, unseen."""
        if not self.stop:
            reason = str(cause) if isinstance(cause, StepFailed) else f"A fault in Argus: {cause!r}"
            self.stop = cause if isinstance(cause, Stop) else Stop("failed", reason, broken=True)
        self.link.interrupted = True

    async def unpaused(self) -> None:
        stopped = self.link.stopping()
        await self.idle_until(lambda: not self.mission.paused and not stopped())

    async def idle_until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """A person may take days, and until then no workspace is kept open for the next task."""
        site, began = self.mission.charter.site, workflow.time()

        def left() -> float | None:
            return None if seconds is None else seconds - (workflow.time() - began)

        while (rest := left()) is None or rest > _MOMENT_SECONDS:
            if not self.mission.benches.open:  # a task that runs beside the wait may give one up at any time
                await self.link.until(lambda: condition() or self.mission.benches.open, rest)
                if condition():
                    return True
                continue
            if rest and rest <= site.park_seconds:
                return await self.link.until(condition, rest)
            if await self.link.until(condition, site.park_seconds):
                return True
            benches = self.mission.benches.open
            self.emit(e.WorkspacesParked())
            for bench in benches:
                await self.close(bench.workspace, self.mission.tree)
        return condition()

    # Steps and the budget

    async def call(self, step: Step[In, Out], request: In, summary: str, *, steady: bool = False) -> Out:
        while True:
            try:
                done = await self.link.call(step, request, summary, steady=steady)
            except StepFailed as failure:
                if failure.trouble != "disk_full":
                    raise
                await self.waits.ask("question", str(failure))
            else:
                return self.charged(done)

    def charged(self, done: Done[Out]) -> Out:
        if done.seconds >= 0.5:
            self.emit(e.BudgetSpent(session=None, amount=Amount(seconds=done.seconds)))
        return done.result

    async def describe(self, snapshot: Snapshot, *, since: Tree | None = None, conflicts: tuple[str, ...] = ()) -> Work:
        mission = self.mission
        request = steps.Describe(
            site=mission.charter.site,
            base=mission.captured,
            previous=since or mission.tree,
            snapshot=snapshot,
            conflicts=conflicts,
        )
        return await self.call(steps.DESCRIBE, request, "Take the diff")

    async def close(self, workspace: Workspace, tree: Tree) -> None:
        """Whoever needs it after all finds it lost, and opens it anew."""
        place = steps.Place(site=self.mission.charter.site, workspace=workspace, tree=tree)
        with suppress(StepFailed):
            await self.link.call(steps.CLOSE, place, "Close the workspace", steady=True)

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
        await self.link.until(lambda: self.mission.budget != budget)

    def reserve(self, session: str, room: Slice | None = None) -> Slice:
        room = room or self.mission.budget.slice_for(Need(), self.mission.ways) or Slice()
        self.emit(e.BudgetReserved(session=session, amount=room.amount))
        return room

    async def announce(self, key: str, status: str, text: str) -> steps.Announce | None:
        """Returns what is left to send."""
        charter = self.mission.charter
        if not (notify := charter.policy.notify):
            return None
        notice = steps.Announce(key=key, site=charter.site, notify=notify, status=status, text=text)
        return await notices.announce(self.link, notice)

    # Sessions

    async def brief(self, job: Job, attempt: Attempt | None = None, exhibit: Exhibit | None = None) -> Thread:
        request = Brief.of(self.mission, job, attempt, exhibit)
        return await self.call(steps.BRIEF, request, f"Brief the {JOBS[job][0].capitalize()}")

    async def session(
        self,
        job: Job,
        tree: Tree,
        *,
        thread: Thread | None = None,
        exhibit: Exhibit | None = None,
        post: Post | None = None,
    ) -> SessionResult:
        """Run one role's session to its end, from a fresh brief unless it is given a thread to go on with."""
        role, attempt = JOBS[job][0], post.attempt if post else self.mission.attempt
        if session := self._open_sessions.pop(session_slot(job, post.workspace.name if post else "", tree), None):
            heard = self._guidance_at_restart
        else:
            heard = len(self.mission.guidance)
            session = await self._new_session(job, tree, thread, exhibit, post)
        name = session.id
        self.emit(e.SessionStarted(session=name, job=job))
        seat = self.seats[name] = Seat(role, attempt, Scope.current())
        session = session.but(
            route=seat.route(self.mission),
            room=self.reserve(name),
            paused=self.mission.paused,
            guidance=session.guidance + self.mission.guidance[heard:],
        )
        result = await self._supervise(session, seat, _title(session, attempt))
        del self.seats[name]
        self.emit(e.BudgetSpent(session=name, amount=result.unsettled))
        self.emit(e.SessionEnded(session=name))
        if post and (self.link.interrupted or result.broken) and result.tree != tree:
            self.unfinished.append((post.attempt.task, result.tree))
        if self.link.interrupted:
            raise Interrupted
        if result.broken:
            raise Stop("failed", result.reason, broken=True)
        return result

    async def _new_session(
        self, job: Job, tree: Tree, thread: Thread | None, exhibit: Exhibit | None, post: Post | None
    ) -> Session:
        begins = not thread and not (post and post.attempt.thread)
        thread = thread or await self.brief(job, post.attempt if post else None, exhibit)
        mission = self.mission
        label = f"{mission.sessions_started + 1}-{JOBS[job][0]}"
        return Session(
            id=f"{mission.id}-{label}",
            mission=mission.id,
            job=job,
            site=mission.charter.site,
            policy=mission.charter.policy,
            route=(),
            thread=thread,
            workspace=post.workspace if post else Workspace(name=label),
            tree=tree,
            most_turns=_most_turns(post),
            allowance=post.allowance if post else None,
            hooked=mission.charter.kit.events,
            source="startup" if begins else "",
            prompt=mission.contract.intent if begins and job == "contract" and mission.charter.kit.hooks else "",
        )

    async def _supervise(self, session: Session, seat: Seat, title: str) -> SessionResult:
        """Relay the operator's will to a session until it ends."""
        told, stopped, must_stop = self.mission, False, self.link.stopping()

        def news() -> Directive:
            route = seat.route(self.mission)
            return Directive(
                route=None if route == seat.route(told) else route,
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


def _most_turns(post: Post | None) -> int | None:
    if not post:
        return MOST_ADVISORY_TURNS
    return MOST_INQUIRY_TURNS if post.attempt.task.inquiry else None


def _title(session: Session, attempt: Attempt | None) -> str:
    about = f"{attempt.task.id}, attempt {attempt.number}" if attempt else session.job
    return f"{session.role.capitalize()}: {headline(about)}"
