import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from argus.core.budget import Amount, Budget, Need, Slice, fit_reply
from argus.core.models import Price, Usage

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


TestBudget = BudgetWalk.TestCase


LIMITS = Amount(tokens=10_000, cost_usd=1, seconds=600)


@pytest.mark.parametrize(
    ("spent", "least", "flag"),
    [
        (Amount(tokens=9_001), Amount(tokens=1_000), "--max-tokens 20000"),
        (Amount(), Amount(tokens=50_000), "--max-tokens 100000"),
        (Amount(cost_usd=0.75), Amount(cost_usd=0.5), "--max-cost 2.00"),
        (Amount(seconds=600), Amount(), "--max-time 20m"),
    ],
)
def test_a_step_that_cannot_be_paid_for_gets_no_slice_and_the_flag_that_would_help(spent, least, flag):
    budget, need = Budget(limits=LIMITS, spent=spent), Need(least=least, most=least)
    assert (budget.slice_for(need), budget.shortfall(need)[1]) == (None, flag)


def test_what_one_session_holds_is_not_given_to_another():
    budget = Budget(limits=LIMITS).reserve("a", Amount(tokens=9_000))
    room = budget.slice_for(Need(least=Amount(tokens=1_000), most=Amount(tokens=5_000)))
    assert (room.amount.tokens, room.last) == (1_000, True)


@pytest.mark.parametrize(
    ("tokens", "cost_usd", "last", "longest"),
    [
        (9_000, 1, False, 8_000),
        (8_999, 1, False, None),
        (4_000, 1, True, 3_000),
        (9_000, 0.034001, True, 2_000),
        (2_023, 1, True, None),
    ],
)
def test_a_reply_is_cut_to_fit_only_the_last_slice_and_never_to_a_useless_length(tokens, cost_usd, last, longest):
    room = Slice(amount=Amount(tokens=tokens, cost_usd=cost_usd, seconds=1), last=last)
    found = fit_reply(room, PRICE, 1_000, 8_000)
    assert (None if isinstance(found, Need) else found) == longest


@pytest.mark.parametrize(("ways", "held", "seconds"), [(1, 0, 600), (3, 0, 200), (3, 500, 100), (1_000, 0, 5)])
def test_time_is_divided_only_among_those_who_work_side_by_side(ways, held, seconds):
    budget = Budget(limits=LIMITS).reserve("a", Amount(seconds=held))
    assert budget.slice_for(Need(), ways).amount.seconds == seconds
