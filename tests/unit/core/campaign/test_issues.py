from argus.core.budget import Amount
from argus.core.campaign import issues, rules
from argus.core.campaign.orders import Drop, obey
from argus.core.campaign.signals import MissionProgress
from argus.core.campaign.state import Campaign, CampaignSchedule, MissionOutcome
from argus.core.pull_request.forge import PullRequest
from support.missions import NOW, spec

BOTH = {1: "First", 2: "Second"}
EMPTY = Campaign(name="c", created_at=NOW, pattern=spec(), timetable=CampaignSchedule(), tip="t", label="argus")
LISTED = issues.in_step(rules.wave_begun(EMPTY, NOW), BOTH)
AT_WORK = rules.assigned(LISTED, "issue:1", "m2")
PROGRESS = MissionProgress(mission="m2", status="verified", limits=spec().limits, spent=Amount(), is_followed=True)
FOLLOWED = rules.on_progress(AT_WORK, PROGRESS, NOW)


def states(campaign):
    return [item.state for item in campaign.backlog.items.values()]


def test_an_issue_leaves_and_comes_back_with_its_label():
    without = issues.in_step(LISTED, {2: "Second"})
    assert (states(without), states(issues.in_step(without, BOTH))) == (["dropped", "queued"], ["queued", "queued"])


def test_an_item_that_the_user_dropped_stays_dropped():
    assert states(issues.in_step(obey(LISTED, Drop(item="issue:1"), NOW), BOTH)) == ["dropped", "queued"]


def test_work_on_an_issue_that_left_is_cancelled_but_an_open_request_is_not():
    assert [issues.in_step(each, {}).assignments["m2"].is_unwanted for each in (AT_WORK, FOLLOWED)] == [True, False]
    over = rules.concluded(issues.in_step(AT_WORK, {}), "m2", MissionOutcome(status="cancelled", reason=""), NOW)
    assert states(issues.in_step(over, BOTH)) == ["queued", "queued"]


def test_an_open_request_frees_its_slot_and_keeps_its_reservation_until_it_ends():
    assert (FOLLOWED.running, FOLLOWED.assignments["m2"].due, list(FOLLOWED.campaign_budget.holds)) == (
        0,
        False,
        ["m2"],
    )
    for state, item in (("merged", "done"), ("closed", "dropped")):
        request = PullRequest(number=3, url="u", state=state, head="c", base_branch="main")
        over = rules.concluded(FOLLOWED, "m2", MissionOutcome(status="verified", reason="", pull_request=request), NOW)
        assert (states(over)[0], over.solved, over.campaign_budget.holds) == (item, item == "done", {})
