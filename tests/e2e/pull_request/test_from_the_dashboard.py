import pytest
from playwright.sync_api import expect

from support.browser import signed_in
from support.dashboard import serving

pytestmark = pytest.mark.forge


def test_a_request_is_opened_from_the_review_page_and_then_cannot_be_discarded(hosted, argus, browser):
    view = hosted.run(pr=False)
    with serving(argus.path) as dashboard, signed_in(browser, dashboard) as page:
        page.goto(f"/missions/{view.id}/review")
        page.get_by_role("button", name="Open a pull request").click()
        page.get_by_role("button", name="Push and open it").click()
        expect(link := page.get_by_role("link", name="pull request 1, open")).to_be_visible()
        expect(page.locator("#notices")).to_contain_text("The pull request goes to main")

        [request] = hosted.api("pulls")
        assert (request["html_url"], request["head"]["sha"]) == (link.get_attribute("href"), view.commit)
        assert "has a pull request" in dashboard.post(f"/missions/{view.id}/discard").json()["error"]
