"""Cluster a cohort's scaled cells in memory, by Harmony across the samples and then k-means."""

import harmonypy
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from .serve import Array, request, serve


def main() -> None:
    asked = request()
    table = pd.read_csv(asked["Table"])
    sizes = table[asked["Features"]].abs()
    values = np.arcsinh(table[asked["Features"]] / sizes.median().where(lambda m: m > 0, sizes.mean()))
    scaled = ((values - values.mean()) / values.std()).to_numpy()

    def cluster() -> Array:
        aligned = harmonypy.run_harmony(scaled, table[["sample"]], "sample", verbose=False, ncores=asked["Threads"])
        return np.asarray(KMeans(asked["Symbols"], random_state=0).fit_predict(aligned.Z_corr), np.int32)

    serve(cluster)


if __name__ == "__main__":
    main()
