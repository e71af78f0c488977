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
