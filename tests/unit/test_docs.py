"""The manual points only to what is there."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_page_and_a_heading(page):
    links = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8"))]
    targets = [(page.parent / path if path else page, anchor) for path, _, anchor in links]
    assert [each for each in targets if not each[0].exists() or (each[1] and each[1] not in anchors(each[0]))] == []


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_that_guide_a_contributor_exist(page):
    named = re.findall(
        r"`((?:argus|workflows|activities|verifiers|temporal|tests)/[\w/.]*)`", (ROOT / page).read_text()
    )
    assert {path for path in named if not (ROOT / path).exists()} <= {"verifiers/checks/size.py"}
    assert len(named) > 10
