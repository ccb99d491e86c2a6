"""Go from a table of one sample to a table with each cell's niche, by scipy's k-d tree and scikit-learn's k-means.

With one size of surroundings this is the usual recipe, k-means on the shares of the types. With several it has the
features that escell starts from: the fourth root of each type's count.
"""

import numpy as np
import polars as pl
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

from .serve import Array, request, serve

BLOCK = 1024  # cells, whose neighbours then stay in cache


def niches(path: str, sizes: list[int], count: int, out: str) -> Array:
    table = pl.read_csv(path, schema_overrides={"label": pl.Categorical})
    positions, types = table.select("x", "y").to_numpy().astype(float), table["label"].to_physical().to_numpy()
    tree, kinds = KDTree(positions, 32, balanced_tree=False, compact_nodes=False), int(types.max()) + 1
    rings = np.searchsorted(sizes, np.arange(sizes[-1]), "right")
    bins = (np.arange(BLOCK)[:, None] * len(sizes) + rings) * kinds
    counts = np.empty((len(table), len(sizes), kinds), np.float32)
    for first in range(0, len(table), BLOCK):
        rows = tree.indices[first : first + BLOCK]
        around = types[tree.query(positions[rows], sizes[-1])[1]] + bins[: len(rows)]
        counts[rows] = np.bincount(around.ravel(), minlength=len(rows) * counts[0].size).reshape(len(rows), -1, kinds)
    features = np.sqrt(np.sqrt(counts.cumsum(1))) if len(sizes) > 1 else counts
    symbols = KMeans(count, random_state=0, copy_x=False).fit_predict(features.reshape(len(table), -1))
    table.with_columns(symbol=symbols).write_csv(out)
    return np.asarray(symbols, np.int32)


if __name__ == "__main__":
    asked = request()
    serve(lambda: niches(asked["Table"], asked["Sizes"], asked["Niches"], asked["Out"] + ".csv"))
