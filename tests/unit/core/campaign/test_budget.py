from datetime import date

import pytest

from argus.core.budget import Amount
from argus.core.campaign.budget import CampaignBudget, Cap

MONDAY, TUESDAY = date(2030, 1, 7), date(2030, 1, 8)
EMPTY = CampaignBudget(daily=Cap(tokens=100), total=Cap(tokens=150))
HELD = EMPTY.reserve("m", Amount(tokens=80))
SPENT = HELD.charge("m", Amount(tokens=60), MONDAY).release("m")


@pytest.mark.parametrize(
    ("budget", "day", "tokens", "flag"),
    [
        (EMPTY, MONDAY, 100, None),
        (EMPTY, MONDAY, 101, "--daily-tokens"),
        (HELD, TUESDAY, 21, "--daily-tokens"),
        (SPENT, MONDAY, 40, None),
        (SPENT, MONDAY, 41, "--daily-tokens"),
        (SPENT, TUESDAY, 90, None),
        (SPENT, TUESDAY, 91, "--total-tokens"),
    ],
)
def test_a_mission_starts_only_if_all_that_it_may_spend_fits(budget, day, tokens, flag):
    refusal = budget.refusal(Amount(tokens=tokens), day)
    assert flag in refusal if flag else refusal is None


def test_a_report_of_spend_that_comes_twice_or_late_changes_nothing():
    once = HELD.charge("m", Amount(tokens=60), TUESDAY)
    assert once.charge("m", Amount(tokens=60), TUESDAY).charge("m", Amount(tokens=10), MONDAY) == once
