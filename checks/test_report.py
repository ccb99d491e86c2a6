"""Reports in headless Chromium. The pages are the demo's, and the awkward ones of workflow/internal/report's tests."""

import os
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
SVG = "{http://www.w3.org/2000/svg}"

# The labels that stick out of their drawing.
CLIPPED = """() => [...document.querySelectorAll(".drawing:not(.map) text")].filter(text => {
    const a = text.getBoundingClientRect(), b = text.closest("svg").getBoundingClientRect();
    return a.width && (a.left < b.left - 2 || a.right > b.right + 2 || a.top < b.top - 2 || a.bottom > b.bottom + 2);
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    command = ["go", "test", "./workflow/internal/report", "-run", "RunReports|EveryChart", "-pages", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    subprocess.run([os.environ["ESCELL"], "demo", "--out", folder / "run"], check=True)
    shutil.copy(folder / "run" / "report.html", folder / "demo.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, pages):
    """Open a page. The test fails if the page logs an error or asks for anything outside itself."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.is_navigation_request() or r.url.startswith("blob:") or faults.append(r.url))

    def load(name):
        page.goto((pages / f"{name}.html").as_uri())
        return page

    yield load
    page.close()
    assert not faults


@pytest.mark.parametrize("name", ["demo", "unlabelled", "bare", "large", "long", "markup", "one", "empty", "charts"])
def test_it_fits_a_desktop_and_a_phone(visit, name):
    page = visit(name)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CLIPPED) == []
        assert page.locator(".chart svg:visible").count() == page.locator(".chart").count()


def test_it_explains_its_figures(visit):
    text = visit("demo").inner_text("body")
    for phrase in ("Simulated data", "among 5 cells", "not a classification", "a recall, not a purity", "emergent"):
        assert phrase in text


def test_users_text_stays_text(visit):
    page = visit("markup")
    assert page.evaluate("window.ran") is None
    assert page.locator("script").count() == 1
    assert page.inner_text("h1") == """<script>window.ran=1</script><b x="'&amp;"""
    assert page.locator("img").evaluate("image => image.naturalWidth") == 60


@pytest.mark.parametrize("name", ["cohort", "markup"])
def test_every_figure_saves_as_svg(visit, name):
    page = visit(name)
    for figure in page.locator(".chart").all():
        with page.expect_download() as saved:
            figure.locator(".save").click()
        assert saved.value.suggested_filename.endswith(".svg")
        drawing = ET.parse(saved.value.path()).getroot()
        assert drawing.tag == SVG + "svg" and drawing.findall(SVG + "path")
        # A map's key, which the page hides, is inside the saved picture.
        assert max(float(text.get("y")) for text in drawing.findall(SVG + "text")) < float(drawing.get("height"))


def test_the_legend_picks_out_cells(visit):
    page = visit("cohort")

    def shown():
        return set(page.locator(".map path[data-name]:not(.faded)").evaluate_all("all => all.map(p => p.dataset.name)"))

    everything = shown()
    page.click(".legend .name:text-is('CD20')")
    assert shown() == {name for name in everything if name.startswith("CD20/")} != set()
    page.click(".legend [data-name='CD3/1']")
    assert shown() == {"CD3/1"}
    page.click(".legend [data-name='CD3/1']")
    assert shown() == everything


def test_print_unfolds_the_page(visit):
    page = visit("cohort")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 690, "height": 900})  # A4, within its margins.
    assert page.pdf().startswith(b"%PDF")
    assert page.locator("details:not([open])").count() == page.locator(".save:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 690
    assert page.locator(".scroll").evaluate_all("all => all.every(box => box.scrollHeight <= box.clientHeight + 1)")
