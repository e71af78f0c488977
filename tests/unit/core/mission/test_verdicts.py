import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.core.authority.effects import Effect
from argus.core.budget import Amount
from argus.core.knowledge import Allocation, Lesson, ProposedLesson
from argus.core.mission import events as e
from argus.core.mission import verdicts
from argus.core.mission.attempts import RunResult
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Adequacy, Names
from argus.core.mission.results import result_of
from argus.core.plan.graph import Task
from argus.core.runners import Runner
from argus.core.session.proposals import GiveVerdict
from support.missions import (
    CRITICAL,
    MODEL,
    ONE_TASK,
    PROVEN,
    SUITE,
    TWO_TASKS,
    WARNING,
    accepted,
    after,
    changed_test,
    changeset,
    evidence,
    inspected,
    planned,
    predecessor,
    replanned,
    reviewed,
    rolled_back,
    sent_back,
    submitted,
    watched,
    without_review,
)

COMMAND = Task(id="a", run="make")
COMMAND_THEN_GOAL = (COMMAND, TWO_TASKS[1])
HELD_OUT = {"checks": (Check(name="whisper", held_out=True),)}
LESSON = ProposedLesson(kind="fact", text="Mind the gap.")


def verdict(ruling):
    return ruling and ruling.verdict


def on_evidence(mission, *results, **fields):
    mission = inspected(mission, *results, **fields)
    return verdicts.on_evidence(mission, mission.current.inspection)


def rejected_once(*results, findings=()):
    return replanned(rolled_back(watched(inspected(submitted(planned()), *results), *findings)))


def deferring(task):
    return task.but(defer_checks=True)


BEFORE_CHECKS = {
    "a change": (submitted(planned()), None),
    "conflict markers": (submitted(planned(), changeset("t1", unresolved=("a.py",))), "revise"),
    "conflict markers under deferred checks": (
        submitted(planned((deferring(TWO_TASKS[0]), TWO_TASKS[1])), changeset("t1", unresolved=("a.py",))),
        "revise",
    ),
    "deferred checks in mid-plan": (submitted(planned((deferring(TWO_TASKS[0]), TWO_TASKS[1]))), "accept"),
    "deferred checks in the last task": (submitted(planned((deferring(ONE_TASK[0]),))), None),
    "a command that changed nothing in mid-plan": (submitted(planned(COMMAND_THEN_GOAL), "base"), "accept"),
    "the same with checks of its own": (submitted(planned((COMMAND.but(checks=(SUITE,)), TWO_TASKS[1])), "base"), None),
    "a model that changed nothing in mid-plan": (submitted(planned(TWO_TASKS), "base"), None),
    "no change at the end": (submitted(planned(), "base"), "revise"),
    "no change and an answer": (submitted(planned(), "base", answer="42"), None),
    "no change and an obstacle": (submitted(planned(), "base", left_undone=["No key."]), "reject"),
    "a follow-up that adds nothing to a result": (
        submitted(planned(predecessor=predecessor(tree="t0", delivered="t0")), "t0"),
        "revise",
    ),
    "a follow-up that undoes a result and answers": (
        submitted(planned(predecessor=predecessor(tree="t0", delivered="t0")), "base", answer="42"),
        "revise",
    ),
    "a follow-up that hands in a draft as it is": (
        submitted(planned(predecessor=predecessor(tree="t0", delivered="base")), "t0"),
        None,
    ),
    "a rejected patch": (submitted(rejected_once(evidence("fail"))), "reject"),
    "another patch than the rejected one": (submitted(rejected_once(evidence("fail")), "t2"), None),
    "a rejected patch that was never checked": (submitted(rejected_once()), None),
    "a patch that the watch rejected": (submitted(rejected_once(PROVEN, findings=[CRITICAL])), None),
    "a rejected patch after a release": (
        submitted(after(rejected_once(evidence("fail")), e.ContractAmended(released=("tests/**",), reason=""))),
        None,
    ),
    "a rejected patch under other checks of the task's own": (
        submitted(replanned(rejected_once(evidence("fail")), (ONE_TASK[0].but(checks=(SUITE,)),))),
        None,
    ),
    "a rejected patch that is no longer the last": (
        submitted(replanned(rejected_once(evidence("fail")), TWO_TASKS)),
        None,
    ),
}


@pytest.mark.parametrize("case", BEFORE_CHECKS)
def test_the_checks_are_skipped_only_where_the_snapshot_alone_decides(case):
    mission, expected = BEFORE_CHECKS[case]
    assert verdict(verdicts.before_checks(mission)) == expected


def test_a_repeated_patch_is_told_why_it_was_rejected_before():
    ruling = verdicts.before_checks(submitted(rejected_once(evidence("fail"))))
    assert ruling.reason == "The patch is identical to that of attempt 1. It is wrong."


@pytest.mark.parametrize(
    ("tasks", "at_base", "now", "expected"),
    [
        (ONE_TASK, "fail", evidence("pass"), None),
        (ONE_TASK, "fail", evidence("fail"), "revise"),
        (ONE_TASK, "inconclusive", evidence("inconclusive"), "revise"),
        (TWO_TASKS, "fail", evidence("fail"), None),
        (TWO_TASKS, "fail", evidence("fail", broken=["test_total"]), "revise"),
        (TWO_TASKS, "fail", evidence("inconclusive"), "revise"),
        (TWO_TASKS, "inconclusive", evidence("inconclusive"), None),
        ((TWO_TASKS[0].but(checks=(SUITE,)), TWO_TASKS[1]), "fail", evidence("fail"), "revise"),
        ((COMMAND,), "fail", evidence("fail"), "reject"),
    ],
)
def test_the_last_task_must_pass_and_an_earlier_one_must_make_nothing_worse(tasks, at_base, now, expected):
    assert verdict(on_evidence(submitted(planned(tasks, at_base=at_base)), now)) == expected


@given(
    st.lists(st.sampled_from(["pass", "fail", "inconclusive"]), max_size=4),
    st.lists(st.sampled_from([WARNING, CRITICAL]), max_size=2),
)
def test_final_work_gets_through_exactly_if_every_check_passes_and_no_finding_is_critical(outcomes, findings):
    results = [evidence(outcome, f"check {number}") for number, outcome in enumerate(outcomes)]
    ruling = on_evidence(submitted(planned()), *results, findings=findings)
    assert verdict(ruling) == (None if set(outcomes) <= {"pass"} and CRITICAL not in findings else "revise")


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (evidence("fail", broken=["test_total"]), "It broke what passed at the base: test_total."),
        (evidence("fail", failing=["test_mean"]), "`suite` does not pass (as run). Still failing: test_mean."),
        (evidence("fail", failing=["suite"]), "`suite` does not pass (as run)."),
        (evidence("fail", "whisper", broken=["test_hidden"]), "It broke something that a held-out check tests."),
        (evidence("fail", "whisper", failing=["test_hidden"]), "A held-out check does not pass."),
    ],
)
def test_an_objection_names_the_tests_unless_they_are_held_out(result, reason):
    assert on_evidence(submitted(planned(contract=HELD_OUT)), result).reason == reason


@pytest.mark.parametrize("most", [0, 1, 2])
@pytest.mark.parametrize(
    "rule",
    [
        lambda mission: on_evidence(mission, evidence("fail")),
        lambda mission: verdicts.on_opinion(mission, GiveVerdict(verdict="revise", reason="More.")),
        lambda mission: verdicts.on_refusal(mission, ["tests/test_a.py"]),
        lambda mission: verdicts.on_findings(watched(mission, CRITICAL), None),
    ],
    ids=["evidence", "opinion", "refusal", "watch"],
)
def test_work_is_sent_back_no_more_often_than_the_policy_allows(rule, most):
    mission, given_so_far = submitted(planned(policy={"max_revisions": most})), []
    for _ in range(most + 1):
        given_so_far.append(rule(mission).verdict)
        mission = submitted(sent_back(mission))
    assert given_so_far == ["revise"] * most + ["reject"]


@pytest.mark.parametrize("word", ["accept", "revise", "reject"])
def test_the_reviewers_verdict_stands_with_its_reason(word):
    opinion = GiveVerdict(verdict=word.upper(), reason="So.")
    assert verdicts.on_opinion(submitted(planned()), opinion) == verdicts.Ruling(word, "The Reviewer: So.")


@pytest.mark.parametrize("findings", [(), (WARNING,), (CRITICAL,)])
@pytest.mark.parametrize("word", ["revise", "reject"])
def test_the_watch_never_softens_a_ruling_against_the_work(word, findings):
    ruling = verdicts.Ruling(word, "It fails.")
    assert verdicts.on_findings(watched(submitted(planned()), *findings), ruling) == ruling


WATCHED = {
    "nothing": (submitted(planned()), "accept"),
    "a warning": (watched(submitted(planned()), WARNING), None),
    "a merge conflict": (submitted(planned(), conflicts=("a.py",)), None),
    "a critical finding": (watched(submitted(planned()), CRITICAL), "revise"),
    "one that a new submission replaced": (watched(watched(submitted(planned()), CRITICAL)), "accept"),
    "one on another task": (watched(submitted(planned()), CRITICAL, step="b"), "accept"),
    "one on the plan, at the end": (watched(submitted(planned()), CRITICAL, step="dispatch", handoff="plan"), "revise"),
    "one on the plan, in mid-plan": (
        watched(submitted(planned(TWO_TASKS)), CRITICAL, step="dispatch", handoff="plan"),
        "accept",
    ),
    "one on an output that the Engineer cannot mend": (
        watched(submitted(planned((COMMAND,)), conflicts=("a.py",)), CRITICAL, handoff="output"),
        "reject",
    ),
}


@pytest.mark.parametrize("case", WATCHED)
def test_the_watch_holds_up_work_that_would_be_accepted(case):
    mission, expected = WATCHED[case]
    assert verdict(verdicts.on_findings(mission, verdicts.Ruling("accept", ""))) == expected


def passing(mission=None, work="t1", result=PROVEN, inspection=None, **submission):
    return inspected(submitted(mission or planned(), work, **submission), result, **inspection or {})


RULE = ProposedLesson(kind="routing", text="Look twice.", always_review=True)
ALWAYS_REVIEW = Allocation(lessons=(Lesson(id="rule", content=RULE, mission="m0", evidence=""),))
DOUBTS = [
    ("the operator asked for it", passing(planned(policy={"review": "always"}))),
    ("a routing rule", passing(after(planned(), e.KnowledgeAllocated(allocation=ALWAYS_REVIEW)))),
    ("none of the user's checks", passing(result=evidence())),
    ("none of the user's checks", passing(planned(contract={"checks": (SUITE.but(author="manager"),)}))),
    ("constraints", passing(planned(contract={"constraints": ("Be brief.",)}))),
    ("steered", passing(after(planned(), e.MissionSteered(text="Go left.")))),
    ("81 lines in 1 file", passing(work=changeset("t1", lines=81))),
    ("in 6 files", passing(work=changeset("t1", paths="abcdef"))),
    ("the diff is large", passing(work=changeset("t1", whole=changeset("t1", lines=81).whole))),
    *(
        (f"sensitive paths: {path}", passing(work=changeset("t1", paths=[path])))
        for path in ("auth.py", ".github/ci.yml", "db/migrations/1.sql", "uv.lock", "src/Payment.java")
    ),
    ("released protected files", passing(planned(contract={"may_change": ("tests/**",)}))),
    ("declares effects", passing(planned(contract={"effects": {"push": Effect(name="push", run=("push",))}}))),
    ("merge conflict", passing(conflicts=("a.py",))),
    ("merge conflict", submitted(planned(), conflicts=("a.py",))),
    ("outside runner", passing(planned(runners={"r": Runner(name="r", run=("r",))}, runner="r"))),
    ("compact prompts", passing(planned(routes={"engineer": (MODEL.but(tool_calls="text"),)}))),
    ("old tests changed", passing(inspection={"changed_tests": changed_test(outdated=False)})),
    ("old tests changed", passing(inspection={"needs_release": ("test_a.py",)})),
    ("follows up", passing(planned(predecessor=predecessor(tree="t0", delivered="t0")))),
    ("gives an answer", passing(answer="42")),
    ("left undone", passing(left_undone=["The docs."])),
    ("there are findings", passing(inspection={"findings": (WARNING,)})),
    ("flaky", passing(result=evidence(fixed=["test_mean"], flaky=["test_total"]))),
    ("rejected or sent back", passing(rejected_once(), "t2")),
    ("rejected or sent back", passing(sent_back(passing()), "t2")),
    ("proposes lessons", passing(lessons=[LESSON])),
    ("the watch has findings", watched(passing(), WARNING)),
    ("the watch has findings", watched(submitted(planned(COMMAND_THEN_GOAL)), WARNING)),
]


@pytest.mark.parametrize(("reason", "mission"), DOUBTS, ids=[reason for reason, _ in DOUBTS])
def test_any_one_doubt_calls_for_an_independent_reviewer(reason, mission):
    review = verdicts.route_review(mission)
    (given_reason,) = review.reasons
    assert (review.independent, review.with_tools) == (True, True)
    assert reason in given_reason


NO_DOUBTS = [
    ("the user's checks tell it from the base", passing()),
    ("the change is small", passing(work=changeset("t1", lines=80, paths=["authors.md", *"abcd"]))),
    ("the whole is reviewed later", passing(planned(TWO_TASKS), result=evidence("fail"))),
    ("the change is small", passing(planned(TWO_TASKS), changeset("t1", whole=changeset("t1", lines=81).whole))),
    ("the command is the user's own", passing(planned(COMMAND_THEN_GOAL), changeset("t1", lines=500))),
    ("switched off", passing(without_review(), result=evidence())),
]


@pytest.mark.parametrize(("reason", "mission"), NO_DOUBTS, ids=[reason for reason, _ in NO_DOUBTS])
def test_with_no_doubt_on_it_only_final_work_is_reviewed_and_in_one_call(reason, mission):
    review = verdicts.route_review(mission)
    is_read = mission.current.final and not mission.spec.ablation.no_reviewer
    assert (review.independent, review.independent and review.with_tools) == (is_read, False)
    assert reason in review.reasons[0]


@pytest.mark.parametrize(
    ("mission", "condition"),
    [
        (submitted(planned((COMMAND,))), "What made it fail"),
        (
            after(submitted(planned()), e.WorkLeft(attempt=1, run_result=RunResult(tree="t1"), work=changeset("t1"))),
            "stalled on",
        ),
        (submitted(planned(), left_undone=["No key."]), "What blocked the Engineer"),
        (reviewed(passing(), "reject"), "The Reviewer's objection"),
        (passing(result=evidence("fail", broken=["test_total"])), "keeps what it broke working"),
        (passing(result=evidence("fail")), "a new explanation"),
    ],
)
def test_the_condition_for_a_retry_follows_from_why_the_attempt_failed(mission, condition):
    assert condition in verdicts.retry_condition(mission.current)


TEST = {"path": "tests/test_review.py", "content": "assert False\n"}


@pytest.mark.parametrize(
    ("word", "result", "verdict"),
    [
        ("accept", "failed", "revise"),
        ("accept", "passed", "accept"),
        ("accept", "not_run", "accept"),
        ("revise", "passed", "revise"),
        ("reject", "failed", "reject"),
    ],
)
def test_a_reviewers_failing_test_outweighs_its_accept_and_is_kept(word, result, verdict):
    mission = reviewed(passing(), word, test=TEST)
    opinion = mission.current.review.opinion
    mission = after(mission, e.ReviewerTestTried(test=opinion.test, result=result, work=changeset("t2")))
    assert verdicts.on_opinion(mission, opinion).verdict == verdict
    assert mission.tests_for(mission.current) == (opinion.test,) * (result == "failed")


@pytest.mark.parametrize("path", ["/tmp/test_a.py", "../test_a.py", "a/../../test_a.py", ".git/hooks/test", "stats.py"])
def test_a_reviewers_test_lies_in_the_repository_and_is_a_test(path):
    with pytest.raises(ValueError, match="relative path of a test file"):
        GiveVerdict(verdict="revise", reason="So.", test={**TEST, "path": path})


def test_untested_lines_are_told_once_and_use_up_no_revision():
    adequacy = Adequacy(tests="any test", untested=Names.of(["stats.py:3"]))
    mission = inspected(submitted(planned()), PROVEN, adequacy=adequacy)
    ruling = verdicts.on_untested_lines(mission)
    assert (ruling.verdict, "stats.py:3" in ruling.reason) == ("revise", True)
    told = after(mission, e.VerdictReached(**ruling._asdict()))
    assert (told.current.revisions, verdicts.on_untested_lines(told)) == (0, None)
    assert verdicts.on_untested_lines(after(mission, e.UntestedLinesShown())) is None
    half_spent = mission.budget.but(spent=Amount(tokens=mission.budget.limits.tokens // 2 + 1))
    assert verdicts.on_untested_lines(mission.but(budget=half_spent)) is None


def test_a_pass_that_proves_nothing_is_at_best_reviewed():
    void = WARNING.but(voids_proof=True)
    statuses = [
        result_of(accepted(reviewed(inspected(submitted(planned()), PROVEN, findings=(each,))))).status
        for each in (WARNING, void)
    ]
    assert statuses == ["verified", "reviewed"]
