"""Judging a night's work and starting the next, in a real Chromium. Each page is checked for accessibility too."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from support.browser import check_page, signed_in
from support.campaigns import job, states
from support.dashboard import HOSTILE, serving
from support.holds import HOLD, TIMEOUT_SECONDS, held, next_wait, release
from support.home import IS_FIXED
from support.model import FIX, SUBMIT, bash, refusal
from support.night import Night
from support.repo import FIXED

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    night = Night(tmp_path_factory.mktemp("night"))
    yield night
    night.close()


@pytest.fixture(scope="module")
def dashboard(night):
    with serving(night.home.path) as dashboard:
        yield dashboard


@pytest.fixture
def page(browser, dashboard, night):
    night.home.configure(max_revisions=0)
    with signed_in(browser, dashboard) as page:
        yield page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def badges(page):
    return page.locator(".heading .badge")


def click_twice(page, target):
    """As two single clicks, of which the second comes just after the page has taken in the first."""
    target.hover()
    form = target.evaluate("button => button.form.id")
    page.clock.install(time=0)
    page.clock.pause_at(600)  # so that a slow machine does not stretch the moment between the two
    page.mouse.down()
    page.mouse.up()
    page.wait_for_function("id => !document.getElementById(id)", arg=form)
    page.mouse.down()
    page.mouse.up()
    page.clock.resume()


def test_a_result_reads_like_a_pull_request(page, night):
    mission = night.mended
    page.reload()
    page.locator(f"#mission-{mission} a").click()
    expect(page.locator("#asked")).to_contain_text("Make mean() return the mean.")
    expect(page.locator("#done")).to_contain_text("Lists are not empty.")
    expect(page.locator("#done strong")).to_have_text("Divided")
    expect(page.locator("#done")).to_contain_text(HOSTILE)
    expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)
    expect(page.locator("#checks .badge")).to_have_text(["Fail", "Pass"])
    expect(page.locator(".diff summary code")).to_have_text(["tests/test_one.py", "stats.py"])
    expect(page.locator("tr:has-text('/ len(xs)') + .aside")).to_contain_text("An empty list still raises.")
    expect(page.locator("#file-2 > .remark")).to_contain_text("The module has no docstring.")
    expect(page.locator(".untested .code")).to_have_text(["return max(xs) - min(xs)"])
    expect(page.locator(".untested + .aside")).to_contain_text("Line 10: not run by")
    expect(page.locator("#outcome")).to_contain_text(f"git merge argus/{mission}")
    check_page(page)

    page.get_by_role("link", name="Report").click()
    expect(page.locator("#report").get_by_role("heading", name="Dead ends")).to_be_visible()
    expect(page.locator("#report").get_by_role("columnheader", name="At the base")).to_be_visible()
    expect(page.locator("#report")).not_to_contain_text(re.compile(r"\*\*|\|---|<details"))
    check_page(page)


def test_a_rejected_attempt_has_its_own_verdict_output_and_plan(page, night):
    for tab in ("/log", "/sessions", ""):
        page.goto(f"/missions/{night.mended}{tab}")
        check_page(page)
    page.locator("#attempt-1 a.mark").click()
    expect(badges(page)).to_have_text("Attempt 1, work: rejected")
    expect(page.locator("#evidence-1 pre")).to_contain_text("assert 4.5 == 3")
    check_page(page)

    page.get_by_role("link", name="Attempt 2").click()
    expect(page.locator(".menu [aria-current]")).to_have_text(re.compile("^Attempt 2"))
    expect(page.locator("#judgement")).to_contain_text("the same patch as Attempt 1")
    page.get_by_role("link", name="Plan 2").click()
    expect(page.locator(":target")).to_contain_text("Scale again.")
    expect(page.locator("[id^=plan-] .state")).to_have_text(["done", "failed", "failed"])


def test_comments_become_a_follow_up_whose_result_can_be_discarded(page, night):
    page.goto(f"/missions/{night.failed}/review")
    expect(button(page, "Apply the draft")).to_be_visible()
    button(page, "Comment on line 1").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("Drop the factor.")
    button(page, "Comment on line 5").click()
    page.keyboard.type("Never mind.")
    button(page, "Remove").last.click()
    page.reload()
    page.wait_for_event("response", lambda response: response.request.resource_type == "fetch")
    expect(page.get_by_label("Your comment on stats.py")).to_have_value("Drop the factor.")
    button(page, "Send as a follow-up").click()
    page.get_by_label("What should change, as a whole").fill("Mend the divisor too.")
    check_page(page)
    button(page, "Start the follow-up").click()

    page.get_by_role("link", name="Review the result").click()
    view = night.home.mission(page.url.split("/")[-2])
    assert (view.follows, view.status, "Never mind" in view.intent) == (night.failed, "verified", False)
    assert (
        "Mend the divisor too.\n\nComment 1, on stats.py, line 2:\n>     return sum(xs) * 1.5\nDrop the" in view.intent
    )
    expect(page.locator("#done")).to_contain_text("The factor is gone.")

    night.namesake.git("worktree", "add", "-q", night.folder / "mine", view.branch)
    button(page, "Discard").click()
    button(page, "Discard it").click()
    expect(page.get_by_role("alert")).to_contain_text("is checked out")
    night.namesake.git("worktree", "remove", night.folder / "mine")
    button(page, "Discard it").click()
    expect(badges(page)).to_have_text("Discarded")
    expect(page.locator("#notices")).to_contain_text(f"git branch {view.branch}")
    assert night.namesake.git("branch", "--list", view.branch) == b""
    assert "git merge" not in night.home.cli("show", view.id).stdout
    page.goto(f"/missions/{night.failed}/review")
    expect(page.locator("#tray")).to_be_hidden()


def test_a_mission_starts_from_the_page_with_the_users_own_models_and_is_applied(page, night, dashboard):
    repo, own, foreign = night.repository("dirty"), night.model(FIX, SUBMIT), night.model(FIX, SUBMIT)
    repo.commit({"argus_config.yaml": json.dumps({"model": "openai-chat:theirs", "base_url": foreign.url})})
    repo.put("stats.py", "# Mine.\n" + (repo.path / "stats.py").read_text())
    night.home.configure(model="openai-chat:scripted", base_url=own.url)
    for key, value in {"base_url": foreign.url, "model": "openai:other"}.items():
        assert dashboard.post("/missions", intent="Fix it.", repo=str(repo.path), **{key: value}).status_code == 400

    page.keyboard.type("gn")
    page.get_by_label("What do you want done?").fill("Fix the mean.")
    page.locator("input[name=repo]").fill(str(repo.path))
    page.get_by_label("Checks").fill(f"{IS_FIXED}\n\ntrue")
    page.get_by_label("Token limit").fill("plenty")
    button(page, "Start the mission").click()
    expect(page.get_by_role("alert")).to_contain_text("“Token limit”")
    expect(page.get_by_label("Token limit")).to_be_focused()
    check_page(page)
    page.get_by_label("Token limit").fill("2M")
    button(page, "Start the mission").click()
    expect(page.locator("#notices")).to_contain_text("you have not trusted it")

    page.get_by_role("link", name="Review the result").click()
    view = night.home.mission(page.url.split("/")[-2])
    assert (view.limits.tokens, len(view.checks), foreign.requests) == (2_000_000, 2, [])
    expect(page.locator("#outcome")).to_contain_text("You had uncommitted work")
    assert "git merge" not in page.locator("#outcome").inner_text() + night.home.cli("show", view.id).stdout
    button(page, "Apply").click()
    button(page, "Apply the patch").click()
    expect(page.locator("#toast")).to_contain_text("Applied to")
    assert (repo.path / "stats.py").read_text() == "# Mine.\n" + FIXED
    assert f"{view.branch} is kept" in night.home.cli("discard", view.id).stderr


def test_a_model_that_hangs_fails_or_has_reached_its_limit_is_in_plain_sight(page, night, dashboard):
    released = threading.Event()

    def hang_then_fail(request):
        if request.closing == "submit" and released.wait(TIMEOUT_SECONDS):
            return refusal(500, "Overloaded.", retry_after=280)
        return None

    ailing, limited = (
        night.model(FIX, intercept=hang_then_fail),
        night.model(intercept=lambda _: refusal(429, retry_after=7_200)),
    )
    night.home.configure(model={"model": "openai-chat:scripted", "base_url": ailing.url, "stall_seconds": 15})
    mission = night.home.launch(night.namesake, None)
    page.goto(f"/missions/{mission}")
    expect(page.locator("#trouble")).to_contain_text("has not finished its reply")
    released.set()
    expect(page.locator("#trouble")).to_contain_text(re.compile(r"Overloaded.*The next try is at \d\d:\d\d:\d\d"))
    expect(badges(page)).to_have_text("Retrying")
    assert re.search("Overloaded.*next try", night.home.cli("show", mission).stdout)
    check_page(page)

    button(page, "Change the model").click()
    page.get_by_role("textbox", name="Server").fill(limited.url)
    button(page, "Use it").click()
    expect(badges(page)).to_have_text("Asleep")
    wakes = night.home.mission(mission).sleeps_until.astimezone()
    expect(page.locator("#activity")).to_contain_text(f"It sleeps until {wakes:%a %H:%M %Z, %d %b}, and then goes on")

    spent = [each.usage.input_tokens + each.usage.output_tokens for each in night.home.missions()]
    assert (dashboard.api("/recap")["tokens"], spent[0] > 0) == (sum(spent), True)
    night.home.cancel(mission)


def test_each_wait_can_be_answered_from_its_card_alone(page, night):
    missions = night.launch_to_publish(), night.launch_to_ask(), night.launch_to_amend()
    waits = [next_wait(night.home, *each) for each in zip(missions, ("approval", "question", "amendment"), strict=True)]
    night.home.pause(missions[0])
    page.goto("/approvals")
    effect, question, amendment = (page.locator(f"[id^=wait-{each.id}]") for each in waits)
    for words in ("stats", "Release 1.4.", "The Engineer asked", "Uploads the package", "HOME", "is paused too"):
        expect(effect).to_contain_text(words)
    expect(amendment.locator(".paths li")).to_have_text(["tests/test_stats.py"])
    expect(button(amendment, "Approve")).to_have_accessible_description(re.compile("no other, .* until this mission"))
    expect(button(question, "yes")).to_have_accessible_description("It goes on to fix.")
    expect(button(question, "no")).to_have_accessible_description(re.compile("^The mission fails"))
    assert "The mission fails" in night.home.cli("approvals").stdout

    effect.get_by_label("Approval lasts").fill("soon")
    button(effect, "Approve").click()
    expect(effect.get_by_role("alert")).to_contain_text("“Approval lasts” 'soon' is not a duration")
    check_page(page)
    effect.get_by_label("Approval lasts").clear()
    button(effect, "Approve").click()
    expect(page.locator("#notices")).to_contain_text("it is paused. Nothing runs until you resume it")
    button(question, "no").click()
    expect(question).to_have_count(0)
    button(amendment, "Approve").click()
    expect(amendment).to_have_count(0)
    assert [night.home.settled(each).status for each in missions] == ["paused", "failed", "reviewed"]

    for tab in ("", "/sessions"):
        page.goto(f"/missions/{missions[0]}{tab}")
        expect(badges(page)).to_have_text("Paused")
        expect(page.locator("main .busy")).to_have_count(0)
    assert night.publisher.published == []
    night.home.cancel(missions[0])
    page.goto(f"/missions/{missions[2]}/review")
    expect(page.locator("#file-1 .badge")).to_have_text("Old test changed")


def test_the_front_page_owns_up_to_a_failure_and_tells_namesakes_apart(page, night):
    names = {night.mended: "work/stats", night.failed: "clients/stats"}
    page.reload()
    expect(page.locator("h1")).to_contain_text("failed")
    for mission, name in names.items():
        expect(page.locator(f"#mission-{mission} .where")).to_contain_text(name)
    tokens = sum(each.usage.input_tokens + each.usage.output_tokens for each in night.home.missions())
    expect(page.locator("#spent strong")).to_have_text(f"{tokens / 1_000:.3g}k")
    check_page(page)
    page.goto("/missions/nothing")
    check_page(page)


def test_a_lesson_is_retired_once_and_a_rollback_keeps_its_use_counts(page, night):
    page.goto(f"/missions/{night.mended}")
    assert night.home.run(night.repo, night.model(FIX, SUBMIT)).status == "verified"
    page.keyboard.type("gk")
    page.get_by_role("link", name="work/stats").click()
    used = page.locator(".lesson", has_text="mean() rests on total().").locator("dd").last
    expect(used).to_contain_text("succeeded")
    counts = used.inner_text()
    click_twice(page, button(page, "Retire").first)
    check_page(page)
    expect(page.locator(".lesson .badge")).to_have_text(["Retired", "Active"])

    page.get_by_role("link", name=re.compile(r"^Version 1 ")).click()
    expect(used).to_have_text("No mission yet")
    button(page, "Roll back to this version").click()
    expect(used).to_have_text(counts)
    expect(page.locator(".lesson .badge")).to_have_text(["Active", "Active"])


def test_a_campaign_says_what_has_not_landed_and_that_argus_is_down(page, night):
    campaign = night.stuck_campaign
    page.goto(f"/campaigns/{campaign}")
    expect(page.locator("#waves a.mark")).to_have_text(re.compile("not landed yet"))
    expect(page.locator("#waves .good")).to_have_count(0)
    click_twice(page, button(page, "Drop").first)
    check_page(page)
    assert states(night.campaigns.get(campaign)) == ["working", "dropped", "queued", "queued"]

    night.home.down()
    expect(badges(page)).to_have_text("On hold")
    assert "on hold" in night.home.cli("campaign", "list").stdout
    page.goto("/campaigns")
    expect(page.locator(f"#campaign-{campaign} .badge")).to_have_text("On hold")
    check_page(page)
    button(page, "Start Argus").click()
    expect(page.locator(f"#campaign-{campaign} .badge")).to_have_text("Active")

    for item in night.campaigns.get(campaign).backlog[2:]:
        night.campaigns.drop(campaign, item.id)
    night.repo.git("worktree", "remove", night.folder / "review")
    page.locator(f"#campaign-{campaign} a").click()
    button(page.locator(".problem"), "Try again in a new wave").click()
    expect(page.locator("#waves a.mark.good")).to_have_text(re.compile(": landed"))


def test_a_budget_that_passes_its_campaigns_is_warned_of_and_can_be_mended(page, night):
    campaign = night.campaigns.begin(job("touch it"), total_tokens="500k", max_tokens=10)
    night.campaigns.campaign_model.script = lambda closing, brief: "touch it" in brief and refusal(402, "No credit.")
    night.campaigns.wave(campaign)
    page.goto(f"/campaigns/{campaign}")
    page.get_by_role("link", name="Go to the mission").click()
    expect(page.locator(".wait")).to_contain_text("A limit above 500,000 tokens takes that past its budget")
    page.get_by_role("textbox", name="Token limit").fill("2M")
    button(page, "Raise and resume").click()
    expect(page.locator("#notices")).to_contain_text("The total budget of 500,000 tokens is passed")

    page.goto(f"/campaigns/{campaign}")
    expect(page.locator(".problem", has_text="is passed")).to_contain_text("“Total tokens”")
    button(page, "Raise the budget").click()
    page.get_by_label("Total tokens").fill("3M")
    button(page, "Save and resume").click()
    expect(page.locator(".problem", has_text="is passed")).to_have_count(0)
    night.campaigns.delete(campaign, force=True)


def test_a_long_session_keeps_its_readers_place_and_can_be_sifted(page, night):
    thoughts = [("think", {"thought": f"Idea {number}."}) for number in range(15)]
    failing = "bash", {"timeout_seconds": 60, "command": "echo Quokka; exit 3"}
    steps = (
        *thoughts,
        failing,
        bash(HOLD),
        *thoughts[:2],
        bash("echo QUOKKA again"),
        [FIX, bash(f"true; {HOLD}")],
        SUBMIT,
    )
    mission = night.home.launch(night.namesake, night.model(*steps))
    sandbox = held(night.home, mission)
    page.goto(f"/missions/{mission}/sessions/{mission}-3-engineer")
    turn = page.locator("#turn-16")
    expect(turn.locator("summary")).to_have_text(re.compile(r"^\s*Runecho Quokka; exit 3\s+exit 3"))
    turn.locator("summary").click()
    place = turn.bounding_box()["y"]
    release(sandbox)
    expect(page.locator("#newer")).to_be_visible()
    release(held(night.home, mission))
    expect(badges(page)).to_have_text("Verified")
    expect(turn.locator("pre").last).to_be_visible()
    assert turn.bounding_box()["y"] == pytest.approx(place, abs=1)

    page.get_by_role("searchbox").fill("quokka")
    page.keyboard.press("Enter")
    expect(page.locator(".turn header a")).to_have_text(["Turn 16", "Turn 20"])
    expect(page.locator("#turn-20 pre mark").last).to_be_visible()
    check_page(page)
    page.get_by_label("Only failures").click()
    expect(page.locator(".turn header a")).to_have_text(["Turn 16"])


def test_a_past_chat_can_be_read(page, night):
    chat = night.chat
    page.keyboard.type("gh")
    expect(page.locator(f"#{chat}")).to_contain_text("Why is the mean off?")
    check_page(page)
    page.locator(f"#{chat} a").click()
    expect(page.locator(".exchange .remark")).to_contain_text(HOSTILE)
    expect(page.locator(".call summary b")).to_have_text(["Read", "Run"])
    expect(page.locator(".call.bad")).to_contain_text("exit 3")
    expect(page.locator(".markdown strong")).to_have_text("Divided")
    check_page(page)
