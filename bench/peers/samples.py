"""Score whether symbols that were learned without labels mean the same on every slide.

    python samples.py ESCELL sites|patients COHORT.csv [OPTION...]

sites     the first half of the samples are one site: the symbols' adjusted mutual information with the site, and their
          balanced accuracy when named at one site and scored at the other (needs a column `label`)
patients  their adjusted mutual information with the sample, and the F1 score of a simulated population: in every tenth
          sample, one cell in eight is eight times as bright in two markers

Each OPTION goes to `escell train`, so `--steps 1` scores the start alone. k-means is scored beside it.
"""
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from score import NOT_MEASUREMENTS, UNLABELLED_SYMBOLS, Run, Scores, named_after, scaled
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, f1_score


def symbols_of(run: Run, cells: pd.DataFrame, options: list[str]) -> dict[str, np.ndarray]:
    run.train(cells, "--symbols", UNLABELLED_SYMBOLS, "--force", *options)
    values = scaled(cells, cells, features(cells))[0].values
    return dict(escell=run.encode(cells, "all").symbol.to_numpy(),
                kmeans=KMeans(UNLABELLED_SYMBOLS, n_init=1, random_state=0).fit_predict(values))


def features(cells: pd.DataFrame) -> list[str]:
    return [c for c in cells.select_dtypes("number") if c not in NOT_MEASUREMENTS]


def sites(run: Run, cells: pd.DataFrame, options: list[str]) -> Scores:
    samples = sorted(cells["sample"].unique())
    scores: Scores = {}
    first = cells["sample"].isin(samples[:len(samples) // 2]).to_numpy()
    for side, symbols in symbols_of(run, cells.drop(columns="label"), options).items():
        across = [named_after(symbols[a], cells.label[a], symbols[~a], cells.label[~a]) for a in (first, ~first)]
        scores |= {f"{side}_site": adjusted_mutual_info_score(first, symbols), f"{side}_across": np.mean(across)}
    return scores


def patients(run: Run, cells: pd.DataFrame, options: list[str]) -> Scores:
    found = symbols_of(run, cells, options)
    scores = {f"{side}_sample": adjusted_mutual_info_score(cells["sample"], s) for side, s in found.items()}
    planted = (pd.factorize(cells["sample"])[0] % 10 == 3) & (np.arange(len(cells)) % 8 == 0)
    middle = len(features(cells)) // 2
    cells.loc[planted, features(cells)[middle:middle + 2]] *= 8
    for side, symbols in symbols_of(run, cells, options).items():
        own = pd.Series(planted).groupby(symbols).transform("mean") > 0.5
        scores[f"{side}_planted"] = f1_score(planted, own)
    return scores


if __name__ == "__main__":
    binary, kind, path, *rest = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        measure = {"sites": sites, "patients": patients}[kind]
        figures = measure(Run(str(Path(binary).resolve()), Path(folder), 0), pd.read_csv(path), rest)
    print(json.dumps({name: round(float(value), 4) for name, value in figures.items()}))
