"""escell.Encoder as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

# docs/embedding.md lists these.
CANNOT_APPLY = {}


@pytest.fixture(scope="module")
def cells(lung):
    frame = pd.read_csv(lung)
    return frame.filter(like="Opal"), frame["Phenotype"]


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(package):
    encoder = package.Encoder(steps=100, settings={"replays": 0})
    results = check_estimator(encoder, expected_failed_checks=CANNOT_APPLY, on_fail=None)
    assert not {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(CANNOT_APPLY)


def test_searches_and_pipelines(package, cells):
    X, y = cells
    encoder = package.Encoder(steps=100)
    with pytest.raises(NotFittedError):
        clone(encoder).predict(X)
    assert cross_val_score(encoder, X, y, cv=2, scoring="balanced_accuracy").mean() > 0.8
    numbers = y.factorize()[0] * 5
    search = GridSearchCV(encoder, {"steps": np.array([1, 100])}, cv=2, error_score="raise").fit(X.to_numpy(), numbers)
    fitted = pickle.loads(pickle.dumps(search.best_estimator_))
    assert list(fitted.classes_) == [0, 5, 10, 15, 20] and fitted.score(X.to_numpy(), numbers) > 0.8
    assert make_pipeline(encoder, OneHotEncoder()).fit_transform(X, y.where(y.index % 2 == 0)).shape[0] == len(X)


def test_no_labels(package, cells):
    X, _ = cells
    encoder = package.Encoder(steps=100, symbols=8).fit(X)
    assert (encoder.predict(X) == encoder.transform(X)[:, 0]).all() and 1 < len(set(encoder.predict(X))) <= 8


def test_minus_one_is_unlabelled(package, cells):
    X, y = cells
    known, encoder = y.index % 3 == 0, package.Encoder(steps=50)
    for labels in (pd.Series(y.factorize()[0]), y.astype(object)):
        want = clone(encoder).fit(X, labels.where(known))
        got = clone(encoder).fit(X, labels.where(known, -1).to_numpy())
        assert list(got.classes_) == sorted(set(labels)) and (got.transform(X) == want.transform(X)).all()
    assert list(encoder.fit(X, np.where(y == y[0], 1, -1)).classes_) == [-1, 1]
