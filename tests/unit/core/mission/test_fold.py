import pytest

from argus.core.authority.effects import Action, EffectResult
from argus.core.authority.leases import Lease
from argus.core.authority.waits import Answer, Wait
from argus.core.budget import Amount
from argus.core.knowledge import Lesson, ProposedLesson
from argus.core.mission import events as e
from argus.core.mission.attempts import MissionResult, RunResult
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Baseline
from argus.core.mission.fold import folded
from argus.core.mission.replay_seed import InheritedWork
from argus.core.mission.state import Mission
from argus.core.plan.graph import Plan, Route, Task
from argus.core.watch.correlator import Blame
from argus.core.workspace import Workspace
from support.missions import (
    BASE,
    NOW,
    PROVEN,
    TWO_TASKS,
    accepted,
    after,
    changeset,
    decided,
    ended,
    inspected,
    planned,
    replanned,
    reviewed,
    rolled_back,
    sent_back,
    spec,
    submitted,
)

VERIFIED = MissionResult(status="verified", reason="", tasks=1)
ACTION = Action(effect="push", argv=("push",))
WAIT = Wait(id="w", mission="m1", kind="budget", question="More?", opened_at=NOW)
SIDE_BY_SIDE = (Task(id="a", goal="Do a"), Task(id="b", goal="Do b"), Task(id="c", goal="Do c"))


def first_accepted_second_rejected():
    return rolled_back(submitted(accepted(submitted(planned(TWO_TASKS), "t1")), "t2"))


def test_only_an_accept_moves_the_snapshot_that_work_goes_on_from():
    mission = submitted(planned())
    assert [each.tree for each in (mission, sent_back(mission), rolled_back(mission), accepted(mission))] == [
        "base",
        "base",
        "base",
        "t1",
    ]


def test_only_the_last_task_that_edits_answers_for_the_whole_contract():
    first = submitted(planned((*TWO_TASKS, Task(id="c", ask="Happy?", needs=("b",)))))
    second = submitted(accepted(first), "t2")
    assert (first.current.final, second.current.final) == (False, True)


def test_a_revision_inherits_neither_the_evidence_nor_the_review_of_the_work_before():
    attempt = submitted(sent_back(reviewed(inspected(submitted(planned()), PROVEN))), "t2").current
    assert (attempt.number, attempt.revisions, attempt.work.tree) == (1, 1, "t2")
    assert (attempt.inspection, attempt.review, attempt.judged) == (None, None, False)


def test_a_rollback_records_the_route_and_keeps_the_accepted_tasks():
    mission = first_accepted_second_rejected()
    (route,) = mission.rejected_routes
    assert (route.attempt, route.task.id, route.work.tree, route.approach) == (2, "b", "t2", "Directly.")
    assert (route.reason, route.retry_if) == ("It is wrong.", "Pigs fly.")
    assert (mission.tree, mission.attempt, mission.is_complete) == ("t1", None, False)


@pytest.mark.parametrize(("playbook", "still_open", "next_task"), [(False, [], None), (True, ["a"], "b")])
def test_a_rollback_drops_the_rest_of_a_plan_but_not_of_a_playbook(playbook, still_open, next_task):
    plan = Plan(approach="", tasks=SIDE_BY_SIDE) if playbook else None
    mission = after(planned(SIDE_BY_SIDE, concurrency=2, playbook=plan), e.AttemptStarted(task="a"))
    mission = rolled_back(submitted(mission))
    assert [each.task.id for each in mission.open_attempts] == still_open
    assert (mission.next_task and mission.next_task.id) == next_task


def test_no_more_tasks_start_than_the_plan_allows_at_once():
    one = after(planned(SIDE_BY_SIDE, concurrency=2), e.AttemptStarted(task="a"))
    assert (one.next_task.id, after(one, e.AttemptStarted(task="b")).next_task) == ("b", None)


@pytest.mark.parametrize(("tree", "failures"), [("t2", 0), ("base", 1)])
def test_only_a_task_that_changes_something_renews_the_attempts(tree, failures):
    mission = replanned(rolled_back(submitted(planned())), TWO_TASKS)
    assert accepted(submitted(mission, tree)).failures_in_a_row == failures


@pytest.mark.parametrize(("judge", "epoch"), [(accepted, 1), (rolled_back, 2)])
def test_a_workspace_is_used_again_as_it_is_only_after_an_accept(judge, epoch):
    mission = after(planned(), e.AttemptStarted(task="a"), e.RunStarted(attempt=1, index=0))
    left = RunResult(tree="base", workspace=mission.attempt_states[1].runs[0].workspace, reusable=True)
    mission = judge(after(mission, e.WorkLeft(attempt=1, run_result=left, work=changeset("base"))))
    mission = after(replanned(mission), e.AttemptStarted(task="a"), e.RunStarted(attempt=2, index=0))
    assert mission.attempt_states[2].runs[0].workspace == Workspace(name="work", epoch=epoch)


@pytest.mark.parametrize(
    ("decision", "fields", "tree", "objective", "starts_from"),
    [
        ("persist", {}, "t1", "", "t1"),
        ("persist", {"keep_patch": True}, "t1", "", "t2"),
        ("persist", {"objective": "Go east.", "undo_tasks": 1}, "t1", "", "t1"),
        ("pivot", {"objective": "Go east."}, "t1", "Go east.", "t1"),
        ("pivot", {"undo_tasks": 1, "keep_patch": True}, "base", "", "base"),
        ("pivot", {"undo_tasks": 9}, "base", "", "base"),
    ],
)
def test_only_a_pivot_changes_the_objective_or_undoes_tasks(decision, fields, tree, objective, starts_from):
    mission = decided(first_accepted_second_rejected(), decision, **fields)
    assert (mission.tree, mission.contract.objective, mission.contract.intent) == (tree, objective, "Fix it.")
    mission = after(replanned(mission), e.AttemptStarted(task="a"))
    assert (mission.attempt_states[3].first_tree, mission.seed) == (starts_from, None)


def test_no_pivot_gives_up_a_verified_result():
    mission = after(first_accepted_second_rejected(), e.ResultReached(result=VERIFIED))
    assert decided(mission, "pivot", undo_tasks=9).tree == "t1"


@pytest.mark.parametrize(("said", "kept"), [("", "Pigs fly."), ("The key arrives.", "The key arrives.")])
def test_the_manager_may_replace_the_condition_for_a_retry(said, kept):
    assert decided(first_accepted_second_rejected(), retry_if=said).rejected_routes[-1].retry_if == kept


def test_an_agreed_contract_cannot_change_the_intent():
    mission = planned()
    contract = after(mission, e.ContractAgreed(contract=mission.contract.but(intent="Relax.", objective="O."))).contract
    assert (contract.intent, contract.objective) == ("Fix it.", "O.")


def test_a_requested_amendment_is_provisional_until_the_operator_answers():
    asked = after(planned(), e.AmendmentRequested(globs=("tests/**",), reason=""))
    approved = after(asked, e.ContractAmended(released=("tests/a.py",), reason=""))
    refused = after(asked, e.AmendmentRefused(globs=("tests/**",)))
    assert (asked.contract.released, asked.contract.may_change) == (("tests/**",), ())
    assert approved.contract.may_change == ("tests/a.py",)
    assert (refused.contract.released, refused.refused_amendments) == ((), (("tests/**",),))


def test_the_baseline_of_a_playbooks_own_checks_leaves_the_contracts_alone():
    mission, other = planned(), Baseline(checks=(Check(name="other"),))
    of_tasks = after(mission, e.BaselineMeasured(baseline=other, of_tasks=True))
    assert (of_tasks.baseline, of_tasks.contract, of_tasks.task_baseline) == (mission.baseline, mission.contract, other)
    assert after(mission, e.BaselineMeasured(baseline=other)).contract.checks == other.checks


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ([], "running"),
        ([e.PauseChanged(paused=True)], "paused"),
        ([e.PauseChanged(paused=True), e.WaitOpened(wait=WAIT)], "waiting"),
        ([e.WaitOpened(wait=WAIT), e.WaitClosed(wait="w", answer=Answer(reply="resume"))], "running"),
        ([e.WaitOpened(wait=WAIT), e.WaitClosed(wait="other", answer=Answer(reply="resume"))], "waiting"),
        ([e.MissionStopped(ending=e.MissionEnded(status="failed", reason=""))], "running"),
        ([e.MissionEnded(status="no_go", reason="")], "no_go"),
    ],
)
def test_the_status_follows_from_waits_pauses_and_the_ending(events, status):
    assert after(planned(), *events).status == status


def test_nothing_stays_open_once_a_mission_has_ended():
    opened = e.WaitOpened(wait=WAIT), e.SessionStarted(session="s", job="work"), e.AttemptStarted(task="a")
    mission = ended(after(planned(), *opened, e.PauseChanged(paused=True)))
    assert (mission.waits, mission.sessions, mission.open_attempts, mission.paused) == ({}, {}, [], False)


def test_what_a_session_does_not_spend_of_its_slice_is_free_again():
    reserved = after(planned(), e.BudgetReserved(session="s", amount=Amount(tokens=400)))
    settled = after(reserved, e.BudgetSpent(session="s", amount=Amount(tokens=150)))
    raised = after(settled, e.LimitsChanged(limits=Amount(tokens=2_000)))
    assert [each.budget.free.tokens for each in (reserved, settled, raised)] == [600, 850, 1_850]


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ([e.LeasePrepared(lease="l", tree="t1")], "prepared"),
        (
            [
                e.LeasePrepared(lease="l", tree="t1"),
                e.LeaseCommitted(lease="l", result=EffectResult(outcome="unknown", detail="")),
            ],
            "used",
        ),
        ([e.LeaseRevoked(lease="l")], "revoked"),
    ],
)
def test_a_lease_that_is_spent_or_revoked_stays_so_through_a_rollback(events, state):
    mission = after(submitted(planned()), e.LeaseIssued(lease=Lease(id="l", action=ACTION, uses=1)), *events)
    with pytest.raises(ValueError, match=f"is {state}, and cannot be prepared"):
        after(replanned(rolled_back(mission)), e.LeasePrepared(lease="l", tree="t2"))


def test_a_lesson_is_learned_only_once_it_is_admitted():
    lesson = Lesson(id="x", content=ProposedLesson(kind="fact", text="So."), mission="m1", evidence="")
    gated = after(planned(), e.LessonsGated(admitted=(lesson,), refused=()))
    twice = after(gated, e.LessonsAdmitted(version=1), e.LessonsAdmitted(version=2))
    assert (gated.learned, twice.learned) == ((), (lesson,))


def test_a_replay_takes_over_the_work_and_keeps_its_own_guidance_last():
    earlier = accepted(submitted(planned(TWO_TASKS)))
    standing = InheritedWork(
        stage="execution", guidance=("Old.",), progress=earlier.progress, accepted=earlier.accepted
    )
    mission = after(planned(), e.MissionSteered(text="New."), e.WorkInherited(standing=standing))
    assert (mission.stage, mission.tree, mission.next_task.id, mission.guidance) == (
        "execution",
        "t1",
        "b",
        ("Old.", "New."),
    )
    assert ended(mission).draft.work.tree == "t1"


def test_an_answer_is_given_out_only_once_it_is_a_result():
    mission = submitted(planned(), "base", answer="42")
    assert (mission.account.answer, ended(rolled_back(mission)).account.answer) == ("", "")
    assert after(accepted(mission), e.ResultReached(result=VERIFIED)).account.answer == "42"


def test_the_journal_folds_to_the_same_state_and_passes_over_a_sessions_events():
    own = [e.BaseCaptured(base=BASE), e.StageEnded(trigger="agreed"), e.MissionSteered(text="Go left.")]
    events = [e.MissionStarted(spec=spec()), e.SessionNoted(role="manager", text="Hm."), *own]
    stored = [
        e.Envelope(mission="m1", workflow="m1", seq=seq, at=NOW, event=event).model_dump_json()
        for seq, event in enumerate(events)
    ]
    envelopes = [e.Envelope.model_validate_json(each) for each in stored]
    assert folded(envelopes) == after(Mission.begun(spec(), NOW), *own)
    assert folded(envelopes[1:]) is None


def test_a_loop_drops_the_attempts_that_began_from_what_it_undoes_and_no_others():
    tasks = (
        Task(id="fix", goal="Fix it."),
        Task(id="test", run="make test", needs=("fix",), on={"failure": Route(to="fix", most=1)}),
        Task(id="docs", goal="Document it.", needs=("fix",)),
        Task(id="apart", goal="Do something else."),
    )
    mission = accepted(submitted(planned(tasks, concurrency=3)))
    mission = after(mission, *(e.AttemptStarted(task=name) for name in ("test", "docs", "apart")))
    mission = after(mission, e.TaskSettled(task="test", outcome="failure"))
    assert ([each.task.id for each in mission.open_attempts], mission.next_task.id) == (["apart"], "fix")


@pytest.mark.parametrize(
    ("task", "outcome", "stands"), [("b", "success", False), ("b", "failure", True), ("a", "success", True)]
)
def test_a_culprit_is_forgotten_once_the_step_that_failed_succeeds(task, outcome, stands):
    named = e.CulpritNamed(blame=Blame(culprit="a", reason="", chain=("a", "b")))
    assert bool(after(planned(TWO_TASKS), named, e.TaskSettled(task=task, outcome=outcome)).culprit) is stands
