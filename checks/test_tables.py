"""Tables that other libraries write and read, through the whole command."""

import datetime
import decimal
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MARKERS = ["CD3", "CD8", "HLA-DR"]


def escell(*args, code=0, stdin=None):
    done = subprocess.run([os.environ["ESCELL"], *map(str, args)], capture_output=True, input=stdin, check=False)
    assert done.returncode == code, done.stderr.decode()
    return (done.stderr if code else done.stdout).decode()


def export(name):
    if "ESCELL_DATA" not in os.environ:
        pytest.skip("needs real data: set ESCELL_DATA")
    return Path(os.environ["ESCELL_DATA"], "exports", name)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulated(rows):
    random = np.random.default_rng(0)
    kind = random.integers(3, size=rows)
    table = pd.DataFrame(random.lognormal(np.eye(3)[kind] * 2, 0.6), columns=MARKERS)
    table.loc[random.random(rows) < 0.01, "CD8"] = np.nan
    table.insert(0, "cell", np.arange(rows))
    return table.assign(label=np.array(["T", "=1+1", "<b>B"])[kind])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    text = simulated(600).to_csv(index=False).encode()
    escell("train", "-", "--label", "label", "--steps", 100, "--out", folder / "run", stdin=text)
    return folder / "run"


def encode(run, table, *flags):
    escell("encode", run, table, "--out", "out.csv", *flags)
    return pd.read_csv("out.csv")


WRITERS = {
    "european.csv": lambda t, p: t.to_csv(p, sep=";", decimal=",", encoding="utf-16", na_rep="#N/A"),
    "exponents.tsv.gz": lambda t, p: t.to_csv(p, sep="\t", float_format="%.18e"),
    "arrow.parquet": lambda t, p: t.to_parquet(p, row_group_size=7000, data_page_size=9000),
    "plain.parquet": lambda t, p: t.to_parquet(p, use_dictionary=False, compression="gzip", data_page_version="2.0"),
    "polars.parquet": lambda t, p: pl.from_pandas(t).cast(dict.fromkeys(MARKERS, pl.Float32)).write_parquet(p),
    "text.parquet": lambda t, p: t.astype(str).to_parquet(p),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_writer_gives_the_same_symbols(run, name):
    table = simulated(20_000)
    table.to_csv("plain.csv", index=False)
    WRITERS[name](table, name)
    columns = ["cell", "label", "symbol", "confidence"]
    pd.testing.assert_frame_equal(encode(run, name)[columns], encode(run, "plain.csv")[columns])


def test_workbook_gives_the_same_symbols(run):
    table = simulated(300).drop(columns="label")
    table.to_csv("plain.csv", index=False)
    table.to_excel("book.xlsx", startrow=2, startcol=1, index=False)
    assert encode(run, "book.xlsx").symbol.tolist() == encode(run, "plain.csv").symbol.tolist()


def test_no_cell_of_the_output_is_a_formula(run):
    symbols = pd.read_csv(run / "symbols.csv", dtype=str)
    assert "'=1+1" in set(symbols.phenotype)
    assert not symbols.stack().str.startswith("=").any()


def test_parquet_types_pass_through(run):
    columns = {
        "id": pa.array([2**62 + 1, None, -3]),
        "small": pa.array([1, 2, 4_000_000_000], pa.uint32()),
        "no text": pa.nulls(3, pa.string()),
        "no number": pa.nulls(3, pa.float64()),
        "flag": pa.array([True, None, False]),
        "x": pa.array([0.1, None, 3], pa.float32()),
        "name": pa.array(["007", None, "=1+1"]).dictionary_encode(),
    }
    as_text = {
        "huge": (pa.array([2**64 - 1, None, 0], pa.uint64()), ["18446744073709551615", None, "0"]),
        "day": (pa.array([datetime.date(2024, 2, 29)] * 3), ["2024-02-29"] * 3),
        "when": (pa.array([1_500, 0, 0], pa.timestamp("ms")), ["1970-01-01T00:00:01.5", *["1970-01-01T00:00:00"] * 2]),
        "price": (pa.array([decimal.Decimal("-1.50"), None, decimal.Decimal("2.25")]), ["-1.50", None, "2.25"]),
        "half": (pa.array(np.array([0.5, -2, 0], np.float16)), ["0.5", "-2", "0"]),
        "neighbours": (pa.array([[1, 2], [], [3]]), ["[1, 2]", "[]", "[3]"]),
        "nothing": (pa.nulls(3), [None] * 3),
    }
    markers = dict.fromkeys(MARKERS, pa.array([1, 5, None], pa.uint16()))
    pq.write_table(pa.table(columns | {name: column for name, (column, _) in as_text.items()} | markers), "in.parquet")
    escell("encode", run, "in.parquet", "--out", "out.parquet")
    want = {name: column.to_pylist() for name, column in columns.items()} | {
        name: text for name, (_, text) in as_text.items()
    }
    for got in (pq.read_table("out.parquet").to_pydict(), pl.read_parquet("out.parquet").to_dict(as_series=False)):
        assert list(got) == [*want, "symbol", "word", "phenotype", "confidence", "novelty", "novel"]
        assert {name: got[name] for name in want} == want


def test_text_to_parquet_keeps_ids_and_types_coordinates(run):
    Path("in.csv").write_text("id;x;y;CD3;CD8;HLA-DR\n007;1,5;2;1;2;3\n1e5;;4;1;2;3\n")
    escell("encode", run, "in.csv", "--out", "out.parquet")
    got = pq.read_table("out.parquet").to_pydict()
    assert (got["id"], got["x"], got["y"]) == (["007", "1e5"], [1.5, None], [2, 4])


def test_fcs_is_compensated_as_numpy_does_it():
    path = export("flowsom_68983.fcs")
    raw = path.read_bytes()
    text_start, text_end, data_start, data_end = (int(raw[at : at + 8]) for at in range(10, 42, 8))
    fields = raw[text_start + 1 : text_end].decode().split(chr(raw[text_start]))
    words = dict(zip(fields[::2], fields[1::2], strict=False))
    detectors = [words[f"$P{n + 1}N"] for n in range(int(words["$PAR"]))]
    events = pd.DataFrame(
        np.frombuffer(raw[data_start : data_end + 1], ">f4").reshape(-1, len(detectors)).astype(float),
        columns=detectors,
    )
    count, *spill = words["SPILL"].split(",")
    names, matrix = spill[: int(count)], np.array(spill[int(count) :], float).reshape(int(count), -1)
    want = events[names].to_numpy() @ np.linalg.inv(matrix)

    # The channels that are not features come back in the output, as they were read.
    escell(
        "train",
        path,
        "--labels",
        export("flowsom_68983_gates.csv"),
        "--features",
        "FSC-A,SSC-A",
        "--steps",
        10,
        "--out",
        "run",
    )
    stains = [words[f"$P{detectors.index(name) + 1}S"].strip() or name for name in names]
    np.testing.assert_allclose(encode("run", path)[stains], want, rtol=1e-6, atol=1e-6)


def test_inform_with_decimal_commas_gives_identical_symbols():
    escell("train", export("inform_cell_seg_data.txt"), "--label", "Phenotype", "--steps", 100, "--out", "run")
    points, commas = (encode("run", export(f"inform_{kind}cell_seg_data.txt")) for kind in ("", "decimal_comma_"))
    assert points.symbol.nunique() > 1
    pd.testing.assert_frame_equal(points[["symbol", "confidence"]], commas[["symbol", "confidence"]])


def test_full_inform_export_keeps_only_measurements():
    features = json.loads(escell("inspect", export("inform_lung_full.csv.gz"), "--label", "Phenotype", "--json"))[
        "features"
    ]
    header = pd.read_csv(export("inform_lung_full.csv.gz"), nrows=0).columns
    measured = [name for name in header if name.startswith(("Nucleus", "Cytoplasm", "Membrane", "Entire Cell"))]
    assert features == [name for name in measured if not name.endswith("Area (percent)")]  # That is of the region.


def test_h5ad_error_shows_the_way():
    assert "anndata.read_h5ad" in escell("inspect", export("spacec_new_layout.h5ad"), code=1)


def test_background_keeps_its_row_and_is_not_scored(run):
    table = simulated(300).assign(cell=np.arange(1, 301)).dropna()
    background = pd.DataFrame([{"cell": 0, "label": "T", **dict.fromkeys(MARKERS, 9000.0)}])
    pd.concat([background, table]).to_csv("with.csv", index=False)
    table.to_csv("without.csv", index=False)
    said = encode(run, "with.csv")
    assert said.cell.tolist() == [0, *table.cell]
    assert said.symbol[1:].tolist() == encode(run, "without.csv").symbol.tolist()
    assert escell("eval", run, "with.csv", "--json") == escell("eval", run, "without.csv", "--json")


def test_renamed_markers_give_the_same_results(run):
    table = simulated(300)
    table.to_csv("plain.csv", index=False)
    table.rename(columns={"CD8": "CD8a"}).to_csv("other.csv", index=False)
    assert "--rename" in escell("encode", run, "other.csv", "--out", "out.csv", code=1)
    pd.testing.assert_frame_equal(encode(run, "other.csv", "--rename", "CD8a=CD8"), encode(run, "plain.csv"))
    scores = escell("eval", run, "other.csv", "--json", "--rename", "CD8a=CD8")
    assert scores == escell("eval", run, "plain.csv", "--json")
