import shutil

import pytest
from report.made_runs import drifting, make_sweep

from qabandit.report import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# An A4 page inside the browser's default margins.
PAPER = 718
OUTSIDE = """() => [...document.querySelectorAll("th, td, img, pre, h1, article")]
    .filter(each => each.checkVisibility())
    .filter(each => each.getBoundingClientRect().right > innerWidth + 1 || each.getBoundingClientRect().left < -1)
    .map(each => each.outerHTML.slice(0, 80))"""
BRIGHTNESS = """(element, property) => {
    const [red, green, blue] = getComputedStyle(element)[property].match(/\\d+/g);
    return (+red + +green + +blue) / 3 }"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    def outcome(cell):
        return {
            "after": 0.6 if cell["learner"] == "online" else 0.8,
            **drifting(fall=9 * (cell["learner"] == "online")),
        }

    axes = {"backbone.model": ["small-reader", "a-larger-reader"], "learner": ["online", "likelihood"], "seed": [0, 1]}
    sweep = make_sweep(tmp_path_factory.mktemp("a sweep #1"), axes, outcome)
    write_report([sweep / "cells/cell-3"], sweep / "cells/cell-3/report.html")
    write_report([sweep], sweep.parent / "all.html")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page(), (sweep.parent / "all.html").as_uri()


@pytest.fixture
def opened(tab):
    def opened(width, media="screen", color_scheme="light"):
        page, address = tab
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media, color_scheme=color_scheme)
        page.goto(address)
        return page

    return opened


def test_on_a_phone_every_verdict_is_on_the_screen(opened):
    page = opened(390)
    assert page.locator("#results .verdict:visible").all_text_contents() == ["mixed", "lost", "better", "won"] * 2
    assert page.evaluate(OUTSIDE) == [] and page.evaluate("document.documentElement.scrollWidth") == 390


def test_on_paper_nothing_is_cut_off_or_closed(opened):
    assert not opened(PAPER).locator("#method p").evaluate("text => text.checkVisibility()")
    page = opened(PAPER, "print", "dark")
    assert page.locator("details > :not(summary)").evaluate_all("all => all.every(each => each.checkVisibility())")
    assert page.evaluate(OUTSIDE) == []
    assert page.locator("body").evaluate(BRIGHTNESS, "color") < 60


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_readers(opened, scheme):
    page = opened(1280, color_scheme=scheme)
    text, paper = (page.locator("body").evaluate(BRIGHTNESS, name) for name in ("color", "backgroundColor"))
    assert (text - paper if scheme == "dark" else paper - text) > 180
    assert ("invert" in page.locator("img").first.evaluate("img => getComputedStyle(img).filter")) == (scheme == "dark")


def test_a_cell_that_has_a_page_is_linked(opened):
    page = opened(1280)
    assert page.get_by_role("link").all_text_contents() == ["cell-3"]
    page.get_by_role("link").click()
    assert "F1 changed by +40.0" in page.locator("h1").text_content()
