from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from argus.core.authority.effects import Action, EffectResult
from argus.core.authority.leases import Lease, standing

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


TestLeases = LeaseWalk.TestCase


NOW = datetime(2030, 1, 1, tzinfo=UTC)
FRESH = Lease(id="l", action=ACTIONS[0], uses=1, expires_at=NOW + timedelta(hours=1))
SUCCESS = EffectResult(outcome="success", detail="")


def run(lease, outcome, tree="t"):
    return lease.prepare(tree, NOW).commit(EffectResult(outcome=outcome, detail=""))


@pytest.mark.parametrize(
    ("lease", "state"),
    [
        (FRESH, "ready"),
        (FRESH.but(expires_at=NOW), "expired"),
        (FRESH.but(revoked=True), "revoked"),
        (FRESH.prepare("t", NOW).but(revoked=True, expires_at=NOW), "prepared"),
        (run(FRESH, "success"), "used"),
        (run(FRESH, "failure"), "used"),
        (run(FRESH, "unknown"), "used"),
        (run(FRESH, "did_not_happen"), "ready"),
        (run(FRESH.but(uses=2), "success"), "ready"),
    ],
)
def test_a_use_comes_back_only_if_the_action_is_known_not_to_have_happened(lease, state):
    assert lease.state(NOW) == state


def test_a_lease_stays_pinned_to_the_snapshot_of_its_first_use():
    assert run(FRESH.but(uses=2), "success", "first").prepare("second", NOW).tree == "first"


def test_a_request_gets_the_run_under_way_then_a_lease_then_the_recorded_result():
    used, prepared = run(FRESH, "success"), FRESH.prepare("t", NOW)
    assert standing([used, FRESH, prepared], ACTIONS[0], NOW) == prepared
    assert standing([used, FRESH], ACTIONS[0], NOW) == FRESH
    assert standing([run(FRESH, "failure"), used], ACTIONS[0], NOW) == SUCCESS
    assert standing([used, FRESH, prepared], ACTIONS[1], NOW) is None
