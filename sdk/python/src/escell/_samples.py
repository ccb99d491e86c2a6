"""Tells the samples of a table apart, and corrects each for its staining."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _data
from ._data import Cells
from ._library import Error, call

Rows = slice | NDArray[np.intp]

# What escell_correct gives for each feature.
ADJUSTMENT = ("gain", "stretch", "shift", "cofactor", "dim", "bright")


def split(
    cells: Cells, count: int, group: str | Cells | None, trained_group: str | None, features: Sequence[str]
) -> Iterator[tuple[str, Rows]]:
    """Yield each sample's name and rows. Cells that nothing tells apart are one sample, with no name."""
    frame = cells.obs if _data.is_anndata(cells) else cells if hasattr(cells, "iloc") else None
    names = [] if frame is None else [name for name in frame.columns if name not in features]
    chosen = [name for name, role in zip(names, _data.roles_of(names), strict=True) if role == _data.SAMPLE]
    if isinstance(group, str) and group not in names:
        raise Error(f"there is no column {group!r} to tell the samples apart by")
    named = group if isinstance(group, str) else trained_group
    columns: list[Any] = [frame[name] for name in names if frame is not None and (name in chosen or name == named)]
    if group is not None and not isinstance(group, str):
        if np.shape(group) != (count,):
            raise Error(f"`group` has the shape {np.shape(group)}, and there are {count} cells")
        columns.append(group)
    if not columns:
        yield "", slice(None)
        return
    import pandas as pd

    keys = pd.DataFrame({i: np.asarray(column) for i, column in enumerate(columns)})
    for rows in keys.groupby(list(keys.columns), dropna=False, sort=False).indices.values():
        yield " / ".join(str(value) for value in keys.iloc[rows[0]]), rows


def correct(handle: int, features: Sequence[str], sample: str, values: NDArray[np.float32]) -> list[dict[str, Any]]:
    """Correct one sample in place, log it, and return a record for each feature that changed."""
    numbers = np.empty((len(features), len(ADJUSTMENT)), np.float32)
    call("correct", handle, values.ctypes.data, len(values), numbers.ctypes.data)
    changed = [
        {"sample": sample, "feature": feature, **dict(zip(ADJUSTMENT, row, strict=True))}
        for feature, row in zip(features, numbers.tolist(), strict=True)
        if row[:3] != [1, 1, 0]
    ]
    if changed:
        factors = ", ".join(f"{row['feature']} \N{MULTIPLICATION SIGN}{row['bright']:.3g}" for row in changed)
        logging.getLogger("escell").warning("Corrected the staining of %s: %s", sample or "the cells", factors)
    return changed
