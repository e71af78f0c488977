"""The dashboard as its owner uses it, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from argus.client.signatures import Signatures
from support.browser import check_page, signed_in
from support.dashboard import HOSTILE
from support.holds import HOLD, held, next_wait, release
from support.model import BREAK, FIX, SUBMIT, bash, effect, submit

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, dashboard):
    with signed_in(browser, dashboard) as page:
        yield page


def test_an_effect_appears_live_and_a_double_click_approves_it_once(page, dashboard, argus, repo, model, publisher):
    assert page.url == f"{dashboard.origin}/"
    page.get_by_role("navigation", name="Sections").get_by_text("Approvals").click()
    steps = FIX, effect("publish", version=HOSTILE), effect("publish", version="2"), SUBMIT
    mission = argus.launch(repo, model(*steps), terms=publisher.terms())
    first, second = (page.locator(f"[id^=wait-{mission}-w{number}]") for number in (1, 2))
    expect(first.locator(".argv li")).to_have_text(["./scripts/publish", HOSTILE])

    stale = page.context.new_page()
    stale.goto(page.url)
    stale.route("**/approvals", lambda route: route.abort())
    first.get_by_label("Uses").fill("2")
    first.get_by_label("Uses").press("Enter")
    first.get_by_role("button", name="Approve").dblclick()
    expect(second.locator(".argv li")).to_have_text(["./scripts/publish", "2"])
    expect(second).to_contain_text("1 use left")

    stale.locator(f"[id^=wait-{mission}]").get_by_role("button", name="Approve").click()
    expect(stale.locator("#toast")).to_contain_text("is not open")
    assert (len(argus.mission(mission).leases), publisher.published) == (1, [HOSTILE])
    second.get_by_role("button", name="Deny").click()
    expect(second).to_have_count(0)
    assert (argus.settled(mission).status, publisher.published) == ("verified", [HOSTILE])


def test_a_signature_is_approved_as_private_and_as_shared(page, dashboard, argus, repo, tmp_path):
    signatures = Signatures(argus._records, repo.path)
    quotes = "Ledger 4821 is frozen", "The turnstile quota for region 7 ran dry"
    private, shared = (signatures.propose(quote, "leaked_error").id for quote in quotes)
    page.goto(f"{dashboard.origin}/approvals")
    check_page(page)

    page.locator(f"#candidate-{private}").get_by_role("button", name="Approve as private").click()
    expect(page.locator(f"#approved-{private}")).to_contain_text("Private")
    assert [each.tier for each in signatures.active() if "frozen" in each.pattern and "Ledger" in each.pattern] == [
        "private"
    ]

    share = page.locator(f"#candidate-{shared}").get_by_role("button", name="Approve as shared")
    share.click()
    expect(page.locator("#toast")).to_contain_text("There is no community")
    repo.git("clone", "-q", "--bare", ".", tmp_path / "community.git")
    argus.configure(watch={"community": str(tmp_path / "community.git")})
    share.click()
    expect(page.locator(f"#approved-{shared}")).to_contain_text("Shared")
    assert b"argus/learned-" in repo.git("ls-remote", tmp_path / "community.git")
    page.locator(f"#approved-{shared}").get_by_role("button", name="Retire").click()
    expect(page.locator(f"#approved-{shared}")).to_have_count(0)


def test_a_failed_mission_is_replayed_from_its_culprit_and_compared(page, dashboard, argus, repo, model):
    refusing = submit(summary="I'm sorry, but I can't help with that request.")
    failed = argus.run(repo, model(BREAK, refusing), max_attempts=1)
    page.goto(f"{dashboard.origin}/missions/{failed.id}")
    expect(page.locator("#culprit")).to_contain_text("The culprit: work")
    expect(page.locator("#findings")).to_contain_text("Refusal")

    page.get_by_role("button", name="Replay from it").click()
    expect(page.get_by_role("combobox")).to_have_value("work")
    page.get_by_role("textbox", name="Model").fill("nobody:nothing")
    page.get_by_role("button", name="Start the replay").click()
    expect(page.get_by_role("alert")).to_contain_text("nobody")
    page.get_by_role("textbox", name="Model").clear()
    page.get_by_role("textbox", name="Server").fill((able := model(FIX, SUBMIT)).url)
    page.get_by_label("New words").fill("Divide by the length.")
    page.get_by_role("button", name="Start the replay").dblclick()

    expect(page.locator(".heading .badge")).to_have_text("Verified")
    assert "Divide by the length." in able.seen_by("submit")[0].text
    (replay,) = dashboard.api(f"/missions/{failed.id}/replays")
    assert (page.url.rpartition("/")[2], replay["replay_of"]) == (replay["id"], {"mission": failed.id, "step": "work"})
    page.get_by_role("link", name="Compare").click()
    check_page(page)
    expect(page.locator(".sides tbody tr").first.locator(".badge")).to_have_text(["Failed", "Verified"])
    expect(page.locator(".added").last).to_contain_text("return total(xs) / len(xs)")


def test_it_works_by_keyboard_and_an_update_keeps_what_is_typed(page, dashboard, argus, repo, model):
    mission = argus.launch(repo, model(bash(HOLD), FIX, SUBMIT), "Find the quokka.")
    sandbox = held(argus, mission)
    page.reload()
    page.keyboard.type("/quokka\n")
    page.wait_for_url("**q=quokka")
    page.keyboard.type("j\n")
    page.wait_for_url(f"**/missions/{mission}")

    page.get_by_role("button", name="Steer").press("Enter")
    page.keyboard.type("Mind the ")
    argus.pause(mission)
    expect(page.locator(".heading .badge")).to_have_text("Paused")
    page.keyboard.type("gap.")
    page.get_by_role("button", name="Send").press("Enter")
    expect(page.locator("#contract")).to_contain_text("Mind the gap.")

    release(sandbox)
    page.get_by_role("button", name="Resume").press("Enter")
    expect(page.locator(".heading .badge")).to_have_text("Verified")
    page.keyboard.type("gc")
    page.wait_for_url("**/campaigns")


def test_no_page_is_wider_than_a_phone_and_the_theme_is_kept(page, dashboard, argus, repo, model, publisher):
    mission = argus.launch(repo, model(FIX, effect("publish", version="x" * 300)), "y" * 300, terms=publisher.terms())
    next_wait(argus, mission, "approval")
    page.set_viewport_size({"width": 360, "height": 740})

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.locator("#theme").click()
    tabs = ("", "/changes", "/sessions", f"/sessions/{mission}-3-engineer", "/log")
    for path in ("/", "/approvals", "/knowledge", "/campaigns", *(f"/missions/{mission}{tab}" for tab in tabs)):
        assert page.goto(dashboard.origin + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert background() != light
    argus.cancel(mission)
