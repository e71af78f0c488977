"""Running a role's session as a child workflow, and getting a usable proposal out of it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, FailureError

from argus.core import activities, names
from argus.core.authority.waits import ApprovalEvidence
from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.mission.attempts import Attempt, Thread
from argus.core.mission.briefs import Brief
from argus.core.mission.spec import ModelRoute
from argus.core.mission.state import Mission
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
from argus.core.upgrade.restart import Restart, session_slot
from argus.core.values import Tree
from argus.core.workspace import Workspace
from argus.workflows.calls import Interrupted, Scope
from argus.workflows.mission.budget import MissionBudget
from argus.workflows.mission.state import MissionState, Stop
from argus.workflows.mission.waits import Waits

P = TypeVar("P", bound=Closing)
T = TypeVar("T")

_MOST_PROPOSALS = 4
_MOST_STALLS = 2


class Objection(Exception):
    """Why a proposal cannot be adopted, in words for the role that made it."""


class LiveSession(NamedTuple):
    """An open session, as its mission knows it."""

    role: Role
    attempt: Attempt | None
    scope: Scope

    def route(self, mission: Mission) -> ModelRoute:
        return mission.route(self.role, self.attempt.task if self.attempt else None)


class Sessions:
    def __init__(self, state: MissionState, waits: Waits, budget: MissionBudget, restart: Restart) -> None:
        self._state, self._waits, self._budget = state, waits, budget
        self.live: dict[str, LiveSession] = {}
        self._inherited, self._guidance_at_restart = dict(restart.sessions), len(state.mission.guidance)

    async def brief(
        self, job: Job, attempt: Attempt | None = None, approval_evidence: ApprovalEvidence | None = None
    ) -> Thread:
        request = Brief.of(self._state.mission, job, attempt, approval_evidence)
        return await self._budget.call(activities.BRIEF, request, f"Brief the {JOBS[job][0].capitalize()}")

    async def run(
        self,
        job: Job,
        tree: Tree,
        *,
        thread: Thread | None = None,
        approval_evidence: ApprovalEvidence | None = None,
        assignment: TaskAssignment | None = None,
    ) -> SessionResult:
        """Run one role's session to its end, from a fresh brief unless it is given a thread to go on with."""
        role, attempt = JOBS[job][0], assignment.attempt if assignment else self._state.mission.attempt
        mission = self._state.mission
        inherited = self._inherited.pop(session_slot(job, assignment.workspace.name if assignment else "", tree), None)
        guidance_seen = self._guidance_at_restart if inherited else len(mission.guidance)
        label = f"{mission.sessions_started + 1}-{role}"
        name = inherited.id if inherited else f"{mission.id}-{label}"
        # Said before the brief is made, so that its activity carries these events.
        self._state.emit(e.SessionStarted(session=name, job=job))
        room = self._budget.reserve(name)
        try:
            session = inherited or await self._new_session(label, job, tree, thread, approval_evidence, assignment)
        except Exception:
            self._end(name, Amount())
            raise
        live_session = self.live[name] = LiveSession(role, attempt, Scope.current())
        session = session.but(
            route=live_session.route(self._state.mission),
            room=room,
            paused=self._state.mission.paused,
            guidance=session.guidance + self._state.mission.guidance[guidance_seen:],
            parent_delivers=True,
        )
        result = await self._supervise(session, live_session, _title(session, attempt))
        del self.live[name]
        self._state.calls.carry(result.unsent)
        self._end(name, result.unsettled)
        if assignment and (self._state.stops or result.broken) and result.tree != tree:
            self._state.unfinished.append((assignment.attempt.task, result.tree))
        if self._state.stops:
            raise Interrupted
        if result.broken:
            raise Stop("failed", result.reason, broken=True)
        return result

    def _end(self, name: str, unsettled: Amount) -> None:
        self._state.emit(e.BudgetSpent(session=name, amount=unsettled))
        self._state.emit(e.SessionEnded(session=name))

    async def _new_session(
        self,
        label: str,
        job: Job,
        tree: Tree,
        thread: Thread | None,
        approval_evidence: ApprovalEvidence | None,
        assignment: TaskAssignment | None,
    ) -> Session:
        begins = not thread and not (assignment and assignment.attempt.thread)
        thread = thread or await self.brief(job, assignment.attempt if assignment else None, approval_evidence)
        mission = self._state.mission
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
        """Pass the operator's pauses, guidance, models and stop on to a session until it ends."""
        told, stopped, must_stop = self._state.mission, False, self._state.calls.stopping()

        def pending_directive() -> Directive:
            route = live_session.route(self._state.mission)
            return Directive(
                route=None if route == live_session.route(told) else route,
                paused=None if self._state.mission.paused == told.paused else self._state.mission.paused,
                guidance="\n\n".join(self._state.mission.guidance[len(told.guidance) :]) or None,
                stop=must_stop() and not stopped,
            )

        child = await workflow.start_child_workflow(
            names.SESSION, session, id=session.id, result_type=SessionResult, static_summary=title
        )
        while True:
            await workflow.wait_condition(lambda: child.done() or pending_directive() != Directive())
            if child.done():
                break
            directive, told, stopped = pending_directive(), self._state.mission, must_stop()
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
            result, thread = await self.run(job, tree, thread=thread), None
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
        """End the mission, except for a review: work that passes its checks waits for the operator instead."""
        if job != "review":
            raise Stop("failed", reason)
        await self._waits.ask(
            "provider", f"{reason} The work awaits its verdict. Resume, perhaps with another --model."
        )


def _most_turns(assignment: TaskAssignment | None) -> int | None:
    if not assignment:
        return MOST_ADVISORY_TURNS
    return MOST_INQUIRY_TURNS if assignment.attempt.task.inquiry else None


def _title(session: Session, attempt: Attempt | None) -> str:
    about = f"{attempt.task.id}, attempt {attempt.number}" if attempt else session.job
    return f"{session.role.capitalize()}: {headline(about)}"
