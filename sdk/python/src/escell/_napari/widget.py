"""The dock widget: it passes clicks to the session, and shows what comes back."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Labels
from qtpy.QtWidgets import QFileDialog, QMessageBox

from .. import Error
from .._regions import Array
from .controls import Controls
from .legend import Legend
from .overlay import Overlay, pyramid
from .session import Report, Result, Session
from .worker import Worker

TRAINING, APPLYING = "Training", "Applying the run"
HINT = "Click a cell to give it the selected class. Right-click to take a label away."
MAX_CLICK_DRIFT = 4  # pixels of the screen; a longer drag pans the view


class LabelCells(Controls):
    """Only the slide's tab is enabled until `_measured` has set `session` and `overlay`."""

    session: Session
    overlay: Overlay

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.viewer, self.worker = napari_viewer, Worker(self)
        self.result: Result | None = None
        self.focus: int | None = None
        self._source: Labels | None = None
        self._suggestions: list[int] = []
        self._offered: set[int] = set()
        self._note = ""
        self._say("Choose an image and the labels layer that holds its cells.")

        actions: dict[Any, Callable[[], object]] = {
            self.slide.measure.clicked: self._measure,
            self.new_class.returnPressed: self._add_class,
            self.add.clicked: self._add_class,
            self.remove.clicked: self._remove_class,
            self.undo.clicked: self._undo,
            self.redo.clicked: self._redo,
            self.next.clicked: self._next,
            self.train.clicked: self._train,
            self.by_word.clicked: self._paint,
            self.outlines.clicked: self._paint,
            self.save.clicked: self._save,
            self.open.clicked: self._open,
            self.export.clicked: self._export,
            self.cancel.clicked: self.worker.cancel,
        }
        for signal, action in actions.items():
            signal.connect(self._guarded(action))
        self.classes.renamed.connect(self._rename_class)
        self.words.renamed.connect(self._rename_word)
        self.worker.started.connect(self._working)
        self.worker.progressed.connect(self._progressed)
        self.worker.failed.connect(self._say)
        self.worker.idle.connect(self._rested)

    def showEvent(self, event: object) -> None:
        """Clicks label cells only while the widget is in view."""
        self.hideEvent(event)
        self.viewer.mouse_drag_callbacks.append(self._on_press)
        self.viewer.mouse_move_callbacks.append(self._on_move)

    def hideEvent(self, event: object) -> None:
        with contextlib.suppress(ValueError):
            self.viewer.mouse_drag_callbacks.remove(self._on_press)
            self.viewer.mouse_move_callbacks.remove(self._on_move)

    # The slide

    def _measure(self) -> None:
        (image, source, levels), grow = self.slide.chosen(), self.slide.grow.value()
        self.worker.cancel(TRAINING)

        def work(report: Report) -> tuple[Session, list[Array]]:
            return Session(image, grow, report), pyramid(levels)

        self.worker.submit("Measuring", work, lambda done: self._measured(source, *done))

    def _measured(self, source: Labels, session: Session, levels: list[Array]) -> None:
        self.worker.cancel(TRAINING)
        if self._source is not None:
            self.overlay.remove()
        if self._source is source:
            session.inherit(self.session)
        diameter = 2 * np.sqrt(session.table["area"].median() / np.pi)
        self.session, self.overlay = session, Overlay(self.viewer, source, levels, session.places, diameter)
        self._source, self.result, self.focus, self._suggestions, self._offered = source, None, None, [], set()
        for key, action in {"Control-Z": self._undo, "Control-Shift-Z": self._redo, "N": self._next}.items():
            self.overlay.cells.bind_key(key, self._guarded(action), overwrite=True)
        source.visible = False
        self.tabs.setTabEnabled(1, True)
        self.tabs.setCurrentIndex(1)
        self._say(f"{len(session.table):,} cells. Add a class for each kind of cell, or open a run.")
        self._paint()
        self._edited()

    # Labels

    def _on_press(self, viewer: napari.Viewer, event: Any) -> Iterator[None]:  # noqa: ANN401
        start, button, modified = np.array(event.pos), event.button, bool(event.modifiers)
        cell = self._cell_at(event.position)
        yield
        while event.type == "mouse_move":
            if np.abs(event.pos - start).max() > MAX_CLICK_DRIFT:
                return
            yield
        tool = getattr(viewer.layers.selection.active, "mode", "pan_zoom")
        if cell is not None and button in (1, 2) and not modified and tool == "pan_zoom":
            self._guarded(lambda: self._label(cell, erase=button == 2))()

    def _on_move(self, viewer: napari.Viewer, event: Any) -> None:  # noqa: ANN401
        if not event.is_dragging and (cell := self._cell_at(event.position)) is not None:
            self._describe(cell)

    def _cell_at(self, position: tuple[float, ...]) -> int | None:
        last = [len(position) - 2, len(position) - 1]
        flat = list(self.viewer.dims.displayed) in (last, last[::-1])
        return self.overlay.cell_at(position) if self.tabs.currentIndex() == 1 and flat else None

    def _label(self, cell: int, erase: bool) -> None:
        name = None if erase else self.classes.selected()
        if name is None and not erase:
            raise Error("add a class, or select one, before you click a cell")
        if self.session.journal.labels.get(cell) != name:
            self.session.journal.label(cell, name)
            self.focus = None if cell == self.focus else self.focus
            self._edited()
        self._describe(cell)

    def _add_class(self) -> None:
        self.session.journal.add_class(self.new_class.text())
        self.new_class.clear()
        self._list()
        self.classes.select(self.session.journal.classes[-1])
        self._paint()
        self._say(HINT)

    def _remove_class(self) -> None:
        if (name := self.classes.selected()) is not None:
            self.session.journal.replace_class(name, None)
            self._edited()

    def _rename_class(self, old: str, new: str) -> None:
        def rename() -> None:
            self.session.journal.replace_class(old, new)
            self._edited()
            self.classes.select(new)

        self._guarded(rename)()

    def _undo(self) -> None:
        self.session.journal.undo()
        self._edited()

    def _redo(self) -> None:
        self.session.journal.redo()
        self._edited()

    def _edited(self) -> None:
        self.worker.cancel(TRAINING)
        if self.live.isChecked() and self.session.can_train():
            self._train()
        self._list()

    def _next(self) -> None:
        passed = self._offered | set(self.session.journal.labels)
        self.focus = next((cell for cell in self._suggestions if cell not in passed), None)
        if self.focus is not None:
            self._offered.add(self.focus)
            self.overlay.look_at(self.focus)
            self._describe(self.focus)
            self._list()
        elif self._suggestions or self.result is not None:
            self._offered.clear()
            self._say("That was the last suggestion. Label some, and there will be new ones.")
        else:
            self.worker.submit("Looking for kinds of cell", self.session.suggest, self._suggested)

    def _suggested(self, cells: list[int]) -> None:
        self._suggestions = cells
        if cells:
            self._next()

    # The model

    def _train(self) -> None:
        session, labels = self.session, self.session.labels()
        if not session.can_train():
            raise Error("label cells of at least two classes first")
        self.worker.cancel(TRAINING)
        note = f"Trained on {len(session.journal.labels):,} labels. {HINT}"
        self._submit(TRAINING, lambda report: session.train(labels, report), note, session.keep)

    def _rename_word(self, old: str, new: str) -> None:
        session = self.session
        self._submit("Renaming", lambda _: session.rename(old, new), f"{old} is now called {new}.")

    def _open(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a run"):
            session = self.session
            self.worker.cancel(TRAINING)
            self._submit(APPLYING, lambda report: session.open(folder, report), f"Applied {folder}.")

    def _save(self) -> None:
        unasked = QFileDialog.Option.DontConfirmOverwrite
        folder, _ = QFileDialog.getSaveFileName(self, "Save the run as a new folder", "run", options=unasked)
        if folder:
            session, force = self.session, Path(folder, "run.json").exists()
            if not force or QMessageBox.question(self, "escell", "Replace that run?") == QMessageBox.StandardButton.Yes:
                note = f"Saved {folder}. Its report.html describes the model."
                self.worker.submit("Saving", lambda _: session.save(folder, force=force), lambda _: self._say(note))

    def _export(self) -> None:
        file, _ = QFileDialog.getSaveFileName(self, "Save the table of cells", "cells.csv", "CSV (*.csv)")
        if file:
            session, labels = self.session, self.session.labels()
            self.worker.submit("Saving", lambda _: session.export(file, labels), lambda _: self._say(f"Saved {file}."))

    def _submit(
        self, title: str, work: Callable[[Report], Result], note: str, after: Callable[[], object] | None = None
    ) -> None:
        session = self.session

        def show(result: Result) -> None:
            if session is self.session:
                self.result, self._suggestions = result, result.suggestions
                if title == APPLYING:
                    session.adopt_classes(result)
                self._paint()
                self._list()
                corrected = len(result.named.attrs.get("corrections", []))
                self._say(note + (f" The staining of {corrected} measurements was corrected." if corrected else ""))

        self.worker.submit(title, work, show, after)

    # Showing

    def _paint(self) -> None:
        self.overlay.palette.outlines = self.outlines.isChecked() or self.result is None
        if self.result is None:
            self.overlay.paint(np.full((len(self.session.table), 4), [255, 255, 255, 90], np.uint8))
        else:
            self.overlay.paint(Legend(self.session.journal.classes, self.result).cell_colours(self.by_word.isChecked()))

    def _list(self) -> None:
        journal = self.session.journal
        legend, labelled = Legend(journal.classes, self.result), Counter(journal.labels.values())
        rows = [(name, f"{labelled[name]:,}", f"{legend.class_counts[name]:,}") for name in journal.classes]
        self.classes.show_rows(rows, legend.class_colours)
        self.words.show_rows(legend.word_rows, legend.word_colours)
        places = [journal.classes.index(name) for name in journal.labels.values()]
        self.overlay.mark(list(journal.labels), legend.class_colours[places], self.focus)
        self.undo.setEnabled(journal.can_undo)
        self.redo.setEnabled(journal.can_redo)
        self.save.setEnabled(self.result is not None)

    def _describe(self, cell: int) -> None:
        label = self.session.journal.labels.get(cell)
        lines = [f"Cell {cell}" + (f", labelled {label}" if label else "")]
        if self.result is not None and (named := self.result.named.loc[cell])["symbol"] >= 0:
            gloss = self.result.model.glosses[named["symbol"]]
            lines += [f"{named['word']}, confidence {named['confidence']:.0%}", gloss]
        self.cell.setText("\n".join(lines))

    def _guarded(self, action: Callable[[], object]) -> Callable[..., None]:
        """Return a slot that shows an action's refusal."""

        def slot(*_: object) -> None:
            try:
                action()
            except (Error, OSError) as error:
                self._say(str(error))

        return slot

    def _say(self, text: str) -> None:
        text = re.sub(r", or accept the values with `any_scale`|`| with `channels`", "", text)
        self._note = text[:1].upper() + text[1:]
        self.status.setText(self._note)

    def _working(self, title: str) -> None:
        self.status.setText(title + "\N{HORIZONTAL ELLIPSIS}")
        self.cancel.setEnabled(True)

    def _progressed(self, done: int, total: int) -> None:
        self.progress.setValue(100 * done // max(total, 1))

    def _rested(self) -> None:
        self.status.setText(self._note)
        self.progress.reset()
        self.cancel.setEnabled(False)
