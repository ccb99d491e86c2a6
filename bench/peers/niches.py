"""Score niches against regions that were drawn by hand, beside k-means on the types of each cell's neighbours.

    python niches.py ESCELL TABLE.csv [--label label] [--regions compartment] [--skip NoAnnotation] [--seeds 0,1,2,3,4]

The column of regions is kept from training. Symbols are matched to regions one to one, for the best macro F1.
"""

import argparse
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

START_ALONE = ["--steps", "1", "--set", "training.rate=1e-12"]


def scores(regions: pd.Series, symbols: np.ndarray) -> tuple[float, float]:
    """Return the macro F1 in percent and the adjusted mutual information, over the cells that have a region."""
    drawn = regions.notna().to_numpy()
    counts = pd.crosstab(regions[drawn].to_numpy(), symbols[drawn]).to_numpy()
    f1 = 2 * counts / (counts.sum(1, keepdims=True) + counts.sum(0))
    matched = f1[linear_sum_assignment(-f1)].sum() / len(f1)
    return 100 * matched, adjusted_mutual_info_score(regions[drawn], symbols[drawn])


def k_means(table: Path, label: str, niches: int, nearest: int, seed: int) -> np.ndarray:
    cells = pd.read_csv(table)
    types, names = pd.factorize(cells[label])
    shares = np.zeros((len(cells), len(names)), np.float32)
    for rows in cells.groupby("sample").indices.values() if "sample" in cells else [np.arange(len(cells))]:
        positions = cells[["x", "y"]].to_numpy()[rows]
        around = types[rows][KDTree(positions).query(positions, nearest, workers=-1)[1]]
        places = np.arange(len(rows))[:, None] * len(names) + around
        shares[rows] = np.bincount(places.ravel(), minlength=len(rows) * len(names)).reshape(len(rows), -1) / nearest
    return np.asarray(KMeans(niches, random_state=seed).fit_predict(shares))


def trained(escell: str, table: Path, label: str, options: list[str], seed: int) -> np.ndarray:
    run = table.with_name("run")
    command = [escell, "train", table, "--preset", "niches", "--label", label, "--seed", seed, "--force", "--out", run]
    subprocess.run([*map(str, command), *options], check=True, capture_output=True)
    return np.asarray(pd.read_csv(run / "symbols.csv", usecols=["symbol"]).symbol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("escell")
    parser.add_argument("table")
    parser.add_argument("--label", default="label")
    parser.add_argument("--regions", default="compartment")
    parser.add_argument("--skip", default="NoAnnotation", help="the region of the cells that are not scored")
    parser.add_argument("--seeds", default="0,1,2,3,4")
    args = parser.parse_args()
    cells = pd.read_csv(args.table)
    regions = cells.pop(args.regions).replace(args.skip, None)
    count = regions.nunique()
    with tempfile.TemporaryDirectory() as folder:
        cells.to_csv(table := Path(folder, "cells.csv"), index=False)
        escell, asked = partial(trained, args.escell, table, args.label), ["--symbols", str(count)]
        methods = {f"k-means, nearest {n}": partial(k_means, table, args.label, count, n) for n in (30, 100)}
        methods["escell, the start alone"] = partial(escell, asked + START_ALONE)
        methods["escell"] = partial(escell, asked)
        methods["escell, with no number"] = partial(escell, [])
        for name, method in methods.items():
            rows = []
            for seed in args.seeds.split(","):
                started = time.perf_counter()
                symbols = method(int(seed))
                seconds = time.perf_counter() - started
                rows.append((*scores(regions, symbols), len(set(symbols)), seconds))
            figures = pd.DataFrame(rows, columns=["macro F1", "AMI", "niches", "seconds"])
            print(name, *(f"{k} {v.mean():.3f} ({v.min():.3f} to {v.max():.3f})" for k, v in figures.items()), sep="; ")


if __name__ == "__main__":
    main()
