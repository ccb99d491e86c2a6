"""The plugin's sample data."""

import ctypes
from typing import Any

import numpy as np

from .._image import Image
from .._library import call, library
from .._measure import copy_of

COLOURS = {"DAPI": "gray", "CD3": "green", "CD20": "magenta", "CD68": "yellow", "Claudin1": "cyan"}


def simulate(seed: int = 0) -> tuple[Image, list[str]]:
    """Return a simulated section of colon, and the true class of each cell. The ids start at 1."""
    result = call("simulate", seed)
    try:
        image, classes = result.contents.image, result.contents.classes[: result.contents.cells]
        shape, planes = (image.height, image.width), range(image.plane_count)
        pixels = [copy_of(ctypes.cast(image.planes[i], ctypes.POINTER(ctypes.c_float)), *shape) for i in planes]
        mask = copy_of(ctypes.cast(image.mask, ctypes.POINTER(ctypes.c_int32)), *shape)
        return Image(pixels, mask, [image.channels[i].decode() for i in planes]), [name.decode() for name in classes]
    finally:
        library().escell_release(result)


def layers() -> list[tuple[Any, dict[str, Any], str]]:
    image, _ = simulate()
    shown = []
    for name, plane in zip(image.channels or [], image.pixels, strict=True):
        limits = np.percentile(plane, [20, 99.9]).tolist()
        style = {"name": name, "colormap": COLOURS.get(name, "gray"), "blending": "additive", "contrast_limits": limits}
        shown.append((plane, style, "image"))
    return [*shown, (image.mask, {"name": "simulated cells", "visible": False}, "labels")]
