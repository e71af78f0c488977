from random import Random
from typing import get_args

import pytest

from argus.core.mission import events as e
from argus.core.mission.stages import TRANSITIONS, Stage, Trigger, advance, diagram
from support import ROOT
from support.missions import (
    ONE_TASK,
    TWO_TASKS,
    accepted,
    after,
    planned,
    replanned,
    rolled_back,
    sent_back,
    submitted,
)


def walk(seed):
    """Takes any transition that the table has, with the events that go with it. `complete` has the workflow's guard.

    Yields each state, with the snapshots that got an accept, and those of them that finished a plan.
    """
    random, mission = Random(seed), planned()
    accepted_tasks, accepted_trees, finished_trees = set(), ["base"], set()
    for step in range(40):
        allowed = {"complete": mission.is_complete, "submitted": mission.attempt or mission.next_task}
        allowed["stalled"] = allowed["submitted"]
        triggers = [each for stage, each in TRANSITIONS if stage == mission.stage and allowed.get(each, True)]
        if not triggers:
            return
        match trigger := random.choice(triggers):
            case "planned":
                mission, accepted_tasks = replanned(mission, random.choice([ONE_TASK, TWO_TASKS])), set()
            case "submitted":
                mission = submitted(mission, f"t{step}")
            case "stalled":
                mission = rolled_back(submitted(mission, f"t{step}"))
            case "accept":
                accepted_tasks.add(mission.current.task.id)
                accepted_trees.append(mission.current.work.tree)
                if accepted_tasks == {task.id for task in mission.plan.tasks}:
                    finished_trees.add(mission.current.work.tree)
                mission = accepted(mission)
            case "revise":
                mission = sent_back(mission)
            case "reject":
                mission = rolled_back(mission)
        mission = after(mission, e.StageEnded(trigger=trigger))
        yield mission, accepted_trees, finished_trees


def test_delivery_follows_an_accept_of_every_task_and_a_reject_is_never_built_on():
    deliveries = 0
    for seed in range(200):
        for mission, accepted_trees, finished_trees in walk(seed):
            assert mission.tree == accepted_trees[-1], seed
            if mission.stage == "delivery":
                assert mission.tree in finished_trees, seed
                deliveries += 1
    assert deliveries > 10, "the walks must reach what they test"


@pytest.mark.parametrize(
    ("stage", "ways_in"),
    [
        ("inspection", {("execution", "submitted")}),
        ("gating", {("inspection", "accept")}),
        ("admission", {("gating", "judged")}),
        ("rollback", {("inspection", "reject"), ("execution", "stalled")}),
        ("delivery", {("admission", "complete"), ("execution", "complete")}),
    ],
)
def test_no_transition_goes_round_inspection_gating_or_rollback(stage, ways_in):
    assert {pair for pair, to in TRANSITIONS.items() if to == stage} == ways_in


@pytest.mark.parametrize("stage", get_args(Stage))
def test_a_pair_that_is_not_in_the_table_is_an_error(stage):
    for trigger in get_args(Trigger):
        if (stage, trigger) not in TRANSITIONS and (stage == "end" or not trigger.startswith("stop")):
            with pytest.raises(ValueError, match="cannot go on"):
                advance(stage, trigger)


def test_every_stage_can_stop():
    assert {advance(stage, "stop") for stage in get_args(Stage) if stage != "end"} == {"end"}


def test_a_stop_delivers_a_result_only_from_a_stage_that_can_have_one():
    for stage in ("dispatch", "execution", "inspection", "rollback", "gating", "admission"):
        assert advance(stage, "stop_with_result") == "delivery"
    for stage in ("contract", "allocation", "delivery"):
        with pytest.raises(ValueError, match="cannot go on"):
            advance(stage, "stop_with_result")


def test_every_stage_is_reached_and_the_docs_show_this_table():
    assert {*TRANSITIONS.values(), "contract"} == set(get_args(Stage))
    assert diagram() in (ROOT / "docs/architecture.md").read_text()
