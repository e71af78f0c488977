import pytest

from argus.core.authority.effects import Effect, EffectResult
from argus.core.authority.leases import Lease
from argus.core.mission import events as e
from argus.core.mission.evidence import Names, Proof
from argus.core.mission.results import checks_sentence, effects_not_done, result_of
from argus.core.workspace import Delivery
from support.missions import (
    PROVEN,
    SUITE,
    TWO_TASKS,
    accepted,
    after,
    changed_test,
    evidence,
    inspected,
    planned,
    reviewed,
    self_reviewed,
    submitted,
    without_review,
)

NEW_TESTS = {"proof": Proof(proving=Names.of(["test_new"]))}
BY_MANAGER = {"checks": (SUITE.but(author="manager"),)}


def result(review, *results, mission=None, work="t1", submission=None, **inspection):
    mission = submitted(mission or planned(), work, **submission or {})
    return result_of(accepted(review(inspected(mission, *results, **inspection))))


STATUSES = {
    "the user's check was fixed": (result(self_reviewed, PROVEN), "verified"),
    "the checks were green already": (result(reviewed, evidence()), "reviewed"),
    "a new test, with a Reviewer": (result(reviewed, evidence(), **NEW_TESTS), "verified"),
    "a new test that passes on the base too": (
        result(reviewed, evidence(), proof=Proof(idle=Names.of("t"))),
        "reviewed",
    ),
    "the Manager's check, with a Reviewer": (
        result(reviewed, PROVEN, mission=planned(contract=BY_MANAGER)),
        "verified",
    ),
    "an old test had to change": (result(reviewed, PROVEN, changed_tests=changed_test(outdated=True)), "reviewed"),
    "an old test changed and still holds": (
        result(reviewed, PROVEN, changed_tests=changed_test(outdated=False)),
        "verified",
    ),
    "the Engineer left something undone": (result(reviewed, PROVEN, submission={"left_undone": ["Docs."]}), "partial"),
    "the Reviewer found something undone": (
        result(lambda mission: reviewed(mission, left_undone=["Docs."]), PROVEN),
        "partial",
    ),
    "an answer, with a Reviewer": (result(reviewed, evidence(), work="base", submission={"answer": "42"}), "answered"),
    "an answer, with none": (result(self_reviewed, evidence(), work="base", submission={"answer": "42"}), None),
    "a proof, with review off": (result(self_reviewed, PROVEN, mission=without_review()), "verified"),
    "no proof, with review off": (result(self_reviewed, evidence(), mission=without_review()), None),
    "a new test, with review off": (result(self_reviewed, evidence(), mission=without_review(), **NEW_TESTS), None),
    "a model's check, with review off": (
        result(self_reviewed, evidence(check="own", fixed="t"), mission=without_review()),
        None,
    ),
}


@pytest.mark.parametrize("case", STATUSES)
def test_the_status_is_the_weakest_that_the_evidence_supports(case):
    found, status = STATUSES[case]
    assert (found and found.status) == status


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (result(self_reviewed, PROVEN), "The checks pass. Failed at the base, passes now: test_mean."),
        (result(reviewed), "There are no checks. An independent Reviewer accepted."),
        (
            result(reviewed, evidence()),
            "The checks pass. None of them tells the result from the base. An independent Reviewer accepted.",
        ),
        (
            result(reviewed, PROVEN, mission=planned(contract={"checks": (SUITE.but(held_out=True),)})),
            "The checks pass. Failed at the base, passes now: a held-out check.",
        ),
        (
            result(reviewed, submission={"left_undone": list("abcdefg")}),
            "Not done: a; b; c; d; e; and 2 more. There are no checks. An independent Reviewer accepted.",
        ),
    ],
)
def test_the_reason_says_what_is_undone_first_and_claims_only_what_was_seen(found, reason):
    assert found.reason == reason


def test_what_an_earlier_task_left_undone_makes_the_whole_partial():
    first = accepted(submitted(planned(TWO_TASKS), "t0", left_undone=["The changelog."]))
    found = result(reviewed, PROVEN, mission=first)
    assert (found.status, found.tasks) == ("partial", 2)


@pytest.mark.parametrize(
    ("results", "sentence"),
    [
        ((), "There are no checks."),
        ((evidence(),), "The checks pass."),
        ((evidence(tolerated="ab"),), "The checks pass, apart from 2 failures that the base has too."),
        ((evidence(tolerated=["suite"]),), "The checks fail as they did at the base, and no worse."),
    ],
)
def test_checks_are_said_to_pass_only_as_far_as_they_do(results, sentence):
    assert checks_sentence(results) == sentence


@pytest.mark.parametrize(
    ("when", "outcomes", "said"),
    [
        ("accepted", [], ["The effect push did not run."]),
        ("requested", [], []),
        ("requested", ["did_not_happen"], ["The effect push did not run."]),
        ("requested", ["failure"], ["The effect push failed."]),
        ("requested", ["failure", "unknown"], ["The effect push may not have run."]),
        ("accepted", ["failure", "success"], []),
    ],
)
def test_a_delivered_result_names_each_expected_effect_that_did_not_succeed(when, outcomes, said):
    effect = Effect(name="push", run=("push",), when=when)
    lease = Lease(id="l", action=effect.action({}), uses=2)
    mission = after(planned(contract={"effects": {"push": effect}}), e.LeaseIssued(lease=lease))
    for outcome in outcomes:
        ran = EffectResult(outcome=outcome, detail="")
        mission = after(mission, e.LeasePrepared(lease="l", tree="t1"), e.LeaseCommitted(lease="l", result=ran))
    assert list(effects_not_done(mission)) == []
    delivered = after(mission, e.BranchDelivered(delivery=Delivery(branch="b", commit="c", tree="t1")))
    assert list(effects_not_done(delivered)) == said
