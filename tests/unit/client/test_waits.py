"""A wait says why it is asked, and what each answer leads to."""

import pytest

from argus.cli.text import missions as mission_text
from argus.client.views import WaitView
from argus.core.authority.effects import Action, Effect
from argus.core.authority.waits import ApprovalEvidence, Wait
from argus.core.mission import events as e
from argus.core.mission.attempts import Patch
from argus.core.plan.graph import Route, Task
from support.missions import NOW, accepted, after, ended, planned, submitted

PUBLISH = Effect(name="publish", run=("pub", "{v}"), description="Uploads it.", env={"TOKEN": "credential-7"})


def shown(mission, kind, question="May it?", **details):
    return WaitView.of(mission, Wait(id="m1-w1", mission="m1", kind=kind, question=question, opened_at=NOW, **details))


def evidence_for(effect):
    return ApprovalEvidence(
        action=Action(effect=effect, argv=("pub", "1")), tree="t", patch=Patch(ref="p"), evidence=()
    )


def test_each_choice_of_a_question_follows_its_route():
    on = {"go": Route(to="next"), "no": Route(to="fail"), "redo": Route(to="a", most=1), "enough": Route(to="end")}
    tasks = (
        Task(id="a", goal="Do a"),
        Task(id="ship", ask="Ship?", needs=("a",), outcomes=tuple(on), on=on),
        Task(id="tag", run="tag", needs=("ship",)),
    )
    mission = after(accepted(submitted(planned(tasks))), e.AttemptStarted(task="ship"))
    view = shown(mission, "question", "Ship?\nversion: 2", choices=tuple(on))
    starts = ["It goes on to tag.", "The mission fails", "It goes back to the task a.", "No task is left"]
    assert [each.consequence[: len(start)] for each, start in zip(view.options, starts, strict=True)] == starts
    assert [each.text for each in view.options if each.fails_mission] == ["no"]
    assert "The mission fails" in view.if_unanswered


def test_an_effect_has_its_description_and_the_names_of_its_variables():
    view = shown(
        planned(contract={"effects": {"publish": PUBLISH}}), "approval", approval_evidence=evidence_for("publish")
    )
    text = mission_text.wait(view)
    assert all(part in text for part in ("/repo", "Fix it.", "Uploads it.", "TOKEN", "goes on without it"))
    assert "credential-7" not in view.model_dump_json()


def test_what_a_denial_does_depends_on_who_asked():
    def denial(mission, effect="publish"):
        return shown(mission, "approval", approval_evidence=evidence_for(effect)).options[1]

    in_playbook = planned((Task(id="out", effect="publish"),), contract={"effects": {"publish": PUBLISH}})
    assert denial(after(in_playbook, e.AttemptStarted(task="out"))).fails_mission
    on_acceptance = planned(contract={"effects": {"publish": PUBLISH.but(when="accepted")}})
    assert "nor does any effect after it" in denial(on_acceptance).consequence
    assert "Nothing is pushed" in denial(ended(on_acceptance, "verified"), "push").consequence


@pytest.mark.parametrize(("revisions", "denied"), [(1, "goes back to the Engineer"), (0, "it is rejected")])
def test_an_amendment_says_how_far_it_reaches(revisions, denied):
    view = shown(submitted(planned(policy={"max_revisions": revisions})), "amendment", paths=("a", "b"))
    assert view.paths == ("a", "b")
    assert "these 2 files and no other" in view.options[0].consequence
    assert denied in view.options[1].consequence


@pytest.mark.parametrize("kind", ["approval", "amendment", "unknown_outcome", "budget", "provider", "question"])
def test_every_answer_is_explained_before_the_commands_to_type(kind):
    view = shown(planned(), kind)
    text = mission_text.wait(view)
    for command, option in zip(view.commands, view.options, strict=True):
        verb = option.reply.replace("_", "-")
        assert (verb in command, f"On `{verb}`: {option.consequence}" in text) == (True, True)
    assert text.endswith(view.commands[-1])
