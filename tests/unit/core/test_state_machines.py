"""Seeded random walks over the stage table, the budget and leases."""

from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from argus.core.authority.effects import Action, EffectResult
from argus.core.authority.leases import Lease, standing
from argus.core.budget import Amount, Budget, Need, Slice, fit_reply
from argus.core.mission.stages import TRANSITIONS, Stage, Trigger, advance, diagram
from argus.core.models import Price, Usage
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


PRICE = Price(input=3, output=15, cache_write=4, above={20_000: Price(input=6, output=30)})
SESSIONS = st.sampled_from("abc")


class BudgetWalk(RuleBasedStateMachine):
    """Sessions ask, call, and give back in any order. Together they never pass the limits."""

    def __init__(self):
        super().__init__()
        self.budget = Budget(limits=Amount(tokens=150_000, cost_usd=1, seconds=10))
        self.rooms, self.unsettled, self.really_spent = {}, {}, Amount()

    @rule(session=SESSIONS, input_tokens=st.integers(1, 40_000), share=st.floats(0, 1))
    def call(self, session, input_tokens, share):
        longest = fit_reply(self.rooms.get(session, Slice()), PRICE, input_tokens, 8_000)
        if isinstance(longest, Need):
            self.give_back(session)
            if (room := self.budget.slice_for(longest)) is None:
                return
            self.budget, self.rooms[session] = self.budget.reserve(session, room.amount), room
            longest = fit_reply(room, PRICE, input_tokens, 8_000)
            assert isinstance(longest, int), "a slice that was granted must pay for the call that it was asked for"
        usage = Usage(input_tokens=input_tokens, cache_write_tokens=input_tokens, output_tokens=int(longest * share))
        amount = Amount.of(usage.but(cost_usd=PRICE.cost(usage)), 0)
        self.rooms[session] = self.rooms[session].but(amount=self.rooms[session].amount - amount)
        self.unsettled[session] = self.unsettled.get(session, Amount()) + amount
        self.really_spent += amount

    @rule(session=SESSIONS)
    def give_back(self, session):
        self.rooms.pop(session, None)
        self.budget = self.budget.settle(session, self.unsettled.pop(session, Amount()))

    @rule(more=st.integers(0, 50_000))
    def raise_the_limit(self, more):
        self.budget = self.budget.but(limits=self.budget.limits + Amount(tokens=more, cost_usd=more / 1e5))

    @invariant()
    def the_limits_hold_and_nothing_is_lost(self):
        assert self.really_spent.tokens <= self.budget.limits.tokens
        assert self.really_spent.cost_usd <= self.budget.limits.cost_usd + 1e-9
        assert self.really_spent.tokens == sum(self.unsettled.values(), self.budget.spent).tokens


ACTIONS = [Action(effect="publish", argv=("publish", version)) for version in ("1.0", "2.0")]


class LeaseWalk(RuleBasedStateMachine):
    """An action never happens more often than it was approved, nor after its lease has ended."""

    def __init__(self):
        super().__init__()
        self.now, self.leases, self.runs = datetime(2026, 1, 1, tzinfo=UTC), {}, set()
        self.approved, self.happened = ({action.key: 0 for action in ACTIONS} for _ in range(2))

    @rule(action=st.sampled_from(ACTIONS), uses=st.integers(1, 3), hours=st.integers(1, 5))
    def issue(self, action, uses, hours):
        lease = Lease(id=str(len(self.leases)), action=action, uses=uses, expires_at=self.now + timedelta(hours=hours))
        self.leases[lease.id] = lease
        self.approved[action.key] += uses

    @rule(action=st.sampled_from(ACTIONS), tree=st.sampled_from("xyz"))
    def request(self, action, tree):
        found = standing(self.leases.values(), action, self.now)
        if isinstance(found, Lease) and found.prepared:
            assert (found.id, found.runs) in self.runs, "the run that is under way is seen to its end"
        elif isinstance(found, Lease):
            assert (found.action, found.revoked, found.expires_at > self.now) == (action, False, True)
            lease = self.leases[found.id] = found.prepare(tree, self.now)
            assert lease.tree == (found.tree or tree), "the snapshot stays pinned"
            assert (lease.id, lease.runs) not in self.runs, "each run has a name of its own"
            self.runs.add((lease.id, lease.runs))
            self.happened[action.key] += 1
        elif found is None:
            assert not any(each.results for each in self.leases.values() if each.action == action)

    @precondition(lambda self: self.leases)
    @rule(data=st.data(), outcome=st.sampled_from(["success", "failure", "unknown", "did_not_happen"]))
    def commit(self, data, outcome):
        lease, result = data.draw(st.sampled_from(list(self.leases.values()))), EffectResult(outcome=outcome, detail="")
        if lease.prepared:
            with pytest.raises(ValueError, match="cannot be prepared"):
                lease.prepare("x", self.now)
            self.leases[lease.id] = lease.commit(result)
            self.happened[lease.action.key] -= outcome == "did_not_happen"
        else:
            with pytest.raises(ValueError, match="cannot be committed"):
                lease.commit(result)

    @precondition(lambda self: self.leases)
    @rule(data=st.data())
    def revoke(self, data):
        name = data.draw(st.sampled_from(list(self.leases)))
        self.leases[name] = self.leases[name].but(revoked=True)

    @rule()
    def an_hour_passes(self):
        self.now += timedelta(hours=1)

    @invariant()
    def never_more_than_approved(self):
        assert all(self.happened[key] <= self.approved[key] for key in self.approved)


TestStages, TestBudget, TestLeases = StageWalk.TestCase, BudgetWalk.TestCase, LeaseWalk.TestCase


@given(st.sampled_from(get_args(Trigger)))
def test_nothing_follows_the_end(trigger):
    with pytest.raises(ValueError, match="cannot go on"):
        advance("end", trigger)


def test_every_stage_is_reached_and_the_docs_show_this_table():
    assert {*TRANSITIONS.values(), "contract"} == set(get_args(Stage))
    assert diagram() in (ROOT / "docs/architecture.md").read_text()
