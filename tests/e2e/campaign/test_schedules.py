"""Real Schedules: through a crash, after a long sleep, and at their end."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from temporalio.client import ScheduleBackfill, ScheduleOverlapPolicy
from temporalio.service import RPCError

from argus.core.errors import InputError
from support.campaigns import TestCampaigns, job, states
from support.holds import HOLD, held, release
from support.home import eventually


@pytest.mark.slow
def test_three_scheduled_waves_survive_a_kill_with_nothing_lost_or_done_twice(own_home, repo, campaign_model, tmp_path):
    own_home.configure()
    commands = ["echo one | tee -a log", f"echo two | tee -a log; {HOLD}", "echo three | tee -a log"]
    lines = [f"- {job(command)}\n  id: {n}\n  needs: {n - 1 or ''}\n" for n, command in enumerate(commands, 1)]
    (tmp_path / "backlog.md").write_text("".join(lines))
    campaigns = TestCampaigns(own_home, repo, campaign_model)
    campaign = campaigns.begin(every="5s", wave_size=1, backlog=tmp_path / "backlog.md")
    second = campaigns.when(campaign, lambda view: states(view)[:2] == ["done", "working"]).backlog[1].mission
    sandbox = held(own_home, second)

    own_home.kill("server", "workers")
    assert [item["state"] for item in own_home.cli("campaign", "show", campaign, "--json").json["backlog"]] == [
        "done",
        "working",
        "blocked",
    ]
    release(sandbox)
    own_home.up()
    campaigns.when(campaign, lambda view: states(view) == ["done"] * 3)
    view = campaigns.pause(campaign)

    assert campaigns.file(view, "log") == "one\ntwo\nthree\n"
    assert [wave.solved for wave in view.waves if wave.missions] == [1, 1, 1]
    assert [each.status for each in own_home.missions()] == ["reviewed"] * 3
    assert all(later.due_at > earlier.began_at for earlier, later in pairwise(view.waves))
    usage = [each.usage for each in own_home.missions()]
    assert view.budget.spent.tokens == sum(each.input_tokens + each.output_tokens for each in usage)


@pytest.mark.slow
def test_two_days_of_missed_times_run_one_wave(campaigns):
    now = datetime.now(UTC)
    campaign = campaigns.begin(cron=f"{(now.minute + 30) % 60} */6 * * *", time_zone="UTC")
    # No time is skipped here, which is harsher than a sleep, where the Schedule drops most of them itself.
    missed = ScheduleBackfill(now - timedelta(days=2), now, ScheduleOverlapPolicy.BUFFER_ALL)
    campaigns.schedule(campaign, lambda handle: handle.backfill(missed))

    def all_have_woken_it():
        info = campaigns.schedule(campaign, lambda handle: handle.describe()).info
        return info.num_actions == 8 and not info.running_actions

    eventually(all_have_woken_it)
    first, triggered = campaigns.wave(campaign).waves
    assert first.due_at < now - timedelta(days=1) < now < triggered.due_at


def test_a_schedule_follows_its_time_zone_and_its_campaign(campaigns):
    campaign = campaigns.begin(cron="30 9 1 jan *", time_zone="Asia/Kolkata", name="New-Year")
    view = campaigns.get("new-year")
    assert f"{view.next_wave_at.astimezone(UTC):%m-%d %H:%M}" == "01-01 04:00"

    def is_paused():
        return campaigns.schedule(campaign, lambda handle: handle.describe()).schedule.state.paused

    assert campaigns.pause(campaign).next_wave_at is None
    eventually(is_paused)
    with pytest.raises(InputError, match="is paused"):
        campaigns.trigger(campaign)
    assert campaigns.resume(campaign).next_wave_at == view.next_wave_at
    eventually(lambda: not is_paused())

    campaigns.delete(campaign)
    with pytest.raises((InputError, RPCError)):
        is_paused()
    with pytest.raises(InputError, match="argus/campaign-new-year exists"):
        campaigns.begin(name="new-year")


@pytest.mark.slow
def test_a_campaign_ends_on_its_end_date_and_forgets_its_keys(campaigns, argus):
    argus.up()
    campaign = campaigns.begin(every="4s", until="10s")
    view = campaigns.when(campaign, lambda view: view.status == "ended")
    assert all(wave.began_at < view.schedule.until for wave in view.waves)
    assert not (argus.path / "credentials/v1" / campaign).exists()
    with pytest.raises(InputError, match="end date has passed"):
        campaigns.add(campaign, "More.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": None}, "either --every"),
        ({"cron": "0 0 2 * * *"}, "five fields"),
        ({"cron": "61 * * * *"}, "The schedule cannot be used"),
        ({"until": "2d"}, "no time ahead"),
        ({"until": "2001-02-03"}, "already passed"),
        ({"until": "3/4/2040"}, "not a date"),
        ({"time_zone": "Mars/Olympus"}, "--time-zone 'Mars/Olympus' is not a time zone"),
        ({"name": "../main"}, "--name must be"),
        ({"upstream": "--all"}, "is no branch"),
        ({"daily_tokens": "1k", "max_tokens": "2k"}, "Lower --max-tokens, or raise --daily-tokens"),
        ({"total_cost": 5}, "price of openai-chat:scripted is not known.* in tokens"),
    ],
)
def test_a_refused_campaign_leaves_nothing_behind(campaigns, repo, argus, options, message):
    keys = set(argus.path.glob("credentials/v1/*/*"))
    with pytest.raises(InputError, match=message):
        campaigns.begin(**options)
    assert (campaigns.all(), repo.git("branch", "--list", "argus/*")) == ([], b"")
    assert set(argus.path.glob("credentials/v1/*/*")) <= keys
