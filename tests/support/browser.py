"""Fixtures for a real Chromium, and an accessibility check by axe-core."""

import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
import pytest

from argus.system.files import write_whole
from support import need

AXE = "axe-core@4.14.1"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    program = need("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET.split(), "--disable-sync"])


@contextmanager
def signed_in(browser, dashboard):
    """It fails the test if a script throws, the policy is broken, or anything is fetched from outside."""
    faults = []
    with browser.new_context(base_url=dashboard.origin, viewport=DESKTOP) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: request.url.startswith(dashboard.origin) or faults.append(request.url))
        page = context.new_page()
        page.goto(dashboard.url)
        yield page
    assert faults == []


@cache
def axe_script():
    """From its makers' package on npm, and then from the cache."""
    file = platformdirs.user_cache_path("argus-ci") / f"{AXE}.js"
    if not file.exists():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([need("npm"), "pack", "--silent", AXE], cwd=folder, check=True, capture_output=True)
            with tarfile.open(next(Path(folder).glob("*.tgz"))) as package:
                write_whole(file, package.extractfile("package/axe.min.js").read())
    return file.read_text("utf-8")


def check_page(page):
    """As it stands, it is accessible and fits a phone, with every tab in sight."""
    assert accessibility_faults(page) == []
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], page.url
    cut_off = "links => links.filter(a => a.getBoundingClientRect().right > innerWidth).map(a => a.innerText)"
    assert page.locator("#top a, .tabs a, .chips a").evaluate_all(cut_off) == [], page.url
    page.set_viewport_size(DESKTOP)


def accessibility_faults(page):
    """By axe's default rules, which are WCAG's A and AA and its own best practices, in both themes."""
    page.evaluate(axe_script())
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        result = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        assert any(each["id"] == "color-contrast" for each in result["passes"])
        found += [
            f"{page.url} ({scheme}): {each['id']} at {node['target']}: {node['failureSummary']}"
            for each in result["violations"]
            for node in each["nodes"][:3]
        ]
    return found
