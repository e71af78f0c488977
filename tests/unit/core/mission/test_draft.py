"""Which attempt is the draft, and what a model's lists are taken to say."""

import pytest

from argus.core.mission import events as e
from argus.core.mission.attempts import AcceptedTask, Changeset, MissionResult, Patch
from argus.core.mission.draft import Draft
from argus.core.mission.evidence import Inspection
from argus.core.plan.graph import Task
from argus.core.session.proposals import Submit
from support.missions import (
    CRITICAL,
    ONE_TASK,
    PROVEN,
    TWO_TASKS,
    accepted,
    after,
    changeset,
    ended,
    evidence,
    inspected,
    planned,
    predecessor,
    replanned,
    rolled_back,
    sent_back,
    submitted,
)


def draft(*, failing=(), findings=(), checked=True, files=1, tasks=1, name=""):
    patch = Patch(ref="r", file_count=files)
    inspection = (
        Inspection(tree="t", evidence=(evidence("fail" if failing else "pass", failing=failing),), findings=findings)
        if checked
        else None
    )
    work = Changeset(tree="t", step=patch, whole=patch)
    task = AcceptedTask(
        task=Task(id="a", goal="g"), summary="", work=work, inspection=inspection, review=None, final=True
    )
    return Draft.of([task] * tasks, name)


def test_drafts_rank_by_what_the_user_can_rely_on():
    best_first = [
        draft(),
        draft(failing="ab", tasks=2),
        draft(failing="a"),
        draft(failing="ab"),
        draft(checked=False),
        draft(findings=(CRITICAL,)),
        draft(files=0),
    ]
    for place, better in enumerate(best_first):
        for worse in best_first[place + 1 :]:
            assert better.or_better(worse) is worse.or_better(better) is better


def test_of_two_drafts_that_are_as_good_the_later_is_kept():
    assert draft(name="later").or_better(draft(name="earlier")).reason == "later"


def test_a_draft_keeps_its_merit_through_storage():
    assert Draft.model_validate_json(draft().model_dump_json()).merit > draft(failing="a").merit


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("The docs.", ("The docs.",)),
        ("None.", ()),
        (["N/A", " ", "Nothing"], ()),
        (["none of the docs"], ("none of the docs",)),
    ],
)
def test_left_undone_is_read_as_the_model_meant_it(said, meant):
    assert Submit(summary="Done.", left_undone=said).left_undone == meant


def vetoed():
    return rolled_back(inspected(submitted(planned(), "t1"), PROVEN), "Vetoed.")


RESULT = e.ResultReached(result=MissionResult(status="verified", reason="", tasks=1))
ENDINGS = {
    "a better attempt before a worse": (
        rolled_back(inspected(submitted(replanned(vetoed()), "t2"), evidence("fail", failing="a"))),
        ("t1", "Vetoed."),
    ),
    "work that was sent back": (sent_back(submitted(planned())), ("t1", "Try again.")),
    "work that awaits its verdict": (submitted(planned()), ("t1", "before this work was judged")),
    "work that was never submitted": (
        after(planned(), e.WorkKept(task=ONE_TASK[0], work=changeset("t1"))),
        ("t1", "has not been checked"),
    ),
    "half of a plan": (accepted(submitted(planned(TWO_TASKS))), ("t1", "ended before the rest")),
    "no work": (planned(), None),
    "no change": (rolled_back(submitted(planned(), "base")), None),
    "what the user has already": (
        rolled_back(submitted(planned(predecessor=predecessor(tree="t1", delivered="t1")), "t1")),
        None,
    ),
    "a result": (after(accepted(submitted(planned())), RESULT), None),
}


@pytest.mark.parametrize("case", ENDINGS)
def test_a_mission_that_ends_with_no_result_keeps_its_best_work(case):
    mission, expected = ENDINGS[case]
    kept = ended(mission).draft
    assert mission.draft is None
    if expected:
        assert (kept.work.tree, expected[1] in kept.reason) == (expected[0], True)
    else:
        assert kept is None


def test_passing_in_mid_plan_counts_for_less_than_passing_the_whole_contract():
    longer = inspected(
        submitted(accepted(submitted(replanned(vetoed(), (*TWO_TASKS, Task(id="c", goal="Do c"))), "t2")), "t3"), PROVEN
    )
    assert ended(longer).draft.work.tree == "t1"
