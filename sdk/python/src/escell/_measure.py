"""Measures the cells of an image."""

import contextlib
import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._image import Held, Image, as_array
from ._library import Error, Measuring, call, library
from ._progress import Progress, follow
from ._regions import Array

if TYPE_CHECKING:
    import pandas as pd

    from ._model import Model


def measure(
    image: Image,
    *,
    nuclei: Array | None = None,
    grow: float = 0,
    model: "Model | None" = None,
    threads: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> "pd.DataFrame":
    """Return the table of `escell measure`: x, y, the shape and each channel's statistics, indexed by the mask's ids.

    `nuclei` is a second mask, to measure nucleus and cytoplasm apart. With `grow`, the image's own mask holds the
    nuclei, and cells are grown from them by that many pixels. With a `model`, only its features are measured.
    """
    import pandas as pd

    if not isinstance(image, Image):
        raise Error(f"give an escell.Image(pixels, mask, channels), and not a {type(image).__name__}")
    options = Measuring(model=0 if model is None else model._handle, grow=grow, threads=threads)
    with contextlib.ExitStack() as stack:
        held = stack.enter_context(Held(image))
        if nuclei is not None:
            nuclei = as_array(nuclei)
            blank = np.broadcast_to(np.uint8(0), nuclei.shape)  # Only the mask is read.
            options.nuclei = ctypes.pointer(stack.enter_context(Held(Image(blank, nuclei))).image)

        def work(callback: object) -> Any:  # noqa: ANN401
            options.progress = callback
            result = call("measure", held.image, options)
            stack.callback(library().escell_release, result)
            return result.contents

        found = follow(work, progress)
        names = [name.decode() for name in found.features[: found.feature_count]]
        index = pd.Index(copy_of(found.ids, found.cells), name="cell")
        table = pd.DataFrame(copy_of(found.values, found.cells, len(names)), index, names, copy=False)
        for name in ("y", "x"):
            if name not in table:
                table.insert(0, name, copy_of(getattr(found, name), found.cells))
        return table


def copy_of(pointer: Any, *shape: int) -> NDArray[Any]:  # noqa: ANN401
    return np.ctypeslib.as_array(pointer, shape).copy()
