"""A mission's state, which is a fold of its events and nothing else."""

from datetime import datetime
from typing import Literal, Self, TypeAlias

from argus.core.authority.leases import Lease
from argus.core.authority.waits import Wait
from argus.core.budget import Budget
from argus.core.knowledge import Allocation, Lesson
from argus.core.mission import events as e
from argus.core.mission.account import Account
from argus.core.mission.attempts import AcceptedTask, Attempt, Changeset, MissionResult, RejectedRoute, ReviewerTest
from argus.core.mission.contract import Contract
from argus.core.mission.draft import Draft
from argus.core.mission.evidence import Baseline, CheckRequest, Evidence
from argus.core.mission.replay_seed import ReplaySeed
from argus.core.mission.spec import MissionSpec, ModelRoute
from argus.core.mission.stages import STAGE_MARK, Stage
from argus.core.plan.attempt_state import AttemptState
from argus.core.plan.graph import Plan, Task
from argus.core.plan.progress import PlanProgress
from argus.core.plan.workspace_pool import WorkspacePool
from argus.core.pull_request.state import PullRequestState, workflow_id
from argus.core.session.proposals import Decide, Job, Leads, ProposedTest, Role
from argus.core.upgrade.restart import Restart
from argus.core.values import Tree, Value
from argus.core.watch.correlator import Blame
from argus.core.watch.findings import Note, Occasion
from argus.core.workspace import AdoptedBranch, Base, Delivery

Status: TypeAlias = Literal["running", "waiting", "paused"] | e.Ending


WHOLE = Task(id="(the whole)", run="the final checks")
"""A stand-in task, for judging the plan's final snapshot when no task was judged against the whole contract."""


class Mission(Value):
    spec: MissionSpec
    started_at: datetime
    contract: Contract
    budget: Budget
    stage: Stage = "contract"
    stage_began_at: datetime | None = None
    begun_steps: dict[str, int] = {f"{STAGE_MARK}contract": 1}
    """How often each stage and task has begun."""
    base: Base | None = None
    adopted: AdoptedBranch | None = None
    baseline: Baseline = Baseline()
    task_baseline: Baseline = Baseline()
    agreed: bool = False
    one_task: bool = False
    """The Manager's word that the first attempt needs no plan."""
    leads: Leads = Leads()
    requested_amendments: tuple[e.AmendmentRequested, ...] = ()
    amendments: tuple[e.ContractAmended, ...] = ()
    refused_amendments: tuple[tuple[str, ...], ...] = ()
    guidance: tuple[str, ...] = ()
    allocation: Allocation = Allocation()

    progress: PlanProgress | None = None
    plans_made: int = 0
    attempt_states: dict[int, AttemptState] = {}
    """By number, the attempts that are being worked on or wait to be merged."""
    workspace_pool: WorkspacePool = WorkspacePool()
    attempt: Attempt | None = None
    """The attempt that is being judged."""
    attempts_made: int = 0
    failures_in_a_row: int = 0
    accepted: tuple[AcceptedTask, ...] = ()
    rejected_routes: tuple[RejectedRoute, ...] = ()
    reviewer_tests: tuple[ReviewerTest, ...] = ()
    untested_lines_shown: bool = False
    decision: Decide | None = None
    seed: Tree | None = None
    """The rejected snapshot that the next attempt is to start from."""
    best_attempt: Draft | None = None
    gated: tuple[Lesson, ...] = ()
    """Lessons on their way from gating to admission."""
    learned: tuple[Lesson, ...] = ()

    notes: tuple[Note, ...] = ()
    investigations: int = 0
    probes: tuple[Evidence, ...] = ()
    culprit: Blame | None = None
    """What is to blame for the latest failure, unless that has since been fixed."""

    sessions: dict[str, Job] = {}
    sessions_started: int = 0
    waits: dict[str, Wait] = {}
    waits_opened: int = 0
    leases: dict[str, Lease] = {}
    denials: tuple[e.ActionDenied, ...] = ()
    paused: bool = False

    result: MissionResult | None = None
    delivery: Delivery | None = None
    stop: e.MissionEnded | None = None
    """How it is to end if it delivers nothing."""
    ending: e.MissionEnded | None = None
    ended_at: datetime | None = None
    pull_request: PullRequestState | None = None

    @classmethod
    def begun(cls, spec: MissionSpec, at: datetime) -> Self:
        return cls(spec=spec, started_at=at, contract=spec.contract, budget=Budget(limits=spec.limits))

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def status(self) -> Status:
        """A mission that has ended can still wait, for its pull request."""
        if self.questions:
            return "waiting"
        return self.ending.status if self.ending else "paused" if self.paused else "running"

    @property
    def questions(self) -> list[Wait]:
        """The waits that need the operator."""
        return [wait for wait in self.waits.values() if not wait.resumes_at]

    @property
    def sleep(self) -> Wait | None:
        return next((wait for wait in self.waits.values() if wait.resumes_at), None)

    @property
    def is_followed(self) -> bool:
        """Whether it has ended, and a workflow sees to its pull request or is about to."""
        if self.pull_request:
            return not self.pull_request.ending
        return bool(self.ending and self.ending.opens_request)

    @property
    def awaits_request(self) -> bool:
        """Whether its pull request is yet to be opened, or to be looked at once it is taken up again."""
        state = self.pull_request
        return self.is_followed and not (state and state.request and not state.is_unconfirmed)

    @property
    def is_over(self) -> bool:
        return bool(self.ending) and not self.is_followed

    @property
    def workflow(self) -> str:
        """The id of the workflow that takes its signals."""
        return workflow_id(self.id, self.pull_request.workflows if self.pull_request else 1) if self.ending else self.id

    @property
    def captured(self) -> Base:
        assert self.base, "the base is captured before anything else is done"
        return self.base

    @property
    def current(self) -> Attempt:
        assert self.attempt, f"there is no attempt in {self.stage}"
        return self.attempt

    @property
    def tree(self) -> Tree:
        """The last accepted snapshot."""
        return self.accepted[-1].work.tree if self.accepted else self.first_tree

    @property
    def first_tree(self) -> Tree:
        """Where the work began. For a follow-up or a round that is not the base."""
        if self.adopted:
            return self.adopted.tree
        return self.spec.predecessor.tree if self.spec.predecessor else self.captured.tree

    @property
    def unchanged_tree(self) -> Tree:
        """What the user has already, so that delivering it would be no result."""
        if self.adopted and not self.adopted.is_merge:
            return self.adopted.tree
        return self.spec.predecessor.delivered if self.spec.predecessor else self.captured.tree

    @property
    def plan(self) -> Plan | None:
        return self.progress.plan if self.progress else None

    @property
    def planned(self) -> PlanProgress:
        assert self.progress, f"there is no plan in {self.stage}"
        return self.progress

    @property
    def open_attempts(self) -> list[Attempt]:
        return [*filter(None, [self.attempt]), *(each.attempt for each in self.attempt_states.values())]

    @property
    def next_task(self) -> Task | None:
        """A task that may start now. A question holds no workspace, so it does not count against the concurrency."""
        busy = {attempt.task.id: attempt.task for attempt in self.open_attempts}
        room = sum(not task.ask for task in busy.values()) < self.planned.plan.concurrency
        return next((task for task in self.planned.ready if task.id not in busy and (room or task.ask)), None)

    @property
    def time_shares(self) -> int:
        """How many share the remaining time: the runs under way, plus one for judging or advising them."""
        runs = [run for each in self.attempt_states.values() if not each.task.ask for run in each.runs.values()]
        working = sum(run.run_result is None for run in runs)
        return working + 1 if working > 1 or (working and self.attempt) else 1

    @property
    def is_complete(self) -> bool:
        """Whether the plan is over, and its last accepted snapshot was judged against the whole contract."""
        return not self.planned.remaining and not self.planned.failure and any(a.final for a in self.accepted[-1:])

    @property
    def best(self) -> AcceptedTask | None:
        """The task whose snapshot is the result."""
        return self.accepted[self.result.tasks - 1] if self.result else None

    @property
    def furthest(self) -> AcceptedTask | None:
        """The result's task, or else the last accepted."""
        return self.best or next(reversed(self.accepted), None)

    @property
    def draft(self) -> Draft | None:
        """The best attempt, once the mission has ended with no result."""
        best = self.best_attempt
        if not (best and self.ending) or self.result:
            return None
        return best if best.merit.changes_something and best.work.tree != self.unchanged_tree else None

    @property
    def work(self) -> Changeset | None:
        """What there is to show: the result, the draft, or the tasks that are accepted so far."""
        shown = self.draft or self.furthest
        return shown.work if shown else None

    @property
    def account(self) -> Account:
        """The account of `work`, or of the attempt that is being judged. An answer is given out only once it is
        accepted.
        """
        if self.result:
            return Account.of(self.accepted[: self.result.tasks])
        if self.ending and self.best_attempt:
            return self.best_attempt.account.but(answer="")
        judged = [self.attempt.as_accepted] if self.attempt and self.attempt.work else []
        return Account.of([*self.accepted, *judged]).but(answer="")

    @property
    def latest_evidence(self) -> tuple[Evidence, ...]:
        """The evidence on the result if there is one, and otherwise on the last snapshot that was inspected."""
        inspected = self.best or self.attempt
        if inspected and inspected.inspection:
            return inspected.inspection.evidence
        if self.failures_in_a_row:
            return next((route.evidence for route in reversed(self.rejected_routes) if route.evidence), ())
        return next((each.inspection.evidence for each in reversed(self.accepted) if each.inspection), ())

    @property
    def suspicions(self) -> list[Note]:
        """The watch's findings on the work being judged. For final work, those on the contract and the plan too."""
        notes = self.notes_on(self.current.task.id, "submission", "output")
        whole = self.notes_on("contract", "contract") + self.notes_on("dispatch", "plan")
        return notes + whole if self.current.final else notes

    def notes_on(self, step: str, *occasions: Occasion) -> list[Note]:
        return [note for note in self.notes if note.stands_on(step, *occasions)]

    def tests_for(self, attempt: Attempt) -> tuple[ProposedTest, ...]:
        """The Reviewers' tests that this attempt has to pass."""
        return tuple(each.test for each in self.reviewer_tests if attempt.final or each.task == attempt.task.id)

    def check_request(self, tree: Tree, *, final: bool) -> CheckRequest:
        best = self.best.work.tree if self.best else None
        return CheckRequest(base=self.captured.tree, baseline=self.baseline, tree=tree, final=final, best=best)

    def route(self, role: Role, task: Task | None = None) -> ModelRoute:
        """The role's models. For the Engineer, one that the task or a routing rule picks comes first."""
        named = self.spec.named_models
        wanted = [task.model if task else "", *(rule.model for rule in self.allocation.rules)]
        picked = [named[name] for name in wanted if name in named and role == "engineer"]
        return (*picked[:1], *self.spec.routes[role])

    def is_compact(self, role: Role, task: Task | None = None) -> bool:
        """Whether the role gets the prompts that suit a small model."""
        return self.route(role, task)[0].is_compact

    def retries(self, task: Task) -> int:
        """How often a playbook's task is retried as a whole. A fan-out's `AttemptState` retries each item instead."""
        if task.each:
            return 0
        usual = self.spec.policy.max_attempts - 1 if task.goal else 0
        return usual if task.retries is None else task.retries


class MissionInput(Value):
    """A spec for the first run, and the state so far for each run after a continue-as-new."""

    format: Literal[1] = 1
    start: MissionSpec | Mission
    outbox: e.Outbox = e.Outbox()
    replay_seed: ReplaySeed | None = None
    """For the first run of a replay."""
    restart: Restart = Restart()
