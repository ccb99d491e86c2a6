"""Do the work of `escell measure` with scikit-image. Only regionprops_table is timed, on pixels in memory."""

import numpy as np
import tifffile
from skimage.measure import regionprops_table

from .serve import Array, request, serve

SHAPES = ["area", "perimeter", "axis_major_length", "axis_minor_length", "eccentricity", "solidity", "extent"]


def percentiles(inside: Array, values: Array) -> Array:
    return np.percentile(values[inside], [1, 25, 50, 75, 99])


if __name__ == "__main__":
    labels, pixels = tifffile.imread(request()["Mask"]), np.moveaxis(tifffile.imread(request()["Image"]), 0, -1)
    properties = ["label", "centroid", *SHAPES, "intensity_mean", "intensity_std"]
    serve(
        lambda: regionprops_table(labels, pixels, properties, extra_properties=[percentiles]),
        lambda table: np.stack([table[name] for name in ("solidity", "intensity_std-7", "percentiles-4-7")], 1),
    )
