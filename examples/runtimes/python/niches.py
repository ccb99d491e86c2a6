"""Print the niche of each cell of one sample, with onnxruntime alone:  python niches.py sender.onnx cells.csv LABEL"""

import json
import sys

import numpy as np
import onnxruntime
import pandas as pd
from scipy.spatial import KDTree

model, table, label = sys.argv[1:]
session = onnxruntime.InferenceSession(model)
surroundings = json.loads(session.get_modelmeta().custom_metadata_map["escell.surroundings"])
cells = pd.read_csv(table)
positions = cells[["x", "y"]].to_numpy()
types = pd.Index(surroundings["types"]).get_indexer(cells[label].astype(str))
tree, known = KDTree(positions[types >= 0]), types[types >= 0]

shares = []
for size in surroundings["sizes"]:
    radii = tree.query(positions, [min(size, tree.n)])[0][:, 0]
    nearest = tree.query_ball_point(positions, radii * (1 + 1e-9))  # with all that tie
    shares.append([np.bincount(known[rows], minlength=len(surroundings["types"])) / len(rows) for rows in nearest])
(symbols,) = session.run(["symbol"], {"features": np.hstack(shares).astype(np.float32)})
print(*symbols, sep="\n")
