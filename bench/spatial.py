"""The rows that time contacts, niches and studies."""

from functools import partial
from pathlib import Path

import numpy as np

from .race import Race
from .stock import Row, Stock, python

LABELS = [f"type{i:02}" for i in range(20)]


def spleen(stock: Stock) -> Path:
    """Return the positions and types of the spleen's cells, or at toy size those of a band across it."""
    source, count = stock.real("cohorts/spleen_codex.csv.gz"), stock.size(82_382, 8000)

    def write(to: Path) -> None:
        import polars as pl

        cells = pl.read_csv(source, columns=["x", "y", "label"])
        cells.filter(pl.col("y").rank("ordinal") <= count).write_csv(to)

    return stock.input(f"spleen-{count}.csv", write)


def contacts(stock: Stock) -> Race:
    table, out, shuffles = spleen(stock), stock.out("contacts.csv"), stock.size(1000, 100)

    def same_contacts(ours: Path, theirs: Path) -> None:
        import polars as pl

        labels = pl.read_csv(table)["label"].unique().sort()
        found = pl.read_csv(ours).filter(predicate="touches")
        a, b = (labels.search_sorted(found[column]).to_numpy() for column in ("subject", "object"))
        counts, z = np.fromfile(theirs).reshape(2, len(labels), -1)[:, a, b]
        # squidpy counts a pair within one label from both its ends.
        np.testing.assert_array_equal(counts, found["count"].to_numpy() * (1 + (a == b)))
        assert len(z) > 0 and z.min() > 3, f"squidpy gives our findings z-scores of {z}"

    flags = ["--label", "label", "--shuffles", str(shuffles), "--out", str(out)]
    ours = stock.command("escell", [stock.escell(), "triplets", "cells", table, *flags], out, cores=1)
    peer = stock.serving("squidpy", python("contacts"), {"Table": str(table), "Shuffles": shuffles})
    return Race(ours, [peer], same_contacts)


def similar_niches(min_information: float, ours: Path, theirs: Path) -> None:
    import polars as pl
    from sklearn.metrics import adjusted_mutual_info_score

    shared = adjusted_mutual_info_score(pl.read_csv(ours)["symbol"].to_numpy(), np.fromfile(theirs, np.int32))
    assert shared >= min_information, f"the two sides' niches have an adjusted mutual information of {shared:.2f}"


def niches(sizes: list[int], min_information: float, stock: Stock) -> Race:
    table, run = spleen(stock), stock.out("niches")
    flags = ["--preset", "niches", "--label", "label", "--symbols", "4", "--force", "--out", str(run)]
    ours = stock.command("escell", [stock.escell(), "train", table, *flags], run / "symbols.csv", cores=1)
    request = {"Table": str(table), "Sizes": sizes, "Niches": 4}
    peer = stock.serving("scipy and scikit-learn", python("niche_symbols"), request)
    return Race(ours, [peer], partial(similar_niches, min_information))


def write_cohort(samples: int, cells: int, to: Path) -> None:
    """Write labels at random positions. Each sample has its own mix, and the first label is commoner in the cases."""
    import polars as pl

    random = np.random.default_rng(0)
    with to.open("wb") as file:
        for sample in range(samples):
            shares = random.lognormal(0, 0.3, len(LABELS))
            shares[0] *= 1 + sample % 2
            x, y = random.uniform(0, 12 * cells**0.5, (2, cells)).round(2)
            labels = pl.Series(LABELS).gather(random.choice(len(LABELS), cells, p=shares / shares.sum()))
            named = {"sample": f"s{sample:03}", "group": ["control", "case"][sample % 2]}
            pl.DataFrame(named | {"x": x, "y": y, "label": labels}).write_csv(file, include_header=sample == 0)


def same_study(ours: Path, theirs: Path) -> None:
    import polars as pl

    counts = pl.read_csv(ours.with_name("contacts.csv")).sort("sample", "label", "other")["count"].to_numpy()
    tests = pl.read_csv(ours).sort("kind", "label", "other")
    p = tests.select(pl.when(kind="abundance").then("share_p").otherwise("p")).to_numpy().ravel()
    their_counts, their_p = np.split(np.fromfile(theirs), [len(counts)])
    np.testing.assert_array_equal(their_counts, counts)
    np.testing.assert_allclose(their_p, p, atol=0.01)


def compare(stock: Stock) -> Race:
    samples, cells, out = stock.size(100, 8), stock.size(100_000, 50_000), stock.out("study")
    table = stock.input(f"cohort-{samples}x{cells}.csv", partial(write_cohort, samples, cells))
    flags = ["--by", "group", "--force", "--out", str(out)]
    ours = stock.command("escell", [stock.escell(), "compare", table, *flags], out / "tests.csv")
    peer = stock.serving("polars and scipy", python("compare"), {"Table": str(table), "Labels": LABELS}, cores=2)
    return Race(ours, [peer], same_study)


ROWS = [
    Row("contacts", "`triplets cells` on the spleen, 1,000 shuffles", contacts, 5),
    Row("niches", "Niches of the spleen, from table to symbols", partial(niches, [30, 100, 300], 0.6), 2),
    Row("niches-30", "The same, with a peer that sees only the nearest 30", partial(niches, [30], 0.4), 2),
    Row("compare", "`compare`, 100 samples of 100,000 cells", compare, 2),
]
