"""Uses the napari plugin through the X server's own mouse and keyboard: python napari_user.py SCENARIO.

test_napari.py runs it. A scenario is a generator, which yields each condition that it waits for. Its files go in the
current folder, with a screenshot of each stage.
"""

import json
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import napari
import numpy as np
import tifffile
from escell._napari.sample import simulate
from qtpy.QtCore import QMetaObject, QPoint, QTimer
from qtpy.QtWidgets import QApplication, QLineEdit, QTreeWidget, QWidget

Steps = Iterator[Callable[[], object]]
NAMES = {"CD3": "T cell", "CD20": "B cell", "CD68": "Macrophage", "Claudin1": "Epithelium"}


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True)


def pause(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


class User:
    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.set_geometry(0, 0, 1280, 800)
        self.widget = self.viewer.window.add_plugin_dock_widget("escell", "Label cells")[1]
        self.window = self.widget.window()
        self.canvas = self.window._qt_viewer.canvas.native

    def click(self, widget: QWidget, point: QPoint | None = None, *options: object) -> None:
        place = widget.mapToGlobal(widget.rect().center() if point is None else point)
        xdotool("mousemove", place.x(), place.y(), "windowfocus", int(self.window.winId()), "click", *options or [1])

    def click_row(self, rows: QTreeWidget, row: int, *options: object) -> None:
        self.click(rows.viewport(), rows.visualItemRect(rows.topLevelItem(row)).topLeft() + QPoint(40, 8), *options)

    def type(self, text: str) -> None:
        xdotool("type", "--delay", 1, text + "\r")

    def point(self, cell: int) -> QPoint:
        camera, (y, x) = self.viewer.scene.camera, self.widget.session.places.loc[cell, ["y", "x"]]
        down, right = (np.array(self.widget.overlay.marks.data_to_world([y, x])) - camera.center[-2:]) * camera.zoom
        return QPoint(round(self.canvas.width() / 2 + right), round(self.canvas.height() / 2 + down))

    def rested(self) -> bool:
        return not self.widget.worker.busy

    @property
    def labels(self) -> dict[int, str]:
        return self.widget.session.journal.labels

    def measure(self) -> Steps:
        yield pause(0.5)
        self.click(self.widget.slide.measure)
        yield lambda: self.widget.tabs.currentIndex() == 1 and self.rested()

    def answer_dialog(self, button: QWidget, path: str, reply: str) -> Steps:
        self.click(button)
        yield QApplication.activeModalWidget
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(Path(path).resolve()))
        QMetaObject.invokeMethod(dialog, "accept")
        yield lambda: self.widget.status.text().startswith(reply) and self.rested()

    def screenshot(self, name: str) -> Steps:
        yield pause(0.3)
        self.window.screen().grabWindow(0).save(f"{name}.png")

    def accuracy(self, truth: list[str]) -> float:
        return np.mean(self.widget.result.named["phenotype"].to_numpy() == [NAMES.get(name, "Other") for name in truth])


def label(user: User) -> Steps:
    """Label the sample data, rename a word, and crash."""
    widget, truth = user.widget, simulate()[1]
    user.viewer.open_sample("escell", "colon")
    yield from user.screenshot("opened")
    yield from user.measure()
    user.click(widget.next)
    yield lambda: widget.focus is not None
    user.viewer.scene.camera.center, user.viewer.scene.camera.zoom = (540, 900), 1.4
    yield from user.screenshot("measured")
    places = widget.session.places
    in_view = places.index[(places.x - 900).abs().lt(190) & (places.y - 540).abs().lt(200)]
    classes = [NAMES.get(name, "Other") for name in truth]
    for name in [*NAMES.values(), "Other"]:
        user.click(widget.new_class)
        user.type(name)
        yield lambda name=name: widget.classes.selected() == name  # type: ignore[misc]
        for cell in np.random.default_rng(0).permutation([c for c in in_view if classes[c - 1] == name])[:3].tolist():
            user.click(user.canvas, user.point(cell))
            yield lambda cell=cell, name=name: user.labels.get(cell) == name  # type: ignore[misc]
    yield user.rested
    assert len(user.labels) == 15 and user.accuracy(truth) > 0.75, user.accuracy(truth)
    assert f"Cell {cell}, labelled Other" in widget.cell.text()

    user.click(user.canvas, user.point(cell), 3)
    yield lambda: cell not in user.labels
    user.click(widget.undo)
    yield lambda: cell in user.labels
    user.click(widget.redo)
    yield lambda: cell not in user.labels
    xdotool("key", "ctrl+z")
    yield lambda: cell in user.labels and user.rested()

    before, start = user.viewer.scene.camera.center, user.canvas.mapToGlobal(user.point(in_view[0]))
    xdotool("mousemove", start.x(), start.y(), "mousedown", 1)
    for _ in range(3):
        xdotool("mousemove_relative", 8, 0)
        yield pause(0.1)
    xdotool("mouseup", 1)
    yield pause(0.3)
    assert user.viewer.scene.camera.center != before and len(user.labels) == 15, "a drag pans, and labels nothing"

    user.click_row(widget.words, 0, "--repeat", 2, "--delay", 20, 1)
    yield lambda: widget.words.state() == widget.words.State.EditingState
    user.type("Helper T")
    yield lambda: (widget.result.named["word"] == "Helper T").any() and user.rested()

    for _ in range(3):
        user.click(widget.next)
        yield lambda: widget.focus is not None
        cell = widget.focus
        user.click_row(widget.classes, widget.session.journal.classes.index(classes[cell - 1]))
        user.click(user.canvas, user.canvas.rect().center())
        yield lambda cell=cell: cell in user.labels and user.rested()  # type: ignore[misc]
    user.viewer.scene.camera.center, user.viewer.scene.camera.zoom = (540, 900), 1.4
    yield pause(0.2)
    cell = next(c for c in in_view if classes[c - 1] == "B cell")
    place = user.canvas.mapToGlobal(user.point(cell))
    xdotool("mousemove", place.x(), place.y())
    yield lambda: f"Cell {cell}" in widget.cell.text() and "confidence" in widget.cell.text()
    assert (widget.result.named["word"] == "Helper T").any(), "a renamed word outlasts the trainings"
    yield from user.screenshot("trained")
    # The canvas shows the cell in its class's colour, which is orange.
    colour = user.window.screen().grabWindow(0).toImage().pixelColor(place)
    assert widget.result.named.loc[cell, "phenotype"] == "B cell" and colour.red() > colour.green() > 80, colour.name()

    yield from user.answer_dialog(widget.save, "run", "Saved")
    yield from user.answer_dialog(widget.export, "cells.csv", "Saved")
    Path("labels.json").write_text(json.dumps(list(user.labels.items())))
    os.kill(os.getpid(), signal.SIGKILL)


def resume(user: User) -> Steps:
    """Find the labels after the crash, then apply the saved run to a brighter slide that is read from files."""
    widget = user.widget
    user.viewer.open_sample("escell", "colon")
    yield from user.measure()
    assert user.labels == dict(json.loads(Path("labels.json").read_text())) and widget.undo.isEnabled()
    assert (widget.result.named["word"] == "Helper T").any()

    other, truth = simulate(1)
    metadata = {"axes": "CYX", "Channel": {"Name": list(other.channels or [])[::-1]}}
    tifffile.imwrite("slide2.ome.tif", 2 * np.array(other.pixels[::-1]), ome=True, metadata=metadata)
    tifffile.imwrite("mask2.tif", other.mask)
    user.viewer.layers.clear()
    user.viewer.open(["slide2.ome.tif", "mask2.tif"], plugin="napari", scale=(0.5, 0.5))
    user.click(widget.tabs.tabBar(), widget.tabs.tabBar().tabRect(0).center())
    yield lambda: widget.tabs.currentIndex() == 0
    yield from user.measure()
    assert not user.labels and widget.result is None
    yield from user.answer_dialog(widget.open, "run", "Applied")
    assert user.accuracy(truth) > 0.75 and "corrected" in widget.status.text(), user.accuracy(truth)
    assert set(widget.session.journal.classes) == {*NAMES.values(), "Other"}
    user.click(widget.next)
    yield lambda: widget.focus is not None
    user.click(widget.by_word)
    user.click(widget.outlines)
    yield lambda: widget.overlay.palette.outlines
    yield from user.screenshot("applied")


def main() -> None:
    user = User()
    steps: Any = {"label": label, "resume": resume}[sys.argv[1]](user)
    condition, late = pause(0), pause(120)

    def advance() -> None:
        nonlocal condition, late
        try:
            if late():
                steps.throw(TimeoutError(f"the widget says: {user.widget.status.text()}"))
            if condition():
                condition, late = next(steps), pause(float(os.environ.get("ESCELL_PATIENCE", 120)))
        except StopIteration:
            QApplication.exit()
        except Exception:
            fail(*sys.exc_info())

    def fail(*error: Any) -> None:  # noqa: ANN401
        traceback.print_exception(*error)
        user.window.screen().grabWindow(0).save("failed.png")
        os._exit(1)

    sys.excepthook = fail
    timer = QTimer(interval=20, timeout=advance)
    timer.start()
    QApplication.exec()


if __name__ == "__main__":
    main()
