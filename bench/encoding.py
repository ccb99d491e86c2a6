"""The rows that time encoding."""

import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .peers.serve import Array
from .race import ROOT, Race, Side
from .stock import Cells, Row, Stock, identical, python

MILLION, HUGE, SMALL = Cells(1_000_000), Cells(5_000_000), Cells(1000)


def symbols_in(path: Path) -> Array:
    import polars as pl

    if path.suffix not in (".csv", ".parquet"):
        return np.fromfile(path, np.int64)
    return np.asarray((pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path, columns=["symbol"])["symbol"])


def same_symbols(ours: Path, theirs: Path) -> None:
    """Rounding may decide a tie either way, which befalls a few cells in a million."""
    a, b = symbols_in(ours), symbols_in(theirs)
    assert len(a) == len(b) and len(set(a[:1000])) > 1
    assert (a != b).sum() <= 1 + len(a) // 20_000, f"{(a != b).sum()} of {len(a)} symbols differ"


def from_memory(cells: Cells, stock: Stock) -> Race:
    cells = stock.cells(cells)
    request = stock.memory(cells) | {"Run": str(stock.run(cells)), "Model": str(stock.pruned(cells, "symbol"))}
    ours = stock.worker("encode", request)
    return Race(ours, [stock.serving("onnxruntime", python("encode_memory"), request)], same_symbols)


def library(stock: Stock) -> Path:
    return stock.go("sdk/c", "-buildmode=c-shared", "-trimpath")


def through_python(cells: Cells, stock: Stock) -> Race:
    def install(to: Path) -> None:
        shutil.copytree(ROOT / "sdk/python/src", to, dirs_exist_ok=True)
        shutil.copy(library(stock), to / "escell/escell.dynamic")

    race = from_memory(cells, stock)
    race.ours.command = python("encode_python", race.ours.command[-1])
    race.ours.environment = {"PYTHONPATH": str(stock.product("python", install))}
    return race


def onnxruntime_flags(stock: Stock) -> list[str | Path]:
    """Link the library in onnxruntime's wheel, which has no header."""
    import onnxruntime

    if "ONNXRUNTIME_INCLUDE" not in os.environ:
        raise RuntimeError(
            "set ONNXRUNTIME_INCLUDE to the folder of onnxruntime_c_api.h (conda-forge: onnxruntime-cpp)"
        )
    found = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))
    linked = stock.product("libonnxruntime.so.1", lambda to: shutil.copy(found, to))
    return ["-DPEER", "-I", os.environ["ONNXRUNTIME_INCLUDE"], linked, f"-Wl,-rpath,{stock.folder}"]


def through_c(cells: Cells, singly: bool, stock: Stock) -> Race:
    cells = stock.cells(cells)

    def side(name: str, flags: list[str | Path], model: Path, batch: int) -> Side:
        sizes, out = map(str, [cells.count, cells.features, batch]), stock.out(f"{name}-{batch}")
        return Side(name, [stock.c("peers/encode.c", *flags), model, stock.memory(cells)["Values"], *sizes, out], out)

    ours = side("escell", ["-I", "sdk/c", library(stock)], stock.run(cells), 1 if singly else cells.count)
    if not singly:  # In batches, Python adds nothing to onnxruntime's time, and needs no header.
        return replace(from_memory(cells, stock), ours=ours)
    peer = side("onnxruntime", onnxruntime_flags(stock), stock.pruned(cells, "symbol"), 1)
    return Race(ours, [peer], same_symbols, cells.count)


def memory_on_two_cores(stock: Stock) -> Race:
    cells = stock.cells(MILLION)
    request = stock.memory(cells) | {"Run": str(stock.run(cells))}
    return Race(stock.worker("encode", request, cores=2), [stock.worker("encode", request, "one core")], identical)


def encode(stock: Stock, cells: Cells, kind: str, name: str = "escell", cores: int = 2) -> Side:
    out = stock.out(f"{name}.{kind}")
    command: list[str | Path] = [stock.escell(), "encode", stock.run(cells), stock.table(cells, kind)]
    return stock.command(name, [*command, "--out", out], out, cores)


def from_file(cells: Cells, kind: str, library: str, stock: Stock) -> Race:
    cells, out = stock.cells(cells), stock.out(f"{library}.{kind}")
    peer = python(
        "encode_table", library, stock.pruned(cells, "symbol", "confidence", "novelty"), stock.table(cells, kind), out
    )
    return Race(encode(stock, cells, kind), [stock.command(f"{library}, onnxruntime", peer, out)], same_symbols)


def file_on_two_cores(stock: Stock) -> Race:
    cells = stock.cells(HUGE)
    return Race(encode(stock, cells, "csv"), [encode(stock, cells, "csv", "one core", 1)], identical)


ROWS = [
    Row("memory-go", "A million cells from memory, Go", partial(from_memory, MILLION), 2),
    Row("memory-go-small", "The same, 1,000 cells", partial(from_memory, SMALL), 2),
    Row("memory-go-7", "The same, a million of 7 features, 3 classes", partial(from_memory, Cells(1_000_000, 7, 3)), 2),
    Row(
        "memory-go-700", "The same, 50,000 of 700 features, 60 classes", partial(from_memory, Cells(50_000, 700, 60)), 2
    ),
    Row("memory-c", "A million cells from memory, C", partial(through_c, MILLION, False), 2),
    Row("memory-python", "A million cells from memory, Python", partial(through_python, MILLION), 2),
    Row("memory-python-small", "The same, 1,000 cells", partial(through_python, SMALL), 2),
    Row("single-c", "One cell at a time, C", partial(through_c, Cells(20_000), True), 3),
    Row("single-c-700", "The same, 700 features, 60 classes", partial(through_c, Cells(2000, 700, 60), True), 3),
    Row("cores-memory", "A million cells from memory, two cores", memory_on_two_cores, 1.7),
    Row("csv-pandas", "`encode`, CSV, 5 million cells", partial(from_file, HUGE, "csv", "pandas"), 3),
    Row("csv-polars", "The same", partial(from_file, HUGE, "csv", "polars"), 3),
    Row("cores-csv", "The same", file_on_two_cores, 1.7),
    Row("csv-700", "The same, 50,000 of 700 features", partial(from_file, Cells(50_000, 700, 60), "csv", "polars"), 1),
    Row("parquet", "`encode`, Parquet, 5 million cells", partial(from_file, HUGE, "parquet", "polars"), 1.5),
    Row("start", "`encode`, 1,000 cells: start to first symbol", partial(from_file, SMALL, "csv", "numpy"), 10),
]
