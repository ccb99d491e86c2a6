"""Models that look around each cell, and so take whole samples with their positions."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _data
from ._data import Cells
from ._library import Error, Training, call


def places(cells: Cells) -> Cells:
    """Return an AnnData's obs, with any positions of obsm["spatial"] in place of its own, or else the cells."""
    if not _data.is_anndata(cells):
        return cells
    if "spatial" not in cells.obsm:
        return cells.obs
    positions, roles = np.asarray(cells.obsm["spatial"]), _data.roles_of(list(cells.obs.columns))
    return cells.obs.loc[:, [role != _data.POSITION for role in roles]].assign(x=positions[:, 0], y=positions[:, 1])


def name(
    handle: int, cells: Cells, features: dict[str, Any], roles: dict[str, Any], flags: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Return each cell's entry and confidence. `roles` gives the label and the group, each as a name or as values."""
    frame = places(cells)
    if not hasattr(frame, "iloc"):
        raise Error("the model looks at each cell's surroundings; give it a DataFrame or an AnnData with positions")
    columns, settings = {**dict(frame.items()), **features}, {}
    for role, given in roles.items():
        if isinstance(given, str):
            settings[f"table.{role}"] = given
        elif given is not None:
            settings[f"table.{role}"], columns[f"given {role}"] = f"given {role}", given
    held = _data.Table(columns.items(), len(frame))
    request = Training(columns=held.columns, column_count=len(held.columns), cells=held.cells)
    request.settings = json.dumps(settings).encode()
    entries, confidence = np.empty(held.cells, np.int64), np.empty(held.cells, np.float32)
    call("name_table", handle, request, flags, entries.ctypes.data, confidence.ctypes.data)
    return entries, confidence
