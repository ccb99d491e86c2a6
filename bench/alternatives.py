"""The rows that time the whole of `escell train` beside what a scientist would otherwise run."""

import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from .race import Race, Side
from .stock import Cells, Row, Stock, call, python

TABLES = {
    "lung": "inform_lung_4marker",
    "halo": "halo_tma_tcells",
    "spectre": "spectre_mouse_cns_flow",
    "flowsom": "flowsom_mouse_gated",
    "scimap": "scimap_cycif",
    "risom": "risom_dcis_mibi",
}
SLIDE, SYMBOLS = Cells(100_000), 32


def cut(stock: Stock, name: str, *dropped: str) -> Path:
    """Return a real table as plain CSV without some columns, or at toy size some of its rows."""
    source, limit = stock.real(name), stock.size(10**9, 2000)

    def write(to: Path) -> None:
        import polars as pl

        table = pl.read_csv(source, infer_schema=False).drop(dropped, strict=False)
        table.gather_every(len(table) // limit + 1).write_csv(to)

    return stock.input(f"{limit}-{source.name.split('.')[0]}.csv", write)


def training(stock: Stock, table: Path, *flags: str | Path) -> Side:
    """Each round writes a new folder, as replacing a run would first search it for the user's edits."""
    run = stock.out("trained")
    command: list[str | Path] = [stock.escell(), "train", table, *flags, "--out", run]
    return stock.command("escell", command, run / "symbols.csv", removed=[run, Path(f"{run}.checkpoint")])


def features(stock: Stock, table: Path) -> list[str]:
    inspected = subprocess.run([stock.escell(), "inspect", table, "--json"], capture_output=True, check=True)
    return list(json.loads(inspected.stdout)["features"])


def as_accurate(table: Path, label: str, ours: Path, theirs: Path) -> None:
    """The trees may fit the training cells exactly, so only escell's test cells, and those without a label, count."""
    import pandas as pd

    truth, said = pd.read_csv(table)[label], pd.read_csv(ours)
    unseen = (said["split"] == "test") | said[label].isna()
    named = np.sort(truth.unique())[np.fromfile(theirs, np.int32)]
    own, peer = ((truth == names)[unseen].mean() for names in (said["phenotype"], named))
    tolerance = 0.02 + 1 / unseen.sum() ** 0.5
    assert own >= peer - tolerance, f"escell names {own:.1%} of the unseen cells rightly, and the peer {peer:.1%}"


def boosting(stock: Stock, library: str, ours: Side, table: Path, label: str, predict: bool) -> Side:
    request = {"Library": library, "Table": str(table), "Label": label, "Symbols": str(ours.result), "Predict": predict}
    return stock.serving(library, python("boosting"), request | {"Features": features(stock, table)}, cores=2)


def labelled(name: str, stock: Stock) -> Race:
    table, label = cut(stock, f"cells/{TABLES[name]}.csv"), "Phenotype" if name == "lung" else "label"
    ours = training(stock, table, "--label", label)
    peers = [boosting(stock, library, ours, table, label, predict=False) for library in ("XGBoost", "LightGBM")]
    return Race(ours, peers, partial(as_accurate, table, label))


def continued(one_in: int, stock: Stock) -> Race:
    """A run is continued on its own slide, of which one cell in so many has a label."""
    cells, one_in = stock.cells(SLIDE), stock.size(one_in, 20)
    whole = stock.table(cells)

    def write(to: Path) -> None:
        import polars as pl

        pl.read_csv(whole).with_columns(label=pl.when(pl.col("cell") % one_in == 0).then("label")).write_csv(to)

    table = stock.input(f"{cells}-{one_in}.csv", write)
    earlier = stock.product(
        f"run-{table.stem}", lambda to: call(stock.escell(), "train", table, "--label", "label", "--force", "--out", to)
    )
    ours = training(stock, table, "--label", "label", "--from", earlier)
    peer = boosting(stock, "LightGBM", ours, table, "label", predict=True)
    return Race(ours, [peer], partial(as_accurate, whole, "label"))


def similar_clusters(ours: Path, theirs: Path) -> None:
    import polars as pl
    from sklearn.metrics import adjusted_mutual_info_score

    shared = adjusted_mutual_info_score(pl.read_csv(ours)["symbol"].to_numpy(), np.fromfile(theirs, np.int32))
    assert shared >= 0.3, f"the two sides' clusters have an adjusted mutual information of {shared:.2f}"


def unlabelled(name: str, stock: Stock) -> Race:
    table = cut(stock, f"cohorts/{name}.csv.gz", "label")
    request = {"Table": str(table), "Features": features(stock, table), "Symbols": SYMBOLS}
    peer = stock.serving("Harmony and k-means", python("harmony"), request, cores=2)
    return Race(training(stock, table, "--symbols", str(SYMBOLS)), [peer], similar_clusters)


# The rows of the six tables also have a target for their geometric mean.
BOOSTING = [Row(f"whole-{name}", f"`train` on {table}", partial(labelled, name), 1) for name, table in TABLES.items()]
BOOSTING_TARGET = 2
ROWS = [
    *BOOSTING,
    Row("unlabelled", "`train` without labels, multicentre_cytof", partial(unlabelled, "multicentre_cytof"), 2),
    Row("unlabelled-imc", "The same, melanoma_imc", partial(unlabelled, "melanoma_imc"), 2),
    Row("from", "`train --from`, 100,000 labelled cells", partial(continued, 1), 3),
    Row("from-few", "The same, with 500 of them labelled", partial(continued, 200), 3),
]
