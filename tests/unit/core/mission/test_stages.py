from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from argus.core.mission.stages import TRANSITIONS, Stage, Trigger, advance, diagram
from support import ROOT


class StageWalk(RuleBasedStateMachine):
    """Whatever triggers come, work is delivered only after an accept, and a reject is never built on."""

    def __init__(self):
        super().__init__()
        self.stage, self.trail = "contract", []

    @rule(trigger=st.sampled_from(get_args(Trigger)))
    def try_anything(self, trigger):
        if (self.stage, trigger) not in TRANSITIONS and not trigger.startswith("stop"):
            with pytest.raises(ValueError, match="cannot go on"):
                advance(self.stage, trigger)

    @precondition(lambda self: self.stage != "end")
    @rule(data=st.data())
    def go_on(self, data):
        trigger = data.draw(st.sampled_from([trigger for stage, trigger in TRANSITIONS if stage == self.stage]))
        self.stage = advance(self.stage, trigger)
        self.trail.append(trigger)

    @invariant()
    def delivery_follows_an_accept(self):
        """From execution, `complete` also takes an accepted final snapshot, which is the mission's state to know."""
        from_admission = self.trail[-4:] == ["submitted", "accept", "judged", "complete"]
        assert (
            self.stage != "delivery"
            or from_admission
            or self.trail[-2] in ("planned", "next_task", "go_on", "reroute", "revise")
        )

    @invariant()
    def a_reject_is_rolled_back_and_replanned_before_more_work(self):
        assert self.stage != "execution" or not {"reject", "stalled", "replan"} & set(self.trail[-1:])
        assert self.stage != "dispatch" or self.trail[-1] in ("allocated", "replan", "improve")

    @invariant()
    def it_can_always_stop(self):
        assert self.stage == "end" or advance(self.stage, "stop") == "end"


TestStages = StageWalk.TestCase


@given(st.sampled_from(get_args(Trigger)))
def test_nothing_follows_the_end(trigger):
    with pytest.raises(ValueError, match="cannot go on"):
        advance("end", trigger)


def test_every_stage_is_reached_and_the_docs_show_this_table():
    assert {*TRANSITIONS.values(), "contract"} == set(get_args(Stage))
    assert diagram() in (ROOT / "docs/architecture.md").read_text()
