"""Compares groups of samples."""

import contextlib
import ctypes
import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _data
from ._data import Cells
from ._library import Error, NamedTable, StudyRequest, call, library
from ._measure import copy_of
from ._progress import follow

if TYPE_CHECKING:
    import pandas as pd

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Study:
    """The tables of `escell compare`, as its files have them. One that the cells cannot give is None."""

    design: str
    notes: list[str]
    composition: "pd.DataFrame"
    tests: "pd.DataFrame"
    quality: "pd.DataFrame"
    words: "pd.DataFrame | None" = None
    niches: "pd.DataFrame | None" = None
    contacts: "pd.DataFrame | None" = None
    staining: "pd.DataFrame | None" = None


def compare(
    cells: Cells | Path | Sequence[Path],
    by: str,
    *,
    label: str | None = None,
    samples: "pd.DataFrame | Path | None" = None,
    out: Path | None = None,
    patient: str | None = None,
    group: str | None = None,
    reference: object = None,
    niche: str | None = None,
    touch: float = 0,
    measurements: Cells | Path | Sequence[Path] | None = None,
    run: Path | None = None,
    layer: str | None = None,
    threads: int = 0,
    force: bool = False,
) -> Study:
    """Compare the groups in the column `by`, as `escell compare` does. The arguments are its flags.

    `cells` is an AnnData, a DataFrame, or the paths of tables. Columns of an AnnData are those of obs; its positions
    are obsm["spatial"], and its markers X or a `layer`. `samples` has a row for each sample or patient, named in a
    column or in the index. `out` is a folder to write, with the report. The notes are also logged as warnings.
    """
    held: dict[str, _data.Table] = {}

    def paths(name: str, given: Cells) -> list[str]:
        if isinstance(given, str | os.PathLike):
            return [os.fspath(given)]
        if isinstance(given, list | tuple) and all(isinstance(item, str | os.PathLike) for item in given):
            return [os.fspath(item) for item in given]
        held[name] = _hold(given, layer, sheet=name == "the samples")
        return [name]

    options = {
        "paths": paths("the cells", cells),
        "table": {"label": label, "group": group},
        "samples": None if samples is None else paths("the samples", samples)[0],
        "measurements": None if measurements is None else paths("the measurements", measurements),
        "title": "Cells in memory" if "the cells" in held else None,
        "reference": None if reference is None else str(reference),
        "run": None if run is None else os.fspath(run),
        "out": None if out is None else os.fspath(out),
    } | {"by": by, "patient": patient, "niche": niche, "touch": float(touch), "force": bool(force)}
    tables = [NamedTable(name.encode(), table.columns, len(table.columns), table.cells) for name, table in held.items()]
    request = StudyRequest(json.dumps(options).encode(), (NamedTable * len(tables))(*tables), len(tables), threads)
    with contextlib.ExitStack() as stack:

        def work(callback: object) -> Any:  # noqa: ANN401
            request.progress = callback
            result = call("compare", request)
            stack.callback(library().escell_release, result)
            return result.contents

        found = follow(work)
        notes = [note.decode() for note in found.notes[: found.note_count]]
        frames = {t.name.decode().removeprefix("composition-"): _frame(t) for t in found.tables[: found.table_count]}
        for note in notes:
            logging.getLogger("escell").warning("%s", note)
        return Study(found.design.decode(), notes, **frames)


def _hold(cells: Cells, layer: str | None, sheet: bool) -> _data.Table:
    if not _data.is_anndata(cells):
        frame, names = _data.unpack(cells, None)
        if names is None:
            raise Error("give an AnnData or a DataFrame, whose columns name the samples, groups and labels")
        if any(frame.index.names) or (sheet and frame.index.dtype.kind not in "iu"):
            frame = frame.reset_index(allow_duplicates=True)
        return _data.Table(frame.items(), len(frame))
    named = dict(cells.obs.items())
    if "spatial" in cells.obsm:
        roles = dict(zip(named, _data.roles_of(list(named)), strict=True))
        named = {name: values for name, values in named.items() if roles[name] != _data.POSITION}
        named |= dict(zip(("x", "y"), np.asarray(cells.obsm["spatial"]).T, strict=False))
    # Thousands of variables are genes, not stains, and would be copied densely for nothing.
    if (layer is not None or cells.X is not None) and 0 < cells.n_vars <= 1000:
        matrix, names = _data.unpack(cells, layer)
        named = dict(zip(names or [], _data.columns_of(matrix), strict=True)) | named
    return _data.Table(named.items(), cells.n_obs)


def _frame(table: NamedTable) -> "pd.DataFrame":
    import pandas as pd

    kinds: list[Any] = [ctypes.c_float, ctypes.c_double, ctypes.c_int64, ctypes.c_int32]
    columns = {}
    for column in table.columns[: table.column_count]:
        values = copy_of(ctypes.cast(column.data, ctypes.POINTER(kinds[column.type])), table.rows)
        if column.type == _data.TEXT:
            values = np.array([*(text.decode() for text in column.texts[: column.text_count]), None], object)[values]
        columns[column.name.decode()] = values
    return pd.DataFrame(columns)
