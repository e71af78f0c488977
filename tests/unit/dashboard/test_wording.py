"""What the pages say, and that others' text stays text."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup

from argus.client.campaigns.views import WaveMissionView
from argus.client.views import MissionView, ModelTroubleView
from argus.client.views.overview import Recap, StatusView
from argus.core.campaign.state import Assignment
from argus.core.mission.spend import Spend
from argus.dashboard import fields, markdown, wording
from argus.dashboard.highlighting import marked
from argus.store.journal import MissionEntry
from support.missions import NOW, planned


@pytest.mark.parametrize(
    ("alive", "ended", "more", "said"),
    [
        ({}, {}, {}, "All quiet"),
        ({}, {"verified": 3, "failed": 1, "no_go": 1}, {}, "2 missions failed"),
        ({"waiting": 1}, {"failed": 2, "partial": 1}, {}, "1 mission needs you, 2 failed, 1 left work undone"),
        ({"running": 1}, {"verified": 1, "answered": 1}, {}, "2 missions succeeded, 1 running"),
        ({"running": 2}, {}, {"up": False}, "2 missions on hold"),
        ({"running": 2}, {}, {"troubled": 1, "stuck": 1}, "1 mission held up by a model, 1 campaign held up"),
    ],
)
def test_the_heading_has_the_bad_news_first(alive, ended, more, said):
    status = StatusView(up=more.get("up", True), temporal_ui=None, alive=alive)
    recap = Recap(counts=ended, tokens=0, cost_usd=0)
    assert (
        wording.greeting(status, recap, troubled=more.get("troubled", 0), stuck_campaigns=more.get("stuck", 0)) == said
    )


def test_only_a_mission_that_gets_on_is_called_running():
    view = MissionView.of(MissionEntry(planned(), Spend()))
    hung = ModelTroubleView(
        role="engineer", cause=None, failures=0, next_try_at=None, unanswered_since=NOW, stall_seconds=300
    )
    changes = {
        "running": {},
        "on_hold": {"on_hold": True},
        "no_reply": {"model_trouble": hung},
        "retrying": {"model_trouble": hung.but(cause="Overloaded.")},
        "asleep": {"sleeps_until": NOW + timedelta(hours=1)},
    }
    assert [wording.standing(view.but(**each)) for each in changes.values()] == list(changes)
    assert [wording.tone(each) for each in changes] == ["busy", "warn", "warn", "warn", "warn"]


@pytest.mark.parametrize(
    ("status", "fate", "tone"),
    [
        ("verified", "landed", "good"),
        ("partial", "landed", "warn"),
        ("verified", None, "warn"),
        ("reviewed", "returned", "warn"),
        ("verified", "lost", "bad"),
        ("failed", "lost", "bad"),
    ],
)
def test_only_whole_work_on_the_campaigns_branch_is_green(status, fate, tone):
    view = WaveMissionView.of(Assignment(mission="m", item="i", wave=1, status=status, fate=fate))
    assert wording.tone(wording.landing(view)) == tone


@pytest.mark.parametrize(
    ("message", "worded", "field"),
    [
        ("--max-tokens 'x' is no number.", "“Token limit” 'x' is no number.", "max_tokens"),
        ("Lower --max-cost, or raise --daily-cost.", "Lower “Cost limit”, or raise “Daily cost”.", "max_cost"),
        ("Run `git init` there, or pass --repo.", "Run `git init` there, or fill in “Repository”.", "repo"),
        ("--text is empty.", "The text is empty.", None),
        ("Run `argus resume m --model x`.", "Run `argus resume m --model x`.", None),
        ("'--model' and --unknown stay.", "'--model' and --unknown stay.", None),
    ],
)
def test_a_message_names_fields_and_not_flags(message, worded, field):
    assert (fields.reworded(message), fields.named_in(worded)) == (worded, field)


@pytest.mark.parametrize("render", [markdown.passage, lambda text: markdown.document(f"# Title\n{text}")])
def test_markdown_has_no_raw_html_no_image_and_only_links_to_the_web(render):
    text = (
        "<script>x</script> ![a](http://127.0.0.1:1/a.png) [b](JaVaScript:x) [c](&#106;avascript:x)"
        " [d](data:text/html,x) <javascript:x> [e](/api/up) [f](//127.0.0.1:1) [](https://127.0.0.1:1) &#x202e;\n\n"
        "| a |\n|--:|\n| 1 |\n\n> # Loud\n\n[hidden]: https://127.0.0.1:1"
    )
    page = BeautifulSoup(render(text), "html.parser")
    assert not page.select("script, img, h1, [style]")
    assert [(each.text, each["href"][:4]) for each in page.select("a")] == [
        ("a", "http"),
        ("https://127.0.0.1:1", "http"),
    ]
    assert all(shown in page.text for shown in ("<script>x</script>", "\\u202e", "[hidden]"))
    assert page.select_one("td.right").text == "1"


def test_a_report_keeps_its_headings_and_loses_its_guards_against_mentions():
    assert markdown.document("# T\n\n## Checks\n\n@\u200bme") == "<h2>Checks</h2>\n<p>@me</p>\n"


def test_marking_and_code_spans_escape_all_else():
    assert marked("a <B> (b", "<b>") == "a <mark>&lt;B&gt;</mark> (b"
    assert marked("<i>\u202e", " ") == "&lt;i&gt;\\u202e"
    assert markdown.code_spans("<i> `<b>` *x*") == "&lt;i&gt; <code>&lt;b&gt;</code> *x*"
