"""Encode cells that are in memory with onnxruntime on one thread, at whichever batch size is fastest."""

import timeit

import numpy as np
import onnxruntime

from .serve import Array, request, serve


def main() -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(request()["Model"], options)
    values = np.fromfile(request()["Values"], np.float32).reshape(request()["Shape"])
    symbols = np.empty(len(values), np.int64)

    def encode(cells: int, batch: int) -> Array:
        for first in range(0, cells, batch):
            symbols[first : first + batch] = session.run(["symbol"], {"features": values[first : first + batch]})[0]
        return symbols

    def trial(batch: int) -> float:
        return min(timeit.repeat(lambda: encode(min(len(values), 1 << 14), batch), number=1, repeat=3))

    best = min((1 << power for power in range(7, 15)), key=trial)
    serve(lambda: encode(len(values), best))


if __name__ == "__main__":
    main()
