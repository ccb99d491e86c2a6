"""Fit gradient boosting, with its library's defaults, to cells in memory.

It learns from the labelled cells that escell did not hold out for its test. The result holds each cell's class, as its
place among the sorted labels. Only with "Predict" is naming the cells a part of the time.
"""

from typing import Protocol, Self

import numpy as np
import pandas as pd

from .serve import Array, request, serve


class Classifier(Protocol):
    def fit(self, values: Array, labels: Array, /) -> Self: ...
    def predict(self, values: Array, /) -> Array: ...


def classifier(library: str, threads: int) -> Classifier:
    if library == "XGBoost":
        from xgboost import XGBClassifier

        return XGBClassifier(n_jobs=threads)
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_jobs=threads, verbose=-1)


def main() -> None:
    asked = request()
    table, split = pd.read_csv(asked["Table"]), pd.read_csv(asked["Symbols"], usecols=["split"])["split"]
    values = table[asked["Features"]].to_numpy(np.float32)
    labels = pd.factorize(table[asked["Label"]], sort=True)[0]
    taught = (labels >= 0) & (split != "test").to_numpy()
    known, (classes, codes) = values[taught], np.unique(labels[taught], return_inverse=True)

    def fit() -> Classifier:
        return classifier(asked["Library"], asked["Threads"]).fit(known, codes)

    def name(model: Classifier) -> Array:
        return np.asarray(classes[model.predict(values)], np.int32)

    if asked["Predict"]:
        serve(lambda: name(fit()))
    else:
        serve(fit, name)


if __name__ == "__main__":
    main()
