"""The pure rules, driven through seeded runs of everything that can happen, in any order."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argus.core.budget import Amount
from argus.core.campaign import backlog as backlogs
from argus.core.campaign import orders, rules
from argus.core.campaign.backlog import Backlog, Item, ProposedItem
from argus.core.campaign.budget import CampaignBudget, Cap
from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.signals import MissionProgress
from argus.core.campaign.state import Campaign, CampaignSchedule, Daemon, MissionOutcome
from argus.core.errors import InputError
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Evidence, Inspection
from argus.core.mission.spec import MissionSpec
from argus.core.workspace import SandboxSpec

START = datetime(2030, 3, 30, 12, tzinfo=UTC)
EACH, DAILY, TOTAL = 100, 350, 900


def campaign(**changes):
    sandbox_spec = SandboxSpec(mission="c", repo="/repo", path="", user_home="/home")
    limits = Amount(tokens=EACH, seconds=60)
    pattern = MissionSpec(
        id="c", project="p", contract=Contract(intent="Tidy."), sandbox_spec=sandbox_spec, routes={}, limits=limits
    )
    campaign_budget = CampaignBudget(daily=Cap(tokens=DAILY), total=Cap(tokens=TOTAL))
    timetable = CampaignSchedule(every_seconds=3_600, time_zone="Europe/Berlin")
    return Campaign(
        name="c", created_at=START, pattern=pattern, timetable=timetable, tip="t", campaign_budget=campaign_budget
    ).but(**changes)


class Simulation:
    """Plays the workflow and the missions, and keeps its own books of what was really spent."""

    def __init__(self, random):
        self.random, self.now = random, START
        self.state = campaign(parallel=random.randint(1, 3), wave_size=random.randint(1, 4))
        self.alive, self.ended, self.by_day = {}, {}, Counter()

    def add(self):
        known = list(self.state.backlog.items)
        needs = tuple(self.random.sample(known, min(len(known), self.random.choice((0, 0, 1, 2)))))
        name = f"i{len(known)}"
        self._order(orders.Add(items=(Item(id=name, text=name, needs=needs, priority=self.random.randint(0, 3)),)))

    def meddle(self):
        item = self.random.choice([*self.state.backlog.items, "none"])
        self._order(self.random.choice([orders.Drop(item=item), orders.Retry(item=item), orders.Pause()]))
        if self.random.random() < 0.7:
            self._order(orders.Unpause())

    def tick(self):
        self.now += timedelta(hours=self.random.choice((1, 1, 5, 20)))
        self.state = rules.on_wake(self.state, self.now)

    def work(self):
        if not self.alive:
            return
        mission = self.random.choice(list(self.alive))
        more = self.random.randint(0, EACH - self.alive[mission])
        self.alive[mission] += more
        self.by_day[self.state.day(self.now)] += more
        status = self.random.choice((None, "running", "waiting", "verified", "verified", "failed", "cancelled"))
        spent = Amount(tokens=self.alive[mission])
        if status not in (None, "running", "waiting"):
            del self.alive[mission]
            self.ended[mission] = MissionOutcome(
                status=status, reason="", spent=spent, commit="c" * (status == "verified")
            )
        if status and status != "cancelled":  # which stands for a termination, of which nobody is told
            progress = MissionProgress(mission=mission, status=status, limits=self.state.pattern.limits, spent=spent)
            self.state = rules.on_progress(rules.on_progress(self.state, progress, self.now), progress, self.now)

    def chores(self):
        for _ in range(100):
            if not (action := rules.next_action(self.state, self.now)):
                return
            self.state = getattr(self, f"_{action.kind}")(self.state, action.subject)
        pytest.fail("The chores never end.")

    def _order(self, order):
        with suppress(InputError):
            self.state = orders.obey(self.state, order, self.now)

    def _schedule(self, state, _):
        return state.but(schedule_due=False)

    def _wave(self, state, _):
        assert not state.paused
        return rules.wave_begun(state, self.now).with_wave(commit="c")

    def _rest(self, state, _):
        could_start = state.backlog.next and not state.paused and not state.budget_refusal(self.now)
        assert (
            not could_start or Counter(e.wave for e in state.assignments.values())[len(state.waves)] == state.wave_size
        )
        return rules.wave_closed(state, self.now)

    def _start(self, state, name):
        items, mission = state.backlog.items, f"m{len(state.assignments)}"
        ready = [i for i in items.values() if i.state == "queued" and all(items[n].state == "done" for n in i.needs)]
        assert items[name] in ready
        assert items[name].priority == min(each.priority for each in ready)
        assert state.running < state.parallel
        assert not state.paused
        self.alive[mission] = 0
        return rules.assigned(state, name, mission)

    def _look(self, state, mission):
        state = state.with_assignment(mission, due=False)
        return rules.concluded(state, mission, self.ended[mission], self.now) if mission in self.ended else state

    def _land(self, state, mission):
        state = state.with_assignment(mission, due=False)
        held = [rules.landing_postponed(state, mission, "", failed=failed) for failed in (True, False)]
        return self.random.choice(
            [*[rules.landed(state, mission, "t")] * 3, rules.landing_refused(state, mission, ""), *held]
        )


@settings(max_examples=120)
@given(st.integers())
def test_nothing_is_worked_twice_and_no_budget_is_passed(seed):
    simulation = Simulation(Random(seed))
    acts = [simulation.add, simulation.meddle, simulation.tick, *[simulation.work] * 3, *[simulation.chores] * 3]
    for _ in range(150):
        simulation.random.choice(acts)()
        state = simulation.state
        working = [item.id for item in state.backlog.items.values() if item.state == "working"]
        assert sorted(each.item for each in state.open_assignments) == sorted(working)
        assert max(simulation.by_day.values(), default=0) <= DAILY
        assert state.campaign_budget.spent.tokens <= sum(simulation.by_day.values()) <= TOTAL
        assert state.campaign_budget.holds.keys() == {
            each.mission for each in state.open_assignments if not each.outcome
        }
    landings = Counter(each.item for each in state.assignments.values() if each.fate == "landed")
    assert landings == {item.id: 1 for item in state.backlog.items.values() if item.state == "done"}
    assert max(Counter(each.wave for each in state.assignments.values()).values(), default=0) <= state.wave_size
    assert Campaign.model_validate_json(state.model_dump_json()).model_dump() == state.model_dump()


@given(st.permutations(range(1, 49)), st.sets(st.integers(0, 47)))
def test_a_sleep_is_made_up_for_by_one_wave_however_the_wakes_arrive(hours, moments):
    simulation = Simulation(Random(0))
    simulation.now += timedelta(hours=48, minutes=30)
    for index, hour in enumerate(hours):
        simulation.state = rules.on_wake(simulation.state, START + timedelta(hours=hour))
        if index in moments | {47}:
            simulation.chores()
    assert len(simulation.state.waves) == 1
    simulation.tick()
    simulation.chores()
    assert len(simulation.state.waves) == 2


@given(st.lists(st.sampled_from(["pass", "fail", "inconclusive"]), max_size=30))
def test_a_daemon_adds_one_item_each_time_that_it_turns_red(outcomes):
    state = rules.wave_begun(campaign(daemons=(Daemon(command="lint"),)), START)
    for outcome in outcomes:
        state = rules.daemon_ran(state, "lint", Evidence(check="lint", tree="t", outcome=outcome, summary=""))
    colours = ["pass", *(each for each in outcomes if each != "inconclusive")]
    assert len(state.backlog.items) == list(pairwise(colours)).count(("pass", "fail"))
    assert sum(item.unfinished for item in state.backlog.items.values()) == (colours[-1] == "fail")


def test_a_result_that_never_fits_fails_its_item():
    state = rules.wave_begun(campaign(backlog=Backlog().adding([Item(id="a", text="A")])), START)
    for mission in "xyz":
        state = rules.assigned(state, state.backlog.next.id, mission)
        state = rules.concluded(state, mission, MissionOutcome(status="verified", reason="", commit="c"), START)
        state = rules.landing_refused(state, mission, "It conflicts.")
    assert (state.backlog.next, state.backlog.items["a"].state) == (None, "failed")


@pytest.mark.parametrize(("status", "state_of_item"), [("running", "working"), ("verified", "failed")])
def test_an_unreadable_mission_is_given_up_only_once_it_has_ended(status, state_of_item):
    state = rules.wave_begun(campaign(backlog=Backlog().adding([Item(id="a", text="A")])), START)
    progress = MissionProgress(mission="m", status=status, limits=state.pattern.limits, spent=Amount(tokens=7))
    state = rules.on_progress(rules.assigned(state, "a", "m"), progress, START)
    for _ in range(rules.MOST_LANDING_ERRORS):
        state = rules.on_unreadable_history(state, "m", "Altered.", START)
    assert (state.backlog.items["a"].state, state.campaign_budget.spent.tokens) == (state_of_item, 7)


def test_old_waves_are_forgotten_but_not_one_with_an_open_mission():
    state = rules.wave_begun(campaign(backlog=Backlog().adding([Item(id="a", text="A")])), START)
    state = rules.assigned(state, "a", "m")
    for _ in range(2 * rules.WAVES_KEPT):
        state = rules.wave_begun(state, START)
    assert (len(state.waves), state.waves[0].number, list(state.assignments)) == (rules.WAVES_KEPT, 1, ["m"])


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([Item(id="b", text="B", needs=("c",))], "no item has that id"),
        ([Item(id="b", text="B", needs=("a",)), Item(id="a", text="A", needs=("b",))], "need each other"),
        ([Item(id="a", text="Other")], "is taken"),
    ],
)
def test_a_backlog_refuses_what_could_not_be_worked(items, message):
    with pytest.raises(InputError, match=message):
        Backlog().adding([Item(id="a", text="A")]).adding(items)


def test_a_full_backlog_forgets_only_finished_items_that_nothing_waits_for(monkeypatch):
    monkeypatch.setattr(backlogs, "MOST_ITEMS", 3)
    old = [Item(id="a", text="A", state="dropped"), Item(id="b", text="B", state="done")]
    backlog = Backlog().adding([*old, Item(id="c", text="C", needs=("a",))]).adding([Item(id="d", text="D")])
    assert list(backlog.items) == ["a", "c", "d"]
    with pytest.raises(InputError, match="at most 3"):
        backlog.adding([Item(id="e", text="E")])


@given(st.lists(st.builds(ProposedItem, text=st.sampled_from("ABCD"), after=st.tuples(st.integers(-2, 6))), max_size=8))
def test_the_manager_can_neither_change_an_item_nor_tie_a_knot(proposed):
    dropped = Item(id=backlogs.id_for("A"), text="A", state="dropped")
    backlog = Backlog().adding([dropped]).adopting(proposed)
    assert backlog.items[dropped.id] == dropped
    assert {item.text for item in backlog.items.values()} == {"A", *(each.text for each in proposed)}


def test_a_change_is_published_without_the_rest_of_the_backlog():
    items = [Item(id=f"i{number}", text=f"Do {number}. " * 40) for number in range(500)]
    old = rules.wave_begun(campaign(backlog=Backlog().adding(items)), START)
    new = rules.assigned(rules.wave_begun(old, START), "i7", "m1")
    new = new.but(backlog=Backlog(items={name: each for name, each in new.backlog.items.items() if name != "i3"}))
    sent = CampaignChanges.between(old, new).model_dump_json()
    assert CampaignChanges.model_validate_json(sent).applied_to(old).model_dump_json() == new.model_dump_json()
    assert len(sent) < len(new.model_dump_json()) / 50


@pytest.mark.parametrize(
    ("status", "commit", "state", "unmet"), [("partial", "c1", "partial", ("a",)), ("answered", None, "done", ())]
)
def test_a_partial_result_lands_and_blocks_what_needs_it_and_an_answer_is_done(status, commit, state, unmet):
    backlog = Backlog().adding([Item(id="a", text="First."), Item(id="b", text="Second.", needs=("a",))])
    now = rules.assigned(rules.wave_begun(campaign(backlog=backlog), START), "a", "m1")
    now = rules.concluded(now, "m1", MissionOutcome(status=status, reason="So.", commit=commit), START)
    now = rules.landed(now, "m1", commit) if commit else now
    items = now.backlog.items
    assert (items["a"].state, now.backlog.unmet(items["b"]), now.tip, now.solved) == (state, unmet, commit or "t", 0)


@pytest.mark.parametrize(("failed", "state_of_item"), [(True, "queued"), (False, "working")])
def test_a_landing_waits_for_a_person_but_is_given_up_after_repeated_errors(failed, state_of_item):
    state = rules.wave_begun(campaign(backlog=Backlog().adding([Item(id="a", text="A")])), START)
    state = rules.assigned(state, "a", "m")
    state = rules.concluded(state, "m", MissionOutcome(status="verified", reason="", commit="c"), START)
    for _ in range(rules.MOST_LANDING_ERRORS):
        state = rules.landing_postponed(state, "m", "The branch is busy.", failed=failed)
    assert state.backlog.items["a"].state == state_of_item


def test_what_keeps_a_result_off_the_branch_names_no_held_out_check():
    contract = Contract(intent="Tidy.", checks=(Check(name="lint"), Check(name="whisper", held_out=True)))
    failed = [Evidence(check=each.name, tree="t", outcome="fail", summary="exit 1") for each in contract.checks]
    said = rules.faults(Inspection(tree="t", evidence=failed), contract)
    assert ("lint" in said, "whisper" in said, "A held-out check." in said) == (True, False, True)
