"""Encode cells that are in memory with escell's Python package on one thread."""

import escell
import numpy as np

from .serve import request, serve

if __name__ == "__main__":
    model = escell.load(request()["Run"])
    model.set_threads(1)
    values = np.fromfile(request()["Values"], np.float32).reshape(request()["Shape"])
    serve(lambda: model.encode(values))
