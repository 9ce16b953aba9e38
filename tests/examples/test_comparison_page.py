"""The page of the rollout example, in Debian's Chromium with no network."""

import shutil
from contextlib import contextmanager

import pytest
from divfree.compare import compare
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is missing; ./run test-all installs it"
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=chromium, args=[no_hosts])


@contextmanager
def opened(browser, path):
    """Yields the page, and a list of whatever it logs, throws or asks for."""
    events = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("request", lambda sent: sent.url == path.as_uri() or events.append(sent.url))
        page.goto(path.as_uri())
        yield page, events


@pytest.fixture
def folder(shortened, output):
    shortened("rollout")
    return output / "rollout/0"


def column(page, number):
    return page.locator(f"tbody tr > :nth-child({number})").all_inner_texts()


def test_the_page_shows_the_verdicts_and_the_curves(browser, folder):
    with opened(browser, folder / "comparison.html") as (page, events):
        assert column(page, 1) == ["Raw", "Penalised", "Corrected", "Reference"]
        assert column(page, 2) == ["violation", "violation", "pass", ""]
        titles = set(page.locator("figcaption b").all_inner_texts())
        assert {"Drift of mass", "Error of the flow", "Energy spectrum", "Enstrophy"} < titles

        energy = page.locator("figure", has=page.get_by_text("Kinetic energy", exact=True))
        curves = [energy.locator(f".model-{k}").last for k in range(4)]
        assert all(curve.bounding_box()["width"] > 200 for curve in curves)
        page.get_by_label("Raw").uncheck()
        assert [curve.is_visible() for curve in curves] == [False, True, True, True]

        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert events == []


def test_a_name_stays_text(browser, folder, tmp_path):
    names = ["<b>=1+1", "$x_1$ & 50%", "<img src=x onerror=alert(1)>"]
    reports = [folder / f"{model}_density.json" for model in ("raw", "penalised", "corrected")]
    compare(reports, [tmp_path / "page.html"], names=names)
    with opened(browser, tmp_path / "page.html") as (page, events):
        assert column(page, 1) == names
        assert page.locator("nav label").all_inner_texts() == [*names, "Reference"]
        assert page.locator("table b, nav b, img").count() == 0 and events == []


def test_a_page_that_needs_another_file_would_be_noticed(browser, folder, tmp_path):
    spoilt = tmp_path / "page.html"
    spoilt.write_text((folder / "comparison.html").read_text() + '<img src="missing.png">')
    with opened(browser, spoilt) as (_, events):
        assert any("missing.png" in event for event in events)
