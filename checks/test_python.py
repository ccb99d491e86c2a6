"""The Python package, installed from a wheel and from a git URL."""

import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import sparse

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def frame(lung):
    return pd.read_csv(lung)


@pytest.fixture(scope="module")
def model(package, frame):
    return package.train(frame, "Phenotype", steps=100, seed=3)


def test_install_from_git_in_a_new_environment(model, tmp_path):
    """The clone is of the last commit. NumPy comes from this environment, to save a download."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path], check=True)
    python, url = tmp_path / "bin/python", f"git+{ROOT.resolve().as_uri()}#subdirectory=sdk/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", url], check=True)
    model.export(tmp_path / "sender.onnx")
    script = "import escell; print(escell.load('sender.onnx').encode([[1] * 28], any_scale=True)[0])"
    printed = subprocess.check_output([python, "-c", script], cwd=tmp_path)
    assert int(printed) == model.encode(np.ones((1, 28)), any_scale=True)[0]
    assert "symbols.csv" in subprocess.check_output([tmp_path / "bin/escell", "--help"], env={}, text=True)


def test_the_wheel_installs_the_command(site, lung, model, tmp_path):
    flags = ["--label", "Phenotype", "--steps", "100", "--seed", "3", "--out", tmp_path / "run"]
    subprocess.run([site / "bin/escell", "train", lung, *flags], env={}, check=True)
    model.save(tmp_path / "saved")
    assert (tmp_path / "saved/sender.onnx").read_bytes() == (tmp_path / "run/sender.onnx").read_bytes()


def test_train_takes_plugins(package, frame, escell, lung, tmp_path):
    plugin = tmp_path / "plugin-sender"
    subprocess.run(["go", "build", "-o", plugin, "./examples/plugin-sender"], cwd=ROOT, check=True)
    options = ["--steps", 50, "--plugin", plugin, "--sender", "nearest"]
    escell("train", lung, "--label", "Phenotype", *options, "--out", tmp_path / "run")
    package.train(frame, "Phenotype", steps=50, plugins=plugin, settings={"sender": "nearest"}, out=tmp_path / "py")
    assert (tmp_path / "py/sender.onnx").read_bytes() == (tmp_path / "run/sender.onnx").read_bytes()
    with pytest.raises(package.Error, match="add `plugins`"):
        package.train(frame, "Phenotype", settings={"sender": "nearest"})


def test_a_frame_trains_as_its_file_does(package, model, frame, escell, lung, tmp_path):
    escell("train", lung, "--label", "Phenotype", "--steps", 100, "--seed", 3, "--out", tmp_path / "run")
    model.save(tmp_path / "saved")
    assert (tmp_path / "saved/sender.onnx").read_bytes() == (tmp_path / "run/sender.onnx").read_bytes()
    assert (tmp_path / "saved/report.html").exists() and "Cell ID" in model.skipped
    want, got = pd.read_csv(tmp_path / "run/symbols.csv"), package.load(tmp_path / "run").name(frame)
    assert list(got["word"]) == list(want["word"]) and list(model.encode(frame)) == list(want["symbol"])
    np.testing.assert_allclose(got[["confidence", "novelty"]], want[["confidence", "novelty"]], rtol=1e-3, atol=1e-4)
    assert package.train(lung, "Phenotype", steps=100, seed=3).metrics == model.metrics
    with pytest.raises(package.Error, match="already holds a run.*`force`"):
        model.save(tmp_path / "run")


def test_every_form_of_the_cells_gives_the_same_symbols(model, frame):
    want, values = model.encode(frame), frame[model.features].to_numpy()
    shuffled = frame[frame.columns[::-1]].rename(columns=str.upper)
    names = pd.DataFrame(index=model.features[::-1])
    forms = [shuffled, frame.convert_dtypes(), values, np.asfortranarray(values, "f4"), sparse.coo_matrix(values)]
    for form in [*forms, values.tolist(), anndata.AnnData(sparse.csc_matrix(values[:, ::-1]), var=names)]:
        assert (model.encode(form) == want).all()
    assert (pickle.loads(pickle.dumps(model)).encode(values) == want).all()
    assert model.encode(values[:0]).shape == (0,)


def test_refusals(package, model, frame):
    values = frame[model.features]
    for cells, words in [
        (frame.drop(columns=model.features[2]), "lacks 1 of the model's 28 features"),
        (values.to_numpy()[:, 1:], "27 columns"),
        (values.to_numpy()[0], "one row for each cell"),
        (values.assign(**{model.features[0]: "high"}), "other than numbers"),
        ((values - values.mean()) / values.std(), "another scale"),
    ]:
        with pytest.raises(package.Error, match=words):
            model.encode(cells)
    with pytest.raises(package.Error, match="another scale"):
        model.encode(values * 1e4, as_is=True)
    assert len(model.encode(values * 1e4, as_is=True, any_scale=True)) == len(frame)
    with pytest.raises(package.Error, match="6072 cells"):
        package.train(values, ["a", "b"])
    with pytest.raises(package.Error, match="another order"):
        package.train(values, frame["Phenotype"][::-1])
    with pytest.raises(package.Error, match="must be in memory"):
        model.encode("cells.csv")
    with pytest.raises(package.Error, match="Phenotype"):
        package.train(frame, "Phenotipe")


def test_settings_are_nested_or_dotted_and_arguments_win(package, frame):
    settings = {"table": {"label": "Phenotype"}, "training": {"steps": 9, "clip": 2}, "training.rate": 0.02}
    used = package.train(frame[::10], steps=3, settings=settings | {"sender": "dense", "sender.noise": 0}).record
    assert [used["settings"]["training"][key] for key in ("steps", "clip", "rate")] == [3, 2, 0.02]
    assert used["settings"]["sender"]["noise"] == 0 and "balanced_accuracy" in used["metrics"]


def test_cell_types_take_the_place_of_labels(package, frame):
    types = ROOT / "bench/peers/cell-types/inform_lung_4marker.csv"
    named = package.train(frame.drop(columns="Phenotype"), cell_types=types, steps=100).name(frame)
    assert (named["phenotype"].astype(str) == frame["Phenotype"]).mean() > 0.6


def test_a_hierarchy_gives_each_cell_a_sure_type(package, frame, tmp_path):
    (tmp_path / "types.yml").write_text("hierarchy:\n  T cell: [CD8+, FoxP3+]\n")
    model = package.train(frame, "Phenotype", cell_types=tmp_path / "types.yml", steps=100)
    named, p = model.name(frame), model.type_probabilities(frame)
    assert model.types["CD8+"] == "T cell" and model.types["T cell"] is None
    np.testing.assert_allclose(p["T cell"], p["CD8+"] + p["FoxP3+"], atol=1e-6)
    assert list(named.confident_type == "CD8+") == list(p["CD8+"] >= 0.9)
    doubtful = p[["CD8+", "FoxP3+"]].max(axis=1) < 0.9
    assert list(named.confident_type == "T cell") == list((p["T cell"] >= 0.9) & doubtful)
    assert named.type_confidence.min() >= 0.9
    assert list(named.type_confidence.isna()) == list(named.confident_type.isna())


def test_messages_name_arguments_and_no_flags(package, frame):
    for options, words in [
        ({"label": "Phenotype", "ignore": "nothing"}, "`ignore`"),
        ({"label": "Phenotype", "features": "nothing"}, "`features`"),
        ({"label": "Phenotype", "group": ["one"] * len(frame)}, "`group`"),
        ({"settings": {"game": "families"}}, "`label`"),
        ({"settings": {"game": "familys"}}, "families"),
        ({"label": "Phenotype", "settings": {"sender": "conv"}}, "looks at pixels"),
    ]:
        with pytest.raises(package.Error, match=words) as refusal:
            package.train(frame, **options)
        assert "--" not in str(refusal.value)


def test_an_image_trains_and_encodes_as_its_file_does(package, model, frame, escell, data, tmp_path):
    folder, channels = data / "images/cytomapper_pancreas", ["H3", "CD99", "PIN", "CD8a", "CDH"]
    pixels, mask = (tifffile.imread(folder / f"E34_{name}.tiff") for name in ("imc", "mask"))
    known = pd.read_csv(folder / "cells.csv").query("ImageName == 'E34_imc.tiff'")
    labels = known.rename(columns={"CellNb": "cell"}).set_index("cell")["CellType"][::-1]
    labels.to_csv(tmp_path / "labels.csv")
    files = [folder / "E34_imc.tiff", "--mask", folder / "E34_mask.tiff", "--channels", ",".join(channels)]
    flags = ["--labels", tmp_path / "labels.csv", "--steps", 20, "--test-fraction", 0, "--set", "patch=8"]
    escell("train", *files, *flags, "--out", tmp_path / "run")
    want = pd.read_csv(tmp_path / "run/symbols.csv", index_col="cell")

    image, options = package.Image(pixels, mask, channels), {"steps": 20, "test_fraction": 0, "settings": {"patch": 8}}
    trained = package.train(image, labels, out=tmp_path / "ours", **options)
    assert (tmp_path / "ours/sender.onnx").read_bytes() == (tmp_path / "run/sender.onnx").read_bytes()
    got = trained.name(package.Image(pixels[::-1], mask, channels[::-1]))
    assert got.index.equals(want.index) and list(got.word) == list(want.word) and want.word.nunique() > 1
    np.testing.assert_allclose(got[["x", "y", "confidence"]], want[["x", "y", "confidence"]], rtol=1e-3)
    in_order = package.train(image, list(labels.reindex(want.index)), **options)
    assert list(pickle.loads(pickle.dumps(in_order)).encode(package.Image(pixels, mask))) == list(want.symbol)
    assert len(trained.name(package.Image(pixels, 0 * mask))) == 0

    regions = package.train(package.Image(pixels), **options)
    assert regions.name(package.Image(pixels)).index.name == "tile"
    for call, words in [
        (lambda: trained.encode(package.Image(pixels)), "`mask`"),
        (lambda: trained.encode(package.Image(pixels * 1e4, mask), as_is=True), "another scale.*`any_scale`"),
        (lambda: trained.encode(package.Image(np.moveaxis(pixels, 0, -1), mask)), "channels go first"),
        (lambda: regions.encode(package.Image(np.moveaxis(pixels, 0, -1))), "channels first"),
        (lambda: trained.encode(package.Image(pixels, mask / 2)), "whole numbers"),
        (lambda: trained.encode(frame), "escell.Image"),
        (lambda: model.encode(image), "another tool's measurements"),
        (lambda: package.train(image, known["CellType"]), "set_index"),
        (lambda: package.train(image, ["a", "b"]), "2"),
    ]:
        with pytest.raises(package.Error, match=words):
            call()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name, label", [("scimap_old_layout", "phenotype"), ("spacec_new_layout", "celltype")])
def test_anndata(package, data, tmp_path, name, label):
    cells = anndata.read_h5ad(data / "exports" / f"{name}.h5ad")
    before = cells.obs.copy()
    trained = package.train(cells, label=label, out=tmp_path / "run", steps=100)
    cells.layers["sparse"] = sparse.csr_matrix(cells.X)
    trained.annotate(cells, layer="sparse")
    written = pd.read_csv(tmp_path / "run/symbols.csv", dtype={"cell id": str})
    assert list(written["symbol"]) == list(cells.obs["escell_symbol"])
    assert list(written["cell id"]) == list(cells.obs_names) and cells.obs[before.columns].equals(before)
    assert (cells.obs["escell_phenotype"].astype(str) == before[label].astype(str)).mean() > 0.5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name, label", [("scimap_old_layout", "phenotype"), ("spacec_new_layout", "celltype")])
def test_the_lines_in_the_h5ad_error_work(package, escell, data, tmp_path, monkeypatch, name, label):
    monkeypatch.chdir(tmp_path)
    call = [os.environ["ESCELL"], "train", data / "exports" / f"{name}.h5ad", "--out", "run"]
    error = subprocess.run(call, capture_output=True, text=True).stderr
    lines = "\n".join(line.strip() for line in error.splitlines() if line.startswith("    "))
    if label != "phenotype":
        with pytest.raises(package.Error, match=label):  # The wrong guess leads to the right column.
            exec(lines, {})
    exec(lines.replace('"phenotype"', repr(label)), {})
    assert package.load("run").metrics["balanced_accuracy"] > 0.5 and Path("run/report.html").exists()


@pytest.mark.filterwarnings("ignore")
def test_anndata_raw_and_obsm(package, model, frame):
    values, want = frame[model.features], model.encode(frame)
    cells = anndata.AnnData(values, obs=frame[["Phenotype"]].rename(index=str))
    cells.raw = cells.copy()
    cells = cells[:, :3].copy()
    cells.obsm["named"], cells.obsm["X_pca"] = values.rename(index=str), values.to_numpy()
    for got in (model.encode(cells, layer="raw"), model.encode(cells.raw), model.encode(cells, layer="named")):
        assert (got == want).all()
    for layer in ("raw", "X_pca"):
        trained = package.train(cells, "Phenotype", layer=layer, steps=100)
        assert len(trained.features) == 28
        assert (trained.name(cells, layer=layer).phenotype.astype(str) == cells.obs.Phenotype).mean() > 0.8
    with pytest.raises(package.Error, match="'raw', 'named', 'X_pca'"):
        model.encode(cells, layer="row")


@pytest.fixture(scope="module")
def cohort(model, frame):
    """Four slides of the same tissue. On two of them, a marker is brighter or dimmer."""
    cells = frame[["Phenotype", *model.features]].assign(imageid=[f"slide {i % 4}" for i in frame.index])
    cells[["X_centroid", "Y_centroid"]] = np.random.default_rng(0).uniform(0, 1000, (len(cells), 2))
    for slide, marker, gain in (("slide 1", " CD8 ", 3), ("slide 2", " CK ", 0.3)):
        cells.loc[cells.imageid == slide, [name for name in cells if marker in name]] *= gain
    return cells


def as_anndata(cohort, features):
    return anndata.AnnData(cohort[features].rename(index=str), obs=cohort.drop(columns=features).rename(index=str))


def test_the_command_and_python_correct_a_cohort_alike(model, frame, cohort, escell, tmp_path):
    model.save(tmp_path / "run")
    cohort.to_csv(tmp_path / "cohort.csv", index=False)
    escell("encode", "run", "cohort.csv", "--out", "out.csv", "--corrections", "gains.csv", cwd=tmp_path)
    want, gains = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(tmp_path / "gains.csv")
    scores = json.loads(escell("eval", "run", "cohort.csv", "--json", cwd=tmp_path))
    for cells in (cohort, as_anndata(cohort, model.features)):
        got = model.name(cells)
        assert list(got.word) == list(want.word) and list(model.encode(cells)) == list(want.symbol)
        assert (got.phenotype.to_numpy() == cohort.Phenotype).mean() == pytest.approx(scores["accuracy"])
        ours = pd.DataFrame(got.attrs["corrections"])
        assert list(ours.feature) == list(gains.feature) and set(ours["sample"]) == {"slide 1", "slide 2"}
        np.testing.assert_allclose(ours.gain, gains.gain, rtol=1e-4)
    clean = model.name(frame).phenotype
    assert (model.name(cohort, as_is=True).phenotype == clean).mean() < 0.97 < (want.phenotype == clean).mean()


def test_anndata_keeps_its_samples_and_positions(package, model, cohort, tmp_path):
    package.train(cohort, "Phenotype", steps=50, out=tmp_path / "frame")
    trained = package.train(as_anndata(cohort, model.features), "Phenotype", steps=50, out=tmp_path / "run")
    assert (tmp_path / "run/sender.onnx").read_bytes() == (tmp_path / "frame/sender.onnx").read_bytes()
    assert sorted(sum(trained.record["samples"].values(), [])) == [f"slide {i}" for i in range(4)]
    written = pd.read_csv(tmp_path / "run/symbols.csv")
    assert list(written.imageid) == list(cohort.imageid)
    np.testing.assert_allclose(written[["X_centroid", "Y_centroid"]], cohort[["X_centroid", "Y_centroid"]])


def test_ctrl_c(package, frame):
    def interrupt(progress):
        if progress.step > 0:
            os.kill(os.getpid(), signal.SIGINT)

    previous, start = signal.signal(signal.SIGINT, signal.default_int_handler), time.process_time()
    with pytest.raises(KeyboardInterrupt):
        package.train(frame, "Phenotype", steps=10**9, progress=interrupt)
    signal.signal(signal.SIGINT, previous)
    assert time.process_time() - start < 10


@pytest.mark.filterwarnings("ignore")
def test_a_forked_child_is_refused(model, frame):
    child = multiprocessing.get_context("fork").Process(target=model.encode, args=(frame,))
    child.start()
    child.join()
    assert child.exitcode == 1
