"""Which attempt is the draft, and what a model's lists and the checks' results are taken to say."""

import pytest

from argus.core.mission.attempts import AcceptedTask, Changeset, Patch
from argus.core.mission.draft import Draft
from argus.core.mission.evidence import Evidence, Finding, Inspection, Names
from argus.core.mission.results import checks_sentence
from argus.core.plan.graph import Task
from argus.core.session.proposals import Submit

CHEAT = Finding(category="skip", severity="critical", message="It skips a test.")


def evidence(*, failing=(), tolerated=(), check="suite"):
    outcome = "fail" if failing else "pass"
    names = {"failing": Names.of(failing), "tolerated": Names.of(tolerated)}
    return Evidence(check=check, tree="t", outcome=outcome, summary="", **names)


def draft(*, failing=(), findings=(), checked=True, files=1, tasks=1, name=""):
    patch = Patch(ref="r", file_count=files)
    inspection = Inspection(tree="t", evidence=(evidence(failing=failing),), findings=findings) if checked else None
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
        draft(findings=(CHEAT,)),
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
