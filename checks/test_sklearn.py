"""escell.Encoder as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

# docs/embedding.md lists these.
CANNOT_APPLY = {
    f"check_sample_weight_equivalence_on_{kind}_data": "repeating rows changes the split and the random draws"
    for kind in ("dense", "sparse")
}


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


def test_probabilities(package, cells):
    X, y = cells
    encoder = package.Encoder().fit(X[::2], y[::2])
    X, y = X[1::2], y[1::2]
    got, named = encoder.predict_proba(X), encoder.model_.name(X)
    assert (encoder.classes_[got.argmax(axis=1)] == encoder.predict(X)).all()
    calibrated = encoder.model_.predict_proba(X)
    own = calibrated.to_numpy()[np.arange(len(X)), calibrated.columns.get_indexer(named.phenotype)]
    np.testing.assert_allclose(own, named.confidence, atol=1e-4)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(cells[0][::2], cells[1][::2])
    assert log_loss(y, got) < 1.25 * log_loss(y, logistic.predict_proba(X))
    assert encoder.model_.predict_proba(X.mask(X.index.to_series() == 1, axis=0)).iloc[0].sum() == 0
    assert not hasattr(package.Encoder(steps=1).fit(X), "predict_proba")


def test_weights(package):
    """Two classes overlap. As without weights, the counts come out right, which moves the boundary."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    X = random.normal(size=(6000, 2)) + np.outer(y, [2, 0])
    for weight in (1, 6):
        weights = np.where(y, weight, 1)
        predicted = package.Encoder(steps=300).fit(X, y, sample_weight=weights).predict(X)
        assert np.average(predicted, weights=weights) == pytest.approx(weight / (weight + 1), abs=0.02)
    wrong = random.random(6000) < 0.6
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": y ^ wrong, "trust": 1.0 - wrong})
    model = package.train(frame, "kind", sample_weight="trust", steps=300)
    assert model.features == ["a", "b"] and (model.name(frame).phenotype.astype(int) == y).mean() > 0.8
    with pytest.raises(package.Error, match="weight of at least 0"):
        package.train(X, y, sample_weight=-np.ones(6000))
