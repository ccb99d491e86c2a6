"""The layers that show each cell's colour, and the user's labels."""

from collections.abc import Sequence
from typing import Any

import dask.array
import numpy as np
import pandas as pd
from napari import Viewer
from napari.layers import Labels
from numpy.typing import NDArray

from .._library import call
from .._regions import Array

COARSEST_SIDE = 1024
MAX_LOADED_PIXELS = 1 << 24
MAX_DENSE_ID = 1 << 24


def colours(classes: Sequence[int]) -> NDArray[np.uint8]:
    """Return a row of RGBA for each item: a hue for each class, and shades of it for the items that share one."""
    given, rgb = np.array(classes, np.int32), np.zeros(len(classes), np.uint32)
    call("colours", given.ctypes.data, len(given), rgb.ctypes.data)
    return (rgb << 8 | 255).astype(">u4").view(np.uint8).reshape(-1, 4)


def pyramid(levels: Sequence[Array]) -> list[Array]:
    """Add coarser levels to a mask, so that napari colours no more pixels than the window has. It reads the mask."""
    levels = list(levels)
    while len(levels) < 2 or max(levels[-1].shape) > COARSEST_SIDE:
        last = levels[-1]
        half = (last if isinstance(last, np.ndarray) else dask.array.asarray(last))[::2, ::2]
        levels.append(np.ascontiguousarray(half) if half.size <= MAX_LOADED_PIXELS else half)
    return levels


class Palette:
    """Each cell's colour, by its id."""

    def __init__(self, ids: NDArray[np.int64]) -> None:
        self._ids = np.concatenate([[0], ids])
        self._dense = ids[-1] < MAX_DENSE_ID
        self._table = np.zeros(ids[-1] + 2 if self._dense else len(ids) + 2, np.uint32)
        self.outlines = False

    def set(self, rgba: NDArray[np.uint8]) -> None:
        self._table[self._ids[1:] if self._dense else slice(1, -1)] = np.ascontiguousarray(rgba).view(np.uint32)[:, 0]

    def paint(self, mask: NDArray[Any], borders: bool) -> NDArray[np.uint8]:
        """With `borders`, a gap parts cells that touch, unless only their outlines are shown."""
        painted = self._table.take(mask if self._dense else self._ids.searchsorted(mask), mode="clip")
        rgba = painted.reshape(-1).view(np.uint8).reshape(*mask.shape, 4)
        if borders and mask.ndim == 2:
            inside = np.ones(mask.shape, bool)
            for shown, ids in ((inside, mask), (inside.T, mask.T)):
                same = ids[1:] == ids[:-1]
                shown[1:] &= same
                shown[:-1] &= same | (not self.outlines)
            painted *= ~inside if self.outlines else inside
        return rgba


class Painted:
    """One level of a mask as an array of RGBA, which is computed only for the region in view."""

    dtype, ndim = np.dtype(np.uint8), 3

    def __init__(self, mask: Array, palette: Palette, borders: bool) -> None:
        self._mask, self._palette, self._borders = mask, palette, borders
        self.shape = (*mask.shape, 4)
        self.size = int(np.prod(self.shape))

    def __getitem__(self, key: object) -> NDArray[np.uint8]:
        place = key if isinstance(key, tuple) else (key,)
        return self._palette.paint(np.asarray(self._mask[place[:2]]), self._borders)[(..., *place[2:])]

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.uint8]:
        return self[:, :]


class Overlay:
    """Two layers over a labels layer. They come back if the user deletes them."""

    def __init__(self, viewer: Viewer, source: Labels, levels: list[Array], places: pd.DataFrame, size: float) -> None:
        self._viewer, self._mask, self._places = viewer, levels[0], places
        self.palette = Palette(places.index.to_numpy())
        leading = [0] * (source.ndim - 2)
        origin, down, right = (np.array(source.data_to_world([*leading, *p]))[-2:] for p in ([0, 0], [1, 0], [0, 1]))
        affine = np.vstack([np.column_stack([down - origin, right - origin, origin]), [0, 0, 1]])
        self._size = size * float(np.linalg.norm(right - origin))  # of a typical cell, in the world
        placement = {"affine": affine, "units": source.units[-2:], "metadata": {"escell": True}}
        painted = [Painted(level, self.palette, borders=i < 2) for i, level in enumerate(levels)]
        self.cells = viewer.add_image(painted, name="escell cells", rgb=True, multiscale=True, **placement)
        self.cells.opacity = 0.8
        self.marks = viewer.add_points(ndim=2, name="escell labels", canvas_size_limits=(6, 10000), **placement)
        self.marks.editable = False
        viewer.layers.selection.active = self.cells

    def remove(self) -> None:
        for layer in (self.cells, self.marks):
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)

    def cell_at(self, position: Sequence[float]) -> int | None:
        """Return the id of the cell at a point of the world."""
        row, column = (round(float(value)) for value in self.marks.world_to_data(position[-2:]))
        if not (0 <= row < self._mask.shape[0] and 0 <= column < self._mask.shape[1]):
            return None
        cell = int(np.asarray(self._mask[row, column]))
        return cell if cell in self._places.index else None

    def paint(self, rgba: NDArray[np.uint8]) -> None:
        self.palette.set(rgba)
        self._restore()
        self.cells.refresh()

    def mark(self, cells: list[int], rgba: NDArray[np.uint8], focus: int | None) -> None:
        """Put a dot on each labelled cell, and a ring around the cell in focus."""
        rings = [] if focus is None else [focus]
        self._restore()
        self.marks.data = self._places.loc[cells + rings, ["y", "x"]].to_numpy()
        if cells or rings:
            self.marks.size = [0.6 * self._size] * len(cells) + [2.2 * self._size] * len(rings)
            self.marks.face_color = np.vstack([rgba / 255, np.zeros((len(rings), 4))])
            self.marks.border_color = "white"
            self.marks.border_width = [0.2] * len(cells) + [0.06] * len(rings)
            self.marks.selected_data = set()

    def look_at(self, cell: int) -> None:
        """Centre a cell, and zoom in if it is too small to judge."""
        row, column = self._places.loc[cell, ["y", "x"]]
        camera = self._viewer.scene.camera
        camera.center, camera.zoom = tuple(self.marks.data_to_world([row, column])), max(camera.zoom, 30 / self._size)

    def _restore(self) -> None:
        for layer in (self.cells, self.marks):
            if layer not in self._viewer.layers:
                self._viewer.add_layer(layer)
