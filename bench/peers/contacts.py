"""Test which labels touch with squidpy, on cells in memory. The touching distance is given, and is escell's default.

The result holds the counts and then the z-scores, with the labels in sorted order.
"""

import logging

import anndata
import numpy as np
import pandas as pd
import squidpy
from scipy.spatial import KDTree

from .serve import Array, request, serve


def main() -> None:
    logging.disable(logging.INFO)  # squidpy would log to the standard output.
    table = pd.read_csv(request()["Table"])
    positions = table[["x", "y"]].to_numpy(float)
    distances = KDTree(positions).query(positions, 4)[0]
    touch = 1.5 * np.sort(np.where(distances > 0, distances, np.inf).min(1))[len(table) // 2] * (1 + 1e-9)
    cells = anndata.AnnData(obs=table[["label"]].astype("category").rename(str), obsm={"spatial": positions})

    def enrichment(shuffles: int) -> Array:
        squidpy.gr.spatial_neighbors_radius(cells, radius=touch)
        found = squidpy.gr.nhood_enrichment(
            cells, "label", n_perms=shuffles, seed=0, copy=True, show_progress_bar=False
        )
        return np.stack([found.counts, found.zscore])

    enrichment(2)  # numba compiles.
    serve(lambda: enrichment(request()["Shuffles"]))


if __name__ == "__main__":
    main()
