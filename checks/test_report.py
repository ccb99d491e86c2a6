"""Reports in headless Chromium. The pages are the demo's, and the awkward ones of workflow/internal/report's tests."""

import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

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
        assert drawing.tag == SVG + "svg" and drawing.findall(f".//{SVG}path")
        # A map's key, which the page hides, is inside the saved picture.
        top = float(drawing.find(SVG + "g").get("transform").split()[1].rstrip(")"))
        labels = drawing.findall(f"{SVG}g/{SVG}text") + drawing.findall(f"{SVG}g/{SVG}g[@data-key]/{SVG}text")
        assert top + max(float(text.get("y")) for text in labels) < float(drawing.get("height"))
        if name == "cohort":
            texts = [text.text for text in drawing.iter(SVG + "text")]
            assert texts[0] == figure.locator("h3").inner_text() and texts[-1] == "cohort.csv · Simulated data"


def test_the_legend_picks_out_cells(visit):
    page = visit("cohort")

    def shown():
        return set(page.locator(".map path[data-name]:not(.faded)").evaluate_all("all => all.map(p => p.dataset.name)"))

    everything = shown()
    page.click(".legend .name:text-is('CD20')")
    assert shown() == {name for name in everything if name.startswith("CD20/")} != set()
    page.click(".legend [data-name='CD3/1']")
    assert shown() == {"CD3/1"}
    with page.expect_download() as saved:
        page.locator(".chart:has(.map) .save").first.click()
    drawing = ET.parse(saved.value.path()).getroot()
    assert "Picked out: CD3/1" in drawing.itertext()
    assert {p.get("data-name") for p in drawing.iter(SVG + "path") if not p.get("opacity")} == {"CD3/1", None}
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


@pytest.mark.parametrize("name", ["cohort", "long"])
def test_print_drops_no_column(visit, name):
    page = visit(name)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    on_screen = set(page.locator("th:visible").all_inner_texts())
    page.emulate_media(media="print")
    assert set(page.locator("th:visible").all_inner_texts()) == on_screen
    assert page.locator(".part").count() > 1


def tables(page):
    """Return the page's tables by their titles, or else by their sections'."""
    found = page.locator(".scroll table").evaluate_all("""all => all.map(table => [
        (table.closest("figure").querySelector("h3") ?? table.closest("section").querySelector("h2")).textContent,
        [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))])""")
    return {title: pd.DataFrame(rows[1:], columns=rows[0]) for title, rows in found}


def numbers(column):
    return column.str.replace(r"[,%<]", "", regex=True).replace("–", "nan").astype(float).to_numpy()


def test_every_figure_agrees_with_the_cells_before_and_after_an_edit(escell, visit, pages, tmp_path):
    random, kinds = np.random.default_rng(0), ["plain", "T", "Tc", "B", "stained"]
    markers = ["CD3", "CD8", "CD20", "CK", "CD68"]
    cells = pd.DataFrame(random.lognormal(0, 0.4, (6000, 5)), columns=markers)
    cells["sample"], kind = random.choice(list("abcde"), 6000), random.choice(kinds, 6000)
    kind[(kind == "stained") & (cells["sample"] != "c")] = "plain"
    for marker, bright in {"CD3": ["T", "Tc"], "CD8": ["Tc"], "CD20": ["B"], "CK": ["stained"]}.items():
        cells.loc[np.isin(kind, bright), marker] *= 12
    cells["label"] = pd.Series(kind).replace({"Tc": "T", "stained": "plain"})
    cells.loc[::15, "label"] = random.choice(["plain", "T", "B"], 400)
    cells.to_csv(tmp_path / "cells.csv", index=False)
    run = tmp_path / "run"
    options = "--label", "label", "--group", "sample", "--symbols", 12, "--steps", 300
    escell("train", tmp_path / "cells.csv", *options, "--out", run)
    said, lexicon = pd.read_csv(run / "symbols.csv"), pd.read_csv(run / "lexicon.csv")

    for edited in (False, True):
        if edited:
            cytotoxic = said.symbol[kind == "Tc"].mode()[0]
            lexicon.loc[cytotoxic, "phenotype"] = "B"
            lexicon.loc[lexicon.phenotype == "T", "word"] = "Helper"
            lexicon.to_csv(run / "lexicon.csv", index=False)
            escell("report", run)
            said["word"], said["phenotype"] = (lexicon[name][said.symbol].to_numpy() for name in ("word", "phenotype"))
        shutil.copy(run / "report.html", pages / "true.html")
        page, test = visit("true"), said[said.split == "test"]
        shown = tables(page)

        words = shown["Symbols"]
        assert dict(zip(words.Word, numbers(words.Cells), strict=True)) == said.word.value_counts().to_dict()
        purity = (test.label == test.phenotype).groupby(test.word).mean().reindex(words.Word)
        np.testing.assert_allclose(numbers(words.Purity), 100 * purity, atol=0.11)
        means = shown["Lexicon"]
        np.testing.assert_allclose(numbers(means.CD8), cells.CD8.groupby(said.word).mean()[means.Symbol], rtol=0.01)

        counts = shown["Counts"]
        assert list(numbers(counts.Called)) == list(test.phenotype.value_counts()[counts.Phenotype])
        f1 = f1_score(test.label, test.phenotype, average="macro")
        assert page.inner_text(".keys .value >> nth=0") == f"{100 * f1:.1f}%"
        majorities = shown["Each phenotype's majority symbol"]
        fractions = pd.crosstab(test.label, test.word, normalize="index").max(axis=1)[majorities.Phenotype]
        np.testing.assert_allclose(numbers(majorities["Majority fraction"]), 100 * fractions, atol=0.11)

        populations = shown["Distinct populations"]
        found = json.loads((run / "run.json").read_text())["findings"]["populations"]
        own = [said[said.symbol.isin(p["symbols"])] for p in found]
        assert list(numbers(populations.Cells)) == [len(part) for part in own]
        shares = [100 * len(part) / said.phenotype.isin(part.phenotype).sum() for part in own]
        np.testing.assert_allclose(numbers(populations["Share of the family"]), shares, atol=0.11)
        assert set(populations.Samples) == {"5 of 5", "only c"}
        for sentence in page.locator("p:has-text('No gap was found')").all_inner_texts():
            whole = sentence.split(": ")[1][:-1].split(", ")
            assert not set(whole) & set(" and ".join(populations.Family).split(" and "))

        largest = pd.crosstab(said.word, said["sample"], normalize="index").max(axis=1)
        marks = shown["Words that only mark one sample"]
        np.testing.assert_allclose(numbers(marks["Share of the word's cells"]), 100 * largest[marks.Word], atol=0.11)
        assert largest[marks.Word].min() >= 0.9
