"""Compare two groups of samples with polars and scipy: the share of each label, and the contacts of each two.

It writes the tables of composition, contacts and tests. It leaves out escell's z-scores, its test against the median
label, its permutations and its report. The result holds each sample's counts of contacts, and then the tests' p-values.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import special, stats
from scipy.spatial import KDTree

from .serve import Array, request, serve


def count(cells: pl.DataFrame, kinds: int) -> tuple[Array, Array, Array]:
    """Return the cells of each label, and for each two the contacts and their number by chance."""
    positions, labels = cells.select("x", "y").to_numpy().astype(float), cells["label"].to_physical().to_numpy()
    tree = KDTree(positions, balanced_tree=False, compact_nodes=False)
    ordered = positions[tree.indices]
    nearest = tree.query(ordered, [2])[0].ravel()
    nearest[nearest == 0] = tree.query(ordered[nearest == 0], [3])[0].ravel()  # Two cells share a position.
    touch = 1.5 * np.partition(nearest, len(cells) // 2)[len(cells) // 2] * (1 + 1e-9)
    first, second = labels[tree.query_pairs(touch, output_type="ndarray")].astype(np.intp).T
    counts, sizes = np.bincount(first * kinds + second, minlength=kinds**2), np.bincount(labels, minlength=kinds)
    chance = (np.outer(sizes, sizes) - np.diag(sizes)) * (len(first) / len(cells) / (len(cells) - 1))
    contacts, expected = ((m + np.tril(m, -1).T)[np.triu_indices(kinds)] for m in (counts.reshape(kinds, -1), chance))
    return sizes, contacts, expected


def compare(path: str, names: list[str], threads: int, out: str) -> Array:
    types = {"sample": pl.Categorical, "group": pl.Categorical, "label": pl.Enum(names)}
    samples = pl.read_csv(path, schema_overrides=types | {"x": pl.Float32, "y": pl.Float32}).partition_by("sample")
    with ThreadPoolExecutor(threads) as pool:
        counted = list(pool.map(lambda cells: count(cells, len(names)), samples))
    sizes, contacts, expected = map(np.array, zip(*counted, strict=True))
    control = np.array([cells["group"][0] == "control" for cells in samples])
    shares = sizes / sizes.sum(1, keepdims=True)
    values = np.hstack([special.logit(shares), np.log2((contacts + 1) / (expected + 1))])
    p = stats.ttest_ind(values[control], values[~control]).pvalue
    pl.DataFrame({"count": sizes.ravel(), "fraction": shares.ravel()}).write_csv(f"{out}-composition.csv")
    pl.DataFrame({"count": contacts.ravel(), "expected": expected.ravel()}).write_csv(f"{out}-contacts.csv")
    pl.DataFrame({"p": p, "q": stats.false_discovery_control(p)}).write_csv(f"{out}-tests.csv")
    return np.append(contacts, p)


if __name__ == "__main__":
    asked = request()
    serve(lambda: compare(asked["Table"], asked["Labels"], asked["Threads"], asked["Out"]))
