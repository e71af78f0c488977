"""What projects, calls and a campaign's problems are called."""

import pytest

from argus.client.campaigns.views import CampaignView
from argus.client.views.call_titles import title_of
from argus.client.views.overview import folder_name
from argus.core.budget import Amount
from argus.core.campaign.budget import CampaignBudget, Cap
from argus.core.campaign.state import Assignment, Campaign, CampaignSchedule, Daemon, Wave
from argus.core.session.conversation import ToolCall
from support.missions import NOW, spec


def test_a_folder_is_named_by_as_little_as_tells_it_apart():
    folders = ["/a/x/api", "/b/x/api", "/b/y/api", "/b/web", "/api"]
    assert [folder_name(each, folders) for each in folders] == ["a/x/api", "b/x/api", "y/api", "web", "/api"]


@pytest.mark.parametrize(
    ("name", "arguments", "title"),
    [
        ("edit_file", {"old": "a", "new": "b", "path": "x.py"}, ("Edit", "x.py")),
        ("shell", {"timeout_seconds": 5, "command": ["ls", "-l"]}, ("Run", "ls -l")),
        ("apply_patch", {"patch": "*** Begin Patch\n*** Update File: a\n*** Add File: b\n"}, ("Patch", "a, b")),
        ("give_verdict", {"reason": "Fine.", "verdict": "accept"}, ("Verdict", "accept · Fine.")),
        ("read_file", {}, ("Read", "")),
        ("shop__order", {"item": "tea", "count": 2}, ("shop__order", "tea · 2")),
    ],
)
def test_a_call_is_titled_by_what_it_does(name, arguments, title):
    assert title_of(ToolCall(id="1", name=name, arguments=arguments)) == title


def test_every_problem_of_a_campaign_has_its_remedy():
    campaign = Campaign(
        name="c",
        created_at=NOW,
        pattern=spec(),
        timetable=CampaignSchedule(),
        tip="t",
        problem="Its Schedule was not updated.",
        daemons=(Daemon(command="lint"), Daemon(command="lint --all")),
        waves=(Wave(number=1, due_at=NOW, began_at=NOW, problems=("No baseline.", "The daemon `lint --all` gave no")),),
        assignments={
            "a": Assignment(mission="a", item="1", wave=1, status="verified", note="It is checked out."),
            "b": Assignment(mission="b", item="2", wave=1, status="waiting"),
        },
        campaign_budget=CampaignBudget(total=Cap(tokens=5)).reserve("b", Amount(tokens=9)),
    )
    view = CampaignView.of(campaign, NOW, is_down=True)
    assert [(each.remedy, each.subject) for each in view.remedies] == [
        ("resume", ""),
        ("wave", ""),
        ("daemon", "lint --all"),
        ("landing", "a"),
        ("mission", "b"),
        ("budget", ""),
    ]
    assert (view.on_hold, CampaignView.of(campaign.but(paused=True), NOW, is_down=True).on_hold) == (True, False)


def test_a_mission_may_have_what_the_tighter_budget_leaves():
    budget = CampaignBudget(daily=Cap(tokens=100), total=Cap(tokens=500)).reserve("a", Amount(tokens=10))
    budget = budget.reserve("b", Amount(tokens=30))
    assert budget.most_for("a", NOW.date()) == Cap(tokens=70)
    overruns = (budget.charge("a", Amount(), NOW.date(), Amount(tokens=most)).overrun(NOW.date()) for most in (70, 71))
    assert list(map(bool, overruns)) == [False, True]
