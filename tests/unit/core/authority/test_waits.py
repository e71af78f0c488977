from typing import get_args

import pytest

from argus.core.authority.waits import Answer, Reply, Resume, Wait
from argus.core.budget import Amount
from support.missions import (
    NOW,
)


def wait(kind, **fields):
    return Wait(id="w1", mission="m1", kind=kind, question="Well?", opened_at=NOW, **{"paths": (), **fields})


@pytest.mark.parametrize(
    ("kind", "replies"),
    [
        ("approval", {"approve", "deny", "expired"}),
        ("amendment", {"approve", "deny", "expired"}),
        ("unknown_outcome", {"happened", "did_not_happen"}),
        ("budget", {"resume"}),
        ("provider", {"resume"}),
        ("question", {"resume"}),
    ],
)
def test_a_wait_takes_only_the_replies_of_its_kind(kind, replies):
    assert {reply for reply in get_args(Reply) if wait(kind).takes(Answer(reply=reply, text="yes"))} == replies


@pytest.mark.parametrize(
    ("choices", "text", "taken"),
    [(("yes", "no"), "YES", True), (("yes", "no"), "maybe", False), ((), "Anything.", True), ((), "", False)],
)
def test_a_question_takes_one_of_its_choices_or_any_words_if_it_has_none(choices, text, taken):
    question = wait("question", choices=choices)
    assert question.takes(Answer(reply="answer", text=text)) is taken
    assert not question.takes(Answer(reply="resume"))


@pytest.mark.parametrize(
    ("asked", "commands"),
    [
        (wait("approval"), ("argus approve w1", "argus deny w1")),
        (wait("unknown_outcome"), ("argus resolve w1 --happened", "argus resolve w1 --did-not-happen")),
        (wait("question", choices=("a", "b")), ("argus answer w1 a", "argus answer w1 b")),
        (wait("question", choices=()), ("argus answer w1 TEXT",)),
        (wait("budget", hint="--max-cost 2"), ("argus resume m1 --max-cost 2",)),
        (wait("provider"), ("argus resume m1",)),
    ],
)
def test_a_wait_says_what_to_type(asked, commands):
    assert asked.commands == commands


def test_a_stored_amendment_without_paths_gets_them_from_its_question():
    stored = wait("amendment").model_dump(exclude={"paths"}) | {"question": "May these change: a.py, b.py?\nWhy: so."}
    assert Wait.model_validate(stored).paths == ("a.py", "b.py")


def test_a_resume_changes_only_the_limits_that_it_names():
    limits = Amount(tokens=1, cost_usd=2, seconds=3)
    assert Resume(max_cost_usd=9).applied_to(limits) == limits.but(cost_usd=9)
    assert Resume(max_tokens=9, max_seconds=9).applied_to(limits) == limits.but(tokens=9, seconds=9)
