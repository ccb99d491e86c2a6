"""Agents that look at pixels, seen from outside: patches cut by NumPy and run in onnxruntime, and maps of regions."""

import json
import os
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

CHANNELS, CELL, ACROSS = ["DAPI", "CD3"], 10, 20
FEW = ["--steps", 120, "--set", "refit=false", "--set", "training.checks=2", "--threads", 1]


def write_image(path, planes, names=CHANNELS):
    tifffile.imwrite(path, planes.astype(np.float32), ome=True, metadata={"axes": "CYX", "Channel": {"Name": names}})


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    """Two classes with the same pixel values, which no measurement can tell apart: CD3 in the middle or on the rim."""
    folder, random = tmp_path_factory.mktemp("slide"), np.random.default_rng(0)
    y, x = np.mgrid[: CELL * ACROSS, : CELL * ACROSS]
    ring = np.maximum(abs(y % CELL - 4.5), abs(x % CELL - 4.5)).astype(int)
    number = y // CELL * ACROSS + x // CELL
    rim = random.random(ACROSS**2) < 0.5
    stained = np.where(rim[number], (ring == 3) & (np.minimum(abs(y % CELL - 4.5), abs(x % CELL - 4.5)) < 2), ring < 2)
    write_image(
        folder / "image.ome.tif", np.stack([100 * (ring < 4), 300 * stained]) + random.poisson(30, (2, *x.shape))
    )
    tifffile.imwrite(folder / "mask.tif", np.where(ring < 4, 70_000 + 3 * number, 0).astype(np.uint32))
    labels = pd.DataFrame({"cell": 70_000 + 3 * np.arange(ACROSS**2), "kind": np.where(rim, "rim", "middle")})
    labels.sample(frac=1, random_state=0).to_csv(folder / "labels.csv", index=False)
    return folder


def on(slide):
    return [slide / "image.ome.tif", "--mask", slide / "mask.tif"]


@pytest.fixture(scope="module", params=["families", "classification"])
def run(request, escell, slide):
    labels = ["--labels", slide / "labels.csv", "--label", "kind"]
    escell("train", *on(slide), *labels, "--game", request.param, *FEW, "--out", slide / request.param)
    return slide / request.param


def cut(slide, cells, size):
    planes = np.pad(tifffile.imread(slide / "image.ome.tif"), ((0, 0), (size, size), (size, size)))
    mask, patches = np.pad(tifffile.imread(slide / "mask.tif"), size), []
    for cell in cells.itertuples():
        top, left = (int(np.floor(centre)) + 1 - size // 2 + size for centre in (cell.y, cell.x))
        window = np.s_[top : top + size, left : left + size]
        patches.append([*(plane[window] for plane in planes), mask[window] == cell.cell])
    return np.array(patches, np.float32)


def test_pixels_tell_what_measurements_cannot(run):
    record = json.loads((run / "run.json").read_text())
    assert record["scored_on"] == "test" and record["metrics"]["balanced_accuracy"] > 0.9


def test_onnxruntime_gives_the_same_symbols_for_raw_patches(run, slide):
    for agent in ("sender", "receiver"):
        onnx.checker.check_model(run / f"{agent}.onnx", full_check=True)
    sender, receiver = (onnxruntime.InferenceSession(run / f"{agent}.onnx") for agent in ("sender", "receiver"))
    metadata, ours = sender.get_modelmeta().custom_metadata_map, pd.read_csv(run / "symbols.csv")
    assert json.loads(metadata["escell.features"]) == CHANNELS
    patches = cut(slide, ours, json.loads(metadata["escell.patch"])["size"])
    symbols, scores, confidence = sender.run(["symbol", "scores", "confidence"], {"features": patches})
    assert (scores.max(axis=1) - scores[np.arange(len(ours)), ours.symbol] < 1e-3).all()
    np.testing.assert_allclose(confidence, ours.confidence, atol=1e-3)
    if run.name == "classification":
        answers = receiver.run(None, {"symbol": symbols})[0].argmax(axis=1)
        assert len(set(zip(answers, ours.phenotype, strict=True))) == 2
        return
    # A candidate's score does not depend on the others, nor on its place.
    together = receiver.run(None, {"symbol": symbols[:4], "candidates": np.stack([patches[:3]] * 4)})[0]
    alone = receiver.run(None, {"symbol": symbols[:4], "candidates": np.stack([patches[2:3]] * 4)})[0]
    np.testing.assert_allclose(together[:, 2:], alone, atol=1e-3)


def test_encode_eval_and_overlay_agree_on_reordered_channels(run, escell, slide, tmp_path):
    planes = tifffile.imread(slide / "image.ome.tif")
    write_image(tmp_path / "other.ome.tif", planes[[1, 0, 0]], ["cd3", "CD20", "DAPI"])
    other, ours = [tmp_path / "other.ome.tif", "--mask", slide / "mask.tif"], pd.read_csv(run / "symbols.csv")
    escell("encode", run / "sender.onnx", *other, "--out", tmp_path / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), ours.drop(columns="split"))
    escell("overlay", run, *other, "--out", tmp_path / "out.tif")
    assert (tifffile.imread(tmp_path / "out.tif")[ours.y.astype(int), ours.x.astype(int)] == ours.symbol + 1).all()
    joined = ours.merge(pd.read_csv(slide / "labels.csv"))
    scores = json.loads(escell("eval", run, *other, "--labels", slide / "labels.csv", "--json"))
    assert scores["accuracy"] == pytest.approx((joined.phenotype == joined.kind).mean())


@pytest.mark.parametrize("run", ["families"], indirect=True)
def test_wrong_calls_say_what_to_do(run, slide, tmp_path):
    write_image(tmp_path / "bright.ome.tif", 1e4 * tifffile.imread(slide / "image.ome.tif"))
    table, mask = run / "symbols.csv", slide / "mask.tif"
    for words, remedy in [
        (["train", table, "--label", "word", "--features", "confidence", "--sender", "conv"], "train on the image"),
        (["train", table, "--mask", mask], "one image and no table"),
        (["train", *on(slide), "--label", "kind"], "with --labels"),
        (["train", slide / "image.ome.tif", "--labels", slide / "labels.csv"], "with --mask"),
        (["train", *on(slide), "--ignore", "CD4"], "CD3"),
        (["train", *on(slide), "--patch", 1000], "from 4 to 128"),
        (["encode", run, table], "give the image"),
        (["encode", run, slide / "image.ome.tif"], "with --mask"),
        (["encode", run, tmp_path / "bright.ome.tif", "--mask", mask, "--as-is"], "another scale"),
    ]:
        command = [os.environ["ESCELL"], *map(str, words), "--out", tmp_path / "out.csv"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode in (1, 2) and remedy in done.stderr, (words, done.stderr)
        assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("seed", range(3))
def test_segmentation_finds_regions_that_differ_only_in_texture(escell, tmp_path, seed):
    def tissue(seed, fine):
        noise = np.random.default_rng(seed).normal(size=(2, *fine.shape))
        coarse = gaussian_filter(noise, (0, 1.2, 1.2))
        return 100 + 20 * np.where(fine, noise, coarse / coarse.std())

    y, x = np.mgrid[:192, :192]
    stripes, disc = (x + y) // 64 % 2 == 0, np.hypot(x - 96, y - 96) < 70
    write_image(tmp_path / "a.ome.tif", tissue(0, stripes))
    write_image(tmp_path / "b.ome.tif", tissue(1, disc))

    escell("train", tmp_path / "a.ome.tif", "--symbols", 2, "--patch", 8, "--seed", seed, "--out", tmp_path / "run")
    escell("overlay", tmp_path / "run", tmp_path / "b.ome.tif", "--out", tmp_path / "b.tif")
    first, second = tifffile.imread(tmp_path / "run/regions.tif"), tifffile.imread(tmp_path / "b.tif")
    fine = np.bincount(first[stripes]).argmax()
    assert ((first == fine) == stripes).mean() > 0.85 and ((second == fine) == disc).mean() > 0.85
    assert "data:image/png" in (tmp_path / "run/report.html").read_text()


@pytest.mark.parametrize("strides", [1, 2])
def test_windows_match_onnxruntime_in_a_sender_from_pytorch(escell, slide, tmp_path, strides):
    """The sender is trained on our kernels and exported, so symbols.csv is ours and the scores are onnxruntime's."""
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(strides)
    net = nn.Sequential(
        nn.Conv2d(3, 5, (3, 2), strides, (2, 1), (strides, 3 - strides)),
        nn.ReLU(),
        nn.MaxPool2d(3, strides, 1),
        nn.Conv2d(5, 20, 1, bias=False),
        nn.AvgPool2d(3, 2, 1, count_include_pad=strides == 1),
        nn.Flatten(),
    )
    net.append(nn.Linear(net(torch.zeros(1, 3, 12, 12)).shape[1], 16))
    torch.onnx.export(
        net,
        (torch.zeros(2, 3, 12, 12),),
        tmp_path / "net.onnx",
        input_names=["x"],
        dynamic_axes={"x": {0: "N"}},
        dynamo=False,
    )
    labels = ["--labels", slide / "labels.csv", "--label", "kind", "--patch", 12]
    escell(
        "train",
        *on(slide),
        *labels,
        "--sender",
        tmp_path / "net.onnx",
        "--symbols",
        16,
        *FEW[2:],
        "--steps",
        2,
        "--set",
        "training.rate=1e-4",
        "--out",
        tmp_path / "run",
    )
    ours = pd.read_csv(tmp_path / "run/symbols.csv")
    sender = onnxruntime.InferenceSession(tmp_path / "run/sender.onnx")
    assert ours.confidence.std() > 1e-3
    np.testing.assert_allclose(
        sender.run(["confidence"], {"features": cut(slide, ours, 12)})[0], ours.confidence, atol=1e-4
    )
