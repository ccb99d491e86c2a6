"""Time the napari plugin from a click to the recoloured window, on 103,125 simulated cells.

    python -m bench.napari_click [ROUNDS]

It needs the Python package with its napari extra, and a display; xvfb-run gives one.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import napari
import numpy as np
from escell._napari.sample import simulate
from qtpy.QtWidgets import QApplication

COPIES = 5  # of the simulated tissue, along each side
LABELS_PER_CLASS = 10


def wait(done: Callable[[], bool]) -> float:
    """Keep the window live, and return the longest time for which it was not."""
    longest = 0.0
    while not done():
        start = time.perf_counter()
        QApplication.processEvents()
        longest = max(longest, time.perf_counter() - start)
        time.sleep(0.02)
    return longest


def main() -> None:
    image, classes = simulate()
    random, viewer = np.random.default_rng(0), napari.Viewer()
    for name, plane in zip(image.channels or [], image.pixels, strict=True):
        pixels = np.tile(plane.astype(np.uint16), (COPIES, COPIES))
        pixels += random.integers(0, 8, pixels.shape, np.uint16)  # No two cells are the same.
        viewer.add_image([pixels[:: 2**level, :: 2**level] for level in range(4)], name=name, blending="additive")
    copies = [np.where(image.mask > 0, image.mask + i * len(classes), 0) for i in range(COPIES**2)]
    viewer.add_labels(np.block([copies[i : i + COPIES] for i in range(0, COPIES**2, COPIES)]), visible=False)
    widget = viewer.window.add_plugin_dock_widget("escell", "Label cells")[1]
    widget.slide.measure.click()
    wait(lambda: not widget.worker.busy)

    truth, names = np.array(classes), sorted(set(classes))
    picked = [random.choice(np.flatnonzero(truth == name), LABELS_PER_CLASS, replace=False) for name in names]
    widget.session.journal.edit(names, {int(row) + 1: classes[row] for row in np.concatenate(picked)})
    widget.train.click()
    figures = []
    for row in range(int(sys.argv[1]) if sys.argv[1:] else 5):
        wait(lambda: not widget.worker.busy)
        widget.classes.select(classes[row])
        before, wall, processor = widget.result, time.perf_counter(), time.process_time()
        widget._label(len(classes) + row + 1, erase=False)
        stall = wait(lambda: widget.result is not before)  # noqa: B023
        viewer.screenshot(flash=False)  # It draws the canvas.
        figures.append((time.perf_counter() - wall, time.process_time() - processor, stall))
    wait(lambda: not widget.worker.busy)
    start = time.process_time()
    widget.session.train(widget.session.labels())
    training = time.process_time() - start
    wall, processor, stall = map(statistics.median, zip(*figures, strict=True))
    right = np.mean(widget.result.named["phenotype"].to_numpy() == np.tile(truth, COPIES**2))
    print(f"{len(widget.session.table):,} cells, of which {right:.1%} are named rightly. Medians for a click:")
    print(f"{wall:.2f} s by the clock, {processor:.2f} s of processor time, and a longest stall of {stall:.2f} s")
    print(f"Training and naming take {training:.2f} s of that processor time. The rest includes drawing.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ESCELL_LABELS"]:
        main()
