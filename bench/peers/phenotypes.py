"""Score what escell offers biologists from outside, next to its peers, on the same held-out cells.

    python phenotypes.py ESCELL MEASURE TABLE.csv [LABEL] [--seeds 0,1,2] [--cut CELLS] [--cell-types FILE]
        [--set SETTING=VALUE]

MEASURE is one of:
    flowsom      FlowSOM with 32 metaclusters, to set beside `score.py --unlabelled` (needs the package flowsom)
    calibration  the expected calibration error of `confidence` on the test cells
    novelty      the AUROC of `novelty` for each class held out in turn, beside the distance to the nearest neighbour
    few          macro F1, error of count and calibration from 10 labelled cells a class, beside logistic regression
    hidden       with each class in turn labelled as the commonest, the best F1 score of a single symbol
    continued    the share of the cells that keep their word under --from, after one more label and after 25 corrections
    types        balanced accuracy from a file of cell types alone, which must name the table's classes
"""
import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from score import NOT_MEASUREMENTS, SMALLEST_CLASS, UNLABELLED_SYMBOLS, Run, Scores, named_after, scaled
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors

LABELS_IN_A_CLASS = 10
MOST_FOR_NEIGHBOURS = 10_000  # The peers that compare cells in pairs get a sample of this many.


class Trial:
    """One split of a table, and a folder to train in."""

    def __init__(self, run: Run, table: pd.DataFrame, label: str, cell_types: str, options: list[str]) -> None:
        self.run, self.label, self.cell_types, self.options = run, label, cell_types, options
        self.features = [c for c in table.select_dtypes("number") if c not in NOT_MEASUREMENTS | {label}]
        self.train, self.test = train_test_split(table, test_size=0.2, stratify=table[label], random_state=run.seed)

    def encoded(self, cells: pd.DataFrame, *options: str, encoding: tuple[str, ...] = ()) -> pd.DataFrame:
        """Train on some cells, and return what the run says of the test cells."""
        self.run.train(cells, "--force", *options, *self.options)
        return self.run.encode(self.test.drop(columns=self.label), "test", *encoding)

    def accuracy(self, named: pd.Series | np.ndarray) -> float:
        return balanced_accuracy_score(self.test[self.label], named)


def flowsom(t: Trial) -> Scores:
    from flowsom.models import FlowSOMEstimator

    a, b = scaled(t.train, t.test, t.features)
    model = FlowSOMEstimator(n_clusters=UNLABELLED_SYMBOLS, seed=t.run.seed)
    seen = model.fit_predict(a.values)
    return dict(flowsom=named_after(seen, t.train[t.label], model.predict(b.values), t.test[t.label]))


def calibration_error(t: Trial, said: pd.DataFrame) -> float:
    errors = said.confidence - (said.phenotype == t.test[t.label].to_numpy())
    return errors.groupby(np.ceil(said.confidence * 15)).sum().abs().sum() / len(said)


def calibration(t: Trial) -> Scores:
    return dict(ece=calibration_error(t, t.encoded(t.train, "--label", t.label)))


def novelty(t: Trial) -> Scores:
    rows = []
    for name in t.train[t.label].unique():
        known, new = t.train[t.train[t.label] != name], (t.test[t.label] == name).to_numpy()
        # A sample that is nearly all of the held-out class may be refused.
        said = t.encoded(known, "--label", t.label, "--set", "replays=0", encoding=("--any-scale",))
        a, b = scaled(known, t.test, t.features)
        distances, _ = NearestNeighbors(n_neighbors=1).fit(a.values[:MOST_FOR_NEIGHBOURS]).kneighbors(b.values)
        rows.append(dict(escell=roc_auc_score(new, said.novelty), neighbour=roc_auc_score(new, distances[:, 0]),
                         marked_new=said.novel[new].mean(), marked_known=said.novel[~new].mean()))
    return pd.DataFrame(rows).mean().to_dict()


def first_labels(labels: pd.Series, count: int) -> pd.Series:
    """Keep some labels of each class. The split has shuffled the rows."""
    return labels.where(labels.groupby(labels).cumcount() < count)


def few(t: Trial) -> Scores:
    labels, truth = first_labels(t.train[t.label], LABELS_IN_A_CLASS), t.test[t.label]
    said, given = t.encoded(t.train.assign(**{t.label: labels}), "--label", t.label), labels.notna().to_numpy()
    a, b = (part.values for part in scaled(t.train, t.test, t.features))
    scores, counts = dict(ece=calibration_error(t, said)), truth.value_counts()
    logistic = LogisticRegression(max_iter=1000).fit(a[given], labels[given]).predict(b)
    for side, named in dict(escell=said.phenotype, logistic=pd.Series(logistic)).items():
        scores[f"{side}_f1"] = f1_score(truth, named, average="macro")
        scores[f"{side}_count_error"] = (named.value_counts().reindex(counts.index).fillna(0) / counts - 1).abs().mean()
    return scores


def hidden(t: Trial) -> Scores:
    host, *others = t.train[t.label].value_counts().index
    scores = []
    for name in others:
        said = t.encoded(t.train.replace({t.label: {name: host}}), "--label", t.label)
        own = (t.test[t.label] == name).to_numpy()
        scores.append(max(f1_score(own, said.symbol == symbol) for symbol in said.symbol[own].unique()))
    return dict(median=float(np.median(scores)), classes=len(scores), above_half=sum(score > 0.5 for score in scores))


def continued(t: Trial) -> Scores:
    truth = t.train[t.label]

    def words(labels: pd.Series, *options: str) -> pd.DataFrame:
        t.run.train(t.train.assign(**{t.label: labels}), "--label", t.label, "--force", *options)
        return pd.read_csv(t.run.folder / "run" / "symbols.csv", keep_default_na=False).set_axis(truth.index)

    labels = first_labels(truth, LABELS_IN_A_CLASS)
    before = words(labels)
    labels[labels.isna().idxmax()] = truth[labels.isna().idxmax()]
    after = words(labels, "--from", "run")
    wrong = truth.index[after.phenotype != truth][:25]
    labels[wrong] = truth[wrong]
    followed = words(labels, "--from", "run").phenotype[wrong] == truth[wrong]
    return dict(kept=(before.word == after.word).mean(), followed=followed.mean())


def types(t: Trial) -> Scores:
    return dict(escell=t.accuracy(t.encoded(t.train.drop(columns=t.label), "--cell-types", t.cell_types).phenotype))


MEASURES: dict[str, Callable[[Trial], Scores]] = {
    f.__name__: f for f in (flowsom, calibration, novelty, few, hidden, continued, types)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("escell", type=Path)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("table")
    parser.add_argument("label", nargs="?", default="label")
    parser.add_argument("--seeds", default="0,1,2")
    parser.add_argument("--cut", type=int, default=0, metavar="CELLS", help="score a random cut of this many cells")
    parser.add_argument("--cell-types", type=Path, default=".", metavar="FILE")
    parser.add_argument("--set", action="append", default=[], metavar="SETTING=VALUE")
    args = parser.parse_args()
    table = pd.read_csv(args.table)
    if 0 < args.cut < len(table):
        table = table.sample(args.cut, random_state=0)
    table = table[table.groupby(args.label)[args.label].transform("size") >= SMALLEST_CLASS]
    rows, options = [], [f"--set={setting}" for setting in args.set]
    for seed in map(int, args.seeds.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            run = Run(str(args.escell.resolve()), Path(folder), seed)
            trial = Trial(run, table, args.label, str(args.cell_types.resolve()), options)
            rows.append(MEASURES[args.measure](trial))
    print(json.dumps(pd.DataFrame(rows).mean().round(4).to_dict()))


if __name__ == "__main__":
    main()
