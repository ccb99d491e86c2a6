"""Hands arrays, data frames and AnnData to the library as they lie in memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._library import Column, Error, call, strings

Cells: TypeAlias = Any
"""A NumPy array, a SciPy sparse matrix, a pandas DataFrame or an AnnData, with one row for each cell."""

TYPES = {"float32": 0, "float64": 1, "int64": 2}
TEXT = 3
SAMPLE, POSITION = 1, 2  # escell_role
BLOCK = 1 << 22  # values in one call; Python can be interrupted between calls


def is_anndata(cells: Cells) -> bool:
    return hasattr(cells, "obs") and hasattr(cells, "var_names")


def index_of(cells: Cells) -> Cells:
    """Return the pandas index of the cells, or None."""
    return cells.index if hasattr(cells, "iloc") else getattr(cells, "obs_names", None)


def _part_of(adata: Cells, layer: str | None) -> tuple[Cells, list[Any] | None]:
    """Return X, a layer, raw or an entry of obsm, with its column names."""
    if layer is None and adata.X is not None:
        return adata.X, list(adata.var_names)
    layers = [name for name in adata.layers if name is not None]
    if layer in layers:
        return adata.layers[layer], list(adata.var_names)
    if layer == "raw" and adata.raw is not None:
        return adata.raw.X, list(adata.raw.var_names)
    if layer is not None and layer in adata.obsm:
        return unpack(adata.obsm[layer], None)
    choices = [*layers, *["raw"] * (adata.raw is not None), *adata.obsm]
    fault = "the AnnData has no X" if layer is None else f"there is no layer {layer!r}"
    raise Error(f"{fault}; `layer` can be one of {choices}")


def unpack(cells: Cells, layer: str | None) -> tuple[Cells, list[Any] | None]:
    """Return the matrix or the frame, and its column names if it has any."""
    if is_anndata(cells):
        return _part_of(cells, layer)
    if layer is not None:
        raise Error("only an AnnData has layers")
    if hasattr(cells, "var_names"):  # An AnnData's raw.
        return cells.X, list(cells.var_names)
    if hasattr(cells, "columns"):
        return cells if hasattr(cells, "iloc") else cells.to_pandas(), list(cells.columns)
    matrix = cells.tocsr() if hasattr(cells, "tocsr") else np.asanyarray(cells)
    if matrix.ndim < 2 and matrix.dtype.kind in "USO":
        raise Error(f"the cells must be in memory, as a DataFrame or an array is, and not a {type(cells).__name__}")
    if matrix.ndim != 2:
        raise Error(f"the cells have the shape {matrix.shape}; give one row for each cell")
    return matrix, None


def roles_of(names: Sequence[object]) -> list[int]:
    """Return the role that each column's name suggests."""
    roles = np.zeros(len(names), np.intc)
    call("roles", strings(names), len(names), roles.ctypes.data)
    return roles.tolist()


def numbered(width: int) -> list[str]:
    """Name the columns of an array."""
    return [f"feature {i + 1}" for i in range(width)]


def dense(matrix: Cells) -> NDArray[np.float32]:
    if type(matrix) is np.ndarray and matrix.dtype == np.float32:
        return np.ascontiguousarray(matrix)
    if hasattr(matrix, "toarray"):
        matrix = matrix.toarray()
    try:
        if hasattr(matrix, "iloc"):
            matrix = matrix.to_numpy(np.float32, na_value=np.nan)
        return np.ascontiguousarray(np.ma.filled(matrix.astype(np.float32, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise Error(f"a feature holds something other than numbers: {error}") from None


def take(matrix: Cells, rows: slice | NDArray[np.intp], places: Sequence[int] | None) -> NDArray[np.float32]:
    if hasattr(matrix, "iloc"):
        return dense(matrix.iloc[rows] if places is None else matrix.iloc[rows, places])
    return dense(matrix[rows] if places is None else matrix[rows][:, places])


def blocks(cells: int, width: int) -> Iterator[slice]:
    step = max(BLOCK // width, 1)
    return (slice(start, start + step) for start in range(0, cells, step))


def columns_of(matrix: Cells) -> list[Any]:
    if hasattr(matrix, "iloc"):
        return [column for _, column in matrix.items()]
    return list(dense(matrix[:]).T)


class Table:
    """Columns for the library, together with the memory that they point into."""

    def __init__(self, named: Iterable[tuple[object, Any]], cells: int) -> None:
        self.cells = cells
        self._kept: list[NDArray[Any]] = []
        columns = [self._column(str(name), values, cells) for name, values in named]
        self.columns = (Column * len(columns))(*columns)

    def _column(self, name: str, values: Cells, cells: int) -> Column:
        import pandas as pd

        if np.ndim(values) != 1 or len(values) != cells:
            raise Error(f"{name!r} has the shape {np.shape(values)}, and there are {cells} cells")
        series, texts = pd.Series(values, copy=False).infer_objects(), strings([])
        if series.dtype.kind not in "fiu":
            codes, distinct = pd.factorize(series)
            array, texts = codes.astype(np.int32), strings(distinct)
        elif isinstance(series.dtype, np.dtype) and series.dtype.isnative and series.dtype.name in TYPES:
            array = series.to_numpy()
        elif series.dtype.kind == "f" or series.hasnans:
            array = series.to_numpy(np.float64, na_value=np.nan)
        else:
            array = series.to_numpy(np.int64)
        if array.strides[0] <= 0:
            array = array.copy()
        self._kept.append(array)
        kind = TYPES.get(array.dtype.name, TEXT)
        return Column(name.encode(), kind, array.ctypes.data, array.strides[0], texts, len(texts))
