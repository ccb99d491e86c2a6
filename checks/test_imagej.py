"""The jar for ImageJ, and the Java binding inside it, against the real net.imagej:ij."""

import os
import re
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

ROOT = Path(__file__).parent.parent
CHANNELS = ["DAPI", "CD3", "CD20", "CD68", "Claudin1"]
CLASSES = {"CD3": "T cell", "CD20": "B cell", "CD68": "Macrophage", "Claudin1": "Épithélium"}
JAVA = ["java", "-XX:TieredStopAtLevel=1"]


def run(*command, cwd=None, status=0, **variables):
    variables = os.environ | {"LC_ALL": "C.UTF-8"} | variables
    done = subprocess.run([*map(str, command)], cwd=cwd, env=variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory, library):
    """A folder with the jar among its plugins."""
    folder = tmp_path_factory.mktemp("imagej")
    (folder / "plugins").mkdir()
    run(ROOT / "hosts/imagej/build", folder / "plugins/escell_.jar", ESCELL_LIBRARY=str(library))
    return folder


@pytest.fixture(scope="module")
def ij():
    return run(ROOT / "sdk/java/fetch", "net.imagej:ij:1.54p").strip()


@pytest.fixture(scope="module")
def macro(home, ij):
    """Run a macro with no display."""

    def call(text, status=0):
        (home / "macro.ijm").write_text(f'dir = "{home}/";\n{text}')
        program = ["-cp", f"{ij}:plugins/escell_.jar", "escell.imagej.Headless"]
        return run(*JAVA, f"-Duser.home={home}", *program, "macro.ijm", cwd=home, status=status, DISPLAY="")

    return call


@pytest.fixture(scope="module")
def truth(home, escell):
    """The demo's cells, and rois.zip, whose groups mark twenty of each class by a point."""
    escell("demo", "--steps", 1, "--out", home / "demo")
    cells = pd.read_csv(home / "demo/simulated-cells.csv", index_col="cell")
    labels = pd.read_csv(home / "demo/simulated-labels.csv", index_col="cell").label
    cells["label"] = labels.map(CLASSES).fillna("Other")
    with zipfile.ZipFile(home / "rois.zip", "w") as archive:
        for group, name in enumerate([*CLASSES.values(), "Other"], 1):
            picked = cells[cells.label == name].sample(20, random_state=0)
            archive.writestr(f"{group}.roi", point_roi(picked[["x", "y"]].round().to_numpy(int), group))
    return cells


def point_roi(points, group):
    """A multi-point ROI in the format of ij.io.RoiDecoder."""
    (left, top), (right, bottom) = points.min(0), points.max(0) + 1
    header = struct.pack(">4shBx4hH42xi", b"Iout", 228, 10, top, left, bottom, right, len(points), 64 + 4 * len(points))
    return header + (points - [left, top]).T.astype(">i2").tobytes() + struct.pack("30xB33x", group)


@pytest.fixture(scope="module")
def recorded(home, ij, truth, display):
    """The macro of a training in a real window, which wrote the folder run."""
    user = ROOT / "checks/testdata/ImageJUser.java"
    return run(*JAVA, f"-Duser.home={home}", f"-Dplugins.dir={home}", "-cp", ij, user, cwd=home, DISPLAY=display)


def test_the_recorded_macro_trains_the_same_model_headless(home, macro, recorded, truth):
    options = re.findall(r'^run\("Train on ROI Groups...", "(.*/run.*)"\);$', recorded, re.MULTILINE)[-1]
    options = re.sub(r"rois=\[\] ?", "", options.replace("/run", "/again")) + f" rois={home}/rois.zip"
    training = f'run("Train on ROI Groups...", "{options}");'
    macro(f'run("Open Simulated Colon"); {training} saveAs("Results", dir + "a.csv");')
    assert (home / "again/sender.onnx").read_bytes() == (home / "run/sender.onnx").read_bytes()
    got, want = pd.read_csv(home / "a.csv", index_col="Cell"), pd.read_csv(home / "run/symbols.csv", index_col="cell")
    assert list(got.Word) == list(want.word) and (got.Phenotype == truth.label).mean() > 0.85
    assert want.label.count() == 100 and (want.label.dropna() == truth.label[want.label.notna()]).all()


@pytest.fixture(scope="module")
def slide(home, truth):
    """The macro that opens the demo's tissue, twice as bright and with its channels in another order."""
    pixels, mask = (tifffile.imread(home / "demo" / name) for name in ("simulated.ome.tif", "simulated-mask.tif"))
    metadata = {"axes": "CYX", "Channel": {"Name": CHANNELS[::-1]}}
    tifffile.imwrite(home / "slide.ome.tif", (pixels[::-1] * 2.0).astype("u2"), ome=True, metadata=metadata)
    tifffile.imwrite(home / "mask.tif", mask.astype("i2"))
    return 'open(dir + "mask.tif"); open(dir + "slide.ome.tif");'


def test_a_slide_is_labelled_as_the_command_does(home, macro, recorded, slide, escell):
    printed = macro(slide + """
        makeOval(900, 900, 9, 9); Roi.setName("mine"); Overlay.addSelection;
        for (i = 0; i < 2; i++) run("Label Slide...", "mask=mask.tif run=" + dir + "run");
        saveAs("Results", dir + "b.csv"); print("parts:", Overlay.size);
    """)
    escell("measure", "slide.ome.tif", "--mask", "mask.tif", "--out", "cells.csv", cwd=home)
    escell("encode", "run", "cells.csv", "--out", "symbols.csv", cwd=home)
    got, want = pd.read_csv(home / "b.csv"), pd.read_csv(home / "symbols.csv")
    assert list(got.Cell) == list(want.cell) and (got.Word == want.word).mean() > 0.999
    np.testing.assert_allclose(got[["X", "Y", "Confidence"]], want[["x", "y", "confidence"]], atol=0.01)
    assert "corrected the staining of CD3 mean" in printed and "parts: 7" in printed


def test_rois_as_cells_and_areas_as_annotations(home, macro):
    """Square cells, of which those on the right are bright. Each half has a group."""
    image = np.random.default_rng(0).poisson(20 + 100 * (np.arange(160) >= 80), (2, 160, 160)).astype("u1")
    tifffile.imwrite(home / "grid.tif", image, imagej=True)
    tifffile.imwrite(home / "grid-mask.tif", np.arange(1, 257, dtype="u2").reshape(16, 16).repeat(10, 0).repeat(10, 1))
    macro("""
        open(dir + "grid-mask.tif"); open(dir + "grid.tif");
        for (g = 1; g <= 2; g++) { makeRectangle(80 * g - 78, 2, 76, 41); Roi.setGroup(g); Overlay.addSelection; }
        run("Train on ROI Groups...", "mask=grid-mask.tif run=" + dir + "grid");
        saveAs("Results", dir + "areas.csv"); Overlay.remove;
        for (i = 0; i < 256; i++) {
            makeRectangle(i % 16 * 10, floor(i / 16) * 10, 10, 10);
            if (i < 64) Roi.setGroup(1 + (i % 16 >= 8));
            Overlay.addSelection;
        }
        run("Train on ROI Groups...", "replace continue=grid run=grid");
        saveAs("Results", dir + "outlines.csv");
    """)
    areas, outlines = pd.read_csv(home / "areas.csv"), pd.read_csv(home / "outlines.csv")
    assert list(areas.Phenotype) == list(outlines.Phenotype) == (["Group 1"] * 8 + ["Group 2"] * 8) * 16
    assert pd.read_csv(home / "grid/symbols.csv").label.count() == 64


@pytest.mark.parametrize(
    "command, options, words",
    [
        ("Label Slide", "mask=nothing", "no open image is called nothing"),
        ("Label Slide", "channels=a,b,c,d,e mask=mask.tif", "DAPI"),
        ("Label Slide", f"channels={','.join(CHANNELS)} mask=mask.tif", "to another channel"),
        ("Train on ROI Groups", "rois=rois.zip mask=mask.tif", "Replace"),
    ],
)
def test_a_refusal_stops_the_macro(macro, recorded, slide, command, options, words):
    printed = macro(f'{slide} run("{command}...", "{options} run=run"); print("went on");', status=1)
    assert words in " ".join(printed.split()) and "went on" not in printed


def test_the_java_example(home, escell, tmp_path):
    printed = run("java", "-cp", home / "plugins/escell_.jar", ROOT / "examples/embed-java/Main.java", tmp_path / "run")
    counts = dict(line.split("\t") for line in printed.splitlines())
    assert list(counts) == ["Other", "T cell"] and 100 < int(counts["T cell"]) < int(counts["Other"])
    escell("report", tmp_path / "run")
