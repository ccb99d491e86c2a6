"""Scores the agents that look at pixels, on the public images.

    python score_pixels.py ESCELL IMAGES cells [--seeds 5] [-- FLAGS...]
    python score_pixels.py ESCELL IMAGES regions|simulated [--seeds 5] [--symbols 6] [-- FLAGS...]

"cells" compares them on spatialproteomics_if with the default agents on measurements, which learn from every
cell outside the same test regions. "regions" compares the segmentation game with k-means on the same patches,
against inForm's tissue classes in inform_fihc4, and "simulated" does so on a tissue whose regions are known.
The flags go to the training on pixels.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

Row = dict[str, object]


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def cells(args: argparse.Namespace, flags: list[str], seed: int, work: Path) -> list[Row]:
    folder = args.images / "spatialproteomics_if"
    image = [folder / "input.tiff", "--mask", folder / "segmentation.tiff", "--channels", folder / "channels.txt"]
    common = ["--label", "label", "--seed", seed, "--threads", 1]
    run(args.escell, "train", *image, "--labels", folder / "labels.csv", *common, "--out", work / "pixels", *flags)
    scores = {"pixels": json.loads((work / "pixels/run.json").read_text())["metrics"]}
    if not args.alone:
        run(args.escell, "measure", *image, "--out", work / "cells.csv")
        labels = pd.read_csv(folder / "labels.csv", dtype={"label": str})[["cell", "label"]]
        table = pd.read_csv(work / "cells.csv").merge(labels, how="left")
        test = pd.read_csv(work / "pixels/symbols.csv")["split"] == "test"
        table[~test].to_csv(work / "rest.csv", index=False)
        table[test].to_csv(work / "test.csv", index=False)
        run(args.escell, "train", work / "rest.csv", *common, "--test-fraction", 0, "--out", work / "table")
        scores["measurements"] = json.loads(run(args.escell, "eval", work / "table", work / "test.csv", "--json"))
    names = ["balanced_accuracy", "accuracy", "identification"]
    return [{"agents": agents} | {name: 100 * s.get(name, np.nan) for name in names} for agents, s in scores.items()]


def simulate(seed: int, path: Path, side: int = 640) -> np.ndarray:
    """Writes a tissue of four regions, each with its own mix of four kinds of cell, and returns the regions."""
    random = np.random.default_rng(seed)
    fields = [gaussian_filter(random.normal(size=(side, side)), 40, mode="wrap") for _ in range(4)]
    classes: np.ndarray = np.argmax([field - field.mean() for field in fields], axis=0)
    mixes = np.array([[8, 1, 0, 1], [1, 7, 1, 1], [0, 2, 7, 1], [1, 1, 1, 7]]) / 10
    planes = np.zeros((4, side, side))
    for y, x in random.integers(side, size=(side * side // 90, 2)):
        kind = random.choice(4, p=mixes[classes[y, x]])  # The last kind has no marker.
        planes[[0, (kind + 1) % 4], y, x] += random.lognormal(0, 0.5, 2) * [1, kind < 3]
    stained = random.poisson(5 + 3000 * gaussian_filter(planes, (0, 2.5, 2.5))).astype(np.float32)
    tifffile.imwrite(path, stained, imagej=True, metadata={"axes": "CYX"})
    return classes


def regions(args: argparse.Namespace, flags: list[str], seed: int, work: Path) -> list[Row]:
    if args.task == "simulated":
        components, classes = work / "tissue.tif", simulate(seed, work / "tissue.tif")
    else:
        folder = args.images / "inform_fihc4"
        components = next(folder.glob("*component_data.tif"))
        classes = tifffile.imread(next(folder.glob("*seg_maps.tif")), key=0)
    common = ["--seed", seed, "--threads", 1, "--symbols", args.symbols]
    run(args.escell, "train", components, *common, "--out", work / "run", *flags)
    tiles = pd.read_csv(work / "run/symbols.csv")
    size = json.loads((work / "run/run.json").read_text())["settings"]["patch"]
    x, y = (np.floor(tiles[axis] + 1).astype(int).to_numpy() for axis in "xy")
    truth = classes[y - 1, x - 1]
    with tifffile.TiffFile(components) as tiff:
        planes = np.stack([page.asarray() for page in tiff.pages if page.dtype == np.float32])
    planes = np.arcsinh(planes / np.median(planes, axis=(1, 2), keepdims=True).clip(1e-6))
    planes = (planes - planes.mean(axis=(1, 2), keepdims=True)) / planes.std(axis=(1, 2), keepdims=True)
    padded = np.pad(planes, ((0, 0), (size // 2, size), (size // 2, size)), mode="reflect")
    patches = np.stack([padded[:, top : top + size, left : left + size] for left, top in zip(x, y, strict=True)])
    maps = {"segmentation game": tiles["symbol"].to_numpy()}
    inputs = {"k-means, pixels": patches.reshape(len(patches), -1), "k-means, channel means": patches.mean(axis=(2, 3))}
    for name, rows in ({} if args.alone else inputs).items():
        learned = rows[tiles["split"] != "test"]
        fitted = KMeans(args.symbols, n_init=3, random_state=seed).fit(learned[:: 1 + len(learned) // 4000])
        maps[name] = fitted.predict(rows)
    results: list[Row] = []
    for name, symbols in maps.items():
        counts = pd.crosstab(symbols, truth)
        agreement = 100 * counts.max(axis=1).sum() / len(truth)
        information = normalized_mutual_info_score(truth, symbols)
        results.append({"agents": name, "agreement": agreement, "nmi": 100 * information, "symbols": len(counts)})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("escell")
    parser.add_argument("images", type=Path)
    parser.add_argument("task", choices=["cells", "regions", "simulated"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--symbols", type=int, default=6)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, flags = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    rows: list[Row] = []
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as work:
            rows += (cells if args.task == "cells" else regions)(args, flags, seed, Path(work))
    print(pd.DataFrame(rows).groupby("agents").agg(["mean", "std"]).round(1).to_string())


if __name__ == "__main__":
    main()
