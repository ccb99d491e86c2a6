"""An image and its mask, in memory or in chunks."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._library import Error, strings
from ._regions import Array, Tiles, is_chunked, tile_shape

TYPES = {"float32": 0, "uint8": 4, "uint16": 5}


@dataclass(eq=False, repr=False)
class Image:
    """Pixels as [channel, row, column] or as a list of planes, with a mask that holds each pixel's cell id, or 0.

    Dask, Zarr and other chunked arrays are read a region at a time.
    Without a mask, the tiles of a grid stand in for cells. Without `channels`, the planes are taken to be a model's
    channels, in order. `pixel_size` is in micrometres, and lets a model of pixels refuse another magnification.
    """

    pixels: Array
    mask: Array | None = None
    channels: Sequence[str] | None = None
    pixel_size: float = 0.0


class Held:
    """An image for the library, together with the memory that it points into.

    As a context, it raises the exception of a read that failed in place of the library's error.
    """

    def __init__(self, image: Image) -> None:
        self._planes = _planes_of(image.pixels)
        self._mask = None if image.mask is None else as_array(image.mask)
        self._failure: BaseException | None = None
        first, count = self._planes[0][0], len(self._planes)
        height, width = first.shape[-2:]
        shape = count, height, width
        if count > width and image.channels is None and image.mask is None:  # Nothing else would show it.
            raise Error(f"the pixels have the shape {shape}; put the channels first, as with numpy.moveaxis")
        if self._mask is not None and tuple(self._mask.shape) != (height, width):
            raise Error(f"the mask has the shape {self._mask.shape}, and each plane {height, width}; channels go first")
        kind = np.result_type(*{np.dtype(array.dtype) for array, _ in self._planes}).name
        self._kind = kind if kind in TYPES else "float32"
        self.image = _library.Image(width, height, None, count, TYPES[self._kind], pixel_size=image.pixel_size)
        if image.channels is not None:
            if len(image.channels) != count:
                raise Error(f"there are {len(image.channels)} names for the first axis of the pixels, {shape}")
            self.image.channels = strings(image.channels)
        if is_chunked(self._mask) or any(is_chunked(array) for array, _ in self._planes):
            self._give_regions()
        else:
            self._give_memory()

    def __enter__(self) -> "Held":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._failure is not None and isinstance(error, Error):
            raise self._failure from None

    def _give_memory(self) -> None:
        planes = (array[channel] if array.ndim == 3 else array for array, channel in self._planes)
        self._kept = [np.ascontiguousarray(plane, self._kind) for plane in planes]
        self.image.planes = (ctypes.c_void_p * len(self._kept))(*(plane.ctypes.data for plane in self._kept))
        if self._mask is not None:
            self._mask = _ids(self._mask)
            self.image.mask = self._mask.ctypes.data

    def _give_regions(self) -> None:
        self._tiles = Tiles()
        self.image.block_height, self.image.block_width = tile_shape(self._planes[0][0])
        self.image.read = _library.Read(self._read)
        if self._mask is not None:
            self.image.read_mask = self.image.read

    def _read(self, _: int, plane: int, x: int, y: int, width: int, height: int, destination: int) -> int:
        try:
            array, channel = (self._mask, 0) if plane < 0 else self._planes[plane]
            values = self._tiles.read(array, channel, y, x, (height, width))
            values = _ids(values) if plane < 0 else values.astype(self._kind, copy=False)
            ctypes.memmove(destination, values.ctypes.data, values.nbytes)
        except BaseException as error:  # It cannot pass through the library.
            self._failure = error
            return 1
        return 0


def as_array(values: Array) -> Array:
    return values if is_chunked(values) else np.asarray(values)


def _planes_of(pixels: Array) -> list[tuple[Array, int]]:
    """Return the array that holds each channel, and the channel's place in it."""
    listed = isinstance(pixels, list | tuple) and len(pixels) > 0 and len(getattr(pixels[0], "shape", ())) == 2
    planes: list[tuple[Array, int]] = []
    for array in map(as_array, pixels if listed else [pixels]):
        shape = tuple(array.shape)
        if len(shape) not in (2, 3) or 0 in shape or np.dtype(array.dtype).kind not in "fiub":
            raise Error(f"the pixels are {array.dtype} of the shape {shape}; give [channel, row, column]")
        if planes and shape != tuple(planes[0][0].shape):
            raise Error(f"the planes differ in shape: {planes[0][0].shape} and {shape}")
        planes += [(array, channel) for channel in range(shape[0] if len(shape) == 3 else 1)]
    return planes


def _ids(mask: NDArray[Any]) -> NDArray[np.int32]:
    with np.errstate(invalid="ignore"):
        ids = np.ascontiguousarray(mask, np.int32)
    if mask.dtype != np.int32 and (ids != mask).any():
        raise Error("the mask must hold whole numbers below 2**31: an id for each cell, and 0 elsewhere")
    return ids
