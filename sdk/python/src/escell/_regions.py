"""Reads dask, Zarr and other chunked arrays a region at a time."""

import math
import threading
from collections import OrderedDict
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
"""Anything with a shape and a dtype whose slices NumPy can convert."""

MIN_TILE = 512  # pixels along a side; each read of a dask array costs a millisecond
MAX_CACHED_BYTES = 256 << 20


def is_chunked(array: object) -> bool:
    return hasattr(array, "chunks") and hasattr(array, "shape")


def chunk_shape(array: Array) -> list[int]:
    """Zarr and h5py give one size for each axis, and dask and xarray all the sizes along it."""
    chunks = getattr(array, "chunks", None) or [1] * len(array.shape)
    return [max(max(sizes) if isinstance(sizes, tuple) else sizes, 1) for sizes in chunks]


def tile_shape(array: Array) -> tuple[int, int]:
    height, width = (math.ceil(MIN_TILE / size) * size for size in chunk_shape(array)[-2:])
    return height, width


class Tiles:
    """Reads whole chunks and keeps the latest, so that channels and patches which share one decode it once."""

    def __init__(self) -> None:
        self._cache: OrderedDict[tuple[int, ...], NDArray[Any]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def read(self, array: Array, channel: int, top: int, left: int, shape: tuple[int, int]) -> NDArray[Any]:
        """Return a region of an array of [row, column], or of one channel of [channel, row, column]."""
        height, width = tile_shape(array)
        depth = chunk_shape(array)[0] if len(array.shape) == 3 else 1
        region = np.empty(shape, array.dtype)
        for y in range(top - top % height, top + shape[0], height):
            for x in range(left - left % width, left + shape[1], width):
                tile = self._tile(array, (channel - channel % depth, y, x), (depth, height, width))[channel % depth]
                part = tile[max(top - y, 0) : top + shape[0] - y, max(left - x, 0) : left + shape[1] - x]
                region[max(y - top, 0) :, max(x - left, 0) :][: part.shape[0], : part.shape[1]] = part
        return region

    def _tile(self, array: Array, start: tuple[int, ...], size: tuple[int, ...]) -> NDArray[Any]:
        key = (id(array), *start)
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        place = tuple(slice(first, first + count) for first, count in zip(start, size, strict=True))
        tile = np.asarray(array[place[-len(array.shape) :]])
        tile = tile.reshape(-1, *tile.shape[-2:])
        with self._lock:
            self._bytes += 0 if key in self._cache else tile.nbytes
            self._cache[key] = tile
            while self._bytes > max(MAX_CACHED_BYTES, 2 * tile.nbytes):
                self._bytes -= self._cache.popitem(last=False)[1].nbytes
        return tile
