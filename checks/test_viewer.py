"""The viewer and the SVG figure of a simulated slide with 48 channels, used as a reader would."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tifffile
from playwright.sync_api import expect
from skimage.io import imread

CHANNELS = [f"DAPI {i}" for i in range(14)] + [f"M{i}" for i in range(32)] + ["CD3", "CD20"]
T_CELL = "T細胞 <&> of the invasive margin, a name longer than a line"


@pytest.fixture(scope="module")
def folder(escell, tmp_path_factory):
    folder, (y, x) = tmp_path_factory.mktemp("viewer"), np.indices((240, 300))
    mask = np.where(np.hypot(y % 20 - 10, x % 20 - 10) < 8, y // 20 * 15 + x // 20 + 1, 0).astype("uint16")
    planes = np.random.default_rng(0).normal(100, 10, (48, *mask.shape))
    planes[:14] += 900 * (mask > 0)
    planes[-2:] += [600 * (mask % 2), 600 * (mask > 0) * (1 - mask % 2)]
    tifffile.imwrite(folder / "a.tif", planes.astype("u2"), imagej=True, metadata={"axes": "CYX", "Labels": CHANNELS})
    tifffile.imwrite(folder / "mask.tif", mask)
    ids = np.arange(1, 181)
    pd.DataFrame({"cell": ids, "label": np.where(ids % 2, T_CELL, "B")}).to_csv(folder / "known.csv", index=False)
    slide = ["a.tif", "--mask", "mask.tif"]
    escell("measure", *slide, "--out", "cells.csv", cwd=folder)
    escell("train", "cells.csv", "--labels", "known.csv", "--features", "CD* mean", "--out", "run", cwd=folder)
    escell("overlay", "run", *slide, "--show", "DAPI 0,CD3", "--out", "a.html", cwd=folder)
    for name in ("a.svg", "a.png"):
        escell("overlay", "run", *slide, "--zoom", 2, "--pixel-size", 0.5, "--out", name, cwd=folder)
    return folder


@pytest.fixture
def page(browser, folder):
    page, faults = browser.new_page(viewport={"width": 640, "height": 480}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((folder / "a.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("180 cells")
    yield page
    page.close()
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_keys_read_and_correct_a_cell_whose_label_trains(page, folder, escell):
    box = page.locator("#map").bounding_box()
    assert box["height"] == 480 and box["width"] > 400
    press(page, "Tab", "Enter", "n")
    expect(page.locator("#tip")).to_contain_text("Cell 84 ")
    assert {"CD3", "CD20"} <= set(page.locator("#tip .marker .name").all_inner_texts())
    assert "DAPI" not in page.inner_text("#tip")
    press(page, "c")
    page.keyboard.type('=odd, "one"\n')
    expect(page.locator("#tip")).to_contain_text("(corrected)")
    press(page, "n", "c")
    page.keyboard.type("b\n")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels (2 corrected)").click()
    download.value.save_as(folder / "labels.csv")
    labels = pd.read_csv(folder / "labels.csv", index_col="cell")["label"]
    assert len(labels) == 180 and list(labels[[83, 84, 85]]) == [T_CELL, '\'=odd, "one"', "B"]
    escell("train", "cells.csv", "--labels", "labels.csv", "--steps", 20, "--out", "again", cwd=folder)


def test_the_symbols_are_a_few_tabs_away(page):
    press(page, *["Tab"] * 5)
    expect(page.locator("#symbols button").first).to_be_focused()
    page.get_by_role("radio", name="Phenotypes").check()
    expect(page.locator("#symbols .name")).to_have_text(["B", T_CELL])


def test_channels_are_found_ranged_and_reset(page, tmp_path):
    def brightness():
        """Of the middle of a T cell."""
        page.wait_for_timeout(300)
        page.screenshot(path=tmp_path / "shot.png")
        return imread(tmp_path / "shot.png")[236:244, 210:218, :3].max(2).mean()

    page.evaluate("viewer.then(v => { v.map.setView([110, 150], 2, {animate: false}); })")
    page.get_by_role("checkbox", name="DAPI 0").uncheck()
    page.get_by_role("checkbox", name="Labels").uncheck()
    page.get_by_role("searchbox").fill("cd 3")
    expect(page.locator(".channel:visible")).to_have_count(1)
    before = brightness()
    page.locator("#symbols button", has_text=T_CELL).first.click()
    assert before > 200 and abs(brightness() - before) < 1  # Picking leaves the stain as it is.
    page.get_by_role("spinbutton", name="High value of CD3").fill("1400")
    assert 0.4 < brightness() / before < 0.6
    page.get_by_role("slider", name="Low of CD3").fill("0")
    lowest = tifffile.imread(Path(page.url.removeprefix("file://")).with_suffix(".tif"))[-2].min()
    expect(page.get_by_role("spinbutton", name="Low value of CD3")).to_have_value(str(lowest))
    page.get_by_role("button", name="Reset CD3").click()
    assert abs(brightness() - before) < 1


def test_the_svg_is_the_png_with_its_text_whole(browser, folder):
    text = " ".join(node.text for node in ElementTree.parse(folder / "a.svg").iterfind(".//{*}text"))
    assert all(word in text for word in T_CELL.split())
    want = imread(folder / "a.png")[..., :3].astype(int)
    page = browser.new_page(viewport={"width": want.shape[1], "height": want.shape[0]})
    page.goto((folder / "a.svg").as_uri())
    page.screenshot(path=folder / "shot.png")
    assert np.abs(imread(folder / "shot.png")[..., :3] - want).mean() < 6
