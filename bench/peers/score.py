"""Score escell from outside, next to scikit-learn, on the same held-out cells.

    python score.py ESCELL TABLE.csv [LABEL] [--unlabelled] [--cut CELLS]

The product never sees the test cells' labels. Its symbols come from `escell encode`;
the game is replayed in onnxruntime from the two exported agents, so no figure here is
one that the product reports about itself. Pass `-` for ESCELL to score the peers alone.
With --cut, each seed scores a random cut of that many cells. Needs numpy, pandas, scikit-learn and onnxruntime.
"""
import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

NOT_MEASUREMENTS = {"cell", "x", "y", "z", "sample", "group", "image", "Cell ID", "Cell X Position", "Cell Y Position"}
SMALLEST_CLASS = 25  # Rarer classes leave too few test cells to score.
UNLABELLED_SYMBOLS = 32
ROUNDS = 10_000

Scores = dict[str, float]


def score(escell: str, table: pd.DataFrame, label: str, seeds: Sequence[int] = (0, 1, 2),
          unlabelled: bool = False, options: Sequence[str] = (), cut: int = 0) -> Scores:
    """Return each figure's mean over one stratified 80/20 split per seed."""
    features = [c for c in table.select_dtypes("number") if c not in NOT_MEASUREMENTS | {label}]
    rows = []
    for seed in seeds:
        cells = table.sample(cut, random_state=seed) if 0 < cut < len(table) else table
        cells = cells[cells.groupby(label)[label].transform("size") >= SMALLEST_CLASS]
        train, test = train_test_split(cells, test_size=0.2, stratify=cells[label], random_state=seed)
        row = (cluster_peers if unlabelled else classifier_peers)(train, test, features, label)
        if escell != "-":
            with tempfile.TemporaryDirectory() as folder:
                run = Run(escell, Path(folder), seed)
                if unlabelled:
                    row |= run.clusters(train, test, label)
                else:
                    row |= run.game(train, test, features, label, options)
        rows.append(row)
    return pd.DataFrame(rows).mean().round(4).to_dict()


def scaled(train: pd.DataFrame, test: pd.DataFrame, features: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Apply arcsinh and standardise, as cytometry users do before they fit anything."""
    size = train[features].abs()
    cofactor = size.median().where(lambda m: m > 0, size.mean() + 1e-9)
    a, b = (np.arcsinh(part[features] / cofactor) for part in (train, test))
    return (a - a.mean()) / (a.std() + 1e-9), (b - a.mean()) / (a.std() + 1e-9)


def classifier_peers(train: pd.DataFrame, test: pd.DataFrame, features: list[str], label: str) -> Scores:
    a, b = scaled(train, test, features)
    peers = dict(logistic=LogisticRegression(class_weight="balanced", max_iter=1000),
                 boosting=HistGradientBoostingClassifier(class_weight="balanced", random_state=0))
    return {name: balanced_accuracy_score(test[label], peer.fit(a.values, train[label]).predict(b.values))
            for name, peer in peers.items()}


def cluster_peers(train: pd.DataFrame, test: pd.DataFrame, features: list[str], label: str) -> Scores:
    a, b = scaled(train, test, features)
    kmeans = KMeans(UNLABELLED_SYMBOLS, n_init=3, random_state=0).fit(a.values)
    return dict(kmeans=named_after(kmeans.labels_, train[label], kmeans.predict(b.values), test[label]))


def named_after(train_symbols: ArrayLike, train_labels: ArrayLike, test_symbols: ArrayLike,
                test_labels: ArrayLike) -> float:
    """Name each symbol after the class that uses it most, and return the names' balanced accuracy."""
    names = pd.crosstab(np.asarray(train_symbols), np.asarray(train_labels), normalize="columns").idxmax(axis=1)
    return balanced_accuracy_score(test_labels, pd.Series(np.asarray(test_symbols)).map(names).fillna(names.iloc[0]))


class Run:
    """One trained run of the product, in a scratch folder."""

    def __init__(self, escell: str, folder: Path, seed: int) -> None:
        self.escell, self.folder, self.seed = escell, folder, seed

    def call(self, *args: object) -> None:
        done = subprocess.run([self.escell, *map(str, args)], cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"escell {args[0]} failed: {done.stderr.strip()[-300:]}")

    def train(self, cells: pd.DataFrame, *options: object) -> float:
        cells.to_csv(self.folder / "train.csv", index=False)
        started = time.perf_counter()
        self.call("train", "train.csv", "--out", "run", "--seed", self.seed, "--test-fraction", 0, *options)
        return time.perf_counter() - started

    def encode(self, cells: pd.DataFrame, name: str, *options: str) -> pd.DataFrame:
        cells.to_csv(self.folder / f"{name}.csv", index=False)
        self.call("encode", "run", f"{name}.csv", "--out", f"{name}-symbols.csv", *options)
        return pd.read_csv(self.folder / f"{name}-symbols.csv", keep_default_na=False)

    def clusters(self, train: pd.DataFrame, test: pd.DataFrame, label: str) -> Scores:
        seconds = self.train(train.drop(columns=label), "--symbols", UNLABELLED_SYMBOLS)
        seen = self.encode(train.drop(columns=label), "seen").symbol
        unseen = self.encode(test.drop(columns=label), "unseen").symbol
        named = named_after(seen, train[label], unseen, test[label])
        return dict(escell=named, symbols=seen.nunique(), seconds=seconds)

    def game(self, train: pd.DataFrame, test: pd.DataFrame, features: list[str], label: str,
             options: Sequence[str]) -> Scores:
        seconds = self.train(train, "--label", label, *options)
        encoded = self.encode(test.drop(columns=label), "test")
        sender, receiver = (onnxruntime.InferenceSession(self.folder / "run" / f"{agent}.onnx")
                            for agent in ("sender", "receiver"))
        used = json.loads(sender.get_modelmeta().custom_metadata_map["escell.features"])
        if stray := set(used) - set(features):
            sys.exit(f"trained on columns that are not measurements: {sorted(stray)}")
        cells = test[used].to_numpy(np.float32)
        (symbols,) = sender.run(["symbol"], {"features": cells})

        random = np.random.default_rng(self.seed)
        members = test.groupby(label).indices.values()
        rounds = random.permuted(np.stack([random.choice(rows, ROUNDS) for rows in members], axis=1), axis=1)
        target = random.integers(rounds.shape[1], size=ROUNDS)
        said = symbols[rounds[np.arange(ROUNDS), target]]
        (picks,) = receiver.run(["scores"], {"symbol": said, "candidates": cells[rounds]})
        return dict(identification=(picks.argmax(axis=1) == target).mean(),
                    escell=balanced_accuracy_score(test[label].astype(str), encoded.phenotype.astype(str)),
                    symbols_per_class=len(set(symbols)) / rounds.shape[1],
                    onnx_agrees=(symbols == encoded.symbol.to_numpy()).mean(), seconds=seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("escell")
    parser.add_argument("table")
    parser.add_argument("label", nargs="?", default="label")
    parser.add_argument("--unlabelled", action="store_true")
    parser.add_argument("--cut", type=int, default=0, metavar="CELLS")
    args = parser.parse_args()
    escell = str(Path(args.escell).resolve()) if Path(args.escell).exists() else args.escell
    print(json.dumps(score(escell, pd.read_csv(args.table), args.label, unlabelled=args.unlabelled, cut=args.cut)))


if __name__ == "__main__":
    main()
