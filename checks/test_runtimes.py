"""One sender, trained on real cells, in every runtime that has an example."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import tifffile
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
CALLERS = ROOT / "examples" / "runtimes"


def output(*command, cwd=ROOT, **environment):
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def prepare(escell, lung, folder, *options, every=1):
    """Train, export for each target, and write cells of which some lack values."""
    escell("train", lung, "--label", "Phenotype", "--out", folder / "run", *options)
    for target, name in {"onnxruntime": "sender", "opencv": "opencv", "onnx-go": "onnx-go"}.items():
        escell("export", folder / "run", "--target", target, "--out", folder / f"{name}.onnx")
        onnx.checker.check_model(folder / f"{name}.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "sender.onnx")
    cells = pd.read_csv(lung)[json.loads(session.get_modelmeta().custom_metadata_map["escell.features"])][::every]
    cells = cells.mask(np.random.default_rng(0).random(cells.shape) < 0.01)
    cells.to_csv(folder / "cells.tsv", sep="\t", index=False, na_rep="NaN")
    cells.assign(note="text").iloc[:, ::-1].to_csv(folder / "cells.csv", index=False)  # Callers must go by name.
    symbols, scores = session.run(["symbol", "scores"], {"features": cells.to_numpy("float32")})

    def agrees(text, want=symbols):
        got, rows = np.array(text.split(), int), scores.reshape(-1, scores.shape[-1])
        assert got.shape == (want.size,) and len(set(got)) > 1
        at = np.arange(len(got))
        np.testing.assert_allclose(rows[at, got], rows[at, want.ravel()], atol=1e-3)  # Only a tie may differ.

    return SimpleNamespace(folder=folder, cells=folder / "cells.csv", agrees=agrees)


@pytest.fixture(scope="module")
def case(escell, lung, tmp_path_factory):
    case = prepare(escell, lung, tmp_path_factory.mktemp("runtimes"), "--steps", 300)
    escell("encode", case.folder / "run", case.cells, "--out", case.folder / "ours.csv")
    case.agrees = functools.partial(case.agrees, want=pd.read_csv(case.folder / "ours.csv")["symbol"].to_numpy())
    return case


def in_opencv(installed, version, case):
    path = str(installed / f"opencv-{version}")
    return output(
        sys.executable, CALLERS / "opencv/encode.py", case.folder / "opencv.onnx", case.cells, PYTHONPATH=path
    )


@pytest.fixture(scope="module")
def in_onnx_go(tmp_path_factory):
    program = tmp_path_factory.mktemp("onnxgo") / "onnxgo"
    output("go", "build", "-o", program, "./examples/runtimes/onnxgo")
    return lambda case: output(program, case.folder / "onnx-go.onnx", case.cells)


def test_python(case):
    case.agrees(output(sys.executable, CALLERS / "python/encode.py", case.folder / "sender.onnx", case.cells))


def test_node(case, installed):
    modules = str(installed / "node" / "node_modules")
    case.agrees(output("node", CALLERS / "node/encode.cjs", case.folder / "sender.onnx", case.cells, NODE_PATH=modules))


def test_java(case, installed):
    jars = f"{installed}/java/*:{installed}/gson/*"
    case.agrees(output("java", "-cp", jars, CALLERS / "java/Encode.java", case.folder / "sender.onnx", case.cells))


def test_browser(case, installed):
    shutil.copy(CALLERS / "web/index.html", case.folder)
    (case.folder / "node_modules").symlink_to(installed / "node" / "node_modules")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=case.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.set_input_files("input", case.cells)
        text = page.wait_for_selector("#symbols:not(:empty)").text_content()
        server.shutdown()
    case.agrees(text)


def test_bioimageio(escell, case, installed):
    for _ in range(2):  # It replaces its own package.
        escell("export", case.folder / "run", "--target", "bioimageio", "--out", case.folder / "model.zip")
    assert_valid_package(installed, case.folder / "model.zip")


def assert_valid_package(installed, package):
    test = "import sys, bioimageio.core as c; s = c.test_model(sys.argv[1]); assert s.status == 'passed', s.format_md()"
    paths = {"PYTHONPATH": str(installed / "bioimageio"), "BIOIMAGEIO_CACHE_PATH": str(package.parent / "cache")}
    output(sys.executable, "-c", test, package, **paths)


@pytest.mark.parametrize("version", ["4.6", "4.11", "5"])
def test_opencv(case, installed, version):
    case.agrees(in_opencv(installed, version, case))


def test_onnx_go(case, in_onnx_go):
    case.agrees(in_onnx_go(case))


@pytest.mark.parametrize("options", [("--preset", "paper-informed"), ("--set", "length=2")], ids=lambda o: o[1])
def test_other_senders(escell, lung, tmp_path, installed, in_onnx_go, options):
    case = prepare(escell, lung, tmp_path, "--steps", 100, *options, every=20)
    for version in ["4.6", "5"]:
        case.agrees(in_opencv(installed, version, case))
    case.agrees(in_onnx_go(case))


def test_a_sender_of_pixels_in_opencv(escell, data, tmp_path, installed):
    """The export has itself run the file for onnx-go in that runtime."""
    folder = data / "images/cytomapper_pancreas"
    slide = [folder / "E34_imc.tiff", "--mask", folder / "E34_mask.tiff", "--patch", 12]
    escell("train", *slide, "--steps", 20, "--test-fraction", 0, "--out", tmp_path / "run")
    for target in ("opencv", "onnx-go"):
        escell("export", tmp_path / "run", "--target", target, "--out", tmp_path / f"{target}.onnx")
    escell("export", tmp_path / "run", "--target", "bioimageio", "--out", tmp_path / "model.zip")
    assert_valid_package(installed, tmp_path / "model.zip")
    planes = np.concatenate([tifffile.imread(slide[0]), tifffile.imread(slide[2])[None] % 2]).astype("f4")
    patches = np.array([planes[:, y : y + 12, x : x + 12] for y in range(0, 88, 11) for x in range(0, 88, 11)])
    np.save(tmp_path / "patches.npy", patches)
    (scores,) = onnxruntime.InferenceSession(tmp_path / "run/sender.onnx").run(["scores"], {"features": patches})
    for version in ("4.6", "4.11", "5"):
        call = [sys.executable, CALLERS / "opencv/encode.py", tmp_path / "opencv.onnx", tmp_path / "patches.npy"]
        got = np.array(output(*call, PYTHONPATH=str(installed / f"opencv-{version}")).split(), int)
        np.testing.assert_allclose(scores[np.arange(len(scores)), got], scores.max(1), atol=1e-3)
        assert len(set(got)) > 1
