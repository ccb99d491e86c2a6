"""Do the work of `escell encode` with a table library and onnxruntime.

    python -m bench.peers.encode_table polars|pandas|numpy SENDER.onnx TABLE OUT

The tables are CSV or Parquet, by extension. Each library gets its fastest settings: the types of the columns given
in advance, and for pandas the pyarrow parser and writer. NumPy, which starts soonest, is for small CSV files.
"""

import json
import os
import sys
from typing import Any

import numpy as np
import onnxruntime

from .serve import Array

BATCH = 512


class Sender:
    """An exported sender."""

    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        metadata = self.session.get_modelmeta().custom_metadata_map
        self.features: list[str] = json.loads(metadata["escell.features"])
        self.lexicon: list[dict[str, Any]] = json.loads(metadata["escell.lexicon"])

    def encode(self, values: Array) -> dict[str, Array]:
        """Return every output. A batch on each core is faster than onnxruntime's own threads."""

        def run(first: int) -> list[Array]:
            return list(self.session.run(None, {"features": values[first : first + BATCH]}))

        starts = range(0, len(values), BATCH)
        if len(starts) < 16:
            batches = list(map(run, starts))
        else:
            from concurrent.futures import ThreadPoolExecutor

            batches = list(ThreadPoolExecutor(len(os.sched_getaffinity(0))).map(run, starts))
        return {out.name: np.concatenate([b[i] for b in batches]) for i, out in enumerate(self.session.get_outputs())}

    def texts(self) -> dict[str, list[str]]:
        """Return each symbol's word and phenotype."""
        return {key: [entry[key] for entry in self.lexicon] for key in ("word", "phenotype")}


def with_polars(sender: Sender, path: str, out: str) -> None:
    import polars as pl

    if path.endswith(".csv"):
        types: dict[str, Any] = dict.fromkeys(sender.features, pl.Float32)
        table = pl.read_csv(path, infer_schema=False, schema_overrides=types)
    else:
        table = pl.read_parquet(path)
    said = sender.encode(table.select(sender.features).cast(pl.Float32).to_numpy(order="c"))
    texts = {
        key: pl.Series(names, dtype=pl.Categorical).gather(said["symbol"]) for key, names in sender.texts().items()
    }
    table = table.drop(sender.features).with_columns(**said, **texts)
    if out.endswith(".csv"):
        table.write_csv(out)
    else:
        table.write_parquet(out, compression="snappy")


def with_pandas(sender: Sender, path: str, out: str) -> None:
    import pandas as pd
    import pyarrow
    import pyarrow.csv

    table = pd.read_csv(path, engine="pyarrow", dtype=dict.fromkeys(sender.features, "float32"))
    said = sender.encode(np.ascontiguousarray(table[sender.features].to_numpy(np.float32)))
    texts = {key: pd.Categorical(names).take(said["symbol"]) for key, names in sender.texts().items()}
    table = table.drop(columns=sender.features).assign(**said, **texts)
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), out)


def with_numpy(sender: Sender, path: str, out: str) -> None:
    import csv

    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    features = [header.index(name) for name in sender.features]
    others = [i for i in range(len(header)) if i not in features]
    said = sender.encode(np.array([[row[i] for i in features] for row in rows], np.float32))
    said |= {key: np.array(names)[said["symbol"]] for key, names in sender.texts().items()}
    with open(out, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(header[i] for i in others), *said])
        writer.writerows([*(row[i] for i in others), *new] for row, *new in zip(rows, *said.values(), strict=True))


if __name__ == "__main__":
    library, model, source, target = sys.argv[1:]
    {"polars": with_polars, "pandas": with_pandas, "numpy": with_numpy}[library](Sender(model), source, target)
