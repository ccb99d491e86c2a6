"""escell as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from . import _data
from ._data import Cells
from ._library import Error
from ._train import train


@dataclass(eq=False, repr=False, kw_only=True)
class Encoder(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Learns a symbol for each cell. `transform` gives the symbols, and `predict` the classes that they name.

    The parameters are those of `escell.train`, except that no cells are held out for testing: that is left to you.
    After `fit`, `model_` is the `escell.Model`.
    """

    features: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    layer: str | None = None
    preset: str | None = None
    symbols: int | None = None
    steps: int | None = None
    seed: int | None = None
    test_fraction: float = 0.0
    settings: Mapping[str, Any] | None = None
    threads: int = 0
    as_is: bool = False
    any_scale: bool = False

    def fit(
        self,
        X: Cells,
        y: str | Cells | None = None,
        groups: str | Cells | None = None,
        sample_weight: str | Cells | None = None,
    ) -> "Encoder":
        """Train. `y`, `groups` and `sample_weight` give a value for each cell, or name a column; none is needed.

        The label -1 marks an unlabelled cell, as do None and NaN.
        """
        X, y = self._checked(X, min_cells=2), _checked_labels(y)
        matrix, names = _data.unpack(X, self.layer)
        options = self.get_params(deep=False)
        del options["any_scale"]
        if sample_weight is not None and not isinstance(sample_weight, str | pd.Series):
            sample_weight = np.asarray(sample_weight, float)
        self.model_ = train(X, y, group=groups, sample_weight=sample_weight, **options)
        self.model_.set_threads(self.threads)
        self.n_features_in_ = matrix.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array([str(name) for name in names], dtype=object)

        # The library knows classes as text. Callers expect their own values back.
        given = {} if y is None or isinstance(y, str) else {_text(v): v for v in pd.Series(y).dropna().unique()}
        named = [given.get(_text(w.phenotype), w.phenotype) if w.phenotype else None for w in self.model_.lexicon]
        if y is None:
            named = [w.symbol for w in self.model_.lexicon]
        self._labelled = y is not None
        self._named = np.array([*named, None], dtype=object)  # The symbol -1 picks the last.
        self.classes_ = np.unique([name for name in named if name is not None])
        return self

    def transform(self, X: Cells) -> NDArray[np.int64]:
        """Return each cell's symbol, as a matrix of one column (or more, for sequences)."""
        check_is_fitted(self, "model_")
        symbols = self.model_.encode(self._input(X), layer=self.layer, as_is=self.as_is, any_scale=self.any_scale)
        return symbols.reshape(-1, self.model_.length)

    def predict(self, X: Cells) -> NDArray[Any]:
        """Return the class that each cell's symbol names, or None. After a fit without labels, return the symbol."""
        check_is_fitted(self, "model_")
        named = self.model_.name(self._input(X), layer=self.layer, as_is=self.as_is, any_scale=self.any_scale)
        classes = self._named[named["symbol"].to_numpy()]
        return classes if pd.isna(classes).any() else classes.astype(self.classes_.dtype)

    @available_if(lambda self: getattr(self, "_labelled", True))
    def predict_proba(self, X: Cells) -> NDArray[np.float64]:
        """Return each cell's probability of each of `classes_`.

        That of its predicted class is its confidence, raised where need be to just above every other's.
        """
        check_is_fitted(self, "model_")
        found = self.model_.predict_proba(self._input(X), layer=self.layer, as_is=self.as_is, any_scale=self.any_scale)
        phenotypes = {self._named[entry.symbol]: entry.phenotype for entry in self.model_.lexicon}
        probabilities = found[[phenotypes[name] for name in self.classes_]].to_numpy(np.float64, copy=True)
        own = self.predict(X)[:, None] == self.classes_
        probabilities[own] = (probabilities * np.where(own, 1, 1 + 1e-6)).max(axis=1)[own.any(axis=1)]
        return probabilities / np.maximum(probabilities.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self, "model_")
        length = self.model_.length
        return np.array(["symbol"] if length == 1 else [f"symbol_{i + 1}" for i in range(length)], dtype=object)

    def _input(self, X: Cells) -> Cells:
        """Name an array's columns as in `fit`, where some of them may have been left out."""
        X = self._checked(X, min_cells=0)
        if isinstance(X, np.ndarray):
            if X.shape[1] == self.n_features_in_ and hasattr(self, "feature_names_in_"):
                return pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
            if X.shape[1] == self.n_features_in_ != len(self.model_.features):
                return pd.DataFrame(X, columns=_data.numbered(X.shape[1]), copy=False)
            if X.shape[1] != len(self.model_.features):
                raise Error(
                    f"X has {X.shape[1]} features, but Encoder is expecting {self.n_features_in_} features as input"
                )
        return X

    def _checked(self, X: Cells, min_cells: int) -> Cells:
        """Refuse an array as other estimators do. Tables may hold text, and keep their names."""
        if hasattr(X, "columns") or hasattr(X, "var_names") or np.ma.isMaskedArray(X):
            return X
        finite = "ensure_all_finite" if "ensure_all_finite" in signature(check_array).parameters else "force_all_finite"
        return check_array(X, accept_sparse="csr", ensure_min_samples=min_cells, estimator=self, **{finite: False})

    def __sklearn_tags__(self) -> object:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _checked_labels(y: str | Cells | None) -> str | Cells | None:
    if y is None or isinstance(y, str):
        return y
    if not hasattr(y, "iloc") and not isinstance(y, list):
        y = np.asarray(y)
    if np.ndim(y) != 1:
        y = column_or_1d(y, warn=True)
    known = pd.Series(y).dropna().infer_objects()
    if known.dtype.kind in "fc":
        check_classification_targets(known.to_numpy())
    return y


def _text(label: object) -> str:
    return " ".join(str(label).split()).removesuffix(".0")
