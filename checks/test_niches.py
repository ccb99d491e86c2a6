"""Niches, and senders that see a cell's neighbours, from the command, from Python and in onnxruntime."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import tifffile
from scipy.spatial import KDTree

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "bench/peers"))
from niches import scores  # noqa: E402

TYPES = ["B cell", "FDC", "T cell", "tumour", "stroma"]
MIXES = np.array([[0.7, 0.15, 0.1, 0, 0.05], [0.1, 0, 0.7, 0, 0.2], [0, 0, 0.1, 0.7, 0.2]])


def slide(name, seed):
    """Simulated cells on a jittered grid, in three bands. The marker tells the band only on average."""
    random = np.random.default_rng(seed)
    x, y = (np.mgrid[:60, :50].reshape(2, -1) * 5 + random.integers(1, 4, (2, 3000))).astype(float)
    band = (x // 100).astype(int)
    types = [random.choice(TYPES, p=MIXES[b]) for b in band]
    cells = {"sample": name, "cell": np.arange(1, 3001), "x": x, "y": y, "kind": types}
    return pd.DataFrame(cells | {"CD3": 10 + band + random.normal(size=3000), "band": [f"band {b}" for b in band]})


@pytest.fixture(scope="module")
def folder(escell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("niches")
    pd.concat(slide(f"s{i}", i) for i in range(4)).to_csv(folder / "cohort.csv", index=False)
    slide("new", 9).to_csv(folder / "new.csv", index=False)
    escell("train", "cohort.csv", "--preset", "niches", "--label", "kind", "--out", "run", cwd=folder)
    escell("encode", "run", "new.csv", "--out", "new-niches.csv", cwd=folder)
    return folder


def test_the_bands_emerge_and_serve_a_new_slide(escell, folder):
    new = pd.read_csv(folder / "new-niches.csv")
    assert list(new)[-5:] == ["symbol", "word", "phenotype", "confidence", "niche"]
    assert new.phenotype.equals(new.kind) and new.niche.equals(new.word)
    assert new.symbol.nunique() == 3 and scores(new.band, new.symbol.to_numpy())[0] > 93
    assert new.niche[new.band == "band 0"].mode()[0] == "B cell + FDC"
    assert json.loads(escell("eval", "run", "new.csv", "--json", cwd=folder))["coherence"] > 0.75

    escell("encode", "run/sender.onnx", "cohort.csv", "--out", "again.csv", cwd=folder)
    assert pd.read_csv(folder / "again.csv").symbol.equals(pd.read_csv(folder / "run/symbols.csv").symbol)


def test_a_continued_run_keeps_an_edited_word(escell, folder):
    shutil.copytree(folder / "run", folder / "edited")
    lexicon = folder / "edited/lexicon.csv"
    lexicon.write_text(lexicon.read_text().replace("B cell + FDC", "follicle"))
    escell("train", "cohort.csv", "new.csv", "--from", "edited", "--out", "continued", cwd=folder)
    before, after = (pd.read_csv(folder / run / "symbols.csv") for run in ("run", "continued"))
    assert after.niche[: len(before)].equals(before.niche.replace("B cell + FDC", "follicle"))


def test_order_units_and_spelling_change_nothing(escell, folder):
    new = pd.read_csv(folder / "new-niches.csv").sample(frac=1, random_state=0)
    changed = pd.DataFrame({"X": new.y / 4 + 1000, "Y": -new.x / 4, "type": new.kind.str.upper()})
    changed.to_csv(folder / "changed.csv", index=False)
    escell("encode", "run", "changed.csv", "--out", "changed-niches.csv", cwd=folder)
    assert pd.read_csv(folder / "changed-niches.csv").symbol.tolist() == new.symbol.tolist()


@pytest.mark.parametrize("target", ["onnxruntime", "opencv"])
def test_another_runtime_can_fill_the_inputs(escell, folder, target):
    escell("export", "run", "--target", target, "--out", f"{target}.onnx", cwd=folder)
    script = [sys.executable, ROOT / "examples/runtimes/python/niches.py", f"{target}.onnx", "new.csv", "kind"]
    symbols = subprocess.run(script, cwd=folder, capture_output=True, text=True, check=True).stdout.split()
    assert [int(float(s.strip("[]"))) for s in symbols] == pd.read_csv(folder / "new-niches.csv").symbol.tolist()


def test_an_overlay_shows_the_niches(escell, folder):
    new, mask = pd.read_csv(folder / "new-niches.csv"), np.zeros((250, 300), np.uint16)
    for dy in (0, 1):
        for dx in (0, 1):
            mask[new.y.astype(int) + dy, new.x.astype(int) + dx] = new.cell
    tifffile.imwrite(folder / "mask.tif", mask)
    tifffile.imwrite(folder / "image.tif", (mask > 0).astype(np.uint8) * 200)
    for table in ("new.csv", "new-niches.csv"):
        escell("overlay", "run", "image.tif", "--mask", "mask.tif", "--table", table, "--out", "o.geojson", cwd=folder)
        drawn = json.loads((folder / "o.geojson").read_text())["features"]
        assert [cell["properties"]["classification"]["name"] for cell in drawn] == new.niche.tolist()


def test_python_agrees_with_the_command(package, folder):
    cohort = pd.read_csv(folder / "cohort.csv")
    obs = cohort[["sample", "kind"]].rename(index=str)
    adata = anndata.AnnData(obs=obs, obsm={"spatial": cohort[["x", "y"]].to_numpy()})
    model = package.train(adata, "kind", preset="niches")
    model.annotate(adata)
    assert adata.obs.escell_niche.tolist() == pd.read_csv(folder / "run/symbols.csv").niche.tolist()
    symbols = package.load(folder / "run").encode(pd.read_csv(folder / "new.csv"))
    assert symbols.tolist() == pd.read_csv(folder / "new-niches.csv").symbol.tolist()


def test_attention_over_neighbours(escell, package, folder):
    subprocess.run(["go", "build", "-o", folder / "attention", "./examples/plugin-attention"], cwd=ROOT, check=True)
    train = ["train", "cohort.csv", "--label", "band", "--features", "CD3", "--game", "classification", "--as-is"]
    escell(*train, "--out", "alone", cwd=folder)
    attention = ["--plugin", "./attention", "--sender", "attention", "--set", "neighbours=8"]
    escell(*train, *attention, "--out", "with", cwd=folder)
    alone, with_them = (json.loads(escell("eval", r, "new.csv", "--json", cwd=folder)) for r in ("alone", "with"))
    assert alone["accuracy"] < 0.65 and with_them["accuracy"] > 0.85

    new = pd.read_csv(folder / "new.csv")
    new[["x", "y"]] += np.random.default_rng(0).random((len(new), 2)).round(3)  # so that no neighbours tie
    new.to_csv(folder / "untied.csv", index=False)
    escell("encode", "with", "untied.csv", "--out", "attended.csv", cwd=folder)
    escell("export", "with", "--out", "with.onnx", cwd=folder)
    nearest = KDTree(new[["x", "y"]]).query(new[["x", "y"]], 9)[1]
    features = new[["CD3"]].to_numpy(np.float32)[nearest]
    (symbols,) = onnxruntime.InferenceSession(folder / "with.onnx").run(["symbol"], {"features": features})
    assert symbols.tolist() == pd.read_csv(folder / "attended.csv").symbol.tolist()
    assert symbols.tolist() == package.load(folder / "with").encode(new).tolist()


def test_the_spleen(escell, data, tmp_path):
    cells = pd.read_csv(data / "cohorts/spleen_codex.csv.gz")
    regions = cells.pop("compartment").replace("NoAnnotation", None)
    cells.to_csv(tmp_path / "spleen.csv", index=False)
    escell("train", "spleen.csv", "--preset=niches", "--label=label", "--symbols=4", "--out", "run", cwd=tmp_path)
    f1, information = scores(regions, pd.read_csv(tmp_path / "run/symbols.csv").symbol.to_numpy())
    assert f1 >= 78 and information >= 0.6
